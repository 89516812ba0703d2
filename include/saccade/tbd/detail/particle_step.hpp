// One frame of the particle filter. A particle's weight is the probability of the target that it stands for, times the
// frame's likelihood ratio. The ratio of no target is 1.
#pragma once

#include "saccade/core/list.hpp"
#include "saccade/particles/mesh.hpp"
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
  SACCADE_HOST_DEVICE random_sequence random(int kind, int index) const {
    return {seed, static_cast<std::uint64_t>(3 * clock->frames + kind), static_cast<std::uint64_t>(index)};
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

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    if (model.is_skipped()) return;
    const auto interval = static_cast<float>(model.clock->now - model.clock->before);
    const extent size = model.frame.extent();
    const double survivor_weight = model.surviving() / chosen.size();
    // Births are drawn in proportion to their pixel's ratio, but are equally likely everywhere. So, as in any
    // importance sampling, each is weighted by the mean ratio over its own pixel's.
    const double mean_ratio = *sum_of_pixel_ratios / static_cast<double>(size.area());
    const double birth_weight = model.appearing() * mean_ratio / (particles.size() - chosen.size());
    const target_candidate last = model.estimate->target;
    const vec2f expected = (last.position + double{interval} * last.velocity).as<float>();
    particle_sums own{};
    for (const int k : team.share(min(particles.size() - index * run, int{run}))) {
      const int place = index * run + k;
      random_sequence random = model.random(0, place);
      state target;
      double weight = survivor_weight;
      if (place < chosen.size()) {
        target = detail::call(model.motion, chosen.load(place), interval, random);
      } else {
        const int pixel = birthplaces[place - chosen.size()];
        const vec2 within{random.uniform(-0.5, 0.5), random.uniform(-0.5, 0.5)};
        const vec2 position = pixel_index{pixel % size.width, pixel / size.width}.as<double>() + within;
        target = detail::call(model.motion, position.as<float>(), random);
        weight = birth_weight / model.pixel_ratios.data()[pixel];
      }
      weight *= ratio_of(target);
      particles.store(place, target);
      weights[place] = static_cast<float>(weight);
      if (weight == 0) continue;
      const vec2f aside = target.position - expected;
      const double share = max(std::fabs(aside.x), std::fabs(aside.y)) <= model.separation ? weight : 0;
      own = own + particle_sums{weight,
                                square(weight),
                                share,
                                share * target.position.template as<double>(),
                                share * target.velocity.template as<double>(),
                                std::uint64_t{bit_cast<unsigned>(static_cast<float>(weight))} << 32 |
                                    static_cast<unsigned>(place)};
    }
    own = team_sum(team, own);
    if (team.leads()) model.sums[index] = own;
  }

  /// A target that leaves the field ends. Interpolating the pixels' ratios keeps their mean over noise at 1.
  SACCADE_HOST_DEVICE float ratio_of(const state& target) const {
    const vec2f last = pixel_index{model.frame.width() - 1, model.frame.height() - 1}.template as<float>();
    const vec2f nearest{clamp(target.position.x, 0.0F, last.x), clamp(target.position.y, 0.0F, last.y)};
    const vec2f beyond = target.position - nearest;
    if (!(std::fabs(beyond.x) <= 0.5F && std::fabs(beyond.y) <= 0.5F)) return 0;
    if constexpr (weighs_samples<Likelihood>) {
      return mesh<2>{{model.frame.width(), model.frame.height()}, boundary::open}.gather(model.pixel_ratios, nearest);
    } else {
      return std::exp(log_ratio(model.likelihood, model.frame, target));
    }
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
