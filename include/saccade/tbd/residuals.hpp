// What is left of filtered frames once the static scene is taken away, scaled by the noise that is measured in it.
#pragma once

#include "saccade/tbd/robust.hpp"

namespace saccade::detail {

template <class Space>
struct residual_frames {
  const_evidence_view<Space> frames;
  image_view<const float, Space> scene;  ///< Its flux at each pixel, if it is taken away.

  SACCADE_HOST_DEVICE evidence_sample operator()(int x, int y, int frame) const {
    const evidence_sample sample = frames(x, y, frame);
    const float flux = scene.empty() ? 0 : scene(x, y);
    return evidence_sample{sample.signal - sample.weight * flux, sample.weight}.admitted();
  }
};

/// A team measures the level and the spread of one frame's SNRs, on pixels spread evenly over it.
template <class Space>
struct measure_noise {
  static constexpr int team_size = 1024;
  static constexpr bool vectorised = true;
  using scratch = array<int, 8192>;

  residual_frames<Space> residuals;
  level_and_spread* noise;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int frame, scratch& keys) const {
    const int width = residuals.frames.width();
    const auto area = static_cast<int>(residuals.frames.extent().area());
    const auto snr_at = [&](int pixel) {
      const evidence_sample sample = residuals(pixel % width, pixel / width, frame);
      return sample.weight > 0 ? sample.snr() : static_cast<float>(missing);
    };
    const int count = min(area, keys.size());
    // The golden ratio's steps fall into no rhythm with the rows.
    const auto sampled = [&](int i) {
      return snr_at(area == count ? i : static_cast<int>(std::uint64_t{i * 0x9e3779b9U} * area >> 32));
    };
    level_and_spread result = clipped_statistics(team, count, sampled, keys);

    // A frame without noise, as a simulation's may be, is given a little.
    const auto noise_floor = [&](int values, const auto& value) {
      float most = 0;
      for (const int i : team.share(values)) most = max(most, std::fabs(value(i)));
      return -1e-5F * team_min(team, -most);
    };
    if (result.spread <= noise_floor(count, sampled)) result.spread = 100 * noise_floor(area, snr_at);
    if (team.leads()) noise[frame] = result;
  }
};

/// A residual in units of its frame's measured noise.
SACCADE_HOST_DEVICE inline evidence_sample normalised(evidence_sample residual, level_and_spread noise) {
  const float signal = residual.signal - noise.level * residual.weight * noise_scale(residual.weight);
  return evidence_sample{signal / square(noise.spread), residual.weight / square(noise.spread)}.admitted();
}

template <class Space>
struct write_residuals {
  residual_frames<Space> residuals;
  const level_and_spread* noise;  ///< Null if the weights are trusted.
  evidence_view<Space> target;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int frame) const {
    const evidence_sample residual = residuals(x, y, frame);
    write_sum(target, x, y, noise != nullptr ? normalised(residual, noise[frame]) : residual, frame);
  }
};

/// Replaces frames by their residuals. `noise` has a place for each frame, or is null.
template <class Backend, class Space>
void take_residuals(const Backend& backend, evidence_view<Space> frames, image_view<const float, Space> scene,
                    level_and_spread* noise) {
  const residual_frames<Space> residuals{frames, scene};
  if (noise != nullptr) backend.for_each_team(frames.batch(), measure_noise<Space>{residuals, noise});
  backend.for_each({frames.width(), frames.height(), frames.batch()}, write_residuals<Space>{residuals, noise, frames});
}

}  // namespace saccade::detail
