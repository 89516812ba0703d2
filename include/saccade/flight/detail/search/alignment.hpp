// The best shift of one stored flight against a query.
//
// A metric's total never falls as terms are added, so any part of the terms bounds it from below. Neighbouring shifts
// are summed together, a few terms from all over the query at a time, and given up once all have passed the limit.
#pragma once

#include "saccade/core/quick_math.hpp"
#include "saccade/flight/detail/search/query.hpp"
#include "saccade/flight/metrics.hpp"
#ifdef __CUDACC__
#include "saccade/core/detail/cuda/warp.cuh"
#endif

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

/// A thread's running sums for `Lanes` shifts, which lie `Gap` apart.
template <class Metric, int D, int Lanes, int Gap = 1>
class shift_window {
  template <class, int, int, int>
  friend class shift_window;
  static constexpr bool is_vector = Lanes > 1 && Gap == 1;
  using general = general_metric<Metric, D>;
  static constexpr int width = general::sums::size();

 public:
  /// Adds every `stride`th term, from the one that ends at the observation `last` down. The GPU adds several
  /// `Together`, without a branch between them, so that their loads wait together.
  template <int Together>
  SACCADE_HOST_DEVICE void add_every(const general& metric, const search<D>& job, const term_set& used,
                                     const flight_samples<D>& stored, int last, int stride, int first, int offset) {
    const auto add_terms = [&]<bool OnGrid>(std::bool_constant<OnGrid>) {
      const auto add_term = [&](int k) { add<OnGrid>(metric, stored, pair_at(job, used, k), first, offset); };
      for (; Together > 1 && last - (Together - 1) * stride >= general::order; last -= Together * stride) {
        SACCADE_UNROLL
        for (int step = 0; step < Together; ++step) add_term(last - step * stride);
      }
      SACCADE_DETAIL_ROLLED
      for (; last >= general::order; last -= stride) add_term(last);
    };
    used.is_on_grid ? add_terms(std::true_type{}) : add_terms(std::false_type{});
  }

#ifdef __CUDACC__
  /// The same by a warp whose lanes have consecutive shifts. Handing an observation to every lane takes longer than
  /// reading the samples. So each half of the warp takes every other term, for the other half's shifts too.
  template <int Together>
  __device__ void add_every_in_halves(const general& metric, const search<D>& job, const term_set& used,
                                      const flight_samples<D>& stored, int last, int stride, int first) {
    constexpr int half = cuda::warp_size / 2;
    const auto lane = static_cast<int>(threadIdx.x);
    shift_window<Metric, D, 2, half> both;
    both.template add_every<Together / 2>(metric, job, used, stored, last - lane / half * stride, 2 * stride, first,
                                          lane % half);
    const auto traded = [&](const array<float, 2>& pair) {
      return (lane < half ? pair[0] : pair[1]) +
             __shfl_xor_sync(cuda::all_lanes, lane < half ? pair[1] : pair[0], half);
    };
    for (int k = 0; k < width; ++k) sums_[k][0] += traded(both.sums_[k]);
    terms_[0] += traded(both.terms_);
  }
#endif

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

  /// Adds the term between two observations, which are the same one unless it compares rates. `first` is the team's
  /// first shift, and this thread's lie `offset` after it. `OnGrid` promises that its observations fall on samples,
  /// which halves the loads.
  template <bool OnGrid>
  SACCADE_HOST_DEVICE void add(const general& metric, const flight_samples<D>& flight,
                               const array<query_sample<D>, 2>& pair, int first, int offset) {
    const auto stored_at = [&](int index, float fraction) {
      return OnGrid ? flight[index] : flight[index] + fraction * (flight[index + 1] - flight[index]);
    };
    const query_sample<D> late = pair[1];
    const query_sample<D> early = pair[0];
    // A CPU's lanes read side by side, a little beyond the flight if need be.
    const auto place_of = [&](const query_sample<D>& at) {
      return (is_vector ? clamp(first + at.step, -sample_margin / 2, flight.length) : first + at.step) + offset;
    };
    const int late_place = place_of(late);
    const int early_place = place_of(early);
    const auto end = static_cast<unsigned>(flight.length - (OnGrid ? 0 : late.reach() - late.step));
    SACCADE_INDEPENDENT_ITERATIONS
    for (int lane = 0; lane < Lanes; ++lane) {
      const bool inside = ((general::order == 0) | (early_place + Gap * lane >= 0)) &
                          (static_cast<unsigned>(late_place + Gap * lane) < end);
      const bool reads = is_vector || inside;
      auto stored = stored_at(reads ? late_place + Gap * lane : 0, late.fraction);
      auto observed = late.position;
      if constexpr (general::order == 1) {
        stored = late.rate * (stored - stored_at(reads ? early_place + Gap * lane : 0, early.fraction));
        observed = late.rate * (observed - early.position);
      }
      auto term = metric.term(stored, observed);
      SACCADE_UNROLL
      for (int k = 0; k < width; ++k) add_if(inside, term[k], sums_[k][lane]);
      add_if(inside, 1, terms_[lane]);
    }
  }

