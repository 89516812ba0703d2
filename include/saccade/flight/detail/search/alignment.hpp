// The best shift of one stored flight against a query.
//
// A metric's total never falls as terms are added, so any part of the terms bounds it from below. Neighbouring shifts
// are summed together, a few terms from all over the query at a time, and given up once all have passed the limit.
#pragma once

#include "saccade/flight/detail/search/query.hpp"
#include "saccade/flight/metrics.hpp"

namespace saccade::detail {

/// Totals of the same terms, added in another order, differ by less than this factor.
inline constexpr float rounding_slack = 1.001F;

struct alignment_outcome {
  std::uint64_t best = sort_key::none;  ///< The distance, and the shift plus `max_database_samples`.
  float least_total = static_cast<float>(infinity);

  SACCADE_HOST_DEVICE int shift() const { return sort_key::index(best) - max_database_samples; }
};

/// One stored flight's samples, wherever they lie.
template <int D>
struct flight_samples {
  array<const float*, D> axes;
  int length;

  SACCADE_HOST_DEVICE flight_samples(const database_view<D>& database, int flight)
      : axes(make_array<D>([&](int axis) -> const float* { return database.axes[axis] + database.starts[flight]; })),
        length(database.length_of(flight)) {}

  SACCADE_HOST_DEVICE vector_of<float, D> operator[](int index) const {
    return make_vector<float, D>([&](int axis) { return axes[axis][index]; });
  }
};

/// A thread's running sums for `Lanes` consecutive shifts.
template <class Metric, int D, int Lanes>
class shift_window {
  using general = general_metric<Metric, D>;
  static constexpr int width = general::sums::size();

 public:
  /// Adds every `stride`th term, from the one that ends at the observation `last` down. The GPU adds several
  /// `Together`, without a branch between them, so that their loads wait together.
  template <int Together>
  SACCADE_HOST_DEVICE void add_every(const general& metric, const search<D>& job, bool is_on_grid,
                                     const flight_samples<D>& stored, int last, int stride, int first, int offset) {
    const auto add_terms = [&]<bool OnGrid>(std::bool_constant<OnGrid>) {
      for (; Together > 1 && last - (Together - 1) * stride >= general::order; last -= Together * stride) {
        SACCADE_UNROLL
        for (int step = 0; step < Together; ++step)
          add<OnGrid>(metric, stored, job.samples + (last - step * stride), first, offset);
      }
      SACCADE_DETAIL_ROLLED
      for (; last >= general::order; last -= stride) add<OnGrid>(metric, stored, job.samples + last, first, offset);
    };
    is_on_grid ? add_terms(std::true_type{}) : add_terms(std::false_type{});
  }

  SACCADE_HOST_DEVICE void merge(const shift_window& other) {
    for (int lane = 0; lane < Lanes; ++lane) {
      for (int k = 0; k < width; ++k) sums_[k][lane] += other.sums_[k][lane];
      terms_[lane] += other.terms_[lane];
    }
  }

  /// A lane's distance and its shift, as `alignment_outcome` keeps them, unless it has fewer than `least_terms`.
  SACCADE_HOST_DEVICE std::uint64_t key(const general& metric, int lane, int shift, int least_terms) const {
    const float distance = total(metric, lane) / terms_[lane];
    const bool counts = terms_[lane] >= static_cast<float>(least_terms) && bit_cast<unsigned>(distance) < no_distance;
    return counts ? sort_key::of_cost(distance, shift + max_database_samples) : sort_key::none;
  }

  /// Adds the term that ends at `now`. `first` is the team's first shift, and this thread's lie `offset` after it.
  /// `OnGrid` promises that its observations fall on samples, which halves the loads.
  template <bool OnGrid>
  SACCADE_HOST_DEVICE void add(const general& metric, const flight_samples<D>& flight, const query_sample<D>* now,
                               int first, int offset) {
    const auto stored_at = [&](int index, float fraction) {
      return OnGrid ? flight[index] : flight[index] + fraction * (flight[index + 1] - flight[index]);
    };
    const query_sample<D> late = *now;
    const query_sample<D> early = now[-general::order];
    // A CPU's lanes read side by side, a little beyond the flight if need be.
    const auto place_of = [&](const query_sample<D>& at) {
      return (Lanes > 1 ? clamp(first + at.step, -sample_margin / 2, flight.length) : first + at.step) + offset;
    };
    const int late_place = place_of(late);
    const int early_place = place_of(early);
    const auto end = static_cast<unsigned>(flight.length - (OnGrid ? 0 : late.reach() - late.step));
    SACCADE_INDEPENDENT_ITERATIONS
    for (int lane = 0; lane < Lanes; ++lane) {
      const bool inside =
          (general::order == 0 || early_place + lane >= 0) & (static_cast<unsigned>(late_place + lane) < end);
      const bool reads = Lanes > 1 || inside;
      auto stored = stored_at(reads ? late_place + lane : 0, late.fraction);
      auto observed = late.position;
      if constexpr (general::order == 1) {
        stored = late.rate * (stored - stored_at(reads ? early_place + lane : 0, early.fraction));
        observed = late.rate * (observed - early.position);
      }
      auto term = metric.term(stored, observed);
      SACCADE_UNROLL
      for (int k = 0; k < width; ++k) sums_[k][lane] = inside ? sums_[k][lane] + term[k] : sums_[k][lane];
      terms_[lane] = inside ? terms_[lane] + 1 : terms_[lane];
    }
  }

