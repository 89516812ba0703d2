// Particles and grids: what particle filters and particle-in-cell simulations share.
#pragma once

#include "saccade/core.hpp"
#include "saccade/particles/cell_sorter.hpp"
#include "saccade/particles/deposit.hpp"
#include "saccade/particles/gather.hpp"
#include "saccade/particles/resampling.hpp"
