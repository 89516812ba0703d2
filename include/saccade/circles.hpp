// RANSAC, and circles fitted to points.
#pragma once

#include "saccade/circles/circle.hpp"
#include "saccade/circles/circle_model.hpp"
#include "saccade/circles/least_squares.hpp"
#include "saccade/circles/ransac.hpp"
#include "saccade/core.hpp"
