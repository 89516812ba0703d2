// A sweep sums frames along every path from every cell of an area, and fuses the sums. Shift-and-stack is one, and so
// is a recursive filter's update with many frames. They differ in their accumulator, which has
//
//   open(path, run, sums)    to say what the sums of a run of cells begin with,
//   close(path, run, sums)   to take the finished sums, and
//   snr(path, run, sums)     to replace their signals by signal-to-noise ratios.
#pragma once

#include "saccade/tbd/detail/cell_run.hpp"
#include "saccade/tbd/detail/fused_output.hpp"
#include "saccade/tbd/detail/stack/path_groups.hpp"

namespace saccade::detail {

template <class Space>
struct sweep_input {
  const_evidence_view<Space> frames;
  grouped_paths<Space> paths;
  rectangle area;                        ///< Its corner is cell (0, 0) of the accumulator and the output.
  float limit;                           ///< Of a sample's SNR.
  const float* gains = nullptr;          ///< For each frame, if they are not all 1.
  const pixel_index* corners = nullptr;  ///< If the frames are cut from larger ones, where each begins.

  SACCADE_HOST_DEVICE float gain(int frame) const { return gains != nullptr ? gains[frame] : 1; }
  /// The pixel of a frame at which a path with no offset finds `cell`.
  SACCADE_HOST_DEVICE pixel_index pixel_of(pixel_index cell, int frame) const {
    return cell + pixel_index{area.x, area.y} - (corners != nullptr ? corners[frame] : pixel_index{});
  }
};

template <bool Weighted, class Accumulator, class Fusion, class Space>
struct sweep_job : sweep_input<Space> {
  static constexpr bool weighted = Weighted;
  using fused = typename Fusion::value_type;

  Accumulator accumulator;
  fused_output<Fusion, Space> output;
};

}  // namespace saccade::detail
