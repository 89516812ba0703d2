// Compiles as it stands. Each macro brings in a mistake.
#include <functional>
#include <saccade/circles/ransac.hpp>
#include <saccade/core/backends.hpp>
#include <saccade/stencil/apply.hpp>
#include <saccade/tbd/merge_shard.hpp>

namespace sc = saccade;

struct own_stage {
#ifndef STAGE
  static constexpr int radius = 1;
#endif
  SACCADE_HOST_DEVICE float operator()(auto window) const { return window(1, 0); }
};

struct own_model {
  using datum = float;
  using hypothesis = float;
  static constexpr int sample_size = 1;
  SACCADE_HOST_DEVICE static bool propose(const sc::array<float, 1>& sample, float& guess) {
    guess = sample[0];
    return true;
  }
#ifndef MODEL
  SACCADE_HOST_DEVICE static bool is_inlier(float guess, float value) { return guess == value; }
#endif
};

struct own_fusion : sc::sum_fusion {
#ifdef FUSION
  using value_type = int;
#endif
};

void use(const sc::cpu_backend& cpu, sc::image<float>& source, sc::image<float>& target) {
  sc::apply(cpu, own_stage{}, source, target);
  const sc::ransac fit{cpu, own_model{}};
  sc::merge_shard(cpu, own_fusion{}, source, target);
#if defined(POINTWISE)
  sc::apply(cpu, sc::pointwise{std::plus<float>{}}, source, target);
#elif defined(GENERIC_POINTWISE)
  sc::apply(cpu, sc::pointwise{std::plus<>{}}, source, target);
#elif defined(CONST_TARGET)
  sc::apply(cpu, own_stage{}, source, std::as_const(target));
#elif defined(NO_NVCC)
  const sc::cuda_backend gpu;
#endif
}
