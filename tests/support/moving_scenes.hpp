// Scenes under a camera whose motion is known.
#pragma once

#include <optional>

#include "saccade/warp/mappings.hpp"
#include "support/images.hpp"

inline saccade::homography moved_by(saccade::vec2 offset) { return saccade::shift{offset}; }

/// The greatest distance between where two motions take a frame's corners. It is infinite if either is NaN.
inline double worst_error(const saccade::homography& found, const saccade::homography& truth, saccade::extent size) {
  double worst = 0;
  for (int k = 0; k < 4; ++k) {
    const auto corner = saccade::pixel_index{k % 2 * (size.width - 1), k / 2 * (size.height - 1)}.as<double>();
    const double error = norm(found(corner) - truth(corner));
    worst = std::max(worst, std::isnan(error) ? saccade::infinity : error);
  }
  return worst;
}

/// Stars on a sky of 100 with a noise of 1, through a sensor with dust and one hot pixel in a hundred.
struct flawed_sky {
  struct conditions {
    saccade::homography motion{};
    double sigma = 1;
    double transparency = 1;
    std::optional<saccade::vec2> mover{};  ///< Brighter than any star.
    std::uint64_t step = 0;                ///< Of the noise.
  };

  saccade::extent size;
  std::uint64_t seed;
  int stars = 25;
  int specks = 15;

  saccade::image<float> exposure(const conditions& now) const {
    saccade::random_sequence fixed{seed, 0, 0};
    saccade::random_sequence noise{seed, now.step, 1};
    auto frame = draw<float>(size, [](int /*x*/, int /*y*/) { return 100; });
    const auto anywhere = [&] { return saccade::vec2{fixed.uniform(0, size.width), fixed.uniform(0, size.height)}; };
    for (int k = 0; k < stars; ++k)
      add_spot(frame, now.motion(anywhere()), now.sigma, now.transparency * 2000 / (k + 1));
    if (now.mover) add_spot(frame, *now.mover, now.sigma, 5000);
    for (int k = 0; k < specks; ++k) add_spot(frame, anywhere(), 2, -80);
    fixed = {seed, 0, 2};
    return draw<float>(size, [&](int x, int y) {
      return frame(x, y) + noise.normal_pair().x + (fixed.below(100) == 0 ? fixed.uniform(10, 1000) : 0);
    });
  }

  static void add_spot(saccade::image<float>& frame, saccade::vec2 centre, double sigma, double strength) {
    for (int k = 0; k < 21 * 21; ++k) {
      const saccade::pixel_index at = centre.as<int>() + saccade::pixel_index{k % 21 - 10, k / 21 - 10};
      const double distance = norm(at.as<double>() - centre) / sigma;
      if (frame.extent().contains(at.x, at.y))
        frame(at.x, at.y) += static_cast<float>(strength * std::exp(-distance * distance / 2) / (sigma * sigma));
    }
  }
};
