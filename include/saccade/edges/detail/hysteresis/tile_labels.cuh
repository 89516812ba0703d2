// Hysteresis within one tile, in shared memory. A run with a strong pixel is an edge at once. The other runs are
// numbered, so that threads share them evenly, and joined into trees. A tree's root is its least node, and the nodes
// are `edge`, then the rim's numbers, then the runs: so a root tells whether its tree is an edge, open, or lost.
#pragma once

#include "saccade/core/block_team.cuh"
#include "saccade/core/detail/bit_runs.hpp"
#include "saccade/edges/detail/hysteresis/tiles.cuh"

namespace saccade::detail::cuda {

/// Lives in shared memory. All threads of a block call its steps, in their order.
template <int Threads>
class tile_labels {
  using team = block_team<Threads>;
  static_assert(Threads == rim::size);

 public:
  static constexpr int edge = 0;
  static constexpr int first_rim = 1;
  static constexpr int first_run = first_rim + rim::size;

  /// Needs nothing from earlier kernels.
  __device__ void clear() {
    if (team::leads()) {
      end_ = first_run;
      junction_count_ = 0;
      parents_[edge] = labels_[edge] = edge;
      rows_[0] = rows_[tile_height + 1] = {};
    }
    const int node = first_rim + team::rank();
    parents_[node] = labels_[node] = static_cast<std::uint16_t>(node);
    team::sync();
  }

  /// Numbers the runs of each row from left to right. read(y) gives a row's candidates and strong pixels.
  __device__ void number_runs(const auto& read) {
    if (const int y = team::rank(); y < tile_height) {
      const auto [candidates, strong] = read(y);
      const std::uint64_t edges = fill_runs(strong & candidates, candidates);
      const std::uint64_t weak = candidates & ~edges;
      int node = atomicAdd(&end_, count_bits(run_starts(weak)));
      rows_[y + 1] = {edges, weak};
      first_node_[y] = node;
      SACCADE_UNROLL
      for (int half = 0; half < tile_width; half += 32) {
        for (auto starts = static_cast<unsigned>(run_starts(weak) >> half); starts != 0; starts &= starts - 1U) {
          places_[node++] = static_cast<std::uint16_t>(y * tile_width + half + __ffs(static_cast<int>(starts)) - 1);
        }
      }
    }
    team::sync();
  }

  /// Most runs have one link or none. Those links alone make trees with no atomic operation, and jumping along them
  /// brings every run to its root. The few further links then join roots.
  __device__ void join_runs() {
    for_each_run([&](int node) {
      const links found = links_of(node);
      parents_[node] = found.first(node);
      if (found.are_several()) junctions_[atomicAdd(&junction_count_, 1)] = static_cast<std::uint16_t>(node);
    });
    jump(parents_, labels_);
    jump(labels_, parents_);
    jump(parents_, labels_);
    for (const int index : team::share(junction_count_)) {
      const int node = junctions_[index];
      links_of(node).for_each_further([&](int other) { join(labels_[node], labels_[other]); });
    }
    team::sync();
  }

  /// Adds the runs that have become edges to their rows, and calls keep(open_run) for those that are open.
  __device__ void settle_runs(const auto& keep) {
    for_each_run([&](int node) {
      const int root = root_of(node);
      if (root >= first_run) return;
      const pixel_index start = start_of(node);
      const std::uint64_t run = run_from(row(start.y).weak, start.x);
      if (root == edge) {
        auto* const halves = reinterpret_cast<unsigned*>(&rows_[start.y + 1].edges);
        if (static_cast<unsigned>(run) != 0) atomicOr(halves, static_cast<unsigned>(run));
        if (run >> 32 != 0) atomicOr(halves + 1, static_cast<unsigned>(run >> 32));
      } else {
        keep(open_run{static_cast<unsigned>(start.y), static_cast<unsigned>(start.x),
                      static_cast<unsigned>(count_bits(run)), static_cast<unsigned>(root - first_rim)});
      }
    });
  }

  __device__ std::uint64_t edges_in(int y) const { return row(y).edges; }

