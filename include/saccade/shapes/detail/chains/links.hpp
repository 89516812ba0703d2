// The points of contours as nodes, each of which may have a next one and a previous one.
#pragma once

#include "saccade/core/backend.hpp"
#include "saccade/core/list.hpp"

namespace saccade::detail {

/// A chain begins at its leader: its node without a previous one, or else its first in raster order.
struct chain_place {
  int leader;
  int steps;
};

struct chain_node {
  static constexpr int none = -1;
  int next;
  int previous;
  std::uint64_t place;  ///< A `chain_place`, which is read and written whole.
};

/// What a leader knows of its chain. The sums are in fixed point, and may wrap around on their way.
struct chain_tally {
  std::uint64_t length;
  std::uint64_t twice_area;
  int size;
  pixel_index before;  ///< The chains and the points of all earlier leaders.
};

/// One image's nodes, which are the set bits of a mask in raster order.
struct chain_nodes {
  int image;
  int count;
  std::int64_t first;  ///< Their place among those of the batch.
  const pixel_index* bits;
  const int* word_starts;  ///< The first node in each word of the mask that has any.
  int words_per_row;
  chain_node* links;

  /// The node at a set bit, given its word.
  SACCADE_HOST_DEVICE int at(pixel_index bit, std::uint64_t word) const {
    return word_starts[bit.y * words_per_row + bit.x / 64] + count_bits(word & low_bits(bit.x % 64));
  }

  /// A link holds only if both of its nodes have chosen it.
  SACCADE_HOST_DEVICE int next(int node) const {
    const int other = links[node].next;
    return other != chain_node::none && links[other].previous == node ? other : chain_node::none;
  }
  SACCADE_HOST_DEVICE int previous(int node) const {
    const int other = links[node].previous;
    return other != chain_node::none && links[other].next == node ? other : chain_node::none;
  }

  SACCADE_HOST_DEVICE chain_place place(int node) const {
    return bit_cast<chain_place>(atomic_load(links[node].place));
  }
  SACCADE_HOST_DEVICE void set(int node, chain_place to) const {
    atomic_store(links[node].place, bit_cast<std::uint64_t>(to));
  }
};

template <class Space>
struct chain_batch {
  list_view<const pixel_index, Space> bits;
  const int* word_starts;
  extent words;
  chain_node* links;
  int room;  ///< An image with more nodes counts as having none.

  SACCADE_HOST_DEVICE chain_nodes of_image(int image) const {
    const std::int64_t first = std::int64_t{image} * bits.capacity();
    return {.image = image,
            .count = bits.found(image) <= room ? bits.found(image) : 0,
            .first = first,
            .bits = bits.data(image),
            .word_starts = word_starts + image * words.area(),
            .words_per_row = words.width,
            .links = links + first};
  }
};

/// Lists the nodes, for a `mask_selector`.
template <class Geometry>
struct select_nodes {
  Geometry geometry;
  int* word_starts;
  extent words;

  SACCADE_HOST_DEVICE std::uint64_t word(int column, int y, int image) const { return geometry.word(column, y, image); }
  SACCADE_HOST_DEVICE pixel_index entry(pixel_index bit, int image, int slot, std::uint64_t bits) const {
    if (lowest_bit(bits) == bit.x % 64)
      word_starts[image * words.area() + std::int64_t{bit.y} * words.width + bit.x / 64] = slot;
    return bit;
  }
};

/// Calls step(nodes, node) on every node. A team takes a part of an image's.
template <class Step, class Space>
struct for_each_node : inlines_functors {
  static constexpr int team_size = 256;
  chain_batch<Space> batch;
  int parts;
  Step step;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const chain_nodes nodes = batch.of_image(index / parts);
    const int first = start_of_part(index % parts, parts, nodes.count);
    for (const int k : team.share(start_of_part(index % parts + 1, parts, nodes.count) - first)) step(nodes, first + k);
  }
};

}  // namespace saccade::detail
