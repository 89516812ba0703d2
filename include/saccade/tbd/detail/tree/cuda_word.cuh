// Two 16-bit floats, which one instruction adds or compares.
#pragma once

#include <cuda_fp16.h>

#include "saccade/core/vector.hpp"

namespace saccade::detail {

/// It holds bits, since CUDA's own pair is not trivially copyable.
struct half_pair {
  std::uint32_t bits;

  SACCADE_HOST_DEVICE static half_pair of(__half2 halves) {
    const __half2_raw raw = halves;
    half_pair pair;
    memcpy(&pair, &raw, sizeof pair);
    return pair;
  }
  SACCADE_HOST_DEVICE __half2 halves() const {
    __half2_raw raw;
    memcpy(&raw, &bits, sizeof bits);
    return raw;
  }

  SACCADE_HOST_DEVICE friend half_pair operator+(half_pair a, half_pair b) {
    return of(__hadd2(a.halves(), b.halves()));
  }
  SACCADE_HOST_DEVICE friend half_pair higher(half_pair a, half_pair b) { return of(__hmax2(a.halves(), b.halves())); }
  SACCADE_HOST_DEVICE friend float strip_of(half_pair word, int strip) {
    return strip == 0 ? __low2float(word.halves()) : __high2float(word.halves());
  }
};

SACCADE_HOST_DEVICE inline half_pair word_of(const array<float, 2>& values) {
  return half_pair::of(__floats2half2_rn(values[0], values[1]));
}

}  // namespace saccade::detail
