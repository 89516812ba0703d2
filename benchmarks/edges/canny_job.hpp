// Canny's edges by saccade, and by OpenCV and NPP where they are installed.
#pragma once

#include "saccade/edges.hpp"
#include "support/npp.hpp"
#include "support/opencv_peer.hpp"
#include "support/pictures.hpp"

#ifdef SACCADE_HAS_NPP
#include <nppi_filtering_functions.h>
#endif

/// saccade's, on one thread with no wide vectors.
inline grey_image plain_edges(const grey_image& source, const sc::canny_options& options) {
  grey_image edges{sc::cpu_backend{}, source.shape()};
  sc::canny{sc::cpu_backend{1, sc::instruction_set::baseline}, source.shape(), options}(source, edges);
  return edges;
}

#ifdef SACCADE_HAS_OPENCV
inline auto canny_by_opencv(const sc::canny_options& options) {
  return [options, blurred = cv::Mat{}](auto source, auto edges) mutable {
    for (int index = 0; index < source.batch(); ++index) {
      const cv::Mat pixels = as_mat(source.images(index));
      if (options.sigma > 0) cv::GaussianBlur(pixels, blurred, {}, options.sigma);
      cv::Canny(options.sigma > 0 ? blurred : pixels, as_mat(edges.images(index)), options.low, options.high);
    }
  };
}
#endif

/// OpenCV's edges or, without it, the plain ones.
inline grey_image expected_edges(const grey_image& source, const sc::canny_options& options = {}) {
#ifdef SACCADE_HAS_OPENCV
  grey_image edges{sc::cpu_backend{}, source.shape()};
  canny_by_opencv(options)(source.view(), edges.view());
  return edges;
#else
  return plain_edges(source, options);
#endif
}

inline void check_edges(benchmark::State& state, const grey_image& found, const grey_image& expected,
                        double least = 1) {
  const auto pixels = static_cast<double>(found.extent().area() * found.batch());
  check_share(state, "agreement", 1 - differences(found, expected) / pixels, least);
}

#ifdef SACCADE_HAS_NPP
inline auto canny_by_npp(const sc::cuda_backend& gpu, NppiSize size) {
  int bytes = 0;
  require_npp(nppiFilterCannyBorderGetBufferSize(size, &bytes));
  return [size, scratch = sc::make_buffer<Npp8u>(gpu, bytes), context = npp_context(gpu)](auto source,
                                                                                          auto edges) mutable {
    for (int index = 0; index < source.batch(); ++index) {
      require_npp(nppiFilterCannyBorder_8u_C1R_Ctx(source.row(0, index), static_cast<int>(source.pitch()), size, {0, 0},
                                                   edges.row(0, index), static_cast<int>(edges.pitch()), size,
                                                   NPP_FILTER_SOBEL, NPP_MASK_SIZE_3_X_3, 50, 150, nppiNormL1,
                                                   NPP_BORDER_REPLICATE, scratch.data(), context));
    }
  };
}

/// The share of the edges that lie on or beside an expected one. It is NaN if there are none.
inline double share_on_edges(const grey_image& found, const grey_image& expected) {
  grey_image near{sc::cpu_backend{}, found.shape()};
  sc::apply(sc::cpu_backend{}, sc::dilate<1>{}, expected, near);
  std::transform(found.data(), found.data() + found.extent().area() * found.batch(), near.data(), near.data(),
                 std::bit_and{});
  return 1.0 * count_set(near) / count_set(found);
}
#endif

struct canny_job {
  std::function<grey_image(sc::extent)> picture = busy_picture;
  sc::canny_options options{};
  bool is_region = false;  ///< The source and the edges lie at an odd place in larger images.

  /// Times find(source, edges) on views in the backend's memory, and returns the edges.
  grey_image time(const auto& run, const grey_image& source, auto find) const {
    const int margin = is_region ? 64 : 0;
    const sc::shape<std::uint8_t> whole{{source.width() + margin, source.height() + margin}, source.batch()};
    const sc::rectangle area{is_region ? 33 : 0, is_region ? 7 : 0, source.width(), source.height()};
    sc::image around_frame{run.backend, whole};
    sc::image around_edges{run.backend, whole};
    const auto frame = around_frame.view().region(area);
    const auto edges = around_edges.view().region(area);
    sc::copy(run.backend, source, frame);
    run.time([&] { find(frame, edges); }, 2 * source.batch());
    return sc::upload(sc::cpu_backend{}, around_edges.to_host().view().region(area));
  }
};

/// saccade's edges are checked against OpenCV's, and OpenCV's against saccade's.
inline void add_canny(const workload& work, const canny_job& job = {}) {
  add_trials(work, [=](const auto& run) {
    const grey_image source = job.picture(run.extent);
    const grey_image found = job.time(run, source, sc::canny{run.backend, source.shape(), job.options});
    check_edges(run.state, found, expected_edges(source, job.options));
  });
#ifdef SACCADE_HAS_OPENCV
  add_opencv_trials(work, [=](const cpu_trial& run) {
    const grey_image source = job.picture(run.extent);
    check_edges(run.state, job.time(run, source, canny_by_opencv(job.options)), plain_edges(source, job.options));
  });
#endif
#ifdef SACCADE_HAS_NPP
  // NPP does less work: its hysteresis looks only at a pixel's neighbours. Most pixels are no edge, so an empty image
  // would agree on most too. On photographs, a quarter to nearly half of its edges lie beside none of Canny's.
  const auto by_npp = [=](const gpu_trial& run) {
    const grey_image source = job.picture(run.extent);
    const grey_image found = job.time(run, source, canny_by_npp(run.backend, npp_size(source.extent())));
    const grey_image expected = expected_edges(source);
    check_edges(run.state, found, expected, 0.7);
    check_share(run.state, "on_edges", share_on_edges(found, expected), 0.5);
  };
  if (job.options.sigma == 0) add_trials(work, by_npp, "NPP");
#endif
}
