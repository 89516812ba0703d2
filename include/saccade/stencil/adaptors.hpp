// Stages made of other stages.
#pragma once

#include "saccade/stencil/chain_traits.hpp"

namespace saccade {
namespace detail {

/// One channel of a window of colours.
template <class Window>
struct channel_window : window_place {
  const Window& colours;
  int channel;

  SACCADE_HOST_DEVICE auto operator()(int dx, int dy) const { return colours(dx, dy)[channel]; }
};

/// Runs a stage under another border rule, or on each channel of a colour.
template <class Stage, border_rule Border, bool PerChannel>
struct adapted {
  static constexpr int radius_x = detail::radius_x<Stage>();
  static constexpr int radius_y = detail::radius_y<Stage>();
  static constexpr border_rule border = Border;
  using adapts = Stage;
  Stage inner;

  SACCADE_HOST_DEVICE auto for_image(int image) const {
    return adapted<decltype(ready_for(inner, image)), Border, PerChannel>{ready_for(inner, image)};
  }

  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    if constexpr (PerChannel) {
      using pixel = decltype(window(0, 0));
      static_assert(is_colour<pixel>, "saccade: per_channel takes colours");
      return make_array<pixel::size()>(
          [&](int channel) { return inner(channel_window<decltype(window)>{window, window, channel}); });
    } else {
      return inner(window);
    }
  }
};

/// The chain with adapt(stage) in the place of each stage.
template <class Chain>
auto adapt_each(const Chain& chain, const auto& adapt) {
  if constexpr (is_fused<Chain>) {
    return saccade::fuse(adapt_each(chain.first, adapt), adapt_each(chain.second, adapt));
  } else {
    return adapt(chain);
  }
}

}  // namespace detail

/// A stage or chain with another border rule throughout: `with_border<border_rule::zero>(gaussian<2>{1.0})`.
template <border_rule Border, stage Chain>
auto with_border(const Chain& chain) {
  return detail::adapt_each(chain,
                            []<class Stage>(const Stage& one) { return detail::adapted<Stage, Border, false>{one}; });
}

/// Runs a stage or chain on each channel of a `colour`, and gives a colour of the results.
template <stage Chain>
auto per_channel(const Chain& chain) {
  return detail::adapt_each(chain, []<class Stage>(const Stage& one) {
    return detail::adapted<Stage, detail::border_of<Stage>(), true>{one};
  });
}

namespace detail {

/// The chain, for each channel if `Pixel` has several.
template <class Pixel>
auto for_pixels(const auto& chain) {
  if constexpr (is_colour<Pixel>) {
    return saccade::per_channel(chain);
  } else {
    return chain;
  }
}

}  // namespace detail
}  // namespace saccade
