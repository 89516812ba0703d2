// The ball tracker as a camera loop uses it: images in pinned memory, one graph, and a report back in host memory.
#pragma once

#include <chrono>
#include <functional>

#include "saccade/pipelines.hpp"

namespace examples {

/// `Stamp` is `double`, the time, for whole frames, and `saccade::crop_placement` for ready-made crops.
template <class Stamp, saccade::backend Backend>
class live_tracker {
 public:
  live_tracker(const Backend& backend, saccade::ball_tracker<Backend>& tracker, saccade::extent size)
      : backend_(backend),
        captured_(saccade::make_pinned_image<std::uint8_t>(backend, size, 2)),
        pair_(backend, captured_.shape()),
        stamp_(backend, Stamp{}),
        report_(backend),
        answer_(saccade::make_pinned_buffer<saccade::ball_report>(backend, 1)),
        graph_(backend.capture(std::function<void()>{[this, &tracker] {
          saccade::copy(backend_, captured_, pair_);
          tracker(pair_, stamp_, report_);
          saccade::copy(backend_, report_, answer_);
        }})) {}
  live_tracker(const live_tracker&) = delete;
  live_tracker& operator=(const live_tracker&) = delete;

  /// Where the cameras put the next pair.
  saccade::image_view<std::uint8_t, saccade::host_space> images() { return captured_; }

  /// Tracks the pair in `images()`, and waits for the report.
  saccade::ball_report track(const Stamp& stamp) {
    const auto start = std::chrono::steady_clock::now();
    stamp_.set(stamp);
    graph_.replay();
    backend_.synchronize();
    latency_ = std::chrono::steady_clock::now() - start;
    return *answer_.data();
  }

  /// How long the last `track` took, in seconds.
  double latency() const { return latency_.count(); }

 private:
  Backend backend_;
  saccade::image<std::uint8_t> captured_;
  saccade::image<std::uint8_t, Backend> pair_;
  saccade::parameter<Stamp, Backend> stamp_;
  saccade::result<saccade::ball_report, Backend> report_;
  saccade::buffer<saccade::ball_report, saccade::cpu_backend> answer_;
  decltype(std::declval<Backend>().capture(std::function<void()>{})) graph_;
  std::chrono::duration<double> latency_{};
};

}  // namespace examples
