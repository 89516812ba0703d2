// Clutter is what lasts from frame to frame and is no mover: cloud that evolves, a pattern on the sensor, a scene that
// is not quite aligned. It does not average out as noise does, and has longer tails. So it is measured on whole tracks.
#pragma once

#include "saccade/primitives/quantiles.hpp"
#include "saccade/tbd/detail/preparation/texture.hpp"
#include "saccade/tbd/detail/refinement/shape.hpp"
#include "saccade/tbd/detail/refinement/with_scene.hpp"

namespace saccade::detail {

using clutter_scratch = array<float, 128>;

/// By a team: the deviation of the SNRs of tracks around this one, where its own light has ended. It is 1 in noise. The
/// scene has left a source on such a track the share `kept` of its light, and so that share of the noise's variance.
template <class Space>
SACCADE_HOST_DEVICE float scatter_around(const auto& team, const track_samples<Space>& samples, mover track, float kept,
                                         clutter_scratch& snrs) {
  const double width = std::sqrt(square(max(samples.psf_sigma, 1.0F)) + square(track.blur) / 2);
  track.flux = 0;
  team.sync();
  for (const int k : team.share(snrs.size())) {
    const double radius = track.trail / 2 + width * std::sqrt(square(6.0) + square(18.0) * k / snrs.size());
    const evidence_sample sum = sum_beside(samples, track, radius * turned_from(track, golden_angle * k));
    snrs[k] = sum.weight > 0 ? std::fabs(sum.snr()) : static_cast<float>(missing);
  }
  team.sync();
  return team_quantile(team, snrs.size(), [&](int k) { return snrs[k]; }, 0.683) / std::sqrt(kept);
}

/// By a team: the SNR of a track whose frames each count as at most one deviation above its flux. In noise that is
/// close to its plain SNR. A track that owes much to a few spikes loses it.
template <class Space>
SACCADE_HOST_DEVICE float snr_without_tails(const auto& team, const track_samples<Space>& samples, const mover& track) {
  constexpr float mean_loss = 0.083F;  // Of normal noise that is clipped so.
  evidence_sample sum{track.flux, 1};
  for (int round = 0; round < 4; ++round) {
    evidence_sample own{};
    for (const int frame : team.share(samples.frames.batch())) {
      const evidence_sample sample = samples.at(samples.position_of(track, frame), frame);
      const float deviation = std::sqrt(sample.weight);
      const float most = sum.signal / sum.weight * sample.weight + deviation;
      own = own + evidence_sample{min(sample.signal, most) + mean_loss * deviation, sample.weight};
    }
    sum = team_sum(team, own);
  }
  return sum.snr();
}

/// The scatter and the spikes at places all over the field.
struct field_clutter {
  static constexpr int places = 32;
  static constexpr int tries = 512;  ///< Samples of single frames, for each place.
  array<float, places> scatters;
  array<int, places> spikes;  ///< Among those.

  /// Noise would hardly give one.
  SACCADE_HOST_DEVICE bool has_spikes() const {
    int count = 0;
    for (const int each : spikes) count += each;
    return count >= 4;
  }

  /// For a track with this scatter around it: from 0 in noise to 1 where clutter is plain. If that is in only a part of
  /// the field, as around a bright star, the calm parts are spared.
  SACCADE_HOST_DEVICE float severity(float scatter) const {
    int cluttered = 0;
    for (const float each : scatters) cluttered += each > 1.2F ? 1 : 0;
    const float in_field = (mean_above(mean_above(0)) - 1.17F) / 0.15F;
    return clamp(2 * cluttered > places ? in_field : min(in_field, (scatter - 1.1F) / 0.2F), 0.0F, 1.0F);
  }

  SACCADE_HOST_DEVICE float mean_above(float least) const {
    vec2f sum{};
    for (const float scatter : scatters) sum = scatter > least ? sum + vec2f{min(scatter, 2.0F), 1} : sum;
    return sum.y > 0 ? sum.x / sum.y : max(least, 1.0F);
  }

  /// What the SNR of a track with this scatter around it is divided by. That is known to a tenth. In noise a track gets
  /// the benefit of the doubt, and in clutter it must clear the tails too.
  SACCADE_HOST_DEVICE float divisor(float scatter) const {
    constexpr float doubt = 1.25F;
    constexpr float tails = 1.3F;
    const float in_noise = max(1.0F, scatter / doubt);
    return in_noise + severity(scatter) * (tails * max(max(mean_above(0), 1.0F), scatter) - in_noise);
  }
};

/// A team takes a place, and measures with the velocity of one of the seeds.
template <class Space>
struct measure_clutter {
  static constexpr int team_size = 128;
  struct scratch {
    clutter_scratch snrs;
    track_stops stops;
  };

  frames_and_scene<Space> frames;
  list_view<const mover, Space> seeds;
  field_clutter* clutter;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& memory) const {
    if (seeds.size() == 0) return;
    const track_samples<Space>& samples = frames.residuals;
    mover probe = seeds.data()[index % seeds.size()];
    const vec2 share{(index + 0.5) / field_clutter::places, std::fmod(0.618034 * index + 0.3, 1.0)};
    probe.position = samples.origin + vec2{share.x * samples.frames.width(), share.y * samples.frames.height()};
    const float kept = frames.scene.empty() ? 1 : max(share_kept(team, samples, probe, memory.stops), 0.5F);
    const float scatter = scatter_around(team, samples, probe, kept, memory.snrs);

    constexpr int all_tries = field_clutter::places * field_clutter::tries;
    const auto pixels = static_cast<int>(min<std::int64_t>(samples.frames.extent().area(), all_tries));
    int spikes = 0;
    for (const int k : team.share(field_clutter::tries)) {
      const int number = index * field_clutter::tries + k;
      const auto [x, y] = spread_pixel(number % pixels, pixels, samples.frames.extent());
      spikes += samples.frames(x, y, (number + number / pixels) % samples.frames.batch()).snr() > 4.5F ? 1 : 0;
    }
    spikes = team_sum(team, spikes);
    if (!team.leads()) return;
    clutter->scatters[index] = scatter;
    clutter->spikes[index] = spikes;
  }
};

}  // namespace saccade::detail
