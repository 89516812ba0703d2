// The search for the stored flight, and the shift of it in time, with the least mean distance from the observations.
// Every alignment keeps a running sum, so an observation costs one distance for each, however long the flight has been.
#pragma once

#include "saccade/core/atomics.hpp"
#include "saccade/flight/database.hpp"

namespace saccade {

/// The best alignment so far.
struct flight_match {
  bool found = false;
  int flight = -1;            ///< Its index in the database.
  double shift = missing;     ///< The time in that flight of the first observation, in seconds. It may be negative.
  double distance = missing;  ///< The mean over the observations that fall within that flight, in metres.
};

namespace detail {

/// What the search needs to know of the flight in progress.
struct search_state {
  int flights = 0;  ///< How many of the database's take part.
  int excluded = -1;
  int observations = 0;
  bool has_news = false;  ///< The following has yet to be added to the sums.
  vec3f position{};
  double steps = 0;  ///< Since the first observation.
  std::uint64_t best = ranked::none;
};

/// A flight's alignments begin at twice its first sample's index. Its first `lead` ones have negative shifts.
struct search {
  database_view database;
  alignment* alignments;
  search_state* state;
  float overhang;

  SACCADE_HOST_DEVICE int lead_for(int length) const {
    return min(static_cast<int>(std::ceil(static_cast<float>(length) * overhang / (1 - overhang))), length);
  }

  SACCADE_HOST_DEVICE flight_match best() const {
    if (state->best == ranked::none) return {};
    const int index = ranked::index(state->best);
    int flight = 0;
    for (int end = state->flights; end - flight > 1;) {
      const int middle = (flight + end) / 2;
      (2 * database.starts[middle] <= index ? flight : end) = middle;
    }
    const int shift = index - 2 * database.starts[flight] - lead_for(database.length_of(flight));
    return {true, flight, shift * database.step, ranked::cost(state->best)};
  }
};

/// A team takes one in `teams` flights, and its threads their alignments.
struct add_to_alignments : search {
  static constexpr int team_size = 128;
  int teams;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    if (!state->has_news || index >= state->flights) return;
    const vec3f position = state->position;
    const double whole_steps = std::floor(min(state->steps, 1.0 * max_database_samples) + step_tolerance);
    const auto fraction = static_cast<float>(state->steps - whole_steps);
    const int ahead = fraction > step_tolerance ? 1 : 0;
    const bool is_first = state->observations == 1;
    const float least_terms = max((1 - overhang) * static_cast<float>(state->observations), 1.0F);

    std::uint64_t least = ranked::none;
    for (int flight = index; flight < state->flights; flight += teams) {
      const int start = database.starts[flight];
      const int length = database.length_of(flight);
      if (flight == state->excluded || length < 2) continue;
      const int lead = lead_for(length);
      for (const int k : team.share(lead + length)) {
        alignment sums = is_first ? alignment{} : alignments[2 * start + k];
        const std::int64_t sample = k - lead + static_cast<std::int64_t>(whole_steps);
        if (sample >= 0 && sample + ahead < length) {
          const vec3f before = database.samples[start + sample];
          const vec3f stored = before + fraction * (database.samples[start + sample + ahead] - before);
          sums = {sums.distance_sum + norm(stored - position), sums.terms + 1};
        }
        alignments[2 * start + k] = sums;
        if (sums.terms >= least_terms) least = min(least, ranked::key(sums.distance_sum / sums.terms, 2 * start + k));
      }
    }
    least = team_min(team, least);
    if (team.leads()) atomic_min(state->best, least);
  }
};

}  // namespace detail
}  // namespace saccade
