#pragma once

#include "backends.hpp"
#include "saccade/pipelines/ball_tracker.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a keyword and a type.
#define SACCADE_TRACKER_PARTS(how, Backend)                                                                  \
  how template void saccade::ball_tracker<Backend>::operator()(pair_view, saccade::per_frame<double, space>, \
                                                               saccade::span<saccade::ball_report, space>);  \
  how template void saccade::ball_tracker<Backend>::operator()(                                              \
      pair_view, const saccade::parameter<saccade::crop_placement, Backend>&,                                \
      saccade::span<saccade::ball_report, space>);
// NOLINTEND(bugprone-macro-parentheses)

SACCADE_DECLARE_PRECOMPILED(SACCADE_TRACKER_PARTS)
