// A robust fit of a rim to points around it. A circle that is seen at a slant is an ellipse, so the rim's distance from
// its centre may vary with twice the angle. To first order a moved centre adds a wave of the angle itself, so the fit
// is linear.
#pragma once

#include "saccade/core/strict.hpp"
#include "saccade/core/team.hpp"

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
    const auto fade = [](strict error) { return strict{square(max((1 - square(error)).value, 0.0F))}; };
    rim_vector basis = basis_of(point);
    const strict rise = terms_[2] * basis[1] - terms_[1] * basis[2] + 2 * (terms_[4] * basis[3] - terms_[3] * basis[4]);
    return fade(residual(point) * (1 / tolerance)) * fade((point.tilt + rise * (1 / terms_[0])) * (1 / most_tilt));
  }

  /// One step of reweighted least squares. Returns the mean weight before it.
  SACCADE_HOST_DEVICE strict improve(const auto& team, const auto& samples, int count, strict tolerance,
                                     strict most_tilt) {
    sums own{};
    for (const int k : team.share(count)) {
      rim_sample point = samples.load(k);
      rim_vector basis = basis_of(point);
      const strict scaled = one * weight(point, tolerance, most_tilt);
      SACCADE_UNROLL
      for (int row = 0; row < rim_terms; ++row) {
        SACCADE_UNROLL
        for (int column = 0; column <= row; ++column)
          own.at(row, column) += static_cast<int>(scaled * basis[row] * basis[column]);
        own.right_side(row) += static_cast<int>(scaled * basis[row] * residual(point));
      }
    }
    sums total{team.sum_each(own.entries)};
    step(total, count);
    return strict{total.at(0, 0)} / (one * count);
  }

 private:
  /// The lower triangle of the normal equations, with their right side as a last row.
  struct sums {
    static constexpr int size = rim_terms * (rim_terms + 3) / 2;
    array<int, size> entries;

    SACCADE_HOST_DEVICE int& right_side(int term) { return at(rim_terms, term); }
    SACCADE_HOST_DEVICE int& at(int row, int column) { return entries[row * (row + 1) / 2 + column]; }
  };

  SACCADE_HOST_DEVICE static rim_vector basis_of(rim_sample point) {
    strict2 twice = doubled_angle({point.x, point.y});
    return {1, point.x, point.y, twice.x, twice.y};
  }

  SACCADE_HOST_DEVICE strict residual(rim_sample point) const {
    rim_vector basis = basis_of(point);
    return point.distance -
           (terms_[0] + terms_[1] * basis[1] + terms_[2] * basis[2] + terms_[3] * basis[3] + terms_[4] * basis[4]);
  }

  /// Solves by elimination. A part of a rim cannot tell a slant from a shift, so a spring holds the slant near 0.
  SACCADE_HOST_DEVICE void step(sums& total, int count) {
    array<rim_vector, rim_terms + 1> rows;
    const strict spring = 0.02F * one * strict{count};
    SACCADE_UNROLL
    for (int k = 0; k < rim_terms; ++k) {
      SACCADE_UNROLL
      for (int row = k; row <= rim_terms; ++row) rows[row][k] = total.at(row, k);
      rows[k][k] = rows[k][k] + (k < 3 ? 0.01F * one : spring);
      if (k >= 3) rows[rim_terms][k] = rows[rim_terms][k] - spring * terms_[k];
    }
    SACCADE_UNROLL
    for (int k = 0; k < rim_terms; ++k) {
      const strict inverse = 1 / rows[k][k];
      SACCADE_UNROLL
      for (int row = rim_terms; row > k; --row) {
        const strict factor = rows[row][k] * inverse;
        SACCADE_UNROLL
        for (int column = k + 1; column <= min(row, rim_terms - 1); ++column)
          rows[row][column] = rows[row][column] - factor * rows[column][k];
        rows[row][k] = factor;
      }
    }
    rim_vector& change = rows[rim_terms];
    SACCADE_UNROLL
    for (int k = rim_terms - 1; k >= 0; --k) {
      SACCADE_UNROLL
      for (int later = k + 1; later < rim_terms; ++later) change[k] = change[k] - rows[later][k] * change[later];
      terms_[k] = terms_[k] + change[k];
    }
  }

  strict2 origin_;
  rim_vector terms_;
};

}  // namespace saccade::detail
