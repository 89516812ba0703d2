// Images, arrays, flights and calibrations in files. Optional: it needs POSIX, stb's headers, and yaml-cpp.
// io/fits.hpp and io/frames.hpp need CFITSIO too, and are included by name.
#pragma once

#include "saccade/io/calibration.hpp"
#include "saccade/io/csv.hpp"
#include "saccade/io/file.hpp"
#include "saccade/io/frame_times.hpp"
#include "saccade/io/images.hpp"
#include "saccade/io/npy.hpp"
#include "saccade/io/text.hpp"
#include "saccade/io/trajectories.hpp"
