// From linked nodes to lists of contours and of their points.
//
// A geometry says what the nodes are. word(column, y, image) gives their bits, prepare(nodes, node) is optional and
// comes before link(nodes, node), and point(nodes, node) and position(nodes, node) give the list's entry and its place.
#pragma once

#include "saccade/core/overflow.hpp"
#include "saccade/core/vector.hpp"
#include "saccade/primitives/mask_selector.hpp"
#include "saccade/primitives/scanner.hpp"
#include "saccade/shapes/contour.hpp"
#include "saccade/shapes/detail/chains/ranking.hpp"

namespace saccade::detail {

inline constexpr float chain_position_unit = 1 << 8;
inline constexpr float chain_length_unit = 1 << 20;

template <class Geometry>
struct prepare_nodes {
  Geometry geometry;

  SACCADE_HOST_DEVICE void operator()(const chain_nodes& nodes, int node) const { geometry.prepare(nodes, node); }
};

template <class Geometry>
struct link_nodes {
  Geometry geometry;
  chain_tally* tallies;

  SACCADE_HOST_DEVICE void operator()(const chain_nodes& nodes, int node) const {
    geometry.link(nodes, node);
    tallies[nodes.first + node] = {};
  }
};

/// Adds each node's step to its leader's tally.
template <class Geometry>
struct tally_chains {
  Geometry geometry;
  chain_tally* tallies;
  updater update;

  SACCADE_HOST_DEVICE void operator()(const chain_nodes& nodes, int node) const {
    const auto [leader, steps] = nodes.place(node);
    chain_tally& tally = tallies[nodes.first + leader];
    const int next = nodes.next(node);
    if (next == chain_node::none || next == leader) tally.size = steps + 1;
    if (next == chain_node::none) return;
    const vec2f from = geometry.position(nodes, node);
    const vec2f to = geometry.position(nodes, next);
    const auto fixed = [](vec2f place) { return (chain_position_unit * place).as<int>().as<std::int64_t>(); };
    update.add(tally.length, static_cast<std::uint64_t>(static_cast<int>(chain_length_unit * norm(to - from))));
    update.add(tally.twice_area, static_cast<std::uint64_t>(cross(fixed(from), fixed(to))));
  }
};

/// A `scanner`'s job, over the room for all images' nodes.
template <class Space>
struct count_chains {
  chain_batch<Space> batch;
  chain_tally* tallies;
  pixel_index* bounds;  ///< What comes before each image, and before the end.

  SACCADE_HOST_DEVICE int size() const {
    const int last = batch.bits.batch() - 1;
    return last * batch.bits.capacity() + max(batch.of_image(last).count, 1);
  }
  SACCADE_HOST_DEVICE vectorn<int, 2> amount(int item) const {
    const int image = item / batch.bits.capacity();
    const int points = item - image * batch.bits.capacity() < batch.of_image(image).count ? tallies[item].size : 0;
    return {{{points > 0 ? 1 : 0, points}}};
  }
  SACCADE_HOST_DEVICE void place(int item, vectorn<int, 2> before) const {
    if (item % batch.bits.capacity() == 0) bounds[item / batch.bits.capacity()] = {before[0], before[1]};
    if (amount(item)[0] > 0) tallies[item].before = {before[0], before[1]};
  }
  SACCADE_HOST_DEVICE void finish(vectorn<int, 2> total) const { bounds[batch.bits.batch()] = {total[0], total[1]}; }
};

template <class Geometry, class Point, class Space>
struct list_chains {
  Geometry geometry;
  const chain_tally* tallies;
  const pixel_index* bounds;
  list_view<contour, Space> contours;
  list_view<Point, Space> points;

  SACCADE_HOST_DEVICE void operator()(const chain_nodes& nodes, int node) const {
    const auto [leader, steps] = nodes.place(node);
    const chain_tally& tally = tallies[nodes.first + leader];
    const auto [index, first] = tally.before - bounds[nodes.image];
    points.data(nodes.image)[first + steps] = geometry.point(nodes, node);
    if (node != leader || index >= contours.capacity()) return;
    const bool is_closed = nodes.previous(node) != chain_node::none;
    const auto twice_area = static_cast<double>(static_cast<std::int64_t>(is_closed ? tally.twice_area : 0));
    contours.data(nodes.image)[index] = {first, tally.size, is_closed,
                                         static_cast<double>(tally.length) / chain_length_unit,
                                         twice_area / (2 * square(chain_position_unit))};
  }
};

template <class Space>
struct report_chains {
  chain_batch<Space> batch;
  const pixel_index* bounds;
  int* contour_counts;
  int* point_counts;
  int* overflow;

