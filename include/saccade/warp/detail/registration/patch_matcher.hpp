// Where a feature of the reference lies in the frame, to a small fraction of a pixel.
//
// Newton's method climbs the correlation of the two band-passed patches. Its slope and its curvature are taken from
// products of one patch with the other, and alike in both directions. So a change of gain or of blur moves nothing,
// noise does not shorten the steps, and two equal patches give exactly no shift.
#pragma once

#include "saccade/warp/detail/patches.hpp"
#include "saccade/warp/detail/resampling.hpp"

namespace saccade::detail::registering {

struct patch_match {
  vec2f position;  ///< NaN if nothing like the feature lies within three pixels.
  symmetric2 covariance;
  float response;  ///< The frame's, there.
};

class patch_matcher {
 public:
  /// By a team. A step of one pixel along the frame's x and y is `axes` in the reference. The patch fades out
  /// toward `radius`, which is at most 7.
  SACCADE_HOST_DEVICE patch_match operator()(const auto& team, const auto& reference, vec2f from, array<vec2f, 2> axes,
                                             const auto& frame, vec2f guess, float radius) {
    const auto nearest = [](const auto& image, vec2f point) { return interpolate(nearest_sampler{}, point, image); };
    if ((nearest(reference, from) > 0) != (nearest(frame, guess) > 0)) return not_found();  // It is out of reach.
    take_reference(team, reference, from, axes, radius);
    vec2f place = guess;
    for (int count = 0; count < 8 && dot(place - guess, place - guess) < square(3.0F); ++count) {
      take_frame(team, frame, place);
      const vectorn<float, 8> sums = compare(team);
      const float energy = std::sqrt(sums[1]) * std::sqrt(sums[2]);
      const float correlation = sums[0] / energy;
      if (!(correlation > (count < 2 ? -0.3F : 0.3F))) break;

      const symmetric2 curvature = 1 / (4 * energy) * symmetric2{sums[5], sums[6] / 2, sums[7]};
      const bool is_near_peak = curvature.xx > 0 && curvature.roundness() > 0.01F && correlation > 0.3F;
      const vec2f slope = vec2f{sums[3], sums[4]} / (4 * energy);
      // Differences over two pixels take a peak for flatter than it is, which the first factor makes up for.
      const vec2f step = is_near_peak ? 0.85F * (curvature.inverse() * slope) : 4 * slope;
      place = place + step / max(norm(step), 1.0F);
      if (!is_near_peak || norm(step) > 0.05F) continue;
      if (correlation < 0.5F || std::isnan(frame_[reach * stride + reach])) break;
      constexpr float independent_samples = 12;
      const float unexplained = max(1 - square(correlation), 0.0F) / (correlation * independent_samples);
      return {place, (unexplained * curvature.inverse()).widened_by(square(0.02F)), frame_[reach * stride + reach]};
    }
    return not_found();
  }

 private:
  static constexpr int reach = 7;
  static constexpr int stride = 2 * reach + 2;
  static constexpr int cells = (2 * reach + 1) * stride;

  SACCADE_HOST_DEVICE static patch_match not_found() { return {nowhere(), {1, 0, 1}, 0}; }

  SACCADE_HOST_DEVICE static vec2f offset_of(int k) {
    return pixel_index{(k & (stride - 1)) - reach, k / stride - reach}.as<float>();
  }

  SACCADE_HOST_DEVICE void take_reference(const auto& team, const auto& image, vec2f centre, array<vec2f, 2> axes,
                                          float radius) {
    share_unrolled<cells>(team, [&](int k) {
      taper_[k] = square(max(0.0F, 1 - dot(offset_of(k), offset_of(k)) * (1 / square(radius))));
    });
    const auto point_of = [=](int k) { return centre + offset_of(k).x * axes[0] + offset_of(k).y * axes[1]; };
    const auto pixels = resampler<float, typename std::remove_cvref_t<decltype(image)>::memory_space, bilinear_sampler>{
        image, {}, border_rule::zero, static_cast<float>(missing)};
    constexpr int size = std::remove_cvref_t<decltype(team)>::size;
    constexpr int each = divide_up(cells, size);
    const auto own = pixels.template run<each>([&](int k) { return point_of(min(k * size + team.rank(), cells - 1)); });
    share_unrolled<cells>(team, [&](int k) { reference_[k] = own[(k - team.rank()) / size]; });
    if (team.leads()) raw_[square(stride)] = 0;
  }

  SACCADE_HOST_DEVICE void take_frame(const auto& team, const auto& image, vec2f centre) {
    const tap_place taps = tap_place::of<bilinear_sampler>(centre);
    load_patch<stride, stride, false>(team, image, taps.first - pixel_index{reach, reach}, 0, raw_.begin());
    share_unrolled<cells>(team, [&](int k) { frame_[k] = between<stride>(raw_, k, taps.fraction); });
    team.sync();
  }

  /// The sums of a b, a², b², of a' b - a b' reversed along x and y, and of the products of their slopes. What lies
  /// outside either image, or is missing, is left out.
  SACCADE_HOST_DEVICE vectorn<float, 8> compare(const auto& team) const {
    return sum_terms<cells - 2 * stride>(team, [&](int index) {
      const int k = index + stride;
      const auto slope = [&](const auto& patch) {
        return vec2f{patch[k + 1] - patch[k - 1], patch[k + stride] - patch[k - stride]};
      };
      const float a = reference_[k];
      const float b = frame_[k];
      const vec2f da = slope(reference_);
      const vec2f db = slope(frame_);
      const float probe = a * b + dot(da, db);
      const vectorn<float, 8> terms{{{a * b, a * a, b * b, a * db.x - da.x * b, a * db.y - da.y * b, da.x * db.x,
                                      da.x * db.y + da.y * db.x, da.y * db.y}}};
      return vectorn<float, 8>::from([&](int term) {
        const float weighted = taper_[k] * terms[term];
        return std::isnan(probe) ? 0 : weighted;
      });
    });
  }

  alignas(32) array<float, cells> reference_, frame_, taper_;
  alignas(32) array<float, stride * stride + 1> raw_;
};

}  // namespace saccade::detail::registering
