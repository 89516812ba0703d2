// Sums lines of numbers by their taps, a block at a time, with the block's sums in vector registers.
#pragma once

#include <algorithm>

#include "saccade/core/views.hpp"

namespace saccade::detail::cpu {

template <class Tap>
class line_weigher {
 public:
  static constexpr int block = 256 / sizeof(Tap);

  explicit line_weigher(span<const Tap, host_space> taps)
      : taps_(taps.data()),
        count_(static_cast<int>(taps.size())),
        is_symmetric_(count_ % 2 == 1 && std::equal(taps_, taps_ + count_ / 2, std::reverse_iterator{taps_ + count_})) {
  }

  int taps() const { return count_; }

  /// For a `length` of a block or more, with vectors of so many `Bytes`. Calls meanwhile(first) for each block.
  ///
  /// If it `Rounds`, the taps add up to 256 and the results are the sums over 65536. Those sums would need 32 bits, and
  /// so twice the registers. But the sum of the high bytes and the low half of the whole sum give that of the low
  /// bytes.
  template <int Bytes, bool Rounds = false>
  void weigh(const Tap* const* lines, int length, Tap* target, const auto& meanwhile) const {
    constexpr int together = min(Rounds ? 4 : 8, 256 / Bytes);
    const line_weigher self = *this;  // A copy, which stores cannot alias.
    for (int next = 0; next < length; next += block) {
      const int first = min(next, length - block);
      meanwhile(first);
      for (int part = first; part < first + block; part += together * Bytes / int{sizeof(Tap)})
        self.template weigh_vectors<Bytes, together, Rounds>(lines, part, target + part);
    }
  }

 private:
  template <int Bytes, int Count, bool Rounds>
  void weigh_vectors(const Tap* const* lines, int first, Tap* target) const {
    using lanes [[gnu::vector_size(Bytes), gnu::aligned(1), gnu::may_alias]] = Tap;
    const auto line = [&](int k) {
      const Tap* place = lines[k] + first;
      asm("" : "+r"(place));  // Or the compiler would keep a register for each vector's offset.
      return static_cast<const void*>(place);
    };
    // NOLINTBEGIN(modernize-avoid-c-arrays): as a template's argument, the type would lose its attributes.
    lanes sums[Count];
    [[maybe_unused]] lanes highs[Count];
    // NOLINTEND(modernize-avoid-c-arrays)
    const int middle = count_ / 2;
    const auto* const central = static_cast<const lanes*>(line(middle));
    SACCADE_UNROLL
    for (int j = 0; j < Count; ++j) {
      sums[j] = taps_[middle] * central[j];
      if constexpr (Rounds) highs[j] = taps_[middle] * (central[j] >> 8);
    }
    for (int k = 0; k < (Rounds || is_symmetric_ ? middle : 0); ++k) {
      const auto* const before = static_cast<const lanes*>(line(k));
      const auto* const after = static_cast<const lanes*>(line(count_ - 1 - k));
      SACCADE_UNROLL
      for (int j = 0; j < Count; ++j) {
        sums[j] += taps_[k] * (before[j] + after[j]);
        if constexpr (Rounds) highs[j] += taps_[k] * ((before[j] >> 8) + (after[j] >> 8));
      }
    }
    for (int k = 0; k < (Rounds || is_symmetric_ ? 0 : count_); ++k) {
      if (k == middle) continue;
      const auto* const own = static_cast<const lanes*>(line(k));
      SACCADE_UNROLL
      for (int j = 0; j < Count; ++j) sums[j] += taps_[k] * own[j];
    }
    SACCADE_UNROLL
    for (int j = 0; j < Count; ++j) {
      if constexpr (Rounds) sums[j] = (highs[j] + ((sums[j] - (highs[j] << 8)) >> 8) + 128) >> 8;
      reinterpret_cast<lanes*>(target)[j] = sums[j];
    }
  }

  const Tap* taps_;
  int count_;
  bool is_symmetric_;
};

}  // namespace saccade::detail::cpu
