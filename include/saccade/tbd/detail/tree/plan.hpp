// Which sums a tree makes, and at which offsets it adds them.
//
// A quarter of the time span tells apart only a sixteenth of the velocities. So each level of the tree has about a
// quarter of the segments of the level before it, and sixteen times its nodes, each of which stands for a square of
// velocities. A node has a plane of sums for each segment, which adds a few of its parent's planes at whole offsets.
// Level 0 has one node, whose planes are the frames. The nodes of the last level have four planes, and are called
// families. A family is screened at 4×4 velocities, its probes, whose sums are not kept.
//
// Lengths count in cells of the screen, which are `stride` pixels wide, and times from the cells' own.
#pragma once

#include "saccade/tbd/detail/tree/segments.hpp"
#include "saccade/tbd/search_paths.hpp"

namespace saccade::detail {

struct tree_node {
  int parent;
  int first_family;  ///< Of those that descend from it.
  int end_family;
  vec2 velocity;
};

struct tree_level {
  std::vector<segment> segments;
  std::vector<int> starts{};  ///< Segment s adds the last level's segments from starts[s] up to starts[s + 1].
  int families_across = 1;    ///< A node's width.
  std::vector<tree_node> nodes{};
  std::vector<pixel_index> offsets{};  ///< For each node and each of the last level's segments.
  std::vector<vec2> errors{};          ///< For each node and segment: how far its path lies off its line, on average.
  int reach = 0;                       ///< No offset is longer along an axis.

  int size() const { return static_cast<int>(segments.size()); }
  int terms() const { return starts.back(); }
};

/// The offsets of a family's probes into its four planes.
struct family_probes {
  static constexpr int across = 4;
  /// Offsets are at most `reach` long, and those into one plane differ by at most `spread`.
  static constexpr int reach = 4;
  static constexpr int spread = 7;

  array<array<pixel_index, 4>, across * across> offsets;  ///< Each four in a row share those into the inner planes.
  array<pixel_index, 4> least;
};

class tree_plan {
 public:
  /// The times must rise. The spacing of all velocities grows with `coarseness`, which is about 1.
  SACCADE_DETAIL_SET_UP tree_plan(const std::vector<vec2>& velocities, std::vector<double> rising, double psf_sigma,
                                  double coarseness)
      : stride(max(static_cast<int>(psf_sigma / least_sigma), 1)),
        times(std::move(rising)),
        sigma_(psf_sigma / stride),
        coarseness_(coarseness) {
    levels.push_back({.segments = cut_by_time(times, segment::of(times, 0, frames()), 4)});
    levels[0].segments.resize(4, {frames(), frames(), 0, 0});
    std::ranges::sort(by_distance, {},
                      [&](int k) { return std::pair{std::abs(at(levels[0].segments, k).mean_time), k}; });
    step_ = probe_step(levels[0].segments);
    std::vector<pixel_index> homes = homes_of(velocities);
    add_levels();
    add_nodes(homes);
    for (std::size_t level = 1; level < levels.size(); ++level) choose_offsets(levels[level - 1], levels[level]);
    for (int family = 0; family < families(); ++family) probes.push_back(probes_of(family));
    correlation = mean_correlation(velocities);
  }

  int frames() const { return static_cast<int>(times.size()); }
  int families() const { return static_cast<int>(levels.back().nodes.size()); }

  int stride;
  std::vector<double> times;
  std::vector<tree_level> levels;
  std::vector<family_probes> probes;
  std::vector<int> members;       ///< The velocities' indices, family by family.
  std::vector<int> first_member;  ///< For each family, and then their number.
  double correlation;             ///< Of a source's exact sum with that of the nearest probe and cell.
  /// The four planes of a family, from the nearest in time to the farthest. The first two are the inner ones.
  array<int, 4> by_distance{{0, 1, 2, 3}};

