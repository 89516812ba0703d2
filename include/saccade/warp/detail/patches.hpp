// Small patches in a team's scratch memory. Their rows lie end to end, so that most work on them is one flat loop.
#pragma once

#include "saccade/core/team.hpp"
#include "saccade/core/vector.hpp"
#include "saccade/core/views.hpp"
#include "saccade/warp/detail/resampling.hpp"

namespace saccade::detail {

/// By a team: calls visit(k) for each k below `Count`, unrolled on a GPU so that loads wait together, and vectorised on
/// a CPU.
template <int Count, class Team>
SACCADE_HOST_DEVICE void share_unrolled(const Team& team, const auto& visit) {
  if constexpr (Team::size > 1) {
    SACCADE_UNROLL
    for (int first = 0; first < Count; first += Team::size) {
      if (first + Team::size <= Count || first + team.rank() < Count) visit(first + team.rank());
    }
  } else {
    for_each_index<Count>(visit);
  }
}

/// By a team: the sum of term(0) to term(Count - 1), which are `vectorn`s of floats.
template <int Count, class Team>
SACCADE_HOST_DEVICE auto sum_terms(const Team& team, const auto& term) {
  using sums = decltype(term(0));
  if constexpr (Team::size > 1) {
    sums own{};
    share_unrolled<Count>(team, [&](int k) { own = own + term(k); });
    return sums{team.sum_each(own)};
  } else {
    // A compiler may not reorder a sum of floats, so each vector lane has a sum of its own.
    constexpr int lanes = 8;
    static_assert(Count % lanes == 0);
    constexpr int terms = sums::size();
    array<array<float, lanes>, terms> of_lane{};
    for (int first = 0; first < Count; first += lanes) {
      SACCADE_INDEPENDENT_ITERATIONS
      for (int lane = 0; lane < lanes; ++lane) {
        const sums one = term(first + lane);
        SACCADE_UNROLL
        for (int k = 0; k < terms; ++k) of_lane[k][lane] += one[k];
      }
    }
    return sums::from([&](int k) {
      const array<float, lanes>& a = of_lane[k];
      return ((a[0] + a[4]) + (a[2] + a[6])) + ((a[1] + a[5]) + (a[3] + a[7]));
    });
  }
}

/// An index is mirrored only once, and then held inside.
SACCADE_HOST_DEVICE inline int mirrored(int index, int size) {
  return max(min(abs(index), 2 * (size - 1) - abs(index)), 0);
}

/// `Count` pixels, `Step` apart, from `top` down, less `level`. Outside the image they are mirrored, or else NaN.
template <int Count, int Step, bool Mirrors, class Pixel, class Space>
SACCADE_HOST_DEVICE array<float, Count> load_column(const image_view<const Pixel, Space>& pixels, pixel_index top,
                                                    float level) {
  const auto* const column = reinterpret_cast<const char*>(&pixels(mirrored(top.x, pixels.width()), 0));
  const auto value = [&](const char* place) { return widened(*reinterpret_cast<const Pixel*>(place)) - level; };
  array<float, Count> values;
  if (top.y >= 0 && top.y + Count * Step <= pixels.height() && (Mirrors || pixels.extent().contains(top.x, 0))) {
    const char* place = column + top.y * pixels.pitch();
    for_each_index<Count>([&](int k) { values[k] = value(place + k * Step * pixels.pitch()); });
  } else {
    for_each_index<Count>([&](int k) {
      const int y = top.y + k * Step;
      const float found = value(column + mirrored(y, pixels.height()) * pixels.pitch());
      values[k] = Mirrors || pixels.extent().contains(top.x, y) ? found : static_cast<float>(missing);
    });
  }
  return values;
}

/// By a team: the same for a patch, from its top-left `corner` on. What pads its rows to `Stride` is finite.
template <int Columns, int Rows, bool Mirrors, int Stride = Columns, class Team, class Pixel, class Space>
SACCADE_HOST_DEVICE void load_patch(const Team& team, const image_view<const Pixel, Space>& pixels, pixel_index corner,
                                    float level, float* patch) {
  const extent size = pixels.extent();
  team.sync();
  if (Team::size > 1 || !size.contains(corner.x, corner.y) ||
      !size.contains(corner.x + Columns - 1, corner.y + Rows - 1)) {
    constexpr int step = 2 * Stride <= Team::size && Rows % 2 == 0 ? 2 : 1;
    for (const int first : team.share(step * Stride)) {
      const auto own = load_column<Rows / step, step, Mirrors>(
          pixels, corner + pixel_index{min(first % Stride, Columns - 1), first / Stride}, level);
      for_each_index<Rows / step>([&](int k) { patch[first + k * step * Stride] = own[k]; });
    }
  } else if constexpr (Team::size == 1) {
    array<Pixel, Stride * Rows> packed;  // A row is too short to convert with wide vectors.
    for (int row = 0; row < Rows; ++row) {
      memcpy(&packed[row * Stride], &pixels(corner.x, corner.y + row), Columns * sizeof(Pixel));
      for (int column = Columns; column < Stride; ++column) packed[row * Stride + column] = 0;
    }
    share_unrolled<Stride * Rows>(team, [&](int k) { patch[k] = static_cast<float>(packed[k]) - level; });
  }
  team.sync();
}

/// A patch at a fraction of a pixel past its cell k.
template <int Stride>
SACCADE_HOST_DEVICE float between(const auto& patch, int k, vec2f fraction) {
  constexpr bilinear_sampler weights;
  return blend(weights(fraction.x), weights(fraction.y), [&](int dx, int dy) { return patch[k + dy * Stride + dx]; });
}

/// A point that was not found.
SACCADE_HOST_DEVICE constexpr vec2f nowhere() { return vec2{missing, missing}.as<float>(); }

/// A symmetric 2×2 matrix.
struct symmetric2 {
  float xx, xy, yy;

  SACCADE_HOST_DEVICE float determinant() const { return xx * yy - xy * xy; }
  SACCADE_HOST_DEVICE float trace() const { return xx + yy; }
  /// The determinant over the square of the trace, from 0 along one line to a quarter if all directions are alike.
  SACCADE_HOST_DEVICE float roundness() const { return (1 / trace() * *this).determinant(); }
  SACCADE_HOST_DEVICE symmetric2 inverse() const { return 1 / determinant() * symmetric2{yy, -xy, xx}; }
  /// With `variance` more along every direction.
  SACCADE_HOST_DEVICE symmetric2 widened_by(float variance) const { return {xx + variance, xy, yy + variance}; }
  SACCADE_HOST_DEVICE friend symmetric2 operator*(float scale, symmetric2 m) {
    return {scale * m.xx, scale * m.xy, scale * m.yy};
  }
  SACCADE_HOST_DEVICE friend vec2f operator*(symmetric2 m, vec2f v) {
    return {m.xx * v.x + m.xy * v.y, m.xy * v.x + m.yy * v.y};
  }
};

}  // namespace saccade::detail
