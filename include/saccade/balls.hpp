// The parts of the ball trackers: finding candidates in one camera and choosing among them, and following a ball
// through stereo pairs.
#pragma once

#include "saccade/balls/ball_finder.hpp"
#include "saccade/balls/ball_follower.hpp"
#include "saccade/balls/ball_linker.hpp"
#include "saccade/balls/ball_paths.hpp"
#include "saccade/balls/candidate_finder.hpp"
#include "saccade/balls/crop_planner.hpp"
#include "saccade/balls/many_views.hpp"
#include "saccade/balls/shaken_scenery.hpp"
#include "saccade/balls/streak_fit.hpp"
#include "saccade/circles.hpp"
#include "saccade/core.hpp"
#include "saccade/stereo.hpp"
