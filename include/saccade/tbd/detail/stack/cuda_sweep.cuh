// The GPU's sweep. A block takes a tile of cells, and goes through the groups. It copies the windows of a few frames
// into shared memory, clipped and with zeros around the frame. Each warp then adds them up along four of the group's
// paths, with a lane for each of the tile's columns and the sums in registers.
#pragma once

#include "saccade/core/cuda_backend.cuh"
#include "saccade/tbd/detail/stack/cuda_window.cuh"

namespace saccade::detail::cuda {

template <class Job>
class tile_sweeper {
  static constexpr int warp_paths = 4;
  static constexpr int warps = paths_per_group / warp_paths;
  using fused = typename Job::fused;
  using window = shared_window<Job::weighted>;
  static constexpr int windows = warps / window::warps;

 public:
  static constexpr int threads = 32 * warps;
  static constexpr int tile_width = window::tile_width;
  static constexpr int tile_height = window::tile_height;

  union shared_memory {
    array<window, windows> copies;
    array<array<array<fused, tile_width>, warps>, warps> exchange;
  };

  __device__ tile_sweeper(const Job& job, shared_memory& shared, pixel_index corner)
      : job_(job), shared_(shared), corner_(corner) {}

  __device__ void sweep(int part) {
    const auto& output = job_.output;
    for (fused& value : fused_) value = output.rule.none();
    const int groups = job_.paths.group_count();
    const int end =
        output.wants({corner_.x, corner_.y, tile_width, tile_height}) ? output.first_of(part + 1, groups) : 0;
    for (int group = output.first_of(part, groups); group < end; ++group) sweep_group(group);
    SACCADE_UNROLL
    for (int k = 0; k < fused_.size(); ++k) {
      const int row = k * warps + warp_;
      if (row < cells().count) output.store(cells().x(row), cells().y(row), part, fused_[k]);
    }
  }

 private:
  using sums = run_sums<tile_height, Job::weighted>;

  __device__ static int lane() { return static_cast<int>(threadIdx.x); }
  __device__ cell_run<tile_height, 0, 1> cells() const {
    return {{corner_.x + lane(), corner_.y}, corner_.x + lane() < job_.area.width ? job_.area.height - corner_.y : 0};
  }

  __device__ void for_each_path(int group, const auto& visit) {
    SACCADE_UNROLL
    for (int k = 0; k < warp_paths; ++k) {
      const int slot = warp_ * warp_paths + k;
      if (slot < job_.paths.paths_in(group)) visit(job_.paths.index(group, slot), k);
    }
  }

  __device__ void sweep_group(int group) {
    sums_ = {};
    for_each_path(group, [&](int path, int k) { job_.accumulator.open(path, cells(), sums_[k]); });
    const int frames = job_.frames.batch();
    const int own = warp_ % windows;
    for (int first = 0; first < frames; first += windows) {
      const window_plan plan = window_plan::of(job_.paths.groups(min(first + own, frames - 1), group));
      __syncthreads();
      if (first + own < frames) shared_.copies[own].copy(job_, first + own, corner_, plan, warp_ / windows);
      __syncthreads();
      if (warp_ * warp_paths >= job_.paths.paths_in(group)) continue;
#pragma unroll 1
      for (int k = 0; k < min(frames - first, int{windows}); ++k) add_window(shared_.copies[k], group, first + k);
    }
    for_each_path(group, [&](int path, int k) { job_.accumulator.close(path, cells(), sums_[k]); });
    if constexpr (decltype(job_.output)::fuses) fuse(group);
  }

  __device__ void add_window(const window& copy, int group, int frame) {
    const int4 starts = *reinterpret_cast<const int4*>(&copy.starts[warp_ * warp_paths]);
    if (starts.x < 0) {
      if (starts.x == window::unshared) add_frame(group, frame);
      return;
    }
    add_pair(copy, starts.x + lane(), starts.y - starts.x, sums_[0], sums_[1]);
    add_pair(copy, starts.z + lane(), starts.w - starts.z, sums_[2], sums_[3]);
  }

  /// Neighbouring paths mostly lie in one column, a row or two apart, and then
  /// each sample is read once for both.
  __device__ static void add_pair(const window& copy, int start, int gap, sums& first, sums& second) {
    if (gap == window::pitch) return add_overlapping<1>(copy, start, first, second);
    if (gap == -window::pitch) return add_overlapping<-1>(copy, start, first, second);
    if (gap == 0) return add_overlapping<0>(copy, start, first, second);
    if (gap == 2 * window::pitch) return add_overlapping<2>(copy, start, first, second);
    if (gap == -2 * window::pitch) return add_overlapping<-2>(copy, start, first, second);
    SACCADE_UNROLL
    for (int row = 0; row < tile_height; ++row) {
      first.add(row, copy.at(start, row));
      second.add(row, copy.at(start + gap, row));
    }
  }

