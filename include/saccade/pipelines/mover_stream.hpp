// Finds faint movers in a live stream: preparation, a search of the latest frames or the recursive filter, and
// detection whenever it is asked for.
#pragma once

#include "saccade/exposures/frame_aligner.hpp"
#include "saccade/pipelines/stream_options.hpp"
#include "saccade/tbd/frame_history.hpp"
#include "saccade/tbd/mover_detector.hpp"
#include "saccade/tbd/recursive_tbd.hpp"
#include "saccade/tbd/stream_preparation.hpp"
#include "saccade/tbd/track_refiner.hpp"

namespace saccade {

/// It watches the view of its first frame, and positions are those in that frame. Both calls can be captured in a
/// graph, if the time is a `parameter`.
template <backend Backend>
class mover_stream {
  using space = space_of<Backend>;

 public:
  /// Takes about 30 bytes for each pixel and kept frame. The recursive filter takes 8 for each pixel and velocity.
  mover_stream(const Backend& backend, extent size, const std::vector<vec2>& velocities,
               const mover_stream_options& options = {})
      : mover_stream(backend, size, velocities, options, sliding_window::plan(backend, size, velocities, options)) {}

  /// Enqueues the work on one frame of 8 or 16 bits or floats. The time is as for `recursive_tbd`.
  template <in_memory_of<Backend> Frame>
  void update(const Frame& frame, const time_list<space>& time, const pixel_quality<space>& quality = {}) {
    history_.require_next(time);
    if (aligner_) (*aligner_)(frame, exposure_);
    preparation_(frame, prepared_, quality, exposure_);
    if (filter_) filter_->update(prepared_, time, maximum_fusion{}, best_);
    history_.update(prepared_, time);
  }

  /// Enqueues the detection. `movers` gets them best first, with their positions at the latest frame's time.
  void detect(checked<list_view<mover, space>> movers) {
    const timed_evidence<space> kept = history_.view();
    if (tree_) {
      tree_->slide(kept.times, history_.now());
      (*tree_)(kept.frames, best_);
    }
    detector_(kept, {best_, velocities_, tree_ ? tree_->time() : history_.now(), margin_}, history_.now(), seeds_);
    refiner_(kept, seeds_, history_.now(), movers);
  }

  /// Enqueues the start of a new stream.
  void reset() {
    if (filter_) filter_->reset();
    if (aligner_) aligner_->reset();
    preparation_.reset();
    history_.reset();
  }

  /// Whether it runs the recursive filter. If not, `detect` searches the kept frames with a `tree_search`.
  bool is_recursive() const { return filter_ != nullptr; }
  /// Each cell's best velocity. The filter's is that after the latest frame. The tree's is that of the latest `detect`,
  /// and has a margin around the frame.
  image_view<const best_velocity, space> best() const { return best_; }
  /// The kept frames, and the detector that makes light curves and stamps from them.
  timed_evidence<space> evidence() const { return history_.view(); }
  const mover_detector<Backend>& detector() const { return detector_; }
  /// After `detect`: as for `mover_search`, with a column for each of the kept frames.
  image_view<const vec2, space> paths() const { return refiner_.paths(); }
  /// Where the latest frame lay on the scene, and whether it was used.
  const result<exposure, Backend>& latest_exposure() const { return exposure_; }

 private:
  mover_stream(const Backend& backend, extent size, const std::vector<vec2>& velocities,
               const mover_stream_options& options, const std::optional<sliding_window>& window)
      : margin_(window ? window->tree.margin : 0),
        velocities_(upload(backend, velocities)),
        best_(backend, {window ? window->tree.cells(size) : size}),
        preparation_(backend, size, options.preparation, 5 * options.frames_kept(), options.widest_psf()),
        exposure_(backend),
        history_(backend, size, options.frames_kept()),
        detection_(
            detection_after(options.preparation, options.frames_kept(),
                            window ? window->thresholds : refinement_thresholds{infinity, options.false_alarm_rate})),
        detector_(backend, best_.extent(), detection_.for_seeds()),
        seeds_(backend, detector_.capacity()),
        refiner_(backend, options.frames_kept(), detector_.capacity(), detection_),
        prepared_(make_evidence(backend, size)) {
    const aligner_options wanted{options.align && options.preparation.remove_scene, options.measure_psf};
    if (wanted.align || wanted.measure_psf) aligner_.emplace(backend, size, wanted);
    if (window) {
      tree_ = std::make_unique<tree_search<Backend>>(backend, size, velocities, window->times, window->tree);
    } else {
      filter_ = std::make_unique<recursive_tbd<Backend>>(
          backend, size, velocities, recursive_options{.alpha = options.alpha, .clip = outlier_snr});
    }
  }

  int margin_;
  buffer<vec2, Backend> velocities_;
  image<best_velocity, Backend> best_;
  std::unique_ptr<tree_search<Backend>> tree_;
  std::unique_ptr<recursive_tbd<Backend>> filter_;
  stream_preparation<Backend> preparation_;
  std::optional<frame_aligner<Backend>> aligner_;
  result<exposure, Backend> exposure_;
  frame_history<Backend> history_;
  detection_options detection_;
  mover_detector<Backend> detector_;
  list<mover, Backend> seeds_;
  track_refiner<Backend> refiner_;
  saccade::evidence<Backend> prepared_;
};

}  // namespace saccade
