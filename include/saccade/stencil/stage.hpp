// Stages, and how they join into chains.
//
// A stage computes one output pixel from a window of input pixels:
//
//   struct my_stage {
//     static constexpr int radius = 1;                      // or radius_x and radius_y
//     static constexpr auto border = border_rule::mirror;   // optional; replicate if absent
//     SACCADE_HOST_DEVICE float operator()(auto window) const { return window(1, 0) - window(-1, 0); }
//   };
//
// window(dx, dy) is an input pixel within the radius. window.x(), window.y() and window.image() say where the window
// is, and always lie inside the batch. A stage may run more than once for a pixel, so it must have no side effects.
// If it has a member `for_image(index)`, the copy that this returns runs on that image: the place to read a value from
// the backend's memory once, and not at every pixel.
#pragma once

#include <concepts>
#include <type_traits>

#include "saccade/core/colour.hpp"
#include "saccade/core/detail/mistakes.hpp"
#include "saccade/stencil/border.hpp"

namespace saccade {

/// The most that the radii of a chain may add up to, along each axis.
inline constexpr int max_chain_radius = 32;

/// Two stages or chains, one after the other. `fuse` makes them.
template <class First, class Second>
struct fused {
  using first_type = First;
  First first;
  Second second;
};

namespace detail {

template <class T>
concept is_fused = requires { typename T::first_type; };

template <class T>
concept declares_its_radius = std::integral<decltype(T::radius)> || requires { T::radius_x + T::radius_y; };

}  // namespace detail

SACCADE_DETAIL_MISTAKE(not_a_stage,
                       "a stage must be trivially copyable, and have a static constexpr int radius; wrap a function of "
                       "one pixel in pointwise")

/// A stage as described above, or a chain of them.
template <class T>
concept stage = (std::is_trivially_copyable_v<T> && (detail::is_fused<T> || detail::declares_its_radius<T>)) ||
                detail::not_a_stage<T>::value;

/// Joins stages into a chain that runs in one pass over memory, and gives what they would give one by one.
template <stage First, stage... Rest>
SACCADE_HOST_DEVICE constexpr auto fuse(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return fused<First, decltype(saccade::fuse(rest...))>{first, saccade::fuse(rest...)};
  }
}

namespace detail {

struct any_pixel {
  template <class Pixel>
  operator Pixel() const;
};

/// As far as that can be told before the pixel's type is known.
template <class Function>
concept may_take_one_pixel = !requires { &Function::operator(); } || std::is_invocable_v<const Function&, any_pixel>;

}  // namespace detail

/// Makes a stage of a callable that takes one pixel: `pointwise(my_functor{})`.
template <class Function>
struct pointwise {
  static_assert(detail::may_take_one_pixel<Function>,
                "saccade: pointwise takes a function of one pixel, whose operator() is const");
  static constexpr int radius = 0;
  Function function;

  pointwise() = default;
  SACCADE_HOST_DEVICE constexpr explicit pointwise(Function callable) : function(callable) {}
  SACCADE_HOST_DEVICE auto operator()(auto window) const {
    static_assert(std::is_invocable_v<const Function&, decltype(window(0, 0))>,
                  "saccade: pointwise takes a function of one pixel, of the input's type, whose operator() is const");
    return function(window(0, 0));
  }
};

namespace detail {

/// The type in which stages keep a narrow integer between them. A GPU pays for narrowing, and a CPU for widening.
template <class T>
#ifdef __CUDA_ARCH__
using lane = decltype(+T{});
#else
using lane = T;
#endif

/// Converts a value that is known to fit, so that a GPU need not mask it.
template <class T, class Wide>
SACCADE_HOST_DEVICE T narrowed(const Wide& value) {
#ifdef __CUDA_ARCH__
  if constexpr (!std::same_as<T, Wide>) __builtin_assume(value == static_cast<T>(value));
#endif
  return static_cast<T>(value);
}

template <class Stage>
SACCADE_HOST_DEVICE constexpr int radius_x() {
  if constexpr (requires { Stage::radius_x; }) {
    return Stage::radius_x;
  } else {
    return Stage::radius;
  }
}

template <class Stage>
SACCADE_HOST_DEVICE constexpr int radius_y() {
  if constexpr (requires { Stage::radius_y; }) {
    return Stage::radius_y;
  } else {
    return Stage::radius;
  }
}

template <class Stage>
SACCADE_HOST_DEVICE constexpr border_rule border_of() {
  if constexpr (requires { Stage::border; }) {
    return Stage::border;
  } else {
    return border_rule::replicate;
  }
}

}  // namespace detail
}  // namespace saccade