  SACCADE_HOST_DEVICE float total(const general& metric, int lane) const {
    return metric.total(make_array<width>([&](int k) { return sums_[k][lane]; }), max(terms_[lane], 1.0F));
  }

  /// The least total of the first `lanes` shifts, as its bits.
  SACCADE_HOST_DEVICE unsigned least_total(const general& metric, int lanes) const {
    unsigned least = no_distance;
    for (int lane = 0; lane < Lanes; ++lane) {
      least = min(least, __builtin_bit_cast(unsigned, total(metric, lane)) | (lane < lanes ? 0 : no_distance));
    }
    return least;
  }

 private:
  array<array<float, Lanes>, width> sums_{};
  array<float, Lanes> terms_{};
};

/// How many of so many terms may fall outside a stored flight.
SACCADE_HOST_DEVICE inline int most_outside(const matcher_options& options, float terms) {
  constexpr float slack = 1e-3F;  // So that a product that should be whole is not rounded down.
  return static_cast<int>(static_cast<float>(options.overhang) * terms + slack);
}

/// The shifts that leave at most `outside` of a query's observations beyond either end of a flight.
struct shift_range {
  int lowest;
  int count;

  template <int D>
  SACCADE_HOST_DEVICE shift_range(const search<D>& job, int observations, int length, int outside)
      : lowest(-job.samples[outside].step),
        count(length > 1 ? max(length - job.samples[observations - 1 - outside].reach() - lowest, 0) : 0) {}
};

/// Tries every shift that leaves at most `outside` terms beyond either end of the flight, from `hint` on. The best is
/// exact if its distance is within `limit`, and the least total is a lower bound on that of each of these shifts.
template <class Metric, int D, class Team>
SACCADE_HOST_DEVICE alignment_outcome align(const Team& team, const search<D>& job,
                                            const general_metric<Metric, D>& metric, const flight_samples<D>& flight,
                                            int count, int outside, int hint, float limit) {
  constexpr int lanes = Team::size == 1 ? 16 : 1;
  constexpr int window = lanes * Team::size;
  constexpr int terms_per_pass = 8;
  static_assert(2 * window <= sample_margin);
  const int terms = count - metric.order;
  const int least_terms = terms - most_outside(job.options, static_cast<float>(terms));
  const int passes = divide_up(terms, terms_per_pass);
  const auto [lowest, shifts] = shift_range{job, count, flight.length, outside};
  const int windows = divide_up(shifts, window);
  const int likeliest = clamp(hint - lowest, 0, shifts - 1) / window;
  const int offset = team.rank() * lanes;
  const bool is_on_grid = job.query->on_grid >= count;

  alignment_outcome outcome;
  unsigned least_total = no_distance;
  for (int turn = likeliest; turn < likeliest + windows; ++turn) {
    const int first = lowest + (turn < windows ? turn : turn - windows) * window;
    const int own_lanes = lowest + shifts - first - offset;
    const auto ceiling = bit_cast<unsigned>(rounding_slack * limit * static_cast<float>(terms));
    shift_window<Metric, D, lanes> sums;
    unsigned least = 0;
    bool is_close = true;
    for (int pass = 0; pass < passes && is_close; ++pass) {
      sums.template add_every<Team::size == 1 ? 1 : terms_per_pass>(metric, job, is_on_grid, flight, count - 1 - pass,
                                                                    passes, first, offset);
      least = sums.least_total(metric, own_lanes);
      is_close = team.any(least <= ceiling);
    }
    least_total = min(least_total, least);
    if (!is_close) continue;

    for (int lane = 0; lane < min(lanes, own_lanes); ++lane) {
      outcome.best = min(outcome.best, sums.key(metric, lane, first + offset + lane, least_terms));
    }
    outcome.best = team_min(team, outcome.best);
    if (outcome.best != sort_key::none) limit = min(limit, sort_key::cost(outcome.best));
  }
  outcome.least_total = bit_cast<float>(team_min(team, least_total));
  return outcome;
}

}  // namespace saccade::detail
