// Kalman filters, optimal assignment, and a tracker of many objects.
#pragma once

#include "saccade/core.hpp"
#include "saccade/tracking/assign_few.hpp"
#include "saccade/tracking/assignment.hpp"
#include "saccade/tracking/kalman_batch.hpp"
#include "saccade/tracking/multi_tracker.hpp"
