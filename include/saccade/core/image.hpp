// Owned images.
#pragma once

#include <utility>

#include "saccade/core/buffer.hpp"
#include "saccade/core/copy.hpp"

namespace saccade {

/// A batch of images in a backend's memory, zero at first, with no gaps between rows. It can be moved, but not copied.
template <class Pixel, backend Backend = cpu_backend>
class image {
 public:
  using memory_space = space_of<Backend>;

  image(const Backend& backend, saccade::shape<Pixel> form) : image({backend, pixels_in(form)}, form) {}
  /// Takes over `pixels`, which must hold exactly that shape.
  image(buffer<Pixel, Backend> pixels, saccade::shape<Pixel> form) : pixels_(std::move(pixels)), shape_(form) {
    require_equal("the number of pixels", pixels_.size(), pixels_in(form));
  }
  /// What is moved from is left empty.
  image(image&& other) noexcept : pixels_(std::move(other.pixels_)), shape_(std::exchange(other.shape_, {})) {}
  image& operator=(image&& other) noexcept {
    pixels_ = std::move(other.pixels_);
    shape_ = std::exchange(other.shape_, {});
    return *this;
  }

  const Backend& backend() const { return pixels_.backend(); }
  saccade::shape<Pixel> shape() const { return shape_; }
  saccade::extent extent() const { return shape_.extent; }
  int width() const { return shape_.extent.width; }
  int height() const { return shape_.extent.height; }
  int batch() const { return shape_.batch; }
  Pixel* data() { return pixels_.data(); }
  const Pixel* data() const { return pixels_.data(); }

  image_view<Pixel, memory_space> view() { return view_over(data()); }
  image_view<const Pixel, memory_space> view() const { return view_over(data()); }
  operator image_view<Pixel, memory_space>() { return view(); }
  operator image_view<const Pixel, memory_space>() const { return view(); }

  /// A pixel of an image in host memory. Unchecked.
  Pixel& operator()(int x, int y, int index = 0)
    requires std::same_as<memory_space, host_space>
  {
    return view()(x, y, index);
  }
  const Pixel& operator()(int x, int y, int index = 0) const
    requires std::same_as<memory_space, host_space>
  {
    return view()(x, y, index);
  }

  /// Waits for the backend, and returns a copy in host memory.
  image<Pixel> to_host() const {
    image<Pixel> result{cpu_backend{}, shape_};
    saccade::copy(pixels_.backend(), *this, result);
    pixels_.backend().synchronize();
    return result;
  }

  static std::int64_t pixels_in(saccade::shape<Pixel> form) {
    require_valid(form.extent, form.batch);
    return form.extent.area() * form.batch;
  }

 private:
  template <class T>
  image_view<T, memory_space> view_over(T* pixels) const {
    const std::int64_t pitch = width() * detail::bytes_of<Pixel>;
    return {pixels, extent(), pitch, batch(), pitch * height()};
  }

  buffer<Pixel, Backend> pixels_;
  saccade::shape<Pixel> shape_;
};

template <class Pixel, backend Backend>
image<Pixel, Backend> make_image(const Backend& backend, extent size, int batch = 1) {
  return {backend, shape<Pixel>{size, batch}};
}

/// Images in host memory that `backend` copies to and from without waiting.
template <class Pixel, backend Backend>
image<Pixel> make_pinned_image(const Backend& backend, extent size, int batch = 1) {
  return {make_pinned_buffer<Pixel>(backend, image<Pixel>::pixels_in({size, batch})), shape<Pixel>{size, batch}};
}

/// Copies an image or a view of one to a new image, and waits for the copy.
template <backend Backend, viewable Source>
auto upload(const Backend& backend, const Source& source) {
  image result{backend, source.shape()};
  saccade::copy(backend, source, result);
  backend.synchronize();
  return result;
}

/// The part of an algorithm's scratch that an input of this size needs.
template <class Pixel, class Backend>
image_view<Pixel, space_of<Backend>> scratch_for(image<Pixel, Backend>& scratch, const auto& input) {
  return scratch.view().region({0, 0, input.width(), input.height()}).images(0, input.batch());
}

}  // namespace saccade
