// The scene and the noise of a stream, learned as its frames come.
#pragma once

#include "saccade/tbd/detail/preparation/residuals.hpp"

namespace saccade::detail {

struct pixel_memory {
  float count;     ///< Of the frames in its mean.
  int darker;      ///< How many in a row have been far below it.
  float variance;  ///< Of its latest residuals, from those below 0, in units of the frames' noise.
};

/// The scene is the mean of a pixel's frames, and after `memory` of them a running mean. A pixel starts again if its
/// first two frames disagree, or if something bright has left it.
template <class Space>
struct learn_scene {
  /// A frame counts as at most so far off, so a bright mover, a cosmic ray or a dropout leaves little trace.
  static constexpr int most_sigmas = 3;
  /// Noise is hardly ever that far below the scene in so many frames in a row, so something bright has left.
  static constexpr int darker_to_restart = 3;
  /// A pixel that flickers is weighed by its own variance, once that is above what noise gives over so many frames.
  static constexpr float variance_memory = 24;
  static constexpr float plain_variance = 2.5F;
  static constexpr float most_rise = 30;  ///< Bounds what one dropout can add.

  evidence_view<Space> frame;
  /// Its signals before haze and seeing were taken out. The scene learns from those, or it could drift off with the
  /// corrections making up for it.
  image_view<const float, Space> as_filtered;
  image_view<float, Space> scene;
  image_view<pixel_memory, Space> memories;
  const level_and_spread* noise;
  float memory;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const const_evidence_view<Space> input = frame;
    const evidence_sample sample = input(x, y);
    evidence_sample residual = normalised(residual_frames<Space>{input, scene}(x, y, 0), *noise);
    if (sample.weight > 0) {
      const float flux = sample.signal / sample.weight;
      pixel_memory& past = memories(x, y);
      const float variance = past.variance > plain_variance ? past.variance : 1;
      const float limit = most_sigmas * noise->spread * noise_scale(sample.weight / variance);
      const float change = flux - scene(x, y);
      const float below = min(2 * square(min(residual.snr(), 0.0F)), most_rise * variance);
      past = {min(past.count + 1, memory), change < -limit ? past.darker + 1 : 0,
              past.variance + (below - past.variance) / variance_memory};
      residual = {residual.signal / variance, residual.weight / variance};
      if (past.count == 1 || (past.count == 2 && std::fabs(change) > 2 * limit) || past.darker == darker_to_restart) {
        scene(x, y) = flux;
        past = {1, 0, past.variance};
        residual = {};
      } else {
        scene(x, y) += (clamp(change, -limit, limit) + as_filtered(x, y) / sample.weight - flux) / past.count;
      }
    }
    write_sum(frame, x, y, residual);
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

}  // namespace saccade::detail
