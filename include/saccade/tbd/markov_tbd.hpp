// The paper's own filter in its general form: a running mean along the tracks that a Markov matrix allows.
#pragma once

#include "saccade/tbd/detail/markov/recursion.hpp"

namespace saccade {
namespace detail {

template <class Space>
struct running_mean {
  using value = float;
  static constexpr sampling reading = sampling::bilinear;
  static constexpr float start = 0;
  static constexpr float nothing = 0;
  const_evidence_view<Space> frame;
  const filter_clock* clock;

  SACCADE_HOST_DEVICE static float weight(float probability, int /*link*/) { return probability; }
  SACCADE_HOST_DEVICE static float combine(float sum, float old, float weight) { return sum + weight * old; }
  SACCADE_HOST_DEVICE float input(int x, int y) const { return clock->gains[0] * frame(x, y).signal; }
  SACCADE_HOST_DEVICE static float finish(float sum, float input) { return flushed(sum + input); }
  SACCADE_HOST_DEVICE static float reported(float cell) { return cell; }
};

}  // namespace detail

/// P ← α Q P + (1 - α) X, where the matrix Q is a motion functor and the state is read between pixels bilinearly. That
/// blurs a target which keeps its velocity: `recursive_tbd` is the more sensitive there. Mixing makes the cells' noise
/// depend on the matrix, so the values are P itself, and not SNRs.
template <backend Backend, motion_functor Motion = constant_velocity>
class markov_tbd {
  using space = space_of<Backend>;

 public:
  /// Takes 8 bytes for each pixel and velocity. Throws if the functor gives an invalid transition, or too many.
  markov_tbd(const Backend& backend, extent size, const std::vector<vec2>& velocities, const Motion& motion = {},
             const forgetting& options = {})
      : recursion_(backend, size, velocities, motion, options) {}

  span<const vec2, space> velocities() const { return recursion_.velocities(); }

  /// Enqueues the update with one frame, in which NaN counts as 0. The time is as for `recursive_tbd`.
  void update(checked<image_view<const float, space>> frame, const time_list<space>& time) {
    advance(frame, time, detail::fused_output<detail::no_fusion, space>{});
  }

  /// The same, and fuses each pixel's values into `target`. A frame that is skipped gives it nothing new.
  template <fusion Fusion>
  void update(checked<image_view<const float, space>> frame, const time_list<space>& time, const Fusion& rule,
              image_view<typename Fusion::value_type, space> target) {
    advance(frame, time, detail::checked_output(rule, target, recursion_.state().size));
  }

  /// Enqueues a copy of one velocity's plane.
  void plane(int velocity, checked<image_view<float, space>> target) { recursion_.plane(velocity, target); }

  /// Enqueues the start of a new stream.
  void reset() { recursion_.reset(); }

 private:
  void advance(image_view<const float, space> frame, const time_list<space>& time, const auto& output) {
    recursion_.begin(frame, time);
    recursion_.step({frame, recursion_.state().clock}, output);
  }

  detail::markov_recursion<Backend, detail::running_mean<space>, Motion> recursion_;
};

}  // namespace saccade
