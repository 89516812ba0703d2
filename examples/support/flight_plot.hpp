// Draws a flight, and the prediction of its catch closing in.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "saccade/flight/trajectory.hpp"
#include "svg.hpp"

namespace examples {

/// What one frame gave. Either position may be NaN, but `measured.time` is always set.
struct plotted_frame {
  saccade::observation measured;
  saccade::vec3 catch_point = saccade::missing_position();
};

namespace parts {

class flight_plot {
  using vec2 = saccade::vec2;
  using vec3 = saccade::vec3;

 public:
  flight_plot(const std::vector<plotted_frame>& frames, vec3 gravity, std::optional<saccade::plane> plane,
              std::optional<vec3> true_catch)
      : frames_(frames), plane_(plane), knows_truth_(true_catch && is_finite(*true_catch)) {
    std::vector<vec3> path;
    for (const auto& [measured, catch_point] : frames) {
      if (measured.present()) path.push_back(measured.position);
      if (is_finite(catch_point)) target_ = catch_point;
      if (measured.present() || is_finite(catch_point)) time_.include(measured.time);
    }
    if (knows_truth_) target_ = *true_catch;
    time_.widen(std::max(1.06 * time_.length(), 0.01));
    if (path.empty()) path.push_back(is_finite(target_) ? target_ : vec3{});
    start_ = path.front();
    up_ = direction_across({}, -gravity);
    ahead_ = direction_across(up_, path.back() - start_);
  }

  std::string draw() const { return svg::document({960, 730}, side_view() + plane_view() + errors() + legend()); }

 private:
  /// The unit vector nearest to `wanted` at a right angle to `normal`, or any such if there is no nearest.
  static vec3 direction_across(vec3 normal, vec3 wanted) {
    for (const vec3 candidate : {wanted, vec3{0, -1, 0}, vec3{0, 0, -1}}) {
      const vec3 rest = candidate - dot(candidate, normal) * normal;
      if (norm(rest) > 1e-6 * norm(candidate)) return normalised(rest);
    }
    return {1, 0, 0};
  }

  static std::string plane_style() { return svg::stroke("#777", 1.5) + svg::attribute("stroke-dasharray", "6 4"); }
  static std::string target_mark(vec2 place) { return svg::circle(place, 7, "none", svg::stroke("#d62728", 2)); }
  std::string target_name() const { return knows_truth_ ? "true catch" : "last prediction"; }
  std::string dot_at(vec2 place, double time) const {
    return svg::circle(place, 3.8, svg::colour(time_.part(time)), svg::stroke("white", 0.6));
  }

  /// A dot for each frame at `point_of(frame)`, joined by a faint line.
  std::string trail(const svg::chart& chart, auto point_of) const {
    std::vector<vec2> places;
    std::string dots;
    for (const plotted_frame& frame : frames_) {
      places.push_back(chart(point_of(frame)));
      dots += dot_at(places.back(), frame.measured.time);
    }
    if (dots.empty())
      return svg::text(chart.area.centre(), "nothing to show", "middle", svg::attribute("fill", "#888"));
    return svg::line(places, svg::stroke("#c4c4c4")) + dots;
  }

  std::string side_view() const {
    svg::chart chart{
        "The measured flight, from the side", {76, 42, 860, 270}, {"distance ahead (m)"}, {"height gained (m)"}};
    const auto flatten = [&](vec3 point) { return vec2{dot(point - start_, ahead_), dot(point - start_, up_)}; };
    const auto point_of = [&](const plotted_frame& frame) { return flatten(frame.measured.position); };
    for (const plotted_frame& frame : frames_) chart.include(point_of(frame));
    chart.include(flatten(target_));
    chart.equalise(0.1);
    std::string marks;
    if (plane_) {  // The line in which it cuts the flight's upright plane.
      const vec2 normal{dot(plane_->normal, ahead_), dot(plane_->normal, up_)};
      const vec2 nearest = (-plane_->height_of(start_) / dot(normal, normal)) * normal;
      const vec2 along = (chart.x.length() + chart.y.length()) * normalised(perpendicular(normal));
      marks = svg::line({chart(nearest - along), chart(nearest + along)}, plane_style());
    }
    return chart.draw(marks + trail(chart, point_of) + target_mark(chart(flatten(target_))));
  }

