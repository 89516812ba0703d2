// How the fit of a shape to points has ended.
#pragma once

#include <cstdint>

namespace saccade {

enum class fit_status : std::uint8_t {
  too_few_data,
  degenerate,  ///< The points do not determine the shape, or one is not finite.
  ok,
};

}  // namespace saccade
