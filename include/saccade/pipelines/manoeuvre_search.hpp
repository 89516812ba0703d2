// The methods of `mover_search` that follow manoeuvres: a filter runs through the frames, a `track_linker` joins its
// candidates, and a `path_detector` examines the paths.
#pragma once

#include <numeric>

#include "saccade/pipelines/mover_method.hpp"
#include "saccade/primitives/quantiles.hpp"
#include "saccade/tbd/grid_filter.hpp"
#include "saccade/tbd/particle_tbd.hpp"
#include "saccade/tbd/path_detector.hpp"
#include "saccade/tbd/viterbi_tbd.hpp"

namespace saccade {

/// The filters' settings, from the `manoeuvre_options`, which count in frames.
class manoeuvre_plan {
 public:
  /// Throws if the search is in shards, or if a filter cannot take it.
  explicit manoeuvre_plan(const search_plan& plan)
      : options_(plan.options), interval_(usual_interval(plan)), velocities_(velocity_grid(grid_options())) {
    plan.require_filter(velocities_.size());
    require_equal("the number of shards, for a method that follows manoeuvres,", options_.shard.count, 1);
    const double rate = plan.false_alarm_rate(plan.size, velocities_.size());
    detection_ = detection_after(options_.preparation, plan.frames(), rate);
    birth_rate_ = clamp(rate * static_cast<double>(velocities_.size()) / plan.frames(), 1e-15, 1.0);
  }

  const std::vector<vec2>& velocities() const { return velocities_; }
  const detection_options& detection() const { return detection_; }
  point_likelihood likelihood() const { return {options_.manoeuvres.snr}; }
  grid_filter_options for_grid() const { return {.birth_rate = birth_rate_, .separation = separation(), .history = 1}; }

  /// Finding a faint target takes a few particles for each pixel.
  particle_filter_options for_particles(extent size) const {
    return {.particles = static_cast<int>(clamp<std::int64_t>(4 * size.area(), 1 << 16, 1 << 24)),
            .birth_rate = birth_rate_,
            .separation = separation()};
  }

  /// Steps to the eight pixels around, with a probability p each, have a variance of 6 p along an axis. Steps to the
  /// six neighbours of a velocity have one of 3 p spacing². At least as much is left for going straight on as for a
  /// turn.
  wandering_motion wandering() const {
    const double stray = square(options_.manoeuvres.stray) / 6;
    const double turn = square(options_.manoeuvres.turn / (spacing() * interval_)) / 3;
    return {.reach = 1.1 * spacing(), .turn = min(turn, (1 - 8 * stray) / 7), .stray = stray};
  }

  /// A random walk's deviation grows with the root of time.
  diffusing_motion diffusing() const {
    return {.max_speed = options_.max_speed,
            .turn = options_.manoeuvres.turn / std::pow(interval_, 1.5),
            .stray = options_.manoeuvres.stray / std::sqrt(interval_)};
  }

 private:
  /// The median of those that are not 0.
  static double usual_interval(const search_plan& plan) {
    plan.duration();
    std::vector<double> times = plan.times;
    std::ranges::sort(times);
    std::adjacent_difference(times.begin(), times.end(), times.begin());
    times.front() = 0;
    std::erase(times, 0.0);
    return quantile(times, 0.5);
  }

  /// Neighbouring velocities differ by a third of a PSF sigma a frame, or by three times the expected turn if that
  /// still leaves several.
  double spacing() const {
    return max(options_.preparation.psf_sigma / 3 / interval_,
               min(3 * validated(options_.manoeuvres).turn / interval_, options_.max_speed / 2));
  }

  /// A grid's spacing is √3 times its tolerance, which is inversely proportional to its duration.
  velocity_grid_options grid_options() const {
    velocity_grid_options grid{
        .max_speed = options_.max_speed, .psf_sigma = options_.preparation.psf_sigma, .duration = 1};
    grid.duration = std::numbers::sqrt3 * grid.tolerance() / spacing();
    return grid;
  }

  /// Past a source's image, and past twice its travel in a frame.
  int separation() const {
    return static_cast<int>(
        min(max(8 * max(options_.preparation.psf_sigma, 1.0), 2 * options_.max_speed * interval_), 256.0));
  }

  mover_search_options options_;
  double interval_;
  std::vector<vec2> velocities_;
  detection_options detection_;
  double birth_rate_ = 0;
};

/// `Filter` has `reset`, `update` and `detect`, as a `grid_filter` does. One that follows a single target needs several
/// `rounds`, each with those found so far hidden.
template <backend Backend, class Filter, class Vetting = point_source_vetting>
class manoeuvre_search : public mover_method<Backend> {
 public:
  using space = space_of<Backend>;

