// The part of one frame that a group's paths read from a tile of cells, in shared memory.
#pragma once

#include "saccade/tbd/detail/stack/sweep_job.hpp"

namespace saccade::detail::cuda {

/// A group's box in one frame, and the offset of this lane's path.
struct window_plan {
  rectangle box;
  pixel_index offset;

  __device__ static window_plan of(const group_offsets& all) {
    return {bit_cast<rectangle>(__ldg(reinterpret_cast<const int4*>(&all.box))),
            bit_cast<pixel_index>(__ldg(reinterpret_cast<const int2*>(&all.offsets[static_cast<int>(threadIdx.x)])))};
  }
};

template <bool Weighted>
struct shared_window {
  static constexpr int tile_width = 32;
  static constexpr int tile_height = Weighted ? 8 : 16;
  /// A warp copies two rows of 16 samples at a time. These pitches put them into different banks.
  static constexpr int pitch = Weighted ? 64 : 80;
  static constexpr int height = Weighted ? 23 : 37;
  static constexpr int warps = 2;
  /// The start of paths that lie too far apart to share a window, and of those whose window misses the frame.
  static constexpr int unshared = -1;
  static constexpr int outside = -2;

  array<std::conditional_t<Weighted, evidence_sample, float>, pitch * height> samples;
  alignas(16) array<int, paths_per_group> starts;  ///< Where each path finds the tile's first cell.

  __device__ evidence_sample at(int start, int row) const {
    if constexpr (Weighted) {
      return samples[start + row * pitch];
    } else {
      return {samples[start + row * pitch], 1};
    }
  }

  /// Each of the window's warps calls this with its own `share`.
  __device__ void copy(const sweep_input<device_space>& input, int frame, pixel_index tile, window_plan plan,
                       int share) {
    const auto [box, offset] = plan;
    const pixel_index corner = input.pixel_of(tile + pixel_index{box.x, box.y}, frame);
    const rectangle area{corner.x, corner.y, tile_width + box.width - 1, tile_height + box.height - 1};
    int start = (offset.y - box.y) * pitch + offset.x - box.x;
    const pixel_index place{lane() % 16, 2 * share + lane() / 16};
    if (is_inner_block(area, input.frames.extent())) {
      if (share == 0) starts[lane()] = start;
      const auto has_row = [rows = area.height - 2 * share](int down) { return down < tile_height || down < rows; };
      return copy_block(
          input, frame, corner, place, has_row, [&](int down, int /*right*/) { return has_row(down); },
          [](int /*right*/) { return true; });
    }

    const rectangle seen = intersection(area, {0, 0, input.frames.width(), input.frames.height()});
    if (area.width > pitch || area.height > height) start = unshared;
    if (seen.empty()) start = outside;
    if (share == 0) starts[lane()] = start;
    if (start < 0) return;
    for (int top = 0; top + 2 * share < area.height; top += block_rows) {
      for (int left = 0; left < area.width; left += block_columns) {
        const pixel_index first = place + pixel_index{left, top};
        const pixel_index in_seen = first + corner - pixel_index{seen.x, seen.y};
        copy_block(
            input, frame, corner, first, [&](int down) { return first.y + down < area.height; },
            [&](int down, int right) {
              return within(in_seen.y + down, seen.height) && within(in_seen.x + right, seen.width);
            },
            [&](int right) { return first.x + right < area.width; });
      }
    }
  }

 private:
  /// A block is what the warps copy with all their loads in flight at once.
  static constexpr int strips = 3;
  static constexpr int row_step = 2 * warps;
  static constexpr int block_columns = 16 * strips;
  static constexpr int block_rows = Weighted ? 16 : 24;

  __device__ static int lane() { return static_cast<int>(threadIdx.x); }
  __device__ static bool within(int index, int count) {
    return static_cast<unsigned>(index) < static_cast<unsigned>(count);
  }

  /// Most windows are one block, far enough inside the frame that a few samples too many can be copied unchecked.
  __device__ static bool is_inner_block(rectangle area, extent frame) {
    return area.width <= block_columns && area.height <= block_rows && area.x >= 0 && area.y >= 0 &&
           area.x + block_columns <= frame.width && area.y + area.height < frame.height;
  }

  /// The three tests take a sample's distance from `place`, which counts from the window's `corner`.
  __device__ void copy_block(const sweep_input<device_space>& input, int frame, pixel_index corner, pixel_index place,
                             auto has_row, auto is_in_frame, auto has_column) {
    const auto load = [&](const image_view<const float, device_space>& plane, auto& values) {
      const char* row = reinterpret_cast<const char*>(&plane(corner.x + place.x, corner.y + place.y, frame));
      SACCADE_UNROLL
      for (int k = 0; k < values.size(); ++k, row += row_step * plane.pitch()) {
        SACCADE_UNROLL
        for (int strip = 0; strip < strips; ++strip) {
          values[k][strip] = is_in_frame(k * row_step, 16 * strip)
                                 ? __ldg(reinterpret_cast<const float*>(row) + 16 * strip)
                                 : static_cast<float>(missing);
        }
      }
    };
    array<array<float, strips>, block_rows / row_step> signals;
    array<array<float, strips>, block_rows / row_step> weights;
    load(input.frames.signal, signals);
    for (auto& row : weights) row = {{1, 1, 1}};
    if (Weighted && input.frames.has_weights()) load(input.frames.weight, weights);

    const float gain = input.gain(frame);
    auto* const first = &samples[place.y * pitch + place.x];
    SACCADE_UNROLL
    for (int k = 0; k < signals.size(); ++k) {
      if (!has_row(k * row_step)) break;
      SACCADE_UNROLL
      for (int strip = 0; strip < strips; ++strip) {
        const evidence_sample sample =
            amplified(admit<Weighted>({signals[k][strip], weights[k][strip]}, input.limit), gain);
        if (has_column(16 * strip)) store(first[k * row_step * pitch + 16 * strip], sample);
      }
    }
  }

  __device__ static void store(float& place, evidence_sample sample) { place = sample.signal; }
  __device__ static void store(evidence_sample& place, evidence_sample sample) { place = sample; }
};

}  // namespace saccade::detail::cuda
