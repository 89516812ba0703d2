// The same work by OpenCV and NPP, where they are installed.
#pragma once

#include "saccade/warp/mappings.hpp"
#include "support/pictures.hpp"

using cpu_trial = trial<sc::cpu_backend>;

#ifdef SACCADE_HAS_OPENCV
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/video/tracking.hpp>

#include "saccade/interop/opencv.hpp"

inline std::vector<cv::Point2f> as_points(const std::vector<sc::vec2f>& positions) {
  std::vector<cv::Point2f> points(positions.size());
  std::ranges::transform(positions, points.begin(), [](sc::vec2f at) { return cv::Point2f{at.x, at.y}; });
  return points;
}

inline auto warp_by_opencv(const sc::cpu_backend& cpu, const grey_image& source, const sc::homography& mapping) {
  cv::setNumThreads(cpu.thread_count());
  return [&source, matrix = cv::Matx33d{&mapping.matrix.x.x}, target = cv::Mat{}]() mutable {
    cv::warpPerspective(as_mat(source), target, matrix, {source.width(), source.height()},
                        cv::INTER_LINEAR | cv::WARP_INVERSE_MAP);
  };
}

/// On the way back it uses the same pyramids and slopes again.
inline auto flow_by_opencv(const sc::cpu_backend& cpu, const grey_image& first, const grey_image& second,
                           const std::vector<sc::vec2f>& corners, bool goes_back) {
  cv::setNumThreads(cpu.thread_count());
  return [&first, &second, goes_back, starts = as_points(corners), before = std::vector<cv::Mat>{},
          after = std::vector<cv::Mat>{}]() mutable {
    cv::buildOpticalFlowPyramid(as_mat(first), before, {21, 21}, 3);
    cv::buildOpticalFlowPyramid(as_mat(second), after, {21, 21}, 3, goes_back);
    std::vector<cv::Point2f> ends;
    std::vector<cv::Point2f> returns;
    std::vector<std::uint8_t> kept;
    cv::calcOpticalFlowPyrLK(before, after, starts, ends, kept, cv::noArray());
    if (goes_back) cv::calcOpticalFlowPyrLK(after, before, ends, returns, kept, cv::noArray());
  };
}

/// OpenCV's quickest recipe: Lucas-Kanade from the reference's corners and its ready pyramid, RANSAC, and the warp.
inline auto registration_by_opencv(const sc::cpu_backend& cpu, const grey_image& reference, const grey_image& frame,
                                   const std::vector<sc::vec2f>& corners) {
  cv::setNumThreads(cpu.thread_count());
  std::vector<cv::Mat> before;
  cv::buildOpticalFlowPyramid(as_mat(reference), before, {21, 21}, 3);
  return [&frame, before, starts = as_points(corners), after = std::vector<cv::Mat>{}, steady = cv::Mat{}]() mutable {
    cv::buildOpticalFlowPyramid(as_mat(frame), after, {21, 21}, 3, false);
    std::vector<cv::Point2f> ends;
    std::vector<std::uint8_t> kept;
    cv::calcOpticalFlowPyrLK(before, after, starts, ends, kept, cv::noArray());
    cv::warpPerspective(as_mat(frame), steady, cv::findHomography(starts, ends, cv::RANSAC, 1),
                        {frame.width(), frame.height()}, cv::INTER_LINEAR | cv::WARP_INVERSE_MAP);
  };
}
#endif

#ifdef SACCADE_HAS_NPP
#include <nppi_geometry_transforms.h>

#include "support/npp.hpp"

/// NPP does less work: it leaves the pixels that come from outside as they are.
class warp_by_npp {
 public:
  warp_by_npp(const sc::cuda_backend& gpu, const grey_image& source, const sc::homography& mapping)
      : frame_(sc::upload(gpu, source)), target_(gpu, frame_.shape()), context_(npp_context(gpu)) {
    std::memcpy(coefficients_, &mapping.matrix, sizeof coefficients_);
  }

  void operator()() {
    const NppiRect whole{0, 0, frame_.width(), frame_.height()};
    require_npp(nppiWarpPerspectiveBack_8u_C1R_Ctx(frame_.data(), {whole.width, whole.height}, whole.width, whole,
                                                   target_.data(), whole.width, whole, coefficients_, NPPI_INTER_LINEAR,
                                                   context_));
  }

 private:
  sc::image<std::uint8_t, sc::cuda_backend> frame_;
  sc::image<std::uint8_t, sc::cuda_backend> target_;
  NppStreamContext context_;
  double coefficients_[3][3]{};
};
#endif
