// Images at another size.
#pragma once

#include "saccade/warp/detail/stretching.hpp"
#include "saccade/warp/warp_image.hpp"

namespace saccade {
namespace detail {

/// Pixels as squares: the part of a line of them that lies under one pixel of the target.
struct covered_pixels {
  int first;
  int last;
  float first_share;
  float inner_share;
  float last_share;

  /// The box is at least one pixel wide, and with exactly one it reads bilinearly.
  SACCADE_HOST_DEVICE static covered_pixels of(int pixel, float scale, int source) {
    const float middle = (static_cast<float>(pixel) + 0.5F) * scale;
    const float from = max(middle - max(scale, 1.0F) / 2, 0.0F);
    const float to = min(middle + max(scale, 1.0F) / 2, static_cast<float>(source));
    const auto first = static_cast<int>(from);
    const int last = static_cast<int>(to) - (static_cast<float>(static_cast<int>(to)) == to ? 1 : 0);
    const float share = 1 / (to - from);
    return {first, last, share * (min(to, static_cast<float>(first + 1)) - from), share,
            share * (to - static_cast<float>(last))};
  }

  SACCADE_HOST_DEVICE float mean(const auto& value) const {
    float sum = first_share * value(first);
    for (int k = first + 1; k < last; ++k) sum += inner_share * value(k);
    return last > first ? sum + last_share * value(last) : sum;
  }
};

/// A team makes a piece of a row, or of several on the CPU: it averages down the columns first, and then along the row.
template <class Pixel, class Space>
struct average_areas {
  using sample = sample_of<Pixel>;
  static constexpr int channels = pixel_traits<Pixel>::channels;
  static constexpr int team_size = 128;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  static constexpr int most_columns = 1024;
  static constexpr int rows_each = std::same_as<Space, host_space> ? 32 : 1;
  using line = array<float, most_columns * channels>;
  using scratch = line;

  image_view<const Pixel, Space> source;
  image_view<Pixel, Space> target;
  vec2f scale;
  int piece_width;
  int image;

  SACCADE_HOST_DEVICE int pieces() const { return divide_up(target.width(), piece_width); }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& means) const {
    const int top = index / pieces() * rows_each;
    const int left = index % pieces() * piece_width;
    const int width = min(piece_width, target.width() - left);
    const auto across = [&](int x) { return covered_pixels::of(left + x, scale.x, source.width()); };
    if constexpr (rows_each == 1) {
      make_row(team, left, width, top, across, means);
    } else {
      array<covered_pixels, most_columns> known;
      for (int x = 0; x < width; ++x) known[x] = across(x);
      const average_areas self = *this;  // A copy, which stores cannot alias.
      for (int y = top; y < min(top + rows_each, target.height()); ++y)
        self.make_row(team, left, width, y, [&](int x) { return known[x]; }, means);
    }
  }

  SACCADE_HOST_DEVICE void make_row(const auto& team, int left, int width, int y, const auto& across,
                                    line& means) const {
    const covered_pixels down = covered_pixels::of(y, scale.y, source.height());
    const int origin = across(0).first;
    const int count = (across(width - 1).last + 1 - origin) * channels;
    for (int row = down.first; row <= down.last; ++row) {
      const auto* const samples = reinterpret_cast<const sample*>(&source(origin, row, image));
      const float inner_or_last = row == down.last ? down.last_share : down.inner_share;
      if (row == down.first) {
        for (const int k : team.share(count)) means[k] = down.first_share * widened(samples[k]);
      } else {
        for (const int k : team.share(count)) means[k] += inner_or_last * widened(samples[k]);
      }
    }
    team.sync();
    for (const int x : team.share(width)) {
      const covered_pixels columns = across(x);
      target(left + x, y, image) = make_pixel<Pixel>([&](int channel) {
        return rounded_to<sample>(columns.mean([&](int k) { return means[(k - origin) * channels + channel]; }));
      });
    }
  }
};

}  // namespace detail

/// The mapping of a resize, under which the outer edges of the two images meet. Both must have pixels.
inline affine_map stretching(extent source, extent target) {
  const vec2 scale{1.0 * not_empty(source).width / not_empty(target).width, 1.0 * source.height / target.height};
  return {{scale.x, 0, (scale.x - 1) / 2}, {0, scale.y, (scale.y - 1) / 2}};
}

/// Enqueues a resize by a sampler, as cv::resize does. It passes pixels over when it shrinks by more than half, and so
/// shows fine patterns as false coarse ones; without a sampler it does not.
template <backend Backend, in_memory_of<Backend> Source, sampler Sampler>
void resize(const Backend& backend, const Source& source,
            checked<image_view<typename view_of<const Source>::value_type, space_of<Backend>>> target,
            const Sampler& weights) {
  warp(backend, source, stretching(source.extent(), target.extent()), target, weights,
       {.border = border_rule::replicate});
}

namespace detail {

/// Bilinear. A CPU has a quicker way for whole numbers.
template <class Pixel, class Space>
void enlarge(const auto& backend, std::type_identity_t<image_view<const Pixel, Space>> source,
             image_view<Pixel, Space> target) {
  if constexpr (std::same_as<Space, host_space> && std::integral<sample_of<Pixel>>) {
    auto stretch = stretching(source.extent(), target.extent()).in_floats();
    for (int image = 0; image < source.batch(); ++image) {
      const enlarge_tiles<Pixel, decltype(stretch)> task{source[image], target[image], stretch};
      backend.for_each_team(task.tiles(), task);
    }
  } else {
    resize(backend, source, target, bilinear_sampler{});
  }
}

}  // namespace detail

/// Enqueues a resize that takes the mean of the pixels under each new one along an axis that shrinks, and is bilinear
/// along one that grows. Throws if the width shrinks more than 1,000 times, or if the images overlap.
template <backend Backend, in_memory_of<Backend> Source, class Pixel = typename view_of<const Source>::value_type>
void resize(const Backend& backend, const Source& source,
            std::type_identity_t<checked<image_view<Pixel, space_of<Backend>>>> target) {
  using task_type = detail::average_areas<Pixel, space_of<Backend>>;
  const affine_map stretch = stretching(source.extent(), target.extent());
  const vec2 scale{stretch.x.x, stretch.y.y};
  require_between("the source's width over the target's", scale.x, 0, 1000);
  require_equal("the target's batch size", target.batch(), source.batch());
  detail::require_apart(source.view(), target);
  if (max(scale.x, scale.y) <= 1) return detail::enlarge(backend, source.view(), target);
  if constexpr (std::same_as<typename task_type::sample, std::uint8_t>) {
    if (scale == vec2{2, 2}) {
      return backend.for_each({target.width(), target.height(), target.batch()},
                              detail::halve_bytes<Pixel, space_of<Backend>>{source.view(), target});
    }
  }
  const auto piece_width = static_cast<int>((task_type::most_columns - 4) / max(scale.x, 1.0));
  for (int image = 0; image < source.batch(); ++image) {
    const task_type task{source.view(), target, scale.as<float>(), piece_width, image};
    backend.for_each_team(task.pieces() * divide_up(target.height(), +task.rows_each), task);
  }
}

}  // namespace saccade
