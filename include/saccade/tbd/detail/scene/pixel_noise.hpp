// Weighs each pixel by its own noise. Its variance is known only roughly, so it takes that of its part of the field,
// unless it and its neighbours are plainly above that, as at a bright star or a cloud's edge.
#pragma once

#include "saccade/tbd/detail/pixel_runs.hpp"

namespace saccade::detail {

template <class Space>
struct settle_variances {
  /// Below this, a part of the field is quieter than the frames by more than the error of its measure.
  static constexpr float quiet = 0.6F;
  static constexpr float least_variance = 0.25F;

  image_view<const float, Space> flicker;
  image_view<const float, Space> above_local;  ///< Each pixel's variance, less that of its part of the field.
  int step;                                    ///< The pixels over which residuals are alike.
  float frames;
  image_view<float, Space> variances;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    // The variances of few frames are skewed, so their robust level is too low. Noise hardly ever exceeds its variance
    // by the margin in nine pixels.
    const float margin = 1 + 4 / std::sqrt(frames);
    const float measured = (1 + 1.2F / frames) * (variances(x, y) - above_local(x, y));
    const float local =
        measured > 1 + 0.5F / std::sqrt(frames) ? measured : clamp(measured / quiet, float{least_variance}, 1.0F);
    vec2f sum{};
    for (int k = 0; k < 9; ++k) {
      const float other = flicker(clamp(x + (k % 3 - 1) * step, 0, flicker.width() - 1),
                                  clamp(y + (k / 3 - 1) * step, 0, flicker.height() - 1));
      if (other >= 0) sum = sum + vec2f{other, 1};
    }
    const float own = max(sum.x / sum.y, flicker(x, y) / 2);
    variances(x, y) = own > margin * local ? own : local;
  }
};

/// Most runs need no change.
template <class Space>
struct divide_by_variances {
  static constexpr int column_length = 1;

  image_view<const float, Space> variances;
  evidence_view<Space> frames;

  template <class Run>
  SACCADE_HOST_DEVICE void operator()(Run run, int /*image*/) const {
    array<float, Run::size> trust;
    int any = 0;
    run.for_each([&, own = pixels_of(run, variances)](int i) {
      const bool differs = both(own[i] > 0, own[i] != 1);
      trust[i] = differs ? 1 / own[i] : 1;
      any |= differs ? 1 : 0;
    });
    for (int frame = 0; any != 0 && frame < frames.batch(); ++frame) {
      auto samples = read_run(run, const_evidence_view<Space>{frames}, frame);
      run.for_each([&](int i) { samples.set(i, {trust[i] * samples.signal[i], trust[i] * samples.weight[i]}); });
      write_run(run, samples, frames, frame);
    }
  }
};

}  // namespace saccade::detail
