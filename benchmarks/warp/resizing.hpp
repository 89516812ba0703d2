// Images at another size, and colour from a mosaic.
#pragma once

#include "saccade/warp.hpp"
#include "stencil/linear_filters.hpp"

#ifdef SACCADE_HAS_NPP
#include <nppi_geometry_transforms.h>
#endif

/// The mean of a rectangle around a point, to which pixels count by their overlap. For sides of 1 that
/// is bilinear interpolation.
inline double mean_around(const grey_image& source, sc::vec2 centre, sc::vec2 side) {
  const auto overlap = [](int pixel, double middle, double length) {
    return sc::clamp((length + 1) / 2 - std::abs(pixel - middle), 0.0, 1.0) / length;
  };
  const sc::pixel_index first = (centre - side).as<int>() - sc::pixel_index{1, 1};
  double sum = 0;
  for (int y = first.y; y < centre.y + side.y; ++y) {
    for (int x = first.x; x < centre.x + side.x; ++x)
      sum += overlap(x, centre.x, side.x) * overlap(y, centre.y, side.y) * pixel_at(source, x, y);
  }
  return sum;
}

/// Bilinear if it enlarges, and by areas if it shrinks.
inline void add_resize(const workload& work, double scale) {
  const auto share_right = [](const grey_image& source, const grey_image& found) {
    const sc::vec2 step{1.0 * source.width() / found.width(), 1.0 * source.height() / found.height()};
    const auto expected = [&](const grey_image& pixels, int x, int y) {
      return mean_around(pixels, {(x + 0.5) * step.x - 0.5, (y + 0.5) * step.y - 0.5},
                         {sc::max(step.x, 1.0), sc::max(step.y, 1.0)});
    };
    return pixels_are(expected, 1)(source, found);
  };
  const filter_job<> job{work, share_right, scale};
  job.by_function([](const auto& backend, const auto& source, auto& target) { sc::resize(backend, source, target); });
#ifdef SACCADE_HAS_OPENCV
  const auto by_opencv = [=](const cv::Mat& in, const cv::Mat& out) {
    cv::resize(in, out, out.size(), 0, 0, scale > 1 ? cv::INTER_LINEAR : cv::INTER_AREA);
  };
  job.by_opencv(by_opencv, 0.99);  // It enlarges in fixed point.
#endif
#ifdef SACCADE_HAS_NPP
  job.by_npp([=](const sc::cuda_backend& /*gpu*/, const npp_images& on) {
    return [on, scale] {
      const auto [from, to] = std::pair{on.size, on.target_size};
      return nppiResizeSqrPixel_8u_C1R_Ctx(on.source, from, from.width, {0, 0, from.width, from.height}, on.target,
                                           to.width, {0, 0, to.width, to.height}, 1.0 * to.width / from.width,
                                           1.0 * to.height / from.height, 0, 0,
                                           scale > 1 ? NPPI_INTER_LINEAR : NPPI_INTER_SUPER, on.context);
    };
  });
#endif
}

/// The check of a pyramid's next level.
inline auto is_halved() {
  const std::vector taps{1 / 16.0, 4 / 16.0, 6 / 16.0, 4 / 16.0, 1 / 16.0};
  return pixels_are([blurred = weighed_sum{taps, taps}](const grey_image& source, int x,
                                                        int y) { return blurred(source, 2 * x, 2 * y); },
                    0.5);
}

/// Four levels, of which the first is a copy.
inline void add_pyramid(const workload& work) {
  const auto check = [](const auto& run, const grey_image& source, auto level) {
    run.check(differences(level(0), source) == 0);
    for (const int k : {1, 2, 3}) run.check(is_halved()(level(k - 1), level(k)) == 1);
  };
  add_trials(work, [=](const auto& run) {
    const grey_image source = textured_picture(run.extent);
    const auto frame = sc::upload(run.backend, source);
    sc::pyramid levels{run.backend, frame.shape()};
    run.time([&] { levels(frame); }, 2.33);
    check(run, source, [&](int k) { return sc::upload(run.backend, levels.level(k)).to_host(); });
  });
#ifdef SACCADE_HAS_OPENCV
  add_opencv_trials(work, [=](const cpu_trial& run) {  // It spares itself the copy.
    const grey_image source = textured_picture(run.extent);
    std::vector<cv::Mat> levels;
    run.time([&] { cv::buildPyramid(as_mat(source), levels, 3); });
    check(run, source, [&](int k) {
      return sc::upload(run.backend, sc::host_view<std::uint8_t>(levels.at(static_cast<std::size_t>(k))));
    });
  });
#endif
}

/// In a mosaic of red, green, green and blue: the pixel if it has this colour, or else the mean of those around that
/// do.
inline double plain_demosaic(const grey_image& mosaic, int x, int y, int channel) {
  const auto has_colour = [&](sc::pixel_index at) { return at.x % 2 + at.y % 2 == channel; };
  if (has_colour({x, y})) return mosaic(x, y);
  double sum = 0;
  int count = 0;
  for (int k = 0; k < 9; ++k) {
    const sc::pixel_index at{x + k % 3 - 1, y + k / 3 - 1};
    if (!has_colour(at)) continue;
    sum += mosaic(at.x, at.y);
    ++count;
  }
  return sum / count;
}

/// The check leaves out the outermost pixels, which OpenCV copies from their neighbours.
inline void add_bayer(const workload& work) {
  const auto share_right = [](const grey_image& source, const colour_image& found) {
    const auto is_right = [&](int sample, int row) {
      const int x = 1 + sample / 3;
      return std::abs(found(x, row + 1)[sample % 3] - plain_demosaic(source, x, row + 1, sample % 3)) <= 0.5;
    };
    return share_where({3 * (source.width() - 2), source.height() - 2}, is_right, checked_rows);
  };
  const filter_job<sc::colour<std::uint8_t>> job{work, share_right};
  job.by_stage(sc::bayer_to_colour{});
#ifdef SACCADE_HAS_OPENCV
  job.by_opencv([](const cv::Mat& in, const cv::Mat& out) { cv::demosaicing(in, out, cv::COLOR_BayerBG2RGB); });
#endif
}
