// Finds the pixels that would pass for movers although nothing moves in the scene.
#pragma once

#include "saccade/primitives/statistics.hpp"
#include "saccade/tbd/detail/pixel_runs.hpp"

namespace saccade::detail {

/// A hot pixel stands still on the detector, and so moves against a scene that drifts. In the median of the frames as
/// they were taken, it stands out from the noise and is sharper than any source can be.
template <class Space>
struct drop_hot_pixels {
  static constexpr float least_snr = 4.5F;  ///< Noise passes this in a few pixels of a million.
  /// Of the light that a source would put beside it. Seeing may be better than the PSF says, but not by this much.
  static constexpr float most_spill = 0.3F;

  const_evidence_view<Space> median;
  const level_and_spread* noise;
  float neighbour_share;  ///< Of a centred source's peak, in the next pixel.
  evidence_view<Space> frames;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const auto at = [&](int dx, int dy) { return median(x + dx, y + dy).signal; };
    // Whether the pixels from `first` to `last` steps away, which are one or two, stand above those beside them.
    const auto is_sharp = [&](int dx, int dy, int first, int last) {
      const auto along = [&](int k) { return at(k * dx, k * dy); };
      const float base = (along(first - 2) + along(last + 2)) / 2;
      const float beside = (along(first - 1) + along(last + 1)) / 2;
      const float height = min(along(first), along(last));
      const float share = first == last ? neighbour_share : square(neighbour_share);
      return height - beside > least_snr * noise->spread && beside - base < most_spill * share * (height - base);
    };
    // Defects also come as columns and rows, so one sharp direction is enough.
    bool hot = false;
    for (int along_x = 0; along_x < 2; ++along_x) {
      for (int other = -1; other <= 1 && !hot; ++other)
        hot = is_sharp(along_x, 1 - along_x, min(other, 0), max(other, 0));
    }
    for (int frame = 0; hot && frame < frames.batch(); ++frame) write_sum(frames, x, y, {}, frame);
  }
};

/// Seeing, haze and errors of alignment leave residuals at bright static sources. Movers and cosmic rays only add
/// light, so a pixel's variance is measured on its residuals below 0. It is taken as 1 where the scene is below two
/// deviations.
template <class Space>
struct measure_flicker {
  static constexpr int column_length = 1;
  static constexpr float bright_snr = 2;  ///< Of the scene in one frame. Fainter sources flicker less than the noise.
  /// The shares of the scene's light that the darker frames lack, where a slow mover has gone, or mostly gone.
  static constexpr float gone = 0.8F;
  static constexpr float mostly_gone = 0.5F;
  static constexpr float mover_skew = 1.5F;  ///< Its residuals above 0 over those below. A star's are even.

  const_evidence_view<Space> residuals;
  image_view<const float, Space> scene;
  image_view<float, Space> variances;  ///< May be the scene's memory.

  /// A quick test, by the heaviest frame, rules out most pixels.
  SACCADE_HOST_DEVICE void operator()(auto run, int /*image*/) const {
    constexpr float slack = 0.95F;  // So that rounding never rules out a pixel that the full test would pass.
    array<float, run.size> heaviest{};
    for (int frame = 0; frame < residuals.batch(); ++frame) {
      const auto weights = pixels_of(run, residuals.weight, frame);
      run.for_each([&](int i) { heaviest[i] = max(heaviest[i], weights[i]); });
    }
    for (int i = 0; i < run.count; ++i) {
      const bool may_be_bright = square(scene(run.x(i), run.y(i))) * heaviest[i] > square(slack * bright_snr);
      variances(run.x(i), run.y(i)) = may_be_bright ? variance_at(run.x(i), run.y(i)) : 1;
    }
  }

  SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE float variance_at(int x, int y) const {
    constexpr float lowest_snr = -10.0F;  // Bounds what one dropout can add.
    constexpr int least_sigmas = 3;       // By which the squares must exceed those of noise.
    float count = 0;
    float weight = 0;
    float above = 0;
    float below = 0;
    float squares = 0;
    for (int frame = 0; frame < residuals.batch(); ++frame) {
      const evidence_sample sample = residuals(x, y, frame);
      count += sample.weight > 0 ? 1.0F : 0.0F;
      weight += sample.weight;
      (sample.signal > 0 ? above : below) += std::fabs(sample.signal);
      squares += square(clamp(sample.snr(), lowest_snr, 0.0F));
    }
    // A slow mover leaks into the scene. Unlike a star, it is gone in the darker half of the frames, or has lost half
    // of its light there and rises further than it falls.
    const float darkening = 2 * below / (scene(x, y) * weight);
    const bool passed_by = darkening > gone || (darkening > mostly_gone && above > mover_skew * below);
    const bool bright = square(scene(x, y)) * weight > square(bright_snr) * count && !passed_by;
    // For noise alone, twice a square has a mean of 1 and a variance of 5.
    return bright && 2 * squares > count + least_sigmas * std::sqrt(5 * count) ? 2 * squares / count : 1;
  }
};

/// Lowers the weights at and beside pixels that flicker. Their errors last for many frames and so do not average out,
/// which is why the variance counts squared.
template <class Space>
struct distrust_flicker {
  static constexpr int column_length = 4;
  image_view<const float, Space> variances;
  float psf_sigma;
  evidence_view<Space> frames;

  /// Most runs have no such pixel near them.
  SACCADE_HOST_DEVICE void operator()(auto run, int /*image*/) const {
    const auto radius = static_cast<int>(4 * psf_sigma);
    const int end = min(run.x(run.count - 1) + radius + 1, variances.width());
    const int bottom = min(run.y(run.count - 1) + radius + 1, variances.height());
    int any = 0;
    for (int row = max(run.first.y - radius, 0); row < bottom; ++row) {
      for (int column = max(run.first.x - radius, 0); column < end; ++column) any |= variances(column, row) > 1 ? 1 : 0;
    }
    for (int i = 0; any != 0 && i < run.count; ++i) distrust(run.x(i), run.y(i), radius);
  }

  SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE void distrust(int x, int y, int radius) const {
    constexpr float most_excess = 9;  // Less than a hundredth of the weight would be left.
    float excess = 0;
    for (int row = max(y - radius, 0); row <= min(y + radius, variances.height() - 1); ++row) {
      for (int column = max(x - radius, 0); column <= min(x + radius, variances.width() - 1); ++column) {
        const float other = variances(column, row) - 1;
        const auto distance_squared = static_cast<float>(square(column - x) + square(row - y));
        if (other > excess) excess = max(excess, other * std::exp(-distance_squared / square(2 * psf_sigma)));
      }
    }
    const float trust = excess < most_excess ? 1 / square(1 + excess) : 0;
    for (int frame = 0; trust < 1 && frame < frames.batch(); ++frame) {
      frames.signal(x, y, frame) *= trust;
      frames.weight(x, y, frame) *= trust;
    }
  }
};

}  // namespace saccade::detail