  SACCADE_HOST_DEVICE void operator()(int image, int /*y*/, int /*z*/) const {
    contour_counts[image] = bounds[image + 1].x - bounds[image].x;
    point_counts[image] = batch.of_image(image).count;
    if (batch.bits.found(image) > batch.room) *overflow = 1;
  }
};

template <backend Backend>
class chain_tracer {
  using space = space_of<Backend>;
  static constexpr bool on_host = std::same_as<space, host_space>;

 public:
  /// For masks of nodes of this extent, with up to `capacity` nodes each.
  chain_tracer(const Backend& backend, extent largest, int batch, int capacity)
      : backend_(backend),
        select_(backend, largest, batch),
        bits_(backend, checked_capacity(capacity, batch), batch),
        word_starts_(backend, words_in(largest).area() * batch),
        links_(backend, std::int64_t{capacity} * batch),
        tallies_(backend, links_.size()),
        parents_(backend, on_host ? 0 : links_.size() + batch),
        leaders_(backend, on_host ? 0 : links_.size()),
        bounds_(backend, batch + 1),
        scan_(backend),
        overflow_(backend, "the contours have more points than the tracer or their list has room for") {}

  template <class Geometry, class Point>
  void operator()(const Geometry& geometry, extent size, list_view<contour, space> contours,
                  list_view<Point, space> points) {
    require_equal("the number of lists of points", points.batch(), contours.batch());
    if (points.batch() == 0) return;
    const auto bits = bits_.view().lists(0, points.batch());
    const chain_batch<space> batch{bits, word_starts_.data(), words_in(size), links_.data(),
                                   min(bits.capacity(), points.capacity())};
    select_(select_nodes<Geometry>{geometry, word_starts_.data(), batch.words}, size, bits);
    if constexpr (requires { &Geometry::prepare; }) each_node(batch, prepare_nodes<Geometry>{geometry});
    each_node(batch, link_nodes<Geometry>{geometry, tallies_.data()});
    rank(batch);
    each_node(batch, tally_chains<Geometry>{geometry, tallies_.data(), {concurrent_teams(backend_) == 1}});
    scan_(bits.capacity() * bits.batch(), count_chains<space>{batch, tallies_.data(), bounds_.data()});
    each_node(batch, list_chains<Geometry, Point, space>{geometry, tallies_.data(), bounds_.data(), contours, points});
    backend_.for_each({bits.batch()}, report_chains<space>{batch, bounds_.data(), contours.counts(), points.counts(),
                                                           overflow_.word()});
    overflow_.check();
  }

 private:
  static int checked_capacity(int capacity, int batch) {
    require_between("the capacity for points", capacity, 1, (1 << 30) / max(batch, 1));
    return capacity;
  }

  template <class Step>
  void each_node(const chain_batch<space>& batch, const Step& step) const {
    const int images = batch.bits.batch();
    const int parts =
        clamp(batch.room / 256, 1, divide_up(divide_up(concurrent_teams(backend_), on_host ? 1 : 2), images));
    backend_.for_each_team(parts * images, for_each_node<Step, space>{{}, batch, parts, step});
  }

  void rank(const chain_batch<space>& batch) {
    if constexpr (on_host) {
      backend_.for_each_team(batch.bits.batch(), walk_chains{batch});
    } else {
      const chain_forest forest{parents_.data(), leaders_.data()};
      each_node(batch, plant_chains{forest});
      each_node(batch, join_chains{forest});
      each_node(batch, elect_leaders{forest});
      each_node(batch, face_leaders{forest});
      for (std::int64_t reach = 1; reach < batch.room; reach *= leap_to_leaders::growth)
        each_node(batch, leap_to_leaders{});
    }
  }

  Backend backend_;
  mask_selector<Backend> select_;
  list<pixel_index, Backend> bits_;
  buffer<int, Backend> word_starts_;
  buffer<chain_node, Backend> links_;
  buffer<chain_tally, Backend> tallies_;
  buffer<union_find::node, Backend> parents_;
  buffer<std::uint32_t, Backend> leaders_;
  buffer<pixel_index, Backend> bounds_;
  scanner<vectorn<int, 2>, Backend> scan_;
  overflow_alarm<Backend> overflow_;
};

}  // namespace saccade::detail
