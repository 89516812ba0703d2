// Ellipses as labels: reading them, and scoring what was found against them.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

#include "saccade/shapes/ellipse.hpp"

inline bool is_within(const saccade::ellipse& shape, saccade::vec2 point, saccade::vec2 axis) {
  return saccade::square(dot(point - shape.centre, axis) / shape.a) +
             saccade::square(cross(axis, point - shape.centre) / shape.b) <
         1;
}

/// The intersection over the union, counted on a grid over the first.
inline double overlap_of(const saccade::ellipse& one, const saccade::ellipse& other) {
  if (norm(one.centre - other.centre) > std::max(one.a, one.b)) return 0;
  constexpr int side = 50;
  const saccade::vec2 own_axis = one.axis();
  const saccade::vec2 other_axis = other.axis();
  double own = 0;
  double both = 0;
  for (int k = 0; k < 4 * side * side; ++k) {
    const saccade::vec2 place =
        (saccade::pixel_index{k % (2 * side), k / (2 * side)}.as<double>() + saccade::vec2{0.5 - side, 0.5 - side}) /
        side;
    if (norm(place) > 1) continue;
    own += 1;
    both += is_within(other, one.centre + one.a * place.x * own_axis + one.b * place.y * perpendicular(own_axis),
                      other_axis)
                ? 1
                : 0;
  }
  return both / (own * (1 + other.a * other.b / (one.a * one.b)) - both);
}

/// Matches finds to labels greedily, one to one, at an overlap of 0.8.
struct match_tally {
  double hits = 0;
  double total = 0;

  void add(const std::vector<saccade::ellipse>& found, std::vector<saccade::ellipse> labels) {
    total += static_cast<double>(found.size() + labels.size());
    for (const saccade::ellipse& own : found) {
      std::vector<double> overlaps(labels.size());
      std::ranges::transform(labels, overlaps.begin(), [&](const auto& label) { return overlap_of(own, label); });
      const auto best = std::ranges::max_element(overlaps);
      if (best == overlaps.end() || *best < 0.8) continue;
      labels.erase(labels.begin() + (best - overlaps.begin()));
      ++hits;
    }
  }
  double f() const { return total == 0 ? 1 : 2 * hits / total; }
};

struct labelled_board {
  std::filesystem::path image;
  std::vector<saccade::ellipse> labels;
};

/// The boards' labels count from the corner of the first pixel.
inline std::vector<labelled_board> boards_in(const std::filesystem::path& folder) {
  std::vector<labelled_board> boards;
  for (std::filesystem::path path : std::filesystem::directory_iterator{folder}) {
    if (path.extension() != ".txt") continue;
    std::ifstream table{path};
    labelled_board& board = boards.emplace_back(labelled_board{path.replace_extension(".png"), {}});
    char comma = 0;
    for (saccade::ellipse label; table >> label.centre.x >> comma >> label.centre.y >> comma >> label.a >> comma >>
                                 label.b >> comma >> label.angle;) {
      label.centre = label.centre - saccade::vec2{0.5, 0.5};
      board.labels.push_back(label);
    }
  }
  return boards;
}
