// A flight as a list of unknowns, and how badly it explains the sightings.
#pragma once

#include "saccade/flight/detail/lifting/least_squares.hpp"
#include "saccade/flight/sighted_flight.hpp"
#include "saccade/stereo/rig.hpp"

namespace saccade::detail {

/// What is to be explained. Times count from the first sighting, by the first camera's clock as far as that is known.
struct lifting_problem {
  std::vector<placed_camera> cameras;
  std::vector<pixel_sighting> sightings;  ///< In the order of time.
  motion_model model;                     ///< It has no surface, since each bounce is an unknown of its own.
  std::optional<bounce_surface> surface;
  double restitution_spread = 0.15;  ///< Less where the surface is known.
  double topspin = 0;
  double ball_radius = missing;
  double pixel_error = 1;
  numbers offset_errors;  ///< How far each camera's times may still be off. 0 if they are right.

  double duration() const { return sightings.back().time; }
  const placed_camera& camera_of(const pixel_sighting& seen) const {
    return cameras[static_cast<std::size_t>(seen.camera)];
  }
};

/// The unknowns are the first position and velocity, the spin and the drag, a correction of each camera's times, and
/// each jolt's time, kick and change of spin. The gusts follow, which are the accelerations in even parts of the
/// flight.
struct flight_guess {
  struct jolt {
    bool is_bounce;
    vec3 spreads{1, 1, 1};  ///< Of its kick along the guess's axes, in m/s.
  };
  static constexpr std::size_t per_jolt = 7;
  static constexpr double topspin_share = 1.3;

  std::size_t cameras = 1;
  std::vector<jolt> jolts{};
  std::size_t gusts = 0;
  double turbulence = 0;
  /// Ahead, aside and up, as the flight roughly goes. A ball mostly spins about the second, and so keeps to its plane.
  matrix3 axes = matrix3::identity();
  vec3 spin_shares{1, 1, 1};  ///< Of the model's spread, about those.
  numbers x{};
  double cost = infinity;

  static constexpr std::size_t offset_at(int camera) { return 10 + static_cast<std::size_t>(camera); }
  std::size_t jolt_at(std::size_t index) const { return 10 + cameras + per_jolt * index; }
  std::size_t gust_at(std::size_t index) const { return jolt_at(jolts.size()) + 3 * index; }

  /// Three unknowns that count in these spreads along the axes.
  vec3 along_axes(const numbers& values, std::size_t first, vec3 spreads) const {
    return transposed(axes) *
           vec3{spreads.x * values[first], spreads.y * values[first + 1], spreads.z * values[first + 2]};
  }

  /// With what its jolts must earn. A bounce has fewer unknowns than a hit, and the first one is expected.
  double price() const {
    double sum = cost;
    for (const jolt& each : jolts) sum += each.is_bounce ? 4 : 22;
    return sum - (std::ranges::any_of(jolts, &jolt::is_bounce) ? 10 : 0);
  }
};

inline vec3 three_at(const numbers& x, std::size_t first) { return {x[first], x[first + 1], x[first + 2]}; }

/// Flies a guess from its start, forward only.
class guessed_path {
 public:
  guessed_path(const lifting_problem& problem, const flight_guess& guess, const numbers& x)
      : problem_(problem),
        guess_(guess),
        x_(x),
        model_(problem.model),
        body_{three_at(x, 0), three_at(x, 3),
              model_.spin + problem.topspin * guess.axes.y +
                  guess.along_axes(x, 6, model_.spin_spread * guess.spin_shares),
              model_.drag + model_.drag_spread * x[9]} {}

  /// The jolts so far, and where they were.
  std::vector<flight_jolt> jolts;
  std::vector<vec3> places;

  double time_of(const pixel_sighting& seen) const {
    return seen.time +
           problem_.offset_errors[static_cast<std::size_t>(seen.camera)] * x_[guess_.offset_at(seen.camera)];
  }

  const motion& at(double time) {
    while (jolts.size() < guess_.jolts.size() && x_[guess_.jolt_at(jolts.size())] < time) {
      glide_to(x_[guess_.jolt_at(jolts.size())]);
      jolt();
    }
    glide_to(time);
    return body_;
  }

 private:
  void glide_to(double time) {
    const double part = problem_.duration() / static_cast<double>(max<std::size_t>(guess_.gusts, 1));
    while (now_ != time) {
      const double end = static_cast<double>(gust_ + 1) * part;
      const bool is_last = gust_ + 1 >= guess_.gusts || !(time > end);
      if (guess_.gusts > 0)
        model_.gravity =
            problem_.model.gravity + guess_.turbulence / std::sqrt(part) * three_at(x_, guess_.gust_at(gust_));
      body_ = flown(model_, body_, (is_last ? time : end) - now_);
      now_ = is_last ? time : end;
      if (is_last) return;
      ++gust_;
    }
  }

  void jolt() {
    const std::size_t first = guess_.jolt_at(jolts.size());
    const flight_guess::jolt& kind = guess_.jolts[jolts.size()];
    const vec3 before = body_.velocity;
    if (kind.is_bounce && problem_.surface) body_ = problem_.surface->reflected(body_);
    body_.velocity = body_.velocity + guess_.along_axes(x_, first + 1, kind.spreads);
    body_.spin = body_.spin + guess_.along_axes(x_, first + 4,
                                                (kind.is_bounce ? 0.8 : 1.4) * model_.spin_spread * guess_.spin_shares);
    jolts.push_back({now_, kind.is_bounce, before, body_.velocity});
    places.push_back(body_.position);
  }

