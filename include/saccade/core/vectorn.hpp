// Vectors of any fixed length.
#pragma once

#include "saccade/core/vector.hpp"

namespace saccade {

template <class T, int Size>
struct vectorn : array<T, Size> {
  /// The vector whose elements are compute(index).
  SACCADE_HOST_DEVICE static vectorn from(const auto& compute) { return {detail::make_array<Size>(compute)}; }

  template <class U>
  SACCADE_HOST_DEVICE vectorn<U, Size> as() const {
    return vectorn<U, Size>::from([&](int k) { return static_cast<U>((*this)[k]); });
  }
  SACCADE_HOST_DEVICE friend vectorn operator+(const vectorn& a, const vectorn& b) {
    return from([&](int k) { return a[k] + b[k]; });
  }
  SACCADE_HOST_DEVICE friend vectorn operator-(const vectorn& a, const vectorn& b) {
    return from([&](int k) { return a[k] - b[k]; });
  }
  SACCADE_HOST_DEVICE friend vectorn operator*(T scale, const vectorn& a) {
    return from([&](int k) { return scale * a[k]; });
  }
  SACCADE_HOST_DEVICE friend vectorn operator/(const vectorn& a, T scale) {
    return from([&](int k) { return a[k] / scale; });
  }
  SACCADE_HOST_DEVICE friend T dot(const vectorn& a, const vectorn& b) {
    T sum{};
    SACCADE_UNROLL
    for (int k = 0; k < Size; ++k) sum += a[k] * b[k];
    return sum;
  }
  SACCADE_HOST_DEVICE friend bool operator==(const vectorn& a, const vectorn& b) {
    bool equal = true;
    for (int k = 0; k < Size; ++k) equal &= a[k] == b[k];
    return equal;
  }
};

/// `vector2`, `vector3`, or else `vectorn`. Each has `operator[]`.
template <class T, int Size>
using vector_of =
    std::conditional_t<Size == 2, vector2<T>, std::conditional_t<Size == 3, vector3<T>, vectorn<T, Size>>>;

namespace detail {

/// The vector whose elements are compute(axis).
template <class T, int Size>
SACCADE_HOST_DEVICE vector_of<T, Size> make_vector(const auto& compute) {
  vector_of<T, Size> made{};
  SACCADE_UNROLL
  for (int axis = 0; axis < Size; ++axis) made[axis] = compute(axis);
  return made;
}

}  // namespace detail
}  // namespace saccade
