// The Hough transform for circles, with a cell for each pixel and each whole radius.
#pragma once

#include "saccade/circles/detail/hough_votes.hpp"
#include "saccade/circles/detail/to_circle.hpp"
#include "saccade/core/image.hpp"
#include "saccade/primitives/peaks.hpp"

namespace saccade {

enum class hough_strategy : std::uint8_t {
  gradient,  ///< A point votes for the centres within about 5° of its normal, to both sides.
  forward,   ///< A point votes for all centres at each radius from it. It needs no normals.
  inverse,   ///< Each cell counts the points on its circle. The votes are those of `forward`.
};

struct hough_options {
  int min_radius = 5;  ///< In pixels.
  int max_radius = 100;
  hough_strategy strategy = hough_strategy::gradient;
  /// A peak's least votes, with those of the better radius beside it, over its circle's length.
  double min_score = 0.3;
  /// The accumulator's size, unless three planes are larger. Radii that do not fit are searched in turns. 0 is no
  /// limit.
  std::int64_t memory_budget = 64 << 20;

  void validate() const {
    require_between("min_radius", min_radius, 2, max_circle_radius);
    require_between("max_radius", max_radius, min_radius, max_circle_radius);
    require_positive("min_score", min_score);
    require_at_least("memory_budget", memory_budget, 0);
  }
};

/// The most peaks that are ranked. Beyond that the count is still true, but which are kept differs from run to run.
inline constexpr int max_hough_peaks = 1 << 16;

namespace detail {

/// A team takes a row of a plane. The first and the last plane are only neighbours.
template <class Space>
struct find_hough_peaks {
  static constexpr int team_size = 128;
  static constexpr bool vectorised = true;
  static constexpr int run = std::same_as<Space, host_space> ? 64 : 1;
  image_view<const int, Space> votes;
  int first_radius;
  strict min_score;
  list_view<scored_rim, Space> peaks;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int y = index % votes.height();
    const int plane = 1 + index / votes.height();
    const int* const row = votes.row(y, plane);
    const int too_few = static_cast<int>(min<strict>(min_score * (2 * pi) * (first_radius + plane), 1e9F));
    for (const int task : team.share(divide_up(votes.width(), int{run}))) {
      const int end = min((task + 1) * run, votes.width());
      int most = 0;
      for (int x = task * run; x < end; ++x) most = max(most, row[x]);
      for (int x = task * run; x < end && 2 * most > too_few; ++x) {
        if (2 * row[x] > too_few) test(x, y, plane, too_few);
      }
    }
  }

  SACCADE_HOST_DEVICE void test(int x, int y, int plane, int too_few) const {
    const auto at = [&](int dx, int dy, int dr) {
      return votes.extent().contains(x + dx, y + dy) ? votes(x + dx, y + dy, plane + dr) : 0;
    };
    const int own = at(0, 0, 0);
    // A circle between the cells shares its points among two radii.
    const int count = own + max(at(0, 0, -1), at(0, 0, 1));
    if (count <= too_few) return;
    if (!is_peak(at, {-1, -1, -1}, {1, 1, 1})) return;
    const auto summit = [&](int place, int before, int after) {
      return static_cast<float>(place) + peak_offset(before, own, after);
    };
    const int radius = first_radius + plane;
    const strict2 centre{summit(x, at(-1, 0, 0), at(1, 0, 0)), summit(y, at(0, -1, 0), at(0, 1, 0))};
    peaks.append(
        {{centre, summit(radius, at(0, 0, -1), at(0, 0, 1)), {0, 0}}, (count / (strict{2 * pi} * radius)).value});
  }
};

/// Leaves no peaks for the next search.
template <class Space>
struct list_hough_peaks {
  static constexpr int team_size = 512;
  list_view<scored_rim, Space> peaks;
  hough_options options;
  list_view<circle, Space> circles;
  int list;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const to_circle_within convert{1.0 * options.min_radius, 1.0 * options.max_radius};
    list_best_rims(team, peaks.data(), peaks.size(), convert, circles, list);
    team.sync();
    if (!team.leads()) return;
    circles.found(list) = peaks.found();
    peaks.found() = 0;
  }
};

}  // namespace detail

