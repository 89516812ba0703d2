#pragma once

#include "backends.hpp"
#include "saccade/circles/circle_detector.hpp"
#include "saccade/shapes/ellipse_detector.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a keyword and types.
#define SACCADE_RIMS_OF(how, Backend, Pixel)                                                     \
  how template void saccade::rim_search<Backend>::begin(saccade::image_view<const Pixel, space>, \
                                                        const saccade::fine_grey*, double);
#define SACCADE_RIMS_PARTS(how, Backend)                                                                       \
  SACCADE_RIMS_OF(how, Backend, std::uint8_t)                                                                  \
  SACCADE_RIMS_OF(how, Backend, float)                                                                         \
  SACCADE_RIMS_OF(how, Backend, saccade::colour<std::uint8_t>)                                                 \
  how template void saccade::rim_search<Backend>::refine();                                                    \
  how template void saccade::rim_search<Backend>::grow(const saccade::circle_grower&, double, std::uint64_t);  \
  how template void saccade::rim_search<Backend>::grow(const saccade::ellipse_grower&, double, std::uint64_t); \
  how template void saccade::coarse_hough<Backend>::operator()(saccade::rim_search<Backend>&);
// NOLINTEND(bugprone-macro-parentheses)

SACCADE_DECLARE_PRECOMPILED(SACCADE_RIMS_PARTS)
