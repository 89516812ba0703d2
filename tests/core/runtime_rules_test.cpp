// What the backends owe to the program around them: its threads, streams, pools and errors.
#include <thread>

#include "saccade/particles.hpp"
#include "saccade/stencil.hpp"
#include "support/backend.hpp"
#include "support/images.hpp"

namespace {

/// After each collective call, every thread reads what its neighbour wrote before it.
template <int Size>
struct pass_notes {
  static constexpr int team_size = Size;
  using scratch = sc::array<int, 6 * Size>;
  int* faults;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& notes) const {
    int wrong = 0;
    for (int call = 0; call < 6; ++call) {
      const int own = call * Size + team.rank();
      volatile int delay = 0;
      while (delay < (team.rank() * 7 + call) % 5 * 50) delay = delay + 1;
      notes[own] = index + call + 1;
      if (call == 0) team.any(false);
      if (call == 1) team.scan(1);
      if (call == 2) team_sum(team, 1);
      if (call == 3) team_min(team, 1);
      if (call == 4) team_sum(team, 1.0);
      if (call == 5) team.sum_each(sc::array<int, 2>{});
      wrong += notes[call * Size + (team.rank() + team.size / 2 + 1) % team.size] == index + call + 1 ? 0 : 1;
    }
    wrong = team_sum(team, wrong);
    if (team.leads()) faults[index] = wrong;
  }
};

struct scale_and_offset {
  SACCADE_HOST_DEVICE float operator()(float value) const { return value * 1.1F + 0.3F; }
};

}  // namespace

TEST_CASE("every collective call of a team is a barrier", "[core]") {
  const test_backend backend;
  auto faults = sc::upload(backend, std::vector(200, -1));
  backend.for_each_team(100, pass_notes<32>{faults.data()});
  backend.for_each_team(100, pass_notes<256>{faults.data() + 100});
  CHECK(faults.to_host() == std::vector(200, 0));
}

TEST_CASE("a functor's floats round alike with every instruction set", "[core]") {
  const auto source = as_type<float>(random_image({128, 128}, 3), 0.37);
  const auto with = [&](sc::instruction_set instructions) {
    auto target = sc::make_image<float>(sc::cpu_backend{}, source.extent());
    sc::apply(sc::cpu_backend{1, instructions}, sc::pointwise(scale_and_offset{}), source, target);
    return target;
  };
  const auto plain = with(sc::instruction_set::baseline);
  CHECK(plain(5, 5) == Approx(source(5, 5) * 1.1 + 0.3));
  CHECK(differences(plain, with(sc::instruction_set::avx2)) == 0);
  CHECK(differences(plain, with(sc::instruction_set::avx512)) == 0);
}

#ifdef __CUDACC__
namespace {

struct write_number {
  int* target;
  int number;
  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const { *target = number; }
};

struct copy_number {
  const int* source;
  int* target;
  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const { *target = *source; }
};

/// Takes some tens of milliseconds.
struct write_late {
  int* target;
  int number;
  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
#ifdef __CUDA_ARCH__
    for (const auto start = clock64(); clock64() - start < 50'000'000;) continue;
#endif
    *target = number;
  }
};

