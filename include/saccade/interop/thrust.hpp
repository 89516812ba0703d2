// Views of Thrust's vectors, and its allocators as memory resources.
#pragma once

#include <thrust/detail/raw_pointer_cast.h>
#include <thrust/iterator/iterator_traits.h>

#include <memory_resource>

#include "saccade/core/views.hpp"

namespace saccade {
namespace detail {

template <class Vector>
concept thrust_vector = requires(Vector& vector) {
  typename Vector::allocator_type;
  thrust::raw_pointer_cast(vector.data());
};

/// A universal vector is in both memories: it belongs to the device's system, and yet gives plain references.
template <class Space, thrust_vector Vector>
auto span_of_vector(Vector& vector) {
  if constexpr (std::same_as<Space, host_space>) {
    static_assert(std::disjunction_v<std::is_reference<decltype(vector[0])>, gpu_memory_on_host<Vector>>);
  } else {
    using system = typename thrust::iterator_system<decltype(vector.begin())>::type;
    static_assert(
        std::disjunction_v<std::is_convertible<system, thrust::device_system_tag>, host_memory_on_gpu<Vector>>);
  }
  auto* const data = thrust::raw_pointer_cast(vector.data());
  return span<std::remove_pointer_t<decltype(data)>, Space>{data, static_cast<std::int64_t>(vector.size())};
}

template <class T, class Space>
image_view<T, Space> as_images(span<T, Space> pixels, extent size, int batch) {
  require_valid(size, batch);
  require_equal("the vector's size", pixels.size(), size.area() * batch);
  return checked_view<Space>(pixels.data(), size, 0, batch, 0);
}

}  // namespace detail

/// Views a host or universal vector, or a std::vector. A device vector does not compile.
template <detail::thrust_vector Vector>
auto host_span(Vector& vector) {
  return detail::span_of_vector<host_space>(vector);
}
/// Views a device or universal vector. A host vector does not compile.
template <detail::thrust_vector Vector>
auto device_span(Vector& vector) {
  return detail::span_of_vector<device_space>(vector);
}

/// The same as a batch of images with no gaps. Throws unless the vector has just so many pixels.
template <detail::thrust_vector Vector>
auto host_view(Vector& vector, extent size, int batch = 1) {
  return detail::as_images(host_span(vector), size, batch);
}
template <detail::thrust_vector Vector>
auto device_view(Vector& vector, extent size, int batch = 1) {
  return detail::as_images(device_span(vector), size, batch);
}

/// Makes a backend's `memory` of an allocator in Thrust's or the standard's style, such as a pool's.
template <class Allocator>
class allocator_resource : public std::pmr::memory_resource {
 public:
  explicit allocator_resource(Allocator allocator = {}) : allocator_(std::move(allocator)) {}

 private:
  using element = typename Allocator::value_type;
  using pointer = decltype(std::declval<Allocator&>().allocate(1));

  static std::size_t elements_in(std::size_t bytes) { return (bytes + sizeof(element) - 1) / sizeof(element); }

  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    return thrust::raw_pointer_cast(allocator_.allocate(elements_in(bytes)));
  }
  void do_deallocate(void* address, std::size_t bytes, std::size_t /*alignment*/) override {
    allocator_.deallocate(pointer{static_cast<element*>(address)}, elements_in(bytes));
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  Allocator allocator_;
};

}  // namespace saccade
