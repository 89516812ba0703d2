// One frame of the particle filter. A particle's weight is the probability of the target that it stands for, times the
// frame's likelihood ratio. The ratio of no target is 1.
#pragma once

#include "saccade/core/list.hpp"
#include "saccade/particles/gather.hpp"
#include "saccade/tbd/detail/time/filter_clock.hpp"
#include "saccade/tbd/motion.hpp"

namespace saccade::detail {

/// A second target draws particles too, and the mean of all would lie between the two. So states are summed only near
/// where the last estimate has moved to.
struct particle_sums {
  double weight, weight_squared, near_weight;
  vec2 near_position, near_velocity;
  std::uint64_t heaviest;  ///< The bits of a particle's weight, and then its index.

  SACCADE_HOST_DEVICE friend particle_sums operator+(const particle_sums& a, const particle_sums& b) {
    return {a.weight + b.weight,
            a.weight_squared + b.weight_squared,
            a.near_weight + b.near_weight,
            a.near_position + b.near_position,
            a.near_velocity + b.near_velocity,
            max(a.heaviest, b.heaviest)};
  }
};

/// What does not depend on the functors.
struct particle_filter_state {
  const filter_clock* clock;
  target_estimate* estimate;
  double* offset;  ///< For the next resampling.
  particle_sums* sums;
  int teams;
  double birth;  ///< The probability that a target appears anywhere.
  double survival;
  float separation;
  std::uint64_t seed;

  SACCADE_HOST_DEVICE bool is_skipped() const { return clock->has_skipped_frame(); }
  SACCADE_HOST_DEVICE double surviving() const { return survival * estimate->existence; }
  SACCADE_HOST_DEVICE double appearing() const { return birth * (1 - estimate->existence); }
  /// Each frame has three kinds of sequence: 0 for each particle, 1 for each pixel, and 2 for the resampling.
  SACCADE_HOST_DEVICE std::uint64_t step_of(int kind) const {
    return static_cast<std::uint64_t>(3 * clock->frames + kind);
  }
  SACCADE_HOST_DEVICE random_sequence random(int kind, int index) const {
    return {seed, step_of(kind), static_cast<std::uint64_t>(index)};
  }
};

template <class Motion, class Likelihood, class Space>
struct particle_model : particle_filter_state {
  Motion motion;
  Likelihood likelihood;
  const_evidence_view<Space> frame;
  image_view<float, Space> pixel_ratios;
};

/// The likelihood ratio of a new target on each pixel. Births are drawn by it.
template <class Motion, class Likelihood, class Space>
struct weigh_birthplaces : particle_model<Motion, Likelihood, Space> {
  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    if constexpr (weighs_samples<Likelihood>) {
      this->pixel_ratios(x, y) = std::exp(log_ratio(this->likelihood, this->frame(x, y)));
    } else {
      random_sequence random = this->random(1, y * this->frame.width() + x);
      const auto state = detail::call(this->motion, pixel_index{x, y}.as<float>(), random);
      // Another state on this pixel may do far better, so no pixel is ruled out.
      constexpr float least_ratio = 0.1F;  // Noise has a mean ratio of 1, so this diverts few births.
      this->pixel_ratios(x, y) = least_ratio + std::exp(log_ratio(this->likelihood, this->frame, state));
    }
  }
};

/// A team takes a run of the particles. The first ones move on from those that resampling chose, and the rest are new.
template <class Motion, class Likelihood, class Space>
struct advance_particles {
  static constexpr int team_size = 256;
  static constexpr bool vectorised = true;
  static constexpr int run = 1024;
  using state = typename Motion::state;

  particle_model<Motion, Likelihood, Space> model;
  particle_view<const state, Space> chosen;
  const int* birthplaces;
  const double* sum_of_pixel_ratios;
  particle_view<state, Space> particles;
  float* weights;

  /// What all particles share. It takes double precision, so one thread works it out.
  struct scratch {
    float interval;
    float survivor_weight;
    float birth_weight;
    vec2f expected;
  };

