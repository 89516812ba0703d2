// Motion functors: the sparse Markov matrices of `markov_tbd`.
#pragma once

#include <algorithm>
#include <vector>

#include "saccade/core/buffer.hpp"
#include "saccade/tbd/velocity_grid.hpp"

namespace saccade {

/// One entry of the matrix: a target that had the velocity with the index `from` moves by `displacement` pixels, with
/// this probability, and then has the velocity that was asked about.
struct transition {
  int from;
  vec2 displacement;
  float probability = 1;
};

/// What a motion functor is asked about.
struct motion_query {
  int to;                  ///< The index of the velocity whose transitions are wanted.
  double interval;         ///< The time since the previous frame.
  const vec2* velocities;  ///< The filter's.
};

/// A motion functor is called as motion(query, emit), and calls emit(transition) for each way into `query.to`.
template <class Motion>
concept motion_functor =
    std::is_trivially_copyable_v<Motion> && std::invocable<const Motion&, motion_query, void (*)(transition)>;

/// Every target keeps its velocity. This gives the paper's own filter, which resamples its state at every frame.
struct constant_velocity {
  SACCADE_HOST_DEVICE void operator()(motion_query query, auto emit) const {
    emit(transition{query.to, query.interval * query.velocities[query.to]});
  }
};

/// A target may change to a neighbouring velocity halfway between two frames. `velocity_diffusion` makes one.
struct neighbour_motion {
  const int* starts;      ///< Where each velocity's neighbours begin, and the last one's end.
  const int* neighbours;  ///< Their indices.
  float probability;      ///< Of the change to each of them.

  SACCADE_HOST_DEVICE void operator()(motion_query query, auto emit) const {
    const vec2 velocity = query.velocities[query.to];
    const int first = starts[query.to];
    const int end = starts[query.to + 1];
    emit(transition{query.to, query.interval * velocity, 1 - static_cast<float>(end - first) * probability});
    for (int k = first; k < end; ++k) {
      const int from = neighbours[k];
      emit(transition{from, query.interval / 2 * (velocity + query.velocities[from]), probability});
    }
  }
};

struct diffusion_options {
  double reach = 0;          ///< Velocities that differ by at most this are neighbours.
  double probability = 0.1;  ///< That a target changes its velocity between two frames; less at the rim of the grid.

  void validate() const {
    detail::require_positive("reach", reach);
    detail::require_between("probability", probability, 0, 1);
  }
};

/// Owns the matrix of a velocity that wanders. It is symmetric, so it neither makes nor loses signal.
template <backend Backend>
class velocity_diffusion {
 public:
  velocity_diffusion(const Backend& backend, const std::vector<vec2>& velocities, const diffusion_options& options)
      : velocity_diffusion(backend, link(detail::validated(velocities), detail::validated(options).reach),
                           options.probability) {}

  /// For a filter with the same velocities. This object must outlive the work that uses it.
  neighbour_motion motion() const { return {starts_.data(), neighbours_.data(), probability_}; }

 private:
  struct links {
    std::vector<int> starts{0};
    std::vector<int> neighbours;
    int most = 1;
  };

  velocity_diffusion(const Backend& backend, const links& found, double probability)
      : starts_(upload(backend, found.starts)),
        neighbours_(upload(backend, found.neighbours)),
        probability_(static_cast<float>(probability / found.most)) {}

  static links link(const std::vector<vec2>& velocities, double reach) {
    const auto velocity = [&](int index) { return velocities[static_cast<std::size_t>(index)]; };
    const auto x_of = [&](int index) { return velocity(index).x; };
    std::vector<int> by_x(velocities.size());
    std::iota(by_x.begin(), by_x.end(), 0);
    std::ranges::sort(by_x, {}, [&](int index) { return std::pair{x_of(index), index}; });
    links found;
    for (int index = 0; index < std::ssize(velocities); ++index) {
      auto other = std::ranges::lower_bound(by_x, x_of(index) - 2 * reach, {}, x_of);
      for (; other != by_x.end() && x_of(*other) <= x_of(index) + 2 * reach; ++other) {
        if (*other != index && norm(velocity(*other) - velocity(index)) <= reach) found.neighbours.push_back(*other);
      }
      const int count = static_cast<int>(found.neighbours.size()) - found.starts.back();
      detail::require_between("the number of a velocity's neighbours", count, 0, 1024);
      found.most = max(found.most, count);
      found.starts.push_back(found.starts.back() + count);
    }
    return found;
  }

  buffer<int, Backend> starts_;
  buffer<int, Backend> neighbours_;
  float probability_;
};

}  // namespace saccade
