// Turns a chain into the passes that the engines run. Only a stage with a radius needs its input stored, so each such
// stage begins a pass, and the pointwise stages after it are folded into that pass.
#pragma once

#include "saccade/core/detail/call.hpp"
#include "saccade/stencil/stage.hpp"

namespace saccade::detail {

/// Where a window is. Every engine's window derives from it.
class window_place {
 public:
  SACCADE_HOST_DEVICE constexpr window_place(int x, int y, int image) : x_(x), y_(y), image_(image) {}
  SACCADE_HOST_DEVICE constexpr int x() const { return x_; }
  SACCADE_HOST_DEVICE constexpr int y() const { return y_; }
  SACCADE_HOST_DEVICE constexpr int image() const { return image_; }

 private:
  int x_;
  int y_;
  int image_;
};

/// The window of a pointwise stage.
template <class T>
struct point_window : window_place {
  T value;
  SACCADE_HOST_DEVICE constexpr T operator()(int /*dx*/, int /*dy*/) const { return value; }
};

struct identity_stage {
  static constexpr int radius = 0;
  SACCADE_HOST_DEVICE auto operator()(auto window) const { return window(0, 0); }
};

/// `Head`, and then the pointwise `Tail`, as one stage.
template <class Head, class Tail>
struct folded {
  static constexpr int radius_x = detail::radius_x<Head>();
  static constexpr int radius_y = detail::radius_y<Head>();
  static constexpr border_rule border = border_of<Head>();
  Head head;
  Tail tail;

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    return tail(point_window<decltype(head(window))>{window, head(window)});
  }
};

/// Like std::declval, which clang does not let device code name.
template <class T>
SACCADE_HOST_DEVICE const T& some() {
  __builtin_unreachable();
}

template <class Stage, class Input>
using output_of = std::remove_cvref_t<decltype(some<Stage>()(some<point_window<Input>>()))>;

/// What comes before the first pass: the image itself.
template <class Pixel>
struct source_pixels {
  using output = Pixel;
  static constexpr bool is_source = true;
  static constexpr int reach_x = 0;
  static constexpr int reach_y = 0;
};

/// A stage, and the passes that compute its input. The first pass is always pointwise.
template <class Upstream, class Stage>
struct pass {
  using upstream_type = Upstream;
  using input = typename Upstream::output;
  using output = output_of<Stage, input>;
  static constexpr bool is_source = false;
  static constexpr bool is_first = Upstream::is_source;
  static constexpr int radius_x = detail::radius_x<Stage>();
  static constexpr int radius_y = detail::radius_y<Stage>();
  static constexpr border_rule border = border_of<Stage>();
  static_assert(radius_x >= 0 && radius_y >= 0, "saccade: a stage's radius must not be negative");
  static_assert(border != border_rule::wrap, "saccade: a stage cannot wrap; separable_filter and gaussian_blur can");
  static constexpr int reach_x = Upstream::reach_x + radius_x;
  static constexpr int reach_y = Upstream::reach_y + radius_y;
  static_assert(max(reach_x, reach_y) <= max_chain_radius,
                "saccade: the chain's radii add up to more than max_chain_radius; apply it in two parts");

  Upstream upstream;
  Stage stage;
};

template <class Upstream, class Last, class Next>
SACCADE_HOST_DEVICE auto append(const pass<Upstream, Last>& passes, const Next& next, int image) {
  if constexpr (is_fused<Next>) {
    return append(append(passes, next.first, image), next.second, image);
  } else {
    const auto ready = ready_for(next, image);
    using ready_type = std::remove_const_t<decltype(ready)>;
    static_assert(
        requires(point_window<typename pass<Upstream, Last>::output> window) { ready(window); },
        "saccade: a stage must have operator()(auto window) const; wrap a function of one pixel in pointwise");
    if constexpr (radius_x<Next>() == 0 && radius_y<Next>() == 0) {
      return pass<Upstream, folded<Last, ready_type>>{passes.upstream, {passes.stage, ready}};
    } else {
      return pass<pass<Upstream, Last>, ready_type>{passes, ready};
    }
  }
}

/// The passes that run `chain` on one image of a batch.
template <class Pixel, class Chain>
SACCADE_HOST_DEVICE auto plan(const Chain& chain, int image) {
  return append(pass<source_pixels<Pixel>, identity_stage>{}, chain, image);
}

template <class Chain, class Pixel>
using plan_of = decltype(plan<Pixel>(some<Chain>(), 0));

}  // namespace saccade::detail
