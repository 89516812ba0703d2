// The GPU's separable filter whose taps are chosen at run time.
#pragma once

#include "saccade/core/views.hpp"
#include "saccade/stencil/gaussian.hpp"
#include "saccade/stencil/pointwise.hpp"
#include "saccade/stencil/separable.hpp"

namespace saccade::detail {

/// A tap, and the samples that it weighs.
template <class Tap, class Sample>
struct weighted_run {
  Tap tap;
  const Sample* samples;
};

/// For each of `Count` places, the sum over the runs term(0) to term(taps - 1). Four at a time spare trips to memory.
template <int Count>
SACCADE_HOST_DEVICE auto weighted_sums(int taps, const auto& term) {
  using sum = decltype(term(0).tap);
  const auto product = [](auto run, int i) { return static_cast<sum>(run.tap * static_cast<sum>(run.samples[i])); };
  array<sum, Count> sums;
  auto next = term(0);
  for (int i = 0; i < Count; ++i) sums[i] = product(next, i);
  int k = 1;
  for (; k + 4 <= taps; k += 4) {
    auto runs = make_array<4>([&](int offset) { return term(k + offset); });
    for (int i = 0; i < Count; ++i) {
      sums[i] = static_cast<sum>(sums[i] + product(runs[0], i) + product(runs[1], i) +
                                 (product(runs[2], i) + product(runs[3], i)));
    }
  }
  for (; k < taps; ++k) {
    next = term(k);
    for (int i = 0; i < Count; ++i) sums[i] = static_cast<sum>(sums[i] + product(next, i));
  }
  return sums;
}

/// A team filters a segment of a row. It sums the columns first, for the segment and its margins, and then sums along
/// those sums. A thread takes a run of neighbouring samples at a time.
/// With whole taps, the arithmetic is that of OpenCV's 8-bit Gaussian, whose sums a float holds exactly.
template <class Tap, class Pixel, class Result>
struct filter_segments : separable_job<Tap, Pixel, Result, device_space> {
  using job = separable_job<Tap, Pixel, Result, device_space>;
  using job::source, job::target, job::row_taps, job::column_taps, job::border;

  static constexpr int team_size = 128;
  static constexpr int segment = 448;
  static constexpr int run = 4;
  static constexpr int channels = pixel_traits<Pixel>::channels;
  using sample = sample_of<Pixel>;
  using scratch = array<float, (segment + max_taps) * channels + 2 * run>;

  SACCADE_HOST_DEVICE int segments_in_row() const { return divide_up(source.width(), int{segment}); }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& sums) const {
    const int left = index % segments_in_row() * segment;
    const int y = index / segments_in_row() % source.height();
    const int image = index / segments_in_row() / source.height();
    const int count = min(source.width() - left, int{segment}) * channels;
    const auto taps = static_cast<int>(row_taps.size());
    const int needed = count + (taps - 1) * channels;
    for (const int task : team.share(divide_up(round_up(count, int{run}) + needed - count, int{run}))) {
      const int first = task * run;
      sum_columns((left - taps / 2) * channels + first, clamp(needed - first, 1, int{run}), y, image, &sums[first]);
    }
    team.sync();
    for (const int task : team.share(divide_up(count, int{run}))) {
      const int first = task * run;
      auto* const results = reinterpret_cast<sample_of<Result>*>(&target(left, y, image)) + first;
      const auto totals = weighted_sums<run>(taps, [&](int k) {
        return weighted_run<float, float>{static_cast<float>(row_taps[k]), &sums[first + k * channels]};
      });
      if (first + run <= count) {  // A count that is known spares the loop's tail.
        for (int i = 0; i < run; ++i) results[i] = finish(totals[i]);
      } else {
        for (int i = 0; i < count - first; ++i) results[i] = finish(totals[i]);
      }
    }
  }

 private:
  SACCADE_HOST_DEVICE static auto finish(float total) {
    if constexpr (std::integral<Tap>) {
      return round_blurred(static_cast<std::uint32_t>(static_cast<int>(total)));
    } else {
      return convert_to<sample_of<Result>>(total);
    }
  }

  /// The sums of `Count` columns that lie inside the row.
  template <int Count>
  SACCADE_HOST_DEVICE array<Tap, Count> inner_sums(int first, int y, int image) const {
    const auto taps = static_cast<int>(column_taps.size());
    const int top = y - taps / 2;
    const int begin = border == border_rule::zero ? max(-top, 0) : 0;
    const int end = border == border_rule::zero ? min(source.height() - top, taps) : taps;
    return weighted_sums<Count>(end - begin, [&](int k) {
      const auto* const row = source.row(index_inside(border, top + begin + k, source.height()), image);
      return weighted_run<Tap, sample>{column_taps[begin + k], reinterpret_cast<const sample*>(row) + first};
    });
  }

  /// Writes a run of sums, of which `count` matter. `first` counts samples from the row's start, and may lie outside.
  SACCADE_HOST_DEVICE void sum_columns(int first, int count, int y, int image, float* sums) const {
    const auto place_of = [&](int i) { return sample_inside<channels>(border, first + i, source.width()); };
    // Beyond the border lie copies of columns, most of which one run within the row holds.
    const int length = source.width() * channels;
    const bool is_beyond = first + run <= 0 || first >= length;
    const int start = min(is_beyond ? min(place_of(0), place_of(count - 1)) : max(first, 0), length - run);
    const auto nearby = start >= 0 ? inner_sums<run>(start, y, image) : array<Tap, run>{};
    if (start == first && start >= 0) {
      for (int i = 0; i < run; ++i) sums[i] = nearby[i];
      return;
    }
    // The sums from `begin` to `end` lie inside the row and in that run, and are copied as a whole.
    const int begin = start >= 0 ? clamp(-first, 0, count) : 0;
    const int end = start >= 0 ? clamp(length - first, begin, count) : 0;
    for (int i = begin; i < end; ++i) sums[i] = nearby[first + i - start];
    for (int k = 0; k < count - (end - begin); ++k) {
      const int i = k < begin ? k : k + end - begin;
      const int place = place_of(i);
      const bool is_nearby = start >= 0 && place >= start && place < start + run;
      sums[i] = is_nearby ? nearby[place - start] : inner_sums<1>(place, y, image)[0];
      if (border == border_rule::zero && place != first + i) sums[i] = 0;
    }
    for (int i = count; i < run; ++i) sums[i] = 0;
  }
};

template <class Tap, class Pixel, class Result>
void run_filter(const auto& backend, const separable_job<Tap, Pixel, Result, device_space>& job) {
  const filter_segments<Tap, Pixel, Result> task{job};
  const std::int64_t teams = std::int64_t{task.segments_in_row()} * job.source.height() * job.source.batch();
  require_between("the number of rows and segments in a batch", teams, 0, max_pixels);
  backend.for_each_team(static_cast<int>(teams), task);
}

}  // namespace saccade::detail
