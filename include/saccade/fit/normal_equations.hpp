// Linear least squares with a few unknowns.
#pragma once

#include "saccade/core/matrix.hpp"

namespace saccade {

/// The sums of a weighted fit of values to dot(basis, x). They add with +, so a team can `team_sum` them, and a RANSAC
/// model can return them from its `sums`. With a `Sum` of int they are in fixed point, scaled by the weights, and then
/// do not depend on the order of adding.
template <class Sum, int Terms>
struct normal_equations {
  static constexpr int size = Terms * (Terms + 3) / 2;

  /// The lower triangle of the matrix, with the right side as a last row.
  array<Sum, size> sums;

  /// Those of one equation.
  template <class Real>
  SACCADE_HOST_DEVICE static normal_equations of(const array<Real, Terms>& basis, std::type_identity_t<Real> value,
                                                 std::type_identity_t<Real> weight = 1) {
    normal_equations one;
    SACCADE_UNROLL
    for (int row = 0; row < Terms; ++row) {
      SACCADE_UNROLL
      for (int column = 0; column <= row; ++column)
        one.at(row, column) = static_cast<Sum>(weight * basis[row] * basis[column]);
      one.right_side(row) = static_cast<Sum>(weight * basis[row] * value);
    }
    return one;
  }

  SACCADE_HOST_DEVICE friend normal_equations operator+(normal_equations a, const normal_equations& b) {
    SACCADE_UNROLL
    for (int k = 0; k < size; ++k) a.sums[k] = a.sums[k] + b.sums[k];
    return a;
  }

  /// The column must not exceed the row.
  SACCADE_HOST_DEVICE Sum& at(int row, int column) { return sums[row * (row + 1) / 2 + column]; }
  SACCADE_HOST_DEVICE Sum at(int row, int column) const { return sums[row * (row + 1) / 2 + column]; }
  SACCADE_HOST_DEVICE Sum& right_side(int term) { return at(Terms, term); }

  /// The same sums in another type.
  template <class Real>
  SACCADE_HOST_DEVICE normal_equations<Real, Terms> as() const {
    return {detail::make_array<size>([&](int k) { return static_cast<Real>(sums[k]); })};
  }

  /// Adds the equation x[term] = value, which holds an unknown that the data say little about.
  SACCADE_HOST_DEVICE void add_prior(int term, Sum value, Sum weight) {
    at(term, term) = at(term, term) + weight;
    right_side(term) = right_side(term) + weight * value;
  }

  /// The best x, computed in `Real`. It is not finite, or means nothing, unless `determines_all()`.
  template <class Real = double>
  SACCADE_HOST_DEVICE vectorn<Real, Terms> solution() const {
    return solve_positive_definite(left_side<Real>(), row<Real>(Terms));
  }

  /// Whether every term differs from all mixes of the others by more than the rounding of the sums could fake. The
  /// share of a term that the others leave unexplained is 1 / (A[k][k] A⁻¹[k][k]). `Rounded` is the narrowest
  /// type that the sums have passed through. Float sums of more than some thousand equations round too much to tell.
  template <class Rounded = Sum>
  SACCADE_HOST_DEVICE bool determines_all() const {
    constexpr double least_share = sizeof(Rounded) < 8 ? 1e-5 : 1e-13;
    const matrix<double, Terms> left = left_side<double>();
    for (int k = 0; k < Terms; ++k) {
      const double share = 1 / (left[k][k] * solve_positive_definite(left, left.identity()[k])[k]);
      if (!(share > least_share)) return false;
    }
    return true;
  }

  /// The whole symmetric matrix.
  template <class Real>
  SACCADE_HOST_DEVICE matrix<Real, Terms> left_side() const {
    return {detail::make_array<Terms>([&](int k) { return row<Real>(k); })};
  }

 private:
  template <class Real>
  SACCADE_HOST_DEVICE vectorn<Real, Terms> row(int k) const {
    return vectorn<Real, Terms>::from(
        [&](int column) { return static_cast<Real>(at(max(k, column), min(k, column))); });
  }
};

}  // namespace saccade
