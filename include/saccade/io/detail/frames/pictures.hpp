// Still images and TIFF stacks, through OpenCV's imgcodecs. Internal.
#pragma once

#include <opencv2/imgcodecs.hpp>

#include "saccade/io/detail/frames/endings.hpp"
#include "saccade/io/detail/frames/frame_file.hpp"
#include "saccade/io/detail/frames/tiff_pages.hpp"
#include "saccade/io/file.hpp"

namespace saccade::io::detail {

/// Runs `work`, and turns what OpenCV throws into a file_error.
auto with_opencv(const std::filesystem::path& path, auto work) {
  try {
    return work();
  } catch (const cv::Exception& error) {
    const bool is_large = error.func == "validateInputImageSize";
    throw file_error(path, is_large ? "is empty, or has more than 2^30 pixels or 2^20 along a side"
                                    : "cannot be decoded: " + error.err);
  }
}

/// OpenCV's channels are grey, or blue, green and red, and then perhaps alpha.
inline frame frame_from(const std::filesystem::path& path, const cv::Mat& decoded) {
  const int channels = decoded.channels();
  const auto from = [&]<class Sample>(const cv::Mat& pixels, Sample opaque) {
    return make_frame(path, {pixels.cols, pixels.rows}, channels, opaque, [&](int x, int y, int channel) {
      return static_cast<float>(
          pixels.ptr<Sample>(y)[x * channels + (channels >= 3 && channel < 3 ? 2 - channel : channel)]);
    });
  };
  if (decoded.depth() == CV_8U) return from(decoded, std::uint8_t{255});
  if (decoded.depth() == CV_16U) return from(decoded, std::uint16_t{65535});
  cv::Mat floats;
  decoded.convertTo(floats, CV_32F);
  return from(floats, 1.0F);
}

/// The EXIF orientation of a PNG or a WebP, from 1 to 8. Its entry is the tag 0x0112, the type 3, the count 1 and the
/// value, in either byte order.
inline int orientation_in(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (!bytes.starts_with("\x89PNG") && !bytes.starts_with("RIFF")) return 1;
  const std::size_t chunk = bytes.find(bytes.starts_with("RIFF") ? "EXIF" : "eXIf");
  for (const std::string_view entry : {"\x12\1\3\0\1\0\0\0"sv, "\1\x12\0\3\0\0\0\1\0"sv}) {
    const std::size_t at = bytes.find(entry, chunk);
    if (at != std::string_view::npos && at + entry.size() < bytes.size())
      return clamp<int>(bytes[at + entry.size()], 1, 8);
  }
  return 1;
}

/// From 5 on, rows are stored as columns. Within each four, nothing, x, both axes and y are mirrored.
inline cv::Mat upright(const cv::Mat& stored, int orientation) {
  cv::Mat turned = orientation >= 5 ? cv::Mat(stored.t()) : stored;
  constexpr int flip_codes[] = {0, 1, -1, 0};
  if (const int turn = (orientation - 1) % 4; turn != 0) cv::flip(turned.clone(), turned, flip_codes[turn]);
  return turned;
}

class picture_file : public frame_file {
 public:
  using frame_file::frame_file;

  file_contents contents() const override { return {{{}}}; }

  frame next() override {
    std::string bytes = read_file(path());
    if (bytes.empty()) fail("is empty");
    if (is_jpeg(bytes) && !reaches_jpeg_end(bytes)) fail("is truncated");
    if (std::cmp_greater(bytes.size(), std::numeric_limits<int>::max()))
      fail("is too large for an image: it has more than 2 GiB");
    return with_opencv(path(), [&] {
      const cv::Mat encoded(1, static_cast<int>(bytes.size()), CV_8U, bytes.data());
      // OpenCV applies an EXIF orientation only if it may drop the alpha, of which a JPEG has none.
      const cv::Mat decoded =
          cv::imdecode(encoded, is_jpeg(bytes) ? cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR : cv::IMREAD_UNCHANGED);
      if (decoded.empty()) fail("is truncated, or is no PNG, JPEG, TIFF, WebP, BMP, GIF, PGM or PPM image");
      return frame_from(path(), upright(decoded, orientation_in(bytes)));
    });
  }
};

/// OpenCV goes through all earlier pages to reach one, so pages are read in runs.
class tiff_stack : public frame_file {
 public:
  explicit tiff_stack(const std::filesystem::path& path) : frame_file(path), is_frame_(tiff_pages{path}.frames()) {}

  file_contents contents() const override {
    return {std::vector<frame_label>(static_cast<std::size_t>(std::count(is_frame_.begin(), is_frame_.end(), true)))};
  }

  frame next() override {
    return with_opencv(path(), [&] {
      if (run_.empty()) read_run();
      frame page = frame_from(path(), run_.back());
      run_.pop_back();
      return page;
    });
  }

 private:
  static constexpr std::size_t bytes_in_a_run = 32 << 20;

  void read_run() {
    const auto first = std::find(is_frame_.begin() + read_, is_frame_.end(), true);
    const auto end = std::find(first, first + min<std::ptrdiff_t>(run_length_, is_frame_.end() - first), false);
    const auto count = static_cast<int>(end - first);
    read_ = static_cast<int>(first - is_frame_.begin());
    cv::imreadmulti(path().string(), run_, read_, count, cv::IMREAD_UNCHANGED);
    if (std::ssize(run_) < count)
      fail("is truncated or cannot be decoded, at page " + std::to_string(read_ + 1 + std::ssize(run_)));
    read_ += count;
    run_length_ = static_cast<int>(max<std::size_t>(bytes_in_a_run / (run_[0].total() * run_[0].elemSize() + 256), 1));
    std::ranges::reverse(run_);
  }

  std::vector<bool> is_frame_;
  int read_ = 0;
  int run_length_ = 1;
  std::vector<cv::Mat> run_;  ///< The next page is the last.
};

}  // namespace saccade::io::detail
