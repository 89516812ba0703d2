// An edge pixel counts only for the best rim that claims it. That does away with repeats, with the second side of a
// thin line, and with rims pieced together from others' arcs.
#pragma once

#include "saccade/shapes/rim_proposals.hpp"

namespace saccade::detail {

/// The weight of a pixel's length of rim that fits perfectly. A diagonal's √2 times this still fits a claim's 7 bits.
inline constexpr int unit_support = 88;

/// What has become of a proposal.
struct fitted_rim {
  strict_rim rim;  ///< Its radius is 0 if it has failed.
  strict length;   ///< Of the edge that was fitted.
  strict needed;   ///< The score that it must reach.
  int support;     ///< The weights of the edges that it keeps.
};

/// The best claims on each edge pixel: one of the rims that face forward along the axes there, and one of those that
/// face back. So rims that touch from outside both keep the edges between them.
///
/// A word of the mask has 64 places, which the two kinds fill from opposite ends. They meet only in a word with
/// over 32 edges that rims of both kinds claim, where one of them may lose a few. The same places of all words lie
/// together, so that the few claims of a sparse mask share their lines of the cache.
struct edge_claims {
  std::uint64_t* keys;
  std::int64_t words;  ///< Of an image.

  SACCADE_HOST_DEVICE std::uint64_t& at(int image, int word, int place) const {
    return keys[(std::int64_t{64} * image + place) * stride() + word];
  }
  SACCADE_HOST_DEVICE std::uint64_t& at(const image_edges& edges, int image, pixel_index pixel, bool faces_back) const {
    const int word = pixel.y * edges.words_per_row + (pixel.x >> 6);
    const int rank = count_bits(edges.words[word] & ((std::uint64_t{1} << (pixel.x & 63)) - 1));
    return at(image, word, faces_back ? 63 - rank : rank);
  }

  /// Planes whose distance is a power of two would crowd each other out of a cache.
  SACCADE_HOST_DEVICE std::int64_t stride() const { return words | 8; }
};

/// Gives each claimed pixel's weight to the candidate that has won it, and clears the claim. A team takes a stretch of
/// the mask's words, and on the GPU several threads share each.
template <class Space>
struct settle_claims : inlines_functors {
  static constexpr int team_size = 256;
  static constexpr int threads_per_word = std::same_as<Space, host_space> ? 1 : 32;
  static constexpr int stretch = team_size / threads_per_word;

  const std::uint64_t* words;
  edge_claims claims;
  fitted_rim* fitted;
  int capacity;
  updater update;

  SACCADE_HOST_DEVICE int per_image() const { return static_cast<int>(divide_up<std::int64_t>(claims.words, stretch)); }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int image = index / per_image();
    const int first = index % per_image() * stretch;
    for (const int k : team.share(team_size)) {
      if (first + k % stretch < claims.words) settle(first + k % stretch, k / stretch, image);
    }
  }

  SACCADE_HOST_DEVICE void settle(int word, int first, int image) const {
    const std::uint64_t edges = words[image * claims.words + word];
    if (edges == 0) return;
    for (int k = first, count = min(2 * count_bits(edges), 64); k < count; k += threads_per_word) {
      std::uint64_t& claim = claims.at(image, word, k % 2 == 0 ? k / 2 : 63 - k / 2);
      const std::uint64_t key = claim;
      if (key == 0) continue;
      claim = 0;
      update.add(fitted[std::int64_t{image} * capacity + rim_claim::slot(key)].support, rim_claim::weight(key));
    }
  }
};

}  // namespace saccade::detail
