// Links all the detections of a recording.
#pragma once

#include <algorithm>

#include "saccade/io/detections.hpp"
#include "saccade/tracking/multi_tracker.hpp"

namespace examples {

namespace sc = saccade;

/// A detection that belongs to a track.
struct tracked_detection {
  std::int64_t frame;
  int id;
  std::size_t index;  ///< Among its frame's.

  auto operator<=>(const tracked_detection&) const = default;
};

/// Returns them by frame and id. A frame's number is its time, and one that is not there is a frame without detections.
/// measure(detection) gives the model's measurement.
template <class Backend, class Detection, class Model, class Cost>
std::vector<tracked_detection> link_recording(const Backend& backend,
                                              const sc::io::detections_by_frame<Detection>& frames, const auto& measure,
                                              const Model& model, const sc::multi_tracker_options& options,
                                              const Cost& cost) {
  // A live track has had a detection in one of the latest frames, so there are no more tracks than those.
  std::int64_t most = 1;
  std::int64_t recent = 0;
  auto oldest = frames.begin();
  for (const auto& [frame, detections] : frames) {
    for (; oldest->first < frame - options.max_misses; ++oldest) recent -= std::ssize(oldest->second);
    most = std::max(most, recent += std::ssize(detections));
  }
  sc::require_between("the number of detections that are tracked at once", most, 1, 1 << 26);
  const auto capacity = static_cast<int>(most);
  sc::multi_tracker track{backend, capacity, model, options, cost};
  auto seen = sc::make_list<typename Model::measurement>(backend, capacity);
  auto tracks = sc::make_list<typename decltype(track)::track>(backend, 0);
  auto links = sc::make_list<sc::track_link>(
      backend, static_cast<int>(std::min<std::int64_t>(most * options.min_hits, 1 << 30)));

  std::vector<std::int64_t> numbers;
  std::vector<tracked_detection> rows;
  const auto take = [&](std::int64_t frame, const std::vector<Detection>& detections) {
    std::vector<typename Model::measurement> measurements(detections.size());
    std::ranges::transform(detections, measurements.begin(), measure);
    seen.upload(measurements);
    track(seen, sc::time_list<sc::space_of<Backend>>{static_cast<double>(frame)}.as_certain(), tracks, links);
    numbers.push_back(frame);
    for (const sc::track_link& link : links.to_host())
      rows.push_back(
          {numbers[static_cast<std::size_t>(link.frame)], link.id, static_cast<std::size_t>(link.detection)});
  };
  for (const auto& [frame, detections] : frames) {
    for (int gap = 0; gap <= options.max_misses && !numbers.empty() && numbers.back() + 1 < frame; ++gap)
      take(numbers.back() + 1, {});
    take(frame, detections);
  }
  std::ranges::sort(rows);
  return rows;
}

}  // namespace examples
