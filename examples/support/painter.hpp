// Paints balls and boxes as a camera sees them. Lengths are in metres in the left camera's frame.
#pragma once

#include <algorithm>

#include "saccade/core/image.hpp"
#include "saccade/stereo/triangulation.hpp"
#include "support/throws.hpp"

namespace examples {

struct sphere {
  saccade::vec3 centre;
  double radius = ball_radius;
  double albedo = 0.7;  ///< Where it faces the lamp, its grey level is 255 times this.
};

/// A grey rectangle that faces the left camera.
struct box {
  saccade::vec3 centre;
  double width;
  double height;
  double grey;
};

namespace parts {

using canvas = saccade::image_view<std::uint8_t, saccade::host_space>;

inline std::uint8_t to_byte(float grey) {
  return static_cast<std::uint8_t>((std::clamp(static_cast<int>(2 * grey), 0, 510) + 1) / 2);
}

// A shape is seen from `eye` along a ray with z = 1. Its `gap` is negative inside its outline, and changes no faster
// than the ray does.

/// A box that may be turned about the z axis, or rounded to the disc of its width.
struct flat_shape : box {
  saccade::vec2 axis{1, 0};
  bool round = false;

  double gap(saccade::vec3 eye, saccade::vec3 ray) const {
    const double depth = centre.z - eye.z;
    if (!(depth > 0)) return saccade::infinity;
    const saccade::vec2 hit{eye.x + depth * ray.x - centre.x, eye.y + depth * ray.y - centre.y};
    if (round) return (norm(hit) - width / 2) / depth;
    return std::max(std::abs(dot(axis, hit)) - width / 2, std::abs(cross(axis, hit)) - height / 2) / depth;
  }
  double shade(saccade::vec3 /*eye*/, saccade::vec3 /*ray*/) const { return grey; }
};

/// A matt ball with a seam, lit by the room and by a lamp above the cameras.
struct ball_shape : sphere {
  double gap(saccade::vec3 eye, saccade::vec3 ray) const {
    const saccade::vec3 sight = centre - eye;
    if (!(dot(ray, sight) > 0)) return saccade::infinity;
    return (norm(cross(normalised(ray), sight)) - radius) / norm(sight);
  }
  double shade(saccade::vec3 eye, saccade::vec3 ray) const {
    constexpr double ambient = 0.6;
    constexpr saccade::vec3 lamp{0.46, -1, -1};
    const saccade::vec3 direction = normalised(ray);
    const saccade::vec3 closest = eye - centre - dot(eye - centre, direction) * direction;
    const double half_chord = std::sqrt(std::max(radius * radius - dot(closest, closest), 0.0));
    const saccade::vec3 normal = (closest - half_chord * direction) / radius;
    const double diffuse = std::max(dot(normal, normalised(lamp - centre)), 0.0);
    const double seam = std::max(1 - 7 * std::abs(normal.x - 2.4 * normal.y * normal.z), 0.0);
    return 255 * albedo * (ambient + (1 - ambient) * diffuse) * (1 + 0.1 * seam);
  }
};

/// Paints shapes as one camera of a rig sees them.
class painter {
 public:
  painter(const saccade::stereo_rig& rig, int index, saccade::extent size)
      : camera_(rig.camera(index)),
        pose_(index == 0 ? saccade::rigid_transform{} : rig.right_from_left.inverse()),
        corners_({}, {{size.width / tile + 2, size.height / tile + 2}}) {
    for (int y = 0; y < corners_.height(); ++y) {
      for (int x = 0; x < corners_.width(); ++x) {
        const saccade::vec3 ray = corners_(x, y) = exact_ray({x * tile - 0.5, y * tile - 0.5});
        if (x > 0 && y > 0) diagonal_ = std::max(diagonal_, norm(ray - corners_(x - 1, y - 1)) / tile);
      }
    }
  }

  /// Paints over `crop`, whose first pixel is `origin` in the frame. Pixels on the outline take 4 × 4 samples.
  template <class Shape>
  void paint(const Shape& shape, canvas crop, saccade::pixel_index origin = {}) const {
    const saccade::pixel_index end = origin + saccade::pixel_index{crop.width(), crop.height()};
    for (int top = origin.y / tile * tile; top < end.y; top += tile) {
      for (int left = origin.x / tile * tile; left < end.x; left += tile) {
        if (!(shape.gap(pose_.translation, corners_(left / tile, top / tile)) < 1.1 * tile * diagonal_)) continue;
        for (int y = std::max(top, origin.y); y < std::min(top + tile, end.y); ++y) {
          for (int x = std::max(left, origin.x); x < std::min(left + tile, end.x); ++x) {
            std::uint8_t& pixel = crop(x - origin.x, y - origin.y);
            pixel = to_byte(static_cast<float>(cover(shape, saccade::pixel_index{x, y}.as<double>(), pixel)));
          }
        }
      }
    }
  }

 private:
  static constexpr int tile = 8;

  double cover(const auto& shape, saccade::vec2 pixel, double behind) const {
    const saccade::vec3 eye = pose_.translation;
    const auto sample = [&](saccade::vec3 ray) { return shape.gap(eye, ray) < 0 ? shape.shade(eye, ray) : behind; };
    const saccade::vec3 middle = ray_for(shape, pixel);
    if (!(std::abs(shape.gap(eye, middle)) < diagonal_ / 2)) return sample(middle);
    constexpr double offsets[] = {-0.375, -0.125, 0.125, 0.375};
    double sum = 0;
    for (const double y : offsets) {
      for (const double x : offsets) sum += sample(ray_for(shape, pixel + saccade::vec2{x, y}));
    }
    return sum / 16;
  }

  saccade::vec3 exact_ray(saccade::vec2 pixel) const {
    const saccade::vec3 ray = pose_.rotation * camera_.ray(pixel);
    return ray / ray.z;
  }
  saccade::vec3 ray_for(const ball_shape& /*shape*/, saccade::vec2 pixel) const { return exact_ray(pixel); }
  /// Flat shapes are large and nobody measures them, so their rays are interpolated.
  saccade::vec3 ray_for(const flat_shape& /*shape*/, saccade::vec2 pixel) const {
    const saccade::vec2 place = (pixel + saccade::vec2{0.5, 0.5}) / tile;
    const saccade::pixel_index cell = place.as<int>();
    const auto mix = [](saccade::vec3 a, saccade::vec3 b, double part) { return a + part * (b - a); };
    const auto row = [&](int y) { return mix(corners_(cell.x, y), corners_(cell.x + 1, y), place.x - cell.x); };
    return mix(row(cell.y), row(cell.y + 1), place.y - cell.y);
  }

  saccade::pinhole_camera camera_;
  saccade::rigid_transform pose_;
  saccade::image<saccade::vec3> corners_;  ///< The ray through each tile's top-left corner.
  double diagonal_ = 0;                    ///< The most that a ray changes across a pixel.
};

}  // namespace parts
}  // namespace examples
