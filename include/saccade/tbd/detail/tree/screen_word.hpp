// The numbers that a tree adds: floats on the CPU, and on the GPU pairs of 16-bit floats.
#pragma once

#include "saccade/core/views.hpp"
#ifdef __CUDACC__
#include "saccade/tbd/detail/tree/cuda_word.cuh"
#endif

namespace saccade::detail {

/// A word holds the same place of so many strips, which lie above each other. So words stay aligned at any offset.
template <class Space>
inline constexpr int strips = std::same_as<Space, host_space> ? 1 : 2;

inline constexpr std::int64_t word_bytes = 4;

struct half_pair;

template <class Space>
using screen_word = std::conditional_t<std::same_as<Space, host_space>, float, half_pair>;

SACCADE_HOST_DEVICE inline float word_of(const array<float, 1>& values) { return values[0]; }
SACCADE_HOST_DEVICE inline float strip_of(float word, int /*strip*/) { return word; }
SACCADE_HOST_DEVICE inline float higher(float a, float b) { return a > b ? a : b; }

}  // namespace saccade::detail
