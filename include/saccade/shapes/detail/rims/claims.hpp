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
  static constexpr int planes = 65;  ///< The last says which of a word's places are taken.

  std::uint64_t* keys;
  std::int64_t words;  ///< Of an image.
  updater update;

  SACCADE_HOST_DEVICE std::uint64_t& at(int image, int word, int place) const {
    // Planes whose distance is a power of two would crowd each other out of a cache.
    return keys[(std::int64_t{planes} * image + place) * (words | 8) + word];
  }
  SACCADE_HOST_DEVICE std::uint64_t& taken(int image, int word) const { return at(image, word, planes - 1); }

  SACCADE_HOST_DEVICE void make(const image_edges& edges, int image, pixel_index pixel, bool faces_back,
                                std::uint64_t key) const {
    const int word = pixel.y * edges.words_per_row + (pixel.x >> 6);
    const int rank = count_bits(edges.words[word] & ((std::uint64_t{1} << (pixel.x & 63)) - 1));
    const int place = faces_back ? 63 - rank : rank;
    update.raise(at(image, word, place), key);
    update.set_bits(taken(image, word), std::uint64_t{1} << place);
  }
};

/// Gives each claimed pixel's weight to the candidate that has won it, and clears the claim. A team takes a stretch of
/// the mask's words, and on the GPU several threads share each.
template <class Space>
struct settle_claims : inlines_functors {
  static constexpr int team_size = 256;
  static constexpr bool on_host = std::same_as<Space, host_space>;
  static constexpr int stretch = on_host ? team_size : team_size / 16;
  static constexpr std::uint64_t first_threads_places = on_host ? ~std::uint64_t{0} : 0x0001000100010001;

  edge_claims claims;
  fitted_rim* fitted;
  int capacity;

  SACCADE_HOST_DEVICE int per_image() const { return static_cast<int>(divide_up<std::int64_t>(claims.words, stretch)); }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int image = index / per_image();
    const int first = index % per_image() * stretch;
    const int count = min(static_cast<int>(claims.words) - first, int{stretch});
    for (const int k : team.share(team_size)) {
      if (k % stretch >= count) continue;
      const int word = first + k % stretch;
      for_each_bit(claims.taken(image, word) & first_threads_places << k / stretch, [&](int place) {
        const std::uint64_t key = claims.at(image, word, place);
        claims.at(image, word, place) = 0;
        claims.update.add(fitted[std::int64_t{image} * capacity + rim_claim::slot(key)].support,
                          rim_claim::weight(key));
      });
    }
    team.sync();
    for (const int k : team.share(count)) claims.taken(image, first + k) = 0;
  }
};

}  // namespace saccade::detail
