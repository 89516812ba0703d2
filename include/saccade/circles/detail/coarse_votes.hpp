// Gradient-directed voting for `coarse_hough`. Normals miss a large circle's centre by more than a small one's, so
// cells grow with the radius: an edge casts two votes on each of a few levels, and memory hardly grows with the range
// of radii.
#pragma once

#include <vector>

#include "saccade/circles/circle.hpp"
#include "saccade/core/random.hpp"
#include "saccade/shapes/edge_teams.hpp"
#include "saccade/shapes/rim_proposals.hpp"

namespace saccade::detail {

/// Counts the votes for dark circles in its low half, and those for bright ones in its high half.
using vote_cell = std::uint32_t;

/// Whether something holds for a cell's dark votes, and for its bright ones. One subtraction compares both: counts stay
/// below 2¹⁵, so a half's top bit, once it is set, survives unless the other count is the greater. This is why the
/// detector has a test for peaks of its own beside `is_peak`.
struct both_polarities {
  static constexpr vote_cell top_bits = 0x80008000;
  static constexpr vote_cell one_each = 0x00010001;

  vote_cell bits;

  SACCADE_HOST_DEVICE static both_polarities at_least(vote_cell own, vote_cell other) {
    return {own + top_bits - other};
  }
  SACCADE_HOST_DEVICE static both_polarities above(vote_cell own, vote_cell other) {
    return at_least(own, other + one_each);
  }
  SACCADE_HOST_DEVICE static both_polarities reaches(vote_cell own, int count) {
    return at_least(own, one_each * static_cast<vote_cell>(count));
  }

  SACCADE_HOST_DEVICE void operator&=(both_polarities other) { bits &= other.bits; }
  SACCADE_HOST_DEVICE void operator|=(both_polarities other) { bits |= other.bits; }
  SACCADE_HOST_DEVICE bool either() const { return (bits & top_bits) != 0; }
  SACCADE_HOST_DEVICE std::uint32_t dark() const { return bits >> 15 & 1; }
  SACCADE_HOST_DEVICE std::uint32_t bright() const { return bits >> 31; }
};

inline constexpr int vote_stretch = 1024;

/// A grid of centres for one radius.
struct vote_level {
  float radius;
  float scale;   ///< Cells to a pixel. The next level's radius is a cell greater.
  float margin;  ///< The cells before pixel 0. A third of a rim shows only if its centre is within half a radius.
  int width;
  int height;
  int first;  ///< Its place among an image's cells: a multiple of `vote_stretch`.

  /// Places outside give the outermost cells, which are never peaks, or those `inset` cells further in.
  SACCADE_HOST_DEVICE int cell_at(strict2 place, int inset = 0) const {
    return clamp(nearest(scale * place.y + margin), inset, height - 1 - inset) * width +
           clamp(nearest(scale * place.x + margin), inset, width - 1 - inset);
  }
  int end() const { return first + round_up(width * height, vote_stretch); }
};

inline std::vector<vote_level> vote_levels(extent image, double least, double most) {
  // A normal that is 5° off misses the centre by half a cell. The limits, in pixels, trade memory against resolution.
  constexpr int cells_per_radius = 6;
  constexpr int least_cell = 2;
  constexpr int most_cell = 16;
  std::vector<vote_level> levels;
  most = min<double>(most, max(image.width, image.height));
  for (double radius = least + 0.5, cell = 0; levels.empty() || radius < most + cell / 2;) {
    cell = clamp<double>(radius / cells_per_radius, least_cell, most_cell);
    const double margin = std::ceil(radius / 2 / cell) + 2;
    const auto side = [&](int pixels) { return static_cast<int>(pixels / cell + 2 * margin) + 1; };
    levels.push_back({static_cast<float>(radius), static_cast<float>(1 / cell), static_cast<float>(margin),
                      side(image.width), side(image.height), levels.empty() ? 0 : levels.back().end()});
    radius += cell;
  }
  return levels;
}

template <class Space>
struct vote_grids {
  span<const vote_level, Space> levels;
  vote_cell* cells;
  int cells_per_image;

