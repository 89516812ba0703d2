// The Kalman filter of any model, linear or extended, as a functor for one object.
#pragma once

#include "saccade/core/errors.hpp"
#include "saccade/tracking/estimate.hpp"

namespace saccade {

/// How a state moves, and how it is seen. docs/tracking.md has an example. It has
///   estimate                 a `state_estimate`;
///   measurement              a `vectorn` if the state's values are numbers, and otherwise one such vector;
///   start(measurement)       the estimate of an object that has been seen once;
///   move(mean, interval)     a `linearised` with the later mean;
///   measure(mean)            a `linearised` with the measurement that this state would give.
template <class Model>
concept state_model =
    requires(const Model& model, typename Model::estimate estimate, typename Model::measurement seen) {
      { model.start(seen) } -> std::same_as<typename Model::estimate>;
      model.move(estimate.mean, 1.0F).jacobian;
      model.measure(estimate.mean).jacobian;
    };

/// The measurement that a filter expects.
template <class Measurement, class Real, int Count>
struct expectation {
  Measurement value;
  matrix<Real, Count> covariance;  ///< Of the difference between it and the real one.

  SACCADE_HOST_DEVICE auto innovation_of(const Measurement& seen) const {
    if constexpr (std::same_as<Measurement, vectorn<Real, Count>>) {
      return innovation<Real, Count>{seen - value, weight_of(covariance)};
    } else {
      return innovation<Measurement, 1>{{{seen - value}}, weight_of(covariance)};
    }
  }
};

template <class Measurement, class Real, int Count>
expectation(Measurement, matrix<Real, Count>) -> expectation<Measurement, Real, Count>;

/// It has no state of its own, and works on the host and in kernels.
template <state_model Model>
struct kalman {
  using estimate = typename Model::estimate;
  using measurement = typename Model::measurement;
  using real = real_of<measurement>;

  Model model;

  void validate() const { detail::checked_functor(model); }

  SACCADE_HOST_DEVICE estimate start(const measurement& seen) const { return model.start(seen); }

  SACCADE_HOST_DEVICE estimate predict(const estimate& now, real interval) const {
    return after(now, model.move(now.mean, interval));
  }

  SACCADE_HOST_DEVICE auto expect(const estimate& now) const {
    const auto view = model.measure(now.mean);
    return expectation{view.value, view.jacobian * now.covariance * transposed(view.jacobian) + view.noise};
  }

  /// The measurement must be finite.
  SACCADE_HOST_DEVICE estimate correct(estimate now, const measurement& seen) const {
    const auto view = model.measure(now.mean);
    const auto cross_covariance = now.covariance * transposed(view.jacobian);
    const auto gain =
        expectation{view.value, view.jacobian * cross_covariance + view.noise}.innovation_of(seen).correct(
            now.mean, now.covariance, cross_covariance);
    // This makes it Joseph's form. The term is 0 but for rounding, which would otherwise ruin floats after a wide
    // start.
    const auto mended =
        now.covariance - (now.covariance * transposed(view.jacobian) - gain * view.noise) * transposed(gain);
    now.covariance = real{0.5} * (mended + transposed(mended));
    return now;
  }

  /// A `filtered` estimate in the light of the smoothed one that is so much `later`.
  SACCADE_HOST_DEVICE estimate smooth(estimate filtered, const estimate& later, real interval) const {
    const auto step = model.move(filtered.mean, interval);
    revise(filtered, after(filtered, step), filtered.covariance * transposed(step.jacobian), later);
    return filtered;
  }

 private:
  SACCADE_HOST_DEVICE static estimate after(const estimate& now, const auto& step) {
    return {step.value, step.jacobian * now.covariance * transposed(step.jacobian) + step.noise};
  }
};

template <state_model Model>
kalman(Model) -> kalman<Model>;

}  // namespace saccade