/// A pool that frees nothing until it ends, and notes what it finds when memory comes back.
struct observant_pool : std::pmr::memory_resource {
  std::vector<std::unique_ptr<void, cudaError_t (*)(void*)>> blocks;
  const volatile int* watched = nullptr;
  int seen_at_release = -1;
  int device_at_release = -1;

  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    void* address = nullptr;
    if (cudaMalloc(&address, bytes) != cudaSuccess) throw std::bad_alloc{};
    return blocks.emplace_back(address, cudaFree).get();
  }
  void do_deallocate(void* /*address*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    cudaGetDevice(&device_at_release);
    if (watched != nullptr) seen_at_release = *watched;
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

struct unordered_stream {
  cudaStream_t handle = nullptr;
  unordered_stream() { cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking); }
  unordered_stream(const unordered_stream&) = delete;
  unordered_stream& operator=(const unordered_stream&) = delete;
  ~unordered_stream() { cudaStreamDestroy(handle); }
};

struct dust_grain {
  sc::vec2f position;
};

}  // namespace

TEST_CASE("a capture survives another thread's ordinary calls, on a fork too", "[core]") {
  const sc::cuda_backend gpu;
  const sc::cuda_backend beside = gpu.fork();
  auto numbers = sc::make_buffer<int>(gpu, 3);
  std::vector<cudaError_t> statuses;
  auto graph = gpu.capture([&] {
    gpu.for_each({}, write_number{numbers.data(), 1});
    beside.wait_for(gpu);
    beside.for_each({}, write_number{numbers.data() + 1, 2});
    std::thread{[&] {
      const int three = 3;
      void* block = nullptr;
      statuses = {cudaMemcpy(numbers.data() + 2, &three, sizeof three, cudaMemcpyHostToDevice), cudaMalloc(&block, 64),
                  cudaMemset(block, 0, 64), cudaStreamSynchronize(nullptr), cudaFree(block)};
      sc::make_buffer<int>(sc::cuda_backend{}, 10).to_host();
    }}.join();
    gpu.wait_for(beside);
  });
  CHECK(statuses == std::vector(5, cudaSuccess));
  CHECK(numbers.to_host() == std::vector{0, 0, 3});
  graph.replay();
  CHECK(numbers.to_host() == std::vector{1, 2, 3});
  CHECK_FALSE(beside.capturing());
}

TEST_CASE("a backend's work and its graphs stay in order with the default stream", "[core]") {
  const sc::cuda_backend gpu;
  const sc::cuda_backend by_default{cudaStreamLegacy};
  auto numbers = sc::make_buffer<int>(gpu, 2);
  const copy_number copy{numbers.data(), numbers.data() + 1};
  auto graph = gpu.capture([&] { gpu.for_each({}, copy); });

  by_default.for_each({}, write_late{numbers.data(), 5});
  gpu.for_each({}, copy);
  CHECK(numbers.to_host()[1] == 5);
  by_default.for_each({}, write_late{numbers.data(), 6});
  graph.replay();
  CHECK(numbers.to_host()[1] == 6);

  gpu.for_each({}, write_late{numbers.data(), 7});
  int seen = 0;
  cudaMemcpy(&seen, numbers.data(), sizeof seen, cudaMemcpyDeviceToHost);
  CHECK(seen == 7);
}

TEST_CASE("the user's own launches are captured, whenever they asked for the stream", "[core]") {
  const sc::cuda_backend gpu;
  auto number = sc::make_buffer<int>(gpu, 1);
  const bool asks_early = GENERATE(false, true);
  cudaStream_t kept = asks_early ? gpu.stream() : nullptr;
  auto graph = gpu.capture([&] { cudaMemsetAsync(number.data(), 1, sizeof(int), asks_early ? kept : gpu.stream()); });
  CHECK(number.to_host()[0] == 0);
  graph.replay();
  CHECK(number.to_host()[0] == 0x01010101);
}

TEST_CASE("a release to a pool waits for every stream, and spoils no capture", "[core]") {
  observant_pool pool;
  const unordered_stream busy_stream;
  const sc::cuda_backend busy{busy_stream.handle};
  const sc::cuda_backend pooled{{.memory = &pool}};
  const sc::cuda_backend gpu;
  auto flag = sc::make_pinned_buffer<int>(gpu, 1);
  auto number = sc::make_buffer<int>(gpu, 1);
  std::optional in_pool = sc::make_buffer<int>(pooled, 1);
  pool.watched = flag.data();
  const bool is_other_thread = GENERATE(true, false);

  busy.for_each({}, write_late{busy.address_of_pinned(flag.data()), 9});
  auto graph = gpu.capture([&] {
    gpu.for_each({}, write_number{number.data(), 1});
    const auto release = [&] { in_pool.reset(); };
    is_other_thread ? std::thread{release}.join() : release();
  });
  CHECK(pool.seen_at_release == 9);
  CHECK(pool.device_at_release == pooled.device());
  graph.replay();
  CHECK(number.to_host()[0] == 1);
}

TEST_CASE("a release to a pool that has taken all memory still waits, and spoils no capture", "[.exhausting]") {
  observant_pool pool;
  const unordered_stream busy_stream;
  const sc::cuda_backend busy{busy_stream.handle};
  const sc::cuda_backend gpu{{.memory = &pool}};
  auto flag = sc::make_pinned_buffer<int>(gpu, 1);
  std::optional in_pool = sc::make_buffer<int>(gpu, 1);
  pool.watched = flag.data();
  const write_late late{busy.address_of_pinned(flag.data()), 9};
  busy.for_each({}, write_late{late.target, 1});
  gpu.capture([] {});
  for (std::size_t bytes = std::size_t{1} << 34; bytes > 0; bytes /= 2) {
    for (void* block = nullptr; cudaMalloc(&block, bytes) == cudaSuccess;) pool.blocks.emplace_back(block, cudaFree);
  }
  busy.for_each({}, late);
  CHECK_NOTHROW(gpu.capture([&] { std::thread{[&] { in_pool.reset(); }}.join(); }));
  CHECK(pool.seen_at_release == 9);
}

TEST_CASE("an error that the user has handled is not thrown again", "[core]") {
  const sc::cuda_backend gpu;
  auto source = sc::make_particles<dust_grain>(gpu, 1000);
  auto target = sc::make_particles<dust_grain>(gpu, 1000);
  sc::cell_sorter sort{gpu, sc::mesh<2>{{64, 64}, sc::boundary::periodic}, 1000};
  void* huge = nullptr;
  REQUIRE(cudaMalloc(&huge, std::size_t{1} << 46) == cudaErrorMemoryAllocation);
  CHECK_NOTHROW(sort(source, target));
  CHECK_NOTHROW(gpu.synchronize());
}

TEST_CASE("selecting a device leaves a thread without a context as it was", "[core]") {
  const int last = sc::cuda_backend::device_count() - 1;
  const auto current = sc::detail::driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  CUcontext within = nullptr;
  CUcontext after = nullptr;
  int device = -1;
  std::thread{[&] {
    {
      const sc::detail::context_scope scope{last};
      current(&within);
      cudaGetDevice(&device);
      sc::make_buffer<int>(sc::cuda_backend{}, 1);
    }
    current(&after);
  }}.join();
  CHECK((within != nullptr && after == nullptr && device == last));
}

TEST_CASE("graphs and releases go to the backend's device, which with several GPUs is not the current one", "[core]") {
  const int last = sc::cuda_backend::device_count() - 1;
  observant_pool pool;
  {
    const sc::cuda_backend gpu{{.device = last, .stream = cudaStreamPerThread, .memory = &pool}};
    auto number = sc::make_buffer<int>(gpu, 1);
    auto graph = gpu.capture([&] { gpu.for_each({}, write_number{number.data(), 7}); });
    CHECK(number.to_host()[0] == 0);
    graph.replay();
    CHECK(number.to_host()[0] == 7);
  }
  CHECK(pool.device_at_release == last);
  CHECK(sc::cuda_backend{}.device() == 0);
}

TEST_CASE("kernels reach registered host memory, and pageable memory is refused", "[core]") {
  const sc::cuda_backend gpu;
  std::vector<int> numbers(4096);
  REQUIRE(cudaHostRegister(numbers.data(), numbers.size() * sizeof(int), cudaHostRegisterMapped) == cudaSuccess);
  gpu.for_each({}, write_number{gpu.address_of_pinned(&numbers[5]), 3});
  gpu.synchronize();
  CHECK(numbers[5] == 3);
  cudaHostUnregister(numbers.data());
  CHECK_THROWS_AS(gpu.address_of_pinned(numbers.data()), sc::cuda_error);
}
#endif