  SACCADE_HOST_DEVICE vote_cell* of_image(int image) const { return cells + std::int64_t{image} * cells_per_image; }
};

/// A thread takes a run of edges, and votes for them level by level. Where an image has too few teams to fill a GPU,
/// several take the same edges, and each votes on one group of the levels.
template <class Space>
struct cast_votes {
  static constexpr int team_size = edge_teams<Space>::team_size;
  static constexpr bool vectorised = true;
  static constexpr int run = std::same_as<Space, host_space> ? 32 : 1;
  using scratch = typename edge_teams<Space>::scratch;

  edge_teams<Space> pixels;
  vote_grids<Space> grids;
  int level_groups;
  updater update;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int job, scratch& list) const {
    const int index = job / level_groups;
    const int image = index / pixels.per_image();
    const int count = pixels.list_edges(team, index, list);
    for (const int task : team.share(divide_up(count, int{run}))) {
      const int size = min(count - task * run, int{run});
      array<float, run> x, y, normal_x, normal_y;  // NOLINT(readability-isolate-declaration)
      for (int k = 0; k < run; ++k) {
        const auto pixel = list.pixels[task * run + min(k, size - 1)];
        const auto slope = pixels.edges.gradients(pixel.x, pixel.y, image);
        x[k] = static_cast<float>(pixel.x);
        y[k] = static_cast<float>(pixel.y);
        normal_x[k] = slope.x;
        normal_y[k] = slope.y;
      }
      for (int k = 0; k < run; ++k) {
        strict2 normal = unit(strict2{normal_x[k], normal_y[k]});
        normal_x[k] = normal.x.value;
        normal_y[k] = normal.y.value;
      }
      for (int level_index = job % level_groups; level_index < grids.levels.size(); level_index += level_groups) {
        const vote_level level = grids.levels[level_index];
        vote_cell* const cells = grids.of_image(image) + level.first;
        const auto vote = [&](strict distance, vote_cell amount) {
          array<int, run> places;
          for (int k = 0; k < run; ++k)
            places[k] = level.cell_at({x[k] + distance * normal_x[k], y[k] + distance * normal_y[k]});
          for (int k = 0; k < size; ++k) update.add(cells[places[k]], amount);
        };
        vote(-level.radius, 1);
        vote(level.radius, 1 << 16);
      }
    }
  }
};

/// A team takes a stretch of an image's cells, and a thread a run of those.
template <class Space>
struct find_vote_peaks {
  static constexpr int team_size = 256;
  static constexpr bool vectorised = true;
  static constexpr int stretch = vote_stretch;
  static constexpr int run = std::same_as<Space, host_space> ? 32 : 1;

  vote_grids<Space> grids;
  rim_proposals proposals;
  rim_limits limits;

