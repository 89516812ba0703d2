// Values that pass between the lanes of a warp. All lanes must make the same calls.
#pragma once

#include "saccade/core/vector.hpp"

namespace saccade::detail::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xffffffff;

/// Like the `make_array` for both backends, which nvcc does not let call a kernel's lambda.
template <int Size>
__device__ auto make_array(const auto& compute) {
  array<std::remove_cvref_t<decltype(compute(0))>, Size> values;
  SACCADE_UNROLL
  for (int k = 0; k < Size; ++k) values[k] = compute(k);
  return values;
}

/// The value of the lane that lies `offset` lanes on, or the caller's own if there is none.
template <class T>
__device__ T from_lane(int offset, const T& value) {
  if (offset == 0) return value;
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(offset < 0 ? __shfl_up_sync(all_lanes, +value, static_cast<unsigned>(-offset))
                                     : __shfl_down_sync(all_lanes, +value, static_cast<unsigned>(offset)));
  } else if constexpr (has_planes<T>) {
    return [&]<auto... Members>(planes<Members...>) {
      return T{from_lane(offset, value.*Members)...};
    }(typename checked_planes<T>::type{});
  } else {
    array<unsigned, (sizeof(T) + 3) / 4> words{};
    memcpy(&words, &value, sizeof value);
    SACCADE_UNROLL
    for (int k = 0; k < words.size(); ++k) words[k] = from_lane(offset, words[k]);
    T received;
    memcpy(&received, &words, sizeof received);
    return received;
  }
}

/// Gives lane 0 the first `Count` lanes' values, combined in order.
template <int Count, class T>
__device__ T fold_lanes(T value, const auto& combine) {
  SACCADE_UNROLL
  for (int gap = 1; gap < Count; gap *= 2) {
    const T other = from_lane(gap, value);
    if (Count % (2 * gap) == 0 || static_cast<int>(threadIdx.x % warp_size) + gap < Count)
      value = combine(value, other);
  }
  return value;
}

/// Adds up the lanes' arrays, whose length is a power of two, and leaves each lane a share of the sums: the lane's
/// number times the length over 32 is the index of its first. At each step two lanes trade halves, so that all steps
/// together take about one shuffle for each element.
template <int Gap = warp_size / 2, int Count>
__device__ auto scattered_sums(const array<float, Count>& values) {
  if constexpr (Gap == 0) {
    return values;
  } else if constexpr (Count == 1) {
    return scattered_sums<Gap / 2>(array<float, 1>{{values[0] + __shfl_xor_sync(all_lanes, values[0], Gap)}});
  } else {
    const bool is_upper = (threadIdx.x & Gap) != 0;
    return scattered_sums<Gap / 2>(make_array<Count / 2>([&](int k) {
      const float lower = values[k];
      const float upper = values[Count / 2 + k];
      return (is_upper ? upper : lower) + __shfl_xor_sync(all_lanes, is_upper ? lower : upper, Gap);
    }));
  }
}

/// Gives every lane the sum.
__device__ inline int warp_sum(int value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(all_lanes, value);
#else
  for (int gap = warp_size / 2; gap > 0; gap /= 2) value += __shfl_xor_sync(all_lanes, value, gap);
  return value;
#endif
}

/// Gives every lane the least.
template <std::integral T>
__device__ T warp_min(T value) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8);
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == 4) {
    return __reduce_min_sync(all_lanes, value);
  } else {
    const auto high = warp_min(static_cast<std::conditional_t<std::is_signed_v<T>, int, unsigned>>(value >> 32));
    return T{high} << 32 | warp_min(value >> 32 == high ? static_cast<unsigned>(value) : ~0U);
  }
#else
  for (int gap = warp_size / 2; gap > 0; gap /= 2) value = min(value, __shfl_xor_sync(all_lanes, value, gap));
  return value;
#endif
}

}  // namespace saccade::detail::cuda
