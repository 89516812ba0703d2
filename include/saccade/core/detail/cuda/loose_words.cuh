// Bytes at any address, moved as aligned words. A load or a store costs the same whether it moves one byte or four.
#pragma once

#include "saccade/core/detail/cuda/warp.cuh"
#include "saccade/core/views.hpp"

namespace saccade::detail::cuda {

/// How far an address lies past the start of its word.
__device__ inline int misalignment(const void* address) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % 4);
}

/// The aligned words around 4 `Count` + 1 bytes. They are shifted only when they are used, so nothing waits for them.
template <int Count>
struct loose_words {
  array<unsigned, Count + 1> words;
  int skipped;  ///< The bytes of the first word that come before those.

  __device__ unsigned operator[](int k) const { return __funnelshift_r(words[k], words[k + 1], 8 * skipped); }
};

/// Loads words around the rows of one image. The bytes outside a row mean nothing.
template <int Count>
class loose_reader {
 public:
  /// It reads the image's last bytes, if they fill no word, since a word there may reach out of the allocation.
  template <class Pixel>
  __device__ loose_reader(const image_view<const Pixel, device_space>& source, int image)
      : first_(reinterpret_cast<const std::uint8_t*>(source.row(0, image))),
        end_(reinterpret_cast<const std::uint8_t*>(source.row(source.height() - 1, image) + source.width())),
        inner_end_(source.pitch() >= 4 * Count + 4 ? source.height() - 1 : 0) {
    const int rest = misalignment(end_);
    end_ -= rest;
    tail_ = make_array<3>([&](int k) { return k < rest && end_ + k >= first_ ? unsigned{end_[k]} : 0; });
  }

  /// Whether the rows from `top` to `bottom` - 1 have others above and below, so that all words around them exist.
  __device__ bool are_inner(int top, int bottom) const { return top > 0 && bottom <= inner_end_; }
  __device__ int inner_end() const { return inner_end_; }

  /// From a place in such a row, or at its end. The caller may know its misalignment from the rows before.
  __device__ static loose_words<Count> load_inner(const std::uint8_t* bytes, int skipped) {
    const auto* const words = reinterpret_cast<const unsigned*>(bytes - skipped);
    return {make_array<Count + 1>([&](int k) { return words[k]; }), skipped};
  }

  /// From any row, or up to three bytes before it.
  __device__ loose_words<Count> load(const std::uint8_t* bytes) const {
    const std::uint8_t* const start = bytes - misalignment(bytes);
    const auto room = static_cast<int>(clamp<std::int64_t>(end_ - start, 0, 4 * Count + 4));
    const auto word = [&](int k) {
      const bool exists = 4 * k < room && (k > 0 || start + 4 > first_);
      return exists ? reinterpret_cast<const unsigned*>(start)[k] : tail_[0] | tail_[1] << 8 | tail_[2] << 16;
    };
    return {make_array<Count + 1>(word), misalignment(bytes)};
  }

 private:
  const std::uint8_t* first_;
  const std::uint8_t* end_;  ///< Of the whole words.
  int inner_end_;
  array<unsigned, 3> tail_;
};

}  // namespace saccade::detail::cuda
