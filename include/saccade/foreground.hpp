// Background subtraction, steady frames and crops.
#pragma once

#include "saccade/core.hpp"
#include "saccade/foreground/background_model.hpp"
#include "saccade/foreground/colour_background.hpp"
#include "saccade/foreground/crops.hpp"
#include "saccade/foreground/frame_steadier.hpp"
