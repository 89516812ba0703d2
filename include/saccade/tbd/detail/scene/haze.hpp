// Haze is what changes smoothly across a frame, on scales below the level's mesh: drifting cloud and reflections. It is
// taken away only if there is any, since that costs a source a little of its light.
#pragma once

#include "saccade/tbd/detail/preparation/residuals.hpp"
#include "saccade/warp/samplers.hpp"

namespace saccade::detail {

/// One team. There is haze if residuals often have the sign of those further away than a source's image reaches.
template <class Space>
struct sense_haze {
  static constexpr int team_size = 1024;
  static constexpr int pairs = 4096;
  static constexpr float least_agreement = 0.08F;  ///< Noise gives 0, give or take 0.016.

  residual_frames<Space> residuals;
  int distance;
  bool* is_hazy;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const extent size = residuals.frames.extent();
    const auto count = static_cast<int>(min<std::int64_t>(size.area(), pairs));
    array<int, 2> votes{};
    for (const int k : team.share(pairs)) {
      const auto [x, y] = spread_pixel(k % count, count, size);
      const int frame = (k + k / count) % residuals.frames.batch();
      const pixel_index other{x + k % 2 * distance, y + (1 - k % 2) * distance};
      if (!size.contains(other.x, other.y)) continue;
      const float product = residuals(x, y, frame).snr() * residuals(other.x, other.y, frame).snr();
      votes[0] += product > 0 ? 1 : 0;
      votes[1] += product < 0 ? 1 : 0;
    }
    votes = team.sum_each(votes);
    if (team.leads()) *is_hazy = static_cast<float>(votes[0] - votes[1]) > least_agreement * pairs;
  }
};

/// The level of a frame's residuals around each node of a mesh, as far as the next nodes. A source counts as at most
/// two deviations.
template <class Space>
struct measure_haze {
  static constexpr int side = 7;

  residual_frames<Space> residuals;
  const level_and_spread* noise;
  const bool* is_hazy;
  int pitch;
  image_view<float, Space> mesh;

  SACCADE_HOST_DEVICE void operator()(int column, int row, int /*z*/) const {
    for (int frame = 0; *is_hazy && frame < mesh.batch(); ++frame) mesh(column, row, frame) = level(column, row, frame);
  }

  SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE float level(int column, int row, int frame) const {
    const extent size = residuals.frames.extent();
    array<evidence_sample, side * side> samples;
    float weight = 0;
    for (int k = 0; k < samples.size(); ++k) {
      const pixel_index at = pitch * pixel_index{column, row} + pitch * pixel_index{k % side - 3, k / side - 3} / 4;
      samples[k] = size.contains(at.x, at.y) ? residuals(at.x, at.y, frame) : evidence_sample{};
      weight += samples[k].weight;
    }
    float level = 0;
    for (int round = 0; round < 4 && weight > 0; ++round) {
      float sum = 0;
      for (const evidence_sample sample : samples)
        sum += evidence_sample{sample.signal - level * sample.weight, sample.weight}
                   .admitted(2 * noise[frame].spread)
                   .signal;
      level += sum / weight;
    }
    return level;
  }
};

template <class Space>
struct subtract_haze {
  const bool* is_hazy;
  int pitch;
  image_view<const float, Space> mesh;
  evidence_view<Space> frames;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const vec2f place = pixel_index{x, y}.as<float>() / static_cast<float>(pitch);
    for (int frame = 0; *is_hazy && frame < frames.batch(); ++frame) {
      const auto level = [&](int column, int row) { return mesh(column, row, frame); };
      frames.signal(x, y, frame) -= frames.weight(x, y, frame) * interpolate(bilinear_sampler{}, place, level);
    }
  }
};

template <backend Backend>
class haze_removal {
  using space = space_of<Backend>;

 public:
  haze_removal(const Backend& backend, extent size, int frames, double psf_sigma)
      : pitch_(static_cast<int>(8 * max(psf_sigma, 1.0))),
        mesh_(backend, {{size.width / pitch_ + 2, size.height / pitch_ + 2}, frames}),
        is_hazy_(backend, 1) {}

  /// Enqueues the work on filtered frames, in place.
  void operator()(evidence_view<space> frames, image_view<const float, space> scene, const level_and_spread* noise) {
    const Backend& backend = mesh_.backend();
    backend.for_each_team(1, sense_haze<space>{{frames, scene}, pitch_, is_hazy_.data()});
    backend.for_each({mesh_.width(), mesh_.height()},
                     measure_haze<space>{{frames, scene}, noise, is_hazy_.data(), pitch_, mesh_});
    backend.for_each({frames.width(), frames.height()}, subtract_haze<space>{is_hazy_.data(), pitch_, mesh_, frames});
  }

 private:
  int pitch_;
  image<float, Backend> mesh_;
  buffer<bool, Backend> is_hazy_;
};

}  // namespace saccade::detail
