// A sensor that has had no dark or flat adds a fine pattern to every frame, which may be far above the noise. The scene
// cannot hold it, since aligning moves it, if only by a fraction of a pixel. So it is taken away before that. It is the
// mean of the frames as they were taken, away from the stars, and each frame has its own amount of it.
#pragma once

#include "saccade/tbd/detail/preparation/residuals.hpp"

namespace saccade::detail {

/// The middle one of the medians of three rows: nearly the median of the nine pixels.
template <class Space>
SACCADE_HOST_DEVICE float median_around(image_view<const float, Space> image, int x, int y) {
  const auto middle = [](float a, float b, float c) { return clamp(a, min(b, c), max(b, c)); };
  const auto at = [&](int dx, int dy) {
    return image(clamp(x + dx, 0, image.width() - 1), clamp(y + dy, 0, image.height() - 1));
  };
  const auto of_row = [&](int dy) { return middle(at(-1, dy), at(0, dy), at(1, dy)); };
  return middle(of_row(-1), of_row(0), of_row(1));
}

/// One team. There is a pattern if the mean differs from pixel to pixel, as no scene does, and by more than what is
/// left of the noise.
template <class Space>
struct sense_pattern {
  static constexpr int team_size = 256;
  static constexpr int least_frames = 5;
  static constexpr float least_share = 0.7F;  ///< Of the mean's spread, and of the frames' grain.
  using scratch = array<int, 1024>;

  image_view<const float, Space> means;
  const level_and_spread* of_means;
  span<const frame_texture, Space> textures;
  const float* frames_seen;
  bool* has_pattern;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/, scratch& keys) const {
    const auto count = static_cast<int>(min<std::int64_t>(means.extent().area(), keys.size()));
    const auto step = [&](int k) {
      const auto [x, y] = spread_pixel(k, count, means.extent());
      return 0.707F * (means(x, y) - means(min(x + 1, means.width() - 1), min(y + 1, means.height() - 1)));
    };
    const float roughness = clipped_statistics(team, count, step, keys).spread;
    const auto grain_of = [&](int k) {
      return textures[k].grain > 0 ? textures[k].grain : static_cast<float>(missing);
    };
    const float grain = team_quantile(team, static_cast<int>(textures.size()), grain_of, 0.25);
    if (team.leads())
      *has_pattern =
          *frames_seen >= least_frames && roughness > least_share * grain && roughness > least_share * of_means->spread;
  }
};

template <class Space>
struct extract_pattern {
  static constexpr float least_star = 2.5F;  ///< In spreads of the mean. A median of nine is far steadier than that.

  image_view<const float, Space> means;
  const level_and_spread* of_means;
  const bool* has_pattern;
  image_view<float, Space> pattern;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    if (!*has_pattern) return;
    const bool is_star = median_around(means, x, y) - of_means->level > least_star * of_means->spread;
    pattern(x, y) = is_star ? 0 : means(x, y) - of_means->level;
  }
};

/// A team fits the amount in one frame, on the pixels that are neither flaws nor far off. The frame's grain then
/// becomes that of what is left.
template <class Space>
struct fit_pattern {
  static constexpr int team_size = 256;
  static constexpr int most_samples = 8192;
  using scratch = array<int, most_samples>;

  const_evidence_view<Space> frames;
  image_view<const float, Space> pattern;
  const level_and_spread* of_means;
  const bool* has_pattern;
  frame_texture* textures;
  float* amounts;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int frame, scratch& keys) const {
    if (!*has_pattern) return;
    const auto count = static_cast<int>(min<std::int64_t>(pattern.extent().area(), most_samples));
    float amount = 0;
    for (int round = 0; round < 4; ++round) {
      vec2f sums{};
      for (const int k : team.share(count)) {
        const auto [x, y] = spread_pixel(k, count, pattern.extent());
        const evidence_sample sample = frames(x, y, frame);
        const float own = pattern(x, y) / of_means->spread;
        if (sample.weight == 0 || std::fabs(own) > 4) continue;
        sums = sums +
               own * vec2f{clipped(sample.signal / sample.weight - amount * pattern(x, y), 4 * textures[frame].grain),
                           own};
      }
      sums = team_sum(team, sums);
      if (sums.y > 0) amount += sums.x / sums.y / of_means->spread;
    }
    const auto left = [&](int k) {
      const auto [x, y] = spread_pixel(k, count, pattern.extent());
      return frames.signal(x, y, frame) / frames.weight(x, y, frame) - amount * pattern(x, y);
    };
    const float grain = clipped_statistics(team, count, left, keys).spread;
    if (!team.leads()) return;
    amounts[frame] = amount;
    textures[frame].grain = min(textures[frame].grain, grain);
  }
};

template <class Space>
struct subtract_pattern {
  image_view<const float, Space> pattern;
  const bool* has_pattern;
  const float* amounts;
  evidence_view<Space> frames;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    for (int frame = 0; *has_pattern && frame < frames.batch(); ++frame)
      frames.signal(x, y, frame) -= frames.weight(x, y, frame) * amounts[frame] * pattern(x, y);
  }
};

}  // namespace saccade::detail
