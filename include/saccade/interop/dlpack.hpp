// DLPack, through which PyTorch, CuPy, NumPy and JAX share their arrays. Nothing is copied either way.
#pragma once

#include <dlpack/dlpack.h>

#include <array>

#include "saccade/core/image.hpp"
#include "saccade/interop/detail/strided.hpp"

namespace saccade {

/// DLPack 1's `DLManagedTensorVersioned`. An older `dlpack.h` lacks it, and then this has the same layout.
#ifdef DLPACK_MAJOR_VERSION
using versioned_tensor = DLManagedTensorVersioned;
#else
struct versioned_tensor {
  struct {
    std::uint32_t major;
    std::uint32_t minor;
  } version;
  void* manager_ctx;
  void (*deleter)(versioned_tensor*);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
#endif

/// The major version that is read and written. Another would lay a tensor out differently.
inline constexpr std::uint32_t dlpack_major_version = 1;

/// Among a `versioned_tensor`'s flags: its elements must not be written.
inline constexpr std::uint64_t dlpack_read_only = 1;
/// Among a `versioned_tensor`'s flags: it is a copy, so what is written to it does not reach the original.
inline constexpr std::uint64_t dlpack_copied = 2;

namespace detail {

inline std::string name_of(DLDataType type) {
  constexpr std::array kinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  if (type.code >= kinds.size()) return "of the code " + describe(type.code);
  return kinds[type.code] + (type.code == 6 ? "" : describe(type.bits)) +
         (type.lanes == 1 ? "" : 'x' + describe(type.lanes));
}

inline std::string name_of(DLDevice device) {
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
  if (const std::string name = sample_name<std::remove_const_t<Sample>>(); name_of(tensor.dtype) != name) {
    reject("the tensor's type", name_of(tensor.dtype), name);
  }
  if (tensor.device.device_type != kDLCUDAManaged && name_of(tensor.device) != name_of(wanted)) {
    reject("the tensor's memory", name_of(tensor.device), name_of(wanted));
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

/// What a versioned tensor describes, once it is known that it may be viewed as `Element`s.
template <class Element>
const DLTensor& contents_of(const versioned_tensor& tensor) {
  if (tensor.version.major != dlpack_major_version) {
    reject("the tensor's major version of DLPack", describe(tensor.version.major), describe(dlpack_major_version));
  }
  if (!std::is_const_v<Element> && (tensor.flags & dlpack_read_only) != 0)
    reject("the tensor", "read-only", "writable");
  return tensor.dl_tensor;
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

/// These also throw if the major version is unknown, or if the tensor is read-only and the elements are not const.
template <class Pixel, backend Backend>
image_view<Pixel, space_of<Backend>> tensor_view(const Backend& backend, const versioned_tensor& tensor) {
  return tensor_view<Pixel>(backend, detail::contents_of<Pixel>(tensor));
}
template <class T, backend Backend>
span<T, space_of<Backend>> tensor_span(const Backend& backend, const versioned_tensor& tensor) {
  return tensor_span<T>(backend, detail::contents_of<T>(tensor));
}

namespace detail {

/// A managed tensor of either kind that owns the images.
template <class Managed, class Pixel, backend Backend>
Managed* tensor_owning(image<Pixel, Backend>&& images) {
  using sample = sample_of<Pixel>;
  static_assert(std::is_arithmetic_v<sample> && !std::same_as<sample, bool>,
                "saccade: a tensor's elements are numbers");
  struct owner {
    image<Pixel, Backend> images;
    std::array<std::int64_t, 4> shape{images.batch(), images.height(), images.width(), pixel_traits<Pixel>::channels};
    std::array<std::int64_t, 4> strides{shape[1] * shape[2] * shape[3], shape[2] * shape[3], shape[3], 1};
    Managed managed{};
  };
  auto* const own = new owner{std::move(images)};
  own->managed.dl_tensor = {.data = own->images.data(),
                            .device = dlpack_device(own->images.backend()),
                            .ndim = is_colour<Pixel> ? 4 : 3,
                            .dtype = dlpack_type<sample>,
                            .shape = own->shape.data(),
                            .strides = own->strides.data(),
                            .byte_offset = 0};
  own->managed.manager_ctx = own;
  own->managed.deleter = [](Managed* self) { delete static_cast<owner*>(self->manager_ctx); };
  return &own->managed;
}

}  // namespace detail

/// Gives the images to a writable tensor of (batch, height, width), and then channels for a `colour`. Its receiver must
/// call its `deleter`, and must order its own work after the backend's.
template <class Pixel, backend Backend>
versioned_tensor* to_versioned_dlpack(image<Pixel, Backend>&& images) {
  auto* const tensor = detail::tensor_owning<versioned_tensor>(std::move(images));
  tensor->version = {dlpack_major_version, 0};
  return tensor;
}

/// The same for a receiver from before DLPack 1.
template <class Pixel, backend Backend>
DLManagedTensor* to_dlpack(image<Pixel, Backend>&& images) {
  return detail::tensor_owning<DLManagedTensor>(std::move(images));
}

}  // namespace saccade
