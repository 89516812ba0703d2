// Views of an mdspan: the standard library's, libcu++'s or Kokkos's. This header includes none of them.
#pragma once

#include "saccade/interop/detail/strided.hpp"
#ifdef __CUDACC__
#include "saccade/core/cuda_error.cuh"
#endif

namespace saccade {
namespace detail {

template <class T>
concept is_mdspan = requires(const T& array) {
  { array.data_handle() } -> std::convertible_to<typename T::element_type*>;
  array.is_strided();
};

/// A view reads memory itself. An accessor that computes its elements, or that has settings, would be left out.
template <class Accessor>
concept only_indexes =
    std::is_empty_v<Accessor> && std::same_as<typename Accessor::reference, typename Accessor::element_type&>;

template <is_mdspan Array>
strided_layout layout_of(const Array& array) {
  static_assert(
      only_indexes<typename Array::accessor_type>,
      "saccade: the mdspan's accessor does more than index a pointer, so copy its elements into a plain array");
  if (array.size() > 1 && array.accessor().offset(array.data_handle(), 1) != array.data_handle() + 1) {
    reject("the mdspan's accessor", "one with steps of its own", "one that only indexes a pointer");
  }
  if (!array.is_strided()) reject("the mdspan's layout", "not strided", "strided");
  std::vector<strided_axis> axes;
  for (std::size_t k = 0; k < Array::rank(); ++k) {
    axes.push_back({static_cast<std::int64_t>(array.extent(k)),
                    static_cast<std::int64_t>(array.stride(k)) * bytes_of<typename Array::element_type>});
  }
  return strided_layout{std::move(axes)};
}

inline namespace SACCADE_DETAIL_TARGET {

/// An mdspan does not say where its memory is. In a file that nvcc compiles, CUDA is asked.
template <class Space, is_mdspan Array>
auto* data_in(const Array& array) {
  typename Array::element_type* const data = array.data_handle();
#ifdef __CUDACC__
  cudaPointerAttributes place{};
  if (cudaPointerGetAttributes(&place, data) != cudaSuccess) cudaGetLastError();  // Without a GPU, all is the host's.
  if (std::same_as<Space, device_space> && place.devicePointer == nullptr && array.size() > 0) {
    reject("the mdspan's memory", "the host's", "the GPU's; use host_view");
  }
  if (std::same_as<Space, host_space> && place.type == cudaMemoryTypeDevice) {
    reject("the mdspan's memory", "the GPU's", "the host's; use device_view");
  }
#endif
  return data;
}

template <class Pixel, class Space, class Array>
auto view_of_mdspan(const Array& array) {
  using element = typename Array::element_type;
  using pixel = std::conditional_t<std::is_void_v<Pixel>, element, const_like<Pixel, element>>;
  using plain = std::remove_const_t<pixel>;
  static_assert(
      std::same_as<typename Array::value_type, plain> || std::same_as<typename Array::value_type, sample_of<plain>>,
      "saccade: the mdspan's elements are neither the pixels that were named nor their samples");
  return layout_of(array).template image_at<pixel, Space>(data_in<Space>(array));
}

}  // namespace SACCADE_DETAIL_TARGET
}  // namespace detail

inline namespace SACCADE_DETAIL_TARGET {

/// Views an mdspan of ([batch,] height, width). Name a `colour` as the `Pixel` if a last axis holds its channels.
/// Throws if the shape, the strides or the memory do not suit. Its accessor must do no more than index a pointer.
template <class Pixel = void, detail::is_mdspan Array>
auto host_view(const Array& array) {
  return detail::view_of_mdspan<Pixel, host_space>(array);
}
template <class Pixel = void, detail::is_mdspan Array>
auto device_view(const Array& array) {
  return detail::view_of_mdspan<Pixel, device_space>(array);
}

/// The same for one axis with no gaps, such as a list of times.
template <detail::is_mdspan Array>
auto host_span(const Array& array) {
  return detail::layout_of(array).template span_at<host_space>(detail::data_in<host_space>(array));
}
template <detail::is_mdspan Array>
auto device_span(const Array& array) {
  return detail::layout_of(array).template span_at<device_space>(detail::data_in<device_space>(array));
}

}  // namespace SACCADE_DETAIL_TARGET
}  // namespace saccade