  SACCADE_HOST_DEVICE float total(const general& metric, int lane) const {
    const float terms = terms_[lane];
    return metric.total(make_array<width>([&](int k) { return sums_[k][lane]; }), quick_choice(terms > 1, terms, 1));
  }

  /// The least total of the first `lanes` shifts, as its bits.
  SACCADE_HOST_DEVICE unsigned least_total(const general& metric, int lanes) const {
    unsigned least = no_distance;
    for (int lane = 0; lane < Lanes; ++lane) {
      least = min(least, __builtin_bit_cast(unsigned, total(metric, lane)) | no_distance * (lane < lanes ? 0U : 1U));
    }
    return least;
  }

 private:
  SACCADE_HOST_DEVICE static array<query_sample<D>, 2> pair_at(const search<D>& job, const term_set& used, int k) {
    array<query_sample<D>, 2> pair{{job.samples[k - general::order * used.stride], job.samples[k]}};
    if (general::order == 1 && used.stride > 1) {
      const float steps = static_cast<float>(pair[1].step - pair[0].step) + pair[1].fraction - pair[0].fraction;
      pair[1].rate = job.database.rough_rate / steps;
    }
    return pair;
  }

  SACCADE_HOST_DEVICE static void add_if(bool counts, float term, float& sum) {
    if constexpr (is_vector) {
      sum += quick_choice(counts, term);
    } else {
      sum = counts ? sum + term : sum;
    }
  }

  array<array<float, Lanes>, width> sums_{};
  array<float, Lanes> terms_{};
};

/// How many of so many terms may fall outside a stored flight.
SACCADE_HOST_DEVICE inline int most_outside(const matcher_options& options, float terms) {
  constexpr float slack = 1e-3F;  // So that a product that should be whole is not rounded down.
  return static_cast<int>(static_cast<float>(options.overhang) * terms + slack);
}

/// The shifts that leave at most `outside` of a query's terms beyond either end of a flight.
struct shift_range {
  int lowest;
  int count;

  template <int D>
  SACCADE_HOST_DEVICE shift_range(const search<D>& job, const term_set& terms, int length, int outside)
      : lowest(-job.samples[outside * terms.stride].step),
        count(length > 1 ? max(length - job.samples[terms.last - outside * terms.stride].reach() - lowest, 0) : 0) {}
};

/// Tries every shift that leaves at most `outside` terms beyond either end of the flight, from `hint` on. The best is
/// exact if its distance is within `limit`, and the least total is a lower bound on that of each of these shifts.
template <class Metric, int D, class Team>
SACCADE_HOST_DEVICE alignment_outcome align(const Team& team, const search<D>& job,
                                            const general_metric<Metric, D>& metric, const flight_samples<D>& flight,
                                            const term_set& used, int outside, int hint, float limit) {
  constexpr int lanes = Team::size == 1 ? 16 : 1;
  constexpr int window = lanes * Team::size;
  constexpr int terms_per_pass = 8;
  static_assert(2 * window <= sample_margin);
  const int terms = used.count;
  const int least_terms = terms - most_outside(job.options, static_cast<float>(terms));
  const int passes = divide_up(terms, terms_per_pass);
  const auto [lowest, shifts] = shift_range{job, used, flight.length, outside};
  const int windows = divide_up(shifts, window);
  const int likeliest = clamp(hint - lowest, 0, shifts - 1) / window;
  const int offset = team.rank() * lanes;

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
      if constexpr (Team::size == 1) {
        sums.template add_every<1>(metric, job, used, flight, used.last - pass * used.stride, passes * used.stride,
                                   first, offset);
      } else {
        static_assert(Team::size == 32, "the team must be one warp");
        sums.template add_every_in_halves<terms_per_pass>(metric, job, used, flight, used.last - pass * used.stride,
                                                          passes * used.stride, first);
      }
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
