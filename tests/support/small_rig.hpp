// The smallest scene in which a lobbed ball can be tracked, for tests that need very many frames or trackers.
#pragma once

#include "saccade/pipelines/ball_tracker.hpp"
#include "support/backend.hpp"
#include "support/scene.hpp"

struct small_rig {
  static constexpr sc::extent frame{128, 96};
  static constexpr int cycle = 50;  ///< Pairs, of which the first and the last ten are empty.
  static constexpr double period = 1.0 / 100;
  static constexpr sc::pinhole_camera camera{{200, 200}, {64, 48}};
  static constexpr sc::stereo_rig rig{camera, camera, {.translation = {-0.2, 0, 0}}};
  static inline const sc::tracker_options options{
      .ball = {.min_radius = 4, .max_radius = 10}, .catch_plane = sc::plane{{0, 1, 0}, 0.2}, .largest_crop = {32, 32}};

  static sc::vec3 ball_at(int pair) {
    const double time = (pair - cycle / 2.0) * period;
    return {0.1 + 0.6 * time, -0.05 + 9.81 / 2 * time * time, 1 - 0.3 * time};
  }

  /// One cycle.
  static sc::image<std::uint8_t, test_backend> pairs(const test_backend& backend) {
    const examples::scene room{rig, frame};
    auto pixels = sc::make_image<std::uint8_t>(sc::cpu_backend{}, frame, 2 * cycle);
    for (int pair = 0; pair < cycle; ++pair) {
      examples::shot picture{.frame = static_cast<std::uint64_t>(pair)};
      if (pair >= 10 && pair < cycle - 10) picture.spheres = {{ball_at(pair)}};
      room.render(picture, pixels.view().images(2 * pair, 2));
    }
    return sc::upload(backend, pixels);
  }
};
