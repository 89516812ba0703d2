// Takes the shaking and the panning of a camera out of its frames, so that a background model can learn them.
#pragma once

#include "saccade/exposures/frame_aligner.hpp"
#include "saccade/foreground/steady_view.hpp"
#include "saccade/warp/warp_image.hpp"

namespace saccade {
namespace detail {

/// The grey of each square of `side` pixels, from four of its green ones.
template <class Space>
struct shrink_to_grey {
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  image_view<const colour<std::uint8_t>, Space> frame;
  int side;
  image_view<std::uint16_t, Space> grey;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const auto row_sum = [&](int row) {
      return frame(side * x + side / 4, row)[1] + frame(side * x + 3 * side / 4, row)[1];
    };
    grey(x, y) = static_cast<std::uint16_t>(row_sum(side * y + side / 4) + row_sum(side * y + 3 * side / 4));
  }
};

struct steadier_state {
  exposure taken;         ///< Of the shrunken frame.
  homography to_scene{};  ///< From the steady frame to the first one.
  steady_view view;
};

struct place_steady_frame {
  static constexpr double most_share = 0.02;   ///< Of the frame's side, by which the camera may stray.
  static constexpr double least_motion = 0.2;  ///< In pixels. Less is not worth the blur of a warp.
  steadier_state* state;
  extent size;
  int side;

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
    const rectangle whole{0, 0, size.width, size.height};
    const double middle = (side - 1) / 2.0;
    const homography enlarge = affine_map{{1.0 * side, 0, middle}, {0, 1.0 * side, middle}};
    const homography motion = enlarge * state->taken.motion * enlarge.inverse();
    steady_view view{.to_frame = motion * state->to_scene, .origin = state->view.origin};

    const exposure seen{view.to_frame};
    const double stray = seen.misfit(whole, {});
    const double most = most_share * max(size.width, size.height);
    if (!(stray <= most)) {
      // A move by whole pixels leaves the background as it is.
      const vec2 away = seen.shift_of(whole);
      const bool only_pans = seen.misfit(whole) < most / 2;
      view.to_previous = only_pans ? shift{{-std::round(away.x), -std::round(away.y)}} : view.to_frame.inverse();
      view.has_moved = true;
      view.origin = view.origin - (is_finite(away) ? vec2{std::round(away.x), std::round(away.y)} : vec2{});
      view.to_frame = only_pans ? view.to_frame * view.to_previous : homography{};
      state->to_scene = motion.inverse() * view.to_frame;
    } else if (stray < least_motion) {
      view.to_frame = {};
    }
    view.visible = visible_part(view.to_frame.inverse());
    state->view = view;
  }

  SACCADE_HOST_DEVICE rectangle visible_part(const homography& from_frame) const {
    const vec2 last{size.width - 1.0, size.height - 1.0};
    const array<vec2, 4> corners{{from_frame({}), from_frame({last.x, 0}), from_frame({0, last.y}), from_frame(last)}};
    const auto left = static_cast<int>(std::ceil(std::fmax(max(corners[0].x, corners[2].x), 0.0)));
    const auto top = static_cast<int>(std::ceil(std::fmax(max(corners[0].y, corners[1].y), 0.0)));
    const auto right = static_cast<int>(std::fmin(min(corners[1].x, corners[3].x), last.x));
    const auto bottom = static_cast<int>(std::fmin(min(corners[2].y, corners[3].y), last.y));
    return {left, top, right - left + 1, bottom - top + 1};
  }
};

}  // namespace detail

/// Registers colour frames as they come, and warps each onto those before it. A camera that stands still, or that sees
/// nothing to hold on to, gets its frames back as they are.
template <backend Backend>
class frame_steadier {
  using space = space_of<Backend>;
  using pixel = colour<std::uint8_t>;

 public:
  /// For frames of this extent. Throws if it has no pixels.
  frame_steadier(const Backend& backend, extent size)
      : size_(not_empty(size)),
        side_(side_for(size)),
        grey_(backend, {{size.width / side_, size.height / side_}}),
        align_(backend, grey_.extent(), {.may_turn_away = true}),
        state_(backend) {}

  /// Enqueues the work on the next frame. Throws unless both have the steadier's extent.
  void operator()(checked<image_view<const pixel, space>> frame, checked<image_view<pixel, space>> steady) {
    if (steadied(frame, steady).data() != steady.data()) copy(state_.backend(), frame.view(), steady.view());
  }

  /// The same, but it returns the steady frame. That may be `frame` itself, which spares a copy.
  image_view<const pixel, space> steadied(checked<image_view<const pixel, space>> frame,
                                          checked<image_view<pixel, space>> steady) {
    require_size("the frame", frame, size_, 1);
    require_same_size("the steady frame", steady, frame);
    const Backend& backend = state_.backend();
    backend.for_each({grey_.width(), grey_.height()}, detail::shrink_to_grey<space>{frame, side_, grey_});
    align_(grey_, {&state_.data()->taken, 1});
    backend.for_each({}, detail::place_steady_frame{state_.data(), size_, side_});
    if constexpr (std::same_as<space, host_space>) {  // Only the CPU can see that nothing moves without waiting.
      if (exposure{view()[0].to_frame}.misfit({0, 0, size_.width, size_.height}, {}) == 0) return frame.view();
    }
    warp(backend, frame.view(), view(), steady, bilinear_sampler{}, {.border = border_rule::replicate});
    return steady.view();
  }

  /// What was done to the latest frame, in the backend's memory.
  span<const steady_view, space> view() const { return {&state_.data()->view, 1}; }

  /// Enqueues forgetting the frames so far.
  void reset() {
    align_.reset();
    saccade::fill(state_.backend(), state_, {});
  }

 private:
  /// The registration is good to a small part of a pixel, and so can work on a smaller frame.
  static int side_for(extent size) {
    int side = 1;
    while (side < 4 && size.area() > 400'000 * square(side) && min(size.width, size.height) > 64 * side) side *= 2;
    return side;
  }

  extent size_;
  int side_;
  image<std::uint16_t, Backend> grey_;
  frame_aligner<Backend> align_;
  result<detail::steadier_state, Backend> state_;
};

}  // namespace saccade
