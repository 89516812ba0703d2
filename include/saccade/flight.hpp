// Flight prediction from a database of trajectories, or from ballistics.
#pragma once

#include "saccade/core.hpp"
#include "saccade/flight/ballistic_fit.hpp"
#include "saccade/flight/database.hpp"
#include "saccade/flight/predictor.hpp"
#include "saccade/flight/trajectory.hpp"
