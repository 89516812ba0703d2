// Evidence at any point of a frame. It is read through a cubic B-spline, which costs 0.1 dB at a PSF of one pixel, and
// unlike an interpolating one does not pull positions toward the pixels' centres.
#pragma once

#include "saccade/tbd/detail/interpolation.hpp"

namespace saccade::detail {

struct value_and_slope {
  float value;
  vec2f slope;
};

/// The 4×4 samples around a point.
class spline_patch {
 public:
  /// stored(x, y) gives a sample, which need not have been admitted.
  SACCADE_HOST_DEVICE spline_patch(const auto& stored, pixel_index pixel, vec2f fraction) : fraction_(fraction) {
    SACCADE_UNROLL
    for (int k = 0; k < 16; ++k) samples_[k] = stored(pixel.x + k % 4 - 1, pixel.y + k / 4 - 1);
    for (evidence_sample& sample : samples_) sample = sample.admitted();
  }

  SACCADE_HOST_DEVICE bool complete() const {
    bool all = true;
    for (const evidence_sample sample : samples_) all = all && sample.weight > 0;
    return all;
  }

  SACCADE_HOST_DEVICE float largest_snr() const {
    float most = 0;
    for (const evidence_sample sample : samples_) most = max(most, std::fabs(sample.snr()));
    return most;
  }

  /// A bright source raises the variance that is measured along its own track. The weights then lean away from it.
  SACCADE_HOST_DEVICE bool is_bright() const { return largest_snr() > 8 && complete(); }

  /// Gives all samples their mean weight, and leaves their fluxes. The patch must be complete.
  SACCADE_HOST_DEVICE void even_out() {
    float mean = 0;
    for (const evidence_sample sample : samples_) mean += sample.weight / 16;
    for (evidence_sample& sample : samples_) sample = {sample.signal / sample.weight * mean, mean};
  }

  /// One member of the samples, at the point.
  SACCADE_HOST_DEVICE value_and_slope smoothed(float evidence_sample::* member) const {
    const auto sum = [&](const taps& across, const taps& down) {
      return weighted_sum(across, down, [&](int k) { return samples_[k].*member; });
    };
    const taps across = spline_sampler{}(fraction_.x);
    const taps down = spline_sampler{}(fraction_.y);
    return {sum(across, down),
            {sum(spline_sampler::slopes(fraction_.x), down), sum(across, spline_sampler::slopes(fraction_.y))}};
  }

  /// The evidence for a source at the point: its signal has the weight as its variance, and flux × weight as its mean.
  ///
  /// The spline's blend S of the signals has the mean flux × R, where R is the same blend of the weights, each times
  /// the filtered source's height at its pixel. Its variance V is the sum over all pairs of pixels of their shares,
  /// their deviations and their correlation. So S R / V has the variance R² / V, and flux times that as its mean.
  SACCADE_HOST_DEVICE evidence_sample for_source(float psf_sigma, float correlation) const {
    const taps across = spline_sampler{}(fraction_.x);
    const taps down = spline_sampler{}(fraction_.y);
    const auto with_profile = [&](taps values, float fraction) {
      for (int k = 0; k < 4; ++k)
        values[k] *= std::exp(-square((static_cast<float>(k - 1) - fraction) / (2 * psf_sigma)));
      return values;
    };
    const float signal = weighted_sum(across, down, [&](int k) { return samples_[k].signal; });
    const float response = weighted_sum(with_profile(across, fraction_.x), with_profile(down, fraction_.y),
                                        [&](int k) { return samples_[k].weight; });

    // Noise that has been through a Gaussian filter correlates as `correlation` to the power k² at k pixels apart.
    const float second = square(square(correlation));
    const taps correlations{{1, correlation, second, square(second) * correlation}};
    array<float, 16> deviations;
    SACCADE_UNROLL
    for (int k = 0; k < 16; ++k)
      deviations[k] = across[k % 4] * down[k / 4] * samples_[k].weight * noise_scale(samples_[k].weight);
    float variance = 0;
    SACCADE_UNROLL
    for (int k = 0; k < 16; ++k) {
      const auto around = [&](int i) {
        return taps{{correlations[i], correlations[abs(i - 1)], correlations[abs(i - 2)], correlations[3 - i]}};
      };
      variance +=
          deviations[k] * weighted_sum(around(k % 4), around(k / 4), [&](int other) { return deviations[other]; });
    }
    const float gain = response / variance;
    return evidence_sample{gain * signal, gain * response}.admitted();
  }

 private:
  using taps = array<float, 4>;

  SACCADE_HOST_DEVICE static float weighted_sum(const taps& across, const taps& down, const auto& value) {
    return blend(across, down, [&](int column, int row) { return value(4 * row + column); });
  }

  array<evidence_sample, 16> samples_;
  vec2f fraction_;
};

}  // namespace saccade::detail
