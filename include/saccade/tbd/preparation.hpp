// Turns a batch of frames as a camera gave them into evidence in which only what moves is left.
#pragma once

#include "saccade/tbd/clutter.hpp"
#include "saccade/tbd/level_removal.hpp"
#include "saccade/tbd/preparation_options.hpp"
#include "saccade/tbd/psf_filter.hpp"
#include "saccade/tbd/residuals.hpp"

namespace saccade {

/// `load` the frames, all at once or a few at a time, and then `finish`. Both work in the target's own memory.
template <backend Backend>
class preparation {
  using space = space_of<Backend>;

 public:
  /// For `frames` frames of this size. `shifts` is empty, or holds how far the scene has moved in each.
  preparation(const Backend& backend, extent size, int frames, const preparation_options& options = {},
              std::vector<vec2> shifts = {})
      : backend_(backend),
        options_(detail::validated(options)),
        shifts_(std::move(shifts)),
        levels_(backend, size, options.cell_size()),
        filter_(backend, size, options.psf_sigma),
        scene_(backend, {size}),
        noise_(backend, frames) {
    detail::require_between("the number of frames", frames, options.remove_scene ? 3 : 1, max_batch);
    if (shifts_.empty()) shifts_.resize(static_cast<std::size_t>(frames));
    detail::require_equal("the number of shifts", std::ssize(shifts_), frames);
    for (const vec2 shift : shifts_) detail::require_between("a shift", norm(shift), 0, max_offset);
  }

  /// Enqueues the first step for frames of 8 or 16 bits or floats, into as many frames of the evidence.
  template <in_memory_of<Backend> Frames>
  void load(const Frames& frames, evidence_view<space> target, const pixel_quality<space>& quality = {}) {
    levels_(frames, target, quality);
  }

  /// Enqueues the rest. The evidence is then aligned: its pixels are places in a frame whose shift is 0.
  void finish(evidence_view<space> frames) {
    detail::require_size("the evidence's weight plane", frames.weight, scene_.extent(),
                         static_cast<int>(noise_.size()));
    const bool drifts = std::ranges::any_of(shifts_, [&](vec2 shift) { return shift != shifts_[0]; });
    if (options_.remove_scene && drifts) remove_hot_pixels(frames);
    for (int frame = 0; frame < frames.batch(); ++frame)
      filter_(frames.images(frame), shifts_[static_cast<std::size_t>(frame)]);

    detail::level_and_spread* const noise = options_.measure_noise ? noise_.data() : nullptr;
    if (!options_.remove_scene) return detail::take_residuals<Backend, space>(backend_, frames, {}, noise);
    temporal_median(backend_, frames, scene_);
    detail::take_residuals<Backend, space>(backend_, frames, scene_, noise);
    backend_.for_each(pixels(), detail::measure_flicker<space>{frames, scene_});
    backend_.for_each(pixels(),
                      detail::distrust_flicker<space>{scene_, static_cast<float>(options_.psf_sigma), frames});
  }

  /// Enqueues both steps.
  template <in_memory_of<Backend> Frames>
  void operator()(const Frames& frames, evidence_view<space> target, const pixel_quality<space>& quality = {}) {
    load(frames, target, quality);
    finish(target);
  }

 private:
  grid pixels() const { return {scene_.width(), scene_.height()}; }

  void remove_hot_pixels(evidence_view<space> frames) {
    temporal_median(backend_, frames, scene_);
    backend_.for_each_team(1, detail::measure_noise<space>{{scene_}, noise_.data()});
    const auto share = static_cast<float>(std::exp(-0.5 / square(options_.psf_sigma)));
    backend_.for_each(pixels(), detail::drop_hot_pixels<space>{scene_, noise_.data(), share, frames});
  }

  Backend backend_;
  preparation_options options_;
  std::vector<vec2> shifts_;
  level_removal<Backend> levels_;
  psf_filter<Backend> filter_;
  image<float, Backend> scene_;
  buffer<detail::level_and_spread, Backend> noise_;
};

}  // namespace saccade
