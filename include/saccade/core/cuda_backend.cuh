// The CUDA backend: a stream, and the kernels that run tasks on it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "saccade/core/backend.hpp"
#include "saccade/core/block_team.cuh"
#include "saccade/core/cuda_graph.cuh"
#include "saccade/core/detail/cuda/device.cuh"
#include "saccade/core/detail/cuda/launch.cuh"
#include "saccade/core/overflow.hpp"

namespace saccade {
namespace detail {
inline namespace SACCADE_DETAIL_TARGET {

/// One thread takes one x, and strides over y where that exceeds the largest grid.
template <class Task>
__global__ void for_each_kernel(const grid cells, const __grid_constant__ Task task) {
  await_earlier_kernels();
  const auto x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (x >= cells.x) return;
  const auto row_stride = static_cast<int>(gridDim.y * blockDim.y);
  for (auto y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y); y < cells.y; y += row_stride) {
    task(x, y, static_cast<int>(blockIdx.z));
  }
}

#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
inline constexpr int most_resident_teams = 32;
#else
inline constexpr int most_resident_teams = 16;  // What every multiprocessor holds.
#endif

template <class Task>
inline constexpr int resident_teams = 0;
template <class Task>
  requires requires { Task::resident_teams; }
inline constexpr int resident_teams<Task> = min(int{Task::resident_teams}, most_resident_teams);

/// One block is one team.
template <class Task>
__global__ void __launch_bounds__(Task::team_size, resident_teams<Task>)
    for_each_team_kernel(const __grid_constant__ Task task) {
  await_earlier_kernels();
  const block_team<Task::team_size> team;
  if constexpr (has_scratch<Task>) {
    __shared__ cub::Uninitialized<typename Task::scratch> scratch;
    task(team, static_cast<int>(blockIdx.x), scratch.Alias());
  } else {
    task(team, static_cast<int>(blockIdx.x));
  }
}

template <class = void>
__global__ void empty_kernel() {}

}  // namespace SACCADE_DETAIL_TARGET
}  // namespace detail

/// What is borrowed must outlive everything made with the backend.
struct cuda_options {
  std::optional<int> device{};           ///< The current one, if none is named.
  std::optional<cudaStream_t> stream{};  ///< Of that device. Without one, the backend makes its own.
  /// Gives device memory in place of cudaMalloc, ready for any stream.
  std::pmr::memory_resource* memory = nullptr;
  std::pmr::memory_resource* pinned_memory = nullptr;  ///< Likewise, in place of cudaMallocHost.
};