 private:
  static constexpr double least_sigma = 0.95;  ///< In cells, where they are wider than pixels.
  /// The mean squares by which a path may stray since its velocity is rounded, over the PSF's variance: at the probes
  /// and families together, and at each earlier level. A source loses about a quarter of each.
  static constexpr double probe_straying = 0.4;
  static constexpr double level_straying = 0.15;
  static constexpr int most_frames_added = 8;  ///< A level more would cost more than it saves.

  template <class T>
  static const T& at(const std::vector<T>& values, int index) {
    return values[static_cast<std::size_t>(index)];
  }

  bool is_inner(int quarter) const { return quarter == by_distance[0] || quarter == by_distance[1]; }

  /// A velocity that is rounded to squares of side s is off by s² / 6 in the mean square.
  double probe_step(const std::vector<segment>& quarters) const {
    double time_squared = square(family_probes::across) * variance_within(quarters);
    for (int k = 0; k < 4; ++k)
      time_squared += (is_inner(k) ? 4 : 1) * square(at(quarters, k).mean_time) * at(quarters, k).size() / frames();
    const double longest = std::abs(at(quarters, by_distance[3]).mean_time);
    const double step = min(coarseness_ * sigma_ * std::sqrt(6 * probe_straying / time_squared),
                            (family_probes::spread - 1.0) / (family_probes::across - 1) / longest);
    return std::isfinite(step) ? step : 1;  // Frames of one time tell no velocities apart.
  }

  double family_width() const { return family_probes::across * step_; }

  /// Lays a grid of families over the velocities, and returns the column and row of each one's home in it.
  SACCADE_DETAIL_SET_UP std::vector<pixel_index> homes_of(const std::vector<vec2>& velocities) {
    std::vector<pixel_index> homes(velocities.size());
    for (int axis = 0; axis < 2; ++axis) {
      const auto [low, high] = std::ranges::minmax(velocities, {}, [&](vec2 velocity) { return velocity[axis]; });
      const double across = std::floor((high - low)[axis] / stride / family_width()) + 1;
      require_between("the travel between the velocities, in pixels,",
                      max(std::abs(low[axis]), std::abs(high[axis])) * (times.back() - times.front()), 0, max_side);
      require_between("the range of the velocities, in families,", across, 1, max_side);
      corner_[axis] = ((low + high)[axis] / stride - across * family_width()) / 2;
      widest_ = max(widest_, static_cast<int>(across));
      for (std::size_t k = 0; k < homes.size(); ++k) {
        homes[k][axis] =
            static_cast<int>(clamp((velocities[k][axis] / stride - corner_[axis]) / family_width(), 0.0, across - 1));
      }
    }
    return homes;
  }

  /// Cuts the segments again and again, from the last level to the frames.
  SACCADE_DETAIL_SET_UP void add_levels() {
    for (bool is_frames = false; !is_frames;) {
      tree_level& later = levels.front();
      is_frames = later.families_across >= widest_ ||
                  std::ranges::max(later.segments, {}, &segment::size).size() <= most_frames_added;
      tree_level earlier{};
      for (const segment& whole : later.segments) {
        later.starts.push_back(earlier.size());
        if (is_frames) {
          for (int k = whole.first; k < whole.end; ++k) earlier.segments.push_back(segment::of(times, k, k + 1));
        } else if (whole.size() > 0) {
          for (const segment& part : cut_by_time(times, whole, 4)) earlier.segments.push_back(part);
        }
      }
      later.starts.push_back(earlier.size());
      const double widest = coarseness_ * sigma_ * std::sqrt(6 * level_straying / variance_within(earlier.segments));
      const double branches = clamp(std::round(widest / family_width() / later.families_across), 2.0, 16.0);
      earlier.families_across = is_frames ? widest_ : later.families_across * static_cast<int>(branches);
      levels.insert(levels.begin(), std::move(earlier));
    }
  }

