// A trend is a course over time that most pixels follow, each by its own amount. The sky's level on an uneven sensor is
// one, and so are dark current and the jitter of a textured scene. They are the principal components of a sample of the
// pixels. A mover is on few pixels, and so never makes one.
#pragma once

#include "saccade/tbd/detail/preparation/residuals.hpp"

namespace saccade::detail {

inline constexpr int most_trends = 3;

/// 1, and then a frame's value in each trend, which is 0 for those that there are not. A pixel's factor for a trend has
/// a deviation of about 1.
using trend_values = vectorn<float, most_trends + 1>;

/// Copies the residuals of pixels from all over the frames.
template <class Space>
struct gather_samples {
  residual_frames<Space> residuals;
  evidence_view<Space> samples;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int frame) const {
    const auto [x, y] = spread_pixel(index, samples.width(), residuals.frames.extent());
    write_sum(samples, index, 0, residuals(x, y, frame), frame);
  }
};

/// One team finds one trend after another by power iteration, with threads on pixels and on frames in turn.
template <class Space>
struct find_trends {
  static constexpr int team_size = 1024;
  static constexpr int most_pixels = 1024;
  static constexpr int iterations = 6;
  static constexpr float least_contrast = 1.6F;  ///< Over the noise, in the median pixel.

  struct scratch {
    array<float, most_pixels> factors;
    array<float, most_pixels> energies;  ///< What the trends so far leave of each pixel.
  };

  const_evidence_view<Space> samples;
  const level_and_spread* noise;
  image_view<float, Space> scaled;  ///< Scratch: a row of `most_pixels` or fewer for each frame.
  float* scales;                    ///< Scratch: the flux that counts as 1 in each frame.
  trend_values* trends;             ///< While it works, they are of the scaled values, and orthonormal.
  int* count;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/, scratch& pixels) const {
    const int frames = samples.batch();
    scale_frames(team);
    for (const int k : team.share(scaled.width())) {
      float energy = 0;
      for (int frame = 0; frame < frames; ++frame) energy += square(scaled(k, frame));
      pixels.energies[k] = energy;
    }
    make_orthonormal(team, 0);
    take_out(team, 0, pixels);

    trend_values spreads{};
    int found = 0;
    // Each trend takes a frame's worth of a mover's light, so few frames afford few.
    while (found < min((frames - 2) / 3, int{most_trends})) {
      const float spread = next_trend(team, found + 1, pixels);
      if (!(spread > 0)) break;
      spreads[++found] = spread;
    }
    for (const int frame : team.share(frames)) {
      trends[frame] = trend_values::from([&](int term) {
        if (term == 0) return 1.0F;
        return term <= found ? trends[frame][term] * spreads[term] * scales[frame] : 0;
      });
    }
    if (team.leads()) *count = found;
  }

  /// A frame near the median has small residuals by that alone, so none counts as quieter than the usual one.
  SACCADE_HOST_DEVICE void scale_frames(const auto& team) const {
    const int stride = samples.width() / scaled.width();
    vec2f logs{};
    for (const int frame : team.share(samples.batch())) {
      float heaviest = 0;
      for (int k = 0; k < scaled.width(); k += 7) heaviest = max(heaviest, samples.weight(k * stride, 0, frame));
      scales[frame] = noise[frame].spread * noise_scale(heaviest);
      if (scales[frame] > 0) logs = logs + vec2f{std::log(scales[frame]), 1};
    }
    logs = team_sum(team, logs);
    for (const int frame : team.share(samples.batch())) {
      scales[frame] = scales[frame] > 0 ? max(scales[frame], std::exp(logs.x / logs.y)) : 0;
      trends[frame] = {{{scales[frame] > 0 ? std::exp(logs.x / logs.y) / scales[frame] : 0}}};
    }
    team.sync();
    for (const int index : team.share(scaled.width() * samples.batch())) {
      const int frame = index / scaled.width();
      const evidence_sample sample = samples(index % scaled.width() * stride, 0, frame);
      const float value = sample.signal / sample.weight / scales[frame];
      scaled(index % scaled.width(), frame) = std::fabs(value) < 1e15F ? value : 0;
    }
    team.sync();
  }

  /// Returns the deviation of the pixels' factors for it, or 0 if it is no more than noise.
  SACCADE_HOST_DEVICE float next_trend(const auto& team, int term, scratch& pixels) const {
    const int frames = samples.batch();
    for (const int frame : team.share(frames))
      trends[frame][term] = scales[frame] > 0 ? std::cos(static_cast<float>(frame * frame + term)) : 0;
    for (int iteration = 0; iteration < iterations; ++iteration) {
      make_orthonormal(team, term);
      project(team, term, pixels);
      // Each pixel has one vote, however bright it is.
      for (const int k : team.share(scaled.width())) pixels.factors[k] /= max(pixels.energies[k], 1e-6F);
      team.sync();
      for (const int frame : team.share(frames)) {
        float sum = 0;
        for (int k = 0; k < scaled.width(); ++k) sum += pixels.factors[k] * scaled(k, frame);
        trends[frame][term] = sum;
      }
    }
    make_orthonormal(team, term);
    take_out(team, term, pixels);

    const auto median = [&](const auto& value) {
      const auto of_seen = [&](int k) { return pixels.energies[k] > 0 ? value(k) : static_cast<float>(missing); };
      return team_quantile(team, scaled.width(), of_seen, 0.5);
    };
    const float spread = 1.4826F * median([&](int k) { return std::fabs(pixels.factors[k]); });
    const float rest =
        std::sqrt(median([&](int k) { return pixels.energies[k]; }) / (static_cast<float>(frames - term) - 1.6F));
    const float by_chance = 1 + std::sqrt(static_cast<float>(frames) / static_cast<float>(scaled.width()));
    return spread > least_contrast * by_chance * rest ? spread : 0;
  }

  SACCADE_HOST_DEVICE void make_orthonormal(const auto& team, int term) const {
    for (int other = 0; other <= term; ++other) {
      float sum = 0;
      for (const int frame : team.share(samples.batch())) sum += trends[frame][term] * trends[frame][other];
      sum = team_sum(team, sum);
      for (const int frame : team.share(samples.batch())) {
        float& value = trends[frame][term];
        value = other < term ? value - sum * trends[frame][other] : value * noise_scale(sum);
      }
    }
    team.sync();
  }

  SACCADE_HOST_DEVICE void project(const auto& team, int term, scratch& pixels) const {
    for (const int k : team.share(scaled.width())) {
      float sum = 0;
      for (int frame = 0; frame < samples.batch(); ++frame) sum += trends[frame][term] * scaled(k, frame);
      pixels.factors[k] = sum;
    }
  }

  SACCADE_HOST_DEVICE void take_out(const auto& team, int term, scratch& pixels) const {
    project(team, term, pixels);
    for (const int k : team.share(scaled.width())) pixels.energies[k] -= square(pixels.factors[k]);
    team.sync();
  }
};

}  // namespace saccade::detail
