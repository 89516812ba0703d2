// Makes a stage that lacks __device__ a compile error. A host function reached through a host-device template gives an
// empty kernel and no error; called straight from device code, even in a branch that is never taken, it is an error.
#pragma once

#include "saccade/stencil/adaptors.hpp"
#include "saccade/stencil/second_image.hpp"

namespace saccade::detail::cuda {

template <class Function, class Input>
__device__ void probe_stage(const pointwise<Function>& stage, const point_window<Input>& window) {
  stage.function(window.value);  // An error here: mark the functor's operator() SACCADE_HOST_DEVICE.
}

template <class Other, class Space, class Function, class Input>
__device__ void probe_stage(const with_image<Other, Space, Function>& stage, const point_window<Input>& window) {
  using other = std::conditional_t<is_colour<Input>, Other, sample_of<Other>>;
  stage.function(window.value, other{});  // An error here: mark the functor's operator() SACCADE_HOST_DEVICE.
}

template <class Stage, border_rule Border, bool PerChannel, class Input>
__device__ void probe_stage(const adapted<Stage, Border, PerChannel>& stage, const point_window<Input>& window);

template <class Stage, class Input>
__device__ void probe_stage(const Stage& stage, const point_window<Input>& window) {
  if constexpr (is_fused<Stage>) {
    using between = stage_output<typename Stage::first_type, Input>;
    probe_stage(stage.first, window);
    probe_stage(stage.second, point_window<between>{window, {}});
  } else if constexpr (requires { stage.for_image(0); }) {
    stage.for_image(0)(window);  // An error here: mark for_image and operator() SACCADE_HOST_DEVICE.
  } else {
    stage(window);  // An error here: mark the stage's operator() SACCADE_HOST_DEVICE.
  }
}

template <class Stage, border_rule Border, bool PerChannel, class Input>
__device__ void probe_stage(const adapted<Stage, Border, PerChannel>& stage, const point_window<Input>& window) {
  probe_stage(stage.inner, point_window<std::conditional_t<PerChannel, sample_of<Input>, Input>>{window, {}});
}

template <class Pixel, class Chain>
__device__ void probe_chain(const Chain& chain) {
  if (false) probe_stage(chain, point_window<Pixel>{{0, 0, 0}, {}});  // NOLINT(readability-simplify-boolean-expr)
}

}  // namespace saccade::detail::cuda
