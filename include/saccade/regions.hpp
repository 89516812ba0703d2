// Things in images: connected components, what is measured on them, and spots.
#pragma once

#include "saccade/core.hpp"
#include "saccade/regions/components.hpp"
#include "saccade/regions/region_reducer.hpp"
#include "saccade/regions/spot_finder.hpp"
