// A stored flight as a path in time.
#pragma once

#include "saccade/flight/detail/search/storage.hpp"
#include "saccade/flight/parabola.hpp"

namespace saccade::detail {

/// Straight between its samples, of which it has at least two, and a parabola beyond each end.
struct stored_path {
  int start;
  int length;
  int shift;                ///< Its sample at the time of the query's first observation. Times count from there.
  array<parabola, 2> ends;  ///< The first's time is its first sample's, and the second's its last sample's.

  /// Fits a parabola under gravity to the ten samples at one end.
  SACCADE_HOST_DEVICE void fit_end(const database_view<3>& database, int end, vec3 gravity) {
    constexpr int most = 10;  // More would average out more noise, but drag and spin bend a longer stretch.
    const int count = min(length, most);
    const int first = end * (length - count);
    const double middle = (count - 1) / 2.0;
    vec3 sum{};
    vec3 moment{};
    double spread = 0;
    const auto samples = make_array<most>([&](int k) { return database.sample(start + first + k); });
    SACCADE_UNROLL
    for (int k = 0; k < most; ++k) {
      if (k >= count) continue;
      const double time = (k - middle) * database.step;
      const vec3 without_fall = samples[k].as<double>() - time * time / 2 * gravity;
      sum = sum + without_fall;
      moment = moment + time * without_fall;
      spread += time * time;
    }
    const parabola fit{(first + middle - shift) * database.step, 1.0 / count * sum, 1 / spread * moment, gravity};
    ends[end] = fit.at((end * (length - 1) - shift) * database.step);
  }

  /// Where it is `fraction` of a step after `step`, from the database's origin.
  SACCADE_HOST_DEVICE vec3f at(const database_view<3>& database, int step, float fraction) const {
    const int place = shift + step;
    if (place >= 0 && place + (fraction > step_tolerance ? 1 : 0) < length) {
      return database.between(start + place, place + 1 < length ? fraction : 0);
    }
    return ends[place < 0 ? 0 : 1].at((step + static_cast<double>(fraction)) * database.step).position.as<float>();
  }

  /// Where it is after so many steps, in the user's coordinates. The velocity is taken over four of them, against
  /// noise.
  SACCADE_HOST_DEVICE parabola state_at(const database_view<3>& database, double steps) const {
    const double whole = std::floor(clamp(steps, -1.0 * max_database_samples, 1.0 * max_database_samples));
    const auto near = [&](int offset) {
      return at(database, static_cast<int>(whole) + offset, static_cast<float>(steps - whole));
    };
    const vec3f velocity = 0.25F / static_cast<float>(database.step) * (near(2) - near(-2));
    return {steps * database.step, *database.origin + near(0).as<double>(), velocity.as<double>()};
  }
};

}  // namespace saccade::detail