inline namespace SACCADE_DETAIL_TARGET {

/// Enqueues every call on one stream of one device, whichever device is current. Copies share the stream.
class cuda_backend {
 public:
  using memory_space = device_space;

  /// Throws `cuda_error`, saying why, if the device cannot run this program's kernels.
  explicit cuda_backend(const cuda_options& options)
      : device_(options.device ? *options.device : detail::current_device()),
        memory_(options.memory),
        pinned_memory_(options.pinned_memory) {
    require_between("the device", device_, 0, device_count() - 1);
    const detail::device_scope scope{device_};
    detail::check(device_status(), "find a GPU that runs this program");
    detail::check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device_),
                  "read the device's properties");
    stream_ = std::make_shared<detail::work_stream>(device_, options.stream);
  }
  cuda_backend() : cuda_backend(cuda_options{}) {}
  explicit cuda_backend(cudaStream_t stream) : cuda_backend(cuda_options{.stream = stream}) {}
  explicit cuda_backend(int) = delete;  // A device is named as {.device = 0}.

  /// Throws `cuda_error` if there is no GPU.
  static int device_count() {
    int count = 0;
    detail::check(cudaGetDeviceCount(&count), "find a GPU");
    return count;
  }

  /// Whether a GPU answers and can run this program's kernels.
  static bool available() {
    const bool usable = device_status() == cudaSuccess;
    if (!usable) cudaGetLastError();
    return usable;
  }

  int device() const { return device_; }
  /// For the user's own kernels. Ask for it where they are launched: once it has been asked for outside a capture,
  /// other threads must keep off CUDA's default stream while this backend captures.
  cudaStream_t stream() const { return stream_->lend(); }
  /// The same for one launch, with no such consequence. The handle must not be kept.
  cudaStream_t launch_stream() const { return stream_->current(); }
  int multiprocessors() const { return multiprocessors_; }

  std::string name() const {
    cudaDeviceProp properties{};
    detail::check(cudaGetDeviceProperties(&properties, device_), "read the device's properties");
    return std::string("cuda (") + properties.name + ")";
  }

  /// Waits for everything enqueued so far. Throws `capacity_error` if some of it has had to drop a result.
  void synchronize() const {
    const detail::device_scope scope{device_};
    detail::check(cudaStreamSynchronize(launch_stream()), "finish the work on a stream");
    overflows_->report();
  }

  /// A backend with a stream of its own, whose work may overlap this one's.
  cuda_backend fork() const { return cuda_backend{cuda_options{device_, {}, memory_, pinned_memory_}}; }

  /// What `synchronize` looks at, here and in every copy.
  detail::overflow_watch& overflows() const { return *overflows_; }

  /// Makes what is enqueued here from now on wait for what `other` has enqueued so far. The host does not wait.
  void wait_for(const cuda_backend& other) const {
    if (other.launch_stream() == launch_stream() && other.device_ == device_) return;
    const detail::device_scope of_other{other.device_};
    cudaEvent_t event = nullptr;
    detail::check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
    const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owner{event, cudaEventDestroy};
    detail::check(cudaEventRecord(event, other.launch_stream()), "record an event");
    const detail::device_scope scope{device_};
    const auto wait = [&](cudaStream_t waiting) {
      detail::check(cudaStreamWaitEvent(waiting, event), "wait for an event");
    };
    if (other.capturing()) {
      stream_->enter_capture(wait);
    } else {
      wait(launch_stream());
    }
  }

  bool capturing() const {
    const detail::device_scope scope{device_};
    return detail::is_capturing(launch_stream());
  }

  /// Records what `work` enqueues, without running it. Arguments are frozen: see `parameter` for those that change.
  template <std::invocable Work>
  cuda_graph capture(Work&& work) const {
    return {stream_, std::forward<Work>(work)};
  }

  /// Zeroed device memory.
  detail::allocation allocate(std::size_t bytes) const {
    const detail::device_scope scope{device_};
    auto block = detail::allocate_for_device(memory_, cudaMalloc, cudaFree, bytes);
    if (bytes > 0) detail::check(cudaMemsetAsync(block.get(), 0, bytes, launch_stream()), "clear device memory");
    // Another stream may be the first to use it.
    detail::check(cudaStreamSynchronize(launch_stream()), "finish the work on a stream");
    return block;
  }

  /// Zeroed host memory that copies can reach without waiting.
  detail::allocation allocate_pinned(std::size_t bytes) const {
    const detail::device_scope scope{device_};
    auto block = detail::allocate_for_device(pinned_memory_, cudaMallocHost, cudaFreeHost, bytes);
    if (bytes > 0) std::memset(block.get(), 0, bytes);
    return block;
  }

  /// Where kernels find memory from `allocate_pinned`. On some systems that is not where the host does.
  template <class T>
  T* address_of_pinned(T* address) const {
    const detail::device_scope scope{device_};
    void* mapped = nullptr;
    if (address != nullptr) detail::check(cudaHostGetDevicePointer(&mapped, address, 0), "reach pinned memory");
    return static_cast<T*>(mapped);
  }

  void copy(const detail::transfer& job) const {
    if (job.row_bytes == 0 || job.rows == 0) return;
    const detail::device_scope scope{device_};
    detail::check(job.rows == 1
                      ? cudaMemcpyAsync(job.target, job.source, job.row_bytes, cudaMemcpyDefault, launch_stream())
                      : cudaMemcpy2DAsync(job.target, job.target_pitch, job.source, job.source_pitch, job.row_bytes,
                                          job.rows, cudaMemcpyDefault, launch_stream()),
                  "copy memory");
  }

  /// Calls task(x, y, z) for every cell. There may be `max_batch` cells along z.
  template <class Task>
  void for_each(grid cells, const Task& task) const {
    constexpr int threads = 256;
    constexpr int most_blocks = 65535;
    const int across = cells.y < 8 ? threads : 32;
    const int down = threads / across;
    detail::launch(*this, detail::for_each_kernel<Task>,
                   {divide_up(cells.x, across), min(divide_up(cells.y, down), most_blocks), cells.z}, {across, down},
                   cells, task);
  }

  /// Calls task(team, index) for every index below `count`.
  template <class Task>
  void for_each_team(int count, const Task& task) const {
    detail::launch(*this, detail::for_each_team_kernel<Task>, {count}, {Task::team_size}, task);
  }

 private:
  static cudaError_t device_status() {
    cudaFuncAttributes attributes{};
    return cudaFuncGetAttributes(&attributes, detail::empty_kernel<>);
  }

  int device_;
  std::pmr::memory_resource* memory_;
  std::pmr::memory_resource* pinned_memory_;
  std::shared_ptr<detail::work_stream> stream_;
  std::shared_ptr<detail::overflow_watch> overflows_ = std::make_shared<detail::overflow_watch>();
  int multiprocessors_ = 0;
};

}  // namespace SACCADE_DETAIL_TARGET
}  // namespace saccade
