// Separable filters whose taps and border rule are chosen at run time.
#pragma once

#include <vector>

#include "saccade/core/image.hpp"
#include "saccade/stencil/detail/cpu/ring_filter.hpp"
#ifdef __CUDACC__
#include "saccade/stencil/detail/cuda/filter_segments.cuh"
#endif

namespace saccade {
namespace detail {

template <class Tap, class Pixel, class Result>
void run_filter(const cpu_backend& backend, const separable_job<Tap, Pixel, Result, host_space>& job) {
  cpu::ring_filter<Tap, Pixel, Result>{job}.run(backend);
}

/// Owns the taps of a `separable_job`.
template <class Tap, class Backend>
class stored_filter {
  using space = space_of<Backend>;

 public:
  stored_filter(const Backend& backend, const std::vector<double>& row_taps, const std::vector<double>& column_taps,
                border_rule border)
      : rows_(stored(backend, row_taps)), columns_(stored(backend, column_taps)), border_(border) {}

  template <class Pixel, class Result>
  void operator()(image_view<const Pixel, space> source, image_view<Result, space> target) const {
    static_assert(pixel_traits<Pixel>::channels == pixel_traits<Result>::channels,
                  "saccade: the target must have as many channels as the source");
    require_same_size("the target", target, source);
    require_apart(source, target);
    if (source.empty()) return;
    run_filter(rows_.backend(), separable_job<Tap, Pixel, Result, space>{source, target, rows_, columns_, border_});
  }

 private:
  static buffer<Tap, Backend> stored(const Backend& backend, const std::vector<double>& taps) {
    require_between("the number of taps", std::ssize(taps), 1, max_taps);
    std::vector<Tap> narrow;
    for (const double tap : taps) {
      require_between("a tap", tap, lowest<float>, highest<float>);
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
    using pixel = typename view_of<Source>::value_type;
    filter_(image_view<const pixel, space_of<Backend>>{source.view()}, target.view());
  }

 private:
  detail::stored_filter<float, Backend> filter_;
};

}  // namespace saccade
