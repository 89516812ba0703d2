// How the frames of a sequence were taken: where each lies on the scene, and how sharp it is.
#pragma once

#include "saccade/core.hpp"
#include "saccade/exposures/frame_aligner.hpp"
#include "saccade/exposures/survey.hpp"