  template <int Rows>
  __device__ static void add_overlapping(const window& copy, int start, sums& first, sums& second) {
    SACCADE_UNROLL
    for (int row = min(Rows, 0); row < tile_height + max(Rows, 0); ++row) {
      const evidence_sample sample = copy.at(start, row);
      if (row >= 0 && row < tile_height) first.add(row, sample);
      if (row >= Rows && row < tile_height + Rows) second.add(row - Rows, sample);
    }
    pin(first);
    pin(second);
  }

  /// Otherwise the compiler merges the additions of all cases, and moves each operand into place for them.
  __device__ static void pin(sums& values) {
    for (float& value : values.signal) asm volatile("" : "+f"(value));
    if constexpr (Job::weighted) {
      for (float& value : values.weight) asm volatile("" : "+f"(value));
    }
  }

  /// For paths that lie too far apart to share a window.
  __device__ void add_frame(int group, int frame) {
    const float gain = job_.gain(frame);
    SACCADE_UNROLL
    for (int k = 0; k < warp_paths; ++k) {
      const pixel_index top =
          job_.pixel_of(cells().first, frame) + job_.paths.groups(frame, group).offsets[warp_ * warp_paths + k];
      SACCADE_UNROLL
      for (int row = 0; row < tile_height; ++row) {
        const evidence_sample value = job_.frames.stored(top.x, top.y + row, frame);
        sums_[k].add(row, amplified(admit<Job::weighted>(value, job_.limit), gain));
      }
    }
  }

  /// Each warp fuses its paths, and then merges all warps' values for its share of the rows.
  __device__ void fuse(int group) {
    const auto& rule = job_.output.rule;
    for_each_path(group, [&](int path, int k) { job_.accumulator.snr(path, cells(), sums_[k]); });
    SACCADE_UNROLL
    for (int round = 0; round < fused_.size(); ++round) {
      array<fused, warps> values;
      for (fused& value : values) value = rule.none();
      for_each_path(group, [&](int path, int k) {
        SACCADE_UNROLL
        for (int row = 0; row < warps; ++row) {
          values[row] = rule.merge(values[row], rule.single(sums_[k].signal[round * warps + row], path));
        }
      });
      __syncthreads();
      SACCADE_UNROLL
      for (int row = 0; row < warps; ++row) shared_.exchange[row][warp_][lane()] = values[row];
      __syncthreads();
      SACCADE_UNROLL
      for (int other = 0; other < warps; ++other)
        fused_[round] = rule.merge(fused_[round], shared_.exchange[warp_][other][lane()]);
    }
  }

  const Job& job_;
  shared_memory& shared_;
  const pixel_index corner_;
  // The shuffle tells the compiler that all lanes agree, and what follows from the index then needs no lane's
  // registers.
  const int warp_ = __shfl_sync(~0U, static_cast<int>(threadIdx.y), 0);
  array<sums, warp_paths> sums_;
  array<fused, tile_height / warps> fused_;
};

inline namespace SACCADE_DETAIL_TARGET {

template <class Job>
__global__ void __launch_bounds__(tile_sweeper<Job>::threads, 2) sweep_kernel(const __grid_constant__ Job job) {
  using sweeper = tile_sweeper<Job>;
  __shared__ cub::Uninitialized<typename sweeper::shared_memory> shared;
  await_earlier_kernels();
  const int across = divide_up(job.area.width, sweeper::tile_width);
  const int tile = static_cast<int>(blockIdx.x) / job.output.parts;
  sweeper{job, shared.Alias(), {tile % across * sweeper::tile_width, tile / across * sweeper::tile_height}}.sweep(
      static_cast<int>(blockIdx.x) % job.output.parts);
}

}  // namespace SACCADE_DETAIL_TARGET
}  // namespace saccade::detail::cuda

namespace saccade::detail {

template <class Job>
void run_sweep(const cuda_backend& backend, const Job& job) {
  using sweeper = cuda::tile_sweeper<Job>;
  const int tiles = divide_up(job.area.width, sweeper::tile_width) * divide_up(job.area.height, sweeper::tile_height);
  launch(backend, cuda::sweep_kernel<Job>, {tiles * job.output.parts}, {32, sweeper::threads / 32}, job);
}

}  // namespace saccade::detail
