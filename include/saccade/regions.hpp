// Connected components of bit masks.
#pragma once

#include "saccade/core.hpp"
#include "saccade/regions/components.hpp"
