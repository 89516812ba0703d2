// Throws as several cameras see them.
#pragma once

#include "saccade/stereo/rig.hpp"
#include "support/throws.hpp"

/// A camera at `place` that looks at `target`, in a world whose y is down.
inline saccade::placed_camera camera_looking(saccade::vec3 place, saccade::vec3 target) {
  const saccade::vec3 ahead = normalised(target - place);
  const saccade::vec3 right = normalised(cross({0, 1, 0}, ahead));
  const saccade::matrix3 turn{right, cross(ahead, right), ahead};
  return {{{900, 900}, {640, 360}, {-0.1}}, {turn, -(turn * place)}};
}

/// Three around `examples::simulate_throw`.
inline std::vector<saccade::placed_camera> cameras_around_throw() {
  constexpr saccade::vec3 middle{0.46, -0.4, 1.9};
  return {camera_looking({4, -1, 1.2}, middle), camera_looking({4, -1, 2.2}, middle),
          camera_looking({-1, -2, -2}, middle)};
}

/// A throw at any time within it.
class dense_throw {
 public:
  explicit dense_throw(std::uint64_t seed) : samples_(examples::simulate_throw(seed, rate)) {}
  saccade::vec3 at(double time) const {
    return samples_.at(static_cast<std::size_t>(std::lround(time * rate))).position;
  }

 private:
  static constexpr double rate = 6000;
  saccade::trajectory samples_;
};
