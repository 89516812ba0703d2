// Hysteresis on bit planes. A bounded flood settles most candidates, and union-find the rest, so it always takes three
// launches, however long a contour is.
#pragma once

#include "saccade/edges/cpu/flood.hpp"
#ifdef __CUDACC__
#include "saccade/edges/cuda/flood.cuh"
#endif

namespace saccade {
namespace detail {

/// Joins the undecided runs that touch each other, and marks those that touch a settled pixel.
template <class Space>
struct join_undecided {
  flood_job<Space> job;

  SACCADE_HOST_DEVICE void operator()(int index, int y, int image) const {
    const word_piece<Space> piece{index};
    const run_forest forest{job.parents, job.undecided.words().extent(), image};
    const std::uint64_t word = job.undecided.words()(piece.column, y, image);
    if ((word & piece.bits()) != 0) {
      const std::uint64_t contacts = word & job.settled.template dilated_word<1>(piece.column, y, image);
      for_each_bit(run_starts(contacts) & piece.bits(), [&](int bit) {
        forest.join(forest.node_at(piece.column, y, start_of_run(word, bit)), run_forest::marked);
      });
    }
    forest.join_neighbours<Space>(job.undecided, piece, y, image);
  }
};

template <class Space>
SACCADE_HOST_DEVICE void store_piece(const mask_view<Space>& target, int index, int y, int image, std::uint64_t bits) {
  using piece = std::conditional_t<piece_bits<Space> == 16, std::uint16_t, std::uint64_t>;
  static_assert(8 * sizeof(piece) == piece_bits<Space>);
  reinterpret_cast<piece*>(target.words().row(y, image))[index] = static_cast<piece>(bits);
}

/// Writes 255 for each set bit, and 0 for each other.
template <class Space>
SACCADE_HOST_DEVICE void store_piece(const image_view<std::uint8_t, Space>& target, int index, int y, int image,
                                     std::uint64_t bits) {
  constexpr int count = piece_bits<Space>;
  const int inside = target.width() - index * count;
  std::uint8_t* const pixels = target.row(y, image) + std::int64_t{index} * count;
  array<std::uint32_t, count / 4> quads;
  SACCADE_UNROLL
  for (int k = 0; k < count / 4; ++k) {
    quads[k] = ((static_cast<std::uint32_t>(bits >> 4 * k) & 15) * 0x00204081 & 0x01010101) * 255;
  }
  if (inside < count) {
    for (int k = 0; k < inside; ++k) pixels[k] = (bits >> k & 1) != 0 ? 255 : 0;
  } else if (reinterpret_cast<std::uintptr_t>(pixels) % 16 == 0) {
    memcpy(__builtin_assume_aligned(pixels, 16), &quads, count);
  } else {
    memcpy(pixels, &quads, count);
  }
}

/// Writes the settled pixels, and the undecided ones whose region is marked.
template <class Space, class Target>
struct write_edges {
  flood_job<Space> job;
  Target target;

  SACCADE_HOST_DEVICE void operator()(int index, int y, int image) const {
    const word_piece<Space> piece{index};
    const run_forest forest{job.parents, job.undecided.words().extent(), image};
    const std::uint64_t word = job.undecided.words()(piece.column, y, image);
    std::uint64_t edges = job.settled.words()(piece.column, y, image);
    for_each_bit(run_starts(word & piece.bits()), [&](int bit) {
      const int start = start_of_run(word, bit);
      if (forest.root(forest.node_at(piece.column, y, start)) == run_forest::marked) edges |= run_from(word, start);
    });
    store_piece(target, index, y, image, edges >> piece.first_bit);
  }
};

}  // namespace detail

/// Keeps the candidates that are 8-connected, through candidates, to a strong one. Its scratch is 2.25 bytes a pixel.
template <backend Backend>
class hysteresis {
  using space = space_of<Backend>;

 public:
  hysteresis(const Backend& backend, shape<bool> largest)
      : backend_(backend),
        largest_(largest),
        settled_(backend, largest.extent, largest.batch),
        undecided_(backend, largest.extent, largest.batch),
        parents_(detail::make_nodes(backend, largest)) {}

  /// Enqueues the work. Strong pixels that are not candidates are ignored. `edges` may be one of the inputs.
  /// Throws if the sizes differ, or exceed the shape.
  void operator()(const_mask_view<space> candidates, const_mask_view<space> strong, mask_view<space> edges) {
    run(candidates, strong, edges);
  }

  /// The same, with the edges as pixels of 0 or 255.
  void operator()(const_mask_view<space> candidates, const_mask_view<space> strong,
                  image_view<std::uint8_t, space> edges) {
    run(candidates, strong, edges);
  }

 private:
  template <class Target>
  void run(const_mask_view<space> candidates, const_mask_view<space> strong, Target edges) {
    detail::require_fits("the mask of candidates", candidates, largest_);
    detail::require_same_size("the mask of strong pixels", strong, candidates);
    detail::require_same_size("the edges", edges, candidates);
    const detail::flood_job<space> job{candidates, strong, detail::part_for(settled_, candidates),
                                       detail::part_for(undecided_, candidates), parents_.data()};
    const grid pieces = detail::word_piece<space>::all_of(candidates);
    detail::flood(backend_, job);
    backend_.for_each(pieces, detail::join_undecided<space>{job});
    backend_.for_each(pieces, detail::write_edges<space, Target>{job, edges});
  }

  Backend backend_;
  shape<bool> largest_;
  bit_mask<Backend> settled_;
  bit_mask<Backend> undecided_;
  buffer<detail::run_forest::node, Backend> parents_;
};

}  // namespace saccade
