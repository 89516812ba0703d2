// The CPU's sweep. A thread takes a tile of cells. For each group it copies the windows of a few frames into one small
// block of memory, clipped and with zeros around the frame. Each row of each path then adds them up in registers, from
// rows that the path before it has left in the first-level cache.
#pragma once

#include <new>

#include "saccade/tbd/detail/stack/sweep_job.hpp"

namespace saccade::detail::cpu {

template <class Job>
class tile_sweeper {
  static constexpr int tile_width = 128;
  static constexpr int tile_height = 16;
  static constexpr int rows_together = 4;
  static constexpr int most_windows = 8;
  static constexpr int window_floats = 32 * 1024;
  static constexpr int planes = Job::weighted ? 2 : 1;
  using run = cell_run<tile_width, 1, 0>;
  using sums = run_sums<tile_width, Job::weighted>;

 public:
  static grid tiles_in(const Job& job) {
    return {divide_up(job.area.width, tile_width), divide_up(job.area.height, tile_height), job.output.parts};
  }

  tile_sweeper(const Job& job, int column, int row)  // NOLINT(*-member-init): the arrays are written before use
      : job_(job),
        tile_{column * tile_width, row * tile_height, min(job.area.width - column * tile_width, int{tile_width}),
              min(job.area.height - row * tile_height, int{tile_height})} {}

  void sweep(int part) {
    const auto& output = job_.output;
    for (auto& row : fused_) {
      for (int x = 0; x < tile_width; ++x) row.store(x, output.rule.none());
    }
    const int end = output.wants(tile_) ? output.first_of(part + 1, job_.paths.group_count()) : 0;
    for (int group = output.first_of(part, job_.paths.group_count()); group < end; ++group) sweep_group(group);
    for (int y = 0; y < tile_.height; ++y) {
      for (int x = 0; x < tile_.width; ++x) output.store(tile_.x + x, tile_.y + y, part, fused_[y].load(x));
    }
  }

 private:
  /// Whole vectors.
  int padded_width() const { return round_up(tile_.width, 16); }
  run cells(int y) const { return {{tile_.x, tile_.y + y}, tile_.width}; }

  void for_each_row(int group, const auto& visit) {
    for (int slot = 0; slot < job_.paths.paths_in(group); ++slot) {
      for (int y = 0; y < tile_.height; ++y) visit(job_.paths.index(group, slot), y, sums_[y][slot]);
    }
  }

  void sweep_group(int group) {
    for_each_row(group, [&](int path, int y, sums& row) {
      for (int x = tile_.width; x < padded_width(); ++x) row.set(x, {});
      job_.accumulator.open(path, cells(y), row);
    });
    const int paths = job_.paths.paths_in(group);
    for (int frame = 0; frame < job_.frames.batch(); ++frame) {
      const group_offsets& all = job_.paths.groups(frame, group);
      // Paths that lie too far apart to share a window each take their own.
      const int together = floats_for(all.box) <= window_floats ? paths : 1;
      for (int slot = 0; slot < paths; slot += together) {
        const rectangle box = together == paths ? all.box : rectangle{all.offsets[slot].x, all.offsets[slot].y, 1, 1};
        const bool is_full = floats_for(box) > window_floats - used_ || windows_ == most_windows;
        if (is_full || slot != first_slot_ || slot + together != end_slot_) add_windows();
        first_slot_ = slot;
        end_slot_ = slot + together;
        copy_window(frame, box, all);
      }
    }
    add_windows();

    for_each_row(group, [&](int path, int y, sums& row) {
      job_.accumulator.close(path, cells(y), row);
      if constexpr (decltype(job_.output)::fuses) {
        const auto rule = job_.output.rule;
        job_.accumulator.snr(path, cells(y), row);
        auto& fused = fused_[y];
        const int width = padded_width();
        SACCADE_INDEPENDENT_ITERATIONS
        for (int x = 0; x < width; ++x) fused.store(x, rule.merge(fused.load(x), rule.single(row.signal[x], path)));
      }
    });
  }

  int pitch_for(rectangle box) const { return round_up(padded_width() + box.width - 1, 16); }
  std::int64_t floats_for(rectangle box) const {
    return std::int64_t{pitch_for(box)} * (tile_.height + box.height - 1);
  }

  void copy_window(int frame, rectangle box, const group_offsets& all) {
    const pixel_index corner = job_.pixel_of({tile_.x + box.x, tile_.y + box.y}, frame);
    const int pitch = pitch_for(box);
    const int height = tile_.height + box.height - 1;
    const int first = clamp(-corner.x, 0, pitch);
    const int end = clamp(job_.frames.width() - corner.x, first, pitch);
    if (first == end || corner.y >= job_.frames.height() || corner.y + height <= 0) return;

    for (int y = 0; y < height; ++y) {
      const bool inside = corner.y + y >= 0 && corner.y + y < job_.frames.height();
      const int start = used_ + y * pitch;
      if (!inside || end - first < pitch) {
        for (auto& plane : memory_) std::fill_n(&plane[start], pitch, 0.0F);
      }
      if (y + 6 < height) prefetch_row({corner.x + first, corner.y + y + 6}, frame, end - first);
      if (inside) copy_row({corner.x + first, corner.y + y}, frame, start + first, end - first);
    }
    for (int slot = first_slot_; slot < end_slot_; ++slot) {
      starts_[slot][windows_] = used_ + (all.offsets[slot].y - box.y) * pitch + all.offsets[slot].x - box.x;
    }
    pitches_[windows_++] = pitch;
    used_ += pitch * height;
  }

