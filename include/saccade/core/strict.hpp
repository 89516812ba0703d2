// Floats that give the same bits on both backends.
#pragma once

#include "saccade/core/vector.hpp"

namespace saccade {

/// A float whose products are never fused with a sum, as the GPU's compiler would do. On the CPU that takes a task that
/// is `vectorised`, which turns fusing off.
struct strict {
  float value;

  strict() = default;
  // Were this constexpr, nvcc 13.0 would drop the brackets of x / (2 * 3) from host code.
  template <class T>
    requires std::is_arithmetic_v<T>
  SACCADE_HOST_DEVICE strict(T number) : value(static_cast<float>(number)) {}
  SACCADE_HOST_DEVICE explicit operator double() const { return value; }
  SACCADE_HOST_DEVICE explicit operator float() const { return value; }
  /// Rounds toward zero.
  SACCADE_HOST_DEVICE explicit operator int() const { return static_cast<int>(value); }

  SACCADE_HOST_DEVICE friend strict operator*(strict a, strict b) {
#ifdef __CUDA_ARCH__
    return __fmul_rn(a.value, b.value);
#else
    return a.value * b.value;
#endif
  }
  /// The backends agree while all three numbers lie between 10⁻³⁰ and 10³⁰ in size, or are 0 or infinite.
  SACCADE_HOST_DEVICE friend strict operator/(strict a, strict b) {
#ifdef __CUDA_ARCH__
    // These are the steps of a correctly rounded division. CUDA's own has a branch for the ends of the range, which
    // keeps a thread from overlapping it with anything.
    float rough;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(b.value));
    const float inverse = __fmaf_rn(__fmaf_rn(-b.value, rough, 1), rough, rough);
    const float first = __fmul_rn(a.value, inverse);
    const float quotient = __fmaf_rn(__fmaf_rn(-b.value, first, a.value), inverse, first);
    return isnan(quotient) ? __fmul_rn(a.value, rough) : quotient;
#else
    return a.value / b.value;
#endif
  }
  SACCADE_HOST_DEVICE friend strict operator+(strict a, strict b) { return a.value + b.value; }
  SACCADE_HOST_DEVICE friend strict& operator+=(strict& a, strict b) { return a = a + b; }
  SACCADE_HOST_DEVICE friend strict operator-(strict a, strict b) { return a.value - b.value; }
  SACCADE_HOST_DEVICE friend strict operator-(strict a) { return -a.value; }
  SACCADE_HOST_DEVICE friend bool operator<(strict a, strict b) { return a.value < b.value; }
  SACCADE_HOST_DEVICE friend bool operator>(strict a, strict b) { return a.value > b.value; }

  SACCADE_HOST_DEVICE friend strict modulus(strict a) { return std::fabs(a.value); }
  /// Rounded correctly, but a loop that calls it does not vectorise. It is 0 for NaN, and below 10⁻³⁰.
  SACCADE_HOST_DEVICE friend strict root(strict a) {
    const float x = min(a.value > 1e-30F ? a.value : 1, 1e30F);
#ifdef __CUDA_ARCH__
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
    const float first = __fmul_rn(x, inverse);
    const float result = __fmaf_rn(__fmaf_rn(-first, first, x), 0.5F * inverse, first);
#else
    const float result = std::sqrt(x);
#endif
    return a.value > 1e-30F ? result : 0;
  }
  /// For numbers of less than 2²².
  SACCADE_HOST_DEVICE friend int nearest(strict a) { return static_cast<int>(a.value + 0x1.8p23F - 0x1.8p23F); }
};

using strict2 = vector2<strict>;

namespace detail {

/// 1 / √x for a positive x: to a few units of rounding, or to 5 parts in a million with two steps. Newton's steps
/// vectorise, which std::sqrt does not.
template <int Steps = 3>
SACCADE_HOST_DEVICE strict inverse_root(strict x) {
  strict y = __builtin_bit_cast(float, 0x5f375a86U - (__builtin_bit_cast(unsigned, x.value) >> 1));
  const strict half = 0.5F * x;
  SACCADE_UNROLL
  for (int step = 0; step < Steps; ++step) y = y * (1.5F - half * y * y);
  return y;
}

/// The same where the backends need not agree in the last place. `x` must not be subnormal.
SACCADE_HOST_DEVICE inline float inverse_root(float x) {
#ifdef __CUDA_ARCH__
  float root;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(x));
  return root;
#else
  return inverse_root(strict{x}).value;
#endif
}

/// The same for the length of a normal, for which strict floats take only two steps.
SACCADE_HOST_DEVICE inline strict normal_scale(strict x) { return inverse_root<2>(x); }
SACCADE_HOST_DEVICE inline float normal_scale(float x) { return inverse_root(x); }
SACCADE_HOST_DEVICE inline double normal_scale(double x) { return 1 / std::sqrt(x); }

template <class Real>
SACCADE_HOST_DEVICE vector2<Real> unit(vector2<Real> v) {
  return normal_scale(dot(v, v)) * v;
}

}  // namespace detail
}  // namespace saccade
