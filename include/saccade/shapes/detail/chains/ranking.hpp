// Gives each node its place in its chain. A CPU walks the chains. A GPU joins each into a tree to find its leader, and
// then lets every node leap toward that, so the number of launches does not depend on how the contours wind.
#pragma once

#include "saccade/primitives/union_find.hpp"
#include "saccade/shapes/detail/chains/links.hpp"

namespace saccade::detail {

/// A team of one takes an image.
struct walk_chains {
  static constexpr int team_size = 32;
  chain_batch<host_space> batch;

  void operator()(const auto& /*team*/, int image) const {
    const chain_nodes nodes = batch.of_image(image);
    const auto is_placed = [&](int node) { return nodes.place(node).leader != chain_node::none; };
    for (int node = 0; node < nodes.count; ++node) nodes.set(node, {chain_node::none, 0});
    for (const bool are_closed : {false, true}) {
      for (int leader = 0; leader < nodes.count; ++leader) {
        if (!are_closed && nodes.previous(leader) != chain_node::none) continue;
        for (int node = leader, steps = 0; node != chain_node::none && !is_placed(node); node = nodes.next(node))
          nodes.set(node, {leader, steps++});
      }
    }
  }
};

/// The trees number their nodes from 1.
struct chain_forest {
  union_find::node* parents;
  std::uint32_t* leaders;  ///< For each root.

  SACCADE_HOST_DEVICE union_find trees(const chain_nodes& nodes) const {
    return union_find{parents + nodes.first + nodes.image};
  }
  SACCADE_HOST_DEVICE static union_find::node member(int node) { return static_cast<union_find::node>(node) + 1; }
  SACCADE_HOST_DEVICE std::uint32_t& leader_of(const chain_nodes& nodes, int node) const {
    return leaders[nodes.first + trees(nodes).root(member(node)) - 1];
  }
  /// The least of a chain's bids leads it.
  SACCADE_HOST_DEVICE static std::uint32_t bid(const chain_nodes& nodes, int node) {
    return nodes.previous(node) == chain_node::none ? 0 : member(node);
  }
};

struct plant_chains : chain_forest {
  SACCADE_HOST_DEVICE void operator()(const chain_nodes& nodes, int node) const {
    trees(nodes).make_root(member(node));
    leaders[nodes.first + node] = bid(nodes, node);
  }
};

struct join_chains : chain_forest {
  SACCADE_HOST_DEVICE void operator()(const chain_nodes& nodes, int node) const {
    if (const int next = nodes.next(node); next != chain_node::none) trees(nodes).join(member(node), member(next));
  }
};

struct elect_leaders : chain_forest {
  SACCADE_HOST_DEVICE void operator()(const chain_nodes& nodes, int node) const {
    if (const int previous = nodes.previous(node); previous == chain_node::none || previous > node)
      atomic_min(leader_of(nodes, node), bid(nodes, node));
  }
};

struct face_leaders : chain_forest {
  SACCADE_HOST_DEVICE void operator()(const chain_nodes& nodes, int node) const {
    const bool leads = leader_of(nodes, node) == bid(nodes, node);
    nodes.set(node, leads ? chain_place{node, 0} : chain_place{nodes.previous(node), 1});
  }
};

/// Until the end, a place names some earlier node of the chain. Whichever version of another's place a node reads is
/// true, so a launch takes every place at least `growth` times as far.
struct leap_to_leaders {
  static constexpr int growth = 64;

  SACCADE_HOST_DEVICE void operator()(const chain_nodes& nodes, int node) const {
    chain_place own = nodes.place(node);
    for (int leap = 1; leap < growth; ++leap) {
      const chain_place further = nodes.place(own.leader);
      if (further.steps == 0) return;
      own = {further.leader, own.steps + further.steps};
      nodes.set(node, own);
    }
  }
};

}  // namespace saccade::detail