  /// The rows are too short for the processor to see them coming.
  void prefetch_row(pixel_index from, int frame, int count) const {
    if (from.y < 0 || from.y >= job_.frames.height()) return;
    prefetch(&job_.frames.signal(from.x, from.y, frame), count);
    if (Job::weighted && job_.frames.has_weights()) prefetch(&job_.frames.weight(from.x, from.y, frame), count);
  }

  void copy_row(pixel_index from, int frame, int to, int count) {
    const float gain = job_.gain(frame);
    const float limit = job_.limit;
    const float* const signals = &job_.frames.signal(from.x, from.y, frame);
    const auto copy = [&](auto weight_of) {
      SACCADE_INDEPENDENT_ITERATIONS
      for (int i = 0; i < count; ++i) {
        const evidence_sample sample = amplified(admit<Job::weighted>({signals[i], weight_of(i)}, limit), gain);
        memory_[0][to + i] = sample.signal;
        if constexpr (Job::weighted) memory_[1][to + i] = sample.weight;
      }
    };
    if (!Job::weighted || !job_.frames.has_weights()) return copy([](int /*i*/) { return 1.0F; });
    copy([weights = &job_.frames.weight(from.x, from.y, frame)](int i) { return weights[i]; });
  }

  void add_windows() {
    if (windows_ == 0) return;
    for (int plane = 0; plane < planes; ++plane) {
      for (int top = 0; top < tile_.height; top += rows_together) {
        for (int slot = first_slot_; slot < end_slot_; ++slot) add_rows(plane, slot, top);
      }
    }
    windows_ = used_ = 0;
  }

  /// Always adds `most_windows` rows, with zeros for those that are lacking, so that the loop is plain.
  void add_rows(int plane, int slot, int top) {
    alignas(64) static constexpr array<float, tile_width> zeros{};
    const int width = padded_width();
    array<const float*, most_windows> rows;
    SACCADE_UNROLL
    for (int k = 0; k < most_windows; ++k) {
      rows[k] = k < windows_ ? &memory_[plane][starts_[slot][k] + top * pitches_[k]] : zeros.begin();
    }
    for (int y = top; y < min(top + rows_together, int{tile_.height}); ++y) {
      float* const totals = plane == 0 ? sums_[y][slot].signal.begin() : sums_[y][slot].weight.begin();
      SACCADE_INDEPENDENT_ITERATIONS
      for (int x = 0; x < width; ++x) {
        float total = totals[x];
        SACCADE_UNROLL
        for (int k = 0; k < most_windows; ++k) total += rows[k][x];
        totals[x] = total;
      }
      SACCADE_UNROLL
      for (int k = 0; k < most_windows; ++k) rows[k] += k < windows_ ? pitches_[k] : 0;
    }
  }

  const Job job_;
  const rectangle tile_;
  int windows_ = 0;
  int used_ = 0;
  int first_slot_ = 0;  ///< The paths that the windows are for.
  int end_slot_ = 0;
  array<int, most_windows> pitches_;
  array<array<int, most_windows>, paths_per_group> starts_;
  alignas(64) array<array<float, window_floats>, planes> memory_;
  alignas(64) array<array<sums, paths_per_group>, tile_height> sums_;
  alignas(64) array<planar_array<typename Job::fused, tile_width>, tile_height> fused_;
};

/// A sweeper is too large for a thread's stack, so each thread builds its own in a slot of the algorithm's memory.
struct alignas(64) sweeper_slot {
  array<std::byte, 832 * 1024> bytes;
};

}  // namespace saccade::detail::cpu

namespace saccade::detail {

template <class Job>
void run_sweep(const cpu_backend& backend, const Job& job, span<cpu::sweeper_slot, host_space> slots) {
  using sweeper = cpu::tile_sweeper<Job>;
  static_assert(sizeof(sweeper) <= sizeof(cpu::sweeper_slot));
  const grid tiles = sweeper::tiles_in(job);
  const std::int64_t threads = min(slots.size(), tiles.cells());
  backend.split(threads, threads, [&](std::int64_t first, std::int64_t end) {
    run_vectorised(backend.instructions, [&] {
      for (std::int64_t index = tiles.cells() * first / threads; index < tiles.cells() * end / threads; ++index) {
        const auto tile = static_cast<int>(index / tiles.z);
        (new (&slots[first]) sweeper{job, tile % tiles.x, tile / tiles.x})->sweep(static_cast<int>(index % tiles.z));
      }
    });
  });
}

}  // namespace saccade::detail
