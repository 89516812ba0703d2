// Turns a batch of frames as a camera gave them into evidence in which only what moves is left.
#pragma once

#include "saccade/tbd/detail/preparation/clutter.hpp"
#include "saccade/tbd/detail/preparation/residuals.hpp"
#include "saccade/tbd/level_removal.hpp"
#include "saccade/tbd/preparation_options.hpp"
#include "saccade/tbd/psf_filter.hpp"
#include "saccade/tbd/temporal_median.hpp"

namespace saccade {

/// `load` the frames, all at once or a few at a time, and then `finish`. Both work in the evidence's own memory.
template <backend Backend>
class preparation {
  using space = space_of<Backend>;

 public:
  /// For `frames` frames of this size. `shifts` is empty, or holds how far the scene has moved in each.
  SACCADE_DETAIL_SET_UP preparation(const Backend& backend, extent size, int frames,
                                    const preparation_options& options = {}, std::vector<vec2> shifts = {})
      : backend_(backend),
        options_(validated(options)),
        size_(not_empty(size)),
        shifts_(valid_shifts(std::move(shifts), frames)),
        drifts_(std::ranges::any_of(shifts_, [&](vec2 shift) { return shift != shifts_[0]; })),
        area_(area_seen()),
        levels_(backend, size, options.cell_size()),
        filter_(backend, evidence_size(), options.psf_sigma, drifts_ ? 1 : frames_together()),
        scene_(backend, {evidence_size()}),
        textures_(backend, frames),
        noise_(backend, frames) {}

  /// The evidence covers all that any frame has seen. Without shifts, that is the frames' size.
  extent evidence_size() const { return {area_.width, area_.height}; }
  /// Where its pixel (0, 0) would be in a frame whose shift is 0.
  pixel_index origin() const { return {area_.x, area_.y}; }

