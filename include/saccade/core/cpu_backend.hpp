// The CPU backend: OpenMP threads, and vector instructions chosen at run time.
#pragma once

#include <cstring>
#include <string>
#include <utility>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "saccade/core/backend.hpp"
#include "saccade/core/detail/cpu/vectorise.hpp"
#include "saccade/core/team.hpp"

namespace saccade {

/// The CPU's stand-in for a CUDA graph, so that one source serves both backends. It keeps the work and calls it again.
template <class Work>
class cpu_graph {
 public:
  explicit cpu_graph(Work work) : work_(std::move(work)) {}
  void replay() { work_(); }

 private:
  Work work_;
};

/// Runs every call to its end before it returns. Functors must not throw.
struct cpu_backend {
  using memory_space = host_space;

  int threads = 0;                                         ///< At most this many; 0 leaves the choice to OpenMP.
  instruction_set instructions = instruction_set::avx512;  ///< The widest to use, if the processor has it.
  std::pmr::memory_resource* memory = nullptr;  ///< Used in place of `new`. It must outlive what is made with it.

  int thread_count() const {
    require_between("the number of threads", threads, 0, 4096);
#ifdef _OPENMP
    return threads > 0 ? threads : omp_get_max_threads();
#else
    return 1;
#endif
  }

  std::string name() const {
    return "cpu (" + describe(thread_count()) + (thread_count() == 1 ? " thread)" : " threads)");
  }

  static void synchronize() {}
  cpu_backend fork() const { return *this; }
  static void wait_for(const cpu_backend& /*other*/) {}
  static bool capturing() { return false; }

  /// Keeps `work` for `replay()`, without running it. What it refers to must outlive the graph.
  template <std::invocable Work>
  static cpu_graph<Work> capture(Work work) {
    return cpu_graph<Work>{std::move(work)};
  }

  /// Zeroed memory, aligned for any vector instruction. Throws std::bad_alloc.
  detail::allocation allocate(std::size_t bytes) const {
    auto block = detail::allocate_from<64>(memory != nullptr ? *memory : *std::pmr::new_delete_resource(), bytes,
                                           [](auto give_back) { give_back(); });
    if (bytes > 0) std::memset(block.get(), 0, bytes);
    return block;
  }
  detail::allocation allocate_pinned(std::size_t bytes) const { return allocate(bytes); }
  template <class T>
  static T* address_of_pinned(T* address) {
    return address;
  }

  static void copy(const detail::transfer& job) {
    for (std::size_t row = 0; row < job.rows && job.row_bytes > 0; ++row) {
      std::memmove(static_cast<char*>(job.target) + row * job.target_pitch,
                   static_cast<const char*>(job.source) + row * job.source_pitch, job.row_bytes);
    }
  }

  /// Calls task(x, y, z) for every cell. A task with a member `vectorised` promises independent calls along x.
  template <class Task>
  void for_each(grid cells, const Task& task) const {
    constexpr std::int64_t cells_per_thread = 4096;
    split(cells.cells(), cells.cells() / cells_per_thread, [&](std::int64_t first, std::int64_t end) {
      if constexpr (requires { Task::vectorised; }) {
        detail::run_vectorised<detail::useful_for<Task>>(instructions,
                                                         [&] { visit_cells<true>(cells, first, end, task); });
      } else {
        visit_cells<false>(cells, first, end, task);
      }
    });
  }

  /// Calls task(team, index) for every index below `count`. A task with a member `vectorised` gets wide instructions.
  template <class Task>
  void for_each_team(int count, const Task& task) const {
    split(count, count, [&](std::int64_t first, std::int64_t end) {
      const auto work = [&] {
        for (auto index = static_cast<int>(first); index < end; ++index) {
          if constexpr (detail::has_scratch<Task>) {
            typename Task::scratch scratch;
            task(solo_team{}, index, scratch);
          } else {
            task(solo_team{}, index);
          }
        }
      };
      if constexpr (requires { Task::vectorised; }) {
        detail::run_vectorised<detail::useful_for<Task>>(instructions, work);
      } else {
        work();
      }
    });
  }

  /// Cuts the items below `count` into a range for each of at most `useful_threads`, and calls work(first, end) on
  /// each.
  template <class Work>
  void split(std::int64_t count, std::int64_t useful_threads, const Work& work) const {
    const auto parts = static_cast<int>(min<std::int64_t>(min(count, useful_threads), thread_count()));
    if (parts <= 1) return work(std::int64_t{0}, count);
#ifdef _OPENMP
#pragma omp parallel for num_threads(thread_count()) schedule(static, 1)
#endif
    for (int part = 0; part < parts; ++part) work(count * part / parts, count * (part + 1) / parts);
  }

 private:
  // The task is a copy, so that the compiler knows that stores to pixels leave it unchanged.
  template <bool Independent, class Task>
  static void visit_cells(grid cells, std::int64_t first, std::int64_t end, const Task task) {
    if (first == end) return;
    for (std::int64_t row = first / cells.x; row * cells.x < end; ++row) {
      const auto left = static_cast<int>(max<std::int64_t>(first - row * cells.x, 0));
      const auto right = static_cast<int>(min<std::int64_t>(end - row * cells.x, cells.x));
      const auto y = static_cast<int>(row % cells.y);
      const auto z = static_cast<int>(row / cells.y);
      if constexpr (Independent) {
        SACCADE_INDEPENDENT_ITERATIONS
        for (int x = left; x < right; ++x) task(x, y, z);
      } else {
        for (int x = left; x < right; ++x) task(x, y, z);
      }
    }
  }
};

namespace detail {

/// Shares the rows of a batch among threads, and calls work(image, top, bottom) on each thread's rows of each image.
void split_rows(const cpu_backend& backend, const auto& images, std::int64_t pixels_per_thread, const auto& work) {
  const int height = images.height();
  const std::int64_t rows = std::int64_t{height} * images.batch();
  backend.split(rows, rows * images.width() / pixels_per_thread, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t row = first; row < end; row = (row / height + 1) * height) {
      const auto top = static_cast<int>(row % height);
      work(static_cast<int>(row / height), top, static_cast<int>(min<std::int64_t>(height, top + end - row)));
    }
  });
}

}  // namespace detail
}  // namespace saccade
