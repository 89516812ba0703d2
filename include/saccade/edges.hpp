// Canny's detector, its parts, and edge points.
#pragma once

#include "saccade/edges/canny.hpp"
#include "saccade/edges/double_threshold.hpp"
#include "saccade/edges/edge_points.hpp"
#include "saccade/edges/edge_tracer.hpp"
#include "saccade/edges/hysteresis.hpp"
#include "saccade/edges/magnitude.hpp"
#include "saccade/edges/quantile_thresholds.hpp"
#include "saccade/edges/suppression.hpp"
#include "saccade/edges/threshold_profile.hpp"
#include "saccade/edges/zero_crossings.hpp"
#include "saccade/stencil.hpp"
