// The stream that a backend enqueues on.
//
// A backend's own stream is ordered with CUDA's default stream, on which Thrust, OpenCV and plain cudaMemcpy work. But
// while such a stream is captured, no thread may use the default one. So captures are recorded on a stand-in that has
// no such order, and the graph is replayed on the stream itself.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "saccade/core/detail/cuda/device.cuh"

namespace saccade::detail {

inline bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(stream, &status), "query a stream");
  return status != cudaStreamCaptureStatusNone;
}

class work_stream {
 public:
  /// The device must be current. Without a stream to borrow, it makes one.
  work_stream(int device, std::optional<cudaStream_t> borrowed)
      : device_(device),
        own_(borrowed ? nullptr : create(cudaStreamDefault)),
        stream_(borrowed.value_or(own_.get())),
        is_known_outside_(borrowed.has_value()) {}

  int device() const { return device_; }

  /// Where work goes now.
  cudaStream_t current() {
    std::uint64_t capture = open_capture_;
    if (capture == 0) return stream_;
    if (is_capturing(stand_in_.get())) return stand_in_.get();
    open_capture_.compare_exchange_strong(capture, 0);  // Unless another thread has just begun the next one.
    return stream_;
  }

  /// The same for a user, who may keep it. What they launch on it during a later capture must be recorded too, so from
  /// then on the stream itself is captured.
  cudaStream_t lend() {
    cudaStream_t stream = current();
    if (stream == stream_) is_known_outside_ = true;
    return stream;
  }

  /// Calls begin(stream), which must begin or join a capture, with the stream that is to record, and returns that.
  cudaStream_t enter_capture(const auto& begin) {
    cudaStream_t chosen = current();
    if (chosen == stream_ && !is_known_outside_) {
      if (!stand_in_) stand_in_.reset(create(cudaStreamNonBlocking));
      chosen = stand_in_.get();
    }
    begin(chosen);
    if (chosen != stream_) open_capture_ = ++captures_;
    return chosen;
  }

 private:
  struct destroy {
    void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
  };

  static cudaStream_t create(unsigned flags) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, flags), "create a stream");
    return stream;
  }

  int device_;
  std::unique_ptr<CUstream_st, destroy> own_;
  std::unique_ptr<CUstream_st, destroy> stand_in_;
  cudaStream_t stream_;
  std::atomic<bool> is_known_outside_;
  std::uint64_t captures_ = 0;
  std::atomic<std::uint64_t> open_capture_ =
      0;  ///< The number of the stand-in's latest one, until it is seen to be over.
};

}  // namespace saccade::detail
