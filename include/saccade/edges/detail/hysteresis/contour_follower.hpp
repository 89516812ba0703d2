// What does the work of hysteresis. Each backend has its own, in cpu/ and cuda/.
#pragma once

#include "saccade/core/backend.hpp"

namespace saccade::detail {

/// The mask that leaves nothing out.
struct everywhere {
  SACCADE_HOST_DEVICE static std::uint64_t word(int /*column*/, int /*y*/, int /*image*/) { return ~std::uint64_t{0}; }
};

template <class Backend, class Space = space_of<Backend>>
class contour_follower;

}  // namespace saccade::detail
