// The tasks of the background model in colour. Integers throughout, so both backends give the same masks.
#pragma once

#include "saccade/foreground/background_options.hpp"
#include "saccade/foreground/detail/ghosts.hpp"
#include "saccade/foreground/detail/lighting.hpp"
#include "saccade/foreground/steady_view.hpp"

namespace saccade::detail {

using colour8 = colour<std::uint8_t>;

/// Four planes for each camera, in 256ths of a level: the three colours, and how far the frames usually stray from them.
template <class Level, class Space>
struct colour_planes {
  static constexpr int spread = 3;
  static constexpr int unknown = 65535;  ///< The spread of a pixel that has not been seen yet.
  image_view<Level, Space> planes;

  SACCADE_HOST_DEVICE Level& operator()(int x, int y, int image, int plane) const {
    return planes(x, y, 4 * image + plane);
  }
};

struct colour_camera {
  bool has_background;
  bool is_first;  ///< The latest frame is to become the background.
  lighting light;
  int limit;  ///< In 8ths of a level.
  rectangle visible;
};

template <class Space>
struct compare_colours {
  static constexpr int team_size = 1024;
  using scratch = lighting_histogram;
  image_view<const colour8, Space> frames;
  colour_planes<const std::uint16_t, Space> background;
  const steady_view* views;  ///< May be null.
  colour_camera* cameras;
  background_options options;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int image, scratch& counts) const {
    const auto pair_at = [&](int x, int y) {
      const bool is_known = background(x, y, image, background.spread) != background.unknown;
      return fine_pair{is_known ? fine_grey::per_level * frames(x, y, image)[1] : -1, background(x, y, image, 1)};
    };
    const lighting light = measure_lighting(team, frames.extent(), pair_at, options.follow_light, counts);
    const bool starts_anew = options.learning_rate > 0 && is_another_scene(team, frames.extent(), pair_at, light, counts);
    if (!team.leads()) return;
    constexpr int least_medians = 5;  // Of the noise: 3.4 of its sigmas. A pixel's own spread comes on top.
    colour_camera& camera = cameras[image];
    camera.is_first = starts_anew || !camera.has_background;
    camera.light = light;
    camera.limit = max(static_cast<int>(lighting::difference_unit * options.threshold), least_medians * light.noise);
    camera.visible = views != nullptr ? views[image].visible : rectangle{0, 0, frames.width(), frames.height()};
  }
};

/// The base of the tasks that take a run of pixels: 4 on the GPU, and 32 on the CPU, as a loop that vectorises.
template <class Space>
struct colour_runs {
  static constexpr bool vectorised = true;
  static constexpr int run = std::same_as<Space, host_space> ? 32 : 4;

  /// A bit for each pixel of the run from (x, y) that the camera saw.
  SACCADE_HOST_DEVICE static std::uint32_t visible_bits(rectangle visible, int x, int y) {
    const std::uint64_t bits = low_bits(visible.x + visible.width - x) & ~low_bits(visible.x - x);
    return y >= visible.y && y < visible.y + visible.height ? static_cast<std::uint32_t>(bits) : 0;
  }

  /// Calls visit(k) for the pixels of the run from x.
  SACCADE_HOST_DEVICE static void for_each_pixel(int x, int width, const auto& visit) {
    if (width - x >= run) return for_each_lane<run>(visit);
    for (int k = 0; k < width - x; ++k) visit(k);
  }
};

/// Gives each pixel its `contrast`.
template <class Space>
struct subtract_colours : colour_runs<Space> {
  image_view<const colour8, Space> frames;
  colour_planes<const std::uint16_t, Space> background;
  const colour_camera* cameras;
  image_view<std::int8_t, Space> contrast;

  SACCADE_HOST_DEVICE void operator()(int index, int y, int image) const {
    constexpr int usual_spreads = 3;  // A difference must exceed the limit by so many.
    const colour_camera camera = cameras[image];
    const int x = index * this->run;
    const std::uint32_t counted = camera.is_first ? 0 : this->visible_bits(camera.visible, x, y);
    const colour8* const pixels = &frames(x, y, image);
    const auto known = make_array<4>([&](int plane) { return &background(x, y, image, plane); });
    std::int8_t* const target = &contrast(x, y, image);
    this->for_each_pixel(x, frames.width(), [&](int k) {
      const auto now = make_array<3>([&](int channel) { return lighting::difference_unit * pixels[k][channel]; });
      const auto lit = make_array<3>([&](int channel) { return camera.light.lit(known[channel][k]); });
      const int gap = max(max(abs(now[0] - lit[0]), abs(now[1] - lit[1])), abs(now[2] - lit[2]));
      const bool differs = ((counted >> k & 1) != 0) & (gap > camera.limit + (usual_spreads * known[3][k] >> 5));
      const int levels = clamp(gap / lighting::difference_unit, 1, 127);
      target[k] = static_cast<std::int8_t>(differs ? (is_shadow(now, lit) ? -levels : levels) : 0);
    });
  }

