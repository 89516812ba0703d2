// What the backend works out for each frame before it aligns and filters it.
#pragma once

#include "saccade/tbd/evidence.hpp"
#include "saccade/tbd/search_paths.hpp"

namespace saccade::detail {

/// The radius for a sigma of one pixel. Its loops are unrolled, so narrower filters use it too.
inline constexpr int usual_psf_radius = 4;
inline constexpr int most_psf_radius = 3 * static_cast<int>(max_psf_sigma) + 1;

SACCADE_HOST_DEVICE inline int radius_of_psf(double sigma) { return static_cast<int>(std::ceil(3 * sigma + 0.5)); }

/// Writes the 2 × `radius` + 1 taps of a Gaussian that sums to 1, and is cut off at `radius_of_psf`.
SACCADE_HOST_DEVICE inline void write_psf_taps(double sigma, double centre, int radius, float* taps) {
  const int last = min(radius_of_psf(sigma), radius);
  const auto height = [&](int k) { return abs(k) <= last ? std::exp(-0.5 * square((k - centre) / sigma)) : 0; };
  double total = 0;
  for (int k = -last; k <= last; ++k) total += height(k);
  for (int k = -radius; k <= radius; ++k) taps[k + radius] = static_cast<float>(height(k) / total);
}

struct filter_plan {
  using taps = array<float, 2 * most_psf_radius + 1>;

  bool is_used;
  bool is_shift;      ///< It is then moved by whole pixels, and the taps take out the rest.
  pixel_index whole;  ///< From a pixel of the scene to one of the frame.
  homography_in_floats motion;
  cubic_map lens;
  float neighbour_share;  ///< Of a centred source's peak, in the next pixel.
  int radius;
  taps across, down;
};

template <class Space>
struct plan_filters {
  static constexpr double most_misfit = 0.1;  ///< In pixels, of a motion that counts as a shift.

  span<const exposure, Space> exposures;
  rectangle area;  ///< Of the scene.
  float usual_sigma;
  float widest_sigma;
  filter_plan* plans;
  float* sigmas;

  SACCADE_HOST_DEVICE void operator()(int frame, int /*y*/, int /*z*/) const {
    const exposure& taken = exposures[frame];
    const float sigma =
        taken.psf_sigma > 0 ? clamp(taken.psf_sigma, static_cast<float>(min_psf_sigma), widest_sigma) : usual_sigma;
    const vec2 shift = taken.shift_of(area);
    filter_plan& plan = plans[frame];
    plan.is_used = taken.is_used && is_finite(shift);
    plan.is_shift = taken.misfit(area) < most_misfit;
    plan.whole = plan.is_shift ? nearest_offset(shift) : pixel_index{};
    plan.motion = taken.motion.in_floats();
    plan.lens = taken.lens;
    plan.neighbour_share = std::exp(-0.5F / square(sigma));
    plan.radius = max(radius_of_psf(sigma), int{usual_psf_radius});
    const vec2 centre = plan.is_shift ? shift - plan.whole.as<double>() : vec2{};
    write_psf_taps(sigma, centre.x, plan.radius, plan.across.begin());
    write_psf_taps(sigma, centre.y, plan.radius, plan.down.begin());
    sigmas[frame] = sigma;
  }
};

}  // namespace saccade::detail
