// What `mover_search` gives a method of searching, and what it asks of one.
#pragma once

#include <algorithm>
#include <memory>

#include "saccade/core/list.hpp"
#include "saccade/pipelines/mover_search_options.hpp"
#include "saccade/tbd/fusion.hpp"
#include "saccade/tbd/search_paths.hpp"
#include "saccade/tbd/vetting.hpp"

namespace saccade {

/// What is known before any frame comes.
struct search_plan {
  extent size;  ///< Of the prepared frames.
  std::vector<double> times;
  mover_search_options options;  ///< Their `method` means nothing here.

  int frames() const { return static_cast<int>(times.size()); }
  std::int64_t frame_bytes() const { return std::int64_t{sizeof(evidence_sample)} * size.area() * frames(); }
  bool exceeds_budget() const { return options.memory_budget > 0 && frame_bytes() > options.memory_budget; }

  /// Throws if all frames have one time.
  double duration() const {
    for (const double time : times) require_finite("a time", time);
    const double span = effective_duration(times);
    require_positive("the spread of the times", span);
    return span;
  }

  /// The velocities for straight tracks.
  velocity_grid_options grid() const {
    return {.max_speed = options.max_speed,
            .psf_sigma = options.preparation.psf_sigma,
            .duration = duration(),
            .loss_db = options.loss_db};
  }

  /// For each cell of a search over so many pixels and velocities.
  double false_alarm_rate(extent pixels, std::size_t velocities) const {
    constexpr double in_a_search = 0.05;
    return options.false_alarm_rate != 0
               ? options.false_alarm_rate
               : in_a_search / (static_cast<double>(pixels.area()) * static_cast<double>(velocities));
  }

  /// For a filter, which goes through the frames in order and keeps a plane for each velocity. Throws if it cannot.
  void require_filter(std::size_t velocities) const {
    if (!std::ranges::is_sorted(times))
      reject("the order of the times", "not rising", "rising, for every method but the stack");
    const std::int64_t state_bytes = 8 * size.area() * static_cast<std::int64_t>(velocities);
    if (options.memory_budget > 0)
      require_at_least("memory_budget", options.memory_budget, state_bytes + frame_bytes());
  }
};

template <class Space>
struct prepared_frames {
  timed_evidence<Space> input;
  image_view<float, Space> weights;        ///< The input's. A method may change them, and then restores them.
  const_evidence_view<host_space> pinned;  ///< The same frames as the host sees them, if they exceed the budget.
};

/// Turns prepared frames into movers. To add a method, derive from this, and write a function
/// `make_method(backend, plan, your_tag)` beside a tag type, which then goes into `basic_mover_search_options`.
template <backend Backend>
class mover_method {
 public:
  using space = space_of<Backend>;
  /// Replaces a shard's best velocities with those of all shards.
  using merger = std::function<void(image_view<best_velocity, space>)>;

  virtual ~mover_method() = default;

  /// Enqueues the search. `movers` gets them best first, with their positions at the middle time.
  virtual void search(const prepared_frames<space>& frames, const merger& merge, list_view<mover, space> movers) = 0;
  virtual const std::vector<vec2>& velocities() const = 0;
  /// As for `mover_search`.
  virtual int pieces() const { return 1; }
  virtual bool is_exhaustive() const { return true; }
  virtual image_view<const vec2, space> paths() const { return {}; }
};

}  // namespace saccade
