// Images, arrays and flights in files. Optional: it needs POSIX and libpng, and OpenCV to decode images.
// io/calibration.hpp, io/fits.hpp, io/frame_source.hpp, io/frames.hpp and io/wcs.hpp need more libraries, and are
// included by name.
#pragma once

#include "saccade/io/ades.hpp"
#include "saccade/io/csv.hpp"
#include "saccade/io/detections.hpp"
#include "saccade/io/file.hpp"
#include "saccade/io/frame_times.hpp"
#include "saccade/io/images.hpp"
#include "saccade/io/npy.hpp"
#include "saccade/io/sightings.hpp"
#include "saccade/io/text.hpp"
#include "saccade/io/trajectories.hpp"
