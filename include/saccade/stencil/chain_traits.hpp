// What a chain of stages makes of an image.
#pragma once

#include "saccade/stencil/detail/plan.hpp"

namespace saccade {

/// The pixel type that a stage or chain makes of `Pixel`.
template <stage Chain, class Pixel>
using stage_output = typename detail::plan_of<Chain, Pixel>::output;

/// How many pixels away, along x and along y, the input can affect the output: the sum of the stages' radii.
template <stage Chain, class Pixel>
inline constexpr pixel_index chain_reach{detail::plan_of<Chain, Pixel>::reach_x,
                                         detail::plan_of<Chain, Pixel>::reach_y};

}  // namespace saccade
