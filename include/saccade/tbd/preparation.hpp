// Turns a batch of frames as a camera gave them into evidence in which only what moves is left.
#pragma once

#include <optional>

#include "saccade/tbd/detail/preparation/sensor_flaws.hpp"
#include "saccade/tbd/detail/scene/static_scene.hpp"
#include "saccade/tbd/psf_filter.hpp"

namespace saccade {

/// `load` the frames, all at once or a few at a time, and then `finish`. Both work in the evidence's own memory.
template <backend Backend>
class preparation {
  using space = space_of<Backend>;

 public:
  /// For `frames` frames of this size. `exposures` is empty, or holds an `exposure` for each, or how far the scene has
  /// moved in each.
  SACCADE_DETAIL_SET_UP preparation(const Backend& backend, extent size, int frames,
                                    const preparation_options& options = {}, const exposure_list& exposures = {})
      : options_(validated(options)),
        size_(not_empty(size)),
        exposures_(upload(backend, one_for_each(exposures, frames))),
        area_(valid_area(exposures.area_seen(size))),
        levels_(backend, size, options.cell_size()),
        filter_(backend, evidence_size(), options.psf_sigma, frames, widest_psf(exposures)),
        textures_(backend, frames),
        noise_(backend, frames) {
    if (!options.remove_scene) return;
    flaws_.emplace(backend, size, frames, options.psf_sigma);
    scene_.emplace(backend, evidence_size(), frames, options);
  }

  /// The evidence covers all that any frame has seen. Without exposures, that is the frames' size.
  extent evidence_size() const { return {area_.width, area_.height}; }
  /// Where its pixel (0, 0) is in the scene, which lies as in a frame whose shift is 0.
  pixel_index origin() const { return {area_.x, area_.y}; }
  /// A `frame_aligner` may write to these before `finish`. The evidence's size stays as it is.
  span<exposure, space> exposures() { return exposures_; }
  span<const exposure, space> exposures() const { return exposures_; }

  /// Enqueues the first step for frames of 8 or 16 bits or floats, which begin at the index `first`.
  template <in_memory_of<Backend> Frames>
  void load(int first, const Frames& frames, evidence_view<space> all, const pixel_quality<space>& quality = {}) {
    const evidence_view<space> part = as_taken(all).images(first, frames.view().batch());
    levels_(frames, part, quality, {textures_.data() + first, options_.measure_noise ? part.batch() : 0});
  }

  /// Enqueues the rest, which leaves the frames aligned.
  void finish(evidence_view<space> frames);

  /// Enqueues both steps.
  template <in_memory_of<Backend> Frames>
  void operator()(const Frames& frames, evidence_view<space> target, const pixel_quality<space>& quality = {}) {
    require_equal("the number of frames", frames.view().batch(), count());
    load(0, frames, target, quality);
    finish(target);
  }

  /// The finished frames with their times, and with all else that a detector can use.
  timed_evidence<space> timed(const_evidence_view<space> frames, span<const double, space> times) const {
    if (!scene_) return {frames, times, origin(), filter_.sigmas()};
    return {frames, times, origin(), filter_.sigmas(), scene_->scene(), scene_->rest()};
  }

 private:
  int count() const { return static_cast<int>(exposures_.size()); }

  /// Until they are aligned, the frames lie in the evidence's top left corner.
  evidence_view<space> as_taken(evidence_view<space> frames) const {
    require_size("the evidence's weight plane", frames.weight, evidence_size(), count());
    return frames.region({0, 0, size_.width, size_.height});
  }

  static std::vector<exposure> one_for_each(std::vector<exposure> exposures, int frames) {
    require_between("the number of frames", frames, 1, max_batch);
    if (exposures.empty()) exposures.resize(static_cast<std::size_t>(frames));
    require_equal("the number of shifts or exposures", std::ssize(exposures), frames);
    return exposures;
  }

  static double widest_psf(const exposure_list& exposures) {
    float widest = 0;
    for (const exposure& each : exposures) {
      require_between("an exposure's psf_sigma", each.psf_sigma, 0, max_psf_sigma);
      widest = max(widest, each.psf_sigma);
    }
    return widest;
  }

  rectangle valid_area(rectangle area) const {
    if (const extent whole{area.width, area.height}; whole.area() > 16 * size_.area())
      reject("the area that the shifts cover", describe(whole), "at most 16 frames");
    return area;
  }

  preparation_options options_;
  extent size_;
  buffer<exposure, Backend> exposures_;
  rectangle area_;
  level_removal<Backend> levels_;
  psf_filter<Backend> filter_;
  buffer<frame_texture, Backend> textures_;
  buffer<level_and_spread, Backend> noise_;
  std::optional<detail::sensor_flaws<Backend>> flaws_;
  std::optional<detail::static_scene<Backend>> scene_;
};

template <backend Backend>
void preparation<Backend>::finish(evidence_view<space> frames) {
  const evidence_view<space> taken = as_taken(frames);
  if (flaws_ && scene_) {
    filter_(taken, exposures_, origin(), frames, {(*flaws_)(taken, textures_, exposures_), textures_});
    return (*scene_)(frames, textures_, exposures_, origin());
  }
  filter_(taken, exposures_, origin(), frames);
  if (!options_.measure_noise) return;
  const Backend& backend = noise_.backend();
  backend.for_each_team(count(), detail::measure_noise<space>{{frames}, textures_.data(), noise_.data()});
  backend.for_each_team(1, detail::bound_noise{noise_.data(), count()});
  detail::for_each_run(backend, evidence_size(), count(), detail::normalise_frames<space>{noise_.data(), frames});
}

}  // namespace saccade
