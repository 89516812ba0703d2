// Preparation for a stream, which learns the static scene as the frames come.
#pragma once

#include "saccade/core/parameter.hpp"
#include "saccade/tbd/detail/preparation/sensor_flaws.hpp"
#include "saccade/tbd/detail/scene/haze.hpp"
#include "saccade/tbd/detail/scene/running_scene.hpp"
#include "saccade/tbd/detail/scene/seeing.hpp"
#include "saccade/tbd/level_removal.hpp"
#include "saccade/tbd/preparation_options.hpp"
#include "saccade/tbd/psf_filter.hpp"

namespace saccade {

/// Like `preparation`, frame by frame. A pixel's first sample only starts the scene.
template <backend Backend>
class stream_preparation {
  using space = space_of<Backend>;

 public:
  /// The scene is the mean of about the last `memory` frames. A source that stays put for so long becomes part of it.
  /// An exposure's PSF counts as at most `widest_sigma`.
  SACCADE_DETAIL_SET_UP stream_preparation(const Backend& backend, extent size, const preparation_options& options = {},
                                           int memory = 200, double widest_sigma = 0)
      : options_(validated(options)),
        memory_(static_cast<float>(memory)),
        levels_(backend, size, options.cell_size()),
        flaws_(backend, size, 1, options.psf_sigma, memory),
        filter_(backend, size, options.psf_sigma, 1, widest_sigma),
        haze_(backend, size, 1, options.psf_sigma),
        seeing_(backend, size, 1, options.psf_sigma),
        scene_(backend, {size}),
        as_filtered_(backend, {size}),
        memories_(backend, {size}),
        unmoved_(backend),
        texture_(backend, 1),
        noise_(backend, {0, 1}),
        usual_noise_(backend, 1) {
    require_between("the scene's memory", memory, 2, 1 << 20);
    reset();
  }

  /// Enqueues the work on one frame of 8 or 16 bits or floats. `taken` holds its exposure, or nothing if the camera
  /// stands still. The target is the scene as the frame with no motion saw it.
  template <in_memory_of<Backend> Frame>
  void operator()(const Frame& frame, evidence_view<space> target, const pixel_quality<space>& quality = {},
                  span<const exposure, space> taken = {}) {
    require_size("the frame", frame.view(), scene_.extent());
    require_size("the target", target, scene_.extent());
    levels_(frame, target, quality, {texture_.data(), options_.measure_noise ? 1 : 0});
    finish(target, taken.size() > 0 ? taken : std::as_const(unmoved_).view());
  }

  /// Enqueues forgetting the scene.
  void reset() {
    saccade::fill(backend(), scene_, static_cast<float>(missing));
    saccade::fill(backend(), memories_, {});
    saccade::fill(backend(), usual_noise_, 0.0F);
    flaws_.reset();
  }

 private:
  const Backend& backend() const { return scene_.backend(); }
  void finish(evidence_view<space> frame, span<const exposure, space> taken);

  preparation_options options_;
  float memory_;
  level_removal<Backend> levels_;
  detail::sensor_flaws<Backend> flaws_;
  psf_filter<Backend> filter_;
  detail::haze_removal<Backend> haze_;
  detail::seeing_match<Backend> seeing_;
  image<float, Backend> scene_;
  image<float, Backend> as_filtered_;
  image<detail::pixel_memory, Backend> memories_;
  result<exposure, Backend> unmoved_;
  buffer<frame_texture, Backend> texture_;
  result<level_and_spread, Backend> noise_;
  buffer<float, Backend> usual_noise_;
};

template <backend Backend>
void stream_preparation<Backend>::finish(evidence_view<space> frame, span<const exposure, space> taken) {
  if (options_.remove_scene) {
    filter_(frame, taken, {}, frame, {flaws_(frame, texture_, taken), texture_});
    copy(backend(), frame.signal, as_filtered_);
    haze_(frame, scene_, noise_.data());  // These two go by the noise of the frame before.
    seeing_(frame, scene_, noise_.data());
  } else {
    filter_(frame, taken, {}, frame);
  }
  if (options_.measure_noise) {
    const detail::residual_frames<space> residuals{frame, scene_.view().images(0, options_.remove_scene ? 1 : 0)};
    backend().for_each_team(1, detail::measure_noise<space>{residuals, texture_.data(), noise_.data()});
  }
  backend().for_each({}, detail::bound_running_noise{.noise = noise_.data(), .usual = usual_noise_.data()});
  if (!options_.remove_scene)
    return detail::for_each_run(backend(), scene_.extent(), 1, detail::normalise_frames<space>{noise_.data(), frame});
  backend().for_each({scene_.width(), scene_.height()},
                     detail::learn_scene<space>{frame, as_filtered_, scene_, memories_, noise_.data(), memory_});
}

}  // namespace saccade
