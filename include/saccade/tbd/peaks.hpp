// The local maxima of a fused image.
#pragma once

#include "saccade/regions/bit_selector.hpp"
#include "saccade/stencil/apply.hpp"
#include "saccade/tbd/fusion.hpp"

namespace saccade::detail {

SACCADE_HOST_DEVICE inline float height_of(float cell) { return cell; }
SACCADE_HOST_DEVICE inline float height_of(best_velocity cell) { return cell.snr; }

template <class Cell>
struct is_above {
  float threshold;

  SACCADE_HOST_DEVICE bool operator()(Cell cell) const { return height_of(cell) > threshold; }
};

struct bare_peak {
  SACCADE_HOST_DEVICE pixel_index operator()(pixel_index pixel) const { return pixel; }
};

template <class Cell, class Space, class Describe>
struct peak_selection {
  image_view<const Cell, Space> cells;
  const_mask_view<Space> above;
  int radius;
  Describe describe;

  SACCADE_HOST_DEVICE std::uint64_t word(int column, int y, int /*image*/) const {
    std::uint64_t peaks = 0;
    for_each_bit(above.word(column, y), [&](int bit) {
      const int x = 64 * column + bit;
      peaks |= static_cast<std::uint64_t>(is_highest(x, y, 1) && is_highest(x, y, radius)) << bit;
    });
    return peaks;
  }
  SACCADE_HOST_DEVICE auto entry(pixel_index pixel, int /*image*/, int /*slot*/) const { return describe(pixel); }

  SACCADE_HOST_DEVICE bool is_highest(int x, int y, int reach) const {
    const float own = height_of(cells(x, y));
    bool beaten = false;
    for (int row = max(y - reach, 0); row <= min(y + reach, cells.height() - 1) && !beaten; ++row) {
      for (int column = max(x - reach, 0); column <= min(x + reach, cells.width() - 1); ++column) {
        const float other = height_of(cells(column, row));
        beaten |= other > own || (other == own && (row < y || (row == y && column < x)));
      }
    }
    return !beaten;
  }
};

/// Lists describe(pixel), in raster order, for the cells above a threshold that are the highest within `radius` pixels
/// along both axes. The first wins a tie.
template <class Backend>
class peak_finder {
  using space = space_of<Backend>;

 public:
  peak_finder(const Backend& backend, extent size, int radius)
      : backend_(backend), radius_(radius), above_(backend, not_empty(size)), selector_(backend, size, 1) {}

  template <class Cell, class Describe, class Entry>
  void operator()(image_view<const Cell, space> cells, float threshold, const Describe& describe,
                  list_view<Entry, space> peaks) {
    saccade::apply(backend_, pointwise(is_above<Cell>{threshold}), cells, above_);
    selector_(peak_selection<Cell, space, Describe>{cells, above_, radius_, describe}, above_.extent(), peaks);
  }

  /// The cells that were above the last threshold.
  const_mask_view<space> above() const { return above_; }

 private:
  Backend backend_;
  int radius_;
  bit_mask<Backend> above_;
  bit_selector<Backend> selector_;
};

}  // namespace saccade::detail
