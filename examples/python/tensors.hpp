// Python's side of DLPack: capsules, and the stream that each side names to the other.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>
#include <utility>

#include "saccade/interop/dlpack.hpp"

namespace examples {

namespace py = pybind11;
namespace sc = saccade;

/// The protocol's name for the backend's stream: None on the CPU, and 1 for CUDA's default stream.
template <sc::backend Backend>
py::object stream_of(const Backend& backend) {
  if constexpr (requires { backend.stream(); }) {
    return py::int_(sc::max<std::uintptr_t>(reinterpret_cast<std::uintptr_t>(backend.stream()), 1));
  } else {
    return py::none();
  }
}

/// The name of a capsule that holds such a tensor. Whoever takes the tensor renames the capsule.
template <class Managed>
inline constexpr const char* capsule_name = std::same_as<Managed, DLManagedTensor> ? "dltensor" : "dltensor_versioned";

/// Null if the capsule holds another kind of tensor, or if that has been taken.
template <class Managed>
Managed* tensor_in(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, capsule_name<Managed>) == 0) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, capsule_name<Managed>));
}

/// A capsule that releases the tensor unless somebody takes it.
template <class Managed>
py::capsule capsule_of(Managed* tensor) {
  const auto release = [](PyObject* capsule) {
    if (auto* const left = tensor_in<Managed>(capsule)) left->deleter(left);
  };
  return py::capsule{tensor, capsule_name<Managed>, +release};
}

/// Another library's array, which has made the backend's stream wait for its pending work. Name a const `Pixel` to read
/// it. The capsule is never consumed, so it lets the array go by itself.
template <class Pixel, sc::backend Backend>
class borrowed_images {
 public:
  borrowed_images(const Backend& backend, const py::object& array)
      : capsule_(ask(backend, array)), view_(view_in(backend, capsule_)) {}

  auto view() const { return view_; }

 private:
  static py::object ask(const Backend& backend, const py::object& array) {
    if (!py::hasattr(array, "__dlpack__")) throw py::type_error("expected an array that has __dlpack__");
    // An array in host memory refuses any stream, which would hide the real mistake.
    const bool is_on_host = py::tuple{array.attr("__dlpack_device__")()}[0].cast<int>() == kDLCPU;
    const py::object stream = is_on_host ? py::none() : stream_of(backend);
    const py::object share = array.attr("__dlpack__");
    try {
      return share(py::arg("stream") = stream, py::arg("max_version") = py::make_tuple(sc::dlpack_major_version, 0));
    } catch (const py::error_already_set& error) {
      if (!error.matches(PyExc_TypeError)) throw;
    }
    return share(py::arg("stream") = stream);  // Its library is from before DLPack 1.
  }

  static auto view_in(const Backend& backend, const py::object& capsule) {
    if (const auto* const tensor = tensor_in<sc::versioned_tensor>(capsule.ptr())) {
      const auto view = sc::tensor_view<Pixel>(backend, *tensor);
      if (!std::is_const_v<Pixel> && (tensor->flags & sc::dlpack_copied) != 0) {
        throw py::buffer_error("the array shares only a copy of itself, so it cannot be written to");
      }
      return view;
    }
    if (const auto* const tensor = tensor_in<DLManagedTensor>(capsule.ptr())) {
      return sc::tensor_view<Pixel>(backend, tensor->dl_tensor);
    }
    throw py::type_error("the array's __dlpack__ gave no capsule with a tensor");
  }

  py::object capsule_;
  sc::image_view<Pixel, sc::space_of<Backend>> view_;
};

/// Images on their way to `numpy.from_dlpack` or `torch.from_dlpack`, which can take them once, and copy them until
/// then.
template <class Pixel, sc::backend Backend>
class lent_images {
 public:
  explicit lent_images(sc::image<Pixel, Backend> images) : backend_(images.backend()), images_(std::move(images)) {}

  static void bind(const py::handle& scope) {
    py::class_<lent_images>(scope, "Images")
        .def("__dlpack__", &lent_images::give, py::kw_only(), py::arg("stream") = py::none(),
             py::arg("max_version") = py::none(), py::arg("dl_device") = py::none(), py::arg("copy") = py::none())
        .def("__dlpack_device__", &lent_images::device);
  }

 private:
  using number_pair = std::pair<int, int>;

  number_pair device() const {
    const DLDevice place = sc::dlpack_device(backend_);
    return {place.device_type, place.device_id};
  }

  py::capsule give(std::optional<std::intptr_t> stream, std::optional<number_pair> max_version,
                   std::optional<number_pair> wanted_device, std::optional<bool> copy) {
    if (!images_) throw py::buffer_error("the images have been taken already");
    const bool is_versioned = max_version && std::cmp_greater_equal(max_version->first, sc::dlpack_major_version);
    if (wanted_device && *wanted_device != device()) {
      if (wanted_device->first != kDLCPU)
        throw py::buffer_error("the images can go only to their own device or the CPU");
      if (!copy.value_or(true)) throw py::buffer_error("the images cannot reach the CPU without a copy");
      return wrap(images_->to_host(), is_versioned, sc::dlpack_copied);
    }
    if (copy.value_or(false)) {
      auto duplicate = sc::upload(backend_, *images_);
      make_wait(stream);
      return wrap(std::move(duplicate), is_versioned, sc::dlpack_copied);
    }
    make_wait(stream);
    py::capsule capsule = wrap(std::move(*images_), is_versioned, 0);
    images_.reset();
    return capsule;
  }

  /// Orders the receiver's stream after the backend's. None is CUDA's default stream, and -1 asks for no order.
  void make_wait([[maybe_unused]] std::optional<std::intptr_t> stream) const {
    if constexpr (requires { backend_.stream(); }) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the protocol passes a stream as a number
      const auto handle = reinterpret_cast<decltype(backend_.stream())>(stream.value_or(1));
      if (stream != -1) Backend{{.device = backend_.device(), .stream = handle}}.wait_for(backend_);
    }
  }

  template <sc::backend Owner>
  static py::capsule wrap(sc::image<Pixel, Owner> images, bool is_versioned, std::uint64_t flags) {
    if (!is_versioned) return capsule_of(sc::to_dlpack(std::move(images)));
    sc::versioned_tensor* const tensor = sc::to_versioned_dlpack(std::move(images));
    tensor->flags = flags;
    return capsule_of(tensor);
  }

  Backend backend_;
  std::optional<sc::image<Pixel, Backend>> images_;
};

}  // namespace examples
