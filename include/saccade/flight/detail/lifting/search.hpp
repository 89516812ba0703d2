// The search for the flight that explains the sightings best, over how many jolts it has and when.
#pragma once

#include "saccade/flight/detail/lifting/flight_guess.hpp"
#include "saccade/flight/detail/lifting/kinks.hpp"

namespace saccade::detail {

class flight_search {
 public:
  static constexpr std::size_t most_jolts = 16;

  explicit flight_search(lifting_problem& problem) : problem_(problem) {}

  /// Unless the pixel error `is_given`, it leaves the measured one in the problem.
  flight_guess run(bool is_given) {
    const std::vector<pixel_track> tracks = tracks_by_camera(problem_.sightings, problem_.cameras.size());
    const double rough = roughness(tracks);
    const double noise = is_given ? problem_.pixel_error : std::fmax(std::fmin(rough, 100), least_error);
    // A smooth track still has errors that no flight explains, and a wide first fit finds its way more surely.
    problem_.pixel_error = std::isnan(rough) && !is_given ? 1 : max(noise, 0.3);
    // The search needs only some of many sightings, and kinks stand out better among fewer.
    const std::vector<pixel_sighting> all =
        std::exchange(problem_.sightings, thinned(without_wild(problem_.sightings, tracks), problem_.cameras.size()));
    try_jolts(
        find_kinks(tracks_by_camera(problem_.sightings, problem_.cameras.size()), problem_.pixel_error, most_jolts));
    while (std::isfinite(best_.cost) && best_.jolts.size() < most_jolts && add_jolt()) continue;
    if (std::isfinite(best_.cost)) add_gusts();
    problem_.sightings = all;
    if (!std::isfinite(best_.cost)) return best_;
    for (int round = 0; round < 2; ++round) {
      problem_.pixel_error = is_given ? noise : measured_error();
      settle(best_, 60);
    }
    return best_;
  }

  /// The median miss of a guess, as a standard error along an axis.
  double scatter(const flight_guess& guess) const { return quantile(misses(guess), 0.5) / 1.177; }

  /// For each sighting, whether it is among four or more in a row that a guess misses by more than so many pixels.
  std::vector<bool> stray_runs(const flight_guess& guess, double most) const {
    const numbers sizes = misses(guess);
    std::vector<bool> strays(sizes.size());
    for (std::size_t first = 0, end = 0; end <= sizes.size(); ++end) {
      if (end < sizes.size() && !(sizes[end] <= most)) continue;
      for (std::size_t k = first; k < end && end - first >= 4; ++k) strays[k] = true;
      first = end + 1;
    }
    return strays;
  }

 private:
  static constexpr double least_error = 0.02;

  /// Leaves out the pixels that are far from smooth with any three neighbours, if they are few. They would mislead a
  /// start.
  std::vector<pixel_sighting> without_wild(const std::vector<pixel_sighting>& all,
                                           const std::vector<pixel_track>& tracks) const {
    std::vector<pixel_sighting> tame;
    std::ranges::copy_if(all, std::back_inserter(tame), [&](const pixel_sighting& seen) {
      const pixel_track& track = tracks[static_cast<std::size_t>(seen.camera)];
      const auto place =
          static_cast<std::size_t>(std::ranges::lower_bound(track, seen.time, {}, &timed_pixel::time) - track.begin());
      double least = missing;
      for (std::size_t first = place - min<std::size_t>(place, 3); first <= place && first + 4 <= track.size(); ++first)
        least = std::fmin(least, norm(track.jerk(first)));
      return !(least > 10 + 10 * problem_.pixel_error);
    });
    return 5 * tame.size() > 4 * all.size() ? tame : all;
  }

  static std::vector<pixel_sighting> thinned(const std::vector<pixel_sighting>& all, std::size_t cameras) {
    const double least_step = clamp(all.back().time / 40, 0.0, max(0.025, all.back().time / 300));
    std::vector<pixel_sighting> some;
    numbers latest(cameras, -infinity);
    for (const pixel_sighting& seen : all) {
      double& last = latest[static_cast<std::size_t>(seen.camera)];
      if (seen.time - last < 0.7 * least_step && &seen != &all.back()) continue;
      last = seen.time;
      some.push_back(seen);
    }
    return some;
  }

  /// Tries one more jolt where the fit strays from the sightings, or goes through the surface. Returns whether that
  /// helps.
  bool add_jolt() {
    const flight_guess old = best_;
    const std::vector<bool> strays = stray_runs(old, 3 * problem_.pixel_error + 0.5);
    guessed_path path{problem_, old, old.x};
    numbers times;
    bool was_above = false;
    for (std::size_t k = 0; k < strays.size() && times.size() < 12; ++k) {
      const double time = problem_.sightings[k].time;
      const bool is_above = !problem_.surface || problem_.surface->level.height_of(path.at(time).position) > -0.01;
      if (k > 0 && (strays[k] != strays[k - 1] || (was_above && !is_above)))
        times.push_back((time + problem_.sightings[k - 1].time) / 2);
      was_above = is_above;
    }
    for (const double time : std::ranges::count(strays, true) > 0 ? times : numbers{}) {
      for (const bool is_bounce : {true, false}) {
        if (is_bounce && !problem_.surface) continue;
        numbers all;
        std::vector<bool> kinds;
        for (std::size_t k = 0; k < old.jolts.size(); ++k) {
          all.push_back(old.x[old.jolt_at(k)]);
          kinds.push_back(old.jolts[k].is_bounce);
        }
        const auto place = std::ranges::count_if(all, [&](double other) { return other < time; });
        all.insert(all.begin() + place, time);
        kinds.insert(kinds.begin() + place, is_bounce);
        if (consider(all, kinds) < old.price() - 40) return true;
      }
    }
    return best_.jolts.size() > old.jolts.size();
  }

