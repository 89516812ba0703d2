// Every container gives the edges that the library's own images give, in place, and says why if it cannot.
#include <numeric>

#include "saccade/edges.hpp"
#include "saccade/interop/dlpack.hpp"
#include "saccade/interop/mdspan.hpp"
#include "support/backend.hpp"
#include "support/images.hpp"
#ifdef SACCADE_HAS_OPENCV
#include "support/opencv.hpp"
#endif
#if __has_include(<cuda/std/mdspan>)
#include <cuda/std/mdspan>
#endif
#if __has_include(<cuda/mdspan>)
#include <cuda/mdspan>
#endif
#ifdef __CUDACC__
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include "saccade/interop/thrust.hpp"
#endif

namespace {

constexpr DLDataType bytes{kDLUInt, 8, 1};

/// A tensor over memory of the test's backend.
struct described {
  void* data;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides{};
  DLDataType type = bytes;
  DLDevice device = sc::dlpack_device(test_backend{});
  std::uint64_t offset = 0;

  template <class Pixel = std::uint8_t>
  auto view() {
    return sc::tensor_view<Pixel>(test_backend{}, tensor());
  }
  DLTensor tensor() {
    const auto rank = static_cast<int>(shape.size());
    return {data, device, rank, type, shape.data(), strides.empty() ? nullptr : strides.data(), offset};
  }
};

/// Counts what it passes on to a backend's own allocation.
class counting_resource : public std::pmr::memory_resource {
 public:
  std::vector<sc::buffer<char, test_backend>> blocks;
  std::size_t outstanding = 0;
  std::size_t misalignment = 0;

