// What stands still on the sensor while the scene drifts over it: a faint pattern that the scene's texture has hidden,
// dust, and the marks that the level's mesh and the frame's edges leave. It is fitted in turns with the scene, and only
// if there is any. A target that the camera follows stands still there too, so the layer is held to its own usual size.
#pragma once

#include "saccade/exposures/exposure.hpp"
#include "saccade/tbd/detail/preparation/residuals.hpp"
#include "saccade/warp/samplers.hpp"

namespace saccade::detail {

template <class Space>
struct layer_fit {
  evidence_view<Space> frames;
  image_view<float, Space> scene;
  const level_and_spread* noise;
  vec2f* offsets;  ///< From a pixel of each frame to its place on the sensor. NaN unless the frame is only shifted.
  float* most;     ///< The layer's greatest value, in deviations of a frame. It is 0 if there is no layer.
  image_view<float, Space> layer;
  image_view<float, Space> change;  ///< What the latest turn has added to it.

  SACCADE_HOST_DEVICE evidence_sample residual(int x, int y, int frame) const {
    return frames.extent().contains(x, y) ? residual_frames<Space>{frames, scene}(x, y, frame) : evidence_sample{};
  }
};

/// One team. There is a layer if residuals often have the sign of those at the same place on the sensor, in a frame in
/// which the scene lies elsewhere.
template <class Space>
struct sense_layer : layer_fit<Space> {
  static constexpr int team_size = 1024;
  static constexpr int pairs = 4096;
  static constexpr float least_agreement = 0.07F;  ///< Noise gives 0, give or take 0.016.

  span<const exposure, Space> exposures;
  rectangle area;  ///< Of the frames, in the scene.
  float least_drift;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const int length = this->frames.batch();
    for (const int frame : team.share(length)) {
      const bool is_shift = exposures[frame].is_used && exposures[frame].misfit(area) < 1;
      const vec2 offset = exposures[frame].shift_of(area) + pixel_index{area.x, area.y}.as<double>();
      this->offsets[frame] = (is_shift ? offset : vec2{missing, missing}).as<float>();
    }
    team.sync();
    const auto count = static_cast<int>(min<std::int64_t>(this->frames.extent().area(), pairs));
    array<int, 2> votes{};
    for (const int k : team.share(pairs)) {
      const auto [x, y] = spread_pixel(k % count, count, this->frames.extent());
      const int frame = (k + k / count) % length;
      const int other = (frame + length / 2) % length;
      const vec2f drift = this->offsets[frame] - this->offsets[other];
      if (!(norm(drift) > least_drift)) continue;
      const pixel_index step = vec2f{std::rint(drift.x), std::rint(drift.y)}.as<int>();
      const float product = this->residual(x, y, frame).snr() * this->residual(x + step.x, y + step.y, other).snr();
      votes[0] += product > 0 ? 1 : 0;
      votes[1] += product < 0 ? 1 : 0;
    }
    votes = team.sum_each(votes);
    const auto surplus = static_cast<float>(votes[0] - votes[1]);
    const float correlation = std::sin(static_cast<float>(pi / 2) * surplus / static_cast<float>(votes[0] + votes[1]));
    if (team.leads()) *this->most = surplus > least_agreement * pairs ? 3.5F * std::sqrt(correlation) : 0;
  }
};

/// For a pixel of the sensor. A mover counts as at most three deviations.
template <class Space>
struct measure_layer : layer_fit<Space> {
  bool is_first;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    if (*this->most == 0) return;
    evidence_sample sum{};
    float seen = 0;
    for (int frame = 0; frame < this->frames.batch(); ++frame) {
      const vec2f place = pixel_index{x, y}.as<float>() - this->offsets[frame];
      if (!is_finite(place)) continue;
      const vec2f blend = interpolate(bilinear_sampler{}, place, [&](int column, int row) {
        const evidence_sample sample = normalised(this->residual(column, row, frame), this->noise[frame]).admitted(3);
        return vec2f{sample.signal, sample.weight};
      });
      sum = sum + evidence_sample{blend.x, blend.y};
      seen += blend.y > 0 ? 1.0F : 0.0F;
    }
    const float before = is_first ? 0 : this->layer(x, y);
    this->layer(x, y) =
        seen >= 5 ? clipped(before + sum.signal / sum.weight, *this->most * noise_scale(sum.weight / seen)) : 0;
    this->change(x, y) = this->layer(x, y) - before;
  }
};

/// For a pixel of the scene, which has held the mean of the layer's images.
template <class Space>
struct subtract_layer : layer_fit<Space> {
  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    if (*this->most == 0) return;
    const auto on_sensor = [&](int column, int row) {
      return this->change.extent().contains(column, row) ? this->change(column, row) : 0;
    };
    evidence_sample taken{};
    for (int frame = 0; frame < this->frames.batch(); ++frame) {
      const vec2f place = pixel_index{x, y}.as<float>() + this->offsets[frame];
      const float weight = this->frames.weight(x, y, frame);
      const float signal = is_finite(place) ? weight * interpolate(bilinear_sampler{}, place, on_sensor) : 0;
      this->frames.signal(x, y, frame) -= signal;
      taken = taken + evidence_sample{signal, weight};
    }
    if (taken.weight > 0) this->scene(x, y) -= taken.signal / taken.weight;
  }
};

template <backend Backend>
class sensor_layer {
  using space = space_of<Backend>;

 public:
  sensor_layer(const Backend& backend, extent size, int frames, double psf_sigma)
      : least_drift_(static_cast<float>(2 * max(psf_sigma, 1.0))),
        planes_(backend, {size, 2}),
        offsets_(backend, frames),
        most_(backend, 1) {}

  /// Enqueues the work on filtered frames and their scene, in place. Their first pixel is at `origin` in the scene.
  void operator()(evidence_view<space> frames, image_view<float, space> scene, const level_and_spread* noise,
                  span<const exposure, space> exposures, pixel_index origin) {
    constexpr int turns = 4;
    const Backend& backend = most_.backend();
    const layer_fit<space> fit{
        frames, scene, noise, offsets_.data(), most_.data(), planes_.view().images(0), planes_.view().images(1)};
    backend.for_each_team(
        1, sense_layer<space>{fit, exposures, {origin.x, origin.y, frames.width(), frames.height()}, least_drift_});
    for (int turn = 0; turn < turns; ++turn) {
      backend.for_each({frames.width(), frames.height()}, measure_layer<space>{fit, turn == 0});
      backend.for_each({frames.width(), frames.height()}, subtract_layer<space>{fit});
    }
  }

 private:
  float least_drift_;
  image<float, Backend> planes_;
  buffer<vec2f, Backend> offsets_;
  buffer<float, Backend> most_;
};

}  // namespace saccade::detail