  /// The root of a pixel, or -1 if it is no candidate.
  __device__ int root_at(pixel_index pixel) const {
    const row_bits bits = row(pixel.y);
    if ((bits.edges >> pixel.x & 1) != 0) return edge;
    if ((bits.weak >> pixel.x & 1) == 0) return -1;
    return root_of(first_node_[pixel.y] + count_bits(run_starts(bits.weak) << (63 - pixel.x)) - 1);
  }

 private:
  static constexpr int most_runs = tile_height * tile_width / 2;
  static constexpr int nodes = first_run + most_runs;

  struct alignas(16) row_bits {
    std::uint64_t edges;
    std::uint64_t weak;
  };

  /// What a run touches: the runs above it from `above` on, and an `anchor`, which is an edge or else the rim, or -1.
  struct links {
    int above;
    int count;
    int anchor;

    __device__ int first(int self) const {
      if (count > 0) return above;
      return anchor >= 0 ? anchor : self;
    }
    __device__ bool are_several() const { return count + (anchor >= 0 ? 1 : 0) > 1; }
    __device__ void for_each_further(const auto& visit) const {
      for (int k = anchor >= 0 ? 0 : 1; k < count; ++k) visit(k == 0 ? anchor : above + k);
    }
  };

  __device__ const row_bits& row(int y) const { return rows_[y + 1]; }

  __device__ pixel_index start_of(int node) const {
    const unsigned place = places_[node];
    return {static_cast<int>(place % tile_width), static_cast<int>(place / tile_width)};
  }

  __device__ links links_of(int node) const {
    const auto [x, y] = start_of(node);
    const std::uint64_t run = run_from(row(y).weak, x);
    const std::uint64_t near = widened(run);
    const row_bits over = row(y - 1);
    links found{0, count_bits(run_starts(near & over.weak)), -1};
    // The runs above that end before this one's reach come before those that it touches.
    const std::uint64_t ends = over.weak & ~(over.weak >> 1);
    found.above = first_node_[max(y - 1, 0)] + count_bits(ends & (near - 1) & ~near);

    if (y == 0) found.anchor = first_rim + rim::top + x;
    if (y == tile_height - 1) found.anchor = first_rim + rim::bottom + x;
    if (x == 0) found.anchor = first_rim + rim::left + y;
    if (run >> 63 != 0) found.anchor = first_rim + rim::right + y;
    if ((near & (over.edges | row(y + 1).edges)) != 0) found.anchor = edge;
    return found;
  }

  __device__ void for_each_run(const auto& visit) const {
    const int end = end_;
#pragma unroll 1
    for (int node = first_run + team::rank(); node < end; node += Threads) visit(node);
    team::sync();
  }

  /// Three such jumps pass the longest chain, which has a link in each row.
  __device__ void jump(const auto& from, auto& to) const {
    constexpr int steps = 4;
    static_assert(steps * steps * steps >= tile_height);
    for_each_run([&](int node) {
      int ancestor = node;
      SACCADE_UNROLL
      for (int step = 0; step < steps; ++step) ancestor = from[ancestor];
      to[node] = static_cast<std::uint16_t>(ancestor);
    });
  }

  /// If the greater node already had a parent, that parent is joined in its place.
  __device__ void join(int a, int b) {
    while (a != b) {
      const int greater = max(a, b);
      b = min(a, b);
      a = atomicMin(&parents_[greater], b);
      if (a == greater) return;
    }
  }

  __device__ int root_of(int node) const {
    node = labels_[node];
    for (int parent = parents_[node]; parent != node; parent = parents_[node]) node = parent;
    return node;
  }

  array<row_bits, tile_height + 2> rows_;  ///< With an empty row above and below.
  array<int, tile_height> first_node_;
  array<int, nodes> parents_;
  array<std::uint16_t, nodes> labels_;
  array<std::uint16_t, nodes> places_;
  array<std::uint16_t, most_runs> junctions_;  ///< The runs with several links.
  int junction_count_;
  int end_;  ///< Of the runs' nodes.
};

}  // namespace saccade::detail::cuda
