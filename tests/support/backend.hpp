// One test body serves both backends: nvcc compiles it for the GPU, and the C++ compiler for the CPU.
#pragma once

#include <cstdlib>

#include "saccade/core.hpp"
#include "support/catch.hpp"

namespace sc = saccade;

#ifdef __CUDACC__
using test_backend = sc::cuda_backend;
#else
using test_backend = sc::cpu_backend;
#endif
using test_space = sc::space_of<test_backend>;

/// Runs what `work` enqueues: plainly, or as a captured graph if SACCADE_TEST_GRAPHS is set.
template <class Work>
void run(const test_backend& backend, Work work) {
  if (std::getenv("SACCADE_TEST_GRAPHS") != nullptr) {
    auto graph = backend.capture(work);
    graph.replay();
    backend.synchronize();
  } else {
    work();
  }
}
