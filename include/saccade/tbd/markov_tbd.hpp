// The paper's general recursion, in which a sparse Markov matrix moves the state between velocities and positions.
#pragma once

#include "saccade/tbd/filter_clock.hpp"
#include "saccade/tbd/interpolation.hpp"
#include "saccade/tbd/motion.hpp"
#include "saccade/tbd/row_segments.hpp"

namespace saccade {
namespace detail {

/// Two sets of planes in the field's order. Each frame is written to the one that the last frame read.
struct markov_state {
  float* values;
  const filter_clock* clock;
  extent size;
  int velocities;

  SACCADE_HOST_DEVICE float* row(int velocity, int y, int age = 0) const {
    return values + (((clock->frames + age) % 2 * velocities + velocity) * size.height + y) * size.width;
  }
};

template <class Motion, class Fusion, class Space>
struct markov_step : row_segments<Fusion, Space> {
  const_evidence_view<Space> frame;
  markov_state state;
  const vec2* velocity_list;
  Motion motion;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
#ifdef __CUDA_ARCH__
    if (false) probe();  // NOLINT(readability-simplify-boolean-expr)
#endif
    const auto run = this->cells(team, index);
    using values = run_sums<run.size, false>;
    const filter_clock& time = *state.clock;
    const float gain = time.gains[0];
    const float decay = time.decay;
    values samples{};
    run.for_each([&](int i) { samples.signal[i] = gain * frame(run.x(i), run.y(i)).signal; });

    this->template fuse_over_velocities<values>(run, index, [&](int velocity, int /*next*/, values& sums) {
      float* const row = state.row(velocity, run.first.y);
      if (gain == 0) return run.for_each([&](int i) { sums.signal[i] = time.frames > 0 ? row[run.x(i)] : 0; });
      run.for_all([&](int i) { sums.signal[i] = samples.signal[i]; });
      if (decay > 0) {
        motion(motion_query{velocity, time.now - time.before, velocity_list},
               [&](transition link) { gather(link, decay, run, sums); });
      }
      run.for_each([&](int i) { row[run.x(i)] = flushed(sums.signal[i]); });
    });
  }

 private:
  /// Adds the previous state as a transition moves it. It is 0 outside the field.
  SACCADE_HOST_DEVICE void gather(transition link, float decay, auto run, auto& sums) const {
    if (link.from < 0 || link.from >= state.velocities ||
        !(dot(link.displacement, link.displacement) < square(2.0 * max_side)))
      return;
    const bilinear_taps taps = bilinear_taps::at(-1.0 * link.displacement);
    const pixel_index from = run.first + taps.corner;
    const auto row = [&](int dy) { return state.row(link.from, clamp(from.y + dy, 0, state.size.height - 1), 1); };
    const float* const upper = row(0);
    const float* const lower = row(1);
    SACCADE_UNROLL
    for (int dx = 0; dx < 2; ++dx) {
      const auto share = [&](int dy) {
        return state.size.contains(0, from.y + dy) ? decay * link.probability * taps.shares[2 * dy + dx] : 0;
      };
      const int x = from.x + dx;
      const int first = divide_up(max(-x, 0), run.step_x);
      const int end = min(divide_up(max(state.size.width - x, 0), run.step_x), run.count);
      array<float, run.size> above;  // All loads go out before any is used.
      array<float, run.size> below;
      run.for_all([&](int i) { above[i] = below[i] = 0; });
      for_each_index<run.size>(first, end, [&](int i) { above[i] = upper[x + i * run.step_x]; });
      for_each_index<run.size>(first, end, [&](int i) { below[i] = lower[x + i * run.step_x]; });
      run.for_all([&, a = share(0), b = share(1)](int i) { sums.signal[i] += a * above[i] + b * below[i]; });
    }
  }

#ifdef __CUDACC__
  __device__ void probe() const {
    motion(motion_query{}, [](transition /*link*/) {});  // An error here: mark operator() SACCADE_HOST_DEVICE.
  }
#endif
};

template <class Space>
struct read_markov_plane {
  markov_state state;
  int velocity;
  image_view<float, Space> target;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    target(x, y) = state.clock->frames > 0 ? state.row(velocity, y)[x] : 0;
  }
};

}  // namespace detail

/// P ← α Q P + (1 - α) X, where the matrix Q is a motion functor and the state is read between pixels bilinearly. It
/// keeps a target that turns, but blurs one that does not: `recursive_tbd` is the more sensitive there. Mixing makes
/// the cells' noise depend on the matrix, so the values are P itself, and not SNRs.
template <backend Backend>
class markov_tbd {
  using space = space_of<Backend>;

 public:
  /// Takes 8 bytes for each pixel and velocity.
  markov_tbd(const Backend& backend, extent size, const std::vector<vec2>& velocities, const forgetting& options = {})
      : size_(detail::not_empty(size)),
        clock_(backend, options),
        velocities_(upload(backend, detail::validated(velocities))),
        values_(backend, 2 * velocities_.size() * size.area()),
        planes_(backend, size, state().velocities) {}

  span<const vec2, space> velocities() const { return velocities_; }

  /// Enqueues the update with one frame, in which NaN counts as 0. The time is as for `recursive_tbd`.
  template <motion_functor Motion>
  void update(image_view<const float, space> frame, const time_list<space>& time, const Motion& motion) {
    advance(frame, time, motion, detail::fused_output<detail::no_fusion, space>{});
  }

  /// The same, and fuses each pixel's values into `target`.
  template <motion_functor Motion, fusion Fusion>
  void update(image_view<const float, space> frame, const time_list<space>& time, const Motion& motion,
              const Fusion& rule, image_view<typename Fusion::value_type, space> target) {
    advance(frame, time, motion, detail::checked_output(rule, target, size_));
  }

  /// Enqueues a copy of one velocity's plane.
  void plane(int velocity, image_view<float, space> target) {
    detail::require_between("the velocity's index", velocity, 0, state().velocities - 1);
    detail::require_size("the target", target, size_);
    values_.backend().for_each({size_.width, size_.height},
                               detail::read_markov_plane<space>{state(), velocity, target});
  }

  /// Enqueues the start of a new stream.
  void reset() { clock_.reset(); }

 private:
  detail::markov_state state() { return {values_.data(), clock_.data(), size_, static_cast<int>(velocities_.size())}; }

  template <class Motion, class Fusion>
  void advance(image_view<const float, space> frame, const time_list<space>& time, const Motion& motion,
               const detail::fused_output<Fusion, space>& output) {
    detail::require_size("the frame", frame, size_);
    clock_.admit(time, 1);
    clock_.advance(time, 0, 1);
    planes_.divide(
        output, size_, detail::row_segments<Fusion, space>::most_parts(state().velocities), [&](const auto& divided) {
          const detail::markov_step<Motion, Fusion, space> step{
              {size_, state().velocities, clock_.data(), divided}, frame, state(), velocities_.data(), motion};
          values_.backend().for_each_team(step.teams(), step);
        });
  }

  extent size_;
  detail::stream_clock<Backend> clock_;
  buffer<vec2, Backend> velocities_;
  buffer<float, Backend> values_;
  detail::part_planes<Backend> planes_;
};

}  // namespace saccade
