// Lays frames on the scene, without the pixels that show the sensor and not the sky.
#pragma once

#include "saccade/tbd/detail/pixel_runs.hpp"
#include "saccade/tbd/detail/preparation/filter_plan.hpp"
#include "saccade/tbd/preparation_options.hpp"
#include "saccade/warp/samplers.hpp"

namespace saccade::detail {

/// A shift moves whole pixels. Any other motion interpolates both planes, with absent samples as 0. The matched filter
/// that follows is linear, so the two together are that filter on the frame's own pixels.
template <class Space>
struct lay_on_scene {
  static constexpr int column_length = 4;
  static constexpr float least_spike = 5;  ///< In grains.
  /// Of the light that a source would put beside it. Seeing may be better than the PSF says, but not by this much.
  static constexpr float most_spill = 0.2F;

  const_evidence_view<Space> frames;
  const filter_plan* plans;
  const frame_texture* textures;                ///< Null if spikes stay.
  image_view<const std::uint8_t, Space> flaws;  ///< May be empty.
  pixel_index origin;                           ///< The place in the scene of the target's first pixel.
  evidence_view<Space> target;

  template <class Run>
  SACCADE_HOST_DEVICE void operator()(Run run, int frame) const {
    const filter_plan& plan = plans[frame];
    const pixel_index offset = origin + plan.whole;
    const pixel_index first = run.first + offset;
    const pixel_index last = pixel_index{run.x(run.count - 1), run.y(run.count - 1)} + offset;
    const bool is_inside = frames.extent().contains(first.x, first.y) && frames.extent().contains(last.x, last.y);
    if (plan.is_used && plan.is_shift && is_inside && copy_plain(run, frame, offset)) return;
    for (int i = 0; i < run.count; ++i) lay_pixel({run.x(i), run.y(i)}, frame);
  }

  /// Returns false if a pixel may be a spike.
  template <class Run>
  SACCADE_HOST_DEVICE bool copy_plain(Run run, int frame, pixel_index offset) const {
    auto samples = read_run(run, frames, frame, offset);
    if (!flaws.empty()) {
      run.for_each([&, flawed = pixels_of(run, flaws, 0, offset)](int i) {
        samples.weight[i] = flawed[i] != 0 ? 0 : samples.weight[i];
      });
    }
    const float limit = spike_limit(frame);
    int any_high = 0;
    run.for_each([&](int i) {
      samples.set(i, samples[i].admitted());
      any_high |= samples.signal[i] > limit * samples.weight[i] ? 1 : 0;
    });
    write_run(run, samples, target, frame);
    return any_high == 0;
  }

  SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE void lay_pixel(pixel_index pixel, int frame) const {
    const filter_plan& plan = plans[frame];
    const pixel_index place = pixel + origin + plan.whole;
    evidence_sample sample{};
    if (plan.is_used) sample = plan.is_shift ? sound(place.x, place.y, frame) : interpolated(place, frame);
    write_sum(target, pixel.x, pixel.y, sample, frame);
  }

  SACCADE_HOST_DEVICE evidence_sample interpolated(pixel_index place, int frame) const {
    const vec2f point = plans[frame].lens(plans[frame].motion(place.as<float>()));
    const pixel_index nearest = tap_place::of<nearest_sampler>(point).first;
    if (!frames.extent().contains(nearest.x, nearest.y)) return {};
    const vec2f sum = interpolate(cubic_sampler{}, point, [&](int x, int y) {
      const evidence_sample sample = sound(x, y, frame);
      return vec2f{sample.signal, sample.weight};
    });
    return {sum.x, sum.y};
  }

  SACCADE_HOST_DEVICE float spike_limit(int frame) const {
    return textures != nullptr && textures[frame].grain > 0 ? least_spike * textures[frame].grain : largest_float;
  }

  /// The sample, unless it is a flaw or a spike.
  SACCADE_HOST_DEVICE evidence_sample sound(int x, int y, int frame) const {
    const evidence_sample sample = frames(x, y, frame);
    if (sample.weight == 0 || (!flaws.empty() && flaws(x, y) != 0)) return {};
    const bool is_high = sample.signal > spike_limit(frame) * sample.weight;
    return is_high && is_spike(x, y, frame, sample.signal / sample.weight) ? evidence_sample{} : sample;
  }

  /// Whether it is far sharper than a source, along a row or a column. Cosmic rays and blinking pixels are.
  SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE bool is_spike(int x, int y, int frame, float height) const {
    const auto beside = [&](int dx, int dy) {
      const evidence_sample sum = frames(x - dx, y - dy, frame) + frames(x + dx, y + dy, frame);
      return sum.weight > 0 ? sum.signal / sum.weight : height;
    };
    return min(beside(1, 0), beside(0, 1)) < most_spill * min(plans[frame].neighbour_share, 0.6F) * height;
  }
};

}  // namespace saccade::detail
