// What is left of filtered frames once the static scene is taken away, scaled by the noise that is measured in it.
#pragma once

#include "saccade/primitives/statistics.hpp"
#include "saccade/tbd/detail/preparation/texture.hpp"

namespace saccade::detail {

template <class Space>
struct residual_frames {
  const_evidence_view<Space> frames;
  image_view<const float, Space> scene{};  ///< Its flux at each pixel, if it is taken away.

  SACCADE_HOST_DEVICE evidence_sample operator()(int x, int y, int frame) const {
    const evidence_sample sample = frames(x, y, frame);
    const float flux = scene.empty() ? 0 : scene(x, y);
    return evidence_sample{sample.signal - sample.weight * flux, sample.weight}.admitted();
  }
};

/// By a team: the clipped statistics of a sample. Without noise they have a spread of almost 0, which cannot scale
/// anything, so it then takes the plain ones of all values.
SACCADE_HOST_DEVICE level_and_spread robust_or_plain(const auto& team, int count, const auto& sample, auto& keys,
                                                     int all, const auto& value) {
  constexpr float negligible_share = 1e-4F;
  const level_and_spread robust = clipped_statistics(team, count, sample, keys);
  const float plain = plain_statistics(team, count, [&](int i) { return from_ordered_bits(keys[i]); }).spread;
  return robust.spread > negligible_share * plain ? robust : plain_statistics(team, all, value);
}

/// A team measures the level and the spread of one frame's SNRs, on pixels spread evenly over it.
template <class Space>
struct measure_noise {
  static constexpr int team_size = 1024;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  using scratch = array<int, 8192>;

  residual_frames<Space> residuals;
  const frame_texture* textures;
  level_and_spread* noise;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int frame, scratch& keys) const {
    const extent size = residuals.frames.extent();
    const auto snrs_of = [&](int count) {
      return [&, count](int index) {
        const auto [x, y] = spread_pixel(index, count, size);
        const evidence_sample sample = residuals(x, y, frame);
        return sample.weight > 0 ? sample.snr() : static_cast<float>(missing);
      };
    };
    const auto area = static_cast<int>(size.area());
    const int count = min(area, keys.size());
    // Clipping would discard a frame's few counts, which are its noise.
    const level_and_spread result = textures[frame].is_sparse
                                        ? plain_statistics(team, area, snrs_of(area))
                                        : robust_or_plain(team, count, snrs_of(count), keys, area, snrs_of(area));
    if (team.leads()) noise[frame] = result;
  }
};

/// One team measures the level and the spread of an image, more roughly.
template <class Space>
struct measure_image {
  static constexpr int team_size = 256;
  using scratch = array<int, 4096>;

  image_view<const float, Space> image;
  level_and_spread* target;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/, scratch& keys) const {
    const auto count = static_cast<int>(min<std::int64_t>(image.extent().area(), keys.size()));
    const auto value = [&](int index) {
      const auto [x, y] = spread_pixel(index, count, image.extent());
      return image(x, y);
    };
    const level_and_spread result = robust_or_plain(team, count, value, keys, count, value);
    if (team.leads()) *target = result;
  }
};

/// A frame that is far quieter than the rest was taken with the shutter closed, and must not outweigh them.
inline constexpr float least_share_of_noise = 0.6F;

/// Raises a batch's spreads to that share of a quiet frame's.
struct bound_noise {
  static constexpr int team_size = 256;
  using scratch = array<int, 4096>;

  level_and_spread* noise;
  int frames;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/, scratch& keys) const {
    const int count = min(frames, keys.size());
    const auto spread = [&](int i) {
      const float value = noise[std::int64_t{i} * frames / count].spread;
      return value > 0 ? value : static_cast<float>(missing);
    };
    const level_and_spread usual = clipped_statistics(team, count, spread, keys);
    // A quiet frame is one deviation below the usual. The floor keeps that positive where the frames differ widely.
    constexpr int widest_ratio = 4;
    const float least = least_share_of_noise * max(usual.level - usual.spread, usual.level / widest_ratio);
    for (const int frame : team.share(frames)) noise[frame].spread = max(noise[frame].spread, least);
  }
};

/// A residual in units of its frame's measured noise.
SACCADE_HOST_DEVICE inline evidence_sample normalised(evidence_sample residual, level_and_spread noise) {
  const float signal = residual.signal - noise.level * residual.weight * noise_scale(residual.weight);
  const float precision = 1 / square(noise.spread);
  return evidence_sample{signal * precision, residual.weight * precision}.admitted();
}

template <class Space>
struct normalise_frames {
  static constexpr int column_length = 4;

  const level_and_spread* noise;
  evidence_view<Space> frames;

  SACCADE_HOST_DEVICE void operator()(auto run, int frame) const {
    auto samples = read_run(run, const_evidence_view<Space>{frames}, frame);
    run.for_each([&, own = noise[frame]](int i) { samples.set(i, normalised(samples[i], own)); });
    write_run(run, samples, frames, frame);
  }
};

}  // namespace saccade::detail
