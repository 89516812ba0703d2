// Particle-filter track-before-detect with a probability of existence, after Rutten, Ristic and Gordon, "A Comparison
// of Particle Filters for Recursive Track-before-detect" (2005).
#pragma once

#include "saccade/core/list.hpp"
#include "saccade/particles/resampling.hpp"
#include "saccade/particles/transform.hpp"
#include "saccade/tbd/particle_step.hpp"

namespace saccade {

struct particle_filter_options {
  int particles = 1 << 17;   ///< Finding a faint target takes a few for each pixel, and following one far fewer.
  double birth_rate = 1e-9;  ///< As in `grid_filter_options`.
  double survival = 0.99;    ///< As in `grid_filter_options`.
  double newborn = 0.25;     ///< The share of the particles that is drawn anew from each frame.
  int separation = 8;        ///< The estimate is the mean of the particles within so many pixels along both axes.
  std::uint64_t seed = 0;

  void validate() const {
    detail::require_between("particles", particles, 2, max_particles);
    detail::require_prior(birth_rate, survival);
    detail::require_between("newborn", newborn, 1e-6, 0.99);
    detail::require_at_least("separation", separation, 1);
  }
};

/// Follows at most one target, in any state space. New particles go where the frame suggests a target, and all are
/// resampled at every frame. A run repeats exactly on one backend, and agrees with the other only statistically.
template <backend Backend, particle_motion Motion,
          particle_likelihood<typename Motion::state, space_of<Backend>> Likelihood = point_likelihood>
class particle_tbd {
  using space = space_of<Backend>;
  using state = typename Motion::state;
  using advance = detail::advance_particles<Motion, Likelihood, space>;

 public:
  /// Takes 16 bytes and two states for each particle, and 12 bytes for each pixel.
  particle_tbd(const Backend& backend, extent size, const Motion& motion, const Likelihood& likelihood = {},
               const particle_filter_options& options = {})
      : motion_(detail::checked_functor(motion)),
        likelihood_(detail::checked_functor(likelihood)),
        options_(detail::validated(options)),
        clock_(backend, {}),
        resample_(backend, max(options.particles, checked_pixels(size))),
        pixel_ratios_(backend, {size}),
        particles_(backend, options.particles),
        chosen_(backend, options.particles - static_cast<int>(min(std::ceil(options.newborn * options.particles),
                                                                  options.particles - 1.0))),
        weights_(backend, options.particles),
        draws_(backend, options.particles),
        sums_(backend, detail::divide_up(options.particles, advance::run)),
        offset_(backend, 0.5),
        estimate_(backend) {}

  /// Enqueues the update with one frame. The time is as for `recursive_tbd`.
  void update(const_evidence_view<space> frame, const time_list<space>& time) {
    detail::require_size("the frame", frame, pixel_ratios_.extent());
    clock_.admit(time, 1);
    clock_.advance(time, 0, 1);
    const Backend& backend = weights_.backend();
    const std::int64_t pixels = frame.extent().area();
    const detail::particle_ledger ledger{clock_.data(),
                                         estimate_.data(),
                                         offset_.data(),
                                         sums_.data(),
                                         static_cast<int>(sums_.size()),
                                         min(options_.birth_rate * static_cast<double>(pixels), 0.5),
                                         options_.survival,
                                         static_cast<float>(options_.separation),
                                         options_.seed};
    const detail::particle_model<Motion, Likelihood, space> model{ledger, motion_, likelihood_, frame, pixel_ratios_};
    const span<int, space> parents{draws_.data(), chosen_.size()};
    const span<int, space> birthplaces{parents.end(), particles_.size() - chosen_.size()};

    resample_(weights_, offset_, parents);
    pick(backend, particles_, parents, chosen_);
    backend.for_each({frame.width(), frame.height()}, detail::weigh_birthplaces<Motion, Likelihood, space>{model});
    resample_({pixel_ratios_.data(), pixels}, offset_, birthplaces);
    backend.for_each_team(ledger.teams, advance{model, chosen_, birthplaces.data(), resample_.total().data(),
                                                particles_, weights_.data()});
    backend.for_each_team(1, detail::conclude_particles<state, space>{ledger, particles_});
  }

  /// It lives in the backend's memory: `estimate().to_host().existence`.
  const result<target_estimate, Backend>& estimate() const { return estimate_; }

  /// Enqueues listing the target, if its log odds exceed `least_log_odds`. At 0, its existence is as likely as not.
  void detect(list_view<target_candidate, space> candidates, double least_log_odds = 0) const {
    detail::require_equal("the number of lists", candidates.batch(), 1);
    detail::require_between("least_log_odds", least_log_odds, -100, 100);
    weights_.backend().for_each({}, detail::list_target<space>{estimate_.data(), least_log_odds, candidates});
  }

  /// The particles after the latest frame, and their weights, which have no fixed sum.
  const particle_set<state, Backend>& particles() const { return particles_; }
  const buffer<float, Backend>& weights() const { return weights_; }

  /// Enqueues the start of a new stream.
  void reset() {
    clock_.reset();
    weights_.backend().for_each({}, detail::store_value<target_estimate>{estimate_.data(), {}});
    weights_.backend().for_each({}, detail::store_value<double>{offset_.data(), 0.5});
  }

 private:
  static int checked_pixels(extent size) {
    detail::require_between("the number of pixels", detail::not_empty(size).area(), 1, max_particles);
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
