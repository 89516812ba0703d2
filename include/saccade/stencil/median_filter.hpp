// The median of squares of any size.
#pragma once

#include "saccade/core/detail/row_pieces.hpp"
#include "saccade/primitives/sort_key.hpp"
#include "saccade/stencil/apply.hpp"
#include "saccade/stencil/grey_scale.hpp"
#include "saccade/stencil/ranks.hpp"

namespace saccade {

inline constexpr int max_median_radius = 31;

namespace detail {

/// Settles the median bit by bit: it is the greatest value that at most half of the pixels lie below.
template <class Pixel, class Space>
struct select_medians : row_pieces<Space> {
  using key = std::conditional_t<std::integral<Pixel>, Pixel, std::uint32_t>;
  using counter = std::conditional_t<std::integral<Pixel>, std::uint16_t, std::uint32_t>;

  image_view<const Pixel, Space> source;
  image_view<Pixel, Space> target;
  int radius;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const row_piece own = this->piece(index);
    const int first = clamp(radius, own.left, own.right);
    const int end = clamp(source.width() - radius, first, own.right);
    for_each_lane_run<32>(team, first, end, [&](int x, auto lanes) { select<lanes>(x, own); });
    for (const int k : team.share(first - own.left + own.right - end))
      select<1>(own.left + k < first ? own.left + k : own.left + k - first + end, own);
  }

  template <int Lanes>
  SACCADE_HOST_DEVICE void select(int x, const row_piece& own) const {
    const auto half = static_cast<counter>(square(2 * radius + 1) / 2);
    array<key, Lanes> found{};
    for (int bit = 8 * sizeof(key) - 1; bit >= 0; --bit) {
      array<key, Lanes> tried;
      array<counter, Lanes> below{};
      for_each_lane<Lanes>([&](int i) { tried[i] = static_cast<key>(found[i] | 1U << bit); });
      for (int dy = -radius; dy <= radius; ++dy) {
        const Pixel* const row = source.row(clamp(own.y + dy, 0, source.height() - 1), own.image);
        for (int dx = -radius; dx <= radius; ++dx) {
          const Pixel* const run = row + clamp(x + dx, 0, source.width() - 1);
          for_each_lane<Lanes>(
              [&](int i) { below[i] = static_cast<counter>(below[i] + (key_of(run[i]) < tried[i] ? 1 : 0)); });
        }
      }
      for_each_lane<Lanes>([&](int i) { found[i] = below[i] <= half ? tried[i] : found[i]; });
    }
    for (int i = 0; i < Lanes; ++i) target(x + i, own.y, own.image) = pixel_of(found[i]);
  }

  SACCADE_HOST_DEVICE static key key_of(Pixel pixel) {
    if constexpr (std::integral<Pixel>) {
      return pixel;
    } else {
      return static_cast<key>(ordered_bits(pixel)) ^ 0x80000000;
    }
  }
  SACCADE_HOST_DEVICE static Pixel pixel_of(key value) {
    if constexpr (std::integral<Pixel>) {
      return value;
    } else {
      return from_ordered_bits(static_cast<int>(value ^ 0x80000000));
    }
  }
};

}  // namespace detail

/// Enqueues what cv::medianBlur does with a size of 2 × radius + 1, on 8 or 16 bits or floats. Above a radius of 2 its
/// time grows with the square's area. Throws if the images differ in size or overlap.
template <backend Backend, in_memory_of<Backend> Source, grey_pixel Pixel = typename view_of<Source>::value_type>
void median_filter(const Backend& backend, const Source& source, int radius,
                   std::type_identity_t<checked<image_view<Pixel, space_of<Backend>>>> target) {
  require_between("the radius", radius, 0, max_median_radius);
  const image_view<const Pixel, space_of<Backend>> input = source.view();
  const image_view<Pixel, space_of<Backend>> output = target;
  if (radius == 1) return saccade::apply(backend, median<1>{}, input, output);
  if (radius == 2) return saccade::apply(backend, median<2>{}, input, output);
  require_same_size("the target", output, input);
  detail::require_apart(input, output);
  const detail::select_medians<Pixel, space_of<Backend>> task{{input.extent()}, input, output, radius};
  backend.for_each_team(task.count(input.batch()), task);
}

}  // namespace saccade
