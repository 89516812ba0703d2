// DLPack, through which PyTorch, CuPy, NumPy and JAX share their arrays. Nothing is copied either way.
#pragma once

#include <dlpack/dlpack.h>

#include <array>

#include "saccade/core/image.hpp"
#include "saccade/interop/strided.hpp"

namespace saccade {
namespace detail {

inline std::string describe(DLDataType type) {
  constexpr std::array kinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  if (type.code >= kinds.size()) return "of the code " + describe(type.code);
  return kinds[type.code] + (type.code == 6 ? "" : describe(type.bits)) +
         (type.lanes == 1 ? "" : 'x' + describe(type.lanes));
}

inline std::string describe(DLDevice device) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return "the host's";
  if (device.device_type == kDLCUDA) return "that of GPU " + describe(device.device_id);
  if (device.device_type == kDLCUDAManaged) return "managed";
  return "of the device type " + describe(static_cast<int>(device.device_type));
}

template <class Sample, auto Integer = std::is_signed_v<Sample> ? kDLInt : kDLUInt>
inline constexpr DLDataType dlpack_type{std::floating_point<Sample> ? kDLFloat : Integer, 8 * sizeof(Sample), 1};

/// The tensor's first sample, once its type and place have been checked.
template <class Sample>
Sample* samples_of(const DLTensor& tensor, DLDevice wanted) {
  if (const std::string name = sample_name<std::remove_const_t<Sample>>(); describe(tensor.dtype) != name) {
    reject("the tensor's type", describe(tensor.dtype), name);
  }
  if (tensor.device.device_type != kDLCUDAManaged && describe(tensor.device) != describe(wanted)) {
    reject("the tensor's memory", describe(tensor.device), describe(wanted));
  }
  return reinterpret_cast<Sample*>(static_cast<char*>(tensor.data) + tensor.byte_offset);
}

inline strided_layout layout_of(const DLTensor& tensor) {
  require_between("the tensor's number of axes", tensor.ndim, 0, 64);
  std::vector<strided_axis> axes(static_cast<std::size_t>(tensor.ndim));
  // Unsigned, so that absurd sizes wrap around on their way to being refused.
  const std::uint64_t bytes = tensor.dtype.bits / 8U;
  std::uint64_t packed = 1;
  for (std::size_t k = axes.size(); k-- > 0;) {
    const std::uint64_t stride = tensor.strides != nullptr ? static_cast<std::uint64_t>(tensor.strides[k]) : packed;
    axes[k] = {tensor.shape[k], static_cast<std::int64_t>(stride * bytes)};
    packed *= static_cast<std::uint64_t>(tensor.shape[k]);
  }
  return strided_layout{std::move(axes)};
}

}  // namespace detail

/// Where the backend's memory is.
template <backend Backend>
DLDevice dlpack_device(const Backend& backend) {
  if constexpr (std::same_as<space_of<Backend>, host_space>) {
    return {kDLCPU, 0};
  } else {
    return {kDLCUDA, backend.device()};
  }
}

/// Views a tensor of ([batch,] height, width), and then channels if `Pixel` is a `colour`. Throws if its type, shape or
/// strides do not suit, or if it is not in the memory of the backend's device.
template <class Pixel, backend Backend>
image_view<Pixel, space_of<Backend>> tensor_view(const Backend& backend, const DLTensor& tensor) {
  using sample = detail::const_like<detail::sample_of<std::remove_const_t<Pixel>>, Pixel>;
  auto* const samples = detail::samples_of<sample>(tensor, dlpack_device(backend));
  return detail::layout_of(tensor).image_at<Pixel, space_of<Backend>>(samples);
}

/// The same for one axis with no gaps, such as a list of times.
template <class T, backend Backend>
span<T, space_of<Backend>> tensor_span(const Backend& backend, const DLTensor& tensor) {
  T* const elements = detail::samples_of<T>(tensor, dlpack_device(backend));
  return detail::layout_of(tensor).span_at<space_of<Backend>>(elements);
}

/// Gives the images to a tensor of (batch, height, width), and then channels for a `colour`. Its receiver must call its
/// `deleter`, and must order its own work after the backend's.
template <class Pixel, backend Backend>
DLManagedTensor* to_dlpack(image<Pixel, Backend>&& images) {
  using sample = detail::sample_of<Pixel>;
  static_assert(std::is_arithmetic_v<sample> && !std::same_as<sample, bool>,
                "saccade: a tensor's elements are numbers");
  struct owner {
    image<Pixel, Backend> images;
    std::array<std::int64_t, 4> shape{images.batch(), images.height(), images.width(),
                                      detail::pixel_traits<Pixel>::channels};
    std::array<std::int64_t, 4> strides{shape[1] * shape[2] * shape[3], shape[2] * shape[3], shape[3], 1};
    DLManagedTensor managed{};
  };
  auto* const own = new owner{std::move(images)};
  own->managed = {{own->images.data(), dlpack_device(own->images.backend()), detail::is_colour<Pixel> ? 4 : 3,
                   detail::dlpack_type<sample>, own->shape.data(), own->strides.data(), 0},
                  own,
                  [](DLManagedTensor* self) { delete static_cast<owner*>(self->manager_ctx); }};
  return &own->managed;
}

}  // namespace saccade
