// The planes of a tree: the frames as words, and each level's sums of the level before.
#pragma once

#include "saccade/tbd/detail/pixel_runs.hpp"
#include "saccade/tbd/detail/tree/screen_word.hpp"
#include "saccade/tbd/detail/tree/weight_bands.hpp"

namespace saccade::detail {

/// The frames that a search takes, in the order of their times.
struct timed_frame {
  int index;
  float time;          ///< From the cells' own.
  pixel_index offset;  ///< At level 0, in pixels.
};

/// Cuts a batch of planes into tiles, for a team each.
struct plane_tiles {
  static constexpr int rows = 32;

  pixel_index corner;
  extent size;
  int plane;

  static int count(extent whole) { return divide_up(whole.width, tile_width) * divide_up(whole.height, rows); }

  SACCADE_HOST_DEVICE static plane_tiles at(int index, extent whole) {
    const int across = divide_up(whole.width, tile_width);
    const int down = divide_up(whole.height, rows);
    const pixel_index corner{index % across * tile_width, index / across % down * rows};
    return {corner,
            {min(whole.width - corner.x, int{tile_width}), min(whole.height - corner.y, int{rows})},
            index / across / down};
  }
};

/// Turns the frames into the planes of level 0.
template <class Space>
struct pack_frames {
  using scratch = no_scratch;

  const_evidence_view<Space> frames;
  const timed_frame* order;
  const int* count;
  const evidence_sample* gains;
  float clip;
  pixel_index origin;  ///< The pixel of the planes' first word.
  int stride;
  int strip_height;
  image_view<screen_word<Space>, Space> planes;

  int items() const { return plane_tiles::count(planes.extent()) * planes.batch(); }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int item, scratch& /*memory*/) const {
    const plane_tiles tile = plane_tiles::at(item, planes.extent());
    if (tile.plane >= *count) return;
    const timed_frame frame = order[tile.plane];
    for_each_run<plane_tiles::rows>(team, tile.size, [&](auto run) {
      const auto values = make_array<strips<Space>>([&](int strip) {
        const pixel_index corner = tile.corner + pixel_index{0, strip * strip_height};
        return terms_of(run, read_anywhere(run, frames, frame.index, origin + frame.offset + stride * corner, stride));
      });
      run.for_each([&, words = pixels_of(run, planes, tile.plane, tile.corner)](int i) {
        words[i] = word_of(make_array<strips<Space>>([&](int strip) { return values[strip][i]; }));
      });
    });
  }

  /// Raising a term loses nothing, and keeps a sum of 16 bits from falling to minus infinity.
  template <class Run>
  SACCADE_HOST_DEVICE array<float, Run::size> terms_of(Run run, const run_sums<Run::size, true>& samples) const {
    const float lowest = -min(256.0F, 60000.0F / static_cast<float>(planes.batch()));
    array<float, Run::size> terms;
    run.for_each([&, gain = *gains, limit = clip](int i) {
      const evidence_sample sample = samples[i].admitted(limit);
      terms[i] = max(gain.signal * sample.signal + gain.weight * sample.weight, lowest);
    });
    return terms;
  }
};

/// Turns an offset into a plane into a place: the bytes from the first word of a node's first plane.
struct plane_places {
  std::int64_t pitch;
  std::int64_t plane_pitch;
  int reach;

  SACCADE_HOST_DEVICE std::int64_t operator()(int plane, pixel_index offset) const {
    return plane * plane_pitch + (offset.y + reach) * pitch + (offset.x + reach) * word_bytes;
  }
};

/// What the planes of some nodes with one parent are sums of.
template <class Space>
struct plane_terms {
  using word = screen_word<Space>;

  image_view<const word, Space> planes;  ///< The parent's.
  const int* starts;
  const std::int64_t* places;  ///< For each of the parent's planes, from the first of the nodes on.

  /// The sums of a node's plane, at a run that counts from `corner`.
  template <class Run>
  SACCADE_HOST_DEVICE array<word, Run::size> add_up(Run run, int node, int segment, pixel_index corner) const {
    const std::int64_t* const own = places + node * planes.batch();
    const auto* const first = reinterpret_cast<const char*>(pixels_of(run, planes, 0, corner).first);
    const auto words_of = [&](int term) {
      return run_pixels<const word, Run>{reinterpret_cast<const word*>(first + own[term]), planes.pitch()};
    };
    const int end = starts[segment + 1];
    array<word, Run::size> sums;
    run.for_each([&](int i) { sums[i] = {}; });
    int term = starts[segment];
    SACCADE_DETAIL_ROLLED
    for (; term + 4 <= end; term += 4) {
      const array<run_pixels<const word, Run>, 4> four{
          {words_of(term), words_of(term + 1), words_of(term + 2), words_of(term + 3)}};
      run.for_each([&](int i) { sums[i] = sums[i] + ((four[0][i] + four[1][i]) + (four[2][i] + four[3][i])); });
    }
    SACCADE_DETAIL_ROLLED
    for (; term < end; ++term) run.for_each([&, one = words_of(term)](int i) { sums[i] = sums[i] + one[i]; });
    return sums;
  }
};

/// A team takes one tile of one segment, for one node after another, since they read almost the same words.
template <class Space>
struct merge_segments {
  using scratch = no_scratch;

  plane_terms<Space> terms;
  int nodes;
  image_view<screen_word<Space>, Space> planes;  ///< For each node, one for each segment.

  int items() const { return plane_tiles::count(planes.extent()) * (planes.batch() / nodes); }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int item, scratch& /*memory*/) const {
    const plane_tiles tile = plane_tiles::at(item, planes.extent());
    const int segments = planes.batch() / nodes;
    for_each_run<plane_tiles::rows>(team, tile.size, [&](auto run) {
      for (int node = 0; node < nodes; ++node) {
        const auto sums = terms.add_up(run, node, tile.plane, tile.corner);
        run.for_each([&, target = pixels_of(run, planes, node * segments + tile.plane, tile.corner)](int i) {
          target[i] = sums[i];
        });
      }
    });
  }
};

}  // namespace saccade::detail