  /// A shadow leaves from 40 to 95% of the light, and the colours' shares nearly as they are.
  SACCADE_HOST_DEVICE static bool is_shadow(const array<int, 3>& now, const array<int, 3>& lit) {
    const int light_now = now[0] + now[1] + now[2];
    const int light_before = lit[0] + lit[1] + lit[2];
    const auto tint = [&](int channel) { return abs(now[channel] * light_before - lit[channel] * light_now); };
    const int tolerance = light_before * (light_now / 48 + 2 * lighting::difference_unit);
    return (5 * light_now > 2 * light_before) & (20 * light_now < 19 * light_before) &
           (max(max(tint(0), tint(1)), tint(2)) < tolerance);
  }
};

template <class Space>
struct colour_and_background {
  image_view<const colour8, Space> frames;
  colour_planes<const std::uint16_t, Space> background;
  const colour_camera* cameras;

  SACCADE_HOST_DEVICE pixel_and_background<3> operator()(int x, int y, int image) const {
    using levels = vectorn<int, 3>;
    const lighting light = cameras[image].light;
    return {levels::from([&](int channel) { return int{frames(x, y, image)[channel]}; }),
            levels::from([&](int channel) {
              return light.lit(background(x, y, image, channel)) / lighting::difference_unit;
            })};
  }
};

template <class Space>
struct learn_colours : colour_runs<Space> {
  static constexpr int first_spread = 2 * fine_grey::per_level;
  image_view<const colour8, Space> frames;
  const_mask_view<Space> changed;
  const_mask_view<Space> stale;
  colour_planes<std::uint16_t, Space> background;
  colour_camera* cameras;
  learning_rates rates;

  SACCADE_HOST_DEVICE void operator()(int index, int y, int image) const {
    const bool is_first = cameras[image].is_first;
    if (is_first && index == 0 && y == 0) cameras[image].has_background = true;
    const lighting light = cameras[image].light;
    const int limit = cameras[image].limit << 5;
    const int x = index * this->run;
    const std::uint32_t visible = this->visible_bits(cameras[image].visible, x, y);
    const auto covered = static_cast<std::uint32_t>(changed.word(x / 64, y, image) >> x % 64);
    const auto renewed = is_first ? ~0U : static_cast<std::uint32_t>(stale.word(x / 64, y, image) >> x % 64);
    const colour8* const pixels = &frames(x, y, image);
    const auto known = make_array<4>([&](int plane) { return &background(x, y, image, plane); });
    this->for_each_pixel(x, frames.width(), [&](int k) {
      const int spread = known[3][k];
      const bool is_seen = (visible >> k & 1) != 0;
      const bool is_new = is_first | (spread == background.unknown);
      const int usual = (covered >> k & 1) != 0 ? rates.covered : rates.open;
      const int rate = is_seen ? (is_new | ((renewed >> k & 1) != 0) ? int{learning_rates::whole} : usual) : 0;
      int gap = 0;
      SACCADE_UNROLL
      for (int channel = 0; channel < 3; ++channel) {
        const int pixel = fine_grey::per_level * pixels[k][channel];
        gap = max(gap, abs(light.difference(pixel, known[channel][k])) << 5);
        known[channel][k] = learning_rates::blend(known[channel][k], pixel, rate);
      }
      // What flickers, as leaves and sharp edges do, widens its spread step by step. What passes once hardly does.
      const int spread_rate = (covered >> k & 1) != 0 ? 4 * rates.covered : rates.open;
      const int widened = learning_rates::blend(spread, min(min(gap, limit + spread), 1 << 13), is_seen ? spread_rate : 0);
      known[3][k] = static_cast<std::uint16_t>(is_new ? (is_seen ? first_spread : background.unknown) : widened);
    });
  }
};

/// Carries the background along when the steady frames move: first into a spare copy, and then back.
template <class Space>
struct move_colours : colour_runs<Space> {
  static constexpr bool waits_for_memory = true;
  const steady_view* views;
  colour_planes<const std::uint16_t, Space> source;
  colour_planes<std::uint16_t, Space> target;
  bool only_copies;

  SACCADE_HOST_DEVICE void operator()(int index, int y, int image) const {
    if (!views[image].has_moved) return;
    const auto to_source = (only_copies ? homography{} : views[image].to_previous).in_floats();
    constexpr std::uint16_t unknown_level = colour_planes<std::uint16_t, Space>::unknown;
    const extent size = source.planes.extent();
    for (int x = index * this->run; x < min((index + 1) * this->run, size.width); ++x) {
      const vec2f from = to_source(pixel_index{x, y}.as<float>()) + vec2f{0.5F, 0.5F};
      const bool is_inside = from.x >= 0 && from.y >= 0 && from.x < static_cast<float>(size.width) &&
                             from.y < static_cast<float>(size.height);
      const pixel_index at = is_inside ? from.as<int>() : pixel_index{};
      for (int plane = 0; plane < 4; ++plane)
        target(x, y, image, plane) = is_inside ? source(at.x, at.y, image, plane) : unknown_level;
    }
  }
};

struct has_contrast {
  static constexpr int radius = 0;
  SACCADE_HOST_DEVICE bool operator()(auto window) const { return window(0, 0) != 0; }
};

}  // namespace saccade::detail
