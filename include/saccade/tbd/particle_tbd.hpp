// Particle-filter track-before-detect with a probability of existence, after Rutten, Ristic and Gordon, "A Comparison
// of Particle Filters for Recursive Track-before-detect" (2005).
#pragma once

#include "saccade/core/list.hpp"
#include "saccade/particles/resampling.hpp"
#include "saccade/particles/transform.hpp"
#include "saccade/tbd/detail/particle_step.hpp"

namespace saccade {

struct particle_filter_options {
  int particles = 1 << 17;   ///< Finding a faint target takes a few for each pixel, and following one far fewer.
  double birth_rate = 1e-9;  ///< As in `grid_filter_options`.
  double survival = 0.99;    ///< As in `grid_filter_options`.
  double newborn = 0.25;     ///< The share of the particles that is drawn anew from each frame.
  int separation = 8;        ///< The estimate is the mean of the particles within so many pixels along both axes.
  std::uint64_t seed = 0;

  void validate() const {
    require_between("particles", particles, 2, max_particles);
    detail::require_prior(birth_rate, survival);
    require_between("newborn", newborn, 1e-6, 0.99);
    require_at_least("separation", separation, 1);
  }
};

/// Follows at most one target, in any state space. New particles go where the frame suggests a target, and all are
/// resampled at every frame. A run repeats exactly on one backend, and agrees with the other only statistically.
template <backend Backend, particle_motion Motion,
          particle_likelihood<typename Motion::state, space_of<Backend>> Likelihood = point_likelihood>
class particle_tbd {
  using space = space_of<Backend>;
  using state = typename Motion::state;
  using advance = detail::advance_particles<Motion, detail::floats_of<Likelihood>, space>;

 public:
  /// Takes 16 bytes and two states for each particle, and 12 bytes for each pixel.
  particle_tbd(const Backend& backend, extent size, const Motion& motion, const Likelihood& likelihood = {},
               const particle_filter_options& options = {})
      : motion_(detail::checked_functor(motion)),
        likelihood_(detail::checked_functor(likelihood)),
        options_(validated(options)),
        clock_(backend, {}),
        resample_(backend, max(options.particles, checked_pixels(size))),
        pixel_ratios_(backend, {size}),
        particles_(backend, options.particles),
        chosen_(backend, options.particles - static_cast<int>(min(std::ceil(options.newborn * options.particles),
                                                                  options.particles - 1.0))),
        weights_(backend, options.particles),
        draws_(backend, options.particles),
        sums_(backend, divide_up(options.particles, advance::run)),
        offset_(backend, 0.5),
        estimate_(backend) {}

  /// Enqueues the update with one frame. The time is as for `recursive_tbd`.
  void update(checked<const_evidence_view<space>> frame, const time_list<space>& time) {
    require_size("the frame", frame, pixel_ratios_.extent());
    clock_.admit(time, 1);
    clock_.advance(time, 0, 1);
    const Backend& backend = weights_.backend();
    const std::int64_t pixels = frame.extent().area();
    const detail::particle_filter_state common{.clock = clock_.data(),
                                               .estimate = estimate_.data(),
                                               .offset = offset_.data(),
                                               .sums = sums_.data(),
                                               .teams = static_cast<int>(sums_.size()),
                                               .birth = min(options_.birth_rate * static_cast<double>(pixels), 0.5),
                                               .survival = options_.survival,
                                               .separation = static_cast<float>(options_.separation),
                                               .seed = options_.seed};
    const detail::particle_model<Motion, detail::floats_of<Likelihood>, space> model{
        common, motion_, detail::in_floats(likelihood_), frame, pixel_ratios_};
    const span<int, space> parents{draws_.data(), chosen_.size()};
    const span<int, space> birthplaces{parents.end(), particles_.size() - chosen_.size()};

    resample_(weights_, offset_, parents);
    pick(backend, particles_, parents, chosen_);
    backend.for_each({frame.width(), frame.height()},
                     detail::weigh_birthplaces<Motion, detail::floats_of<Likelihood>, space>{model});
    resample_({pixel_ratios_.data(), pixels}, offset_, birthplaces);
    backend.for_each_team(common.teams, advance{.model = model,
                                                .chosen = chosen_,
                                                .birthplaces = birthplaces.data(),
                                                .sum_of_pixel_ratios = resample_.total().data(),
                                                .particles = particles_,
                                                .weights = weights_.data()});
    backend.for_each_team(1, detail::conclude_particles<state, space>{common, particles_});
  }

  /// It lives in the backend's memory: `estimate().to_host().existence`.
  const result<target_estimate, Backend>& estimate() const { return estimate_; }

  /// Enqueues listing the target, if its log odds exceed `least_log_odds`. At 0, its existence is as likely as not.
  void detect(checked<list_view<target_candidate, space>> candidates, double least_log_odds = 0) const {
    require_equal("the number of lists", candidates.batch(), 1);
    require_between("least_log_odds", least_log_odds, -100, 100);
    weights_.backend().for_each(
        {}, detail::list_target<space>{
                .estimate = estimate_.data(), .least_log_odds = least_log_odds, .candidates = candidates});
  }

  /// The particles after the latest frame, and their weights, which have no fixed sum.
  const particle_set<state, Backend>& particles() const { return particles_; }
  const buffer<float, Backend>& weights() const { return weights_; }

  /// Enqueues the start of a new stream.
  void reset() {
    clock_.reset();
    weights_.backend().for_each({}, detail::store_value<target_estimate>{.target = estimate_.data(), .value = {}});
    weights_.backend().for_each({}, detail::store_value<double>{.target = offset_.data(), .value = 0.5});
  }

 private:
  static int checked_pixels(extent size) {
    require_between("the number of pixels", not_empty(size).area(), 1, max_particles);
    return static_cast<int>(size.area());
  }

  Motion motion_;
  Likelihood likelihood_;
  particle_filter_options options_;
  detail::stream_clock<Backend> clock_;
  systematic_resampler<Backend> resample_;
  image<float, Backend> pixel_ratios_;
  particle_set<state, Backend> particles_;
  particle_set<state, Backend> chosen_;
  buffer<float, Backend> weights_;
  buffer<int, Backend> draws_;
  buffer<detail::particle_sums, Backend> sums_;
  result<double, Backend> offset_;
  result<target_estimate, Backend> estimate_;
};

}  // namespace saccade
