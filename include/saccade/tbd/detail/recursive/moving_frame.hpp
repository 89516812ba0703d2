// Each velocity's state is stored in the frame that moves with it, so it is never resampled or moved. The cells form a
// ring, read in raster order from an origin that turns as time goes by. A cell that leaves the field at one side comes
// back at the other, and starts again from 0.
#pragma once

#include "saccade/tbd/detail/interpolation.hpp"
#include "saccade/tbd/detail/stack/path_groups.hpp"
#include "saccade/tbd/detail/time/filter_clock.hpp"
#include "saccade/tbd/search_paths.hpp"

namespace saccade::detail {

/// How many whole pixels a velocity has come. Computed from the time itself, it gathers no rounding errors.
SACCADE_HOST_DEVICE inline vec2 whole_pixels(vec2 velocity, double elapsed) {
  constexpr double most = 0x1p62;
  return {std::rint(clamp(elapsed * velocity.x, -most, most)), std::rint(clamp(elapsed * velocity.y, -most, most))};
}

/// Where the cell that is now at pixel (0, 0) was at an earlier time.
SACCADE_HOST_DEVICE inline pixel_index offset_at(vec2 velocity, double then, double now) {
  return nearest_offset(whole_pixels(velocity, then) - whole_pixels(velocity, now));
}

/// The place in a ring of `size` that index 0 has after it has been turned by `steps`.
SACCADE_HOST_DEVICE inline std::int64_t ring_origin(std::int64_t steps, std::int64_t size) {
  return (size - steps % size) % size;
}

/// One velocity's frame after the clock's latest step. Rectangles are in pixels of the field.
struct alignas(16) moving_frame {
  rectangle kept;  ///< The cells that were in the field before the step too.
  unsigned origin;
  float decay;
  bilinear_taps taps;  ///< Cells lie up to half a pixel from their pixel; this is for the one at (0, 0).
  rectangle inside;    ///< The cells that can be sampled.

  SACCADE_HOST_DEVICE static moving_frame of(vec2 velocity, const filter_clock& clock, extent size, sampling method) {
    const vec2 whole = whole_pixels(velocity, clock.now);
    const vec2 rest = method == sampling::bilinear ? clock.now * velocity - whole : vec2{};
    const vec2 fraction = dot(rest, rest) < 1 ? rest : vec2{};
    const pixel_index back = offset_at(velocity, clock.before, clock.now);
    const auto [x, y] = whole.as<std::int64_t>();
    const rectangle field{0, 0, size.width, size.height};
    return {.kept = clock.decay > 0 ? intersection(field, {-back.x, -back.y, size.width, size.height}) : rectangle{},
            .origin = static_cast<unsigned>(ring_origin(y % size.height * size.width + x % size.area(), size.area())),
            .decay = clock.decay,
            .taps = bilinear_taps::at(fraction),
            .inside = {fraction.x < 0 ? 1 : 0, fraction.y < 0 ? 1 : 0, size.width - (fraction.x != 0 ? 1 : 0),
                       size.height - (fraction.y != 0 ? 1 : 0)}};
  }
};

/// With uniform noise, a cell's variance depends only on how long it has been in the field, and so on its column or its
/// row, whichever came in later. Each velocity keeps a variance for every column and row in place of a plane of them.
struct edge_variances {
  float* rings;   ///< The columns' and then the rows', each in a ring of its own.
  float* scales;  ///< Their inverse roots, in the field's order.
};

/// A team moves one velocity's frame.
struct advance_frames {
  static constexpr int team_size = 1024;
  static constexpr bool vectorised = true;
  using scratch = array<pixel_index, frames_per_step>;

  const filter_clock* clock;
  const vec2* velocities;
  moving_frame* frames;
  edge_variances edges;  ///< Null if the state has weights.
  extent size;
  sampling method;
  float correlation;
  int count;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& offsets) const {
    const vec2 velocity = velocities[index];
    if (team.leads()) frames[index] = moving_frame::of(velocity, *clock, size, method);
    if (edges.rings == nullptr) return;
    for (const int k : team.share(count)) offsets[k] = offset_at(velocity, clock->elapsed[k], clock->now);
    team.sync();

    const moving_frame frame = frames[index];
    const float variance = frame.taps.variance([](int /*dx*/, int /*dy*/) { return 1.0F; }, correlation);
    const auto advance_axis = [&](std::int64_t start, int length, double travelled, auto range_in, auto along) {
      const auto origin = static_cast<int>(ring_origin(static_cast<std::int64_t>(travelled), length));
      const auto holds = [](pixel_index range, int i) { return i >= range.x && i < range.x + range.y; };
      for (const int i : team.share(length)) {
        float& stored = edges.rings[start + i + origin - (i + origin < length ? 0 : length)];
        float sum = holds(range_in(frame.kept), i) ? square(frame.decay) * stored : 0;
        for (int k = 0; k < count; ++k)
          sum += holds({0, length}, i + along(offsets[k])) ? square(clock->gains[k]) * variance : 0;
        stored = sum = holds(range_in(frame.inside), i) ? sum : 0;
        edges.scales[start + i] = noise_scale(sum);
      }
    };
    const vec2 whole = whole_pixels(velocity, clock->now);
    const std::int64_t start = std::int64_t{index} * (size.width + size.height);
    advance_axis(
        start, size.width, whole.x, [](rectangle r) { return pixel_index{r.x, r.width}; },
        [](pixel_index p) { return p.x; });
    advance_axis(
        start + size.width, size.height, whole.y, [](rectangle r) { return pixel_index{r.y, r.height}; },
        [](pixel_index p) { return p.y; });
  }
};

/// Tells a sweep where each velocity's cells were in each frame of the step.
template <class Space>
struct trace_back {
  const filter_clock* clock;
  const vec2* velocities;
  grouped_paths<Space> paths;
  image_view<group_offsets, Space> groups;

  SACCADE_HOST_DEVICE void operator()(int frame, int group, int /*z*/) const {
    group_offsets& each = groups(frame, group);
    for (int slot = 0; slot < paths_per_group; ++slot) {
      each.offsets[slot] = offset_at(velocities[paths.index(group, slot)], clock->elapsed[frame], clock->now);
    }
    each.fit_box();
  }
};

}  // namespace saccade::detail
