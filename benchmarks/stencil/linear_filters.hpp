// Blurs and derivatives, each checked against a plain sum.
#pragma once

#include <numeric>

#include "support/filter_job.hpp"

#ifdef SACCADE_HAS_NPP
#include <nppi_filtering_functions.h>
#endif

/// Gives the sum of the pixels around (x, y), each weighed by a tap of either axis.
struct weighed_sum {
  std::vector<double> across;
  std::vector<double> down;
  sc::border_rule border = sc::border_rule::mirror;

  double operator()(const grey_image& source, int x, int y) const {
    double sum = 0;
    for (int row = y - static_cast<int>(down.size() / 2); const double of_row : down) {
      for (int column = x - static_cast<int>(across.size() / 2); const double of_column : across)
        sum += of_row * of_column * pixel_at(source, column++, row, border);
      ++row;
    }
    return sum;
  }
};

inline std::vector<double> bell_taps(double sigma, int radius) {
  std::vector<double> taps;
  for (int k = -radius; k <= radius; ++k) taps.push_back(std::exp(-sc::square(k / sigma) / 2));
  const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
  for (double& tap : taps) tap /= sum;
  return taps;
}

template <class Pixel = std::uint8_t>
void add_gaussian_blur(const workload& work, double sigma) {
  const std::vector<double> taps = bell_taps(sigma, sc::gaussian_radius(sigma));
  [[maybe_unused]] const auto count = static_cast<int>(taps.size());
  const auto job_with = [&](sc::border_rule border) {
    return filter_job<Pixel, Pixel>{work,
                                    pixels_are(weighed_sum{taps, taps, border}, std::integral<Pixel> ? 1.5 : 0.01)};
  };
  const auto job = job_with(sc::border_rule::mirror);
  job.by_algorithm([=](const auto& backend, auto shape) { return sc::gaussian_blur{backend, shape, sigma}; });
#ifdef SACCADE_HAS_OPENCV
  job.by_opencv([=](const cv::Mat& in, const cv::Mat& out) { cv::GaussianBlur(in, out, {count, count}, sigma); });
#endif
#ifdef SACCADE_HAS_NPP
  if constexpr (std::integral<Pixel>) {
    job_with(sc::border_rule::replicate).by_npp([=](const sc::cuda_backend& gpu, const npp_images& on) {
      return [=, kernel = sc::upload(gpu, std::vector<float>(taps.begin(), taps.end()))] {
        return nppiFilterGaussAdvancedBorder_8u_C1R_Ctx(on.source, on.size.width, on.size, {0, 0}, on.target,
                                                        on.size.width, on.size, count, kernel.data(),
                                                        NPP_BORDER_REPLICATE, on.context);
      };
    });
  }
#endif
}

inline void add_separable_filter(const workload& work, std::size_t taps) {
  const std::vector<double> ones(taps, 1);
  const filter_job<float> job{work, pixels_are(weighed_sum{ones, ones})};
  job.by_algorithm([=](const auto& backend, auto /*shape*/) { return sc::separable_filter{backend, ones, ones}; });
#ifdef SACCADE_HAS_OPENCV
  job.by_opencv([=](const cv::Mat& in, const cv::Mat& out) { cv::sepFilter2D(in, out, CV_32F, ones, ones); });
#endif
}

/// With a sigma of 1.
inline void add_laplacian(const workload& work) {
  constexpr int radius = 4;
  const std::vector<double> bell = bell_taps(1, radius);
  std::vector<double> bend = bell;
  for (int k = -radius; double& tap : bend) tap *= sc::square(k++) - 1;
  const auto expected = [along_x = weighed_sum{bend, bell}, along_y = weighed_sum{bell, bend}](const auto&... place) {
    return along_x(place...) + along_y(place...);
  };
  const filter_job<float> job{work, pixels_are(expected, 0.1)};
  job.by_stage(sc::laplacian_of_gaussian<radius>{1.0});
#ifdef SACCADE_HAS_OPENCV
  job.by_opencv([=, along_y = cv::Mat{}](const cv::Mat& in, const cv::Mat& out) mutable {
    cv::sepFilter2D(in, out, CV_32F, bend, bell);
    cv::sepFilter2D(in, along_y, CV_32F, bell, bend);
    cv::add(out, along_y, out);
  });
#endif
}

using sobel_job = filter_job<sc::gradient<std::int16_t>>;

/// The check that are_alike(found, expected) holds for Sobel's gradients.
auto gradients_are(auto are_alike) {
  const weighed_sum along_x{{-1, 0, 1}, {1, 2, 1}, sc::border_rule::replicate};
  const weighed_sum along_y{along_x.down, along_x.across, along_x.border};
  return [=](const grey_image& source, const sobel_job::result& found) {
    const auto is_right = [&](int x, int y) {
      return are_alike(sc::vec2{1.0 * found(x, y).x, 1.0 * found(x, y).y},
                       sc::vec2{along_x(source, x, y), along_y(source, x, y)});
    };
    return share_where(source.extent(), is_right, checked_rows);
  };
}

/// The peers give an image for each axis. fill(source, planes) times one of them.
void time_sobel_peer(const auto& run, const sobel_job& job, auto fill) {
  const grey_image source = job.picture(run.extent);
  auto planes = sc::make_image<std::int16_t>(run.backend, run.extent, 2);
  fill(sc::upload(run.backend, source), planes.view());
  job.check(run.state, source, draw<sc::gradient<std::int16_t>>(run.extent, [found = planes.to_host()](int x, int y) {
              return sc::gradient<std::int16_t>{found(x, y, 0), found(x, y, 1)};
            }));
}

inline void add_sobel(const workload& work) {
  const sobel_job job{work, gradients_are(std::equal_to{})};
  job.by_stage(sc::sobel{});
#ifdef SACCADE_HAS_OPENCV
  add_opencv_trials(work, [=](const cpu_trial& run) {
    time_sobel_peer(run, job, [&](const grey_image& frame, auto planes) {
      run.time([in = as_mat(frame), x = as_mat(planes.images(0)), y = as_mat(planes.images(1))] {
        cv::spatialGradient(in, x, y, 3, cv::BORDER_REPLICATE);
      });
    });
  });
#endif
#ifdef SACCADE_HAS_NPP
  // NPP names and signs its axes in its own way, so only the lengths are compared.
  const sobel_job by_length{work, gradients_are([](sc::vec2 a, sc::vec2 b) { return dot(a, a) == dot(b, b); })};
  const auto by_npp = [=](const gpu_trial& run) {
    time_sobel_peer(run, by_length, [&](const auto& frame, auto planes) {
      run.time([&, size = npp_size(run.extent), context = npp_context(run.backend)] {
        require_npp(nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
            frame.data(), size.width, size, {0, 0}, planes.row(0, 0), 2 * size.width, planes.row(0, 1), 2 * size.width,
            nullptr, 0, nullptr, 0, size, NPP_MASK_SIZE_3_X_3, nppiNormL1, NPP_BORDER_REPLICATE, context));
      });
    });
  };
  add_trials(work, by_npp, "NPP");
#endif
}
