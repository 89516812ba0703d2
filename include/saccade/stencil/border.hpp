// What lies beyond the edge of an image.
#pragma once

#include "saccade/core/math.hpp"

namespace saccade {

/// Shown for a row `a b c d`, with OpenCV's name.
enum class border_rule : std::uint8_t {
  replicate,  ///< a a | a b c d | d d   BORDER_REPLICATE
  mirror,     ///< c b | a b c d | c b   BORDER_REFLECT_101, the default of OpenCV's filters
  reflect,    ///< b a | a b c d | d c   BORDER_REFLECT
  zero,       ///< 0 0 | a b c d | 0 0   BORDER_CONSTANT
  wrap,       ///< c d | a b c d | a b   BORDER_WRAP; not for stages, which never see the far side
};

namespace detail {

/// The index from 0 to size - 1 that stands in for `index`. For `zero` the caller must test for the border itself.
SACCADE_HOST_DEVICE constexpr int index_inside(border_rule rule, int index, int size) {
  if (rule == border_rule::replicate || rule == border_rule::zero) return clamp(index, 0, size - 1);
  if (index >= 0 && index < size) return index;
  if (rule == border_rule::wrap) return (index % size + size) % size;
  if (size == 1) return 0;
  const int repeated = rule == border_rule::reflect ? 1 : 0;
  const int period = 2 * (size - 1 + repeated);
  if (index < 0) index = -index - repeated;
  if (index >= period) index %= period;
  return index < size ? index : period - repeated - index;
}

}  // namespace detail
}  // namespace saccade
