// Shares images out in runs of pixels, so that one source is fast on both backends. The CPU gets runs along rows, whose
// loops vectorise. A GPU thread gets a few pixels of a column, which share the work of finding their addresses.
#pragma once

#include "saccade/tbd/detail/cell_run.hpp"

namespace saccade::detail {

/// The pixels of an image that a run covers.
template <class T, class Run>
struct run_pixels {
  T* first;
  std::int64_t pitch;

  SACCADE_HOST_DEVICE T& operator[](int i) const { return near(i, 0, 0); }
  SACCADE_HOST_DEVICE T& near(int i, int dx, int dy) const {
    using byte = std::conditional_t<std::is_const_v<T>, const char, char>;
    return reinterpret_cast<T*>(reinterpret_cast<byte*>(first) + (i * Run::step_y + dy) * pitch)[i * Run::step_x + dx];
  }
};

template <class T, class Space, class Run>
SACCADE_HOST_DEVICE run_pixels<T, Run> pixels_of(Run run, const image_view<T, Space>& images, int image = 0,
                                                 pixel_index offset = {}) {
  return {images.row(run.first.y + offset.y, image) + (run.first.x + offset.x), images.pitch()};
}

/// The samples as they are stored. The run must lie inside the frame.
template <class Run, class Space>
SACCADE_HOST_DEVICE run_sums<Run::size, true> read_run(Run run, const const_evidence_view<Space>& frames, int frame,
                                                       pixel_index offset = {}) {
  run_sums<Run::size, true> samples;
  run.for_each([&, signals = pixels_of(run, frames.signal, frame, offset)](int i) { samples.set(i, {signals[i], 1}); });
  if (frames.has_weights())
    run.for_each(
        [&, weights = pixels_of(run, frames.weight, frame, offset)](int i) { samples.weight[i] = weights[i]; });
  return samples;
}

/// The same for every `stride`th pixel from `origin` on. Samples outside the frame are absent.
template <class Run, class Space>
SACCADE_HOST_DEVICE run_sums<Run::size, true> read_anywhere(Run run, const const_evidence_view<Space>& frames,
                                                            int frame, pixel_index origin, int stride = 1) {
  const auto pixel = [&](int i) { return origin + stride * pixel_index{run.x(i), run.y(i)}; };
  const pixel_index first = pixel(0);
  const pixel_index last = pixel(run.count - 1);
  if (Run::size > 1 && stride == 1 && frames.extent().contains(first.x, first.y) &&
      frames.extent().contains(last.x, last.y))
    return read_run(run, frames, frame, origin);
  const bool is_outside = last.x < 0 || last.y < 0 || first.x >= frames.width() || first.y >= frames.height();
  return [&] {  // A function with one named result builds it in place.
    run_sums<Run::size, true> samples;
    run.for_each([&](int i) { samples.set(i, {}); });
    if (Run::size == 1 || !is_outside)
      run.for_each([&](int i) { samples.set(i, frames.stored(pixel(i).x, pixel(i).y, frame)); });
    return samples;
  }();
}

/// The target must have weights.
template <class Run, class Space>
SACCADE_HOST_DEVICE void write_run(Run run, const run_sums<Run::size, true>& samples,
                                   const evidence_view<Space>& target, int frame, pixel_index offset = {}) {
  const auto signals = pixels_of(run, target.signal, frame, offset);
  const auto weights = pixels_of(run, target.weight, frame, offset);
  run.for_each([&](int i) {
    signals[i] = samples.signal[i];
    weights[i] = samples.weight[i];
  });
}

inline constexpr int tile_width = 64;

/// The pixels that a run covers in a tile in a team's scratch.
template <class T, class Run>
SACCADE_HOST_DEVICE run_pixels<T, Run> pixels_of(Run run, T* tile) {
  return {tile + (run.first.y * tile_width + run.first.x), tile_width * bytes_of<T>};
}

/// Visits `Size` pixels of a column at once, with no test for each. If fewer are left, it visits them one by one.
template <int Size>
SACCADE_HOST_DEVICE void visit_column(pixel_index first, int left, const auto& visit) {
  if (left >= Size) return visit(cell_run<Size, 0, 1>{first, Size});
  for (int k = 0; k < left; ++k) visit(cell_run<1, 0, 1>{{first.x, first.y + k}, 1});
}

/// By a team: visits the runs of a tile that is at most `tile_width` wide and `Rows` high.
template <int Rows, class Team>
SACCADE_HOST_DEVICE void for_each_run(const Team& team, extent size, const auto& visit) {
  if constexpr (Team::size == 1) {
    for (int y = 0; y < size.height; ++y) visit(cell_run<tile_width, 1, 0>{{0, y}, size.width});
  } else {
    constexpr int length = Rows * tile_width / Team::size;
    static_assert(length * Team::size == Rows * tile_width);
    const pixel_index first{team.rank() % tile_width, team.rank() / tile_width * length};
    if (first.x < size.width) visit_column<length>(first, size.height - first.y, visit);
  }
}

template <class Task, class Space>
struct visit_runs {
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  static constexpr bool on_host = std::same_as<Space, host_space>;
  static constexpr extent run = on_host ? extent{tile_width, 1} : extent{1, Task::column_length};

  Task task;
  extent size;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int image) const {
    const pixel_index first{x * run.width, y * run.height};
    if constexpr (on_host) {
      task(cell_run<tile_width, 1, 0>{first, min(size.width - first.x, int{tile_width})}, image);
    } else {
      visit_column<run.height>(first, size.height - first.y, [&](auto column) { task(column, image); });
    }
  }
};

/// Enqueues task(run, image) for runs that cover a batch of images. On a GPU they are `Task::column_length` long.
template <class Backend, class Task>
void for_each_run(const Backend& backend, extent size, int batch, const Task& task) {
  using visitor = visit_runs<Task, space_of<Backend>>;
  backend.for_each({divide_up(size.width, visitor::run.width), divide_up(size.height, visitor::run.height), batch},
                   visitor{task, size});
}

}  // namespace saccade::detail
