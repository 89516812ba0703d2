// How the searches give out their circles.
#pragma once

#include "saccade/circles/circle.hpp"
#include "saccade/shapes/scored_rim.hpp"

namespace saccade::detail {

struct to_circle_within {
  double least, most;

  SACCADE_HOST_DEVICE circle operator()(const scored_rim& found) const {
    return {found.rim.centre.as<double>(), clamp<double>(found.rim.radius.value, least, most), found.score};
  }
};

}  // namespace saccade::detail
