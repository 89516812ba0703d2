// OpenCV and NPP, where they are installed.
#pragma once

#include "saccade/edges.hpp"
#include "support/pictures.hpp"

#ifdef SACCADE_HAS_OPENCV
#include <opencv2/imgproc.hpp>

#include "saccade/interop/opencv.hpp"

inline auto canny_by_opencv(grey_image& source, const sc::cpu_backend& cpu) {
  cv::setNumThreads(cpu.thread_count());
  return [&source, edges = cv::Mat{}]() mutable {
    for (int index = 0; index < source.batch(); ++index) cv::Canny(as_mat(source.view().images(index)), edges, 50, 150);
  };
}
#endif

/// What is checked against: OpenCV's edges or, without it, those of one thread with no wide vectors.
inline grey_image expected_edges(grey_image& source, double low = 50, double high = 150) {
  auto edges = sc::make_image<std::uint8_t>(sc::cpu_backend{}, source.extent(), source.batch());
#ifdef SACCADE_HAS_OPENCV
  for (int index = 0; index < source.batch(); ++index) {
    cv::Canny(as_mat(source.view().images(index)), as_mat(edges.view().images(index)), low, high);
  }
#else
  sc::canny{sc::cpu_backend{1, sc::instruction_set::baseline}, source.shape(), {low, high}}(source, edges);
#endif
  return edges;
}

#ifdef SACCADE_HAS_NPP
#include <nppi_filtering_functions.h>

#include "support/npp.hpp"

/// NPP does less work: its hysteresis looks only at a pixel's neighbours.
class canny_by_npp {
 public:
  canny_by_npp(const grey_image& source, const sc::cuda_backend& gpu)
      : size_{source.width(), source.height()},
        frame_(sc::upload(gpu, source)),
        edges_(gpu, frame_.shape()),
        scratch_(gpu, 0),
        context_(npp_context(gpu)) {
    int bytes = 0;
    require_npp(nppiFilterCannyBorderGetBufferSize(size_, &bytes));
    scratch_.reserve(bytes);
  }

  void operator()() {
    for (int index = 0; index < frame_.batch(); ++index) {
      require_npp(nppiFilterCannyBorder_8u_C1R_Ctx(
          frame_.view().row(0, index), size_.width, size_, {0, 0}, edges_.view().row(0, index), size_.width, size_,
          NPP_FILTER_SOBEL, NPP_MASK_SIZE_3_X_3, 50, 150, nppiNormL1, NPP_BORDER_REPLICATE, scratch_.data(), context_));
    }
  }

 private:
  NppiSize size_;
  sc::image<std::uint8_t, sc::cuda_backend> frame_;
  sc::image<std::uint8_t, sc::cuda_backend> edges_;
  sc::buffer<std::uint8_t, sc::cuda_backend> scratch_;
  NppStreamContext context_;
};
#endif
