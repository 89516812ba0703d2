// Fits each pixel's course over time by a constant and the trends, and leaves the residuals.
//
// A frame's residual is that from the fit to the other frames, and its weight allows for that fit's error. So it has
// the variance that its weight says, and a mover that is on the pixel in one frame keeps its whole flux. The fit takes
// values as at most a few deviations off, so a bright mover or a cosmic ray leaves little trace in the other frames.
#pragma once

#include "saccade/tbd/detail/scene/trends.hpp"

namespace saccade::detail {

/// What the fit learns of each pixel.
template <class Space>
struct pixel_summaries {
  image_view<float, Space> scene;  ///< It starts as a robust estimate, such as the median.
  image_view<float, Space> rest;   ///< The mean of the residuals' flux.
  /// The residuals' variance, from those below 0. Movers and cosmic rays only add light, and so do not raise it. A
  /// slow mover's residuals are smooth in time, so it is also held to a few times what their bends say.
  image_view<float, Space> variance;
  /// The same, held more tightly.
  image_view<float, Space> flicker;
};

/// The task with `Terms` of 1 does nothing if there are trends, and the other one nothing if there are none.
template <int Terms, class Space>
struct fit_pixels {
  static constexpr int column_length = Terms == 1 ? 4 : 1;
  static constexpr int pairs = Terms * (Terms + 1) / 2;
  static constexpr int least_frames = 3;
  static constexpr float most_sigmas = 3;
  static constexpr float trend_precision = 0.25F;  ///< Holds the factors of a pixel that few frames have seen.

  const_evidence_view<Space> frames;
  const level_and_spread* noise;
  const trend_values* trends;
  const int* trend_count;
  pixel_summaries<Space> summaries;  ///< May be empty, for frames that the scene has been taken from.
  evidence_view<Space> target;

  /// Each member is an array over the run's pixels, so that the CPU's loops vectorise.
  template <int Size>
  struct fits {
    using lanes = array<float, Size>;
    lanes start;
    array<lanes, Terms> earlier{};  ///< The factors that values are clipped around,
    lanes limit;                    ///< and by how many deviations.
    array<lanes, Terms> factors{};
    array<lanes, pairs> covariance{};
  };

  template <class Run>
  SACCADE_HOST_DEVICE void operator()(Run run, int /*image*/) const {
    if ((*trend_count > 0) != (Terms > 1)) return;
    fits<Run::size> fit;
    run.for_each([&](int i) {
      fit.start[i] = summaries.scene.empty() ? 0 : summaries.scene(run.x(i), run.y(i));
      // The median is a good start for a constant. Trends need a plain fit first.
      fit.limit[i] = Terms == 1 ? most_sigmas : largest_float;
    });
    for (int round = 0; round < (Terms == 1 ? 1 : 4); ++round) {
      if (round > 0) tighten(run, fit);
      solve(run, fit);
    }
    write_residuals(run, fit);
  }

  /// Calls visit(i, residual, values) on each sample of each frame, and then finish(frame).
  template <class Run>
  SACCADE_HOST_DEVICE void for_each_sample(Run run, const fits<Run::size>& fit, const auto& visit,
                                           const auto& finish) const {
    for (int frame = 0; frame < frames.batch(); ++frame) {
      const auto samples = read_run(run, frames, frame);
      const level_and_spread own = noise[frame];
      const trend_values values = Terms == 1 ? trend_values{{{1}}} : trends[frame];
      run.for_each([&](int i) {
        const evidence_sample sample = samples[i];
        visit(i, normalised({sample.signal - sample.weight * fit.start[i], sample.weight}, own), values);
      });
      finish(frame);
    }
  }

  SACCADE_HOST_DEVICE static float model(const auto& factors, int i, const trend_values& values) {
    float sum = 0;
    SACCADE_UNROLL
    for (int term = 0; term < Terms; ++term) sum += factors[term][i] * values[term];
    return sum;
  }

  /// The signal that the fit takes a sample for.
  SACCADE_HOST_DEVICE static float taken(const auto& fit, int i, evidence_sample sample, const trend_values& values) {
    const float expected = Terms == 1 ? 0 : sample.weight * model(fit.earlier, i, values);
    return expected + clipped(sample.signal - expected, fit.limit[i] * (sample.weight * noise_scale(sample.weight)));
  }

  SACCADE_HOST_DEVICE static void for_each_pair(const auto& visit) {
    SACCADE_UNROLL
    for (int row = 0; row < Terms; ++row) {
      SACCADE_UNROLL
      for (int column = 0; column < Terms; ++column) {
        if (column <= row) visit(row * (row + 1) / 2 + column, row, column);
      }
    }
  }

