// Flight prediction from a database of trajectories and from physics, matching, filtering and smoothing.
#pragma once

#include "saccade/core.hpp"
#include "saccade/flight/ballistic_fit.hpp"
#include "saccade/flight/database.hpp"
#include "saccade/flight/fall.hpp"
#include "saccade/flight/kalman.hpp"
#include "saccade/flight/matcher.hpp"
#include "saccade/flight/merge_matches.hpp"
#include "saccade/flight/predictor.hpp"
#include "saccade/flight/reconstruction.hpp"
#include "saccade/flight/smoother.hpp"
#include "saccade/flight/trajectory.hpp"
