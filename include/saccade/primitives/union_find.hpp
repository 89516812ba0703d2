// Union-find that many threads work on at once.
#pragma once

#include "saccade/core/atomics.hpp"

namespace saccade {

/// Trees of nodes, stored as each node's parent. Node 0 is always a root: joining a tree to it marks the tree.
class union_find {
 public:
  using node = std::uint32_t;
  static constexpr node marked = 0;

  SACCADE_HOST_DEVICE explicit union_find(node* parents) : parents_(parents) {}

  SACCADE_HOST_DEVICE void make_root(node member) const { parents_[member] = member; }

  /// Halves the path as it goes. Other threads may do so at once.
  SACCADE_HOST_DEVICE node root(node member) const {
    for (node parent = parent_of(member); parent != member;) {
      const node grandparent = parent_of(parent);
      if (grandparent != parent) atomic_store(parents_[member], grandparent);
      member = parent;
      parent = grandparent;
    }
    return member;
  }

  /// Climbs from the junior node until it is a root, and hangs it under the other: one trip to memory a step.
  SACCADE_HOST_DEVICE void join(node a, node b) const {
    while (a != b) {
      const node junior = rank_of(a) > rank_of(b) ? a : b;
      b = junior == a ? b : a;
      a = atomic_compare_and_swap(parents_[junior], junior, b);
      if (a == junior) return;
    }
  }

 private:
  /// A parent has a lower rank than its children. Scrambled ranks keep the trees' depth logarithmic, where the nodes'
  /// own order would make a long contour one long chain. Every node has its own rank, and `marked` has 0.
  SACCADE_HOST_DEVICE static std::uint32_t rank_of(node member) {
    member *= 0x9e3779b1;
    return (member ^ member >> 15) * 0x85ebca6b;
  }

  SACCADE_HOST_DEVICE node parent_of(node member) const {
    return member == marked ? marked : atomic_load(parents_[member]);
  }

  node* parents_;
};

}  // namespace saccade
