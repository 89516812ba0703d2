// Everything but the optional headers in io/ and interop/.
#pragma once

#include "saccade/balls.hpp"
#include "saccade/circles.hpp"
#include "saccade/core.hpp"
#include "saccade/edges.hpp"
#include "saccade/exposures.hpp"
#include "saccade/fit.hpp"
#include "saccade/flight.hpp"
#include "saccade/foreground.hpp"
#include "saccade/particles.hpp"
#include "saccade/pipelines.hpp"
#include "saccade/primitives.hpp"
#include "saccade/regions.hpp"
#include "saccade/stencil.hpp"
#include "saccade/stereo.hpp"
#include "saccade/tbd.hpp"
#include "saccade/warp.hpp"
