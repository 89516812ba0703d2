// Between bytes and the bits of a mask.
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "saccade/core/vector.hpp"

namespace saccade::detail::cpu {

/// Gathers bit `bit` of each of 64 bytes.
inline std::uint64_t gather_bits(const void* bytes, int bit) {
  std::uint64_t word = 0;
#ifdef __SSE2__
  SACCADE_UNROLL
  for (int k = 0; k < 4; ++k) {
    const __m128i group = _mm_loadu_si128(static_cast<const __m128i*>(bytes) + k);
    word |= static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_slli_epi64(group, 7 - bit))) << 16 * k;
  }
#else
  for (int k = 0; k < 64; k += 8) {
    std::uint64_t group = 0;
    std::memcpy(&group, static_cast<const char*>(bytes) + k, sizeof group);
    word |= ((group >> bit & 0x0101010101010101) * 0x0102040810204080 >> 56) << k;
  }
#endif
  return word;
}

/// For each 8 bits, 8 bytes: 255 for a set bit, and 0 for a clear one.
inline constexpr auto bytes_of_bits = [] {
  array<array<std::uint8_t, 8>, 256> table{};
  for (int bits = 0; bits < 256; ++bits) {
    for (int k = 0; k < 8; ++k) table[bits][k] = (bits >> k & 1) != 0 ? 255 : 0;
  }
  return table;
}();

/// Writes the first `count` bits as bytes of 255 and 0.
inline void spread_bits(const std::uint64_t* words, std::uint8_t* bytes, int count) {
  for (; count >= 64; count -= 64, bytes += 64) {
    const std::uint64_t word = *words++;
    SACCADE_UNROLL
    for (int k = 0; k < 64; k += 8) std::memcpy(bytes + k, &bytes_of_bits[static_cast<std::uint8_t>(word >> k)], 8);
  }
  for (int k = 0; k < count; ++k) bytes[k] = (*words >> k & 1) != 0 ? 255 : 0;
}

}  // namespace saccade::detail::cpu
