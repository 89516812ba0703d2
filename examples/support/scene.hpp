// Renders balls in a cluttered room, as a stereo rig sees them. Lengths are in metres in the left camera's frame.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <variant>
#include <vector>

#include "saccade/core/image.hpp"
#include "saccade/core/random.hpp"
#include "saccade/stereo/triangulation.hpp"
#include "throws.hpp"

namespace examples {

/// Two nearly parallel cameras of side × side pixels, 0.92 m apart.
inline saccade::stereo_rig paper_rig(int side = 2048) {
  saccade::detail::require_at_least("the side", side, 1);
  const double scale = side / 2048.0;
  const saccade::vec2 middle = saccade::rectangle{0, 0, side, side}.centre();
  const saccade::matrix3 turn = saccade::rotation_about({0.004, 0.009, -0.003});
  return {{scale * saccade::vec2{1000, 1001}, middle + scale * saccade::vec2{-6, 4}, {-0.06, 0.012, 4e-4, -3e-4}},
          {scale * saccade::vec2{1004, 1003}, middle + scale * saccade::vec2{5, -7}, {-0.055, 0.01, -2e-4, 5e-4}},
          {turn, -(turn * saccade::vec3{0.92, 0.003, -0.004})}};
}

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

/// What is in the room at one moment. Things hide each other in the order of their centres' depths.
struct shot {
  std::vector<sphere> spheres{};
  std::vector<box> boxes{};
  std::array<bool, 2> spheres_visible{true, true};  ///< To the left camera and to the right one.
  double light = 1;                                 ///< Scales the whole picture.
  double noise = 2;                                 ///< The standard deviation in grey levels.
  std::uint64_t frame = 0;                          ///< Keys the noise.
};

namespace detail {

using canvas = saccade::image_view<std::uint8_t, saccade::host_space>;

inline std::uint8_t to_byte(float grey) { return static_cast<std::uint8_t>(std::clamp(int(grey + 0.5F), 0, 255)); }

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
  double shade(saccade::vec3, saccade::vec3) const { return grey; }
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
  saccade::vec3 ray_for(const ball_shape&, saccade::vec2 pixel) const { return exact_ray(pixel); }
  /// Flat shapes are large and nobody measures them, so their rays are interpolated.
  saccade::vec3 ray_for(const flat_shape&, saccade::vec2 pixel) const {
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

/// A wall, panels darker and brighter than a ball, a floor, cables, and discs that look like a ball; far to near.
inline std::vector<flat_shape> furnish_room(std::uint64_t seed) {
  saccade::random_sequence random{seed, 1, 0};
  const auto place = [&](double z) { return saccade::vec3{random.uniform(-4, 5), random.uniform(-4, 2.4), z}; };
  std::vector<flat_shape> room;
  for (int panel = 0; panel < 60; ++panel) {
    const double grey = panel % 2 == 0 ? random.uniform(20, 65) : random.uniform(200, 245);
    room.push_back({{place(4.5 - 0.005 * panel), random.uniform(0.2, 1.3), random.uniform(0.2, 1.3), grey}});
  }
  room.push_back({{{0.46, 13, 4.2}, 40, 20, 45}});
  for (const double side : {-1, 1}) {  // Every throw passes these, in both views.
    room.push_back({{{0.46 + side * 0.55, -1.05, 4.1}, 0.7, 0.5, 225}});
    room.push_back({{{0.46 + side * 1.15, -1.45, 4.1}, 0.5, 0.9, 35}});
  }
  for (int cable = 0; cable < 24; ++cable) {
    const double angle = cable % 3 == 0 ? random.uniform(0, saccade::pi) : cable % 3 * saccade::pi / 2;
    room.push_back({{place(4), random.uniform(2, 7), random.uniform(0.008, 0.03), random.uniform(10, 250)},
                    {std::cos(angle), std::sin(angle)}});
  }
  for (int disc = 0; disc < 12; ++disc) {
    room.push_back({{0.7 * place(5), 2 * ball_radius * random.uniform(1, 5), 0, random.uniform(130, 180)}, {}, true});
  }
  return room;
}

}  // namespace detail

/// A still room and the rig that looks at it. The seed sets the clutter and the noise.
class scene {
 public:
  using pair_view = saccade::image_view<std::uint8_t, saccade::host_space>;

