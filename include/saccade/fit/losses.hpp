// Robust losses. Each has `cost(residual)`, which is half the square for small residuals, and `weight(residual)`, which
// is the cost's slope over the residual: what reweighted least squares multiplies an equation by.
#pragma once

#include "saccade/core/math.hpp"

namespace saccade {

/// Plain least squares.
struct squared_loss {
  SACCADE_HOST_DEVICE static constexpr float cost(float residual) { return square(residual) / 2; }
  SACCADE_HOST_DEVICE static constexpr float weight(float /*residual*/) { return 1; }
};

/// Grows only linearly beyond `scale`, for which 1.345 standard deviations are usual. It has a single minimum, so it
/// suits a fit with no good start.
struct huber_loss {
  float scale = 1;

  SACCADE_HOST_DEVICE constexpr float cost(float residual) const {
    return abs(residual) <= scale ? square(residual) / 2 : scale * (abs(residual) - scale / 2);
  }
  SACCADE_HOST_DEVICE constexpr float weight(float residual) const { return scale / max(abs(residual), scale); }
};

/// Grows logarithmically beyond `scale`, for which 2.385 standard deviations are usual.
struct cauchy_loss {
  float scale = 1;

  SACCADE_HOST_DEVICE float cost(float residual) const {
    return square(scale) / 2 * std::log1p(square(residual / scale));
  }
  SACCADE_HOST_DEVICE constexpr float weight(float residual) const { return 1 / (1 + square(residual / scale)); }
};

/// Tukey's biweight ignores whatever lies beyond `scale`, for which 4.685 standard deviations are usual. It needs a
/// start within that.
struct tukey_loss {
  float scale = 1;

  SACCADE_HOST_DEVICE constexpr float cost(float residual) const {
    return square(scale) / 6 * (1 - fade(residual) * weight(residual));
  }
  SACCADE_HOST_DEVICE constexpr float weight(float residual) const { return square(fade(residual)); }
  SACCADE_HOST_DEVICE constexpr float fade(float residual) const { return max(0.0F, 1 - square(residual / scale)); }
};

}  // namespace saccade
