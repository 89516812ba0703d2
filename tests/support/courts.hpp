// Coloured balls and a player on a rendered court, before a camera that may move.
#pragma once

#include <vector>

#include "saccade/core.hpp"

using colour_image = saccade::image<saccade::colour<std::uint8_t>>;

/// A disc that sweeps from `centre` - `sweep` / 2 to `centre` + `sweep` / 2: during the exposure, or as a solid limb.
struct court_thing {
  saccade::vec2 centre;
  double radius;
  saccade::vec3 colour;
  saccade::vec2 sweep{};
  bool is_limb = false;
  bool is_shadow = false;
};

class court {
 public:
  /// The camera may shift by up to `margin` pixels.
  court(saccade::extent size, std::uint64_t seed, int margin = 8)
      : size_(size),
        margin_(margin),
        seed_(seed),
        scene_({}, {{size.width + 2 * margin + 1, size.height + 2 * margin + 1}}) {
    saccade::random_sequence random{seed, 0, 0};
    std::fill_n(scene_.data(), scene_.extent().area(), saccade::colour<std::uint8_t>{90, 120, 100});
    for (std::int64_t k = 0; k < scene_.extent().area() / 900; ++k) {  // Many of them look like balls.
      const saccade::vec2 centre{random.uniform(0, scene_.width()), random.uniform(0, scene_.height())};
      const saccade::vec2 sweep = (k % 3 == 0 ? 0 : 40.0) * saccade::vec2{random.uniform(-1, 1), random.uniform(-1, 1)};
      const double grey = random.uniform(60, 150);
      paint({centre,
             random.uniform(2, 9),
             {grey + random.uniform(-20, 20), grey + 10, grey + random.uniform(-20, 20)},
             sweep,
             true},
            scene_);
    }
  }

  /// The things are where the frame shows them, and the scene has moved by `shift`.
  colour_image frame(std::uint64_t number, const std::vector<court_thing>& things, saccade::vec2 shift = {}) const {
    colour_image pixels{{}, {size_}};
    const saccade::vec2 from = saccade::vec2{1.0 * margin_, 1.0 * margin_} - shift;
    const saccade::pixel_index first = from.as<int>();
    const saccade::pixel_index share = (16.0 * (from - first.as<double>())).as<int>();
    for (int y = 0; y < size_.height; ++y) {
      const std::uint8_t* const upper = scene_(first.x, first.y + y).begin();
      const std::uint8_t* const lower = scene_(first.x, first.y + y + 1).begin();
      std::uint8_t* const target = pixels(0, y).begin();
      std::uint64_t noise = saccade::random_sequence{seed_, number, static_cast<std::uint64_t>(y)}.bits();
      for (int k = 0; k < 3 * size_.width; ++k) {
        const auto across = [&](const std::uint8_t* row) { return 16 * row[k] + share.x * (row[k + 3] - row[k]); };
        noise = noise * 6364136223846793005U + 1;
        target[k] = static_cast<std::uint8_t>((16 * across(upper) + share.y * (across(lower) - across(upper))) / 256 +
                                              static_cast<int>(noise >> 62) - 1);
      }
    }
    for (const court_thing& thing : things) paint(thing, pixels);
    return pixels;
  }

 private:
  static void paint(const court_thing& thing, colour_image& pixels) {
    const double length = norm(thing.sweep);
    const saccade::vec2 way = length > 0 ? thing.sweep / length : saccade::vec2{1, 0};
    const auto reach = static_cast<int>(thing.radius + length / 2 + 2);
    for (int k = 0; k < saccade::square(2 * reach + 1); ++k) {
      const saccade::pixel_index at =
          thing.centre.as<int>() + saccade::pixel_index{k % (2 * reach + 1) - reach, k / (2 * reach + 1) - reach};
      if (!pixels.extent().contains(at.x, at.y)) continue;
      const saccade::vec2 away{std::fabs(dot(at.as<double>() - thing.centre, way)),
                               cross(at.as<double>() - thing.centre, way)};
      double cover = saccade::clamp(
          thing.radius + 0.5 - norm(saccade::vec2{std::max(away.x - length / 2, 0.0), away.y}), 0.0, 1.0);
      if (!thing.is_limb && length > 1 && cover > 0) {
        const double chord = std::sqrt(std::max(saccade::square(thing.radius) - saccade::square(away.y), 0.0));
        cover = std::max(std::min(away.x + chord, length / 2) - std::max(away.x - chord, -length / 2), 0.0) / length;
      }
      for (int channel = 0; channel < 3; ++channel) {
        std::uint8_t& level = pixels(at.x, at.y)[channel];
        level = static_cast<std::uint8_t>(
            std::lround(level + cover * ((thing.is_shadow ? 0.6 * level : thing.colour[channel]) - level)));
      }
    }
  }

  saccade::extent size_;
  int margin_;
  std::uint64_t seed_;
  colour_image scene_;
};

/// Somebody of this height who walks and waves. The hands and the head are as round as balls.
inline std::vector<court_thing> player(saccade::vec2 hips, double height, double phase) {
  constexpr saccade::vec3 skin{205, 160, 135};
  const saccade::vec2 neck = hips - saccade::vec2{0, 0.35 * height};
  const auto limb = [&](saccade::vec2 from, saccade::vec2 to, double width, saccade::vec3 colour) {
    return court_thing{0.5 * (from + to), width * height, colour, to - from, true};
  };
  std::vector<court_thing> parts{limb(neck, hips, 0.1, {30, 40, 130}),
                                 {neck - saccade::vec2{0, 0.14 * height}, 0.065 * height, skin}};
  for (const double side : {-1, 1}) {
    const saccade::vec2 hand =
        neck +
        0.38 * height * saccade::vec2{side * std::sin(1 + 0.7 * std::sin(phase)), std::cos(1 + side * std::sin(phase))};
    parts.push_back(
        limb(hips, hips + 0.45 * height * saccade::vec2{0.3 * side * std::sin(phase), 1}, 0.045, {25, 25, 30}));
    parts.push_back(limb(neck, hand, 0.03, {30, 40, 130}));
    parts.push_back({hand, 0.04 * height, skin});
  }
  return parts;
}

/// Where a ball is that bounces around a frame, at a time in frames.
inline saccade::vec2 bouncing(saccade::extent size, double time, double speed, double period) {
  const double span = 0.8 * size.width;
  const double along = std::fmod(speed * time, 2 * span);
  const double phase = std::fmod(time / period, 1.0);
  return {0.1 * size.width + std::min(along, 2 * span - along), size.height * (0.85 - 2.8 * phase * (1 - phase))};
}
