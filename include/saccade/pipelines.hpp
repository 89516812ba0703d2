// Whole systems, built from the other modules.
#pragma once

#include "saccade/pipelines/ball_camera.hpp"
#include "saccade/pipelines/ball_tracker.hpp"
#include "saccade/pipelines/completeness.hpp"
#include "saccade/pipelines/mover_search.hpp"
#include "saccade/pipelines/mover_stream.hpp"
#include "saccade/pipelines/sequence_search.hpp"
#include "saccade/pipelines/sharp_rims.hpp"
#include "saccade/pipelines/tracker_feed.hpp"