  /// Sorts the velocities so that those of each node lie together, and makes the nodes that have any.
  SACCADE_DETAIL_SET_UP void add_nodes(const std::vector<pixel_index>& homes) {
    const auto place = [&](int velocity, const tree_level& level) {
      return std::pair{at(homes, velocity).y / level.families_across, at(homes, velocity).x / level.families_across};
    };
    members.resize(homes.size());
    std::iota(members.begin(), members.end(), 0);
    std::ranges::sort(members, [&](int a, int b) {
      const auto parting =
          std::ranges::find_if(levels, [&](const auto& level) { return place(a, level) != place(b, level); });
      return parting != levels.end() ? place(a, *parting) < place(b, *parting) : a < b;
    });

    for (int k = 0; k < std::ssize(members); ++k) {
      const int velocity = at(members, k);
      if (k > 0 && at(homes, velocity) == at(homes, at(members, k - 1))) continue;
      const int family = static_cast<int>(first_member.size());
      first_member.push_back(k);
      int parent = 0;
      for (tree_level& level : levels) {
        if (k == 0 || place(velocity, level) != place(at(members, k - 1), level))
          level.nodes.push_back({.parent = parent, .first_family = family, .end_family = family, .velocity = {}});
        // A node's velocity is the mean of its families' centres.
        tree_node& node = level.nodes.back();
        const vec2 centre = corner_ + family_width() * (at(homes, velocity).as<double>() + vec2{0.5, 0.5});
        node.velocity = node.velocity + (centre - node.velocity) / double(++node.end_family - node.first_family);
        parent = static_cast<int>(level.nodes.size()) - 1;
      }
    }
    first_member.push_back(static_cast<int>(members.size()));

    tree_level& root = levels[0];
    for (const double time : times) {
      const vec2 exact = stride * time * root.nodes[0].velocity;
      root.offsets.push_back(nearest_offset(exact));
      root.errors.push_back((root.offsets.back().as<double>() - exact) / double(stride));
    }
  }

  /// Only the differences between the errors of a plane's terms blur its sums, since the next level takes their mean
  /// into account. So of a few ways to round the offsets, this takes the one whose errors differ least.
  SACCADE_DETAIL_SET_UP static void choose_offsets(const tree_level& earlier, tree_level& level) {
    constexpr array<double, 8> biases{{0, 0.125, -0.125, 0.25, -0.25, 0.375, -0.375, 0.5}};
    for (const tree_node& node : level.nodes) {
      const vec2 change = node.velocity - at(earlier.nodes, node.parent).velocity;
      const auto ideal = [&](int term) {
        return at(earlier.segments, term).mean_time * change - at(earlier.errors, node.parent * earlier.size() + term);
      };
      for (int own = 0; own < level.size(); ++own) {
        const int first = at(level.starts, own);
        const int end = at(level.starts, own + 1);
        vec2 bias{};
        vec2 error{};
        vec2 least_variance{infinity, infinity};
        for (const double tried : biases) {
          vec2 mean{};
          vec2 mean_square{};
          for (int term = first; term < end; ++term) {
            const double share = double(at(earlier.segments, term).size()) / at(level.segments, own).size();
            const vec2 off = nearest_offset(ideal(term) + vec2{tried, tried}).as<double>() - ideal(term);
            mean = mean + share * off;
            mean_square = mean_square + share * vec2{square(off.x), square(off.y)};
          }
          for (int axis = 0; axis < 2; ++axis) {
            const double variance = mean_square[axis] - square(mean[axis]);
            if (variance > least_variance[axis] - 1e-9) continue;
            least_variance[axis] = variance;
            bias[axis] = tried;
            error[axis] = mean[axis];
          }
        }
        level.errors.push_back(error);
        for (int term = first; term < end; ++term) level.offsets.push_back(nearest_offset(ideal(term) + bias));
      }
      // One cell more, so that frames at other times fit too.
      const double longest = max(-earlier.segments.front().mean_time, earlier.segments.back().mean_time);
      level.reach = max(level.reach, static_cast<int>(max(std::abs(change.x), std::abs(change.y)) * longest) + 2);
    }
    for (const pixel_index offset : level.offsets) level.reach = max(level.reach, max(abs(offset.x), abs(offset.y)));
  }