  numbers misses(const flight_guess& guess) const {
    guessed_path path{problem_, guess, guess.x};
    numbers sizes;
    for (const pixel_sighting& seen : problem_.sightings)
      sizes.push_back(norm(problem_.camera_of(seen).project(path.at(path.time_of(seen)).position) - seen.pixel));
    return sizes;
  }

  /// The fit has used up some of the misses, and what is left of them is held toward the first figure.
  double measured_error() const {
    const double most = 4 * max(scatter(best_), least_error);
    double squares = 0;
    for (const double miss : misses(best_)) squares += square(min(miss, most));
    const auto used = static_cast<double>(7 + 3 * best_.jolts.size() +
                                          (best_.turbulence > problem_.model.turbulence ? 2 * best_.gusts : 0));
    const double left = max(2.0 * static_cast<double>(problem_.sightings.size()) - used, 0.0);
    return max(std::sqrt((squares + 2 * square(problem_.pixel_error)) / (left + 2)), least_error);
  }

  void try_jolts(const numbers& kinks) {
    constexpr std::size_t most_places = 24;
    const bool bounces = problem_.surface.has_value();
    consider({}, {});
    // A lone jolt may be too slight to show as a kink, or lie too near an end.
    const std::size_t count = problem_.sightings.size();
    for (std::size_t k = 1; k < count && count > 4 && kinks.size() < 3; k += divide_up(count, most_places)) {
      const double time = (problem_.sightings[k - 1].time + problem_.sightings[k].time) / 2;
      if (bounces || (k > 1 && k + 1 < count && !is_close(best_))) consider({time}, {bounces});
    }
    for (std::size_t taken = 1; taken <= kinks.size(); ++taken) {
      if (taken > 2 && taken + 2 < kinks.size()) continue;
      numbers times(kinks.begin(), kinks.begin() + static_cast<std::ptrdiff_t>(taken));
      std::ranges::sort(times);
      std::vector<bool> kinds(taken, bounces);
      double least = consider(times, kinds);
      for (std::size_t k = 0; k < taken && bounces; ++k) {
        kinds[k] = false;
        const double price = consider(times, kinds);
        kinds[k] = !(price < least);
        least = min(least, price);
      }
    }
  }

  bool is_close(const flight_guess& guess) const {
    return std::isfinite(guess.cost) && scatter(guess) < 1.3 * problem_.pixel_error;
  }

  /// Fits a flight with these jolts, keeps it if it is the best so far, and returns its price.
  double consider(const numbers& times, const std::vector<bool>& are_bounces) {
    flight_guess guess{.cameras = problem_.cameras.size()};
    for (const bool is_bounce : are_bounces) guess.jolts.push_back({is_bounce, (is_bounce ? 0.5 : 10) * vec3{1, 1, 1}});
    guess.x.resize(guess.gust_at(0));
    for (std::size_t k = 0; k < times.size(); ++k) guess.x[guess.jolt_at(k)] = times[k];
    start(guess);
    settle(guess, 6);
    for (int round = 0; round < 2 && guess.price() < best_.price() + 100; ++round) {
      orient(guess);
      settle(guess, 15);
    }
    if (guess.price() < best_.price()) best_ = guess;
    return guess.price();
  }

