// Gives a pipeline to Python. It works on NumPy's, PyTorch's and CuPy's own memory, and on their streams.
#include <pybind11/stl.h>

#include "matte_edges.hpp"
#include "tensors.hpp"

namespace py = pybind11;
namespace sc = saccade;
using namespace py::literals;

namespace {

template <sc::backend Backend>
class edge_finder {
 public:
  /// `shape` is (height, width) or (batch, height, width).
  edge_finder(const Backend& backend, const std::vector<int>& shape, std::uint8_t limit, sc::edge_thresholds levels)
      : backend_(backend), pipeline_(backend, shape_from(shape), limit, levels) {}

  /// Binds all but the constructor.
  static auto bind(const py::module_& scope, const char* name) {
    py::class_<edge_finder> binding{scope, name};
    examples::lent_images<std::uint8_t, Backend>::bind(binding);
    return binding.def("__call__", &edge_finder::find_into, "frames"_a, "out"_a, "Writes 255 at edges and 0 elsewhere.")
        .def("__call__", &edge_finder::find, "frames"_a, "Allocates the result, as (batch, height, width).");
  }

 private:
  using input = examples::borrowed_images<const std::uint8_t, Backend>;
  using output = examples::borrowed_images<std::uint8_t, Backend>;

  void find_into(const py::object& frames, const py::object& edges) {
    const input source{backend_, frames};
    const output target{backend_, edges};
    pipeline_(source.view(), target.view());
  }

  auto find(const py::object& frames) {
    const input source{backend_, frames};
    sc::image edges{backend_, source.view().shape()};
    pipeline_(source.view(), edges.view());
    return examples::lent_images{std::move(edges)};
  }

  static sc::shape<std::uint8_t> shape_from(const std::vector<int>& sides) {
    if (sides.size() == 2) return {{sides[1], sides[0]}};
    if (sides.size() == 3 && sides[2] <= 4) throw py::value_error("the frames must be grey, with no axis of channels");
    if (sides.size() == 3) return {{sides[2], sides[1]}, sides[0]};
    throw py::value_error("the shape must be (height, width) or (batch, height, width)");
  }

  Backend backend_;
  examples::matte_edges<Backend> pipeline_;
};

}  // namespace

PYBIND11_MODULE(matte_edges, scope) {
  scope.doc() = "Canny's edges in 8-bit frames, after clipping their highlights.";

  const auto on_cpu = [](const std::vector<int>& shape, std::uint8_t limit, double low, double high) {
    return edge_finder{sc::cpu_backend{}, shape, limit, {low, high}};
  };
  edge_finder<sc::cpu_backend>::bind(scope, "OnCpu")
      .def(py::init(on_cpu), "shape"_a, py::kw_only(), "limit"_a = 200, "low"_a = 50, "high"_a = 150);

#ifdef __CUDACC__
  const auto on_gpu = [](const std::vector<int>& shape, std::uintptr_t stream, std::optional<int> device,
                         std::uint8_t limit, double low, double high) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python's libraries give a stream as a number
    const sc::cuda_backend gpu{{.device = device, .stream = reinterpret_cast<cudaStream_t>(stream)}};
    return edge_finder{gpu, shape, limit, {low, high}};
  };
  edge_finder<sc::cuda_backend>::bind(scope, "OnGpu")
      .def(py::init(on_gpu), "shape"_a, py::kw_only(), "stream"_a = 0, "device"_a = py::none(), "limit"_a = 200,
           "low"_a = 50, "high"_a = 150);
#endif
}
