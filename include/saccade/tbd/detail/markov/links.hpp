// The general recursion's memory, and the matrix of one frame as whole-pixel links between its planes.
#pragma once

#include "saccade/core/detail/call.hpp"
#include "saccade/tbd/detail/interpolation.hpp"
#include "saccade/tbd/detail/time/filter_clock.hpp"
#include "saccade/tbd/motion.hpp"

namespace saccade::detail {

inline constexpr int planes_per_group = 64;
inline constexpr int most_near_links = 7;  ///< A velocity of a hexagonal grid, and its neighbours.
inline constexpr int row_multiple = 128;   ///< Rows are padded, so that a GPU's team stores its whole segment.

/// A cell draws on the cell `shift` pixels back in the plane `from`.
template <class Value>
struct alignas(16) plane_link {
  int from;
  Value weight;
  pixel_index shift;
};

/// A link is near if it leads into the same group of planes, with the shift that its plane's own velocity gives. A
/// velocity's near links lie at the front of its room, and the far ones at the back.
template <class Value>
struct alignas(16) link_shortcuts {
  struct near_link {
    int plane;  ///< Within the group.
    Value weight;
  };
  int near;
  int far;
  array<near_link, most_near_links> near_links;  ///< Again, so that a GPU gets them with few loads.
};

/// Ages count frames back from the latest. There are two sets of planes, and each frame is written to the one that the
/// last frame read. The links of `depth` frames are kept.
template <class Value>
struct markov_state {
  Value* cells;
  plane_link<Value>* links;
  link_shortcuts<Value>* shortcuts;
  pixel_index* own_shifts;  ///< How far each velocity has gone since the last frame.
  const filter_clock* clock;
  const vec2* velocity_list;
  extent size;
  int pitch;
  int velocities;
  int most_links;
  int depth;

  SACCADE_HOST_DEVICE std::int64_t volume() const { return std::int64_t{velocities} * size.height * pitch; }
  SACCADE_HOST_DEVICE std::int64_t place(int velocity, int x, int y) const {
    return std::int64_t{velocity * size.height + y} * pitch + x;
  }
  SACCADE_HOST_DEVICE Value* planes(int age = 0) const { return cells + ((clock->frames + age) & 1) * volume(); }

  /// A frame's place in a ring of `depth`.
  SACCADE_HOST_DEVICE int slot(int age = 0) const {
    return depth == 1 ? 0 : static_cast<int>((clock->frames - age) % depth);
  }
  SACCADE_HOST_DEVICE plane_link<Value>* links_into(int velocity, int in_slot) const {
    return links + (std::int64_t{in_slot} * velocities + velocity) * most_links;
  }
};

struct transition_survey {
  int count;
  float worst_probability;
  int worst_origin;
};

/// Tries the motion functor, for the host to check.
template <class Motion>
struct survey_transitions {
  Motion motion;
  const vec2* velocities;
  int count;
  transition_survey* surveys;

  SACCADE_HOST_DEVICE void operator()(int velocity, int /*y*/, int /*z*/) const {
    transition_survey survey{};
    detail::call(motion, motion_query{velocity, 1, velocities, count}, [&](transition way) {
      ++survey.count;
      if (!(way.probability >= 0 && way.probability <= 1)) survey.worst_probability = way.probability;
      if (way.from < 0 || way.from >= count) survey.worst_origin = way.from;
    });
    surveys[velocity] = survey;
  }
};

/// With bilinear sampling, a transition becomes up to four links. With nearest sampling, each plane's cells stand for
/// points that move exactly with its velocity, so that rounding never adds up.
template <class Rule, class Motion>
struct plan_links {
  markov_state<typename Rule::value> state;
  Motion motion;

  SACCADE_HOST_DEVICE void operator()(int velocity) const {
    if (state.clock->has_skipped_frame()) return;
    const double before = state.clock->before;
    const double interval = state.clock->now - before;
    const float decay = state.clock->decay;
    const auto nearest_shift = [&](int from, vec2 displacement) {
      const vec2 travelled = before * state.velocity_list[from];
      return fits(displacement) ? rounded(travelled - rounded(travelled) + displacement).template as<int>()
                                : pixel_index{};
    };
    const auto own_shift = [&](int from) { return nearest_shift(from, interval * state.velocity_list[from]); };
    auto* const links = state.links_into(velocity, state.slot());
    link_shortcuts<typename Rule::value> ways{};
    const auto add = [&](int from, pixel_index shift, float weight) {
      if (!(weight > 0) || ways.near + ways.far == state.most_links) return;
      const bool is_near = from / planes_per_group == velocity / planes_per_group && shift == own_shift(from) &&
                           ways.near < most_near_links;
      const int place = is_near ? ways.near++ : state.most_links - ++ways.far;
      links[place] = {from, Rule::weight(weight, place), shift};
      if (is_near) ways.near_links[place] = {from % planes_per_group, links[place].weight};
    };
    motion(motion_query{velocity, interval, state.velocity_list, state.velocities}, [&](transition way) {
      if (way.from < 0 || way.from >= state.velocities || !fits(way.displacement)) return;
      const float weight = decay * way.probability;
      if constexpr (Rule::reading == sampling::bilinear) {
        const bilinear_taps taps = bilinear_taps::at(way.displacement);
        for (int k = 0; k < 4; ++k) add(way.from, taps.corner + pixel_index{k % 2, k / 2}, weight * taps.shares[k]);
      } else {
        add(way.from, nearest_shift(way.from, way.displacement), weight);
      }
    });
    state.shortcuts[velocity] = ways;
    state.own_shifts[velocity] = own_shift(velocity);
  }

  SACCADE_HOST_DEVICE static bool fits(vec2 displacement) {
    return dot(displacement, displacement) < square(2.0 * max_side);
  }

  /// Halves are common, and go up even where arithmetic has left them a little short.
  SACCADE_HOST_DEVICE static vec2 rounded(vec2 point) {
    return {std::floor(point.x + 0.500001), std::floor(point.y + 0.500001)};
  }
};

}  // namespace saccade::detail
