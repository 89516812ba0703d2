// Finds faint movers in a live stream: preparation, the recursive filter, and detection whenever it is asked for.
#pragma once

#include "saccade/tbd/frame_history.hpp"
#include "saccade/tbd/mover_detector.hpp"
#include "saccade/tbd/recursive_tbd.hpp"
#include "saccade/tbd/stream_preparation.hpp"

namespace saccade {

struct mover_stream_options {
  preparation_options preparation{};
  double alpha = 0.95;  ///< The filter is as sensitive as a stack of (1 + α) / (1 - α) frames, and so many are kept.
  double false_alarm_rate = 1e-9;  ///< For each cell, at each call of `detect`.
};

/// For a camera that stands still. Both calls can be captured in a graph, if the time is a `parameter`.
template <backend Backend>
class mover_stream {
  using space = space_of<Backend>;

 public:
  /// Takes 8 bytes for each pixel and velocity, and for each pixel and kept frame.
  mover_stream(const Backend& backend, extent size, const std::vector<vec2>& velocities,
               const mover_stream_options& options = {})
      : filter_(backend, size, velocities, {.alpha = options.alpha, .clip = outlier_snr}),
        preparation_(backend, size, options.preparation, 5 * frames_kept(options)),
        history_(backend, size, frames_kept(options)),
        detector_(backend, size, detection_after(options.preparation, frames_kept(options), options.false_alarm_rate)),
        prepared_(make_evidence(backend, size)),
        best_(backend, {size}) {}

  /// Enqueues the work on one frame of 8 or 16 bits or floats. The time is as for `recursive_tbd`.
  template <in_memory_of<Backend> Frame>
  void update(const Frame& frame, const time_list<space>& time, const pixel_quality<space>& quality = {}) {
    filter_.require_next(time);
    preparation_(frame, prepared_, quality);
    filter_.update(prepared_, time, maximum_fusion{}, best_);
    history_.update(prepared_, time);
  }

  /// Enqueues the detection. `movers` gets them best first, with their positions at the latest frame's time.
  void detect(checked<list_view<mover, space>> movers) {
    detector_(history_.view(), {best_, filter_.velocities(), history_.now()}, history_.now(), movers);
  }

  /// Enqueues the start of a new stream.
  void reset() {
    filter_.reset();
    preparation_.reset();
    history_.reset();
  }

  /// Each pixel's best velocity after the latest frame.
  image_view<const best_velocity, space> best() const { return best_; }
  /// The kept frames, and the detector that makes light curves and stamps from them.
  timed_evidence<space> evidence() const { return history_.view(); }
  const mover_detector<Backend>& detector() const { return detector_; }

 private:
  static int frames_kept(const mover_stream_options& options) {
    require_between("alpha", options.alpha, 0.5, 0.9999);
    return static_cast<int>(std::lround((1 + options.alpha) / (1 - options.alpha)));
  }

  recursive_tbd<Backend> filter_;
  stream_preparation<Backend> preparation_;
  frame_history<Backend> history_;
  mover_detector<Backend> detector_;
  saccade::evidence<Backend> prepared_;
  image<best_velocity, Backend> best_;
};

}  // namespace saccade
