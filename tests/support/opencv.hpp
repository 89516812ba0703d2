// OpenCV's results, which the library's must equal.
#pragma once

#include <opencv2/imgproc.hpp>

#include "saccade/edges/canny.hpp"
#include "support/images.hpp"

inline cv::Mat as_mat(grey_image& image) { return {image.height(), image.width(), CV_8U, image.data()}; }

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