  manoeuvre_search(const Backend& backend, const search_plan& plan, const manoeuvre_plan& settings, Filter filter,
                   int rounds = 1)
      : backend_(backend),
        velocities_(settings.velocities()),
        progress_(plan.options.progress),
        middle_(middle_time(plan.times)),
        rounds_(rounds),
        filter_(std::move(filter)),
        link_(backend, {.gate = gate_sigmas * max(settings.detection().psf_sigma, 1.0), .capacity = max_paths}),
        detector_(backend, plan.frames(), settings.detection(), rounds),
        candidates_(backend, max_paths),
        linked_(backend, max_paths) {}

  void search(const prepared_frames<space>& frames, const typename manoeuvre_search::merger& /*merge*/,
              list_view<mover, space> movers) override {
    detector_.reset();
    for (int round = 0; round < rounds_; ++round) {
      follow(frames.input, round);
      detector_.examine(frames.input, middle_, round);
      if (round + 1 == rounds_ || is_known_empty(detector_.examined(round))) break;
      detector_.hide(frames.input, frames.weights, round);
    }
    reveal_movers(backend_, frames.weights);
    detector_.list_movers(frames.input, movers);
  }

  const std::vector<vec2>& velocities() const override { return velocities_; }
  image_view<const vec2, space> paths() const override { return detector_.paths(); }

 private:
  static constexpr double gate_sigmas = 5;  ///< A faint target's candidates scatter by a few.

  void follow(const timed_evidence<space>& input, int round) {
    filter_.reset();
    link_.reset();
    const int frames = input.frames.batch();
    for (int frame = 0; frame < frames; ++frame) {
      const auto time = time_list<space>{span<const double, space>{input.times.data() + frame, 1}}.as_certain();
      filter_.update(input.frames.images(frame), time);
      filter_.detect(candidates_);
      link_(candidates_, time, linked_);
      detector_.record(input, frame, candidates_, linked_, round);
      if (progress_) progress_((round + (frame + 1.0) / frames) / rounds_);
    }
  }

  /// With nothing new to hide, the next round would be the same. Only the CPU can look without waiting.
  static bool is_known_empty(image_view<const vec2, space> paths) {
    return std::same_as<space, host_space> &&
           std::none_of(paths.row(0), paths.row(1), [](vec2 point) { return is_finite(point); });
  }

  Backend backend_;
  std::vector<vec2> velocities_;
  std::function<void(double)> progress_;
  double middle_;
  int rounds_;
  Filter filter_;
  track_linker<Backend> link_;
  path_detector<Backend, Vetting> detector_;
  list<target_candidate, Backend> candidates_;
  list<linked_track, Backend> linked_;
};

/// `search_method::likelihood`, `search_method::viterbi` and `search_method::particles`, chosen at compile time.
struct by_likelihood {};
struct by_viterbi {};
struct by_particles {};

template <backend Backend>
std::unique_ptr<mover_method<Backend>> make_method(const Backend& backend, const search_plan& plan,
                                                   by_likelihood /*tag*/) {
  const manoeuvre_plan settings{plan};
  likelihood_ratio_tbd filter{
      backend, plan.size, settings.velocities(), settings.wandering(), settings.likelihood(), settings.for_grid()};
  return std::make_unique<manoeuvre_search<Backend, decltype(filter)>>(backend, plan, settings, std::move(filter));
}

template <backend Backend>
std::unique_ptr<mover_method<Backend>> make_method(const Backend& backend, const search_plan& plan,
                                                   by_viterbi /*tag*/) {
  const manoeuvre_plan settings{plan};
  viterbi_tbd filter{
      backend, plan.size, settings.velocities(), settings.wandering(), settings.likelihood(), settings.for_grid()};
  return std::make_unique<manoeuvre_search<Backend, decltype(filter)>>(backend, plan, settings, std::move(filter));
}

template <backend Backend>
std::unique_ptr<mover_method<Backend>> make_method(const Backend& backend, const search_plan& plan,
                                                   by_particles /*tag*/) {
  constexpr int rounds = 9;  // Eight targets, and a round to show that there are no more.
  const manoeuvre_plan settings{plan};
  particle_tbd filter{backend, plan.size, settings.diffusing(), settings.likelihood(),
                      settings.for_particles(plan.size)};
  return std::make_unique<manoeuvre_search<Backend, decltype(filter)>>(backend, plan, settings, std::move(filter),
                                                                       rounds);
}

}  // namespace saccade
