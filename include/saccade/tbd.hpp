// Track-before-detect: sources too faint for any one frame, found by summing along their tracks.
#pragma once

#include "saccade/core.hpp"
#include "saccade/tbd/frame_history.hpp"
#include "saccade/tbd/grid_filter.hpp"
#include "saccade/tbd/markov_tbd.hpp"
#include "saccade/tbd/merge_shard.hpp"
#include "saccade/tbd/mover_detector.hpp"
#include "saccade/tbd/particle_tbd.hpp"
#include "saccade/tbd/path_detector.hpp"
#include "saccade/tbd/preparation.hpp"
#include "saccade/tbd/recursive_tbd.hpp"
#include "saccade/tbd/shift_and_stack.hpp"
#include "saccade/tbd/stream_preparation.hpp"
#include "saccade/tbd/track_linker.hpp"
#include "saccade/tbd/track_refiner.hpp"
#include "saccade/tbd/tree_search.hpp"
#include "saccade/tbd/viterbi_tbd.hpp"
