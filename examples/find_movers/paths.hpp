// What is kept of a mover once its search is over, and where it is in each frame.
#pragma once

#include "saccade/tbd/mover.hpp"
#include "support/program.hpp"

namespace examples {

namespace sc = saccade;

struct finding {
  sc::mover mover;
  std::vector<sc::vec2> path{};  ///< Empty if the method knows only straight lines.
  std::vector<float> stamp{};    ///< Empty unless it may be drawn.
  int shown_frame = 0;

  sc::vec2 position(const std::vector<double>& times, int frame) const {
    const auto index = static_cast<std::size_t>(frame);
    return path.empty() ? mover.position_at(times[index]) : path[index];
  }
};

/// Movers count from 1.
inline std::string paths_as_csv(const std::vector<finding>& found, const std::vector<double>& times) {
  std::string text = "mover,t,x,y\n";
  double number = 0;
  for (const finding& each : found) {
    ++number;
    for (int frame = 0; frame < std::ssize(times); ++frame) {
      const sc::vec2 point = each.position(times, frame);
      if (is_finite(point)) text += csv_row({number, times[static_cast<std::size_t>(frame)], point.x, point.y});
    }
  }
  return text;
}

}  // namespace examples
