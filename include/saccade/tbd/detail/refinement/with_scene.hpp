// A scene that was taken from the frames holds some of every mover's light, and most of a slow one's. These functions
// fit and measure a track together with that scene. A team shares the frames.
#pragma once

#include "saccade/tbd/detail/detection/track_fit.hpp"
#include "saccade/tbd/vetting.hpp"

namespace saccade::detail {

/// Where a track is in some of the frames, and its weight there.
struct track_stops {
  static constexpr int most = 48;
  array<vec2f, most> places;
  array<float, most> weights;
};

/// The share of a source's light that is left once the mean of the other frames is taken away: 1, less the mean over
/// all pairs of frames of how much its two images overlap. It is near 0 for one that stands still.
template <class Space>
SACCADE_HOST_DEVICE float share_kept(const auto& team, const track_samples<Space>& samples, const mover& track,
                                     track_stops& stops, bool weighs = true) {
  const int frames = samples.frames.batch();
  const int count = min(frames, int{track_stops::most});
  team.sync();
  for (const int k : team.share(count)) {
    const int frame = k * frames / count;
    const vec2 point = samples.position_of(track, frame);
    const float weight = samples.nearest(point, frame).weight;
    stops.weights[k] = weighs || weight == 0 ? weight : 1;
    stops.places[k] = (point - track.position).as<float>();
  }
  team.sync();
  float heaviest = least_weight;
  for (int k = 0; k < count; ++k) heaviest = max(heaviest, stops.weights[k]);
  const float width_squared = 2 * filtered_variance(samples.psf_sigma);
  vec2f sums{};
  for (const int pair : team.share(count * count)) {
    const int a = pair / count;
    const int b = pair % count;
    const float weight = a < b ? stops.weights[a] / heaviest * (stops.weights[b] / heaviest) : 0;
    const vec2f gap = stops.places[a] - stops.places[b];
    if (weight > 0) sums = sums + weight * vec2f{std::exp(-dot(gap, gap) / width_squared), 1};
  }
  sums = team_sum(team, sums);
  return sums.y > 0 ? 1 - sums.x / sums.y : 0;
}

/// A track's light, measured so that whatever stands still beneath it does not count.
struct moving_light {
  float kept;     ///< As `share_kept`, among the frames that observe it.
  float present;  ///< The share of its light that the sum held.
  float flux;
  float snr;
  int observations;
  evidence_sample whole{};  ///< Its sum with the scene put back, unless it has kept nearly all.
  /// Whether the scene beneath it is its own light and no more. The frames with the scene put back then show it whole.
  bool is_alone = false;
};

template <class Space>
struct frames_and_scene {
  /// A track that keeps more than this of its light gains nothing from the scene, and would only meet its stars.
  static constexpr float fast = 0.9F;
  /// One that keeps less than this may be a flaw in the image of one star.
  static constexpr float slow = 0.7F;
  static constexpr float still = 0.1F;
  static constexpr float nearly_all = 0.97F;

  track_samples<Space> residuals;
  image_view<const float, Space> scene;  ///< Empty if none is known.
  image_view<const float, Space> rest;

  static frames_and_scene of(const timed_evidence<Space>& input, double psf_sigma) {
    if (!input.scene.empty()) {
      require_size("the scene", input.scene, input.frames.extent());
      require_size("the rest", input.rest, input.frames.extent());
    }
    return {track_samples<Space>::of(input, psf_sigma), input.scene, input.rest};
  }

  SACCADE_HOST_DEVICE track_samples<Space> restored() const { return residuals.with(scene, 1); }
  /// The scene is a robust mean, and these are the residuals from the plain one, whose share of a source is known.
  SACCADE_HOST_DEVICE track_samples<Space> centred() const { return residuals.with(rest, -1); }
  SACCADE_HOST_DEVICE frames_and_scene along(const vec2* path) const { return {residuals.along(path), scene, rest}; }

  /// The scene's flux at a point. It is NaN where the frame has no sample.
  SACCADE_HOST_DEVICE float beneath(vec2 point, int frame) const {
    const evidence_sample sample = residuals.nearest(point, frame);
    return (restored().nearest(point, frame).signal - sample.signal) / sample.weight;
  }

  SACCADE_HOST_DEVICE moving_light light_of(const auto& team, const mover& track, track_stops& stops) const {
    constexpr float linear_snr = 3;  // The scene takes in no more than this from one frame.
    const float kept = share_kept(team, residuals, track, stops);
    const bool is_slow = !scene.empty() && kept < slow;
    const track_total total = total_along(team, is_slow ? centred() : residuals, track);
    const auto seen = static_cast<float>(total.observations);
    float lost = scene.empty() ? 0 : 1 - max(kept, float{still});
    if (!is_slow) lost *= min(linear_snr * std::sqrt(seen) / std::fabs(total.sum.snr()), 1.0F);
    if (residuals.path != nullptr) lost *= seen / static_cast<float>(residuals.frames.batch());
    moving_light light{kept, 1 - lost, total.sum.signal / total.sum.weight / (1 - lost),
                       total.sum.snr() / std::sqrt(1 - lost), total.observations};
    if (scene.empty() || kept > nearly_all || !(light.snr > 0)) return light;

    light.whole = total_along(team, restored(), brightened(track)).sum;
    // A real PSF has wings, and so leaves more of itself in the scene than a Gaussian would.
    const float tolerance = min(0.05F + (1 - kept) / 2, 0.25F) + 1 / seen + 3 * std::sqrt(lost) / light.snr;
    const float excess = light.whole.signal / light.whole.weight / light.flux - 1;
    light.is_alone = excess > -tolerance && excess < (is_slow ? 1.7F : 1) * tolerance &&
                     (!is_slow || stands_free(team, track, light.whole));
    return light;
  }

