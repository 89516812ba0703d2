// What the engines can write besides images.
#pragma once

#include "saccade/core/bit_mask.hpp"

namespace saccade::detail {

/// Puts bit k of each one-byte result into mask k.
template <int Count, class Space>
struct bit_planes {
  array<mask_view<Space>, Count> masks;
};

inline constexpr int histogram_bins = 4096;
using histogram = array<std::uint32_t, histogram_bins>;

/// Counts the results, which are std::uint16_t, in a histogram for each image. Those past the last bin are ignored.
template <class Space>
struct histograms {
  histogram* of_image;
};

}  // namespace saccade::detail
