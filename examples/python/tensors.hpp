// Python's side of DLPack: capsules, and the stream that each side names to the other.
#pragma once

#include <pybind11/pybind11.h>

#include <optional>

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

/// Another library's array, which has made the backend's stream wait for its pending work. The capsule is never
/// consumed, so it lets the array go by itself.
class borrowed_tensor {
 public:
  borrowed_tensor(const sc::backend auto& backend, const py::object& array) {
    if (!py::hasattr(array, "__dlpack__")) throw py::type_error("expected an array that has __dlpack__");
    // An array in host memory refuses any stream, which would hide the real mistake.
    const bool is_on_host = py::tuple{array.attr("__dlpack_device__")()}[0].cast<int>() == kDLCPU;
    capsule_ = array.attr("__dlpack__")(py::arg("stream") = is_on_host ? py::none() : stream_of(backend));
  }

  operator const DLTensor&() const { return capsule_.get_pointer<DLManagedTensor>()->dl_tensor; }

 private:
  py::capsule capsule_;
};

/// Images on their way to `numpy.from_dlpack` or `torch.from_dlpack`, which can take them once.
template <class Pixel, sc::backend Backend>
class lent_images {
 public:
  explicit lent_images(sc::image<Pixel, Backend> images) : backend_(images.backend()), images_(std::move(images)) {}

  static void bind(const py::handle& scope) {
    py::class_<lent_images>(scope, "Images")
        .def("__dlpack__", &lent_images::give, py::kw_only(), py::arg("stream") = py::none())
        .def("__dlpack_device__", [](const lent_images& self) {
          const DLDevice device = sc::dlpack_device(self.backend_);
          return py::make_tuple(static_cast<int>(device.device_type), device.device_id);
        });
  }

 private:
  py::capsule give([[maybe_unused]] const py::object& stream) {
    if (!images_) throw py::buffer_error("the images have been taken already");
    if constexpr (requires { backend_.stream(); }) {
      const std::intptr_t receiver = stream.is_none() ? 1 : stream.cast<std::intptr_t>();
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the protocol passes a stream as a number, or -1 for none
      const auto handle = reinterpret_cast<decltype(backend_.stream())>(receiver);
      if (receiver != -1) Backend{{.device = backend_.device(), .stream = handle}}.wait_for(backend_);
    }
    auto* const tensor = sc::to_dlpack(std::move(*images_));
    images_.reset();
    return py::capsule{tensor, "dltensor", release_unless_taken};
  }

  /// Whoever takes the tensor renames its capsule.
  static void release_unless_taken(PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, "dltensor") == 0) return;
    auto* const tensor = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, "dltensor"));
    tensor->deleter(tensor);
  }

  Backend backend_;
  std::optional<sc::image<Pixel, Backend>> images_;
};

}  // namespace examples
