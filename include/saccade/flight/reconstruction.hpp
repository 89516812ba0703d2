// A flight in space from its pixels in one camera or many, in step or not. It runs on the host.
#pragma once

#include "saccade/flight/detail/lifting/pooling.hpp"
#include "saccade/flight/detail/lifting/search.hpp"
#include "saccade/flight/prediction.hpp"

namespace saccade {

/// Gathers the sightings of one flight, and fits it under a motion model, with its bounces and hits.
class flight_reconstruction {
 public:
  /// Positions are in the cameras' world, in metres. Throws if a camera, the model or an option is invalid.
  flight_reconstruction(std::vector<placed_camera> cameras, const motion_model& model,
                        reconstruction_options options = {})
      : cameras_(std::move(cameras)), model_(validated(model)), options_(std::move(options)) {
    require_between("the number of cameras", cameras_.size(), 1, 64);
    require_between("the number of offsets", options_.offsets.size(), 0, cameras_.size());
    for (const placed_camera& each : cameras_) each.validate();
    require_finite("topspin", options_.topspin);
    if (options_.bounce) require_valid(*options_.bounce);
    if (!std::isnan(options_.ball_radius)) require_positive("ball_radius", options_.ball_radius);
    if (!std::isnan(options_.pixel_error)) require_positive("pixel_error", options_.pixel_error);
    for (const double offset : options_.offsets) require_finite("an offset", std::isnan(offset) ? 0 : offset);
    options_.offsets.resize(cameras_.size(), missing);
  }

  /// The same in the frame of a rig's left camera.
  flight_reconstruction(const stereo_rig& rig, const motion_model& model, reconstruction_options options = {})
      : flight_reconstruction({{rig.left}, {rig.right, validated(rig).right_from_left}}, model, std::move(options)) {}

  /// The most sightings of one flight.
  static constexpr std::size_t max_sightings = 20'000;

  /// Takes a sighting. They may come in any order. Throws if there is no such camera, or there are too many.
  void observe(const pixel_sighting& seen) {
    require_between("a sighting's camera", seen.camera, 0, static_cast<int>(cameras_.size()) - 1);
    require_between("the number of a flight's sightings", sightings_.size() + 1, 1, max_sightings);
    sightings_.push_back(seen);
  }

  /// Forgets the sightings.
  void reset() { sightings_.clear(); }

  /// The flight that explains the sightings so far.
  reconstructed_flight solve() const {
    reconstructed_flight flight{.points = std::vector<reconstructed_point>(sightings_.size()),
                                .offsets = options_.offsets};
    detail::lifting_problem problem{.cameras = cameras_,
                                    .model = model_,
                                    .surface = surface(),
                                    .topspin = options_.topspin,
                                    .ball_radius = options_.ball_radius,
                                    .pixel_error = options_.pixel_error};
    problem.model.bounce = {};
    if (model_.bounce.restitution > 0) problem.restitution_spread = 0.07;
    std::ranges::copy_if(sightings_, std::back_inserter(problem.sightings),
                         [&](const pixel_sighting& seen) { return is_usable(seen); });
    std::ranges::sort(problem.sightings, {}, &pixel_sighting::time);
    if (problem.sightings.size() < 4) return flight;
    const double noise = detail::roughness(detail::tracks_by_camera(problem.sightings, cameras_.size()));
    const double most_miss = 1.5 + 3 * std::fmax(std::fmax(noise, options_.pixel_error), 0.0);
    if (synchronise(problem, flight.offsets) > most_miss) {
      flight.status = reconstruction_status::cameras_disagree;
      return flight;
    }
    const double origin = problem.sightings.front().time;
    for (pixel_sighting& seen : problem.sightings) {
      seen.time -= origin;
      if (!(seen.radius > 0)) seen.radius = missing;
    }
    if (!(problem.duration() > 0)) return flight;

    detail::flight_search search{problem};
    const detail::flight_guess best = search.run(!std::isnan(options_.pixel_error));
    if (!std::isfinite(best.cost) || is_strained(best) || search.scatter(best) > most_miss) {
      flight.status = reconstruction_status::no_fit;
      return flight;
    }
    const std::vector<bool> strays = search.stray_runs(best, 2 * most_miss);
    flight.status = reconstruction_status::no_fit;
    if (4 * std::ranges::count(strays, true) > std::ssize(strays) || !has_its_size(problem, best)) return flight;
    describe_flight(problem, best, origin, flight);
    // A part of the flight that the fit has lost gets no positions.
    for (reconstructed_point& point : flight.points) {
      const auto near =
          std::ranges::lower_bound(problem.sightings, point.time - origin - 1e-9, {}, &pixel_sighting::time);
      if (point.miss > 2 * most_miss &&
          strays[min(static_cast<std::size_t>(near - problem.sightings.begin()), strays.size() - 1)])
        point = {};
    }
    return flight;
  }

