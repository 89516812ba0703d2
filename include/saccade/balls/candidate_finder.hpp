// Finds what may be a ball in one camera's foreground: discs, blobs of any shape, and streaks.
#pragma once

#include "saccade/balls/detail/candidates/measurement.hpp"

namespace saccade {

/// It takes about a hundred seeds from the regions of the foreground and from discs of one colour within it, and
/// measures each.
template <backend Backend>
class candidate_finder {
  using space = space_of<Backend>;

 public:
  /// For steady frames of this extent, whose pixels are `scale` times those of the camera and of the search's radii.
  candidate_finder(const Backend& backend, extent steady, const ball_search& search, int scale = 1)
      : radii_{static_cast<float>(validated(search).min_radius / scale), static_cast<float>(search.max_radius / scale)},
        plan_(radii_.least, radii_.most),
        label_(backend, {not_empty(steady), 2},
               {.min_area = static_cast<int>(clamp(square(radii_.least), 4.0F, 1e9F))}),
        regions_(backend, most_regions, 2),
        probes_(backend, {{divide_up(steady.width, plan_.cell), divide_up(steady.height, plan_.cell)}, 2}),
        seeds_(backend, detail::seed_kinds * detail::seeds_per_kind),
        measured_(backend, seeds_.size()) {}

  /// Enqueues the search, and lists the candidates from the best down. The `masks` are the foreground, and that with
  /// the shadows. Discs of the first `max_balls` known `colours` are also found where much of them is hidden.
  void operator()(const moving_scene<space>& scene, const_mask_view<space> masks,
                  checked<list_view<ball_candidate, space>> candidates,
                  checked<list_view<const vec3f, space>> colours = {}) {
    require_size("the masks", masks, scene.steady.extent(), 2);
    require_same_size("the contrast", scene.contrast, scene.steady);
    require_size("the background", scene.background, scene.steady.extent(), 4);
    require_equal("the number of lists of candidates", candidates.batch(), 1);
    const Backend& backend = seeds_.backend();
    label_(masks, regions_);
    saccade::fill(backend, probes_, 0);
    const int rows = divide_up(scene.steady.height(), plan_.stride(plan_.first_radius));
    backend.for_each_team(plan_.sizes * rows, detail::probe_discs<space>{.scene = scene,
                                                                         .changed = masks.images(1),
                                                                         .colours = colours,
                                                                         .plan = plan_,
                                                                         .rows = rows,
                                                                         .best = probes_});
    backend.for_each_team(detail::seed_kinds, detail::choose_seeds<space>{.scene = scene,
                                                                          .regions = regions_,
                                                                          .probes = probes_,
                                                                          .plan = plan_,
                                                                          .radii = radii_,
                                                                          .seeds = seeds_.data()});
    backend.for_each_team(
        static_cast<int>(seeds_.size()),
        detail::measure_seeds<space>{
            .scene = scene, .colours = colours, .radii = radii_, .seeds = seeds_.data(), .measured = measured_.data()});
    backend.for_each_team(1, detail::list_candidates<space>{measured_.data(), candidates});
  }

 private:
  static constexpr int most_regions = 16384;

  detail::radius_range radii_;
  detail::probe_plan plan_;
  connected_components<Backend> label_;
  list<region, Backend> regions_;
  image<std::uint64_t, Backend> probes_;
  buffer<detail::ball_seed, Backend> seeds_;
  buffer<ball_candidate, Backend> measured_;
};

}  // namespace saccade