  /// As the thrower sees it. The first predictions can be wild, so the scale suits the nearest four fifths.
  std::string plane_view() const {
    const bool has_normal = plane_ && is_finite(normalised(plane_->normal));
    const vec3 normal = has_normal ? normalised(plane_->normal) : ahead_;
    const bool level = std::abs(dot(normal, up_)) > 0.9;
    const vec3 top = direction_across(normal, level ? ahead_ : up_);
    const vec3 right = (dot(normal, level ? -up_ : ahead_) < 0 ? -1.0 : 1.0) * cross(normal, top);
    const auto point_of = [&](const plotted_frame& frame) {
      return 1000 * vec2{dot(frame.catch_point - target_, right), dot(frame.catch_point - target_, top)};
    };
    std::vector<double> misses;
    for (const plotted_frame& frame : frames_) {
      if (is_finite(point_of(frame))) misses.push_back(norm(point_of(frame)));
    }
    std::ranges::sort(misses);
    const double reach = misses.empty() ? 0 : 4 * misses[misses.size() * 4 / 5];
    svg::chart chart{"Predicted catch points", {76, 402, 330, 240}, {"right (mm)"}, {level ? "ahead (mm)" : "up (mm)"}};
    chart.include({});
    for (const plotted_frame& frame : frames_) {
      if (norm(point_of(frame)) <= reach) chart.include(point_of(frame));
    }
    chart.equalise(1);
    const auto hidden = std::count_if(frames_.begin(), frames_.end(), [&](const plotted_frame& frame) {
      const vec2 point = point_of(frame);
      return std::abs(chart.x.part(point.x) - 0.5) > 0.5 || std::abs(chart.y.part(point.y) - 0.5) > 0.5;
    });
    if (hidden > 0) chart.title += " (" + std::to_string(hidden) + " off the chart)";
    return chart.draw(trail(chart, point_of) + (is_finite(target_) ? target_mark(chart({})) : ""));
  }

  std::string errors() const {
    svg::chart chart{
        "Their distance from the " + target_name(), {496, 402, 440, 240}, time_, {"distance (mm)", 0, 1, true}};
    const auto point_of = [&](const plotted_frame& frame) {
      const double millimetres = 1000 * norm(frame.catch_point - target_);
      // The last prediction's distance from itself says nothing, and a logarithmic axis needs a floor.
      const bool is_target = !knows_truth_ && millimetres == 0;
      return vec2{frame.measured.time, is_target ? saccade::missing : std::log10(std::max(millimetres, 0.01))};
    };
    for (const plotted_frame& frame : frames_) chart.y.include(point_of(frame).y);
    chart.y.widen(1.12 * chart.y.length());
    return chart.draw(trail(chart, point_of));
  }

  std::string legend() const {
    constexpr double y = 708;
    std::string out;
    for (int step = 0; step <= 6; ++step) out += dot_at({80.0 + 9 * step, y}, time_.least + time_.length() * step / 6);
    out += svg::text({146, y + 4}, "one frame each, early to late");
    if (is_finite(target_)) out += target_mark({360, y}) + svg::text({375, y + 4}, target_name());
    if (plane_) out += svg::line({{496, y}, {522, y}}, plane_style()) + svg::text({530, y + 4}, "catch plane");
    return out;
  }

  const std::vector<plotted_frame>& frames_;
  std::optional<saccade::plane> plane_;
  bool knows_truth_;
  vec3 target_ = saccade::missing_position();
  svg::axis time_{"time (s)"};
  vec3 start_{};
  vec3 up_{};
  vec3 ahead_{};
};

}  // namespace parts

/// An SVG document of the flight from the side, the predicted catch points in the plane, and their distance from the
/// true catch, or else from the last of them. Lengths are in metres, and whatever is missing is left out.
inline std::string plot_flight(const std::vector<plotted_frame>& frames, saccade::vec3 gravity,
                               std::optional<saccade::plane> plane, std::optional<saccade::vec3> true_catch) {
  return parts::flight_plot{frames, gravity, plane, true_catch}.draw();
}

}  // namespace examples
