// Morphology and medians, each checked against a plain sort.
#pragma once

#include "support/filter_job.hpp"

#ifdef SACCADE_HAS_NPP
#include <nppi_filtering_functions.h>
#endif

/// The check that each pixel is this quantile of those under the element: 0 for the least, and 1 for the greatest.
inline auto ranks_are(sc::structuring_element element, double quantile) {
  return pixels_are([=](const grey_image& source, int x, int y) {
    std::vector<int> under;
    for (int dy = -element.radius_y; dy <= element.radius_y; ++dy) {
      for (int dx = -element.reach_at(dy); dx <= element.reach_at(dy); ++dx)
        under.push_back(pixel_at(source, x + dx, y + dy));
    }
    std::ranges::sort(under);
    return under[static_cast<std::size_t>(quantile * static_cast<double>(under.size() - 1))];
  });
}

/// An erosion or a dilation with its peer. saccade's way of doing it is left to the caller.
inline filter_job<> morphology_job(const workload& work, bool dilates, sc::structuring_element element) {
  filter_job<> job{work, ranks_are(element, dilates ? 1 : 0)};
#ifdef SACCADE_HAS_OPENCV
  const int side = 2 * element.radius + 1;
  const cv::Mat kernel = cv::getStructuringElement(
      element.shape == sc::element_shape::ellipse ? cv::MORPH_ELLIPSE : cv::MORPH_RECT, {side, side});
  job.by_opencv([=](const cv::Mat& in, const cv::Mat& out) {
    cv::morphologyEx(in, out, dilates ? cv::MORPH_DILATE : cv::MORPH_ERODE, kernel);
  });
#endif
  return job;
}

inline void add_erode(const workload& work) { morphology_job(work, false, {}).by_stage(sc::erode<1>{}); }
inline void add_dilate(const workload& work) { morphology_job(work, true, {}).by_stage(sc::dilate<1>{}); }

/// A dilation.
inline void add_morphology(const workload& work, sc::structuring_element element) {
  morphology_job(work, true, element).by_algorithm([=](const auto& backend, auto shape) {
    return sc::morphology{backend, shape, sc::morphology_operation::dilate, element};
  });
}

inline void add_median_filter(const workload& work, int radius) {
  [[maybe_unused]] const int side = 2 * radius + 1;
  const filter_job<> job{work, ranks_are({.radius = radius}, 0.5)};
  job.by_function([=](const auto& backend, const auto& source, auto& target) {
    sc::median_filter(backend, source, radius, target);
  });
#ifdef SACCADE_HAS_OPENCV
  job.by_opencv([=](const cv::Mat& in, const cv::Mat& out) { cv::medianBlur(in, out, side); });
#endif
#ifdef SACCADE_HAS_NPP
  job.by_npp([=](const sc::cuda_backend& gpu, const npp_images& on) {
    Npp32u bytes = 0;
    require_npp(nppiFilterMedianBorderGetBufferSize_8u_C1R_Ctx(on.size, {side, side}, &bytes, NPP_BORDER_REPLICATE,
                                                               on.context));
    return [=, scratch = sc::make_buffer<Npp8u>(gpu, sc::max(bytes, 1U))]() mutable {
      return nppiFilterMedianBorder_8u_C1R_Ctx(on.source, on.size.width, on.size, {0, 0}, on.target, on.size.width,
                                               on.size, {side, side}, {radius, radius}, scratch.data(),
                                               NPP_BORDER_REPLICATE, on.context);
    };
  });
#endif
}
