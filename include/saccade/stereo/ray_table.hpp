// A camera's rays, looked up rather than solved for.
#pragma once

#include "saccade/core/image.hpp"
#include "saccade/stereo/camera.hpp"
#include "saccade/warp/samplers.hpp"

namespace saccade {

/// A pixel's ray on the plane z = 1, and how far it moves as the pixel moves by a given step.
struct moving_ray {
  vec2f ray;
  vec2f change;
};

/// By solving the lens model. NaN where that has no ray.
template <class Real = double>
SACCADE_HOST_DEVICE moving_ray ray_along(const pinhole_camera& camera, vector2<Real> pixel, vec2f step) {
  const vec3 ray = camera.ray(pixel.template as<double>());
  const vec2 place{ray.x, ray.y};
  return {place.as<float>(),
          camera.distortion.derivative(place).step_for(camera.in_focal_lengths(step.as<double>())).as<float>()};
}

/// Rays on a grid of pixels. At 200 cells to a focal length, interpolation is good to about a hundredth of a pixel.
template <class Space>
struct ray_grid {
  image_view<const vec2f, Space> rays;
  float cells_per_pixel;
  double focal_length;

  SACCADE_HOST_DEVICE double mean_focal_length() const { return focal_length; }
};

/// By bilinear interpolation, in single precision.
template <class Space, class Real = double>
SACCADE_HOST_DEVICE moving_ray ray_along(const ray_grid<Space>& grid, vector2<Real> pixel, vec2f step) {
  const vec2f place = grid.cells_per_pixel * pixel.template as<float>();
  const int x = clamp(static_cast<int>(place.x), 0, grid.rays.width() - 2);
  const int y = clamp(static_cast<int>(place.y), 0, grid.rays.height() - 2);
  const vec2f part = place - pixel_index{x, y}.as<float>();
  const array<vec2f, 4> near{{grid.rays(x, y), grid.rays(x + 1, y), grid.rays(x, y + 1), grid.rays(x + 1, y + 1)}};
  const auto from_first = [&](int dx, int dy) { return near[2 * dy + dx] - near[0]; };  // Which keeps the digits.
  constexpr bilinear_sampler weights;
  return {near[0] + blend(weights(part.x), weights(part.y), from_first),
          grid.cells_per_pixel * (step.x * (near[1] - near[0]) + step.y * (near[2] - near[0]))};
}

/// Owns the rays of a camera's frame. Its `grid()` takes the camera's place in a task. Throws if the camera is invalid.
template <backend Backend>
class ray_table {
 public:
  ray_table(const Backend& backend, const pinhole_camera& camera, extent frame)
      : focal_length_(validated(camera).mean_focal_length()),
        spacing_(static_cast<int>(clamp(focal_length_ / 200, 1.0, 16.0))),
        rays_(upload(backend, tabulate(camera, not_empty(frame), spacing_))) {}

  ray_grid<space_of<Backend>> grid() const { return {rays_, 1 / static_cast<float>(spacing_), focal_length_}; }

 private:
  static image<vec2f> tabulate(const pinhole_camera& camera, extent frame, int spacing) {
    const auto nodes = [&](int pixels) { return max(divide_up(pixels - 1, spacing) + 1, 2); };
    auto rays = make_image<vec2f>(cpu_backend{}, {nodes(frame.width), nodes(frame.height)});
    for (int y = 0; y < rays.height(); ++y) {
      for (int x = 0; x < rays.width(); ++x)
        rays.view()(x, y) = ray_along(camera, spacing * pixel_index{x, y}.as<double>(), {}).ray;
    }
    return rays;
  }

  double focal_length_;
  int spacing_;
  image<vec2f, Backend> rays_;
};

}  // namespace saccade
