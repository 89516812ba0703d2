// Circles in images and among points: a detector, Hough transforms, RANSAC, and a fit.
#pragma once

#include "saccade/circles/circle.hpp"
#include "saccade/circles/circle_detector.hpp"
#include "saccade/circles/circle_model.hpp"
#include "saccade/circles/hough.hpp"
#include "saccade/circles/least_squares.hpp"
#include "saccade/circles/multi_ransac.hpp"
#include "saccade/circles/ransac.hpp"
#include "saccade/core.hpp"