  scene(const saccade::stereo_rig& rig, saccade::extent size, std::uint64_t seed = 1)
      : room_({}, {size, 2}),
        painters_{{{saccade::detail::validated(rig), 0, size}, {rig, 1, size}}},
        noise_(static_cast<std::size_t>(noise_offsets + size.width)),
        seed_(seed) {
    saccade::random_sequence random{seed, 2, 0};
    for (float& value : noise_) value = static_cast<float>(random.normal());
    for (const int camera : {0, 1}) paint_room(camera);
  }

  /// Fills a batch of two whole frames, left and right. Throws if it has another size.
  void render(const shot& moment, pair_view pair) const {
    saccade::detail::require_same_size("the pair of frames", pair, room_);
    render_crops(moment, {}, pair);
  }

  /// Fills a batch of two with the parts of those frames that start at `origins`. Throws if one leaves its frame.
  void render_crops(const shot& moment, saccade::array<saccade::pixel_index, 2> origins, pair_view pair) const {
    saccade::detail::require_equal("the number of images", pair.batch(), 2);
    for (const int camera : {0, 1}) {
      const saccade::pixel_index origin = origins[camera];
      const pair_view crop = pair.images(camera);
      const auto room = room_.view().images(camera).region({origin.x, origin.y, crop.width(), crop.height()});
      for (int y = 0; y < crop.height(); ++y) std::copy_n(room.row(y), crop.width(), crop.row(y));
      for (const thing& next : far_to_near(moment, camera)) {
        std::visit([&](const auto& shape) { painters_[camera].paint(shape, crop, origin); }, next);
      }
      expose(moment, camera, crop, origin);
    }
  }

 private:
  using thing = std::variant<detail::flat_shape, detail::ball_shape>;
  static constexpr int noise_offsets = 1 << 17;

  static std::vector<thing> far_to_near(const shot& moment, int camera) {
    std::vector<thing> things;
    for (const box& flat : moment.boxes) things.emplace_back(detail::flat_shape{flat});
    if (moment.spheres_visible[static_cast<std::size_t>(camera)]) {
      for (const sphere& ball : moment.spheres) things.emplace_back(detail::ball_shape{ball});
    }
    const auto depth = [](const thing& any) {
      return std::visit([](const auto& shape) { return shape.centre.z; }, any);
    };
    std::erase_if(things, [&](const thing& any) { return std::isnan(depth(any)); });
    std::stable_sort(things.begin(), things.end(), [&](const thing& a, const thing& b) { return depth(a) > depth(b); });
    return things;
  }

  /// Paints the furniture, and then a grain and a light that fades toward the corners.
  void paint_room(int camera) {
    const pair_view frame = room_.view().images(camera);
    std::fill_n(frame.data(), frame.extent().area(), std::uint8_t{76});
    for (const detail::flat_shape& shape : detail::furnish_room(seed_)) painters_[camera].paint(shape, frame);
    const saccade::vec2 brightest{0.5 * frame.width(), 0.4 * frame.height()};
    const double fading = 0.14 / dot(brightest, brightest);
    for (int y = 0; y < frame.height(); ++y) {
      const float* grain = noise_row(~std::uint64_t{0}, camera, y / 3);
      for (int x = 0; x < frame.width(); ++x) {
        const saccade::vec2 away = saccade::pixel_index{x, y}.as<double>() - brightest;
        const auto light = static_cast<float>(1 - fading * dot(away, away));
        frame(x, y) = detail::to_byte(frame(x, y) * light * (1 + 0.02F * grain[x / 9]));
      }
    }
  }

  void expose(const shot& moment, int camera, pair_view crop, saccade::pixel_index origin) const {
    const auto light = static_cast<float>(moment.light);
    const auto sigma = static_cast<float>(moment.noise);
    const int width = crop.width();
    for (int y = 0; y < crop.height(); ++y) {
      const float* noise = noise_row(moment.frame, camera, origin.y + y) + origin.x;
      std::uint8_t* row = crop.row(y);
#ifdef _OPENMP
#pragma omp simd
#endif
      for (int x = 0; x < width; ++x) row[x] = detail::to_byte(light * row[x] + sigma * noise[x]);
    }
  }

  /// A row of standard normal numbers: a random stretch of one table, which is far quicker than drawing them.
  const float* noise_row(std::uint64_t frame, int camera, int y) const {
    return noise_.data() +
           saccade::random_sequence{seed_, frame, static_cast<std::uint64_t>(2 * y + camera)}.below(noise_offsets);
  }

  saccade::image<std::uint8_t> room_;
  saccade::array<detail::painter, 2> painters_;
  std::vector<float> noise_;
  std::uint64_t seed_;
};

}  // namespace examples
