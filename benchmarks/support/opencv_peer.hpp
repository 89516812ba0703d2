// OpenCV as a peer, where it is installed.
#pragma once

#ifdef SACCADE_HAS_OPENCV

#include <opencv2/imgproc.hpp>

#include "saccade/interop/opencv.hpp"
#include "support/suite.hpp"

/// Registers body(trial) as OpenCV's work, with as many threads as saccade has.
void add_opencv_trials(const workload& work, auto body) {
  const auto with_threads = [body](const cpu_trial& run) {
    cv::setNumThreads(run.backend.thread_count());
    body(run);
  };
  add_trials(work, with_threads, "OpenCV");
}
#endif
