// Locates a ball that has moved during the exposure, and so has no rim. It runs on the host.
#pragma once

#include <vector>

#include "saccade/balls/ball_colour.hpp"
#include "saccade/fit/normal_equations.hpp"

namespace saccade {

/// A pixel near the ball, and what lies behind the ball there. That is NaN if it is not known.
struct backed_pixel {
  vec2 place;
  vec3 seen;
  vec3 behind;
};

/// A disc that moves steadily. Lengths are in pixels.
struct swept_disc {
  vec2 centre;  ///< In the middle of the exposure.
  double radius;
  vec2 stride;            ///< From one frame to the next.
  double exposure = 0.6;  ///< As a share of that time.
  double misfit = infinity;

  /// The share of the exposure in which it covers a point.
  double cover(vec2 point) const {
    constexpr int moments = 9;
    const double softness = 1.2 + exposure * norm(stride) / moments;
    double sum = 0;
    for (int k = 0; k < moments; ++k)
      sum += clamp(
          0.5 + (radius - norm(point - centre - exposure * (k - (moments - 1) / 2.0) / moments * stride)) / softness,
          0.0, 1.0);
    return sum / moments;
  }
};

namespace detail {

/// The ball's own colours are a plane with a darker or lighter rim, as shading makes them.
class ball_shading {
 public:
  ball_shading(const std::vector<backed_pixel>& pixels, const swept_disc& disc) : disc_(disc) {
    array<normal_equations<double, 4>, 3> sums{};
    for (const auto& [place, seen, behind] : pixels) {
      const double cover = disc.cover(place);
      if (cover == 0 || (!is_finite(behind) && cover < 1)) continue;
      const vec3 own = cover < 1 ? seen - (1 - cover) * behind : seen;
      for (int channel = 0; channel < 3; ++channel)
        sums[channel] = sums[channel] + sums[channel].of(cover * basis(place), own[channel]);
    }
    for (int channel = 0; channel < 3; ++channel) {
      for (int term = 0; term < 4; ++term)
        sums[channel].add_prior(term, 0, term == 0 ? 1e-6 : 0.01 * sums[channel].at(0, 0) + 1e-6);
      terms_[channel] = sums[channel].solution();
    }
  }

  vec3 at(vec2 place) const {
    return {dot(terms_[0], basis(place)), dot(terms_[1], basis(place)), dot(terms_[2], basis(place))};
  }

 private:
  vectorn<double, 4> basis(vec2 place) const {
    const vec2 away = (place - disc_.centre) / max(norm(place - disc_.centre), disc_.radius);
    return {{{1, away.x, away.y, dot(away, away)}}};
  }

  swept_disc disc_;
  array<vectorn<double, 4>, 3> terms_{};
};

}  // namespace detail

/// Moves a guess to where the ball and the background together explain the pixels best. Where the two look alike, the
/// pixels say nothing, and so do not pull it aside as they do a centroid. Its stride stays as it is.
inline swept_disc fit_streak(const std::vector<backed_pixel>& pixels, const swept_disc& guess) {
  constexpr double noise = 8;  // In levels, with what the shading leaves out.
  constexpr array<double, 4> nudges{{0.1, 0.1, 0.1, 0.02}};
  const auto moved = [](swept_disc disc, const vectorn<double, 4>& by) {
    return swept_disc{disc.centre + vec2{by[0], by[1]}, max(disc.radius + by[2], 0.5), disc.stride,
                      clamp(disc.exposure + by[3], 0.02, 1.1)};
  };
  swept_disc disc = guess;
  for (int round = 0; round < 30; ++round) {
    const detail::ball_shading shading{pixels, disc};
    array<swept_disc, 4> nudged{};
    for (int term = 0; term < 4; ++term) nudged[term] = moved(disc, nudges[term] * matrix<double, 4>::identity()[term]);
    normal_equations<double, 4> sums{};
    double misfit = 0;
    for (const auto& [place, seen, behind] : pixels) {
      if (!is_finite(behind)) continue;
      const double cover = disc.cover(place);
      const vec3 contrast = (shading.at(place) - behind) / noise;
      const vec3 miss = (seen - behind) / noise - cover * contrast;
      misfit += std::log1p(dot(miss, miss) / 12);
      if (cover == 0 || cover == 1) continue;
      vectorn<double, 4> slopes{};
      for (int term = 0; term < 4; ++term) slopes[term] = (nudged[term].cover(place) - cover) / nudges[term];
      for (int channel = 0; channel < 3; ++channel)
        sums = sums + sums.of(contrast[channel] * slopes, miss[channel], 1 / (1 + dot(miss, miss) / 12));
    }
    sums.add_prior(0, 0, 0.01);
    sums.add_prior(1, 0, 0.01);
    sums.add_prior(2, guess.radius - disc.radius, 1 / square(0.03 * guess.radius));
    sums.add_prior(3, guess.exposure - disc.exposure, 1 / square(0.2));
    const vectorn<double, 4> step = sums.solution();
    disc = moved(disc, min(1.5, 0.3 * disc.radius / (norm(step) + 1e-9)) * step);
    disc.misfit = misfit;
    if (!(norm(step) > 0.01)) break;
  }
  return disc;
}

}  // namespace saccade
