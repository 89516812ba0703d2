// Warps, pyramids, corners, Lucas-Kanade and registration.
#pragma once

#include "saccade/core.hpp"
#include "saccade/warp/bayer.hpp"
#include "saccade/warp/corners.hpp"
#include "saccade/warp/cubic_map.hpp"
#include "saccade/warp/lucas_kanade.hpp"
#include "saccade/warp/mappings.hpp"
#include "saccade/warp/pyramid.hpp"
#include "saccade/warp/registration.hpp"
#include "saccade/warp/resize.hpp"
#include "saccade/warp/samplers.hpp"
#include "saccade/warp/warp_image.hpp"
#include "saccade/warp/warped_view.hpp"
