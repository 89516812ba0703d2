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
  explicit psf_meter(const Backend& backend) : widths_(backend, detail::measure_stars<space>::most_cells) {}

  /// Enqueues measuring one frame of any size, with NaN where pixels are missing.
  void operator()(checked<image_view<const float, space>> frame, span<measured_psf, space> target) {
    require_equal("the frame's batch size", frame.batch(), 1);
    const detail::measure_stars<space> task{frame, widths_.data()};
    const auto cells = static_cast<int>(task.cells().area());
    widths_.backend().for_each_team(cells, task);
    widths_.backend().for_each_team(1, detail::agree_on_width{widths_.data(), cells, only_element(target)});
  }

 private:
  buffer<float, Backend> widths_;
};

}  // namespace saccade
