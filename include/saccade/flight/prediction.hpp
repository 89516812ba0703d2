// What a predictor says of the future, and how it is set up.
#pragma once

#include "saccade/flight/match.hpp"
#include "saccade/flight/motion.hpp"
#include "saccade/flight/trajectory.hpp"

namespace saccade {

enum class prediction_status : std::uint8_t {
  too_few_observations,
  no_match,      ///< The method needs a stored flight, and none overlaps the observations.
  out_of_reach,  ///< The flight does not come to the plane within the horizon, or the time lies beyond it.
  poor_match,    ///< There are numbers, but the flight is less like any stored one than those are like each other.
  ok,
};

enum class prediction_method : std::uint8_t {
  positions,  ///< The stored flight with the least mean distance.
  rates,      ///< The stored flight with the most similar velocities, moved to the latest observation.
  blend,      ///< The mix of the most similar flights that reproduces the observations best.
  physics,    ///< A Kalman filter for drag, spin and bounces.
  hybrid,     ///< `physics`, corrected by the errors that it makes on the most similar flights.
  automatic,  ///< The one that predicts the database's own flights best, and `physics` where nothing matches well.
};

/// In seconds and metres. Unless the status is `ok` or `poor_match`, the numbers are NaN.
struct prediction {
  prediction_status status = prediction_status::too_few_observations;
  prediction_method method = prediction_method::automatic;  ///< The one that made it.
  double time = missing;
  vec3 position = missing_position();
  vec3 velocity = missing_position();
  double uncertainty = missing;  ///< The radius about `position` that holds the truth at `time` in 90% of flights.
  double mismatch = missing;     ///< The root mean distance of the best stored flight, in metres; m/s for `rates`.
};

/// The most stored flights that a prediction rests on.
inline constexpr int max_predictor_neighbours = 64;

/// A predictor compares a longer flight with the stored ones at every second observation, or every fourth, and so on.
/// More would hardly change the matches, and the time would grow with the square of the rate of sampling.
inline constexpr int most_compared_observations = 128;

struct predictor_options {
  prediction_method method = prediction_method::automatic;
  /// How many flights `blend` and `hybrid` use, or `matches()` lists. 0 means 64 and 16, and 1 for other methods.
  int neighbours = 0;
  motion_model motion{};        ///< Gravity, and the rest as it is assumed until a database has taught better.
  double max_jump = 0.15;       ///< An observation this much further from a parabola than its error allows is a spike.
  double overhang = 0.25;       ///< The share of the observations that may fall outside a stored flight, up to 0.45.
  double horizon = 10;          ///< Predictions reach so many seconds from the latest observation.
  int max_observations = 4096;  ///< A flight that grows longer loses its older half.
  int batch = 1;                ///< How many flights are followed at once.

  void validate() const {
    require_between("the method", static_cast<int>(method), 0, static_cast<int>(prediction_method::automatic));
    require_between("neighbours", neighbours, 0, max_predictor_neighbours);
    motion.validate();
    require_at_least("max_jump", max_jump, 0);
    require_between("horizon", horizon, 0, 1e9);
    matcher_options{1, overhang, max_observations, batch}.validate();
  }
};

/// How well a method has done on a database's own flights.
struct method_record {
  double typical_error = missing;  ///< The geometric mean, in metres; NaN if the method was not tried.
  double worst_mismatch = 0.05;    ///< Beyond this a match is poor.
  /// The logarithm of the uncertainty is these times 1 and the logarithms of the method's own rough figure, of the
  /// seconds ahead, and of the seconds seen.
  array<double, 4> uncertainty_weights{{0, 1, 0, 0}};
  bool widens = true;  ///< Whether the uncertainty grows further when the observations disagree.
};

/// What a predictor has learned from a database.
struct flight_model {
  prediction_method best_method = prediction_method::hybrid;  ///< What `automatic` stands for.
  motion_model motion{};
  array<method_record, 5> records{{{}, {.worst_mismatch = 1}, {}, {}, {}}};

  SACCADE_HOST_DEVICE method_record& of(prediction_method method) { return records[static_cast<int>(method)]; }
  SACCADE_HOST_DEVICE const method_record& of(prediction_method method) const {
    return records[static_cast<int>(method)];
  }

  void validate() const {
    require_between("best_method", static_cast<int>(best_method), 0, records.size() - 1);
    motion.validate();
  }
};

inline void require_valid(const plane& target) {
  require_positive("the length of the plane's normal", norm(target.normal));
  require_finite("the plane's offset", target.offset);
}

namespace detail {

/// What `uncertainty_weights` weigh.
template <class Real>
SACCADE_HOST_DEVICE vectorn<Real, 4> uncertainty_features(Real rough, Real ahead, Real seen) {
  // These keep the logarithms finite for an exact match, and for a prediction of the present.
  constexpr Real least_rough = 1e-6F;
  constexpr Real least_ahead = 0.1F;  // As a share of the time seen.
  const auto logarithm = [](Real value) { return std::log(static_cast<float>(value)); };
  return {{{1, logarithm(rough + least_rough), logarithm(std::fabs(ahead) + least_ahead * seen), logarithm(seen)}}};
}

}  // namespace detail
}  // namespace saccade