  SACCADE_HOST_DEVICE int per_image() const { return grids.cells_per_image / stretch; }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int image = index / per_image();
    const int start = index % per_image() * stretch;
    const vote_cell* const cells = grids.of_image(image);
    int begun = 0;
    for (const vote_level& other : grids.levels) begun += other.first <= start ? 1 : 0;
    const vote_level level = grids.levels[begun - 1];
    // A peak's votes fall in 2×2 cells, so the fullest of those has at least a quarter of them.
    const int needed = votes_needed(level);
    const int width = level.width;
    for (const int task : team.share(stretch / run)) {
      both_polarities any{};
      for (int k = 0; k < run; ++k) any |= both_polarities::reaches(cells[start + task * run + k], (needed + 3) / 4);
      if (!any.either()) continue;
      const int first = max(start + task * run, level.first + width + 1);
      const int size = min(start + (task + 1) * run, level.first + width * (level.height - 1) - 1) - first;
      std::uint32_t dark = 0;
      std::uint32_t bright = 0;
      for (int k = 0; k < size; ++k) {
        const both_polarities peaks = may_peak(cells + first + k, width, needed);
        dark |= peaks.dark() << k;
        bright |= peaks.bright() << k;
      }
      for_each_bit(std::uint64_t{bright} << 32 | dark,
                   [&](int bit) { test_peak(begun - 1, first + bit % 32, bit / 32 * 16, image); });
    }
  }

 private:
  /// Whether a cell leads its neighbours, or is the first of equals, and has enough votes together with them.
  SACCADE_HOST_DEVICE static both_polarities may_peak(const vote_cell* own, int width, int needed) {
    auto leads = both_polarities::reaches(*own, (needed + 3) / 4);
    vote_cell total = 0;
    SACCADE_UNROLL
    for (int k = 0; k < 9; ++k) {
      const vote_cell other = own[(k / 3 - 1) * width + k % 3 - 1];
      leads &= k < 4 ? both_polarities::above(*own, other) : both_polarities::at_least(*own, other);
      total += other;
    }
    leads &= both_polarities::reaches(total, needed);
    return leads;
  }

  SACCADE_HOST_DEVICE int votes_needed(const vote_level& level) const {
    constexpr float share_that_hits = 0.55F;  // The normals of the rest of a rim miss those four cells.
    return 1 + static_cast<int>(share_that_hits * limits.score_needed(level.radius, 0.25F) * pixels_per_radius *
                                level.radius);
  }

  SACCADE_HOST_DEVICE array<int, 9> votes_around(const vote_level& level, int place, int shift, int image) const {
    return make_array<9>([&](int k) {
      return static_cast<int>(grids.of_image(image)[place + (k / 3 - 1) * level.width + k % 3 - 1] >> shift & 0xffff);
    });
  }

  SACCADE_HOST_DEVICE void test_peak(int level_index, int place, int shift, int image) const {
    const vote_level level = grids.levels[level_index];
    const int width = level.width;
    const pixel_index cell{(place - level.first) % width, (place - level.first) / width};
    if (cell.x < 1 || cell.x > width - 2) return;
    const auto votes = votes_around(level, place, shift, image);
    int best_square = 0;
    int total = 0;
    pixel_index moment{};
    SACCADE_UNROLL
    for (int k = 0; k < 9; ++k) {
      if (k % 3 < 2 && k < 6) best_square = max(best_square, votes[k] + votes[k + 1] + votes[k + 3] + votes[k + 4]);
      total += votes[k];
      moment = moment + votes[k] * pixel_index{k % 3 - 1, k / 3 - 1};
    }
    if (best_square < votes_needed(level)) return;
    const strict2 centre = (1 / strict{level.scale}) *
                           (cell.as<strict>() + moment.as<strict>() / total - strict2{level.margin, level.margin});
    // A circle's arcs also make weak peaks on the levels beside its own, so a weak peak must lead those levels too.
    constexpr float weak_share = 0.5F;
    const auto has_more = [&](int other) {
      if (other < 0 || other >= grids.levels.size()) return false;
      const vote_level beside = grids.levels[other];
      int sum = 0;
      for (const int count : votes_around(beside, beside.first + beside.cell_at(centre, 1), shift, image)) sum += count;
      return sum > total;
    };
    const strict share = best_square / (strict{pixels_per_radius} * level.radius);
    if (share < weak_share && (has_more(level_index - 1) || has_more(level_index + 1))) return;
    const auto tag = static_cast<std::uint32_t>(
        random_sequence{0, static_cast<std::uint64_t>(shift), static_cast<std::uint64_t>(place)}.bits());
    proposals.of_image(image).add(
        {{centre, level.radius, {0, 0}}, shift == 0 ? 1 : -1, {min<strict>(0.5F * share, 0.6F), 0.5F * share}, tag});
  }
};

}  // namespace saccade::detail
