// A researcher's own pipeline. It knows nothing of Python.
#pragma once

#include "saccade/edges.hpp"

namespace examples {

namespace sc = saccade;

struct clip_highlights {
  static constexpr int radius = 0;
  std::uint8_t limit;

  SACCADE_HOST_DEVICE std::uint8_t operator()(auto window) const { return sc::min<std::uint8_t>(window(0, 0), limit); }
};

/// Canny's edges, but for those among the highlights.
template <sc::backend Backend>
class matte_edges {
 public:
  matte_edges(const Backend& backend, sc::shape<std::uint8_t> largest, std::uint8_t limit, sc::edge_thresholds levels)
      : trace_(backend, largest), clip_{limit}, threshold_(levels.low, levels.high) {}

  void operator()(const auto& frames, const auto& edges) {
    trace_(sc::fuse(clip_, sc::sobel{}, sc::suppress_non_maxima{}, threshold_), frames, edges);
  }

 private:
  sc::edge_tracer<std::uint8_t, Backend> trace_;
  clip_highlights clip_;
  sc::double_threshold<> threshold_;
};

}  // namespace examples
