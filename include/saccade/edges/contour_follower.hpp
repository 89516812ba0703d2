// What does the work of hysteresis. Each backend has its own, in cpu/ and cuda/.
#pragma once

#include "saccade/core/backend.hpp"

namespace saccade::detail {

template <class Backend, class Space = space_of<Backend>>
class contour_follower;

}  // namespace saccade::detail
