// Background subtraction in colour, which tells shadows, learns what flickers, and can follow a camera that moves.
#pragma once

#include <algorithm>

#include "saccade/foreground/detail/colour_tasks.hpp"
#include "saccade/stencil/apply.hpp"
#include "saccade/stencil/pointwise.hpp"

namespace saccade {

/// The first frames become the background, and so do the first of another scene. The colours may be in any order.
template <backend Backend>
class background_model<Backend, colour<std::uint8_t>> {
  using space = space_of<Backend>;
  using frame_view = checked<image_view<const colour<std::uint8_t>, space>>;

 public:
  /// For frames of exactly this shape.
  background_model(const Backend& backend, shape<colour<std::uint8_t>> frames, const background_options& options = {})
      : options_(validated(options)),
        planes_(backend, {frames.extent, 4 * frames.batch}),
        spare_(backend, planes_.shape()),
        contrast_(backend, {frames.extent, frames.batch}),
        changed_(backend, frames.extent, frames.batch),
        cameras_(backend, frames.batch),
        find_ghosts_(backend, frames.extent, frames.batch) {}

  /// Enqueues the subtraction, and learns from the frames. Shadows are no foreground. For frames that a
  /// `frame_steadier` has made, pass its `view()`, or a view for each of the batch. Throws if a size is wrong.
  void operator()(frame_view frames, mask_view<space> foreground, span<const steady_view, space> views = {}) {
    subtract(frames, foreground, views);
    find_ghosts(cameras_.backend(), frames);
    learn(cameras_.backend(), frames);
  }

  /// The three steps of that. The later ones may run `on` a fork of the backend, and only the last changes the
  /// background.
  void subtract(frame_view frames, mask_view<space> foreground, span<const steady_view, space> views = {}) {
    require_same_size("the frame", frames, contrast_);
    require_same_size("the foreground", foreground, frames);
    if (frames.empty()) return;
    const Backend& backend = cameras_.backend();
    if (views.size() > 0) require_equal("the number of views", views.size(), frames.batch());
    if (may_have_moved(views)) {
      backend.for_each(runs(), detail::move_colours<space>{{}, views.data(), {planes_}, {spare_}, false});
      backend.for_each(runs(), detail::move_colours<space>{{}, views.data(), {spare_}, {planes_}, true});
    }
    backend.for_each_team(frames.batch(), detail::compare_colours<space>{.frames = frames,
                                                                         .background = {planes_},
                                                                         .views = views.data(),
                                                                         .cameras = cameras_.data(),
                                                                         .options = options_});
    backend.for_each(runs(), detail::subtract_colours<space>{{}, frames, {planes_}, cameras_.data(), contrast_});
    saccade::apply(backend, threshold{0}, contrast_, foreground);
    saccade::apply(backend, detail::has_contrast{}, contrast_, changed_);
  }
  void find_ghosts(const Backend& on, frame_view frames) {
    require_same_size("the frame", frames, contrast_);
    const detail::colour_and_background<space> pixel_at{frames, {planes_}, cameras_.data()};
    if (options_.learning_rate > 0) stale_ = find_ghosts_(on, pixel_at, changed_);
  }
  void learn(const Backend& on, frame_view frames) {
    require_same_size("the frame", frames, contrast_);
    on.for_each(runs(), detail::learn_colours<space>{{},
                                                     frames,
                                                     changed_,
                                                     std::exchange(stale_, {}),
                                                     {planes_},
                                                     cameras_.data(),
                                                     detail::learning_rates{options_.learning_rate}});
  }

  /// Enqueues forgetting the background, so that the next frames replace it.
  void reset() { saccade::fill(cameras_.backend(), cameras_, {}); }

  /// By how many levels, up to 127, each pixel of the latest frames differs from the background in the colour that
  /// differs most. It is negative in a shadow, and 0 where the pixel is background.
  const image<std::int8_t, Backend>& contrast() const { return contrast_; }
  /// The foreground and the shadows together. A grey thing before a lighter grey looks like a shadow.
  const bit_mask<Backend>& changed() const { return changed_; }
  /// Four images for each of the batch, in 256ths of a level: the three colours, and how far a frame usually strays.
  const image<std::uint16_t, Backend>& background() const { return planes_; }

 private:
  /// Only the CPU can see that nothing has moved without waiting.
  static bool may_have_moved(span<const steady_view, space> views) {
    if constexpr (std::same_as<space, host_space>) return std::ranges::any_of(views, &steady_view::has_moved);
    return views.size() > 0;
  }

  grid runs() const {
    return {divide_up(contrast_.width(), detail::colour_runs<space>::run), contrast_.height(), contrast_.batch()};
  }

  background_options options_;
  image<std::uint16_t, Backend> planes_;
  image<std::uint16_t, Backend> spare_;
  image<std::int8_t, Backend> contrast_;
  bit_mask<Backend> changed_;
  buffer<detail::colour_camera, Backend> cameras_;
  detail::ghost_finder<Backend> find_ghosts_;
  const_mask_view<space> stale_{};  ///< Empty unless ghosts have been looked for since the last learning.
};

}  // namespace saccade