  const lifting_problem& problem_;
  const flight_guess& guess_;
  const numbers& x_;
  motion_model model_;
  motion body_;
  double now_ = 0;
  std::size_t gust_ = 0;
};

/// The sine of the angle between a ball's centre and its rim, from the radius of its image.
inline double apparent_size(const pinhole_camera& camera, const pixel_sighting& seen) {
  const auto angle_over = [&](vec2 way) {
    return norm(normalised(camera.ray(seen.pixel + seen.radius * way)) -
                normalised(camera.ray(seen.pixel - seen.radius * way)));
  };
  return std::sqrt(angle_over({1, 0}) * angle_over({0, 1})) / 2;
}

/// Adds what is expected of the unknowns, and of the bounces' places, in standard deviations.
inline void add_priors(const lifting_problem& problem, const flight_guess& guess, const numbers& x, guessed_path& path,
                       numbers& residuals) {
  constexpr double height_error = 0.003;  // In metres.
  constexpr double any_speed = 100;
  path.at(problem.duration() + 1e-3);
  for (std::size_t k = 3; k < x.size(); ++k) {
    const bool is_time = k >= guess.jolt_at(0) && k < guess.gust_at(0) && (k - guess.jolt_at(0)) % guess.per_jolt == 0;
    residuals.push_back(is_time ? 1e3 * (x[k] - clamp(x[k], 0.0, problem.duration())) : x[k] / (k < 6 ? any_speed : 1));
  }
  residuals.push_back(min(problem.model.drag + problem.model.drag_spread * x[9], 0.0) / 0.002);
  for (std::size_t k = 0; k < guess.jolts.size(); ++k) {
    const bool counts = guess.jolts[k].is_bounce && k < path.places.size();
    residuals.push_back(counts && problem.surface ? problem.surface->level.height_of(path.places[k]) / height_error
                                                  : 0);
  }
}

/// Its squares sum to a robust cost, so that a wrong sighting counts little.
inline numbers residuals_of(const lifting_problem& problem, const flight_guess& guess, const numbers& x) {
  constexpr double robust_scale = 12;  // The square of the sigmas from which the cost grows only slowly.
  numbers residuals;
  residuals.reserve(3 * problem.sightings.size() + 2 * x.size());
  guessed_path path{problem, guess, x};
  const auto softened = [&](double squared) {
    return std::sqrt(robust_scale * std::log1p((squared + 1e-9) / robust_scale) / (squared + 1e-9));
  };
  for (const pixel_sighting& seen : problem.sightings) {
    const placed_camera& camera = problem.camera_of(seen);
    const vec3 local = camera.from_world(path.at(path.time_of(seen)).position);
    const vec2 miss = (camera.camera.project(local) - seen.pixel) / problem.pixel_error;
    const double share = softened(dot(miss, miss));
    residuals.insert(residuals.end(), {share * miss.x, share * miss.y});
    if (std::isnan(seen.radius * problem.ball_radius)) continue;
    // A rim's errors are mostly the same in every frame, so many of them are hardly better than a few.
    const double error =
        problem.pixel_error + 0.02 * seen.radius * std::sqrt(static_cast<double>(problem.sightings.size()));
    const double excess =
        seen.radius * std::log(problem.ball_radius / norm(local) / apparent_size(camera.camera, seen)) / error;
    residuals.push_back(softened(square(excess)) * excess);
  }
  add_priors(problem, guess, x, path, residuals);
  // The same pixels hold more flights the further away they are, by the range to the power of four: two for the place
  // and two for the velocity. The best fit alone would come out too near.
  const double range = norm(problem.camera_of(problem.sightings[0]).from_world(three_at(x, 0)));
  residuals.push_back(std::sqrt(2 * 4 * std::log(1e6 / range)));
  return residuals;
}

/// The covariance of each position that bodies_at(x) gives, as far as the fit is linear. The system is factored.
std::vector<matrix3> covariances_of(const linear_system& system, const flight_guess& guess, const auto& bodies_at) {
  constexpr double step = 1e-6;
  const std::vector<motion> bodies = bodies_at(guess.x);
  std::vector<array<numbers, 3>> slopes(bodies.size());
  for (numbers x = guess.x; double& unknown : x) {
    unknown += step;
    for (std::size_t k = 0; const motion& moved : bodies_at(x)) {
      for (int axis = 0; axis < 3; ++axis)
        slopes[k][axis].push_back((moved.position - bodies[k].position)[axis] / step);
      ++k;
    }
    unknown -= step;
  }
  std::vector<matrix3> covariances;
  for (array<numbers, 3>& rows : slopes) {
    for (numbers& row : rows) row = system.whitened(row);
    const auto row_of = [&](int axis) {
      return vec3{inner_product(rows[axis], rows[0]), inner_product(rows[axis], rows[1]),
                  inner_product(rows[axis], rows[2])};
    };
    covariances.push_back({row_of(0), row_of(1), row_of(2)});
  }
  return covariances;
}

}  // namespace saccade::detail
