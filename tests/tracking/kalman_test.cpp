#include "saccade/tracking.hpp"
#include "support/backend.hpp"

namespace {

/// A point that goes straight on in the plane, seen by its range and bearing from the origin.
struct radar_model {
  using estimate = sc::state_estimate<double, 4>;
  using measurement = sc::vectorn<double, 2>;
  using state = sc::vectorn<double, 4>;

  SACCADE_HOST_DEVICE static estimate start(const measurement& seen) {
    return {{{{seen[0] * std::cos(seen[1]), seen[0] * std::sin(seen[1]), 0, 0}}},
            4.0 * sc::matrix<double, 4>::identity()};
  }
  SACCADE_HOST_DEVICE static sc::linearised<state, double, 4> move(const state& mean, double interval) {
    auto step = sc::matrix<double, 4>::identity();
    step[0][2] = step[1][3] = interval;
    return {step * mean, step, {}};
  }
  SACCADE_HOST_DEVICE static sc::linearised<measurement, double, 2, 4> measure(const state& mean) {
    const double range = std::hypot(mean[0], mean[1]);
    sc::linearised<measurement, double, 2, 4> view{{{{range, std::atan2(mean[1], mean[0])}}}, {}, {}};
    view.jacobian[0] = {{{mean[0] / range, mean[1] / range, 0, 0}}};
    view.jacobian[1] = {{{-mean[1] / range / range, mean[0] / range / range, 0, 0}}};
    view.noise[0][0] = 0.25;
    view.noise[1][1] = 1e-4;
    return view;
  }
};

/// The filtered estimates at the last time, and the smoothed ones at all.
template <class Model>
auto filtered_and_smoothed(const Model& model, const std::vector<double>& times,
                           const std::vector<typename Model::measurement>& seen) {
  const test_backend backend;
  const auto objects = static_cast<int>(seen.size() / times.size());
  sc::kalman_batch filters{backend, objects, model};
  const auto measurements = sc::upload(backend, seen);
  sc::parameter interval{backend, 0.0};
  for (std::size_t k = 0; k < times.size(); ++k) {
    interval.set(k > 0 ? times[k] - times[k - 1] : 0);
    run(backend, [&] { filters({measurements.data() + k * static_cast<std::size_t>(objects), objects}, interval); });
  }
  const auto stored_times = sc::upload(backend, times);
  auto smoothed = sc::make_buffer<typename Model::estimate>(backend, std::ssize(seen));
  run(backend, [&] { filters.smooth(stored_times, measurements, smoothed); });
  return std::pair{filters.estimates().to_host(), smoothed.to_host()};
}

}  // namespace

TEST_CASE("Without turns, a filter and its smoother give the line of least squares, in floats after a wide start",
          "[tracking]") {
  sc::random_sequence random{1, 0, 0};
  std::vector<double> times;
  std::vector<sc::vec3f> seen;
  sc::vec3 sums{};  // Of 1, t and t².
  sc::vec2 moments{};
  for (int k = 0; k < 30; ++k) {
    const double time = times.emplace_back(k + random.uniform(0, 0.8));
    const bool is_missing = k == 0 || k % 7 == 3;
    seen.push_back({0, static_cast<float>(is_missing ? sc::missing : 40 - 2 * time + 0.1 * random.normal()), 3});
    if (is_missing) continue;
    sums = sums + sc::vec3{1, time, time * time};
    moments = moments + double{seen.back().y} * sc::vec2{1, time};
  }
  const double determinant = sums.x * sums.z - sums.y * sums.y;
  const double slope = (sums.x * moments.y - sums.y * moments.x) / determinant;
  const auto [last, smoothed] =
      filtered_and_smoothed(sc::nearly_constant_velocity<3>{.speed = 30, .turn = 0, .noise = 0.1F}, times, seen);
  CHECK(last[0].mean[1].y == Approx(slope).epsilon(1e-4));
  CHECK(last[0].covariance[1][1] == Approx(0.01 * sums.x / determinant).epsilon(0.01));
  CHECK(std::isnan(smoothed[0].mean[0].y));
  for (std::size_t k = 2; k < times.size(); ++k) {
    CHECK(smoothed[k].mean[0].y == Approx((moments.x - slope * sums.y) / sums.x + slope * times[k]).margin(1e-3));
    CHECK(smoothed[k].covariance[0][0] ==
          Approx(0.01 * (sums.z - 2 * times[k] * sums.y + sc::square(times[k]) * sums.x) / determinant).epsilon(0.02));
  }
}

