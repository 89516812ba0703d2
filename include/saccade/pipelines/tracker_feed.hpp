// The ball tracker as a camera loop uses it: images in pinned memory go in, and reports come out in host memory.
#pragma once

#include <functional>
#include <list>

#include "saccade/pipelines/ball_tracker.hpp"

namespace saccade {

/// The task that reads a pair's stamp, and `bytes` of its pixels, straight from pinned memory.
template <class Stamp>
struct pull_pair {
  static constexpr int team_size = 64;  // Small, so that many processors have reads under way.
  struct alignas(16) chunk {
    array<std::uint8_t, 16> bytes;
  };
  const std::uint8_t* source;
  std::uint8_t* target;
  std::int64_t bytes;
  const Stamp* stamp;
  Stamp* stamp_target;

  int teams() const { return 1 + static_cast<int>(divide_up<std::int64_t>(bytes / 16, team_size)); }

  /// The first team takes the stamp, and what fills no chunk.
  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    if (index == 0) {
      if (team.leads()) *stamp_target = *stamp;
      for (const int k : team.share(static_cast<int>(bytes % 16))) target[bytes - 1 - k] = source[bytes - 1 - k];
      return;
    }
    for (const int k : team.share(team_size)) {
      const std::int64_t place = std::int64_t{index - 1} * team_size + k;
      if (place < bytes / 16) reinterpret_cast<chunk*>(target)[place] = reinterpret_cast<const chunk*>(source)[place];
    }
  }
};

/// Keeps up to `depth` pairs in flight, each as one graph, so that large images arrive during the work on earlier ones.
/// `Stamp` is `double`, the time, for whole frames, and `crop_placement` for ready-made crops. The tracker must outlive
/// it, and it must be made anew after its database's `reserve`.
template <class Stamp, backend Backend, grey_pixel Pixel = std::uint8_t>
class tracker_feed {
  using space = space_of<Backend>;
  static constexpr bool is_on_host = std::same_as<space, host_space>;

 public:
  /// Throws unless the depth is from 1 to 16. Images of a size that the tracker refuses throw here or in `submit`.
  template <class Finder, class Planner>
  tracker_feed(ball_tracker<Backend, Pixel, Finder, Planner>& tracker, extent size, int depth = 1)
      : backend_(tracker.backend()) {
    require_between("the depth", depth, 1, 16);
    for (int k = 0; k < depth; ++k) free_.emplace_back(tracker, size, depth > 1);
  }
  tracker_feed(tracker_feed&&) noexcept = default;
  tracker_feed& operator=(tracker_feed&&) = delete;

  /// Waits for the pairs in flight.
  ~tracker_feed() {
    try {
      while (in_flight() > 0) collect();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the backend's next call reports it.
    }
  }

  int in_flight() const { return static_cast<int>(busy_.size()); }
  bool full() const { return free_.empty(); }

  /// Where the cameras put the next pair. Throws if the feed is full.
  image_view<Pixel, host_space> images() { return next().captured; }

  /// Starts the work on the pair in `images()`. Throws if the feed is full.
  void submit(const Stamp& stamp) {
    slot& pair = next();
    *pair.given.data() = stamp;
    if (!is_on_host && !pair.is_pulled) {
      saccade::copy(pair.lane, pair.captured, pair.pixels);
      backend_.wait_for(pair.lane);
    }
    pair.graph.replay();
    pair.lane.wait_for(backend_);
    busy_.splice(busy_.end(), free_, free_.begin());
  }

  /// Waits for the oldest pair in flight, and returns its report. Throws if there is none.
  ball_report collect() {
    require_at_least("the number of pairs in flight", in_flight(), 1);
    busy_.front().lane.synchronize();
    if constexpr (!is_on_host) backend_.overflows().report();
    free_.splice(free_.end(), busy_, busy_.begin());
    return *free_.back().report.data();
  }

  /// `submit`, and then `collect`. Throws if another pair is in flight.
  ball_report track(const Stamp& stamp) {
    require_equal("the number of pairs in flight", in_flight(), 0);
    submit(stamp);
    return collect();
  }

 private:
  /// Kernels read and write pinned memory themselves where they can: a copy engine takes longer to start, and is slow
  /// to read what is still in the CPU's caches. It serves only for large images that can arrive during other work.
  struct slot {
    bool is_pulled;
    Backend lane;
    image<Pixel> captured;
    image<Pixel, Backend> pixels;
    buffer<Stamp, cpu_backend> given;
    parameter<Stamp, Backend> stamp;
    buffer<ball_report, cpu_backend> report;
    decltype(lane.capture(std::function<void()>{})) graph;

    slot(auto& tracker, extent size, bool overlaps)
        : is_pulled(!is_on_host && (!overlaps || size.area() <= 512 * 512)),
          lane(overlaps ? tracker.backend().fork() : tracker.backend()),
          captured(make_pinned_image<Pixel>(lane, size, 2)),
          pixels(lane, {size, is_on_host ? 0 : 2}),
          given(make_pinned_buffer<Stamp>(lane, 1)),
          stamp(lane, Stamp{}),
          report(make_pinned_buffer<ball_report>(lane, 1)),
          graph(tracker.backend().capture(std::function<void()>{[this, &tracker] { enqueue(tracker); }})) {}
    slot(const slot&) = delete;
    slot& operator=(const slot&) = delete;

    void enqueue(auto& tracker) {
      const pull_pair<Stamp> pull{
          .source = reinterpret_cast<const std::uint8_t*>(lane.address_of_pinned(captured.data())),
          .target = reinterpret_cast<std::uint8_t*>(pixels.data()),
          .bytes = is_pulled ? 2 * captured.extent().area() * std::int64_t{sizeof(Pixel)} : 0,
          .stamp = lane.address_of_pinned(given.data()),
          .stamp_target = stamp.data()};
      tracker.backend().for_each_team(pull.teams(), pull);
      if constexpr (is_on_host) {
        tracker(captured, stamp, report);
      } else {
        tracker(pixels, stamp, span<ball_report, space>{lane.address_of_pinned(report.data()), 1});
      }
    }
  };

  slot& next() {
    if (full()) reject("the feed", "full", "one with room: collect a report first");
    return free_.front();
  }

  Backend backend_;
  std::list<slot> free_;
  std::list<slot> busy_;
};

}  // namespace saccade
