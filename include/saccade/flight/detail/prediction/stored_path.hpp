// A stored flight as a path in time.
#pragma once

#include "saccade/flight/detail/search/storage.hpp"
#include "saccade/flight/parabola.hpp"

namespace saccade::detail {

/// Straight between its samples, of which it has at least two, and a parabola beyond each end. Positions count from
/// the database's origin, and steps from the query's first observation.
struct stored_path {
  int start;
  int length;
  int shift;                      ///< Its sample at the time of that observation.
  array<local_parabola, 2> ends;  ///< The first counts its time from the first sample, and the second from the last.

  /// Fits a parabola under gravity to the ten samples at one end.
  SACCADE_HOST_DEVICE void fit_end(const database_view<3>& database, int end, vec3f gravity) {
    constexpr int most = 10;  // More would average out more noise, but drag and spin bend a longer stretch.
    const int count = min(length, most);
    const int first = end * (length - count);
    const float middle = static_cast<float>(count - 1) / 2;
    vec3f sum{};
    vec3f moment{};
    float spread = 0;
    const auto samples = make_array<most>([&](int k) { return database.sample(start + first + k); });
    SACCADE_UNROLL
    for (int k = 0; k < most; ++k) {
      if (k >= count) continue;
      const float steps = static_cast<float>(k) - middle;
      const vec3f without_fall = samples[k] - samples[0] - square(steps * database.rough_step) / 2 * gravity;
      sum = sum + without_fall;
      moment = moment + steps * without_fall;
      spread += square(steps);
    }
    const local_parabola fit{(end == 0 ? middle : -middle) * database.rough_step,
                             samples[0] + 1 / static_cast<float>(count) * sum,
                             1 / (spread * database.rough_step) * moment, gravity};
    ends[end] = fit.at(0);
  }

  /// Where it is `fraction` of a step after `step`.
  SACCADE_HOST_DEVICE vec3f at(const database_view<3>& database, int step, float fraction) const {
    const int place = shift + step;
    if (place >= 0 && place + (fraction > step_tolerance ? 1 : 0) < length) {
      return database.between(start + place, place + 1 < length ? fraction : 0);
    }
    const auto beyond = static_cast<float>(place < 0 ? place : place - (length - 1));
    return ends[place < 0 ? 0 : 1].at((beyond + fraction) * database.rough_step).position;
  }

  /// Where it is so many `more` steps after `step`. The velocity is taken over four of them, against noise.
  SACCADE_HOST_DEVICE local_parabola state_at(const database_view<3>& database, int step, float more) const {
    constexpr auto most = static_cast<float>(max_database_samples);
    const float whole = std::floor(std::fmin(std::fmax(more, -most), most));
    const int first = step + static_cast<int>(whole);
    const auto state_by = [&](const auto& position_at) {
      return local_parabola{0, position_at(0), 0.25F * database.rough_rate * (position_at(2) - position_at(-2))};
    };
    // With no branch between them, all loads go out together.
    if (const int place = shift + first; place >= 2 && place + 3 < length)
      return state_by([&](int offset) { return database.between(start + place + offset, more - whole); });
    return state_by([&](int offset) { return at(database, first + offset, more - whole); });
  }
};

}  // namespace saccade::detail
