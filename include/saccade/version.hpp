// The library's version. The build reads it from here.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): the preprocessor must see them
#define SACCADE_VERSION_MAJOR 0
#define SACCADE_VERSION_MINOR 2
#define SACCADE_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

/// For comparisons: 1.2.3 is 10203.
#define SACCADE_VERSION (SACCADE_VERSION_MAJOR * 10000 + SACCADE_VERSION_MINOR * 100 + SACCADE_VERSION_PATCH)
