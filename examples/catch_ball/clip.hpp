// A stereo clip in two folders of images.
#pragma once

#include "saccade/io/file.hpp"
#include "saccade/io/images.hpp"

namespace examples {

class stereo_clip {
 public:
  /// Throws unless both folders hold the same number of images, and any name that both hold is in the same place.
  stereo_clip(const std::filesystem::path& left, const std::filesystem::path& right)
      : files_{saccade::io::list_frames(left), saccade::io::list_frames(right)},
        extent_(saccade::io::read_grey_image(files_[0].front()).extent()) {
    if (files_[0].size() != files_[1].size()) {
      throw saccade::io::file_error(right, "holds " + std::to_string(files_[1].size()) + " images, but " +
                                               left.string() + " holds " + std::to_string(files_[0].size()));
    }
    for (std::size_t k = 0; k < size(); ++k) {
      const std::filesystem::path name = files_[0][k].filename();
      if (name == files_[1][k].filename() || !std::filesystem::exists(right / name)) continue;
      throw saccade::io::file_error(files_[0][k], "would be paired with " + files_[1][k].string() +
                                                      " and not with its namesake: a frame is missing on one side");
    }
  }

  std::size_t size() const { return files_[0].size(); }
  saccade::extent extent() const { return extent_; }

  /// Reads a pair into a batch of two. Throws if an image is damaged, or not of the first one's size.
  void read(std::size_t index, saccade::image_view<std::uint8_t, saccade::host_space> pair) const {
    for (const int camera : {0, 1}) {
      const std::filesystem::path& file = files_[camera][index];
      const auto image = saccade::io::read_grey_image(file);
      if (image.extent() != extent_) {
        throw saccade::io::file_error(file, "is " + size_text(image.extent()) + " pixels, but " +
                                                files_[0].front().string() + " is " + size_text(extent_));
      }
      saccade::copy(saccade::cpu_backend{}, image, pair.images(camera));
    }
  }

  static std::string size_text(saccade::extent size) {
    return std::to_string(size.width) + "x" + std::to_string(size.height);
  }

 private:
  saccade::array<std::vector<std::filesystem::path>, 2> files_;
  saccade::extent extent_;
};

}  // namespace examples
