// Views of memory that someone else owns. They are cheap to copy, and kernels take them by value.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "saccade/core/detail/mistakes.hpp"
#include "saccade/core/shape.hpp"

namespace saccade {

/// Memory that the CPU reads, pinned or not.
struct host_space {};
/// Memory that the GPU reads.
struct device_space {};

/// A view, or an owner that has one.
template <class T>
concept viewable = requires(T& t) { t.view(); };

/// The type of its view.
template <viewable T>
using view_of = decltype(std::declval<T&>().view());

SACCADE_DETAIL_MISTAKE(host_memory_on_gpu,
                       "host memory was given where GPU memory is needed; copy it there, as upload does")
SACCADE_DETAIL_MISTAKE(gpu_memory_on_host,
                       "GPU memory was given where host memory is needed; copy it back, as to_host does")

namespace detail {

template <class T>
using wrong_memory = std::conditional_t<std::same_as<typename T::memory_space, host_space>, host_memory_on_gpu<T>,
                                        gpu_memory_on_host<T>>;

/// A view or an owner in this memory. Other memory is an error that says so.
template <class T, class Space>
concept within =
    viewable<T> && (std::same_as<typename view_of<T>::memory_space, Space> || wrong_memory<view_of<T>>::value);

/// Would suit a parameter of the type `View<Element, Space>`, if it were not in the other memory. Each kind of view has
/// a constructor for that, which is only there to say so.
template <class T, template <class, class> class View, class Element, class Space>
concept misplaced =
    !std::same_as<typename T::memory_space, Space> && std::convertible_to<T&, View<Element, typename T::memory_space>>;

}  // namespace detail

/// Elements that lie one after another.
template <class T, class Space>
class span {
 public:
  using value_type = std::remove_const_t<T>;
  using memory_space = Space;

  span() = default;
  SACCADE_HOST_DEVICE constexpr span(T* data, std::int64_t size) : data_(data), size_(size) {}
  template <std::same_as<value_type> Writable>
    requires std::is_const_v<T>
  SACCADE_HOST_DEVICE constexpr span(span<Writable, Space> other) : span(other.data(), other.size()) {}
  template <detail::misplaced<saccade::span, T, Space> Other>
  span(const Other& /*other*/) {
    static_assert(detail::wrong_memory<Other>::value);
  }

  SACCADE_HOST_DEVICE constexpr T* data() const { return data_; }
  SACCADE_HOST_DEVICE constexpr std::int64_t size() const { return size_; }
  SACCADE_HOST_DEVICE constexpr T& operator[](std::int64_t index) const { return data_[index]; }
  SACCADE_HOST_DEVICE constexpr T* begin() const { return data_; }
  SACCADE_HOST_DEVICE constexpr T* end() const { return data_ + size_; }
  constexpr span view() const { return *this; }

 private:
  T* data_ = nullptr;
  std::int64_t size_ = 0;
};

/// A batch of images of one extent. Rows lie `pitch` bytes apart and images `image_pitch` bytes apart.
template <class Pixel, class Space>
class image_view {
 public:
  using value_type = std::remove_const_t<Pixel>;
  using memory_space = Space;

  image_view() = default;
  /// Checks nothing; `host_view` and `device_view` do.
  SACCADE_HOST_DEVICE constexpr image_view(Pixel* data, saccade::extent size, std::int64_t pitch, int batch,
                                           std::int64_t image_pitch)
      : data_(data), pitch_(pitch), image_pitch_(image_pitch), extent_(size), batch_(batch) {}
  template <std::same_as<value_type> Writable>
    requires std::is_const_v<Pixel>
  SACCADE_HOST_DEVICE constexpr image_view(const image_view<Writable, Space>& other)
      : image_view(other.data(), other.extent(), other.pitch(), other.batch(), other.image_pitch()) {}
  template <detail::misplaced<saccade::image_view, Pixel, Space> Other>
  image_view(const Other& /*other*/) {
    static_assert(detail::wrong_memory<Other>::value);
  }

  SACCADE_HOST_DEVICE constexpr Pixel* data() const { return data_; }
  SACCADE_HOST_DEVICE constexpr saccade::extent extent() const { return extent_; }
  SACCADE_HOST_DEVICE constexpr int width() const { return extent_.width; }
  SACCADE_HOST_DEVICE constexpr int height() const { return extent_.height; }
  SACCADE_HOST_DEVICE constexpr int batch() const { return batch_; }
  SACCADE_HOST_DEVICE constexpr std::int64_t pitch() const { return pitch_; }
  SACCADE_HOST_DEVICE constexpr std::int64_t image_pitch() const { return image_pitch_; }
  SACCADE_HOST_DEVICE constexpr bool empty() const { return extent_.area() == 0 || batch_ == 0; }
  constexpr saccade::shape<value_type> shape() const { return {extent_, batch_}; }
  constexpr image_view view() const { return *this; }

