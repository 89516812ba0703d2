// A homography in the form in which it is fitted.
#pragma once

#include "saccade/core/vector.hpp"
#include "saccade/warp/alignment.hpp"

namespace saccade::detail::registering {

/// Coordinates that count from the reference's centre, in halves of its diagonal.
struct centred_coordinates {
  vec2f centre;
  float radius;

  static centred_coordinates of(extent size) {
    return {rectangle{0, 0, size.width, size.height}.centre().as<float>(),
            max(static_cast<float>(std::hypot(size.width, size.height)) / 2, 1.0F)};
  }
  SACCADE_HOST_DEVICE vec2f from_pixel(vec2f pixel) const { return 1 / radius * (pixel - centre); }
  SACCADE_HOST_DEVICE vec2f to_pixel(vec2f point) const { return centre + radius * point; }
};

/// In centred coordinates. Its terms add to the identity, or to a turn by 180°, and are ordered so that the first two
/// make a shift, and the first four a similarity.
struct camera_motion {
  static constexpr int size = 8;
  vectorn<float, size> terms{};
  float sign = 1;

  /// The similarity that multiplies by the complex number `turn`, and takes `from` to `to`.
  SACCADE_HOST_DEVICE static camera_motion through(vec2f from, vec2f to, vec2f turn) {
    const float sign = turn.x < 0 ? -1 : 1;
    const vec2f offset = to - (turn.x * from + turn.y * perpendicular(from));
    return {{{{offset.x, offset.y, turn.x - sign, turn.y}}}, sign};
  }

  SACCADE_HOST_DEVICE homography_in_floats in_floats() const {
    const auto& p = terms;
    return {{{sign + p[2] + p[4], p[5] - p[3], p[0]}, {p[5] + p[3], sign + p[2] - p[4], p[1]}}, {p[6], p[7], 1}};
  }
  SACCADE_HOST_DEVICE vec2f operator()(vec2f point) const { return in_floats()(point); }

  /// How the image of `from`, which lies near `to`, changes with each term: its x, and its y.
  SACCADE_HOST_DEVICE array<vectorn<float, size>, 2> derivatives(vec2f from, vec2f to) const {
    const float scale = 1 / (1 + terms[6] * from.x + terms[7] * from.y);
    const auto [x, y] = scale * from;
    return {{{{{scale, 0, x, -y, x, y, -to.x * x, -to.x * y}}}, {{{0, scale, y, x, -y, x, -to.y * x, -to.y * y}}}}};
  }

  /// Between pixels. A shift comes out with exact ones and zeros.
  SACCADE_HOST_DEVICE homography in_pixels(const centred_coordinates& frame) const {
    const vectorn<double, size> p = terms.as<double>();
    const vec2 centre = frame.centre.as<double>();
    const auto row = [&](double x, double y, double one) {
      return vec3{x, y, frame.radius * one - dot(vec2{x, y}, centre)};
    };
    const vec3 below = row(p[6], p[7], 1) / double{frame.radius};
    const matrix3 whole{row(sign + p[2] + p[4], p[5] - p[3], p[0]) + centre.x * below,
                        row(p[5] + p[3], sign + p[2] - p[4], p[1]) + centre.y * below, below};
    return {{whole.x / below.z, whole.y / below.z, below / below.z}};
  }
};

}  // namespace saccade::detail::registering
