// Two-dimensional complex Fourier transforms, without normalisation: KISS FFT on the CPU, and cuFFT on the GPU.
#pragma once

#include <kissfft/kiss_fftnd.h>
#ifdef __CUDACC__
#include <cufft.h>
#endif

#include "saccade/core.hpp"

namespace examples {

namespace sc = saccade;

enum class direction : std::uint8_t { forward, inverse };

template <class Backend>
class fourier {
 public:
  fourier(const Backend& /*backend*/, sc::extent size, direction way) {
    const int sides[] = {size.height, size.width};
    plan_.reset(kiss_fftnd_alloc(sides, 2, way == direction::inverse ? 1 : 0, nullptr, nullptr));
    if (!plan_) throw std::bad_alloc{};
  }

  void operator()(sc::image<sc::vec2f, Backend>& values) {
    auto* const numbers = reinterpret_cast<kiss_fft_cpx*>(values.data());
    kiss_fftnd(plan_.get(), numbers, numbers);
  }

 private:
  std::unique_ptr<kiss_fftnd_state, void (*)(void*)> plan_{nullptr, std::free};
};

#ifdef __CUDACC__
template <>
class fourier<sc::cuda_backend> {
 public:
  fourier(const sc::cuda_backend& gpu, sc::extent size, direction way) : way_(way) {
    check(cufftPlan2d(&plan_, size.height, size.width, CUFFT_C2C));
    check(cufftSetStream(plan_, gpu.stream()));
  }
  fourier(const fourier&) = delete;
  fourier& operator=(const fourier&) = delete;
  ~fourier() { cufftDestroy(plan_); }

  void operator()(sc::image<sc::vec2f, sc::cuda_backend>& values) const {
    auto* const numbers = reinterpret_cast<cufftComplex*>(values.data());
    check(cufftExecC2C(plan_, numbers, numbers, way_ == direction::inverse ? CUFFT_INVERSE : CUFFT_FORWARD));
  }

 private:
  static void check(cufftResult status) {
    if (status != CUFFT_SUCCESS) throw std::runtime_error("cuFFT failed with status " + std::to_string(status));
  }

  cufftHandle plan_ = 0;
  direction way_;
};
#endif

}  // namespace examples