 private:
  void* do_allocate(std::size_t size, std::size_t /*alignment*/) override {
    outstanding += size;
    return blocks.emplace_back(test_backend{}, size + misalignment).data() + misalignment;
  }
  void do_deallocate(void* /*address*/, std::size_t size, std::size_t /*alignment*/) override { outstanding -= size; }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

test_backend backend_using(std::pmr::memory_resource& memory) {
#ifdef __CUDACC__
  return test_backend{{.memory = &memory}};
#else
  return {.memory = &memory};
#endif
}

grey_image edges_in(const test_backend& backend, sc::image_view<const std::uint8_t, test_space> source) {
  sc::image edges{backend, source.shape()};
  sc::canny canny{backend, source.shape()};
  run(backend, [&] { canny(source, edges); });
  return edges.to_host();
}

}  // namespace

TEST_CASE("A tensor with any offset and gaps is viewed in place", "[interop]") {
  const test_backend backend;
  const auto seed = GENERATE(range<std::uint64_t>(0, 20));
  sc::random_sequence random{seed, 0, 0};
  const grey_image whole = random_image({90, 60}, seed);
  auto memory = sc::upload(backend, whole);
  const sc::rectangle part{random.below(30), random.below(10), 1 + random.below(60), 1 + random.below(20)};
  described slices{memory.data(), {2, part.height, part.width}, {90 * 30, 90, 1}};
  slices.offset = static_cast<unsigned>(90 * part.y + part.x);
  const auto seen = sc::upload(backend, slices.view<const std::uint8_t>()).to_host();
  CHECK(slices.view().data() == memory.data() + slices.offset);
  CHECK(differences(seen.view().images(0), whole.view().region(part)) == 0);
  CHECK(differences(seen.view().images(1), whole.view().region({part.x, part.y + 30, part.width, part.height})) == 0);
}

TEST_CASE("A tensor that does not suit says why", "[interop]") {
  auto memory = sc::make_buffer<float>(test_backend{}, 100);
  void* const data = memory.data();
  CHECK(described{data, {4, 5, 3}}.view<sc::colour<std::uint8_t>>().extent() == sc::extent{5, 4});
  CHECK(described{data, {1, 7}, {-3, 1}}.view().pitch() == 7);
  CHECK(described{nullptr, {0, 7}}.view().empty());
  CHECK(sc::tensor_span<float>(test_backend{}, described{data, {9}, {}, {kDLFloat, 32, 1}}.tensor()).size() == 9);

  CHECK_THROWS_WITH((described{data, {4, 5}}.view<float>()), mentions("uint8") && mentions("float32"));
  CHECK_THROWS_WITH((described{data, {4, 5}, {}, {kDLBfloat, 16, 1}}.view<float>()), mentions("bfloat16"));
  CHECK_THROWS_WITH((described{data, {4, 5}, {1, 4}}.view()), mentions("along a row") && mentions("contiguous"));
  CHECK_THROWS_WITH((described{data, {4, 5}, {-5, 1}}.view()), mentions("between rows"));
  CHECK_THROWS_WITH((described{data, {2, 4, 5}, {0, 5, 1}}.view()), mentions("between images"));
  CHECK_THROWS_WITH((described{data, {20}}.view()), mentions("(20)"));
  CHECK_THROWS_WITH((described{data, {3, 4, 5}}.view<sc::colour<std::uint8_t>>()), mentions("(height, width, 3)"));
  CHECK_THROWS_WITH((described{data, {4, INT64_MAX}}.view()), mentions("width"));
  CHECK_THROWS_WITH((described{data, {4, 5}, {}, bytes, {kDLCUDA, 99}}.view()), mentions("GPU 99"));
  CHECK_THROWS_WITH(
      (described{data, {4, 5}, {}, {kDLFloat, 32, 1}, sc::dlpack_device(test_backend{}), 2}.view<float>()),
      mentions("misaligned"));
}

TEST_CASE("A versioned tensor owns its images, and its version and flags are heeded", "[interop]") {
  const grey_image source = random_image({70, 50}, 1);
  counting_resource memory;
  const test_backend backend = backend_using(memory);
  sc::versioned_tensor* const tensor = sc::to_versioned_dlpack(sc::upload(backend, source));
  CHECK(tensor->version.major == 1);
  CHECK(tensor->flags == 0);
  CHECK(differences(sc::upload(test_backend{}, sc::tensor_view<std::uint8_t>(backend, *tensor)).to_host(), source) ==
        0);

  tensor->flags = sc::dlpack_read_only;
  CHECK(sc::tensor_view<const std::uint8_t>(backend, *tensor).data() == tensor->dl_tensor.data);
  CHECK_THROWS_WITH(sc::tensor_view<std::uint8_t>(backend, *tensor), mentions("read-only"));
  described row{tensor->dl_tensor.data, {70}};
  tensor->dl_tensor = row.tensor();
  CHECK(sc::tensor_span<const std::uint8_t>(backend, *tensor).size() == 70);
  CHECK_THROWS_WITH(sc::tensor_span<std::uint8_t>(backend, *tensor), mentions("read-only"));

  tensor->version.major = 2;
  CHECK_THROWS_WITH(sc::tensor_view<const std::uint8_t>(backend, *tensor), mentions("major version"));
  tensor->deleter(tensor);
  CHECK(memory.outstanding == 0);
}

TEST_CASE("All memory comes from the user's resource, and goes back, also by way of a tensor", "[interop]") {
  const grey_image source = random_image({70, 50}, 1);
  const grey_image expected = edges_in(test_backend{}, sc::upload(test_backend{}, source));
  counting_resource memory;
  const test_backend backend = backend_using(memory).fork();
  DLManagedTensor* const tensor = sc::to_dlpack(sc::upload(backend, source));
  const auto view = sc::tensor_view<std::uint8_t>(backend, tensor->dl_tensor);
  CHECK(static_cast<void*>(view.data()) == memory.blocks.at(0).data());
  CHECK(differences(edges_in(backend, view), expected) == 0);
  CHECK(memory.blocks.size() > 3);
  CHECK(memory.outstanding == 70 * 50);
  tensor->deleter(tensor);
  CHECK(memory.outstanding == 0);

  memory.misalignment = 8;
  CHECK(reinterpret_cast<std::uintptr_t>(sc::make_buffer<int>(backend, 1).data()) % 64 == 0);
  CHECK(differences(edges_in(backend, sc::upload(backend, source)), expected) == 0);
  CHECK(memory.outstanding == 0);
}

#ifdef SACCADE_HAS_OPENCV
TEST_CASE("A region of one of OpenCV's matrices is viewed in place", "[interop]") {
  const test_backend backend;
  const grey_image source = random_image({90, 60}, 2);
  auto memory = sc::upload(backend, source);
#ifdef __CUDACC__
  const auto view = sc::device_view<std::uint8_t>(as_gpu_mat(memory)(cv::Rect{3, 5, 61, 40}));
#else
  const auto view = sc::host_view<std::uint8_t>(as_mat(memory)(cv::Rect{3, 5, 61, 40}));
#endif
  CHECK(view.data() == memory.data() + 5 * 90 + 3);
  CHECK(differences(edges_in(backend, view), opencv_canny(source.view().region({3, 5, 61, 40}), {})) == 0);

  const cv::Mat stack{std::vector{2, 4, 5}, CV_32FC3};
  CHECK(sc::host_view<sc::colour<float>>(stack).batch() == 2);
  CHECK_THROWS_WITH(sc::host_view<float>(stack), mentions("CV_32FC3") && mentions("CV_32FC1"));
  CHECK_THROWS_WITH(sc::host_view<float>(cv::Mat{}), mentions("empty"));
  CHECK_THROWS_WITH(sc::host_view<float>(cv::Mat(2, 2, CV_32FC1)), mentions("temporary"));
  CHECK_THROWS_WITH(as_mat(sc::host_view<sc::colour<float>>(stack)), mentions("batch"));
}
#endif

#if __has_include(<cuda/std/mdspan>)
TEST_CASE("An mdspan is viewed in place", "[interop]") {
  using sides = cuda::std::dextents<int, 2>;
  std::vector<float> numbers(60);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  const cuda::std::mdspan stack{numbers.data(), 4, 5, 3};
  CHECK(sc::host_view(stack)(2, 1, 3) == stack(3, 1, 2));
  CHECK(sc::host_view<sc::colour<float>>(stack)(1, 3)[2] == stack(3, 1, 2));
  CHECK(sc::host_span(cuda::std::mdspan{numbers.data(), 60})[7] == 7);
  const cuda::std::mdspan<float, sides, cuda::std::layout_left> by_columns{numbers.data(), 6, 10};
  CHECK_THROWS_WITH(sc::host_view(by_columns), mentions("along a row"));
#ifdef __CUDACC__
  auto memory = sc::upload(test_backend{}, numbers);
  const cuda::std::mdspan on_gpu{memory.data(), 6, 10};
  CHECK(sc::upload(test_backend{}, sc::device_view(on_gpu)).to_host()(3, 2) == 23);
  CHECK_THROWS_WITH(sc::host_view(on_gpu), mentions("use device_view"));
  CHECK_THROWS_WITH(sc::device_view(stack), mentions("use host_view"));
#endif
}

namespace {

using plain_accessor = cuda::std::default_accessor<float>;

struct doubling_accessor : plain_accessor {
  using reference = float;
  SACCADE_HOST_DEVICE static float access(const float* data, std::size_t k) { return 2 * data[k]; }
};

struct shifting_accessor : plain_accessor {
  std::size_t shift = 1;
  SACCADE_HOST_DEVICE float& access(float* data, std::size_t k) const { return data[k + shift]; }
};

struct skipping_accessor : plain_accessor {
  using offset_policy = skipping_accessor;
  SACCADE_HOST_DEVICE static float& access(float* data, std::size_t k) { return data[2 * k]; }
  SACCADE_HOST_DEVICE static float* offset(float* data, std::size_t k) { return data + 2 * k; }
};

template <class Accessor>
using accessed_by = cuda::std::mdspan<float, cuda::std::extents<int, 2, 3>, cuda::std::layout_right, Accessor>;

}  // namespace

TEST_CASE("An mdspan is viewed only if its accessor does no more than index a pointer", "[interop]") {
  alignas(16) std::array<float, 12> numbers{0, 1, 2, 3, 4, 5};
  // None of these gives the 1 that a view would.
  CHECK(doubling_accessor::access(numbers.data(), 1) == 2);
  CHECK(shifting_accessor{}.access(numbers.data(), 1) == 2);
  CHECK(skipping_accessor::access(numbers.data(), 1) == 2);
  STATIC_REQUIRE_FALSE(sc::detail::only_indexes<doubling_accessor>);
  STATIC_REQUIRE_FALSE(sc::detail::only_indexes<shifting_accessor>);
  CHECK_THROWS_WITH(sc::host_view(accessed_by<skipping_accessor>{numbers.data()}), mentions("accessor"));
  CHECK(sc::host_view(accessed_by<plain_accessor>{numbers.data()})(2, 1) == 5);
#if CCCL_VERSION >= 3000000
  CHECK(sc::host_view(accessed_by<cuda::std::aligned_accessor<float, 16>>{numbers.data()})(2, 1) == 5);
  CHECK(sc::host_view(accessed_by<cuda::restrict_accessor<plain_accessor>>{numbers.data()})(2, 1) == 5);
#endif
#if CCCL_VERSION >= 3001000
  CHECK(sc::host_view(accessed_by<cuda::host_accessor<plain_accessor>>{numbers.data()})(2, 1) == 5);
  STATIC_REQUIRE(sc::detail::only_indexes<cuda::device_accessor<plain_accessor>>);
  STATIC_REQUIRE(sc::detail::only_indexes<cuda::managed_accessor<plain_accessor>>);
#endif
}
#endif

#ifdef __CUDACC__
TEST_CASE("Thrust's vectors and allocators serve a backend on the user's stream", "[interop]") {
  const grey_image source = random_image({70, 50}, 3);
  const grey_image expected = edges_in(test_backend{}, sc::upload(test_backend{}, source));
  const thrust::host_vector<std::uint8_t> on_host{source.data(), source.data() + 3500};
  const thrust::device_vector<std::uint8_t> on_gpu = on_host;
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  sc::allocator_resource<thrust::device_allocator<char>> memory;
  const sc::cuda_backend gpu{{.device = 0, .stream = stream, .memory = &memory}};
  CHECK(gpu.stream() == stream);
  CHECK(differences(edges_in(gpu, sc::device_view(on_gpu, {70, 50})), expected) == 0);
  CHECK(differences(sc::host_view(on_host, {70, 50}), source) == 0);
  CHECK_THROWS_WITH(sc::device_view(on_gpu, {70, 51}), mentions("the vector's size"));
  CHECK_THROWS_WITH(sc::cuda_backend{{.device = sc::cuda_backend::device_count()}}, mentions("the device"));
  CHECK(cudaStreamDestroy(stream) == cudaSuccess);
}
#endif
