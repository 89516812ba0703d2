#pragma once

#include "backends.hpp"
#include "saccade/pipelines/ball_camera.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a keyword and a type.
#define SACCADE_CAMERA_PARTS(how, Backend)                                              \
  how template void saccade::ball_spotter<Backend>::learn(frame_view);                  \
  how template void saccade::ball_spotter<Backend>::operator()(                         \
      frame_view, saccade::checked<saccade::list_view<saccade::ball_candidate, space>>, \
      saccade::checked<saccade::list_view<const saccade::vec3f, space>>);
// NOLINTEND(bugprone-macro-parentheses)

SACCADE_DECLARE_PRECOMPILED(SACCADE_CAMERA_PARTS)
