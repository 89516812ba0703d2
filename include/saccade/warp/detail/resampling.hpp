// The pixels of a warp, a run at a time. Nearly all points have all their taps inside the source, and take a path with
// no branch. The others are done again afterwards, one by one.
#pragma once

#include "saccade/core/detail/cpu/vectorise.hpp"
#include "saccade/core/views.hpp"
#include "saccade/stencil/pointwise.hpp"
#include "saccade/warp/samplers.hpp"

namespace saccade::detail {

/// On a GPU, small integers pass through a float's last bits, which is faster than converting them.
template <class T>
SACCADE_HOST_DEVICE float widened(T sample) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_unsigned_v<T> && sizeof(T) <= 2) return __uint_as_float(0x4b000000U | sample) - 0x1p23F;
#endif
  return static_cast<float>(sample);
}

/// As `convert` does, for a value that is not NaN unless `T` has one. `MayOvershoot` is whether it may not fit.
template <class T, bool MayOvershoot = true>
SACCADE_HOST_DEVICE T rounded_to(float value) {
  if constexpr (std::integral<T> && sizeof(T) <= 2) {
    if constexpr (MayOvershoot) value = clamp(value, float{lowest<T>}, float{highest<T>});
    return static_cast<T>(__builtin_bit_cast(int, value + 0x1.8p23F));
  } else {
    return convert_to<T>(value);
  }
}

/// A value that adds nothing under a weight of 0, even if it is NaN. So a shift by whole pixels spreads no gaps.
struct sample_or_gap {
  float value;
  SACCADE_HOST_DEVICE friend sample_or_gap operator+(sample_or_gap a, sample_or_gap b) { return {a.value + b.value}; }
  SACCADE_HOST_DEVICE friend sample_or_gap operator*(float weight, sample_or_gap a) {
    const float product = weight * a.value;
    return {weight != 0 ? product : 0};
  }
};

template <class Pixel>
SACCADE_HOST_DEVICE auto channel_of(const Pixel& pixel, [[maybe_unused]] int channel) {
  if constexpr (is_colour<Pixel>) {
    return pixel[channel];
  } else {
    return pixel;
  }
}

/// The pixel whose channels are compute(channel).
template <class Pixel>
SACCADE_HOST_DEVICE Pixel make_pixel(const auto& compute) {
  if constexpr (is_colour<Pixel>) {
    return make_array<Pixel::size()>(compute);
  } else {
    return compute(0);
  }
}

/// One image, and how it is read.
template <class Pixel, class Space, sampler Sampler>
struct resampler {
  using sample = sample_of<Pixel>;
  static constexpr int taps = Sampler::taps;

  image_view<const Pixel, Space> source;
  Sampler weights;
  border_rule border;
  sample outside;  ///< Under the rule `zero`.

