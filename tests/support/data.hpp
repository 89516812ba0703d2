// Real data. Tests that use it carry the tag [data], and are skipped unless SACCADE_DATA_DIR is set.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

inline std::filesystem::path data_directory() {
  const char* directory = std::getenv("SACCADE_DATA_DIR");
  if (directory == nullptr) throw std::runtime_error("SACCADE_DATA_DIR is not set");
  return directory;
}

/// A build without OpenCV reads each image from a copy whose name ends in .npy as well.
inline std::filesystem::path readable(std::filesystem::path image) {
#ifndef SACCADE_WITH_OPENCV
  image += ".npy";
#endif
  return image;
}
