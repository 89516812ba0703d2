// Contours, ellipses and lines: tracers, fits, models for RANSAC, and a detector.
#pragma once

#include "saccade/core.hpp"
#include "saccade/shapes/contour_tracer.hpp"
#include "saccade/shapes/ellipse_detector.hpp"
#include "saccade/shapes/ellipse_fit.hpp"
#include "saccade/shapes/ellipse_model.hpp"
#include "saccade/shapes/line_model.hpp"
#include "saccade/shapes/outline_tracer.hpp"
