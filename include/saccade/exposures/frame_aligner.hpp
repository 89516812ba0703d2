// Aligns frames as they come, without visiting the host.
#pragma once

#include "saccade/core/overflow.hpp"
#include "saccade/exposures/detail/live_alignment.hpp"
#include "saccade/exposures/psf_meter.hpp"
#include "saccade/warp/registration.hpp"

namespace saccade {

struct aligner_options {
  bool align = true;
  bool measure_psf = false;
  bool may_turn_away = false;  ///< Otherwise a camera that leaves most of its first view gives a `capacity_error`.
};

/// The scene lies as in the first frame. A camera counts as standing still until three or more features show it to
/// move, so frames with no scene stay as they are. After that, a frame that cannot be aligned is left out. The
/// reference is renewed whenever it has ceased to match well.
template <backend Backend>
class frame_aligner {
  using space = space_of<Backend>;

 public:
  SACCADE_DETAIL_SET_UP frame_aligner(const Backend& backend, extent size, const aligner_options& options = {})
      : options_(options),
        frames_(backend, {not_empty(size), 2}),
        registration_(backend, {size}),
        meter_(backend),
        state_(backend),
        alarm_(backend,
               "the camera has turned away from three quarters of its first view, and the rest is not searched: "
               "reset the stream, or give the search the exposures of a survey") {}

  /// Enqueues the work on the next frames, of 8 or 16 bits or floats, with an element of `exposures` for each.
  template <in_memory_of<Backend> Frames>
  void operator()(const Frames& frames, span<exposure, space> exposures) {
    using pixel = typename view_of<Frames>::value_type;
    require_size("the input", frames.view(), frames_.extent(), frames.view().batch());
    require_equal("the number of exposures", exposures.size(), frames.view().batch());
    for (int index = 0; index < frames.view().batch(); ++index) {
      state_.backend().for_each({frames_.width(), frames_.height()},
                                detail::take_frame<pixel, space>{frames.view().images(index), state_.data(), frames_});
      align_latest(exposures.data() + index);
    }
  }

  /// Enqueues forgetting the reference.
  void reset() { saccade::fill(state_.backend(), state_, {}); }

 private:
  void align_latest(exposure* target);

  aligner_options options_;
  image<float, Backend> frames_;  ///< The reference, and the latest.
  registration<float, Backend> registration_;
  psf_meter<Backend> meter_;
  result<detail::live_alignment, Backend> state_;
  overflow_alarm<Backend> alarm_;
};

template <backend Backend>
void frame_aligner<Backend>::align_latest(exposure* target) {
  detail::live_alignment* const state = state_.data();
  const image_view<const float, space> latest = frames_.view().images(1);
  if (options_.align) {
    // Only the CPU can see that the reference is the same without waiting.
    if (!std::same_as<space, host_space> || state->renews) registration_.set_reference(frames_.view().images(0));
    registration_(latest, {&state->found, 1});
  }
  if (options_.measure_psf) meter_(latest, {&state->psf, 1});
  int* const lost = options_.may_turn_away ? nullptr : alarm_.word();
  state_.backend().for_each({}, detail::judge_alignment{state, frames_.extent(), target, lost});
  if (lost != nullptr) alarm_.check();
}

}  // namespace saccade
