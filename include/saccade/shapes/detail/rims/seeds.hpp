// The edge pixels from which rims are grown.
#pragma once

#include "saccade/core/random.hpp"
#include "saccade/shapes/edge_teams.hpp"
#include "saccade/shapes/rim_proposals.hpp"

namespace saccade::detail {

/// A thread takes a seed.
template <class Grower, class Space>
struct grow_from_seeds {
  static constexpr int team_size = edge_teams<Space>::team_size;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  using scratch = typename edge_teams<Space>::scratch;

  edge_teams<Space> pixels;
  rim_proposals proposals;
  rim_limits limits;
  Grower grow;
  std::uint64_t seed;
  int spacing_bits;  ///< One edge pixel in 2 to this power is drawn at random.

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& list) const {
    const int image = index / pixels.per_image();
    const image_edges edges = pixels.edges.of_image(image);
    const auto seeds_in = [&](int column, int y) { return choose(edges, column, y); };
    for (const int k : team.share(pixels.list_edges(team, index, list, seeds_in))) {
      const pixel_index pixel = list.pixels[k];
      random_sequence random{0, 0,
                             static_cast<std::uint64_t>(pixel.y) * max_side + static_cast<std::uint64_t>(pixel.x)};
      rim_proposal guess{.tag = static_cast<std::uint32_t>(random.bits())};
      if (grow(edges, limits, pixel, guess)) proposals.of_image(image).add(guess);
    }
  }

 private:
  /// The tops and bottoms of contours, so that every whole rim has two seeds, and a pixel at a random place in each
  /// stretch.
  SACCADE_HOST_DEVICE std::uint64_t choose(const image_edges& edges, int column, int y) const {
    struct row_bits {
      std::uint64_t left, own, right, further;  // The pixels from dx = -1 to 2.
    };
    const auto rows = make_array<3>([&](int k) {
      const std::uint64_t own = edges.word(column, y + k - 1);
      const std::uint64_t next = edges.word(column + 1, y + k - 1);
      return row_bits{own << 1 | edges.word(column - 1, y + k - 1) >> 63, own, own >> 1 | next << 63,
                      own >> 2 | next << 62};
    });
    const auto turns_from = [here = rows[1]](const row_bits& inner, const row_bits& outer) {
      const std::uint64_t goes_on = here.right & (here.further | inner.left | inner.own | inner.right);
      return (goes_on | (inner.left & inner.right)) &
             ~(here.left | outer.left | outer.own | outer.right | outer.further);
    };
    std::uint64_t chance =
        random_sequence{seed, 1, static_cast<std::uint64_t>(y * edges.words_per_row + column)}.bits();
    std::uint64_t drawn = 0;
    for (int first = 0; first < 64; first += 1 << spacing_bits, chance >>= spacing_bits)
      drawn |= std::uint64_t{1} << (first + static_cast<int>(chance & low_bits(spacing_bits)));
    return turns_from(rows[2], rows[0]) | turns_from(rows[0], rows[2]) | drawn;
  }
};

}  // namespace saccade::detail
