// The tasks of the background model in colour. Integers throughout, so both backends give the same masks.
#pragma once

#include "saccade/foreground/background_options.hpp"
#include "saccade/foreground/detail/ghosts.hpp"
#include "saccade/foreground/detail/lighting.hpp"
#include "saccade/foreground/steady_view.hpp"

namespace saccade::detail {

using colour8 = colour<std::uint8_t>;

/// Four planes for each camera, in 256ths of a level: the three colours, and how far the frames usually stray from
/// them.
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
  int parity;     ///< Of the frames so far.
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
    const bool starts_anew =
        options.learning_rate > 0 && is_another_scene(team, frames.extent(), pair_at, light, counts);
    if (!team.leads()) return;
    constexpr int least_medians = 5;  // Of the noise: 3.4 of its sigmas. A pixel's own spread comes on top.
    colour_camera& camera = cameras[image];
    camera.is_first = starts_anew || !camera.has_background;
    camera.parity ^= 1;
    camera.light = light;
    camera.limit = max(static_cast<int>(lighting::difference_unit * options.threshold), least_medians * light.noise);
    camera.visible = views != nullptr ? views[image].visible : rectangle{0, 0, frames.width(), frames.height()};
  }
};

/// The base of the tasks that take a run of pixels: 4 on the GPU, and 64 on the CPU, as a loop that vectorises. What
/// every pixel needs is done in 16 bits, and the rest only in the runs that need it.
template <class Space>
struct colour_runs {
  static constexpr bool vectorised = true;
  static constexpr int run = std::same_as<Space, host_space> ? 64 : 4;
  using level = std::uint16_t;

  /// A bit for each pixel of the run from (x, y) that the camera saw.
  SACCADE_HOST_DEVICE static std::uint64_t visible_bits(rectangle visible, int x, int y) {
    const std::uint64_t bits = low_bits(min(visible.x + visible.width - x, int{run})) & ~low_bits(visible.x - x);
    return y >= visible.y && y < visible.y + visible.height ? bits : 0;
  }

  SACCADE_HOST_DEVICE static level high_half(level a, level b) { return static_cast<level>(unsigned{a} * b >> 16); }
  SACCADE_HOST_DEVICE static level distance(level a, level b) { return static_cast<level>(max(a, b) - min(a, b)); }

  /// In 8ths of a level. `doubled_gain` is twice a `lighting`'s.
  SACCADE_HOST_DEVICE static level gap_of(const colour8& pixel, const auto& known, int k, level doubled_gain) {
    const auto in = [&](int channel) {
      return distance(static_cast<level>(lighting::difference_unit * pixel[channel]),
                      min<level>(high_half(known[channel][k], doubled_gain), 255 * lighting::difference_unit));
    };
    return max(max(in(0), in(1)), in(2));
  }
};

/// Gives each pixel its `contrast`.
template <class Space>
struct subtract_colours : colour_runs<Space> {
  using level = std::uint16_t;
  image_view<const colour8, Space> frames;
  colour_planes<const std::uint16_t, Space> background;
  const colour_camera* cameras;
  image_view<std::int8_t, Space> contrast;

  SACCADE_HOST_DEVICE void operator()(int index, int y, int image) const {
    const colour_camera& camera = cameras[image];
    const int x = index * this->run;
    const int count = min(frames.width() - x, int{this->run});
    const std::uint64_t counted = camera.is_first ? 0 : this->visible_bits(camera.visible, x, y);
    const lighting light = camera.light;
    const auto limit = static_cast<level>(camera.limit);
    const colour8* const pixels = &frames(x, y, image);
    const auto known = make_array<4>([&](int plane) { return &background(x, y, image, plane); });
    std::int8_t* const target = &contrast(x, y, image);
    const auto levels_at = [&](int k) {  // A difference must exceed the limit by three of the pixel's spreads.
      const level gap = this->gap_of(pixels[k], known, k, static_cast<level>(2 * light.gain));
      const bool differs = gap > static_cast<level>(limit + this->high_half(known[3][k], 3 << 11));
      return static_cast<std::int8_t>(differs ? clamp<level>(gap / lighting::difference_unit, 1, 127) : 0);
    };
    array<std::int8_t, subtract_colours::run> levels;
    std::int8_t any = 0;
    if (count == this->run) {
      for_each_lane<subtract_colours::run>([&](int k) { levels[k] = levels_at(k); });
      for_each_lane<subtract_colours::run>([&](int k) { any |= target[k] = levels[k]; });
      if (any == 0) return;
    }
    for (int k = 0; k < count; ++k) {
      std::int8_t own = count == this->run ? levels[k] : levels_at(k);
      own = (counted >> k & 1) != 0 ? own : 0;
      const bool is_shaded =
          own != 0 &&
          is_shadow(make_array<3>([&](int channel) { return lighting::difference_unit * pixels[k][channel]; }),
                    make_array<3>([&](int channel) { return light.lit(known[channel][k]); }));
      target[k] = is_shaded ? static_cast<std::int8_t>(-own) : own;
    }
  }

