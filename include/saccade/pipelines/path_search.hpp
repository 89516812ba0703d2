// The methods of `mover_search` that follow manoeuvres: a filter runs through the frames, its candidates are linked
// into paths, and each path is examined as a straight track is.
#pragma once

#include <variant>

#include "saccade/pipelines/mover_search_options.hpp"
#include "saccade/pipelines/path_tasks.hpp"
#include "saccade/tbd/likelihood_ratio_tbd.hpp"
#include "saccade/tbd/mover_detector.hpp"
#include "saccade/tbd/offset_table.hpp"
#include "saccade/tbd/particle_tbd.hpp"
#include "saccade/tbd/viterbi_tbd.hpp"

namespace saccade::detail {

inline bool follows_manoeuvres(search_method method) { return method >= search_method::likelihood; }

/// The median of the intervals that are not 0. The times must not all be the same.
inline double usual_interval(std::vector<double> times) {
  std::ranges::sort(times);
  std::adjacent_difference(times.begin(), times.end(), times.begin());
  times.front() = 0;
  std::erase(times, 0.0);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// Neighbouring velocities differ by a third of a PSF sigma a frame, or by three times the expected turn if that still
/// leaves several.
inline double manoeuvre_spacing(const mover_search_options& options, const std::vector<double>& times) {
  const double interval = usual_interval(times);
  return max(options.preparation.psf_sigma / 3 / interval,
             min(3 * validated(options.manoeuvres).turn / interval, options.max_speed / 2));
}

/// A grid's spacing is √3 times its tolerance, which is inversely proportional to its duration.
inline velocity_grid_options manoeuvre_grid(const mover_search_options& options, const std::vector<double>& times) {
  velocity_grid_options grid{options.max_speed, options.preparation.psf_sigma, 1};
  grid.duration = std::numbers::sqrt3 * grid.tolerance() / manoeuvre_spacing(options, times);
  return grid;
}

template <class Backend>
class path_search {
  using space = space_of<Backend>;
  using table = candidate_table<space>;
  using any_filter = std::variant<likelihood_ratio_tbd<Backend, wandering_motion>,
                                  viterbi_tbd<Backend, wandering_motion>, particle_tbd<Backend, diffusing_motion>>;

 public:
  path_search(const Backend& backend, extent size, const std::vector<double>& times,
              const std::vector<vec2>& velocities, const mover_search_options& options, double birth_rate,
              const detection_options& detection)
      : backend_(backend),
        detection_(detection),
        progress_(options.progress),
        middle_(middle_time(times)),
        rounds_(options.method == search_method::particles ? particle_rounds : 1),
        filter_(make_filter(backend, size, times, velocities, options, clamp(birth_rate, 1e-15, 1.0))),
        link_(backend, {.gate = 5 * max(detection.psf_sigma, 1.0), .capacity = most_paths}),
        candidates_(backend, most_paths),
        linked_(backend, most_paths),
        seen_(backend, {{static_cast<int>(times.size()), most_paths}}),
        paths_(backend, seen_.shape()),
        tracks_(backend, most_paths),
        distinct_(backend, most_paths),
        order_(backend, most_paths),
        count_(backend, most_paths),
        alarm_(backend, rounds_ > 1 ? "the particle filter has more than eight targets to follow, and left the rest: "
                                      "use the likelihood method"
                                    : "the filter has begun more than 1024 tracks, and the later ones were dropped: "
                                      "use the stack, or search a smaller part") {}

  /// `weights` are the input's, which it changes and then restores.
  void operator()(const timed_evidence<space>& input, image_view<float, space> weights,
                  list_view<mover, space> movers) {
    require_equal("the number of lists", movers.batch(), 1);
    const grid all_paths{seen_.width(), most_paths};
    backend_.for_each(all_paths, clear_paths<space>{seen_});
    backend_.for_each(all_paths, clear_paths<space>{paths_});
    const table whole{{input.frames, input.times.data(), input.origin.template as<double>(),
                       static_cast<float>(detection_.psf_sigma), noise_correlation(detection_.psf_sigma)},
                      static_cast<float>(snr_threshold(detection_.false_alarm_rate)),
                      tracks_.data(),
                      distinct_.data(),
                      count_.data()};

    bool finds_more = true;
    for (int round = 0; round < rounds_; ++round) {
      const rectangle rows{0, round * (most_paths / rounds_), seen_.width(), most_paths / rounds_};
      if (finds_more)
        std::visit([&](auto& filter) { follow(filter, input, seen_.view().region(rows), round); }, filter_);
      table part = whole;
      part.tracks += rows.y;
      const image_view<vec2, space> found = paths_.view().region(rows);
      backend_.for_each_team(
          rows.height, examine_paths<space>{part, seen_.view().region(rows), found, rules_of(detection_), middle_});
      if (round + 1 == particle_rounds)
        backend_.for_each({rows.height}, note_unfinished<space>{{part.tracks, rows.height}, alarm_.word()});
      if (round + 1 == rounds_) break;
      backend_.for_each_team(
          weights.batch(),
          hide_movers<space>{whole.samples, weights, {part.tracks, count_.data(), rows.height}, 0, found});
      // With nothing newly hidden, the next round would be the same. Only the CPU can look without waiting.
      if constexpr (std::same_as<space, host_space>)
        finds_more = std::any_of(found.row(0), found.row(1), [](vec2 point) { return is_finite(point); });
    }
    backend_.for_each({weights.width(), weights.height(), weights.batch()}, reveal_samples<space>{weights});
    backend_.for_each_team(most_paths, find_distinct_paths<space>{whole, paths_});
    backend_.for_each_team(table::teams, list_by_rank<space>{whole, movers, order_.data()});
    backend_.for_each(all_paths, order_paths<space>{movers, order_.data(), paths_, seen_});
    alarm_.check();
  }

  image_view<const vec2, space> paths() const { return seen_; }

 private:
  static constexpr int most_paths = 1024;
  /// Eight targets, and a round to show that there are no more.
  static constexpr int particle_rounds = 9;

  static any_filter make_filter(const Backend& backend, extent size, const std::vector<double>& times,
                                const std::vector<vec2>& velocities, const mover_search_options& options,
                                double birth_rate) {
    const auto [snr, turn, stray] = options.manoeuvres;
    const double interval = usual_interval(times);
    const auto separation = static_cast<int>(
        min(max(8 * max(options.preparation.psf_sigma, 1.0), 2 * options.max_speed * interval), 256.0));
    if (options.method == search_method::particles) {
      const diffusing_motion motion{options.max_speed, turn / std::pow(interval, 1.5), stray / std::sqrt(interval)};
      const auto particles = static_cast<int>(clamp<std::int64_t>(4 * size.area(), 1 << 16, 1 << 24));
      return particle_tbd{backend,
                          size,
                          motion,
                          point_likelihood{snr},
                          {.particles = particles, .birth_rate = birth_rate, .separation = separation}};
    }
    // The probabilities that give those deviations, with six neighbouring velocities and eight pixels.
    const double spacing = manoeuvre_spacing(options, times);
    const double step = square(stray) / 6;
    const wandering_motion motion{1.1 * spacing, min(square(turn / (spacing * interval)) / 3, (1 - 8 * step) / 7),
                                  step};
    const grid_filter_options how{.birth_rate = birth_rate, .separation = separation, .history = 1};
    if (options.method == search_method::viterbi)
      return viterbi_tbd{backend, size, velocities, motion, point_likelihood{snr}, how};
    return likelihood_ratio_tbd{backend, size, velocities, motion, point_likelihood{snr}, how};
  }

  void follow(auto& filter, const timed_evidence<space>& input, image_view<vec2, space> seen, int round) {
    filter.reset();
    link_.reset();
    const int frames = input.frames.batch();
    for (int frame = 0; frame < frames; ++frame) {
      const auto time = time_list<space>{span<const double, space>{input.times.data() + frame, 1}}.as_certain();
      filter.update(input.frames.images(frame), time);
      filter.detect(candidates_);
      link_(candidates_, time, linked_);
      backend_.for_each({most_paths}, record_positions<space>{linked_, candidates_.view().counts(), frame,
                                                              input.origin.template as<double>(), seen, alarm_.word()});
      if (progress_) progress_((round + (frame + 1.0) / frames) / rounds_);
    }
  }

  Backend backend_;
  detection_options detection_;
  std::function<void(double)> progress_;
  double middle_;
  int rounds_;
  any_filter filter_;
  track_linker<Backend> link_;
  list<target_candidate, Backend> candidates_;
  list<linked_track, Backend> linked_;
  image<vec2, Backend> seen_;  ///< In the end, the movers' paths in their order.
  image<vec2, Backend> paths_;
  buffer<mover, Backend> tracks_;
  buffer<bool, Backend> distinct_;
  buffer<int, Backend> order_;
  result<int, Backend> count_;
  loss_alarm<Backend> alarm_;
};

}  // namespace saccade::detail
