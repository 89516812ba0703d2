// The parts of a ball tracker: where to look, finding a ball there, and following it through stereo pairs.
#pragma once

#include "saccade/balls/ball_finder.hpp"
#include "saccade/balls/ball_follower.hpp"
#include "saccade/balls/crop_planner.hpp"
#include "saccade/circles.hpp"
#include "saccade/core.hpp"
#include "saccade/stereo.hpp"