  /// Enqueues the first step for frames of 8 or 16 bits or floats, which begin at the index `first`.
  template <in_memory_of<Backend> Frames>
  void load(int first, const Frames& frames, evidence_view<space> all, const pixel_quality<space>& quality = {}) {
    require_whole(all);
    const evidence_view<space> part = all.images(first, frames.view().batch());
    const auto take_level = [&](int from, int taken, evidence_view<space> target) {
      levels_(frames.view().images(from, taken), target, quality.part(from, taken, size_, part.batch()),
              {textures_.data() + first + from, options_.measure_noise ? taken : 0});
    };
    if (drifts_) {
      backend_.for_each({area_.width, area_.height, part.batch()}, detail::clear_evidence<space>{part});
      return take_level(0, part.batch(), part.region({0, 0, size_.width, size_.height}));
    }
    // No hot pixels must be found first, so a few frames at a time are filtered while they are in the cache.
    const evidence_view<space> input = filter_.input();
    for (int from = 0; from < part.batch(); from += input.batch()) {
      const int taken = min(part.batch() - from, input.batch());
      take_level(from, taken, input.images(0, taken));
      filter_.from_input(part.images(from, taken), shift_of(0));
    }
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

 private:
  static constexpr int least_frames = 3;  // For a scene.

  int count() const { return static_cast<int>(shifts_.size()); }
  grid pixels() const { return {area_.width, area_.height}; }
  vec2 shift_of(int frame) const { return shifts_[static_cast<std::size_t>(frame)] + origin().template as<double>(); }

  /// Enough to keep the backend busy, and a small share of all.
  int frames_together() const {
    const std::int64_t pixels = std::int64_t{detail::concurrent_teams(backend_)}
                                << (std::same_as<space, host_space> ? 16 : 13);
    return static_cast<int>(clamp<std::int64_t>(pixels / size_.area(), 1, divide_up(count(), 4)));
  }

  void require_whole(evidence_view<space> frames) const {
    require_size("the evidence's weight plane", frames.weight, evidence_size(), count());
  }

  std::vector<vec2> valid_shifts(std::vector<vec2> shifts, int frames) const {
    require_between("the number of frames", frames, options_.remove_scene ? least_frames : 1, max_batch);
    if (shifts.empty()) shifts.resize(static_cast<std::size_t>(frames));
    require_equal("the number of shifts", std::ssize(shifts), frames);
    for (const vec2 shift : shifts) require_between("a shift", norm(shift), 0, max_side);
    return shifts;
  }

  rectangle area_seen() const {
    const auto seen_with = [&](vec2 shift) {
      const auto [x, y] = detail::nearest_offset(shift);
      return rectangle{-x, -y, size_.width, size_.height};
    };
    rectangle area = seen_with(shifts_[0]);
    for (const vec2 shift : shifts_) area = enclosing(area, seen_with(shift));
    if (const extent whole{area.width, area.height}; whole.area() > 16 * size_.area()) {
      reject("the area that the shifts cover", describe(whole), "at most 16 frames");
    }
    return area;
  }

  void remove_hot_pixels(evidence_view<space> frames) {
    temporal_median(backend_, frames, scene_);
    backend_.for_each_team(
        1, detail::measure_noise<space>{.residuals = {scene_}, .textures = textures_.data(), .noise = noise_.data()});
    const auto share = static_cast<float>(std::exp(-0.5 / square(options_.psf_sigma)));
    backend_.for_each(pixels(),
                      detail::drop_hot_pixels<space>{
                          .median = scene_, .noise = noise_.data(), .neighbour_share = share, .frames = frames});
  }

  void take_residuals(evidence_view<space> frames, image_view<const float, space> scene, float allowance) {
    const detail::residual_frames<space> residuals{frames, scene};
    level_and_spread* const noise = options_.measure_noise ? noise_.data() : nullptr;
    if (noise != nullptr) {
      backend_.for_each_team(
          count(), detail::measure_noise<space>{.residuals = residuals, .textures = textures_.data(), .noise = noise});
      backend_.for_each_team(1, detail::bound_noise{.noise = noise, .frames = count(), .allowance = allowance});
    }
    detail::for_each_run(backend_, evidence_size(), count(),
                         detail::write_residuals<space>{.residuals = residuals, .noise = noise, .target = frames});
  }

  Backend backend_;
  preparation_options options_;
  extent size_;
  std::vector<vec2> shifts_;
  bool drifts_;
  rectangle area_;
  level_removal<Backend> levels_;
  psf_filter<Backend> filter_;
  image<float, Backend> scene_;
  buffer<frame_texture, Backend> textures_;
  buffer<level_and_spread, Backend> noise_;
};

template <backend Backend>
void preparation<Backend>::finish(evidence_view<space> frames) {
  require_whole(frames);
  if (drifts_) {
    if (options_.remove_scene) remove_hot_pixels(frames);
    for (int frame = 0; frame < count(); ++frame) filter_(frames.images(frame), shift_of(frame));
  }
  if (!options_.remove_scene) return take_residuals(frames, {}, 1);

  temporal_median(backend_, frames, scene_, least_frames);
  // Residuals from the median of a few frames have longer tails than their variance says. So the variance is raised,
  // by a share that vanishes with many frames. These numbers hold the false-alarm rate in simulations from three frames
  // on.
  constexpr int tail_allowance = 6;
  take_residuals(frames, scene_, std::sqrt(1 + tail_allowance / (square(static_cast<float>(count())) - 4)));
  const image_view<float, space> variances = scene_;
  detail::for_each_run(backend_, evidence_size(), 1,
                       detail::measure_flicker<space>{.residuals = frames, .scene = scene_, .variances = variances});
  detail::for_each_run(
      backend_, evidence_size(), 1,
      detail::distrust_flicker<space>{
          .variances = variances, .psf_sigma = static_cast<float>(options_.psf_sigma), .frames = frames});
}

}  // namespace saccade
