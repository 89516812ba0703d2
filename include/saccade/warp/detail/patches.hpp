// Small patches in a team's scratch memory. Their rows lie end to end, so that most work on them is one flat loop.
#pragma once

#include "saccade/core/team.hpp"
#include "saccade/core/vectorn.hpp"
#include "saccade/warp/samplers.hpp"

namespace saccade::detail {

/// By a team: the sum of term(0) to term(Count - 1), which are `vectorn`s of floats.
template <int Count, class Team>
SACCADE_HOST_DEVICE auto sum_terms(const Team& team, const auto& term) {
  using sums = decltype(term(0));
  if constexpr (Team::size > 1) {
    sums own{};
    SACCADE_UNROLL
    for (int first = 0; first < Count; first += Team::size) {
      if (first + Team::size <= Count || first + team.rank() < Count) own = own + term(first + team.rank());
    }
    return team_sum(team, own);
  } else {
    // A compiler may not reorder a sum of floats, so each vector lane has a sum of its own.
    constexpr int lanes = 8;
    static_assert(Count % lanes == 0);
    array<array<float, lanes>, sums::size()> of_lane{};
    for (int first = 0; first < Count; first += lanes) {
      SACCADE_INDEPENDENT_ITERATIONS
      for (int lane = 0; lane < lanes; ++lane) {
        const sums one = term(first + lane);
        SACCADE_UNROLL
        for (int k = 0; k < sums::size(); ++k) of_lane[k][lane] += one[k];
      }
    }
    return sums::from([&](int k) {
      const array<float, lanes>& a = of_lane[k];
      return ((a[0] + a[4]) + (a[2] + a[6])) + ((a[1] + a[5]) + (a[3] + a[7]));
    });
  }
}

/// By a team: copies the pixels from `corner` on, less `level`, with beyond(x, y) for those outside the image.
template <int Columns, int Rows>
SACCADE_HOST_DEVICE void load_patch(const auto& team, const auto& pixels, pixel_index corner, float level,
                                    const auto& beyond, float* patch) {
  team.sync();
  if (corner.x >= 0 && corner.y >= 0 && corner.x + Columns <= pixels.width() && corner.y + Rows <= pixels.height()) {
    const auto view = pixels;
    for_each_cell<Columns>(team, Rows, [=](int row, int column) {
      patch[row * Columns + column] = static_cast<float>(view.row(corner.y + row)[corner.x + column]) - level;
    });
  } else {
    for (const int k : team.share(Columns * Rows)) {
      const pixel_index at = corner + pixel_index{k % Columns, k / Columns};
      patch[k] =
          (pixels.extent().contains(at.x, at.y) ? static_cast<float>(pixels(at.x, at.y)) : beyond(at.x, at.y)) - level;
    }
  }
  team.sync();
}

/// A patch at a fraction of a pixel past its cell k.
template <int Stride>
SACCADE_HOST_DEVICE float between(const auto& patch, int k, vec2f fraction) {
  constexpr bilinear_sampler weights;
  return blend(weights(fraction.x), weights(fraction.y), [&](int dx, int dy) { return patch[k + dy * Stride + dx]; });
}

/// A symmetric 2×2 matrix.
struct symmetric2 {
  float xx, xy, yy;

  SACCADE_HOST_DEVICE float determinant() const { return xx * yy - xy * xy; }
  SACCADE_HOST_DEVICE float trace() const { return xx + yy; }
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
