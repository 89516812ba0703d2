// Takes the scene that stands still out of a batch of filtered frames. docs/tbd.md describes the model.
#pragma once

#include "saccade/tbd/detail/scene/haze.hpp"
#include "saccade/tbd/detail/scene/pixel_fit.hpp"
#include "saccade/tbd/detail/scene/pixel_noise.hpp"
#include "saccade/tbd/detail/scene/seeing.hpp"
#include "saccade/tbd/detail/scene/sensor_layer.hpp"
#include "saccade/tbd/level_removal.hpp"
#include "saccade/tbd/temporal_median.hpp"

namespace saccade::detail {

template <backend Backend>
class static_scene {
  using space = space_of<Backend>;

 public:
  static constexpr int least_frames = 3;

  SACCADE_DETAIL_SET_UP static_scene(const Backend& backend, extent size, int frames,
                                     const preparation_options& options = {})
      : options_(validated(options)),
        summaries_(backend, {not_empty(size), 4}),
        haze_(backend, size, valid_count(frames), options.psf_sigma),
        layer_(backend, size, frames, options.psf_sigma),
        seeing_(backend, size, frames, options.psf_sigma),
        samples_(make_evidence(backend, {static_cast<int>(min<std::int64_t>(size.area(), most_samples)), 2}, frames)),
        scaled_(backend, {{min(samples_.signal.width(), int{find_trends<space>::most_pixels}), frames}}),
        scales_(backend, frames),
        trends_(backend, frames),
        trend_count_(backend, 1),
        noise_(backend, 2 * frames),
        local_levels_(backend, size, max(options.cell_size() / 2, 32)),
        above_local_(make_evidence(backend, size)) {}

  /// Enqueues the work, in place. The `textures` are those from `level_removal`.
  void operator()(evidence_view<space> frames, span<const frame_texture, space> textures,
                  span<const exposure, space> exposures, pixel_index origin);

  /// After that, as the members of `timed_evidence`.
  image_view<const float, space> scene() const { return summaries_.view().images(0); }
  image_view<const float, space> rest() const { return summaries_.view().images(1); }

 private:
  static constexpr int most_samples = 8192;
  static constexpr int most_in_median = 32;  ///< It is only the fit's start.

  static int valid_count(int frames) {
    require_between("the number of frames", frames, least_frames, max_batch);
    return frames;
  }

  const Backend& backend() const { return noise_.backend(); }
  int count() const { return scaled_.height(); }

  void update_noise(const residual_frames<space>& residuals, const frame_texture* textures, bool corrects) {
    if (!options_.measure_noise) return saccade::fill(backend(), noise_, {0, 1});
    level_and_spread* const measured = noise_.data() + (corrects ? count() : 0);
    backend().for_each_team(count(), measure_noise<space>{residuals, textures, measured});
    if (corrects) backend().for_each({count()}, correct_noise{measured, noise_.data()});
    backend().for_each_team(1, bound_noise{noise_.data(), count()});
  }

  void fit(const_evidence_view<space> frames, const pixel_summaries<space>& summaries, evidence_view<space> target) {
    const auto enqueue = [&]<int Terms>() {
      for_each_run(
          backend(), frames.extent(), 1,
          fit_pixels<Terms, space>{frames, noise_.data(), trends_.data(), trend_count_.data(), summaries, target});
    };
    enqueue.template operator()<1>();
    enqueue.template operator()<most_trends + 1>();
  }

  /// Frames from all of the time, with an odd step, which does not alias with what alternates.
  static const_evidence_view<space> thinned(const_evidence_view<space> frames) {
    const int step = divide_up(frames.batch(), most_in_median) | 1;
    const auto of = [&](image_view<const float, space> planes) {
      return image_view<const float, space>{planes.data(), planes.extent(), planes.pitch(),
                                            divide_up(planes.batch(), step), step * planes.image_pitch()};
    };
    return {of(frames.signal), of(frames.weight)};
  }

  preparation_options options_;
  image<float, Backend> summaries_;
  haze_removal<Backend> haze_;
  sensor_layer<Backend> layer_;
  seeing_match<Backend> seeing_;
  evidence<Backend> samples_;  ///< A row of them, and one of their residuals.
  image<float, Backend> scaled_;
  buffer<float, Backend> scales_;
  buffer<trend_values, Backend> trends_;
  buffer<int, Backend> trend_count_;
  buffer<level_and_spread, Backend> noise_;  ///< And then what is left of it.
  level_removal<Backend> local_levels_;
  evidence<Backend> above_local_;
};

template <backend Backend>
void static_scene<Backend>::operator()(evidence_view<space> frames, span<const frame_texture, space> textures,
                                       span<const exposure, space> exposures, pixel_index origin) {
  require_size("the evidence's weight plane", frames.weight, summaries_.extent(), count());
  require_equal("the number of textures", textures.size(), count());
  const image_view<float, space> planes = summaries_;
  const pixel_summaries<space> summaries{planes.images(0), planes.images(1), planes.images(2), planes.images(3)};

  temporal_median(backend(), thinned(frames), summaries.scene);
  update_noise({frames, scene()}, textures.data(), false);
  haze_(frames, scene(), noise_.data());
  layer_(frames, summaries.scene, noise_.data(), exposures, origin);
  seeing_(frames, scene(), noise_.data());

  // The trends and the frames' noise are settled on a sample, so that all pixels are fitted only once.
  const evidence_view<space> samples = samples_.view().region({0, 0, samples_.signal.width(), 1});
  const evidence_view<space> left = samples_.view().region({0, 1, samples_.signal.width(), 1});
  update_noise({frames, scene()}, textures.data(), false);
  backend().for_each({samples.width(), 1, count()}, gather_samples<space>{{frames, scene()}, samples});
  backend().for_each_team(
      1, find_trends<space>{samples, noise_.data(), scaled_, scales_.data(), trends_.data(), trend_count_.data()});
  for (int round = 0; round < 3 && options_.measure_noise; ++round) {
    fit(samples, {}, left);
    update_noise({left}, textures.data(), true);
  }
  fit(frames, summaries, frames);

  local_levels_(summaries.variance, above_local_);
  backend().for_each({frames.width(), frames.height()},
                     settle_variances<space>{.flicker = summaries.flicker,
                                             .above_local = above_local_.signal,
                                             .step = static_cast<int>(std::lround(max(1.5 * options_.psf_sigma, 1.0))),
                                             .frames = static_cast<float>(count()),
                                             .variances = summaries.variance});
  for_each_run(backend(), frames.extent(), 1, divide_by_variances<space>{summaries.variance, frames});
}

}  // namespace saccade::detail
