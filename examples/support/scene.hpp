// Renders balls in a cluttered room, as a stereo rig sees them. Lengths are in metres in the left camera's frame.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <variant>
#include <vector>

#include "saccade/core/random.hpp"
#include "support/painter.hpp"

namespace examples {

/// Two nearly parallel cameras of side × side pixels, 0.92 m apart.
inline saccade::stereo_rig paper_rig(int side = 2048) {
  saccade::require_at_least("the side", side, 1);
  const double scale = side / 2048.0;
  const saccade::vec2 middle = saccade::rectangle{0, 0, side, side}.centre();
  const saccade::matrix3 turn = saccade::rotation_about({0.004, 0.009, -0.003});
  return {{scale * saccade::vec2{1000, 1001}, middle + scale * saccade::vec2{-6, 4}, {-0.06, 0.012, 4e-4, -3e-4}},
          {scale * saccade::vec2{1004, 1003}, middle + scale * saccade::vec2{5, -7}, {-0.055, 0.01, -2e-4, 5e-4}},
          {turn, -(turn * saccade::vec3{0.92, 0.003, -0.004})}};
}

/// What is in the room at one moment. Things hide each other in the order of their centres' depths.
struct shot {
  std::vector<sphere> spheres{};
  std::vector<box> boxes{};
  std::array<bool, 2> spheres_visible{true, true};  ///< To the left camera and to the right one.
  double light = 1;                                 ///< Scales the whole picture.
  double noise = 2;                                 ///< The standard deviation in grey levels.
  std::uint64_t frame = 0;                          ///< Keys the noise.
};

namespace parts {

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

}  // namespace parts

/// A still room and the rig that looks at it. The seed sets the clutter and the noise.
class scene {
 public:
  using pair_view = saccade::image_view<std::uint8_t, saccade::host_space>;

  scene(const saccade::stereo_rig& rig, saccade::extent size, std::uint64_t seed = 1)
      : room_({}, {size, 2}),
        painters_{{{saccade::validated(rig), 0, size}, {rig, 1, size}}},
        noise_(static_cast<std::size_t>(noise_offsets + size.width)),
        seed_(seed) {
    saccade::random_sequence random{seed, 2, 0};
    for (float& value : noise_) value = static_cast<float>(random.normal());
    for (const int camera : {0, 1}) paint_room(camera);
  }

  /// Fills a batch of two whole frames, left and right. Throws if it has another size.
  void render(const shot& moment, pair_view pair) const {
    saccade::require_same_size("the pair of frames", pair, room_);
    render_crops(moment, {}, pair);
  }

  /// Fills a batch of two with the parts of those frames that start at `origins`. Throws if one leaves its frame.
  void render_crops(const shot& moment, saccade::array<saccade::pixel_index, 2> origins, pair_view pair) const {
    saccade::require_equal("the number of images", pair.batch(), 2);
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
  using thing = std::variant<parts::flat_shape, parts::ball_shape>;
  static constexpr int noise_offsets = 1 << 17;

  static std::vector<thing> far_to_near(const shot& moment, int camera) {
    std::vector<thing> things;
    for (const box& flat : moment.boxes) things.emplace_back(parts::flat_shape{flat});
    if (moment.spheres_visible[static_cast<std::size_t>(camera)]) {
      for (const sphere& ball : moment.spheres) things.emplace_back(parts::ball_shape{ball});
    }
    const auto depth = [](const thing& any) {
      return std::visit([](const auto& shape) { return shape.centre.z; }, any);
    };
    std::erase_if(things, [&](const thing& any) { return std::isnan(depth(any)); });
    std::ranges::sort(things, std::greater{}, depth);
    return things;
  }

  /// Paints the furniture, and then a grain and a light that fades toward the corners.
  void paint_room(int camera) {
    const pair_view frame = room_.view().images(camera);
    std::fill_n(frame.data(), frame.extent().area(), std::uint8_t{76});
    for (const parts::flat_shape& shape : parts::furnish_room(seed_)) painters_[camera].paint(shape, frame);
    const saccade::vec2 brightest{0.5 * frame.width(), 0.4 * frame.height()};
    const double fading = 0.14 / dot(brightest, brightest);
    for (int y = 0; y < frame.height(); ++y) {
      const float* grain = noise_row(~std::uint64_t{0}, camera, y / 3);
      for (int x = 0; x < frame.width(); ++x) {
        const saccade::vec2 away = saccade::pixel_index{x, y}.as<double>() - brightest;
        const auto light = static_cast<float>(1 - fading * dot(away, away));
        frame(x, y) = parts::to_byte(static_cast<float>(frame(x, y)) * light * (1 + 0.02F * grain[x / 9]));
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
      for (int x = 0; x < width; ++x) row[x] = parts::to_byte(light * static_cast<float>(row[x]) + sigma * noise[x]);
    }
  }

  /// A row of standard normal numbers: a random stretch of one table, which is far quicker than drawing them.
  const float* noise_row(std::uint64_t frame, int camera, int y) const {
    return noise_.data() +
           saccade::random_sequence{seed_, frame, static_cast<std::uint64_t>(2 * y + camera)}.below(noise_offsets);
  }

  saccade::image<std::uint8_t> room_;
  saccade::array<parts::painter, 2> painters_;
  std::vector<float> noise_;
  std::uint64_t seed_;
};

}  // namespace examples
