// From one camera's colour frames to the candidates for a ball in each.
#pragma once

#include "saccade/balls/candidate_finder.hpp"
#include "saccade/foreground.hpp"
#include "saccade/warp/resize.hpp"

namespace saccade {

/// Shrinks a frame as far as the ball's size allows, steadies it, subtracts the background, and finds candidates. Every
/// call but the constructor only enqueues.
template <backend Backend>
class ball_spotter {
  using space = space_of<Backend>;
  using pixel = colour<std::uint8_t>;
  using frame_view = checked<image_view<const pixel, space>>;

 public:
  /// For frames of this extent. Throws if it is empty, or an option is invalid.
  SACCADE_DETAIL_SET_UP ball_spotter(const Backend& backend, extent frame, const ball_search& search,
                                     const background_options& background = {})
      : backend_(backend),
        beside_(backend.fork()),
        frame_(not_empty(frame)),
        scale_(scale_for(frame, validated(search))),
        steady_(backend, {{frame.width / scale_, frame.height / scale_}}),
        shrunk_(backend, {steady_.extent(), scale_ > 1 ? 1 : 0}),
        steadier_(backend, steady_.extent()),
        background_(backend, steady_.shape(), background),
        masks_(backend, steady_.extent(), 2),
        find_(backend, steady_.extent(), search, scale_) {}

  /// Enqueues the work on the next frame. The first one has no candidates, unless `learn` has shown others. Balls of
  /// the known `colours` are also found where much of them is hidden. Throws unless the frame has the spotter's extent.
  void operator()(frame_view frame, checked<list_view<ball_candidate, space>> candidates,
                  checked<list_view<const vec3f, space>> colours = {});

  /// Enqueues learning the background from a frame, without a search.
  void learn(frame_view frame);

  /// Enqueues forgetting the background and the camera's motion.
  void reset() {
    steadier_.reset();
    background_.reset();
  }

  const Backend& backend() const { return backend_; }

 private:
  /// A ball keeps a radius of four pixels.
  static int scale_for(extent frame, const ball_search& search) {
    int scale = 1;
    while (scale < 16 && search.min_radius >= 8 * scale && min(frame.width, frame.height) >= 400 * scale) scale *= 2;
    return scale;
  }

  /// Returns the steady frame.
  image_view<const pixel, space> subtract(frame_view frame);

  Backend backend_;
  Backend beside_;
  extent frame_;
  int scale_;
  image<pixel, Backend> steady_;
  image<pixel, Backend> shrunk_;
  frame_steadier<Backend> steadier_;
  background_model<Backend, pixel> background_;
  bit_mask<Backend> masks_;
  candidate_finder<Backend> find_;
};

template <backend Backend>
auto ball_spotter<Backend>::subtract(frame_view frame) -> image_view<const pixel, space> {
  require_size("the frame", frame, frame_, 1);
  if (scale_ > 1) resize(backend_, frame.region({0, 0, scale_ * steady_.width(), scale_ * steady_.height()}), shrunk_);
  const auto steady = steadier_.steadied(scale_ > 1 ? frame_view{shrunk_} : frame, steady_);
  background_.subtract(steady, masks_.view().images(0), steadier_.view());
  return steady;
}

template <backend Backend>
void ball_spotter<Backend>::learn(frame_view frame) {
  const auto steady = subtract(frame);
  background_.find_ghosts(backend_, steady);
  background_.learn(backend_, steady);
}

template <backend Backend>
void ball_spotter<Backend>::operator()(frame_view frame, checked<list_view<ball_candidate, space>> candidates,
                                       checked<list_view<const vec3f, space>> colours) {
  const auto steady = subtract(frame);
  beside_.wait_for(backend_);
  background_.find_ghosts(beside_, steady);
  copy(backend_, background_.changed().view().words(), masks_.view().images(1).words());
  find_({.frame = frame,
         .steady = steady,
         .contrast = background_.contrast(),
         .background = background_.background(),
         .view = steadier_.view().data(),
         .scale = scale_},
        masks_, candidates, colours);
  backend_.wait_for(beside_);
  background_.learn(backend_, steady);
}

}  // namespace saccade
