// The tasks of a `psf_meter`.
#pragma once

#include "saccade/exposures/exposure.hpp"
#include "saccade/primitives/statistics.hpp"

namespace saccade::detail {

/// A frame, and a grid of cells that covers all but its outermost pixels.
template <class Space>
struct frame_in_cells {
  static constexpr int most = 256;

  image_view<const float, Space> frame;

  SACCADE_HOST_DEVICE extent grid() const {
    return {clamp(frame.width() / 16, 1, 16), clamp(frame.height() / 16, 1, 16)};
  }

  SACCADE_HOST_DEVICE rectangle cell(int index) const {
    const auto [columns, rows] = grid();
    const auto corner = [&](int column, int row) {
      return pixel_index{1 + column * (frame.width() - 2) / columns, 1 + row * (frame.height() - 2) / rows};
    };
    const pixel_index first = corner(index % columns, index / columns);
    const pixel_index size = corner(index % columns + 1, index / columns + 1) - first;
    return {first.x, first.y, size.x, size.y};
  }

  /// A hot pixel, or a row or a column of them, is no higher than what lies beside it.
  SACCADE_HOST_DEVICE float solid_height(int x, int y) const {
    const float across = max(frame(x - 1, y), frame(x + 1, y));
    const float down = max(frame(x, y - 1), frame(x, y + 1));
    return min(frame(x, y), min(across, down));
  }
};

/// A team finds the highest pixel of a cell, as a `sort_key` with its index there. Each warp takes rows.
template <class Space>
struct find_brightest {
  static constexpr int team_size = 1024;

  frame_in_cells<Space> cells;
  std::uint64_t* peaks;

  template <class Team>
  SACCADE_HOST_DEVICE void operator()(const Team& team, int index) const {
    constexpr int lanes = min(Team::size, 32);
    const rectangle cell = cells.cell(index);
    std::uint64_t best = sort_key::none;
    for (int y = team.rank() / lanes; y < cell.height; y += Team::size / lanes) {
      for (int x = team.rank() % lanes; x < cell.width; x += lanes)
        best = min(best, sort_key::of_score(cells.solid_height(cell.x + x, cell.y + y), y * cell.width + x));
    }
    best = team_min(team, best);
    if (team.leads()) peaks[index] = best;
  }
};

/// A team of one warp takes a cell's peak, and writes its sigma, or NaN if it is no star.
template <class Space>
struct measure_stars {
  static constexpr int team_size = 32;
  static constexpr float least_snr = 12;
  static constexpr float least_sigma = 0.5F;       ///< Anything sharper is a few hot pixels.
  static constexpr float most_elongation = 0.25F;  ///< The difference of its two variances, over their sum.
  using scratch = array<int, 128>;

  frame_in_cells<Space> cells;
  const std::uint64_t* peaks;
  float* widths;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& keys) const {
    const rectangle cell = cells.cell(index);
    const int place = sort_key::index(peaks[index]);
    const float width = peaks[index] == sort_key::none
                            ? static_cast<float>(missing)
                            : width_of(team, {cell.x + place % cell.width, cell.y + place / cell.width}, cell, keys);
    if (team.leads()) widths[index] = width;
  }

 private:
  SACCADE_HOST_DEVICE float value(pixel_index at) const {
    const bool is_there = cells.frame.extent().contains(at.x, at.y);
    return is_there ? cells.frame(at.x, at.y) : static_cast<float>(missing);
  }

  /// Adaptive moments: under a Gaussian window as wide as the star, the star's variance comes out halved.
  SACCADE_HOST_DEVICE float width_of(const auto& team, pixel_index peak, rectangle cell, scratch& keys) const {
    constexpr int rounds = 12;
    constexpr auto none = static_cast<float>(missing);
    vec2f centre{};
    float sigma = 1.5F;
    float ring_sigma = 0;  // That the sky was measured for.
    level_and_spread sky{};
    float roughness = 0;  // Of neighbouring pixels. In noise it is √2 times the spread, and in a texture far less.
    for (int round = 0; round < rounds; ++round) {
      if (sigma > 1.15F * ring_sigma) {
        ring_sigma = max(sigma, 1.5F);
        const auto on_ring = [&](int k, pixel_index step) {
          const float radius = (4 + static_cast<float>(k) / 64) * ring_sigma;
          const float angle = static_cast<float>(golden_angle) * static_cast<float>(k);
          return value(peak + (radius * vec2f{std::cos(angle), std::sin(angle)}).as<int>() + step);
        };
        sky = clipped_statistics(team, 128, [&](int k) { return on_ring(k, {}); }, keys);
        roughness =
            clipped_statistics(team, 128, [&](int k) { return on_ring(k, {}) - on_ring(k, {1, 1}); }, keys).spread;
        if (!(cells.solid_height(peak.x, peak.y) - sky.level > 3 * sky.spread)) return none;
      }
      const int radius = static_cast<int>(3.5F * sigma) + 1;
      const int side = 2 * radius + 1;
      vectorn<float, 6> own{};
      for (const int k : team.share(side * side)) {
        const pixel_index step = pixel_index{k % side - radius, k / side - radius} + centre.as<int>();
        const auto [x, y] = step.as<float>() - centre;
        const float light = (value(peak + step) - sky.level) * std::exp(-(x * x + y * y) / (2 * square(sigma)));
        own = own + light * vectorn<float, 6>{{{1, x, y, x * x + y * y, x * x - y * y, 2 * x * y}}};
      }
      const array<float, 6> sums = team.sum_each(static_cast<const array<float, 6>&>(own));
      const vec2f offset = vec2f{sums[1], sums[2]} / sums[0];
      const float variance = sums[3] / sums[0] - dot(offset, offset);
      const float snr = sums[0] / (1.772F * sigma * sky.spread);
      // A Gaussian that gives this variance under this window.
      const float next = std::sqrt(variance * square(sigma) / max(2 * square(sigma) - variance, 0.6F * square(sigma)));
      const bool has_settled = std::fabs(next - sigma) < 0.01F * sigma && norm(offset) < 0.03F * sigma;
      centre = centre + 2.0F * offset;
      sigma = next;
      if (!(snr > 0 && sigma > 0.7F * least_sigma && sigma < max_psf_sigma && norm(centre) < 2 + sigma)) return none;
      if (!has_settled) continue;
      // A star that reaches into two cells counts in the one that holds its centre.
      const vec2f inside = (peak - pixel_index{cell.x, cell.y}).as<float>() + centre + vec2f{0.5F, 0.5F};
      const bool is_own = min(inside.x, inside.y) >= 0 &&
                          extent{cell.width, cell.height}.contains(inside.as<int>().x, inside.as<int>().y);
      const bool is_round = std::hypot(sums[4], sums[5]) < most_elongation * sums[3];
      const bool is_on_sky = sky.spread <= 1.2F * roughness;
      return is_own && is_round && is_on_sky && snr > least_snr && sigma > least_sigma ? sigma : none;
    }
    return none;
  }
};

/// One team. Most of what is no star is wider than one, so it starts below the median.
struct agree_on_width {
  static constexpr int team_size = 32;

  const float* widths;
  int count;
  measured_psf* target;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const float start = team_quantile(team, count, [&](int k) { return widths[k]; }, 0.4);
    vec2f sum{};
    for (const int k : team.share(count)) {
      if (std::fabs(widths[k] - start) < 0.2F * start) sum = sum + vec2f{widths[k], 1};
    }
    sum = team_sum(team, sum);
    if (team.leads()) *target = {sum.y > 0 ? sum.x / sum.y : 0, static_cast<int>(sum.y)};
  }
};

}  // namespace saccade::detail
