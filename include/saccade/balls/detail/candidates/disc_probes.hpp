// Looks within the foreground for discs of one colour, which finds a ball in a hand or before a player.
#pragma once

#include "saccade/balls/ball_candidate.hpp"
#include "saccade/balls/moving_scene.hpp"
#include "saccade/core/bit_mask.hpp"
#include "saccade/core/list.hpp"

namespace saccade::detail {

/// A probe that has found something, packed so that the better one is the greater number. It is 0 for none.
struct probe_key {
  static constexpr int own_colour = max_balls;
  float score;
  int colour;  ///< The index of a known colour, or `own_colour`.
  int size;    ///< The index of the radius.
  pixel_index at;

  SACCADE_HOST_DEVICE std::uint64_t packed() const {
    const auto field = [](int value, int shift) { return static_cast<std::uint64_t>(value) << shift; };
    return field(static_cast<int>(1023 * score), 52) | field(colour, 46) | field(size, 40) | field(at.y, 20) |
           field(at.x, 0);
  }
  SACCADE_HOST_DEVICE static probe_key of(std::uint64_t key) {
    const auto field = [&](int shift, int bits) { return static_cast<int>(key >> shift & low_bits(bits)); };
    return {static_cast<float>(field(52, 10)) / 1023, field(46, 6), field(40, 6), {field(0, 20), field(20, 20)}};
  }
};

/// The radii that are probed, in the steady frame's pixels, and the cells that each keep their best probe.
struct probe_plan {
  static constexpr float growth = 1.25F;
  static constexpr float smallest = 4;  ///< A smaller disc is not told from texture.
  float first_radius;
  int sizes;
  int cell;

  probe_plan(float least, float most)
      : first_radius(max(1.1F * least, smallest)),
        sizes(max(static_cast<int>(std::floor(std::log(most / first_radius) / std::log(growth) + 1.3F)), 0)),
        cell(max(static_cast<int>(2 * first_radius), 16)) {}

  SACCADE_HOST_DEVICE float radius(int size) const { return first_radius * std::pow(growth, static_cast<float>(size)); }
  SACCADE_HOST_DEVICE static int stride(float radius) { return static_cast<int>(0.4F * radius + 0.9F); }
};

/// A team takes a row of probes of one size. A probe compares nine pixels within a disc and twelve around it with their
/// own mean colour, and with each colour that is known. `best` has an image of cells for either.
template <class Space>
struct probe_discs {
  static constexpr int team_size = 128;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  static constexpr int inner = 9;
  static constexpr int outer = 12;
  static constexpr float least_score = 0.3F;
  moving_scene<Space> scene;
  const_mask_view<Space> changed;
  list_view<const vec3f, Space> colours;
  probe_plan plan;
  int rows;  ///< For each size. The larger ones leave some idle.
  image_view<std::uint64_t, Space> best;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int size = index / rows;
    const float radius = plan.radius(size);
    const int stride = plan.stride(radius);
    const int y = index % rows * stride;
    if (y >= scene.steady.height()) return;
    if constexpr (std::same_as<Space, host_space>) {
      for (int word = 0; word < changed.words().width(); ++word) {
        for_each_bit(changed.word(word, y), [&](int bit) {
          if ((64 * word + bit) % stride == 0) probe({64 * word + bit, y}, size, radius);
        });
      }
    } else {
      for (const int column : team.share(divide_up(scene.steady.width(), stride))) {
        if (changed(column * stride, y)) probe({column * stride, y}, size, radius);
      }
    }
  }

  SACCADE_HOST_DEVICE static vec2f offset(int k) {
    constexpr float a = 0.42F;
    constexpr float b = 0.68F;
    constexpr float c = 1.17F;
    constexpr array<vec2f, inner + outer> offsets{{{0, 0},      {0.6F, 0},  {a, a},  {0, 0.6F},   {-a, a},  {-0.6F, 0},
                                                   {-a, -a},    {0, -0.6F}, {a, -a}, {1.35F, 0},  {c, b},   {b, c},
                                                   {0, 1.35F},  {-b, c},    {-c, b}, {-1.35F, 0}, {-c, -b}, {-b, -c},
                                                   {0, -1.35F}, {b, -c},    {c, -b}}};
    return offsets[k];
  }

  /// A quick test that spares most probes: the middle's colour goes on beyond the disc on two sides.
  SACCADE_HOST_DEVICE bool is_within_something(pixel_index at, float radius) const {
    const auto reach = static_cast<int>(1.45F * radius) + 1;
    const colour<std::uint8_t> middle = scene.steady(at.x, at.y);
    const auto goes_on = [&](int x, int y) {
      const colour<std::uint8_t>& other =
          scene.steady(clamp(x, 0, scene.steady.width() - 1), clamp(y, 0, scene.steady.height() - 1));
      return abs(other[0] - middle[0]) + abs(other[1] - middle[1]) + abs(other[2] - middle[2]) < 18 ? 1 : 0;
    };
    return goes_on(at.x - reach, at.y) + goes_on(at.x + reach, at.y) + goes_on(at.x, at.y - reach) +
               goes_on(at.x, at.y + reach) >
           1;
  }

  SACCADE_HOST_DEVICE void probe(pixel_index at, int size, float radius) const {
    const auto point = [&](int k) { return at.as<float>() + radius * offset(k); };
    if (is_within_something(at, radius)) return;
    const auto changes = make_array<inner>([&](int k) { return scene.contrast_at(point(k)) != 0 ? 1.0F : 0.0F; });
    float count = 0;
    for (const float each : changes) count += each;
    if (count < 6) return;
    const auto pixels = make_array<inner + outer>([&](int k) { return scene.colour_at(point(k)); });
    const auto score_of = [&](vec3f own) {
      const colour_likeness likeness{own};
      float within = 0;
      float around = 0;
      SACCADE_UNROLL
      for (int k = 0; k < inner; ++k) within += changes[k] * likeness(pixels[k]);
      if (within < least_score * inner) return 0.0F;
      SACCADE_UNROLL
      for (int k = 0; k < outer; ++k) around += likeness(pixels[inner + k]);
      return within / inner - around / outer;
    };
    const auto offer = [&](int colour, float score) {
      if (score < least_score) return;
      atomic_max(best(at.x / plan.cell, at.y / plan.cell, colour == probe_key::own_colour ? 0 : 1),
                 probe_key{score, colour, size, at}.packed());
    };
    vec3f sum{};
    SACCADE_UNROLL
    for (int k = 0; k < inner; ++k) sum = sum + pixels[k];
    offer(probe_key::own_colour, score_of((1.0F / inner) * sum));
    for (int k = 0; k < (colours.batch() > 0 ? min(colours.size(), max_balls) : 0); ++k)
      offer(k, score_of(colours.data()[k]));
  }
};

}  // namespace saccade::detail
