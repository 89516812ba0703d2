// Images, flights and calibrations in files. Optional: it needs POSIX, stb's headers, and yaml-cpp to link with.
#pragma once

#include "saccade/io/calibration.hpp"
#include "saccade/io/csv.hpp"
#include "saccade/io/file.hpp"
#include "saccade/io/images.hpp"
#include "saccade/io/text.hpp"
#include "saccade/io/trajectories.hpp"