  /// Unchecked, and only for code that runs where the memory is.
  SACCADE_HOST_DEVICE Pixel* row(int y, int image = 0) const {
    using byte = std::conditional_t<std::is_const_v<Pixel>, const char, char>;
    return reinterpret_cast<Pixel*>(reinterpret_cast<byte*>(data_) + image * image_pitch_ + y * pitch_);
  }
  SACCADE_HOST_DEVICE Pixel& operator()(int x, int y, int image = 0) const { return row(y, image)[x]; }
  /// One image of the batch. Unchecked, and so tasks can call it.
  SACCADE_HOST_DEVICE image_view operator[](int image) const {
    return {row(0, image), extent_, pitch_, 1, image_pitch_};
  }

  /// The same rectangle of every image. Throws if it leaves the image.
  image_view region(rectangle area) const {
    require_between("the region's x", area.x, 0, width());
    require_between("the region's y", area.y, 0, height());
    require_between("the region's width", area.width, 0, width() - area.x);
    require_between("the region's height", area.height, 0, height() - area.y);
    return {row(area.y) + area.x, {area.width, area.height}, pitch_, batch_, image_pitch_};
  }

  /// `count` images of the batch, from `first`. Throws if there are not so many.
  image_view images(int first, int count = 1) const {
    require_between("the first image", first, 0, batch_);
    require_between("the number of images", count, 0, batch_ - first);
    return {row(0, first), extent_, pitch_, count, image_pitch_};
  }

 private:
  Pixel* data_ = nullptr;
  std::int64_t pitch_ = 0;
  std::int64_t image_pitch_ = 0;
  saccade::extent extent_;
  int batch_ = 0;
};

namespace detail {

template <class T>
inline constexpr std::int64_t bytes_of = static_cast<std::int64_t>(sizeof(T));

template <class Space, class Pixel>
image_view<Pixel, Space> checked_view(Pixel* data, extent size, std::int64_t pitch, int batch,
                                      std::int64_t image_pitch) {
  require_valid(size, batch);
  const std::int64_t row_bytes = size.width * bytes_of<Pixel>;
  if (pitch == 0) pitch = row_bytes;
  if (image_pitch == 0) image_pitch = pitch * size.height;
  require_at_least("the pitch in bytes", pitch, row_bytes);
  require_at_least("the image pitch in bytes", image_pitch, pitch * (size.height - 1) + row_bytes);
  for (const std::int64_t step : {pitch, image_pitch}) {
    if (step % static_cast<std::int64_t>(alignof(Pixel)) == 0) continue;
    reject("a pitch in bytes", describe(step), "a multiple of " + describe(alignof(Pixel)));
  }
  const image_view<Pixel, Space> view{data, size, pitch, batch, image_pitch};
  if (data == nullptr && !view.empty()) reject("the pointer to the pixels", "null", "an address");
  return view;
}

/// Whether the two views share no byte. Regions that lie side by side in one image do not.
template <class A, class B, class Space>
bool are_apart(const image_view<A, Space>& input, const image_view<B, Space>& output) {
  if (input.empty() || output.empty()) return true;
  const auto begin = [](const auto& view) { return reinterpret_cast<std::intptr_t>(view.data()); };
  const auto end = [](const auto& view) {
    return reinterpret_cast<std::intptr_t>(view.row(view.height() - 1, view.batch() - 1) + view.width());
  };
  if (end(input) <= begin(output) || end(output) <= begin(input)) return true;
  // Interleaved views are apart if, within a period that both repeat with, they take different bytes.
  const auto take_turns = [&](std::int64_t period, std::int64_t input_bytes, std::int64_t output_bytes) {
    const std::int64_t offset = ((begin(output) - begin(input)) % period + period) % period;
    return offset >= input_bytes && offset + output_bytes <= period;
  };
  const std::int64_t pitch = input.pitch();
  const std::int64_t period = input.image_pitch();
  const bool alike = pitch == output.pitch() && period == output.image_pitch();
  if (alike && (input.batch() == 1 || period % pitch == 0) &&
      take_turns(pitch, input.width() * bytes_of<A>, output.width() * bytes_of<B>)) {
    return true;
  }
  return alike && take_turns(period, end(input.images(0)) - begin(input), end(output.images(0)) - begin(output));
}

template <class A, class B, class Space>
void require_apart(const image_view<A, Space>& input, const image_view<B, Space>& output) {
  if (!are_apart(input, output)) reject("the output", "in the input's memory", "apart from it");
}

}  // namespace detail

/// Views pixels in host memory. Pitches are in bytes, and 0 means no gaps. Throws if they do not fit the extent.
template <class Pixel>
image_view<Pixel, host_space> host_view(Pixel* data, extent size, std::int64_t pitch = 0, int batch = 1,
                                        std::int64_t image_pitch = 0) {
  return detail::checked_view<host_space>(data, size, pitch, batch, image_pitch);
}

/// Views pixels in GPU memory, as `host_view` does in host memory.
template <class Pixel>
image_view<Pixel, device_space> device_view(Pixel* data, extent size, std::int64_t pitch = 0, int batch = 1,
                                            std::int64_t image_pitch = 0) {
  return detail::checked_view<device_space>(data, size, pitch, batch, image_pitch);
}

}  // namespace saccade
