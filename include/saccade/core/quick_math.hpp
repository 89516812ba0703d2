// Functions of floats for loops that must vectorise on the CPU, where those of <cmath> are calls. They are good to a
// few units of rounding. A GPU has instructions for them.
#pragma once

#include "saccade/core/strict.hpp"

namespace saccade {

/// `condition ? then : otherwise`, in a form that a CPU's compiler cannot turn into a branch.
SACCADE_HOST_DEVICE inline float quick_choice(bool condition, float then, float otherwise = 0) {
#ifdef __CUDA_ARCH__
  return condition ? then : otherwise;
#else
  const int mask = -static_cast<int>(condition);
  return __builtin_bit_cast(float,
                            (__builtin_bit_cast(int, then) & mask) | (__builtin_bit_cast(int, otherwise) & ~mask));
#endif
}

/// Of a number that is finite and not negative. Below 10⁻²³ it loses digits.
SACCADE_HOST_DEVICE inline float quick_root(float x) { return x * detail::inverse_root(x + 1e-30F); }

/// Of a positive number that is not subnormal.
SACCADE_HOST_DEVICE inline float quick_log(float x) {
#ifdef __CUDA_ARCH__
  return std::log(x);
#else
  // With x = m 2ᵉ and m from √½ to √2, log m = 2 atanh s for s = (m − 1) / (m + 1), whose series is short.
  constexpr int root_of_half = 0x3f3504f3;
  const int exponent = (__builtin_bit_cast(int, x) - root_of_half) >> 23;
  const auto m = __builtin_bit_cast(float, __builtin_bit_cast(int, x) - exponent * (1 << 23));
  const float s = (m - 1) / (m + 1);
  const float t = square(s);
  return static_cast<float>(exponent) * std::numbers::ln2_v<float> +
         s * (2 + t * (2.0F / 3 + t * (2.0F / 5 + t * (2.0F / 7))));
#endif
}

/// Like `direction_at`, for −½ to ½ of a turn. The backends agree to 10⁻⁶.
SACCADE_HOST_DEVICE inline vec2f quick_direction(float turns) {
#ifdef __CUDA_ARCH__
  const auto angle = static_cast<float>(2 * pi) * turns;
  return {__cosf(angle), __sinf(angle)};
#else
  // Taylor's series of the sine, within a quarter of a turn.
  const auto sine = [](float part) {
    const float a = static_cast<float>(2 * pi) * part;
    const float t = square(a);
    return a +
           a * t * (-1.0F / 6 + t * (1.0F / 120 + t * (-1.0F / 5040 + t * (1.0F / 362880 - t * (1 / 39916800.0F)))));
  };
  const float from_quarter = 0.25F - std::fabs(turns);
  return {sine(from_quarter), std::copysign(sine(0.25F - std::fabs(from_quarter)), turns)};
#endif
}

}  // namespace saccade