 private:
  bool is_usable(const pixel_sighting& seen) const {
    return std::isfinite(seen.time) &&
           is_finite(cameras_[static_cast<std::size_t>(seen.camera)].camera.ray(seen.pixel));
  }

  /// A plane alone gets the bounce of a usual ball, and faces away from gravity.
  std::optional<bounce_surface> surface() const {
    if (model_.bounce.restitution > 0) return model_.bounce;
    if (!options_.bounce) return std::nullopt;
    return bounce_surface{
        .level = detail::facing_up(*options_.bounce, model_.gravity), .restitution = 0.82, .friction = 0.2};
  }

  /// Whether the fit has needed far more spin or drag than the model allows, as it does if gravity is wrong.
  static bool is_strained(const detail::flight_guess& guess) {
    return norm(detail::three_at(guess.x, 6)) > 6 || guess.x[9] > 12;
  }

  /// Whether the ball would look about as large as it does, if that is known.
  static bool has_its_size(const detail::lifting_problem& problem, const detail::flight_guess& guess) {
    detail::guessed_path path{problem, guess, guess.x};
    std::vector<double> ratios;
    for (const pixel_sighting& seen : problem.sightings) {
      const placed_camera& camera = problem.camera_of(seen);
      if (std::isnan(seen.radius)) continue;
      ratios.push_back(problem.ball_radius / norm(camera.from_world(path.at(seen.time).position)) /
                       detail::apparent_size(camera.camera, seen));
    }
    return !(std::fabs(std::log(quantile(ratios, 0.5))) > 0.5);
  }

  /// Puts all sightings on one clock, by where the rays meet. The fit then corrects what is left. Returns by how many
  /// pixels they then usually miss, in the worst camera.
  double synchronise(detail::lifting_problem& problem, std::vector<double>& offsets) const {
    const std::vector<pixel_track> tracks = detail::tracks_by_camera(problem.sightings, cameras_.size());
    const auto first = static_cast<std::size_t>(std::ranges::find_if_not(tracks, &pixel_track::empty) - tracks.begin());
    if (std::isnan(offsets[first])) offsets[first] = 0;
    problem.offset_errors.assign(cameras_.size(), 0);
    double miss = 0;
    for (std::size_t camera = first + 1; camera < cameras_.size(); ++camera) {
      if (tracks[camera].empty()) continue;
      const track_pair pair{cameras_[first], tracks[first], cameras_[camera], tracks[camera]};
      const bool is_known = !std::isnan(offsets[camera]);
      const clock_offset found =
          is_known ? judge_offset(pair, offsets[camera] - offsets[first]) : estimate_offset(pair);
      miss = std::fmax(miss, found.miss);
      if (is_known) continue;
      offsets[camera] = offsets[first] + found.offset;
      problem.offset_errors[camera] = std::fmin(pair.interval(), 0.1);
    }
    for (pixel_sighting& seen : problem.sightings) seen.time += offsets[static_cast<std::size_t>(seen.camera)];
    std::ranges::sort(problem.sightings, {}, &pixel_sighting::time);
    return miss;
  }

