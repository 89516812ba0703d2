// A mapping that bends, as between two pictures of the sky through a lens with distortion.
#pragma once

#include "saccade/fit/normal_equations.hpp"
#include "saccade/warp/mappings.hpp"

namespace saccade {

/// Adds a polynomial of the third degree to a point. `cubic_map{}` adds nothing.
struct cubic_map {
  static constexpr int size = 10;

  vec2f centre{};
  float scale = 0;  ///< The polynomial's argument is scale × (point - centre).
  array<vec2f, size> terms{};

  /// The one that is nearest to `map`, a function from a `vec2` to a `vec2`, over an image of this extent. It is not
  /// finite if `map` is not.
  static cubic_map fitted_to(extent image, const auto& map) {
    constexpr int side = 9;
    cubic_map fitted{rectangle{0, 0, image.width, image.height}.centre().as<float>(),
                     2 / static_cast<float>(max(max(image.width, image.height), 1))};
    array<normal_equations<double, size>, 2> sums{};
    for (int k = 0; k < side * side; ++k) {
      const vec2 point = pixel_index{k % side * image.width, k / side * image.height}.as<double>() / (side - 1.0);
      const vec2 step = map(point) - point;
      for (const int axis : {0, 1})
        sums[axis] = sums[axis] + sums[axis].of(fitted.powers(point.as<float>()).as<double>(), step[axis]);
    }
    for (const int axis : {0, 1}) {
      const vectorn<float, size> solution = sums[axis].solution().template as<float>();
      for (int k = 0; k < size; ++k) fitted.terms[k][axis] = solution[k];
    }
    return fitted;
  }

  SACCADE_HOST_DEVICE vec2f operator()(vec2f point) const {
    const vectorn<float, size> factors = powers(point);
    vec2f step{};
    SACCADE_UNROLL
    for (int k = 0; k < size; ++k) step = step + factors[k] * terms[k];
    return point + step;
  }

  /// The point that it maps to this one, by Newton's method with the slopes at the centre.
  SACCADE_HOST_DEVICE vec2f source_of(vec2f image) const {
    constexpr int steps = 12;
    const vec2f across = vec2f{1, 0} + scale * terms[1];
    const vec2f down = vec2f{0, 1} + scale * terms[2];
    vec2f point = centre;
    for (int step = 0; step < steps; ++step) {
      const vec2f miss = image - (*this)(point);
      point = point + vec2f{cross(miss, down), cross(across, miss)} / cross(across, down);
    }
    return point;
  }

  SACCADE_HOST_DEVICE vectorn<float, size> powers(vec2f point) const {
    const auto [x, y] = scale * (point - centre);
    return {{{1, x, y, x * x, x * y, y * y, x * x * x, x * x * y, x * y * y, y * y * y}}};
  }
};

}  // namespace saccade
