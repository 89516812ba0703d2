// Separable filters whose taps and border rule are chosen at run time.
#pragma once

#include <vector>

#include "saccade/core/image.hpp"
#include "saccade/stencil/gaussian.hpp"
#include "saccade/stencil/pointwise.hpp"

namespace saccade {

/// The most taps that `separable_filter` and `gaussian_blur` take along an axis.
inline constexpr int max_taps = 1537;

namespace detail {

/// A team filters a segment of a row. It sums the columns first, for the segment and its margins, and then sums along
/// those sums. A thread takes a run of neighbouring samples at a time, which on the CPU is a loop that vectorises.
/// With whole taps, the arithmetic is that of OpenCV's 8-bit Gaussian.
template <class Tap, class Pixel, class Result, class Space>
struct filter_segments {
  static constexpr int team_size = 128;
  static constexpr bool vectorised = true;
  static constexpr int segment = 448;
  static constexpr int run = std::same_as<Space, host_space> ? 64 : 4;
  static constexpr int channels = pixel_traits<Pixel>::channels;
  using sample = sample_of<Pixel>;
  using scratch = array<Tap, (segment + max_taps) * channels + run>;

  image_view<const Pixel, Space> source;
  image_view<Result, Space> target;
  span<const Tap, Space> row_taps;
  span<const Tap, Space> column_taps;
  border_rule border;

  SACCADE_HOST_DEVICE int segments_in_row() const { return divide_up(source.width(), int{segment}); }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& sums) const {
    const int left = index % segments_in_row() * segment;
    const int y = index / segments_in_row() % source.height();
    const int image = index / segments_in_row() / source.height();
    const int count = min(source.width() - left, int{segment}) * channels;
    const auto taps = static_cast<int>(row_taps.size());
    for (const int task : team.share(divide_up(count + (taps - 1) * channels, int{run}))) {
      const array<Tap, run> columns = sum_columns((left - taps / 2) * channels + task * run, y, image);
      for (int i = 0; i < run; ++i) sums[task * run + i] = columns[i];
    }
    team.sync();
    auto* const results = reinterpret_cast<sample_of<Result>*>(&target(left, y, image));
    for (const int task : team.share(divide_up(count, int{run}))) {
      const int first = task * run;
      array<std::conditional_t<std::integral<Tap>, std::uint32_t, float>, run> totals{};
      for (int k = 0; k < taps; ++k) add(totals, row_taps[k], [&](int i) { return sums[first + i + k * channels]; });
      for (int i = 0; i < min(count - first, int{run}); ++i) results[first + i] = finish(totals[i]);
    }
  }

 private:
  template <class Sum>
  SACCADE_HOST_DEVICE static void add(array<Sum, run>& sums, Tap tap, const auto& value) {
    for (int i = 0; i < run; ++i)
      sums[i] = static_cast<Sum>(sums[i] + static_cast<Sum>(tap) * static_cast<Sum>(value(i)));
  }

  SACCADE_HOST_DEVICE static auto finish(std::uint32_t total) { return round_blurred(total); }
  SACCADE_HOST_DEVICE static auto finish(float total) { return convert_to<sample_of<Result>>(total); }

  /// `first` counts samples from the start of the row, and may lie outside it.
  SACCADE_HOST_DEVICE array<Tap, run> sum_columns(int first, int y, int image) const {
    array<Tap, run> sums{};
    const auto add_rows = [&](const auto& read) {
      const auto taps = static_cast<int>(column_taps.size());
      for (int k = 0; k < taps; ++k) {
        const int wanted = y + k - taps / 2;
        const int inside = index_inside(border, wanted, source.height());
        if (border == border_rule::zero && inside != wanted) continue;
        const auto* const row = reinterpret_cast<const sample*>(source.row(inside, image));
        add(sums, column_taps[k], [&](int i) { return read(row, i); });
      }
    };
    const int length = source.width() * channels;
    if (first >= 0 && first + run <= length) {
      add_rows([first](const sample* row, int i) { return row[first + i]; });
      return sums;
    }
    array<int, run> places;
    for (int i = 0; i < run; ++i) {
      const int shifted = first + i + max_taps * channels;  // So that the division rounds down.
      places[i] = index_inside(border, shifted / channels - max_taps, source.width()) * channels + shifted % channels;
    }
    add_rows([&](const sample* row, int i) { return row[places[i]]; });
    for (int i = 0; i < run; ++i) sums[i] = border == border_rule::zero && places[i] != first + i ? Tap{} : sums[i];
    return sums;
  }
};

/// Owns the taps of `filter_segments`.
template <class Tap, class Backend>
class segment_filter {
  using space = space_of<Backend>;

 public:
  segment_filter(const Backend& backend, const std::vector<double>& row_taps, const std::vector<double>& column_taps,
                 border_rule border)
      : rows_(stored(backend, row_taps)), columns_(stored(backend, column_taps)), border_(border) {}

  template <class Pixel, class Result>
  void operator()(image_view<const Pixel, space> source, image_view<Result, space> target) const {
    static_assert(pixel_traits<Pixel>::channels == pixel_traits<Result>::channels,
                  "saccade: the target must have as many channels as the source");
    require_same_size("the target", target, source);
    require_apart(source, target);
    const filter_segments<Tap, Pixel, Result, space> task{source, target, rows_, columns_, border_};
    const std::int64_t teams = std::int64_t{task.segments_in_row()} * source.height() * source.batch();
    require_between("the number of rows and segments in a batch", teams, 0, max_pixels);
    rows_.backend().for_each_team(static_cast<int>(teams), task);
  }

 private:
  static buffer<Tap, Backend> stored(const Backend& backend, const std::vector<double>& taps) {
    require_between("the number of taps", std::ssize(taps), 1, max_taps);
    std::vector<Tap> narrow;
    for (const double tap : taps) {
      require_finite("a tap", tap);
      narrow.push_back(static_cast<Tap>(tap));
    }
    return saccade::upload(backend, narrow);
  }

  buffer<Tap, Backend> rows_;
  buffer<Tap, Backend> columns_;
  border_rule border_;
};

}  // namespace detail

/// What cv::sepFilter2D does, in float: weighs the pixels along each row and each column with any number of taps, of
/// which the one at size / 2 lies on the pixel itself. It needs no scratch. A few taps are faster as a `separable`
/// stage.
template <backend Backend>
class separable_filter {
 public:
  /// Throws unless each axis has 1 to `max_taps` finite taps.
  separable_filter(const Backend& backend, const std::vector<double>& row_taps, const std::vector<double>& column_taps,
                   border_rule border = border_rule::mirror)
      : filter_(backend, row_taps, column_taps, border) {}

  /// Enqueues the filter, on numbers or colours. An integer target is rounded and saturated.
  /// Throws if the images differ in size, or overlap.
  template <in_memory_of<Backend> Source, in_memory_of<Backend> Target>
  void operator()(const Source& source, Target&& target) const {
    using pixel = typename detail::view_of<Source>::value_type;
    filter_(image_view<const pixel, space_of<Backend>>{source.view()}, target.view());
  }

 private:
  detail::segment_filter<float, Backend> filter_;
};

}  // namespace saccade