  void describe_flight(const detail::lifting_problem& problem, const detail::flight_guess& best, double origin,
                       reconstructed_flight& flight) const {
    const std::vector<double> offsets = flight.offsets;
    std::vector<std::pair<pixel_sighting, std::size_t>> timed;  // Those without a pixel get a position too.
    for (std::size_t k = 0; k < sightings_.size(); ++k) {
      pixel_sighting seen = sightings_[k];
      seen.time += offsets[static_cast<std::size_t>(seen.camera)] - origin;
      if (seen.time > -1e-6 && seen.time < problem.duration() + 1e-6) timed.emplace_back(seen, k);
    }
    std::ranges::sort(timed, {}, [](const auto& each) { return each.first.time; });
    const auto bodies_at = [&](const detail::numbers& x) {
      detail::guessed_path path{problem, best, x};
      std::vector<motion> bodies;
      bodies.reserve(timed.size());
      for (const auto& each : timed) bodies.push_back(path.at(path.time_of(each.first)));
      return bodies;
    };
    const std::vector<motion> bodies = bodies_at(best.x);
    detail::linear_system system{[&](const detail::numbers& x) { return detail::residuals_of(problem, best, x); },
                                 best.x};
    system.factor(0);
    const std::vector<matrix3> covariances = detail::covariances_of(system, best, bodies_at);

    detail::guessed_path path{problem, best, best.x};
    std::vector<double> doubts;
    for (std::size_t k = 0; k < timed.size(); ++k) {
      const auto& [seen, index] = timed[k];
      const matrix3& covariance = covariances[k];
      const double error = std::sqrt(trace(covariance) / 3);
      flight.points[index] = {{origin + path.time_of(seen), bodies[k].position, error},
                              bodies[k].velocity,
                              covariance,
                              norm(problem.camera_of(seen).project(bodies[k].position) - seen.pixel)};
      doubts.push_back(std::numbers::sqrt3 * error / norm(problem.camera_of(seen).from_world(bodies[k].position)));
    }
    // What shows no fall at all is fitted best from ever further away.
    const placed_camera& first = problem.camera_of(problem.sightings[0]);
    const double range = norm(first.from_world(bodies[0].position));
    const double fall =
        first.camera.mean_focal_length() * norm(model_.gravity) * square(problem.duration()) / 8 / range;
    if (!(quantile(doubts, 0.5) < most_doubt) || (fall < problem.pixel_error && quantile(doubts, 0.5) > 0.1) ||
        range > 1e5) {
      flight.status = reconstruction_status::depth_unknown;
      std::ranges::fill(flight.points, reconstructed_point{});
      return;
    }
    path.at(problem.duration());
    flight.status = reconstruction_status::ok;
    flight.jolts = path.jolts;
    for (flight_jolt& jolt : flight.jolts) jolt.time += origin;
    for (int camera = 0; double& offset : flight.offsets) offset += path.time_of({.camera = camera++, .time = 0});
    flight.pixel_error = problem.pixel_error;
    flight.drag = bodies.front().drag;
    flight.topspin = problem.topspin + model_.spin_spread * best.spin_shares.y * best.x[7];
    array<detail::numbers, 2> shares{{detail::numbers(best.x.size()), detail::numbers(best.x.size())}};
    shares[0][9] = model_.drag_spread;
    shares[1][7] = model_.spin_spread * best.spin_shares.y;
    for (detail::numbers& each : shares) each = system.whitened(each);
    for (int k = 0; k < 4; ++k)
      flight.air_covariance[k / 2][k % 2] = detail::inner_product(shares[k / 2], shares[k % 2]);
  }

  static constexpr double most_doubt = 0.5;  ///< Of the distance from the camera.

  std::vector<placed_camera> cameras_;
  motion_model model_;
  reconstruction_options options_;
  std::vector<pixel_sighting> sightings_;
};

/// Reconstructs flights of one kind of ball, seen by the same cameras. What they share is learned from all of them: the
/// pixels' noise, the drag and the bounce. Throws as a `flight_reconstruction` does.
inline std::vector<reconstructed_flight> reconstruct_flights(const std::vector<placed_camera>& cameras,
                                                             const std::vector<std::vector<pixel_sighting>>& sightings,
                                                             const motion_model& prior,
                                                             reconstruction_options options = {}) {
  constexpr int rounds = 3;
  motion_model model = prior;
  for (int round = 1;; ++round) {
    flight_reconstruction lift{cameras, model, options};
    std::vector<reconstructed_flight> flights;
    std::vector<double> errors;
    for (const std::vector<pixel_sighting>& flight : sightings) {
      lift.reset();
      for (const pixel_sighting& seen : flight) lift.observe(seen);
      if (flights.emplace_back(lift.solve()).status == reconstruction_status::ok)
        errors.push_back(flights.back().pixel_error);
    }
    if (round == rounds || errors.size() < 3) return flights;
    if (std::isnan(options.pixel_error) && quantile(errors, 0.9) < 3 * quantile(errors, 0.1))
      options.pixel_error = quantile(errors, 0.5);
    detail::pool_air(flights, prior, model, options.topspin);
    if (options.bounce && prior.bounce.restitution == 0) detail::pool_bounces(flights, *options.bounce, model);
  }
}

}  // namespace saccade