  /// Each step is a loop of its own, which a CPU vectorises if the functors allow it.
  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& shared) const {
    if (model.is_skipped()) return;
    if (team.leads()) shared = common_values();
    team.sync();
    const scratch common = shared;
    const advance_particles self = *this;  // A copy, which stores cannot alias.
    const int first = index * run;
    const int count = min(particles.size() - first, int{run});
    const int survivors = clamp(chosen.size() - first, 0, count);
    const std::uint64_t step = model.step_of(0);
    const auto random_for = [&](int k) {
      return random_sequence{self.model.seed, step, static_cast<std::uint64_t>(first + k)};
    };

    for_each_item(team, 0, survivors, [&](int k) {
      random_sequence random = random_for(k);
      self.particles.store(first + k,
                           detail::call(self.model.motion, self.chosen.load(first + k), common.interval, random));
    });
    const int* const pixels = birthplaces + (first - chosen.size());
    for_each_item(team, survivors, count, [&](int k) {
      random_sequence random = random_for(k);
      const vec2f position = self.place_of(pixels[k]) + random.uniform_pair() - vec2f{0.5F, 0.5F};
      self.particles.store(first + k, detail::call(self.model.motion, position, random));
    });
    team.sync();
    self.write_ratios(team, first, count);
    team.sync();
    float* const own = weights + first;
    for_each_item(team, 0, survivors, [&](int k) { own[k] *= common.survivor_weight; });
    for_each_item(team, survivors, count,
                  [&](int k) { own[k] = own[k] / self.model.pixel_ratios.data()[pixels[k]] * common.birth_weight; });
    team.sync();
    self.add_up(team, index, count, common.expected);
  }

 private:
  template <class Team>
  SACCADE_HOST_DEVICE static void for_each_item(const Team& team, int first, int end, const auto& visit) {
    SACCADE_INDEPENDENT_ITERATIONS
    for (int k = first + team.rank(); k < end; k += Team::size) visit(k);
  }

  SACCADE_HOST_DEVICE scratch common_values() const {
    const double interval = model.clock->now - model.clock->before;
    // Births are drawn in proportion to their pixel's ratio, but are equally likely everywhere. So, as in any
    // importance sampling, each is weighted by the mean ratio over its own pixel's.
    const double births = static_cast<double>(model.frame.extent().area()) * (particles.size() - chosen.size());
    const target_candidate last = model.estimate->target;
    return {static_cast<float>(interval), static_cast<float>(model.surviving()) / static_cast<float>(chosen.size()),
            static_cast<float>(model.appearing() * *sum_of_pixel_ratios) / static_cast<float>(births),
            (last.position + interval * last.velocity).as<float>()};
  }

  /// A CPU has no instruction that divides several ints. The guess is off by a few rows at most, and then by one.
  SACCADE_HOST_DEVICE vec2f place_of(int pixel) const {
    const int width = model.frame.width();
    const auto rows_in = [&](int pixels) {
      return round_down((static_cast<float>(pixels) + 0.5F) / static_cast<float>(width));
    };
    const int guess = rows_in(pixel);
    const int y = guess + rows_in(pixel - guess * width);
    return pixel_index{pixel - y * width, y}.as<float>();
  }

  /// A target that leaves the field ends. Interpolating the pixels' ratios keeps their mean over noise at 1.
  SACCADE_HOST_DEVICE void write_ratios(const auto& team, int first, int count) const {
    const vec2f last = pixel_index{model.frame.width() - 1, model.frame.height() - 1}.template as<float>();
    const auto nearest = [&](int k) {
      const vec2f position = particles.load(first + k).position;
      const auto inside = [](float place, float end) {
        return quick_choice(place > 0, quick_choice(place < end, place, end));
      };
      return vec2f{inside(position.x, last.x), inside(position.y, last.y)};
    };
    const auto is_inside = [&](int k) {
      const vec2f beyond = particles.load(first + k).position - nearest(k);
      return (std::fabs(beyond.x) <= 0.5F) & (std::fabs(beyond.y) <= 0.5F);
    };
    float* const own = weights + first;
    if constexpr (weighs_samples<Likelihood>) {
      const mesh<2> field{{model.frame.width(), model.frame.height()}, boundary::open};
      gather_points(team, field, model.pixel_ratios, count, nearest, own);
      for_each_item(team, 0, count, [&](int k) { own[k] = quick_choice(is_inside(k), own[k]); });
    } else {
      for (const int k : team.share(count))
        own[k] = is_inside(k) ? std::exp(log_ratio(model.likelihood, model.frame, particles.load(first + k))) : 0;
    }
  }

  /// Weights count from the run's heaviest, and positions from where the target is expected, so that floats hold the
  /// sums.
  template <class Team>
  SACCADE_HOST_DEVICE void add_up(const Team& team, int index, int count, vec2f expected) const {
    const int first = index * run;
    const auto bits_of = [&](int k) { return __builtin_bit_cast(int, weights[first + k]); };
    int greatest = 0;
    for (const int k : team.share(count)) greatest = max(greatest, bits_of(k));
    greatest = team_max(team, greatest);
    const float unit = max(__builtin_bit_cast(float, greatest), 1e-37F);
    int heaviest = 0;
    for (const int k : team.share(count)) heaviest = max(heaviest, bits_of(k) == greatest ? k : 0);
    heaviest = first + team_max(team, heaviest);

    constexpr int lanes = lanes_of<Team, 16>;
    array<array<float, lanes>, 7> partial{};
    const auto add = [&, scale = 1 / unit](int k, int lane) {
      const state target = particles.load(first + k);
      const float weight = scale * weights[first + k];
      const vec2f aside = target.position - expected;
      const bool is_near =
          (weight > 0) & (std::fabs(aside.x) <= model.separation) & (std::fabs(aside.y) <= model.separation);
      const array<float, 5> values{{1, aside.x, aside.y, target.velocity.x, target.velocity.y}};
      partial[0][lane] += weight;
      partial[1][lane] += square(weight);
      SACCADE_UNROLL
      for (int part = 0; part < 5; ++part) partial[2 + part][lane] += weight * quick_choice(is_near, values[part]);
    };
    for (const int block : team.share(count / lanes))
      for_each_lane<lanes>([&](int lane) { add(block * lanes + lane, lane); });
    for (int k = count / lanes * lanes; k < count; ++k) add(k, 0);
    const auto sums = team.sum_each(make_array<7>([&](int part) {
      float sum = 0;
      for (const float each : partial[part]) sum += each;
      return sum;
    }));
    if (!team.leads()) return;
    const auto whole = [&](int part) { return double{unit} * sums[part]; };
    model.sums[index] = {whole(0),
                         unit * whole(1),
                         whole(2),
                         whole(2) * expected.as<double>() + vec2{whole(3), whole(4)},
                         {whole(5), whole(6)},
                         std::uint64_t{static_cast<unsigned>(greatest)} << 32 | static_cast<unsigned>(heaviest)};
  }
};

