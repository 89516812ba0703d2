// Videos, through OpenCV's videoio and FFmpeg. Internal.
#pragma once

#include <opencv2/videoio.hpp>

#include "saccade/io/detail/frames/numbering.hpp"
#include "saccade/io/detail/frames/pictures.hpp"

namespace saccade::io::detail {

class video_file : public frame_file {
 public:
  using frame_file::frame_file;

  /// A video does not say reliably how many frames it has, nor when. So this goes through all of them.
  file_contents contents() const override {
    return with_opencv(path(), [&] {
      cv::VideoCapture video = open();
      bool lacks_contrast = has_16_bits(video);
      std::vector<double> stamps;  // In milliseconds.
      for (cv::Mat picture; video.grab();) {
        stamps.push_back(video.get(cv::CAP_PROP_POS_MSEC));
        if (lacks_contrast && video.retrieve(picture)) lacks_contrast = spread_of(picture) < 64;
      }
      if (stamps.empty()) fail("holds no frame that can be decoded");
      if (lacks_contrast) {
        fail("has 16 bits, of which OpenCV gives only the upper 8, and those show too little: save it as a TIFF stack");
      }
      return timed(stamps, video.get(cv::CAP_PROP_FPS));
    });
  }

  frame next() override {
    return with_opencv(path(), [&] {
      if (!video_.isOpened()) video_ = open();
      if (!video_.read(picture_)) fail("is truncated");
      return frame_from(path(), upright(picture_, orientation()));
    });
  }

 private:
  cv::VideoCapture open() const {
    if (!has_stated_length(path())) fail("is truncated: it is shorter than its header says");
    // The prefix keeps FFmpeg from taking a name for an address.
    cv::VideoCapture video{"file:" + path().string(), cv::CAP_FFMPEG};
    if (!video.isOpened()) fail("is truncated, or is no video that OpenCV's FFmpeg can decode");
    video.set(cv::CAP_PROP_ORIENTATION_AUTO, 0);
    return video;
  }

  /// FFmpeg's tag for 16-bit grey, in either byte order.
  static bool has_16_bits(const cv::VideoCapture& video) {
    const auto tag = static_cast<int>(video.get(cv::CAP_PROP_CODEC_PIXEL_FORMAT));
    return tag == cv::VideoWriter::fourcc('Y', '1', 0, 16) || tag == cv::VideoWriter::fourcc(16, 0, '1', 'Y');
  }

  static double spread_of(const cv::Mat& picture) {
    double least = 0;
    double most = 0;
    cv::minMaxLoc(picture.reshape(1), &least, &most);
    return most - least;
  }

  /// Many containers round stamps to milliseconds; where the stated rate explains them, it gives the exact times.
  /// OpenCV has no stamps for the last frames that a decoder held back, which then follow at the usual interval.
  static file_contents timed(std::vector<double> stamps, double rate) {
    file_contents all{.frames = std::vector<frame_label>(stamps.size()), .is_video = true};
    while (stamps.size() > 1 && stamps.back() == 0) stamps.pop_back();
    const double start = stamps.front();
    const bool rises = std::ranges::adjacent_find(stamps, std::greater_equal{}) == stamps.end();
    if (stamps.size() < 2 || !rises || std::fabs(start) > 1e12) return all;  // A bare stream has no times.

    const auto steps_to = [&](double stamp) { return std::round((stamp - start) * rate / 1000); };
    const bool are_rounded =
        std::ranges::all_of(stamps, [](double stamp) { return std::fabs(stamp - std::round(stamp)) < 1e-6; });
    const bool follows_rate =
        rate > 0 && rate <= 1000 && std::ranges::all_of(stamps, [&](double stamp) {
          return std::fabs(steps_to(stamp) * 1000 / rate - (stamp - start)) < (are_rounded ? 1 : 0.01);
        });
    for (double& stamp : stamps) stamp = follows_rate ? steps_to(stamp) / rate : (stamp - start) / 1000;
    all.interval = median_interval(stamps);
    if (follows_rate) all.interval = max(std::round(all.interval * rate), 1.0) / rate;
    for (std::size_t k = 0; k < all.frames.size(); ++k) {
      all.frames[k].time = k < stamps.size() ? stamps[k] : all.frames[k - 1].time + all.interval;
    }
    return all;
  }

  /// As an EXIF orientation. OpenCV 4.6 reports a video's turn the wrong way round, and some later versions do not
  /// apply it unasked, so it is applied here.
  int orientation() const {
    constexpr int sense = CV_VERSION_MAJOR == 4 && CV_VERSION_MINOR == 6 ? -1 : 1;
    constexpr int of_clockwise_quarters[] = {1, 6, 3, 8};
    return of_clockwise_quarters[std::lround(sense * video_.get(cv::CAP_PROP_ORIENTATION_META) / 90) & 3];
  }

  cv::VideoCapture video_;
  cv::Mat picture_;
};

}  // namespace saccade::io::detail
