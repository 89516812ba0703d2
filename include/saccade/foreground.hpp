// Background subtraction and crops.
#pragma once

#include "saccade/core.hpp"
#include "saccade/foreground/background_model.hpp"
#include "saccade/foreground/crops.hpp"
