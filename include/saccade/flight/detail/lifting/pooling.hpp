// What the flights of one kind of ball have in common.
#pragma once

#include "saccade/flight/detail/lifting/flight_guess.hpp"
#include "saccade/primitives/quantiles.hpp"

namespace saccade::detail {

/// The same plane, with a normal of length 1 that points against gravity.
inline plane facing_up(const plane& level, vec3 gravity) {
  const double scale = (dot(level.normal, gravity) > 0 ? -1 : 1) / norm(level.normal);
  return {scale * level.normal, scale * level.offset};
}

/// Moves the usual drag and topspin to where all flights together are likeliest, by one step of Newton's method. To one
/// camera, more of either looks much like a flight that comes nearer.
inline void pool_air(const std::vector<reconstructed_flight>& flights, const motion_model& prior, motion_model& model,
                     double& topspin) {
  using pair = vectorn<double, 2>;
  if (prior.drag_spread == 0 || prior.spin_spread == 0) return;
  const auto weight_for = [](const motion_model& spreads) {
    return matrix<double, 2>{{{{{{1 / square(spreads.drag_spread), 0}}},
                               {{{0, 1 / square(flight_guess::topspin_share * spreads.spin_spread)}}}}}};
  };
  const matrix<double, 2> weight = weight_for(model);
  matrix<double, 2> information = weight_for(prior);
  pair pull = information * pair{{{prior.drag - model.drag, -topspin}}};
  for (const reconstructed_flight& flight : flights) {
    if (flight.status != reconstruction_status::ok) continue;
    pull = pull + weight * pair{{{flight.drag - model.drag, flight.topspin - topspin}}};
    information = information + weight - weight * flight.air_covariance * weight;
  }
  const pair step = solve_positive_definite(information, pull);
  if (!is_finite(step)) return;
  model.drag = max(model.drag + step[0], 0.0);
  topspin += step[1];
  // One ball's drag changes with its speed and spin.
  const double variance = solve_positive_definite(information, pair{{{1, 0}}})[0];
  model.drag_spread = min(prior.drag_spread, std::sqrt(variance + square(0.25 * model.drag + 0.002)));
}

/// Gives the model a surface on the plane that bounces as the flights do, if there are enough of them.
inline void pool_bounces(const std::vector<reconstructed_flight>& flights, const plane& level, motion_model& model) {
  constexpr std::size_t enough = 5;
  const plane floor = facing_up(level, model.gravity);
  const vec3 normal = floor.normal;
  std::vector<double> restitutions;
  std::vector<double> frictions;
  for (const reconstructed_flight& flight : flights) {
    for (const auto& [time, is_bounce, before, after] : flight.jolts) {
      if (!is_bounce) continue;
      const vec3 along = before - dot(before, normal) * normal;
      restitutions.push_back(-dot(after, normal) / dot(before, normal));
      frictions.push_back(std::fmin(1 - dot(after, along) / dot(along, along), 1.0));
    }
  }
  if (restitutions.size() < enough) return;
  model.bounce = {.level = floor,
                  .restitution = clamp(quantile(restitutions, 0.5), 0.01, 1.0),
                  .friction = clamp(quantile(frictions, 0.5), 0.0, 0.4)};
}

}  // namespace saccade::detail