TEST_CASE("A random walk's filter settles at the variance of the closed form", "[tracking]") {
  const sc::kalman filter{sc::brownian<2, double>{.step = 1.5, .noise = 2}};
  auto estimate = filter.start({0, 0});
  for (int k = 0; k < 60; ++k) estimate = filter.correct(filter.predict(estimate, 2), {1, 1});
  CHECK(estimate.covariance[0][0] == Approx((std::sqrt(4.5 * 4.5 + 4 * 4.5 * 4) - 4.5) / 2));
  CHECK(filter.expect(estimate).innovation_of({4, 5}).squared_sigmas() == Approx(25 / (estimate.covariance[0][0] + 4)));
}

TEST_CASE("The errors of many filters and smoothers are as large as they say", "[tracking]") {
  constexpr std::size_t objects = 1500;
  sc::random_sequence random{2, 0, 0};
  const auto normal = [&](double deviation) { return deviation * sc::vec2{random.normal(), random.normal()}; };
  const std::vector<double> times{0, 0.5, 2, 2.5, 3, 5, 5.25, 6, 8, 9};
  std::vector<sc::vec2> truth(objects * times.size());
  const auto check_honest = [&](const auto& results, const auto& squared_sigmas) {
    for (const std::size_t k : {std::size_t{4}, times.size() - 1}) {
      double sum = 0;
      for (std::size_t object = 0; object < objects; ++object)
        sum += squared_sigmas(k == 4 ? results.second[k * objects + object] : results.first[object],
                              truth[k * objects + object]);
      CHECK(sum / objects == Approx(2).epsilon(0.1));
    }
  };
  SECTION("with an acceleration that wanders") {
    std::vector<sc::vec2f> seen(truth.size());
    for (std::size_t object = 0; object < objects; ++object) {
      std::array<sc::vec2, 3> state{{{}, normal(3), normal(1)}};
      for (std::size_t k = 0, tick = 0; k < times.size(); ++k) {
        for (; static_cast<double>(tick) < 20 * times[k]; ++tick)
          state = {state[0] + 0.05 * state[1] + 0.00125 * state[2], state[1] + 0.05 * state[2],
                   state[2] + normal(0.4 * std::sqrt(0.05))};
        truth[k * objects + object] = state[0];
        seen[k * objects + object] = (state[0] + normal(0.3)).as<float>();
      }
    }
    check_honest(filtered_and_smoothed(sc::nearly_constant_acceleration<2>{.jerk = 0.4F}, times, seen),
                 [](const auto& estimate, sc::vec2 point) {
                   return sc::square(norm(estimate.mean[0].template as<double>() - point)) / estimate.covariance[0][0];
                 });
  }
  SECTION("extended, with a model of one's own") {
    std::vector<radar_model::measurement> seen(truth.size());
    for (std::size_t object = 0; object < objects; ++object) {
      const sc::vec2 velocity = normal(2);
      for (std::size_t k = 0; k < times.size(); ++k) {
        const sc::vec2 point = truth[k * objects + object] = sc::vec2{90, 60} + times[k] * velocity;
        seen[k * objects + object] = {
            {{norm(point) + 0.5 * random.normal(), std::atan2(point.y, point.x) + 0.01 * random.normal()}}};
      }
    }
    const auto results = filtered_and_smoothed(radar_model{}, times, seen);
    double sum = 0;
    for (std::size_t object = 0; object < objects; ++object) {
      const radar_model::estimate& last = results.first[object];
      sum += sc::square(last.mean[0] - truth[9 * objects + object].x) / last.covariance[0][0];
    }
    CHECK(sum / objects == Approx(1).epsilon(0.15));
    CHECK(results.second[4 * objects].covariance[0][0] < results.first[0].covariance[0][0] / 2);
  }
}