/// Searches edge points for circles whose centres lie in the image. Both backends give the same votes and peaks.
template <backend Backend>
class hough_transform {
  using space = space_of<Backend>;

 public:
  /// For points and centres within `size`. Throws if an option is invalid.
  hough_transform(const Backend& backend, extent size, const hough_options& options = {})
      : backend_(backend),
        options_(validated(options)),
        marks_(backend, {size, options.strategy == hough_strategy::inverse ? 1 : 0}),
        votes_(backend, {size, planes_for(size)}),
        peaks_(backend, max_hough_peaks) {}

  /// Enqueues the search of each list. Peaks are the accumulator's local maxima, located by parabolas, the best first.
  /// Throws unless there is a list of peaks for each, with a capacity of at most `max_hough_peaks`.
  void operator()(checked<list_view<const edge_point, space>> points, checked<list_view<circle, space>> peaks) {
    require_equal("the number of lists of peaks", peaks.batch(), points.batch());
    require_between("the capacity for peaks", peaks.capacity(), 0, max_hough_peaks);
    for (int list = 0; list < points.batch(); ++list) {
      for (int first = options_.min_radius - 1; first < options_.max_radius; first += votes_.batch() - 2) {
        const auto planes = votes_.view().images(0, min(votes_.batch(), options_.max_radius + 2 - first));
        vote(points, first, planes, list);
        backend_.for_each_team(
            planes.height() * (planes.batch() - 2),
            detail::find_hough_peaks<space>{
                .votes = planes, .first_radius = first, .min_score = options_.min_score, .peaks = peaks_});
      }
      backend_.for_each_team(
          1, detail::list_hough_peaks<space>{.peaks = peaks_, .options = options_, .circles = peaks, .list = list});
    }
  }

  /// Enqueues the voting alone, into an accumulator of the caller's: pixel (x, y) of its image k gets the votes for
  /// that centre and the radius `first_radius` + k. Throws unless it has the transform's extent.
  void vote(checked<list_view<const edge_point, space>> points, int first_radius,
            checked<image_view<int, space>> accumulator, int list = 0) {
    require_between("the list's index", list, 0, points.batch() - 1);
    require_between("the first radius", first_radius, 1, max_circle_radius + 2 - accumulator.batch());
    require_size("the accumulator", accumulator, votes_.extent(), accumulator.batch());
    const detail::voters<space> voters{
        .points = points, .list = list, .first_radius = first_radius, .votes = accumulator};
    if (options_.strategy == hough_strategy::inverse) {
      saccade::fill(backend_, marks_, 0);
      backend_.for_each_team(1, detail::mark_voters<space>{voters, marks_});
      backend_.for_each_team(
          accumulator.height() * accumulator.batch(),
          detail::check_inversely<space>{.marks = marks_, .first_radius = first_radius, .votes = accumulator});
    } else {
      saccade::fill(backend_, accumulator, 0);
      backend_.for_each_team(accumulator.batch() * detail::vote_forward<space>::parts,
                             detail::vote_forward<space>{voters, options_.strategy == hough_strategy::gradient});
    }
  }

 private:
  int planes_for(extent size) const {
    const std::int64_t fitting =
        (options_.memory_budget > 0 ? options_.memory_budget : INT64_MAX) / max<std::int64_t>(size.area() * 4, 1);
    return static_cast<int>(clamp<std::int64_t>(fitting, 3, options_.max_radius - options_.min_radius + 3));
  }

  Backend backend_;
  hough_options options_;
  image<int, Backend> marks_;
  image<int, Backend> votes_;
  list<scored_rim, Backend> peaks_;
};

}  // namespace saccade
