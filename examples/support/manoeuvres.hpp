// Generated targets that go straight, turn or walk at random, and how well each filter follows them.
#pragma once

#include "saccade/tbd.hpp"
#include "support/star_field.hpp"

namespace examples {

enum class manoeuvre : std::uint8_t { straight, turning, random_walk };
enum class filter_kind : std::uint8_t { constant_velocity, likelihood_ratio, viterbi, particles };

/// One target with a PSF of 1 px in noise of 1, a frame for each unit of time.
struct manoeuvre_scene {
  static constexpr sc::extent size{96, 96};
  static constexpr int frames = 100;
  static constexpr double turn_speed = 1;    ///< In pixels a frame,
  static constexpr double turn_radius = 10;  ///< on a circle of so many pixels.
  static constexpr double line_speed = 0.6;
  static constexpr double walk_step = 0.7;  ///< The deviation along each axis, in pixels a frame.

  manoeuvre kind;
  double peak_snr;  ///< The height of its image over a pixel's noise. The matched filter gains √π.
  std::uint64_t seed;

  double filtered_snr() const { return std::sqrt(sc::pi) * peak_snr; }

  std::vector<sc::vec2> path() const {
    sc::random_sequence random{seed, 2, 0};
    const sc::vec2 centre{random.uniform(44, 52), random.uniform(44, 52)};
    const double heading = random.uniform(0, 2 * sc::pi);
    const auto toward = [](double angle) { return sc::vec2{std::cos(angle), std::sin(angle)}; };
    std::vector<sc::vec2> points;
    sc::vec2 walked{};
    for (int frame = 0; frame < frames; ++frame) {
      walked = walked + walk_step * sc::vec2{random.normal(), random.normal()};
      const sc::vec2 offsets[] = {line_speed * (frame - frames / 2.0) * toward(heading),
                                  turn_radius * toward(heading + frame * turn_speed / turn_radius), walked};
      points.push_back(centre + offsets[static_cast<int>(kind)]);
    }
    return points;
  }

  /// Without `with_target`, the same noise alone.
  exposures render(bool with_target = true) const {
    exposures sky = dark_frames(size, frames);
    sky.shifts = path();
    if (with_target) add_source(sky, {.flux = flux_for_snr(filtered_snr())});
    sky.shifts.assign(frames, {});
    add_noise(sky, seed);
    return sky;
  }
};

struct following {
  double held = 0;  ///< The share of the frames after the first 20 in which a track is within 2 px of the target.
  int tracks = 0;   ///< How many were raised in all.
};

/// Runs a filter that is told the kind of manoeuvre and the SNR, and links what it detects. The constant-velocity
/// filter offers its highest cell in every frame, whatever its SNR.
template <class Backend>
following follow(const Backend& backend, const manoeuvre_scene& scene, filter_kind kind, bool with_target = true) {
  constexpr sc::extent size = manoeuvre_scene::size;
  constexpr int settled = 20;
  auto evidence = sc::make_evidence(backend, size, manoeuvre_scene::frames);
  sc::preparation{backend,
                  size,
                  manoeuvre_scene::frames,
                  {.psf_sigma = 1, .remove_level = false, .remove_scene = false, .measure_noise = false}}(
      sc::upload(backend, scene.render(with_target).frames), evidence);
  const std::vector<sc::vec2> path = scene.path();
  following result;
  const auto score = [&](int frame, sc::vec2 position) {
    const bool holds = frame >= settled && norm(position - path[static_cast<std::size_t>(frame)]) <= 2;
    result.held += holds ? 1.0 / (manoeuvre_scene::frames - settled) : 0;
  };

  if (kind == filter_kind::constant_velocity) {
    sc::recursive_tbd filter{backend,
                             size,
                             sc::velocity_grid({.max_speed = 1.1, .duration = sc::effective_duration(0.95)}),
                             {.alpha = 0.95}};
    auto best = sc::make_image<sc::best_velocity>(backend, size);
    for (int frame = 0; frame < manoeuvre_scene::frames; ++frame) {
      filter.update(evidence.view().images(frame), frame, sc::maximum_fusion{}, best);
      const auto cells = best.to_host();
      const std::span all{cells.data(), cells.data() + size.area()};
      const auto top = static_cast<int>(std::ranges::max_element(all, {}, &sc::best_velocity::snr) - all.begin());
      score(frame, sc::pixel_index{top % size.width, top / size.width}.as<double>());
    }
    return result;
  }

  const auto link_all = [&](auto filter) {
    sc::track_linker link{backend};
    auto candidates = sc::make_list<sc::target_candidate>(backend, 16);
    auto tracks = sc::make_list<sc::linked_track>(backend, 16);
    for (int frame = 0; frame < manoeuvre_scene::frames; ++frame) {
      filter.update(evidence.view().images(frame), frame);
      filter.detect(candidates);
      link(candidates, frame, tracks);
      const auto found = tracks.to_host();
      const auto distance = [&](const sc::linked_track& track) {
        return norm(track.position - path[static_cast<std::size_t>(frame)]);
      };
      for (const sc::linked_track& track : found) result.tracks = std::max(result.tracks, track.id);
      if (!found.empty()) score(frame, std::ranges::min(found, {}, distance).position);
    }
    return result;
  };
  const sc::point_likelihood likelihood{scene.filtered_snr()};
  const bool walks = scene.kind == manoeuvre::random_walk;
  const double agility = scene.kind == manoeuvre::turning ? 1 : 0.05;
  if (kind == filter_kind::particles) {
    const auto motion = walks ? sc::diffusing_motion{.stray = manoeuvre_scene::walk_step}
                              : sc::diffusing_motion{.max_speed = 1.2, .turn = 0.15 * std::sqrt(agility)};
    return link_all(sc::particle_tbd{backend, size, motion, likelihood, {.particles = 1 << 15}});
  }
  const sc::velocity_grid_options grid{.max_speed = walks ? 0 : 1.1, .duration = 12};
  const auto motion = walks ? sc::wandering_motion{.stray = 0.085}
                            : sc::wandering_motion{.reach = 2 * grid.tolerance(), .turn = 0.07 * agility};
  if (kind == filter_kind::viterbi)
    return link_all(sc::viterbi_tbd{backend, size, sc::velocity_grid(grid), motion, likelihood, {.history = 1}});
  return link_all(sc::likelihood_ratio_tbd{backend, size, sc::velocity_grid(grid), motion, likelihood});
}

}  // namespace examples
