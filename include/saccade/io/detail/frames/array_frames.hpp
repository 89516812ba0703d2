// A NumPy array as frames. Internal.
#pragma once

#include "saccade/io/detail/frames/frame_file.hpp"
#include "saccade/io/detail/numpy/npy_array.hpp"

namespace saccade::io::detail {

/// (T, H, W) or (H, W), with or without a last axis of 1, 3 or 4 channels.
class array_frames : public frame_file {
 public:
  array_frames(const std::filesystem::path& path, npy_array array) : frame_file(path), array_(std::move(array)) {
    if (!array_.holds_numbers()) array_.require_numbers();
    std::vector<std::int64_t> lengths = array_.lengths();
    if (has_channels(lengths)) {
      channels_ = static_cast<int>(lengths.back());
      lengths.pop_back();
    }
    const std::size_t rank = lengths.size();
    if (rank != 2 && rank != 3) {
      fail("holds a " + std::to_string(rank) +
           "-D array, but must hold (T, H, W) or (H, W), and then 1, 3 or 4 channels at most");
    }
    shape_ = checked_shape(path, lengths[rank - 1], lengths[rank - 2], rank == 3 ? lengths[0] : 1);
    array_.require_numbers();
  }

  file_contents contents() const override {
    return {std::vector<frame_label>(static_cast<std::size_t>(shape_.batch)), shape_.extent};
  }

  frame next() override {
    const std::vector<double> numbers = array_.take(shape_.extent.area() * channels_);
    const float bytes_opaque = array_.element_bytes() == 1 ? 255 : 65535;
    return make_frame(
        path(), shape_.extent, channels_, array_.kind() == 'u' ? bytes_opaque : 1,
        [&, width = std::int64_t{shape_.extent.width}](int x, int y, int channel) {
          return static_cast<float>(numbers[static_cast<std::size_t>((y * width + x) * channels_ + channel)]);
        });
  }

 private:
  /// Of three axes the last is taken for channels only if the others are too long for that.
  static bool has_channels(const std::vector<std::int64_t>& lengths) {
    if (lengths.size() < 3 || !contains(std::array{1, 3, 4}, lengths.back())) return false;
    return lengths.size() == 4 || (lengths.size() == 3 && min(lengths[0], lengths[1]) > 4);
  }

  npy_array array_;
  shape<float> shape_;
  int channels_ = 1;
};

}  // namespace saccade::io::detail
