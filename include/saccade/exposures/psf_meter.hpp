// Measures the width of a frame's stars.
#pragma once

#include "saccade/core/checked.hpp"
#include "saccade/core/parameter.hpp"
#include "saccade/exposures/detail/star_widths.hpp"

namespace saccade {

/// Takes the brightest peak in each cell of a grid, and fits a Gaussian to those that are round and stand alone. Hot
/// pixels, galaxies and saturated stars are outvoted.
template <backend Backend>
class psf_meter {
  using space = space_of<Backend>;

 public:
  explicit psf_meter(const Backend& backend)
      : peaks_(backend, detail::frame_in_cells<space>::most), widths_(backend, peaks_.size()) {}

  /// Enqueues measuring one frame of any size, with NaN where pixels are missing.
  void operator()(checked<image_view<const float, space>> frame, span<measured_psf, space> target) {
    require_equal("the frame's batch size", frame.batch(), 1);
    const Backend& backend = widths_.backend();
    const detail::frame_in_cells<space> cells{frame};
    const auto count = static_cast<int>(cells.grid().area());
    backend.for_each_team(count, detail::find_brightest<space>{cells, peaks_.data()});
    backend.for_each_team(count, detail::measure_stars<space>{cells, peaks_.data(), widths_.data()});
    backend.for_each_team(1, detail::agree_on_width{widths_.data(), count, only_element(target)});
  }

 private:
  buffer<std::uint64_t, Backend> peaks_;
  buffer<float, Backend> widths_;
};

}  // namespace saccade
