// A robust fit of a rim to points around it. A circle that is seen at a slant is an ellipse, so the rim's distance from
// its centre may vary with twice the angle. To first order a moved centre adds a wave of the angle itself, so the fit
// is linear.
#pragma once

#include "saccade/core/detail/strict.hpp"
#include "saccade/core/team.hpp"
#include "saccade/fit/normal_equations.hpp"

namespace saccade::detail {

/// Of the radius, the centre's x and y, and the slant's cosine and sine.
inline constexpr int rim_terms = 5;
using rim_vector = array<strict, rim_terms>;

SACCADE_HOST_DEVICE inline strict2 doubled_angle(strict2 direction) {
  return {square(direction.x) - square(direction.y), 2 * direction.x * direction.y};
}

struct rim {
  strict2 centre;
  strict radius;
  strict2 slant;

  SACCADE_HOST_DEVICE strict2 point_toward(strict2 direction) const {
    return centre + (radius + dot(slant, doubled_angle(direction))) * direction;
  }
};

/// A point as seen from the centre of a fit's first guess.
struct rim_sample {
  float x, y;      ///< Its direction.
  float distance;  ///< Far away, if there is no point.
  float tilt;      ///< The sine of the angle from its direction to its normal.
  using planes = saccade::planes<&rim_sample::x, &rim_sample::y, &rim_sample::distance, &rim_sample::tilt>;
};

class rim_fit {
 public:
  /// Sums are in fixed point, so that their order does not matter.
  static constexpr int one = 1 << 15;

  SACCADE_HOST_DEVICE explicit rim_fit(const rim& guess)
      : origin_(guess.centre), terms_{guess.radius, 0, 0, guess.slant.x, guess.slant.y} {}

  SACCADE_HOST_DEVICE rim result() const {
    return {origin_ + strict2{terms_[1], terms_[2]}, terms_[0], {terms_[3], terms_[4]}};
  }

  SACCADE_HOST_DEVICE rim_sample sample(strict2 position, strict2 normal) const {
    strict2 offset = position - origin_;
    strict2 direction = inverse_root(dot(offset, offset) + 1e-6F) * offset;
    const float sine = cross(direction, normal).value;
    return {direction.x.value, direction.y.value, dot(direction, offset).value,
            dot(direction, normal) < 0 ? -sine : sine};
  }

  /// From 1 on the rim, to 0 at `tolerance` pixels from it or with a normal that strays by a sine of `most_tilt`.
  SACCADE_HOST_DEVICE strict weight(rim_sample point, strict tolerance, strict most_tilt) const {
    // This is `tukey_loss`, in floats that round alike on both backends.
    const auto fade = [](strict error) { return strict{square(max((1 - square(error)).value, 0.0F))}; };
    rim_vector basis = basis_of(point);
    // The derivative of the rim's distance by the angle. The rim's own normal tilts by minus this over the radius.
    const strict rise = terms_[2] * basis[1] - terms_[1] * basis[2] + 2 * (terms_[4] * basis[3] - terms_[3] * basis[4]);
    return fade(residual(point) * (1 / tolerance)) * fade((point.tilt + rise * (1 / terms_[0])) * (1 / most_tilt));
  }

  /// One step of reweighted least squares. Returns the mean weight before it.
  SACCADE_HOST_DEVICE strict improve(const auto& team, const auto& samples, int count, strict tolerance,
                                     strict most_tilt) {
    sums own{};
    for (const int k : team.share(count)) {
      rim_sample point = samples.load(k);
      own = own + sums::of(basis_of(point), residual(point), one * weight(point, tolerance, most_tilt));
    }
    const sums total{team.sum_each(own.sums)};
    step(total, count);
    return strict{total.at(0, 0)} / (one * count);
  }

 private:
  using sums = normal_equations<int, rim_terms>;

  SACCADE_HOST_DEVICE static rim_vector basis_of(rim_sample point) {
    strict2 twice = doubled_angle({point.x, point.y});
    return {1, point.x, point.y, twice.x, twice.y};
  }

  SACCADE_HOST_DEVICE strict residual(rim_sample point) const {
    rim_vector basis = basis_of(point);
    return point.distance -
           (terms_[0] + terms_[1] * basis[1] + terms_[2] * basis[2] + terms_[3] * basis[3] + terms_[4] * basis[4]);
  }

  /// A part of a rim cannot tell a slant from a shift, so a prior holds the slant near 0. A far weaker one on the other
  /// steps keeps the system solvable with no points at all.
  SACCADE_HOST_DEVICE void step(const sums& total, int count) {
    constexpr float slant_prior = 0.02F;  // In units of one point's weight, for each ray.
    constexpr float damping = 0.01F;      // In units of one point's weight.
    auto equations = total.as<strict>();
    SACCADE_UNROLL
    for (int k = 0; k < 3; ++k) equations.add_prior(k, 0, damping * one);
    SACCADE_UNROLL
    for (int k = 3; k < rim_terms; ++k) equations.add_prior(k, -terms_[k], slant_prior * one * strict{count});
    const auto change = equations.solution<strict>();
    SACCADE_UNROLL
    for (int k = 0; k < rim_terms; ++k) terms_[k] = terms_[k] + change[k];
  }

  strict2 origin_;
  rim_vector terms_;
};

}  // namespace saccade::detail