  /// Without air, and with the jolts' times held, the path's distances from the rays are linear in the unknowns.
  void start(flight_guess& guess) const {
    lifting_problem airless = problem_;
    airless.model = {.gravity = problem_.model.gravity, .drag_spread = 0, .spin_spread = 0};
    std::ranges::fill(airless.offset_errors, 0);
    const numbers held = guess.x;
    numbers weights(airless.sightings.size(), 1);
    const auto distances = [&](numbers x) {
      for (std::size_t k = 0; k < guess.jolts.size(); ++k) x[guess.jolt_at(k)] = held[guess.jolt_at(k)];
      guessed_path path{airless, guess, x};
      numbers residuals;
      for (const pixel_sighting& seen : airless.sightings) {
        const double error = 0.02 / weights[residuals.size() / 3];  // In metres: about what the air does.
        const placed_camera& camera = airless.camera_of(seen);
        const vec3 local = camera.from_world(path.at(seen.time).position);
        const vec3 ray = camera.camera.ray(seen.pixel);
        const double depth =
            std::isnan(seen.radius) ? missing : airless.ball_radius / apparent_size(camera.camera, seen) / norm(ray);
        residuals.insert(residuals.end(), {(local.x - local.z * ray.x) / error, (local.y - local.z * ray.y) / error,
                                           std::isnan(depth) ? 0 : (local.z - depth) / (0.05 * depth)});
      }
      add_priors(airless, guess, x, path, residuals);
      return residuals;
    };
    for (int round = 0; round < 3; ++round) {
      linear_system system{distances, guess.x};
      system.factor(0);
      guess.x = system.stepped(guess.x);
      // Wrong sightings count less in the next round.
      std::ranges::fill(weights, 1);
      const numbers rest = distances(guess.x);
      for (std::size_t k = 0; k < weights.size(); ++k) weights[k] = std::hypot(rest[3 * k], rest[3 * k + 1]);
      const double usual = 4 * quantile(weights, 0.5) + 1e-9;
      if (std::ranges::max(weights) < 1.5 * usual) break;
      for (double& weight : weights) weight = 1 / (1 + square(weight / usual));
    }
    if (std::isfinite(scatter(guess)) &&
        std::ranges::all_of(misses(guess), [](double miss) { return std::isfinite(miss); }))
      return;
    // That has put it behind a camera. It starts from a straight line before the camera instead.
    const auto ahead = [&](const pixel_sighting& seen) {
      return problem_.camera_of(seen).from_world.inverse()(8.0 * problem_.camera_of(seen).camera.ray(seen.pixel));
    };
    const vec3 first = ahead(problem_.sightings.front());
    const vec3 velocity = (ahead(problem_.sightings.back()) - first) / problem_.duration() -
                          problem_.duration() / 2 * problem_.model.gravity;
    guess.x = held;
    std::ranges::copy(std::initializer_list<double>{first.x, first.y, first.z, velocity.x, velocity.y, velocity.z},
                      guess.x.begin());
  }

  void settle(flight_guess& guess, int steps) const {
    guess.cost = minimise([&](const numbers& x) { return residuals_of(problem_, guess, x); }, guess.x, steps);
  }

  /// Fits what is expected of spins and kicks to the way and the speed of the flight, and leaves the flight as it is.
  void orient(flight_guess& guess) const {
    const flight_guess old = guess;
    guessed_path path{problem_, old, old.x};
    const vec3 way = path.at(problem_.duration()).position - three_at(old.x, 0);
    const vec3 up = normalised(problem_.surface ? problem_.surface->level.normal : -problem_.model.gravity);
    const vec3 aside = normalised(cross(up, old.jolts.empty() || old.jolts[0].is_bounce ? three_at(old.x, 3) : way));
    if (!is_finite(aside)) return;
    guess.axes = {cross(aside, up), aside, up};
    guess.spin_shares = {0.5, guess.topspin_share, 0.5};
    const auto restate = [&](std::size_t first, vec3 old_spreads, vec3 spreads) {
      const vec3 value = guess.axes * old.along_axes(old.x, first, old_spreads);
      for (int axis = 0; axis < 3; ++axis)
        guess.x[first + static_cast<std::size_t>(axis)] = value[axis] / spreads[axis];
    };
    restate(6, old.spin_shares, guess.spin_shares);
    for (std::size_t k = 0; k < path.jolts.size(); ++k) {
      const vec3 before = guess.axes * path.jolts[k].before;
      const double speed = norm(before) + 0.5;
      vec3& spreads = guess.jolts[k].spreads;
      if (old.jolts[k].is_bounce)
        spreads = {0.13 * speed, 0.04 * speed + 0.1 * std::fabs(before.y),
                   0.03 + problem_.restitution_spread * std::fabs(before.z)};
      restate(guess.jolt_at(k) + 1, old.jolts[k].spreads, spreads);
      restate(guess.jolt_at(k) + 4, old.spin_shares, guess.spin_shares);
    }
  }

  /// The model's turbulence, and more of it if several cameras show that the flight has more. One camera could not tell
  /// that from a wrong gravity.
  void add_gusts() {
    const bool is_stereo = std::ranges::any_of(
        problem_.sightings, [&](const pixel_sighting& seen) { return seen.camera != problem_.sightings[0].camera; });
    best_.gusts = clamp<std::size_t>(problem_.sightings.size() / 10, 1, 12);
    best_.turbulence = problem_.model.turbulence;
    best_.x.resize(best_.gust_at(best_.gusts));
    settle(best_, 40);
    for (int round = 0; round < 3 && is_stereo; ++round) {
      flight_guess rougher = best_;
      rougher.turbulence = 4 * max(best_.turbulence, 0.05);
      for (std::size_t k = rougher.gust_at(0); k < rougher.x.size(); ++k)
        rougher.x[k] *= best_.turbulence / rougher.turbulence;
      settle(rougher, 40);
      if (rougher.cost > best_.cost - 6 - 3.0 * static_cast<double>(best_.gusts)) return;
      best_ = rougher;
    }
  }

  lifting_problem& problem_;
  flight_guess best_;
};

}  // namespace saccade::detail
