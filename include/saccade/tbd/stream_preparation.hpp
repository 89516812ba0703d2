// Preparation for a stream, which learns the static scene as the frames come.
#pragma once

#include "saccade/core/parameter.hpp"
#include "saccade/tbd/detail/preparation/residuals.hpp"
#include "saccade/tbd/level_removal.hpp"
#include "saccade/tbd/preparation_options.hpp"
#include "saccade/tbd/psf_filter.hpp"

namespace saccade {
namespace detail {

struct pixel_memory {
  float count;  ///< Of the frames in its mean.
  int darker;   ///< How many in a row have been far below it.
};

/// The scene is the mean of a pixel's frames, and after `memory` of them a running mean. A pixel starts again if its
/// first two frames disagree, or if something bright has left it.
template <class Space>
struct learn_scene {
  /// A frame counts as at most so far off, so a bright mover, a cosmic ray or a dropout leaves little trace.
  static constexpr int most_sigmas = 3;
  /// Noise is hardly ever that far below the scene in so many frames in a row, so something bright has left.
  static constexpr int darker_to_restart = 3;

  evidence_view<Space> frame;
  image_view<float, Space> scene;
  image_view<pixel_memory, Space> memories;
  const level_and_spread* noise;
  float memory;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const const_evidence_view<Space> input = frame;
    const evidence_sample sample = input(x, y);
    evidence_sample residual = residual_frames<Space>{input, scene}(x, y, 0);
    if (sample.weight > 0) {
      const float flux = sample.signal / sample.weight;
      const float limit = most_sigmas * (noise != nullptr ? noise->spread : 1) * noise_scale(sample.weight);
      const float change = flux - scene(x, y);
      pixel_memory& past = memories(x, y);
      past = {min(past.count + 1, memory), change < -limit ? past.darker + 1 : 0};
      if (past.count == 1 || (past.count == 2 && std::fabs(change) > 2 * limit) || past.darker == darker_to_restart) {
        scene(x, y) = flux;
        past = {1, 0};
        residual = {};
      } else {
        scene(x, y) += clamp(change, -limit, limit) / past.count;
      }
    }
    write_sum(frame, x, y, noise != nullptr ? normalised(residual, *noise) : residual);
  }
};

/// Raises a frame's spread to a share of the running mean of those before it.
struct bound_running_noise {
  level_and_spread* noise;
  float* usual;

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
    constexpr int memory = 8;      // In frames. A longer one is steadier, and slower to follow a change.
    constexpr int most_ratio = 2;  // So that one flash does not raise the bound for the frames after it.
    const float spread = noise->spread;
    if (!(spread > 0)) return;
    noise->spread = max(spread, least_share_of_noise * *usual);
    *usual = *usual > 0 ? *usual + (min(spread, most_ratio * *usual) - *usual) / memory : spread;
  }
};

}  // namespace detail

/// Like `preparation`, frame by frame, for a camera that stands still. A pixel's first sample only starts the scene.
template <backend Backend>
class stream_preparation {
  using space = space_of<Backend>;

 public:
  /// The scene is the mean of about the last `memory` frames. A source that stays put for so long becomes part of it.
  stream_preparation(const Backend& backend, extent size, const preparation_options& options = {}, int memory = 200)
      : backend_(backend),
        options_(validated(options)),
        memory_(static_cast<float>(memory)),
        levels_(backend, size, options.cell_size()),
        filter_(backend, size, options.psf_sigma),
        scene_(backend, {size}),
        memories_(backend, {size}),
        texture_(backend, 1),
        noise_(backend, 1),
        usual_noise_(backend, 1) {
    require_between("the scene's memory", memory, 2, 1 << 20);
    reset();
  }

  /// Enqueues the work on one frame of 8 or 16 bits or floats.
  template <in_memory_of<Backend> Frame>
  void operator()(const Frame& frame, evidence_view<space> target, const pixel_quality<space>& quality = {}) {
    require_size("the frame", frame.view(), scene_.extent());
    level_and_spread* const noise = options_.measure_noise ? noise_.data() : nullptr;
    levels_(frame, filter_.input(), quality, {texture_.data(), noise != nullptr ? 1 : 0});
    require_size("the target", target, scene_.extent());
    filter_.from_input(target);
    const detail::residual_frames<space> residuals{target,
                                                   options_.remove_scene ? scene_.view() : image_view<float, space>{}};
    if (noise != nullptr) {
      backend_.for_each_team(
          1, detail::measure_noise<space>{.residuals = residuals, .textures = texture_.data(), .noise = noise});
      backend_.for_each({}, detail::bound_running_noise{.noise = noise, .usual = usual_noise_.data()});
    }
    const grid pixels{scene_.width(), scene_.height()};
    if (!options_.remove_scene)
      return detail::for_each_run(
          backend_, scene_.extent(), 1,
          detail::write_residuals<space>{.residuals = residuals, .noise = noise, .target = target});
    backend_.for_each(pixels,
                      detail::learn_scene<space>{
                          .frame = target, .scene = scene_, .memories = memories_, .noise = noise, .memory = memory_});
  }

  /// Enqueues forgetting the scene.
  void reset() {
    saccade::fill(backend_, scene_, static_cast<float>(missing));
    saccade::fill(backend_, memories_, {});
    backend_.for_each({}, detail::store_value<float>{.target = usual_noise_.data(), .value = 0});
  }

 private:
  Backend backend_;
  preparation_options options_;
  float memory_;
  level_removal<Backend> levels_;
  psf_filter<Backend> filter_;
  image<float, Backend> scene_;
  image<detail::pixel_memory, Backend> memories_;
  buffer<frame_texture, Backend> texture_;
  buffer<level_and_spread, Backend> noise_;
  buffer<float, Backend> usual_noise_;
};

}  // namespace saccade
