// A detector's boxes jitter, and are missing while one object hides another. A recording can mend both.
#pragma once

#include "recording.hpp"

namespace examples {

struct tracked_box {
  std::int64_t frame;
  int id;
  sc::bounding_box<2> box;
  bool is_detected;
};

/// A box in every frame from each track's first detection to its last, in the light of them all, by frame and id.
inline std::vector<tracked_box> smoothed_boxes(std::vector<tracked_detection> linked,
                                               const sc::io::detections_by_frame<sc::io::scored_box>& frames,
                                               const sc::box_motion<2>& model) {
  const sc::kalman filter{model};
  std::ranges::sort(linked, {}, [](const tracked_detection& row) { return std::pair{row.id, row.frame}; });
  std::vector<tracked_box> boxes;
  std::vector<sc::box_motion<2>::estimate> estimates;
  for (const tracked_detection& row : linked) {
    const bool goes_on = !boxes.empty() && boxes.back().id == row.id;
    while (goes_on && boxes.back().frame + 1 < row.frame) {
      boxes.push_back({boxes.back().frame + 1, row.id, {}, false});
      estimates.push_back(filter.predict(estimates.back(), 1));
    }
    const sc::bounding_box<2> seen = frames.at(row.frame)[row.index].bounds();
    boxes.push_back({row.frame, row.id, {}, true});
    estimates.push_back(goes_on ? filter.correct(filter.predict(estimates.back(), 1), seen) : filter.start(seen));
  }
  for (std::size_t k = boxes.size(); k-- > 0;) {
    if (k + 1 < boxes.size() && boxes[k + 1].id == boxes[k].id)
      estimates[k] = filter.smooth(estimates[k], estimates[k + 1], 1);
    boxes[k].box = estimates[k].mean[0];
  }
  std::ranges::sort(boxes, {}, [](const tracked_box& row) { return std::pair{row.frame, row.id}; });
  return boxes;
}

}  // namespace examples
