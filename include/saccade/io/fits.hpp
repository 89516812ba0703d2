// FITS images and cubes, through CFITSIO. Link with saccade::fits.
#pragma once

#include "saccade/io/detail/frames/fits_frames.hpp"

namespace saccade::io {

/// Reads the image, the cube or the frames in a FITS file's extensions as a batch; they may be compressed by tiles or
/// by gzip. BSCALE and BZERO are applied, BLANK and infinity become NaN, and the file's first row is y = 0. `path` is
/// only ever a file's name. Throws file_error if there is no image, if it is truncated or passes a limit, or if there
/// are several that are no sequence, as with the chips of a mosaic.
inline image<float> read_fits(const std::filesystem::path& path) {
  detail::fits_frames file{path, "", false};
  return detail::read_batch(file);
}

}  // namespace saccade::io
