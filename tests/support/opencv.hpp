// OpenCV's results, which the library's must equal.
#pragma once

#include <opencv2/imgproc.hpp>

#include "saccade/edges/canny.hpp"
#include "saccade/interop/opencv.hpp"
#include "support/images.hpp"

/// The largest difference between an image in any memory and OpenCV's.
double distance_to(const auto& image, const cv::Mat& expected) {
  const auto on_host = image.to_host();
  return cv::norm(as_mat(on_host), expected, cv::NORM_INF);
}

inline grey_image opencv_blur(const auto& source, double sigma, int taps = 0) {
  auto image = saccade::upload(saccade::cpu_backend{}, source);
  if (sigma > 0) cv::GaussianBlur(as_mat(image).clone(), as_mat(image), {taps, taps}, sigma);
  return image;
}

inline grey_image opencv_canny(const auto& source, const saccade::canny_options& options) {
  auto image = opencv_blur(source, options.sigma);
  cv::Canny(as_mat(image).clone(), as_mat(image), options.low, options.high, options.aperture,
            options.norm == saccade::gradient_norm::l2);
  return image;
}
