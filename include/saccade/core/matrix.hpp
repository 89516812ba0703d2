// Matrices of any small size, for host and device code alike. `matrix3` is the one for geometry in space.
#pragma once

#include "saccade/core/vector.hpp"

namespace saccade {

/// An array of rows, so that m[row][column] is an element. `matrix<float, 2>{}` is all zeros.
template <class T, int Rows, int Columns = Rows>
struct matrix : array<vectorn<T, Columns>, Rows> {
  /// The matrix whose elements are compute(row, column).
  SACCADE_HOST_DEVICE static matrix from(const auto& compute) {
    const auto of_row = [&](int row) {
      return vectorn<T, Columns>::from([&](int column) { return compute(row, column); });
    };
    if constexpr (Rows * Columns <= 16) {  // Without a loop, a CPU keeps it in registers too.
      return {detail::make_array<Rows>(of_row)};
    } else {
      matrix made;
      for (int row = 0; row < Rows; ++row) {
        for (int column = 0; column < Columns; ++column) made[row][column] = compute(row, column);
      }
      return made;
    }
  }

  SACCADE_HOST_DEVICE static matrix identity() {
    return from([](int row, int column) { return static_cast<T>(row == column ? 1 : 0); });
  }

  SACCADE_HOST_DEVICE friend matrix operator+(const matrix& a, const matrix& b) {
    return from([&](int row, int column) { return a[row][column] + b[row][column]; });
  }
  SACCADE_HOST_DEVICE friend matrix operator-(const matrix& a, const matrix& b) {
    return from([&](int row, int column) { return a[row][column] - b[row][column]; });
  }
  SACCADE_HOST_DEVICE friend matrix operator*(T scale, const matrix& m) {
    return from([&](int row, int column) { return scale * m[row][column]; });
  }
  SACCADE_HOST_DEVICE friend vectorn<T, Rows> operator*(const matrix& m, const vectorn<T, Columns>& v) {
    return vectorn<T, Rows>::from([&](int row) { return dot(m[row], v); });
  }
};

template <class T, int Rows, int Columns>
SACCADE_HOST_DEVICE matrix<T, Columns, Rows> transposed(const matrix<T, Rows, Columns>& m) {
  return matrix<T, Columns, Rows>::from([&](int row, int column) { return m[column][row]; });
}

/// The same in place, for a square matrix.
template <class T, int Size>
SACCADE_HOST_DEVICE void transpose(matrix<T, Size, Size>& m) {
  SACCADE_DETAIL_UNROLL_ON_GPU
  for (int row = 1; row < Size; ++row) {
    SACCADE_DETAIL_UNROLL_ON_GPU
    for (int column = 0; column < row; ++column) {
      const T lower = m[row][column];
      m[row][column] = m[column][row];
      m[column][row] = lower;
    }
  }
}

/// Replaces the lower triangle by the upper one's mirror image.
template <class T, int Size>
SACCADE_HOST_DEVICE void symmetrise(matrix<T, Size, Size>& m) {
  SACCADE_DETAIL_UNROLL_ON_GPU
  for (int row = 1; row < Size; ++row) {
    SACCADE_DETAIL_UNROLL_ON_GPU
    for (int column = 0; column < row; ++column) m[row][column] = m[column][row];
  }
}

template <class T, int Rows, int Inner, int Columns>
SACCADE_HOST_DEVICE matrix<T, Rows, Columns> operator*(const matrix<T, Rows, Inner>& a,
                                                       const matrix<T, Inner, Columns>& b) {
  const matrix<T, Columns, Inner> columns = transposed(b);
  return matrix<T, Rows, Columns>::from([&](int row, int column) { return dot(a[row], columns[column]); });
}

/// The matrix a bᵀ.
template <class T, int Rows, int Columns>
SACCADE_HOST_DEVICE matrix<T, Rows, Columns> outer(const vectorn<T, Rows>& a, const vectorn<T, Columns>& b) {
  return matrix<T, Rows, Columns>::from([&](int row, int column) { return a[row] * b[column]; });
}

namespace detail {

/// Solves m x = b for each b of `sides`. This factors m into L D Lᵀ, with each b as one more row, so that the forward
/// substitution comes with it. `inverse_of(pivot, k)` inverts D. The loops are unrolled, and so everything stays in
/// registers.
template <class T, int Size, int Count>
SACCADE_HOST_DEVICE auto solve_by_factors(const matrix<T, Size, Size>& m, const array<vectorn<T, Size>, Count>& sides,
                                          const auto& inverse_of) {
  auto rows = make_array<Size + Count>([&](int row) { return row < Size ? m[row] : sides[row - Size]; });
  SACCADE_UNROLL
  for (int k = 0; k < Size; ++k) {
    const T inverse = inverse_of(rows[k][k], k);
    SACCADE_UNROLL
    for (int row = Size + Count - 1; row > k; --row) {
      const T factor = rows[row][k] * inverse;
      const int last = min(row, Size - 1);
      SACCADE_UNROLL
      for (int column = k + 1; column <= last; ++column)
        rows[row][column] = rows[row][column] - factor * rows[column][k];
      rows[row][k] = factor;
    }
  }
  return make_array<Count>([&](int side) {
    vectorn<T, Size> x = rows[Size + side];
    SACCADE_UNROLL
    for (int k = Size - 1; k >= 0; --k) {
      SACCADE_UNROLL
      for (int later = k + 1; later < Size; ++later) x[k] = x[k] - rows[later][k] * x[later];
    }
    return x;
  });
}

}  // namespace detail

/// The x for which m x = b, where `m` is symmetric and positive definite, as a covariance is. Only its lower triangle
/// is read. If `m` is singular, the result is not finite or means nothing.
template <class T, int Size>
SACCADE_HOST_DEVICE vectorn<T, Size> solve_positive_definite(const matrix<T, Size, Size>& m,
                                                             const vectorn<T, Size>& b) {
  return detail::solve_by_factors(m, array<vectorn<T, Size>, 1>{{b}}, [](T pivot, int /*k*/) { return 1 / pivot; })[0];
}

}  // namespace saccade
