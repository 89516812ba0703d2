// Work captured once and replayed with one launch.
#pragma once

#include <memory>
#include <utility>

#include "saccade/core/detail/cuda/stream.cuh"

namespace saccade {

/// What `cuda_backend::capture` returns. The objects that the work used must outlive it.
class cuda_graph {
 public:
  template <class Work>
  cuda_graph(std::shared_ptr<detail::work_stream> stream, Work&& work) : stream_(std::move(stream)) {
    const detail::device_scope scope{stream_->device()};
    cudaStream_t recorder = stream_->enter_capture([](cudaStream_t chosen) {
      detail::check(cudaStreamBeginCapture(chosen, cudaStreamCaptureModeThreadLocal),
                    "begin a capture (the default stream cannot be captured)");
    });
    cudaGraph_t graph = nullptr;
    try {
      std::forward<Work>(work)();
    } catch (...) {
      if (cudaStreamEndCapture(recorder, &graph) == cudaSuccess) cudaGraphDestroy(graph);
      cudaGetLastError();
      throw;
    }
    detail::check(cudaStreamEndCapture(recorder, &graph), "end a capture");
    const std::shared_ptr<CUgraph_st> owner(graph, cudaGraphDestroy);
    cudaGraphExec_t executable = nullptr;
    detail::check(cudaGraphInstantiate(&executable, graph, 0), "instantiate a graph");
    executable_.reset(executable, cudaGraphExecDestroy);
  }

  /// Enqueues the captured work on the backend's stream.
  void replay() {
    const detail::device_scope scope{stream_->device()};
    detail::check(cudaGraphLaunch(executable_.get(), stream_->current()), "replay a graph");
  }

 private:
  std::shared_ptr<detail::work_stream> stream_;
  std::shared_ptr<CUgraphExec_st> executable_;
};

}  // namespace saccade
