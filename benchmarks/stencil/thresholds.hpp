// From an image to a mask. saccade's has a bit for each pixel, and its peers' a byte.
#pragma once

#include "stencil/linear_filters.hpp"

inline double share_thresholded(const grey_image& source, const grey_image& found, int level) {
  return share_where(source.extent(), [&](int x, int y) { return (found(x, y) > 0) == (source(x, y) > level); });
}

inline void add_threshold(const workload& work) {
  static constexpr int level = 125;
  const filter_job<bool> job{
      work, [](const grey_image& source, const grey_image& found) { return share_thresholded(source, found, level); }};
  job.by_stage(sc::threshold{level});
#ifdef SACCADE_HAS_OPENCV
  job.by_opencv([](const cv::Mat& in, const cv::Mat& out) { cv::threshold(in, out, level, 255, cv::THRESH_BINARY); });
#endif
}

/// The level with the greatest variance between the pixels above it and the others.
inline int plain_otsu_level(const grey_image& source) {
  std::vector<double> counts(256);
  for (const std::uint8_t pixel : std::span{source.data(), source.data() + source.extent().area()}) ++counts[pixel];
  const auto variance_at = [&](int level) {
    std::array<double, 2> sizes{};
    std::array<double, 2> sums{};
    for (int value = 0; const double count : counts) {
      const std::size_t side = value > level ? 1 : 0;
      sizes[side] += count;
      sums[side] += count * value++;
    }
    return sc::square(sums[0] * sizes[1] - sums[1] * sizes[0]) / sc::max(sizes[0] * sizes[1], 1.0);
  };
  int best = 0;
  for (int level = 1; level < 256; ++level) best = variance_at(level) > variance_at(best) ? level : best;
  return best;
}

inline void add_otsu_threshold(const workload& work) {
  const filter_job<bool> job{work, [](const grey_image& source, const grey_image& found) {
                               return share_thresholded(source, found, plain_otsu_level(source));
                             }};
  job.by_algorithm([](const auto& backend, auto shape) { return sc::otsu_threshold{backend, shape}; });
#ifdef SACCADE_HAS_OPENCV
  job.by_opencv([](const cv::Mat& in, const cv::Mat& out) { cv::threshold(in, out, 0, 255, cv::THRESH_OTSU); });
#endif
}

inline void add_adaptive_threshold(const workload& work) {
  static constexpr sc::adaptive_options options{};
  static constexpr int side = 2 * options.radius + 1;
  const std::vector<double> taps(side, 1.0 / side);
  const auto expected = [mean = weighed_sum{taps, taps, sc::border_rule::replicate}](const grey_image& source, int x,
                                                                                     int y) {
    return source(x, y) - std::round(mean(source, x, y)) > options.contrast ? 255 : 0;
  };
  const filter_job<bool> job{work, pixels_are(expected)};
  job.by_algorithm([](const auto& backend, auto shape) { return sc::adaptive_threshold{backend, shape, options}; });
#ifdef SACCADE_HAS_OPENCV
  job.by_opencv([](const cv::Mat& in, const cv::Mat& out) {
    cv::adaptiveThreshold(in, out, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY, side, -options.contrast);
  });
#endif
#ifdef SACCADE_HAS_NPP
  job.by_npp([](const sc::cuda_backend& /*gpu*/, const npp_images& on) {
    return [on] {
      return nppiFilterThresholdAdaptiveBoxBorder_8u_C1R_Ctx(
          on.source, on.size.width, on.size, {0, 0}, on.target, on.size.width, on.size, {side, side},
          static_cast<float>(-options.contrast), 255, 0, NPP_BORDER_REPLICATE, on.context);
    };
  });
#endif
}