  /// So that a star under the track is not clipped as a cosmic ray would be.
  SACCADE_HOST_DEVICE static mover brightened(mover track) {
    track.flux *= 8;
    return track;
  }

  /// Whether the frames as they were are far darker all around the track than on it.
  SACCADE_HOST_DEVICE bool stands_free(const auto& team, const mover& track, evidence_sample whole) const {
    const track_samples<Space> samples = restored();
    for (int direction = 0; direction < 4; ++direction) {
      const vec2 side = 3 * max<double>(samples.psf_sigma, 1) * turned_from(track, pi / 4 * direction);
      const auto read = [&](vec2 point, int frame) { return samples.nearest(point, frame); };
      for (const evidence_sample sum : sums_beside(team, samples, brightened(track), side, read)) {
        if (sum.signal > 0.7F * whole.signal / whole.weight * sum.weight) return false;
      }
    }
    return true;
  }

  /// The line that explains the frames best. The residuals alone make a slow track
  /// too fast. If the sky beneath it is empty, the frames as they were tell its course far better. Otherwise it is
  /// fitted together with a free scene.
  SACCADE_HOST_DEVICE mover fitted(const auto& team, const mover& seed, track_stops& stops) const {
    const float kept = scene.empty() ? 1 : share_kept(team, residuals, seed, stops);
    if (kept > fast) return seed;
    const mover whole = fit_track(team, restored(), seed);
    const moving_light light = light_of(team, whole, stops);
    if (light.kept > still && light.is_alone) {
      // The wing of a star pulls that fit. A bright source is hardly in the scene, and can do without it.
      const auto is_on_star = [&](vec2 point, int frame) { return beneath(point, frame) > 1.5F * light.flux; };
      const bool is_bright = square(light.snr) > 25.0F * static_cast<float>(light.observations);
      return is_bright && total_along(team, residuals, whole, is_on_star).observations > 0
                 ? fit_track(team, residuals, whole)
                 : whole;
    }
    const bool may_be_slow = kept <= slow || (light.kept <= slow && light.kept > kept / 3);
    return may_be_slow ? over_free_scene(team, seed, stops) : seed;
  }

  /// The SNR with a free scene, but for the weights, which are lower along a bright track and would push it away.
  SACCADE_HOST_DEVICE float merit(const auto& team, const mover& track, track_stops& stops) const {
    const evidence_sample sum = total_along(team, centred(), track).sum;
    return sum.signal / sum.weight / std::sqrt(max(share_kept(team, residuals, track, stops), float{still}));
  }

  /// Climbs that, by a parabola along each of four axes in turn.
  SACCADE_HOST_DEVICE mover over_free_scene(const auto& team, mover track, track_stops& stops) const {
    constexpr int rounds = 6;
    const track_total total = total_along(team, residuals, track);
    const double half_span = (total.last - total.first) / 2;
    if (!(half_span > 0)) return track;
    for (int step = 0; step < 4 * rounds; ++step) {
      const vec2 axis = residuals.psf_sigma / 3 * turned_from(track, pi / 2 * (step % 2));
      const auto moved = [&](double by) {
        mover other = track;
        (step % 4 < 2 ? other.position : other.velocity) =
            step % 4 < 2 ? track.position + by * axis : track.velocity + by / half_span * axis;
        return other;
      };
      array<float, 3> merits;
      for (int k = 0; k < 3; ++k) merits[k] = merit(team, moved(k - 1), stops);
      const float by = (merits[2] - merits[0]) / 2 /
                       max(2 * merits[1] - merits[0] - merits[2], std::fabs(merits[2] - merits[0]) / 4);
      if (std::isfinite(by)) track = moved(by);
    }
    return track;
  }

  /// The share of a track's SNR that is left without the frames in which it lies on something bright or dark. Such a
  /// thing leaves residuals where a frame's edge cuts it, and perhaps `anywhere`. The level is least sure at an edge
  /// too, and its error there looks like a wide source.
  SACCADE_HOST_DEVICE float share_in_the_clear(const auto& team, const mover& track, float flux, bool anywhere) const {
    const auto is_clear = [&](vec2 point, int frame) {
      const float share = beneath(point, frame) / flux;
      if (!(std::fabs(share) > 0.5F) && track.blur == 0) return true;
      const double reach = 2.5 * residuals.psf_sigma + 3.5 * track.blur;
      for (int k = 0; k < 4; ++k) {
        if (residuals.nearest(point + reach * turned_from({}, pi / 2 * k), frame).weight == 0) return false;
      }
      return !anywhere || !(share >= 1.5F);
    };
    const float whole = total_along(team, residuals, track).sum.snr();
    return clamp(total_along(team, residuals, track, is_clear).sum.snr() / whole, 0.0F, 1.0F);
  }
};

}  // namespace saccade::detail