/// Where little weight is left near the last estimate, the heaviest particle begins a new one.
template <class State, class Space>
struct conclude_particles : particle_filter_state {
  static constexpr int team_size = 256;
  particle_view<const State, Space> particles;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    if (is_skipped()) return;
    particle_sums all{};
    for (const int k : team.share(teams)) all = all + sums[k];
    all = team_sum(team, all);
    if (!team.leads()) return;
    const double none = 1 - surviving() - appearing();
    const State heaviest = particles.load(static_cast<int>(all.heaviest & ~0U));
    constexpr int most_weight_ratio = 8;  // A higher one jumps less between targets, and is slower to leave a lost one.
    const bool stays = all.near_weight > all.weight / most_weight_ratio;
    *estimate = {all.weight / (all.weight + none),
                 {stays ? all.near_position / all.near_weight : heaviest.position.template as<double>(),
                  stays ? all.near_velocity / all.near_weight : heaviest.velocity.template as<double>(),
                  clock->origin + clock->now, static_cast<float>(std::log(all.weight / none))},
                 all.weight > 0 ? square(all.weight) / all.weight_squared : 0};
    *offset = random(2, 0).uniform();
  }
};

template <class Space>
struct list_target {
  const target_estimate* estimate;
  double least_log_odds;
  list_view<target_candidate, Space> candidates;

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
    candidates.found() = estimate->existence > 0 && estimate->target.log_odds > least_log_odds ? 1 : 0;
    if (candidates.size() > 0) *candidates.data() = estimate->target;
  }
};

}  // namespace saccade::detail
