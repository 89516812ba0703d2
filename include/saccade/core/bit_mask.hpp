// Images of one bit a pixel.
#pragma once

#include <bit>

#include "saccade/core/image.hpp"

namespace saccade {

static_assert(std::endian::native == std::endian::little, "saccade addresses the parts of a mask's words as bytes");

/// A batch of masks. Pixel x is bit x % 64 of word x / 64 in its row, and the bits past the width are always 0.
/// `Word` is std::uint64_t, const or not.
template <class Word, class Space>
class basic_mask_view {
 public:
  using value_type = bool;
  using memory_space = Space;

  basic_mask_view() = default;
  SACCADE_HOST_DEVICE constexpr basic_mask_view(image_view<Word, Space> words, int width)
      : words_(words), width_(width) {}
  template <std::same_as<std::uint64_t> Writable>
    requires std::is_const_v<Word>
  SACCADE_HOST_DEVICE constexpr basic_mask_view(const basic_mask_view<Writable, Space>& other)
      : basic_mask_view(other.words(), other.width()) {}
  template <detail::misplaced<saccade::basic_mask_view, Word, Space> Other>
  basic_mask_view(const Other& /*other*/) {
    static_assert(detail::wrong_memory<Other>::value);
  }

  SACCADE_HOST_DEVICE constexpr saccade::extent extent() const { return {width_, height()}; }
  SACCADE_HOST_DEVICE constexpr int width() const { return width_; }
  SACCADE_HOST_DEVICE constexpr int height() const { return words_.height(); }
  SACCADE_HOST_DEVICE constexpr int batch() const { return words_.batch(); }
  SACCADE_HOST_DEVICE constexpr const image_view<Word, Space>& words() const { return words_; }
  constexpr saccade::shape<bool> shape() const { return {extent(), batch()}; }
  constexpr basic_mask_view view() const { return *this; }

  /// `count` masks of the batch, from `first`. Throws if there are not so many.
  basic_mask_view images(int first, int count = 1) const { return {words_.images(first, count), width_}; }

  // The rest is only for code that runs where the memory is. Everything outside the mask reads as 0.

  SACCADE_HOST_DEVICE std::uint64_t word(int column, int y, int image = 0) const {
    return words_.extent().contains(column, y) ? words_(column, y, image) : 0;
  }
  SACCADE_HOST_DEVICE bool operator()(int x, int y, int image = 0) const {
    return (word(x >> 6, y, image) >> (x & 63) & 1) != 0;
  }
  /// The 64 pixels from (x, y) on, for any x.
  SACCADE_HOST_DEVICE std::uint64_t bits_from(int x, int y, int image = 0) const {
    return word(x >> 6, y, image) >> (x & 63) | word((x >> 6) + 1, y, image) << 1 << (63 - (x & 63));
  }
  /// A word of the mask after growing it by `Radius` pixels in all eight directions. It may reach past the width.
  template <int Radius>
  SACCADE_HOST_DEVICE std::uint64_t dilated_word(int column, int y, int image = 0) const {
    std::uint64_t left = 0;
    std::uint64_t middle = 0;
    std::uint64_t right = 0;
    for (int row = y - Radius; row <= y + Radius; ++row) {
      left |= word(column - 1, row, image);
      middle |= word(column, row, image);
      right |= word(column + 1, row, image);
    }
    std::uint64_t grown = middle;
    for (int step = 1; step <= Radius; ++step) {
      grown |= middle << step | left >> (64 - step) | middle >> step | right << (64 - step);
    }
    return grown;
  }

 private:
  image_view<Word, Space> words_;
  int width_ = 0;
};

template <class Space>
using mask_view = basic_mask_view<std::uint64_t, Space>;
template <class Space>
using const_mask_view = basic_mask_view<const std::uint64_t, Space>;

namespace detail {

/// An image or a mask that is not const, or a view of one.
template <class T, class View = view_of<T>, class Space = typename View::memory_space>
concept writable =
    std::same_as<View, image_view<typename View::value_type, Space>> || std::same_as<View, mask_view<Space>>;

/// The extent of a mask's words.
inline extent words_in(extent size) { return {divide_up(size.width, 64), size.height}; }

}  // namespace detail

/// Owns a batch of masks, clear at first. `apply` fills one from any chain that gives `bool`.
template <backend Backend = cpu_backend>
class bit_mask {
 public:
  using memory_space = space_of<Backend>;

  bit_mask(const Backend& backend, saccade::extent size, int batch = 1)
      : words_(backend, word_shape(size, batch)), width_(size.width) {}

  saccade::extent extent() const { return view().extent(); }
  int batch() const { return words_.batch(); }
  saccade::shape<bool> shape() const { return view().shape(); }
  mask_view<memory_space> view() { return {words_.view(), width_}; }
  const_mask_view<memory_space> view() const { return {words_.view(), width_}; }
  operator mask_view<memory_space>() { return view(); }
  operator const_mask_view<memory_space>() const { return view(); }

  /// Waits for the backend, and returns the masks as pixels of 0 or 255 in host memory.
  image<std::uint8_t> to_host() const {
    const auto words = words_.to_host();
    const const_mask_view<host_space> bits{words.view(), width_};
    auto pixels = make_image<std::uint8_t>(cpu_backend{}, extent(), batch());
    for (int index = 0; index < batch(); ++index) {
      for (int y = 0; y < bits.height(); ++y) {
        for (int x = 0; x < width_; ++x) pixels(x, y, index) = bits(x, y, index) ? 255 : 0;
      }
    }
    return pixels;
  }

 private:
  static saccade::shape<std::uint64_t> word_shape(saccade::extent size, int batch) {
    require_valid(size, batch);
    return {detail::words_in(size), batch};
  }

  image<std::uint64_t, Backend> words_;
  int width_;
};

template <backend Backend>
bit_mask<Backend> make_mask(const Backend& backend, extent size, int batch = 1) {
  return {backend, size, batch};
}

/// A scratch mask's memory, laid out anew for an input of this size.
template <class Backend>
mask_view<space_of<Backend>> scratch_for(bit_mask<Backend>& scratch, const auto& input) {
  const extent words = detail::words_in(input.extent());
  const std::int64_t pitch = words.width * detail::bytes_of<std::uint64_t>;
  return {{scratch.view().words().data(), words, pitch, input.batch(), pitch * words.height}, input.width()};
}

}  // namespace saccade