  /// Clips around the latest fit, by the pixel's own scatter if that is above the noise.
  template <class Run>
  SACCADE_HOST_DEVICE void tighten(Run run, fits<Run::size>& fit) const {
    array<float, Run::size> sums{};
    const auto add = [&](int i, evidence_sample sample, const trend_values& values) {
      sums[i] += std::fabs(
          evidence_sample{sample.signal - sample.weight * model(fit.factors, i, values), sample.weight}.snr());
    };
    for_each_sample(run, fit, add, [](int /*frame*/) {});
    run.for_each(
        [&](int i) { fit.limit[i] = max(2 * sums[i] / static_cast<float>(frames.batch()), float{most_sigmas}); });
    fit.earlier = fit.factors;
  }

  template <class Run>
  SACCADE_HOST_DEVICE void solve(Run run, fits<Run::size>& fit) const {
    array<float, Run::size> counts{};
    fit.factors = {};
    fit.covariance = {};
    const auto add = [&](int i, evidence_sample sample, const trend_values& values) {
      const float signal = taken(fit, i, sample, values);
      counts[i] += sample.weight > 0 ? 1.0F : 0.0F;
      for_each_pair([&](int pair, int row, int column) {
        fit.covariance[pair][i] += sample.weight * values[row] * values[column];
        if (column == 0) fit.factors[row][i] += signal * values[row];
      });
    };
    for_each_sample(run, fit, add, [](int /*frame*/) {});

    run.for_each([&](int i) {
      // The trends have less say in a pixel that they do not explain, such as one that a comet passes over.
      const float precision = trend_precision * (fit.limit[i] < largest_float ? square(fit.limit[i] / most_sigmas) : 1);
      matrix<float, Terms> left{};
      for_each_pair([&](int pair, int row, int column) {
        left[row][column] = fit.covariance[pair][i] + (row == column && row > 0 ? precision : 0);
      });
      const auto right = vectorn<float, Terms>::from([&](int term) { return fit.factors[term][i]; });
      SACCADE_UNROLL
      for (int row = 0; row < Terms; ++row) {
        const auto inverse = solve_positive_definite(left, left.identity()[row]);
        fit.factors[row][i] = counts[i] >= least_frames ? dot(inverse, right) : static_cast<float>(missing);
        for_each_pair([&](int pair, int own_row, int column) {
          if (own_row == row) fit.covariance[pair][i] = inverse[column];
        });
      }
    });
  }

  template <class Run>
  SACCADE_HOST_DEVICE void write_residuals(Run run, const fits<Run::size>& fit) const {
    constexpr float least_freedom = 0.02F;  // A frame that settles the fit nearly alone cannot be checked by it.
    using lanes = array<float, Run::size>;
    run_sums<Run::size, true> left;
    run_sums<Run::size, true> totals{};
    lanes counts{}, below{}, bends{}, latest{}, slopes{};  // NOLINT(readability-isolate-declaration)
    const auto take = [&](int i, evidence_sample sample, const trend_values& values) {
      float variance = 0;
      for_each_pair([&](int pair, int row, int column) {
        variance += (row == column ? 1.0F : 2.0F) * fit.covariance[pair][i] * values[row] * values[column];
      });
      const float leverage = sample.weight * variance;
      const float of_others = sample.weight * model(fit.factors, i, values) - leverage * taken(fit, i, sample, values);
      const float freedom = 1 - leverage > least_freedom ? 1 - leverage : 0;
      const evidence_sample residual =
          evidence_sample{freedom * sample.signal - of_others, freedom * sample.weight}.admitted();
      left.set(i, residual);
      totals.add(i, residual);
      const float snr = residual.snr();
      counts[i] += residual.weight > 0 ? 1.0F : 0.0F;
      below[i] += square(min(snr, 0.0F));
      bends[i] += std::fabs(snr - latest[i] - slopes[i]);
      slopes[i] = snr - latest[i];
      latest[i] = snr;
    };
    for_each_sample(run, fit, take, [&](int frame) {
      write_run(run, left, target, frame);
      if (frame < 2) bends = {};
    });
    if (summaries.scene.empty()) return;
    run.for_each([&](int i) {
      // In noise, a square below 0 has a mean of a half, and the mean size of a bend has a square of 3.8. The bends are
      // not squared first, since a gap in time makes a large one in any course.
      const float by_bends = square(bends[i] / max(counts[i] - 2, 1.0F)) / 3.8F;
      const float variance = 2 * below[i] / counts[i];
      summaries.scene(run.x(i), run.y(i)) = fit.start[i] + fit.factors[0][i];
      summaries.rest(run.x(i), run.y(i)) = totals.signal[i] / totals.weight[i];
      summaries.variance(run.x(i), run.y(i)) = min(variance, 4 * by_bends);
      summaries.flicker(run.x(i), run.y(i)) = min(variance, 2 * by_bends);
    });
  }
};

/// Multiplies each frame's noise by what is left of it in residuals that it has scaled.
struct correct_noise {
  const level_and_spread* left;
  level_and_spread* noise;

  SACCADE_HOST_DEVICE void operator()(int frame, int /*y*/, int /*z*/) const {
    if (left[frame].spread > 0) noise[frame].spread *= left[frame].spread;
  }
};

}  // namespace saccade::detail