  /// The pixels at point_at(0) to point_at(Count - 1).
  template <int Count>
  SACCADE_HOST_DEVICE array<Pixel, Count> run(const auto& point_at) const {
    array<Pixel, Count> pixels;
    array<int, Count> x, y, is_inner;
    array<float, Count> across, down;
    int are_inner = 1;
    int is_any_inner = 0;
    for_each_index<Count>([&](int k) {
      const vec2f point = point_at(k);
      is_inner[k] = has_taps_inside(point);
      const tap_place place = tap_place::of<Sampler>({is_inner[k] != 0 ? point.x : least,  //
                                                      is_inner[k] != 0 ? point.y : least});
      x[k] = place.first.x;
      y[k] = place.first.y;
      across[k] = place.fraction.x;
      down[k] = place.fraction.y;
      are_inner &= is_inner[k];
      is_any_inner |= is_inner[k];
    });
    if (is_any_inner != 0) {
#ifdef __CUDA_ARCH__
      for_each_index<Count>([&](int k) {
        pixels[k] =
            mixed({across[k], down[k]}, [&](int column, int row) { return source.row(y[k] + row)[x[k] + column]; });
      });
#else
      // Fetching apart from mixing lets the mixing vectorise.
      array<array<Pixel, Count * taps>, taps> near;
      for (int k = 0; k < Count; ++k) {
        SACCADE_UNROLL
        for (int row = 0; row < taps; ++row)
          memcpy(&near[row][k * taps], &source(x[k], y[k] + row), sizeof(Pixel) * taps);
      }
      for_each_index<Count>([&](int k) {
        store_pixel(pixels[k], mixed({across[k], down[k]}, [&](int column, int row) -> const Pixel& {
                      return near[row][k * taps + column];
                    }));
      });
#endif
    }
    if (are_inner != 0) return pixels;
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int k = 0; k < Count; ++k) {
      if (is_inner[k] != 0) continue;
      const vec2f point = point_at(k);
      pixels[k] =
          is_in_reach(point) ? at_border(*this, point) : make_pixel<Pixel>([&](int /*channel*/) { return outside; });
    }
    return pixels;
  }

 private:
  /// The least coordinate whose taps are all inside.
  static constexpr float least = 0.5F * taps - 1;

  template <int Count>
  SACCADE_HOST_DEVICE static void for_each_index(const auto& visit) {
#ifdef __CUDA_ARCH__
#pragma unroll
#else
    SACCADE_INDEPENDENT_ITERATIONS
#endif
    for (int k = 0; k < Count; ++k) visit(k);
  }

  /// 1 or 0. With an odd number of taps it leaves a margin, since adding a half may round up.
  SACCADE_HOST_DEVICE int has_taps_inside(vec2f point) const {
    const auto fits = [](float place, int size) {
      return static_cast<int>(place >= least) & static_cast<int>(place < static_cast<float>(size - (taps + 1) / 2));
    };
    return fits(point.x, source.width()) & fits(point.y, source.height());
  }

  /// Whether the point is anywhere, and some tap falls on a pixel or its stand-in.
  SACCADE_HOST_DEVICE bool is_in_reach(vec2f point) const {
    const float reach = border == border_rule::zero ? 0.5F * taps : float{highest<float>};
    return point.x > -reach - 1 && point.x < static_cast<float>(source.width()) + reach && point.y > -reach - 1 &&
           point.y < static_cast<float>(source.height()) + reach;
  }

  SACCADE_HOST_DEVICE Pixel mixed(vec2f fraction, const auto& tap) const {
    if constexpr (std::same_as<Sampler, nearest_sampler>) {
      return load_pixel<Pixel>(tap(0, 0));
    } else {
      const array<float, taps> across = call(weights, fraction.x);
      const array<float, taps> down = weights(fraction.y);
      return make_pixel<Pixel>([&](int channel) {
        const auto value = [&](int column, int row) { return widened(channel_of<Pixel>(tap(column, row), channel)); };
        if constexpr (std::integral<sample>) {
          return rounded_to<sample, !std::same_as<Sampler, bilinear_sampler>>(blend(across, down, value));
        } else {
          return static_cast<sample>(
              blend(across, down, [&](int column, int row) { return sample_or_gap{value(column, row)}; }).value);
        }
      });
    }
  }

  [[gnu::noinline]] SACCADE_HOST_DEVICE static Pixel at_border(resampler self, vec2f point) {
    constexpr float farthest = 0x1p21F;
    const tap_place place =
        tap_place::of<Sampler>({clamp(point.x, -farthest, farthest), clamp(point.y, -farthest, farthest)});
    const extent size = self.source.extent();
    const auto columns =
        make_array<taps>([&](int k) { return index_inside(self.border, place.first.x + k, size.width); });
    const auto rows =
        make_array<taps>([&](int k) { return index_inside(self.border, place.first.y + k, size.height); });
    const Pixel beyond = make_pixel<Pixel>([&](int /*channel*/) { return self.outside; });
    return self.mixed(place.fraction, [&](int column, int row) {
      const bool is_beyond =
          self.border == border_rule::zero && !size.contains(place.first.x + column, place.first.y + row);
      return is_beyond ? beyond : self.source(columns[column], rows[row]);
    });
  }
};

}  // namespace saccade::detail
