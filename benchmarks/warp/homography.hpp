// A bilinear warp.
#pragma once

#include "support/filter_job.hpp"
#include "warp/shaken_pictures.hpp"

#ifdef SACCADE_HAS_NPP
#include <nppi_geometry_transforms.h>
#endif

#ifdef SACCADE_HAS_OPENCV
inline void warp_by_opencv(const cv::Mat& source, const cv::Mat& target, const sc::homography& mapping) {
  cv::warpPerspective(source, target, cv::Matx33d{&mapping.matrix.x.x}, source.size(),
                      cv::INTER_LINEAR | cv::WARP_INVERSE_MAP);
}
#endif

/// The check leaves out the pixels that come from outside.
inline double share_warped(const grey_image& source, const grey_image& found, const sc::homography& mapping) {
  return share_where(source.extent(), [&](int x, int y) {
    const sc::vec2 point = mapping({1.0 * x, 1.0 * y});
    if (!(sc::min(point.x, point.y) >= 0 && point.x + 1.01 < source.width() && point.y + 1.01 < source.height()))
      return true;
    return std::abs(sc::interpolate(sc::bilinear_sampler{}, point.as<float>(), source.view()) -
                    static_cast<float>(found(x, y))) < 1;
  });
}

inline void add_warp(const workload& work, const shake& jolt) {
  const auto share_right = [=](const grey_image& source, const grey_image& found) {
    return share_warped(source, found, jolt.of(source.extent()));
  };
  const filter_job<> job{.work = work, .share_right = share_right, .picture = textured_picture};
  job.by_algorithm([=](const auto& backend, auto shape) {
    return [&backend, mapping = jolt.of(shape.extent)](const auto& source, auto& target) {
      sc::warp(backend, source, mapping, target);
    };
  });
#ifdef SACCADE_HAS_OPENCV
  // It rounds places to a 32nd of a pixel, which shows on the steepest slopes.
  job.by_opencv([=](const cv::Mat& in, const cv::Mat& out) { warp_by_opencv(in, out, jolt.of({in.cols, in.rows})); },
                0.99);
#endif
#ifdef SACCADE_HAS_NPP
  // It does less work: it leaves the pixels that come from outside as they are.
  job.by_npp([=](const sc::cuda_backend& /*gpu*/, const npp_images& on) {
    const NppiRect whole{0, 0, on.size.width, on.size.height};
    return [on, whole, mapping = jolt.of({whole.width, whole.height})] {
      double coefficients[3][3];
      std::memcpy(coefficients, &mapping.matrix, sizeof coefficients);
      return nppiWarpPerspectiveBack_8u_C1R_Ctx(on.source, on.size, whole.width, whole, on.target, whole.width, whole,
                                                coefficients, NPPI_INTER_LINEAR, on.context);
    };
  });
#endif
}