  /// From the family's velocity. Each four in a row are a square.
  vec2 probe_velocity(int probe) const {
    return step_ * vec2{(probe >> 1 & 2) + (probe & 1) - 1.5, (probe >> 2 & 2) + (probe >> 1 & 1) - 1.5};
  }

  SACCADE_DETAIL_SET_UP family_probes probes_of(int family) const {
    const tree_level& last = levels.back();
    family_probes made{};
    for (int quarter = 0; quarter < 4; ++quarter) {
      pixel_index& least = made.least[quarter] = {made.reach, made.reach};
      for (int probe = 0; probe < made.offsets.size(); ++probe) {
        const vec2 velocity =
            is_inner(quarter) ? (probe_velocity(probe & ~3) + probe_velocity(probe | 3)) / 2.0 : probe_velocity(probe);
        const pixel_index offset =
            nearest_offset(at(last.segments, quarter).mean_time * velocity - at(last.errors, 4 * family + quarter));
        made.offsets[probe][quarter] = offset;
        least = {clamp(offset.x, -made.reach, least.x), clamp(offset.y, -made.reach, least.y)};
      }
      for (auto& offsets : made.offsets) {
        for (int axis = 0; axis < 2; ++axis)
          offsets[quarter][axis] = clamp(offsets[quarter][axis], least[axis], least[axis] + made.spread);
      }
    }
    return made;
  }

  /// A filtered source that is missed by d gives exp(-d² / 4σ²) of its light, and the noise correlates likewise.
  SACCADE_DETAIL_SET_UP double correlation_along(vec2 velocity, int family) const {
    int probe = 0;
    const vec2 own = velocity - at(levels.back().nodes, family).velocity;
    for (int other = 1; other < square(family_probes::across); ++other)
      probe = norm(probe_velocity(other) - own) < norm(probe_velocity(probe) - own) ? other : probe;

    const auto& ends = at(probes, family).offsets[probe];
    std::vector<pixel_index> path(ends.begin(), ends.end());
    int node = family;
    for (std::size_t index = levels.size() - 1; index > 0; --index) {
      const tree_level& level = levels[index];
      std::vector<pixel_index> finer;
      for (int own_segment = 0; own_segment < level.size(); ++own_segment) {
        for (int term = at(level.starts, own_segment); term < at(level.starts, own_segment + 1); ++term)
          finer.push_back(at(path, own_segment) + at(level.offsets, node * level.terms() + term));
      }
      path = std::move(finer);
      node = at(level.nodes, node).parent;
    }
    double sum = 0;
    for (int k = 0; k < frames(); ++k) {
      const vec2 miss =
          at(path, k).as<double>() + at(levels[0].offsets, k).as<double>() / double(stride) - at(times, k) * velocity;
      sum += std::exp(-dot(miss, miss) / square(2 * sigma_));
    }
    return sum / frames();
  }

  /// Over a sample of the velocities. A source also lies between the cells, by 1 / 6 in the mean square.
  SACCADE_DETAIL_SET_UP double mean_correlation(const std::vector<vec2>& velocities) const {
    const auto all = static_cast<int>(members.size());
    const int parts = min(all, 251);
    double sum = 0;
    for (int k = 0; k < parts; ++k) {
      const int member = start_of_part(k, parts, all);
      const auto family = std::ranges::upper_bound(first_member, member) - first_member.begin() - 1;
      sum += correlation_along(at(velocities, at(members, member)) / double(stride), static_cast<int>(family));
    }
    return sum / parts * std::exp(-1.0 / 6 / square(2 * sigma_));
  }

  double sigma_;
  double coarseness_;
  double step_ = 0;  ///< Between neighbouring probes.
  vec2 corner_{};    ///< Of the first family's square.
  int widest_ = 1;   ///< The most families along an axis.
};

}  // namespace saccade::detail