  /// A shadow leaves from 40 to 95% of the light, and the colours' shares nearly as they are.
  SACCADE_HOST_DEVICE static bool is_shadow(const array<int, 3>& now, const array<int, 3>& lit) {
    const int light_now = now[0] + now[1] + now[2];
    const int light_before = lit[0] + lit[1] + lit[2];
    const auto tint = [&](int channel) { return abs(now[channel] * light_before - lit[channel] * light_now); };
    // Compression keeps little of a rich colour's changes.
    const int richness = max(max(now[0], now[1]), now[2]) - min(min(now[0], now[1]), now[2]);
    const int tolerance = light_before * (light_now / 48 + richness / 10 + 2 * lighting::difference_unit);
    return 5 * light_now > 2 * light_before && 20 * light_now < 19 * light_before &&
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
            levels::from(
                [&](int channel) { return light.lit(background(x, y, image, channel)) / lighting::difference_unit; })};
  }
};

template <class Space>
struct learn_colours : colour_runs<Space> {
  using level = std::uint16_t;
  static constexpr level first_spread = 2 * fine_grey::per_level;
  static constexpr level most_gap = 1 << 8;  ///< In 8ths.
  image_view<const colour8, Space> frames;
  const_mask_view<Space> changed;
  const_mask_view<Space> stale;
  colour_planes<std::uint16_t, Space> background;
  colour_camera* cameras;
  learning_rates rates;

  /// The rate is in 65536ths. It rounds toward what is seen, so that a slow rate never stalls.
  SACCADE_HOST_DEVICE static level blend(level known, level seen, level rate) {
    const auto toward = [&](level gap) {
      return min(static_cast<level>(learn_colours::high_half(gap, rate) + 1), gap);
    };
    return static_cast<level>(known + toward(static_cast<level>(max(seen, known) - known)) -
                              toward(static_cast<level>(max(seen, known) - seen)));
  }
  /// At a low rate, every other row learns twice as much from every other frame, which halves the work.
  SACCADE_HOST_DEVICE bool alternates() const { return rates.open < learning_rates::whole / 8; }
  SACCADE_HOST_DEVICE level widened(int rate) const {
    return static_cast<level>(min(rate << (alternates() ? 5 : 4), 65535));
  }

  SACCADE_HOST_DEVICE void operator()(int index, int y, int image) const {
    const bool is_first = cameras[image].is_first;
    if (is_first && index == 0 && y == 0) cameras[image].has_background = true;
    const auto doubled_gain = static_cast<level>(2 * cameras[image].light.gain);
    const auto limit = static_cast<level>(min<int>(cameras[image].limit, most_gap) << 5);
    const int x = index * this->run;
    const std::uint64_t visible = this->visible_bits(cameras[image].visible, x, y);
    const std::uint64_t covered = changed.word(x / 64, y, image) >> x % 64 & visible;
    const std::uint64_t renewed = stale.word(x / 64, y, image) >> x % 64 & visible;
    const bool rests = !is_first && alternates() && (y & 1) == cameras[image].parity;
    if (rests && renewed == 0) return;
    const colour8* const pixels = &frames(x, y, image);
    const auto known = make_array<4>([&](int plane) { return &background(x, y, image, plane); });
    const auto learn = [&](int k, level rate, level spread_rate) {
      const level spread = known[3][k];
      const auto gap = static_cast<level>(min(this->gap_of(pixels[k], known, k, doubled_gain), level{most_gap}) << 5);
      const auto means = make_array<3>(
          [&](int channel) { return blend(known[channel][k], static_cast<level>(pixels[k][channel] << 8), rate); });
      // What flickers, as leaves and sharp edges do, widens its spread step by step. What passes once hardly does.
      known[3][k] = blend(spread, min(gap, static_cast<level>(limit + spread)), spread_rate);
      known[0][k] = means[0];
      known[1][k] = means[1];
      known[2][k] = means[2];
    };
    const level open = widened(rates.open);
    const level slow = widened(rates.covered);
    const level slow_spread = widened(4 * rates.covered);
    if (visible == low_bits(this->run) && renewed == 0 && !is_first && rates.open > 0) {
      level widest = 0;
      for_each_lane<learn_colours::run>([&](int k) { widest = max(widest, known[3][k]); });
      if (widest != background.unknown && covered == 0)
        return for_each_lane<learn_colours::run>([&](int k) { learn(k, open, open); });
    }
    const std::uint64_t due = rests ? renewed : low_bits(min(frames.width() - x, int{this->run}));
    for_each_bit(due, [&](int k) {
      const bool is_seen = (visible >> k & 1) != 0;
      const bool is_new = is_first || known[3][k] == background.unknown;
      if (is_new) known[3][k] = is_seen ? level{first_spread} : level{colour_planes<level, Space>::unknown};
      if (is_new || (renewed >> k & 1) != 0) return take(pixels[k], known, k);
      const bool is_covered = (covered >> k & 1) != 0;
      if (is_seen && rates.open > 0) learn(k, is_covered ? slow : open, is_covered ? slow_spread : open);
    });
  }

  SACCADE_HOST_DEVICE static void take(const colour8& pixel, const auto& known, int k) {
    for (int channel = 0; channel < 3; ++channel) known[channel][k] = static_cast<level>(pixel[channel] << 8);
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
