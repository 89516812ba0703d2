// Just enough SVG for charts. Places are in pixels from the top left, and numbers do not depend on the locale.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <string>
#include <vector>

#include "saccade/core/shape.hpp"

namespace examples::svg {

using saccade::vec2;

inline std::string number(double value, int digits = 5) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), value + 0.0, std::chars_format::general, digits).ptr};
}

inline std::string attribute(const std::string& name, const std::string& value) {
  return ' ' + name + "=\"" + value + '"';
}
inline std::string attribute(const std::string& name, double value) { return attribute(name, number(value)); }

inline std::string stroke(const std::string& colour, double width = 1) {
  return attribute("stroke", colour) + attribute("stroke-width", width);
}

/// The attributes that place a rectangle.
inline std::string placed(saccade::rectangle area) {
  return attribute("x", area.x) + attribute("y", area.y) + attribute("width", area.width) +
         attribute("height", area.height);
}

/// `words` must hold no markup.
inline std::string text(vec2 place, const std::string& words, const char* anchor = "start",
                        const std::string& style = "") {
  return "<text" + attribute("x", place.x) + attribute("y", place.y) + attribute("text-anchor", anchor) + style + '>' +
         words + "</text>\n";
}

/// Nothing, if the centre is not finite.
inline std::string circle(vec2 centre, double radius, const std::string& fill, const std::string& style = "") {
  if (!is_finite(centre)) return {};
  return "<circle" + attribute("cx", centre.x) + attribute("cy", centre.y) + attribute("r", radius) +
         attribute("fill", fill) + style + "/>\n";
}

/// A line through those of the points that are finite.
inline std::string line(const std::vector<vec2>& points, const std::string& style) {
  std::string list;
  for (const vec2 point : points) {
    if (is_finite(point)) list += number(point.x) + ',' + number(point.y) + ' ';
  }
  return "<polyline" + attribute("points", list) + attribute("fill", "none") + style + "/>\n";
}

inline std::string document(saccade::extent size, const std::string& content) {
  return "<svg xmlns=\"http://www.w3.org/2000/svg\"" + attribute("width", size.width) +
         attribute("height", size.height) +
         attribute("viewBox", "0 0 " + number(size.width) + ' ' + number(size.height)) +
         " font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\" fill=\"#333\">\n"
         "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n" +
         content + "</svg>\n";
}

/// The colour of the viridis scale, without its palest end, at `part` from 0 to 1.
inline std::string colour(double part) {
  constexpr saccade::vec3 stops[] = {{68, 1, 84}, {62, 74, 137}, {38, 130, 142}, {53, 183, 121}, {181, 222, 43}};
  const double place = 4 * (part > 0 ? std::min(part, 1.0) : 0);
  const int stop = std::min(static_cast<int>(place), 3);
  const auto mixed = (stops[stop] + (place - stop) * (stops[stop + 1] - stops[stop])).as<int>();
  return "rgb(" + number(mixed.x) + ',' + number(mixed.y) + ',' + number(mixed.z) + ')';
}

/// A range of values. A logarithmic axis holds their decimal logarithms.
struct axis {
  std::string label;
  double least = saccade::infinity;
  double most = -saccade::infinity;
  bool logarithmic = false;

  void include(double value) {
    if (!std::isfinite(value)) return;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  /// Grows about its middle, or about 0 if it is empty, to be at least so long.
  void widen(double wanted) {
    if (least > most) include(0);
    const double margin = std::max(wanted - length(), 0.0) / 2;
    least -= margin;
    most += margin;
  }
  double length() const { return most - least; }
  double part(double value) const { return (value - least) / length(); }

  /// At most `count` + 1 values: multiples of 1, 2 or 5 times a power of ten.
  std::vector<double> ticks(int count) const {
    const double rough = std::max(length() / count, logarithmic ? 1.0 : 0.0);
    const double power = std::pow(10, std::floor(std::log10(rough)));
    double step = 10 * power;
    for (const double multiple : {5, 2, 1}) step = rough <= multiple * power ? multiple * power : step;
    std::vector<double> values;
    for (int index = 0; index <= count; ++index) {
      const double value = (std::ceil(least / step) + index) * step;
      if (value <= most) values.push_back(value);
    }
    return values;
  }
  std::string name_of(double tick) const { return number(logarithmic ? std::pow(10, tick) : tick, 6); }
};

/// Two axes in a rectangle of the page.
struct chart {
  std::string title;
  saccade::rectangle area;
  axis x;
  axis y;

  void include(vec2 point) {
    x.include(point.x);
    y.include(point.y);
  }
  /// Adds a margin, and gives both axes one scale, at which the height spans at least `least_height`.
  void equalise(double least_height) {
    const double scale =
        1.15 * std::max({x.length() / area.width, y.length() / area.height, least_height / area.height});
    x.widen(scale * area.width);
    y.widen(scale * area.height);
  }
  /// The place of a point on the page.
  vec2 operator()(vec2 point) const {
    return {area.x + x.part(point.x) * area.width, area.y + (1 - y.part(point.y)) * area.height};
  }

  /// The grid and the labels, with `marks` clipped to the area.
  std::string draw(const std::string& marks) const {
    const vec2 middle = area.centre();
    std::string out = text({area.x + 0.0, area.y - 11.0}, title, "start", R"( font-size="15" font-weight="bold")");
    for (const double tick : x.ticks(area.width / 45)) {
      out += line({(*this)({tick, y.least}), (*this)({tick, y.most})}, stroke("#e8e8e8"));
      out += text((*this)({tick, y.least}) + vec2{0, 18}, x.name_of(tick), "middle");
    }
    for (const double tick : y.ticks(area.height / 32)) {
      out += line({(*this)({x.least, tick}), (*this)({x.most, tick})}, stroke("#e8e8e8"));
      out += text((*this)({x.least, tick}) + vec2{-7, 4}, y.name_of(tick), "end");
    }
    out += text({middle.x, area.y + area.height + 38.0}, x.label, "middle");
    out += text({-middle.y, area.x - 48.0}, y.label, "middle", attribute("transform", "rotate(-90)"));
    const std::string name = "area-" + number(area.x) + '-' + number(area.y);
    out += "<clipPath" + attribute("id", name) + "><rect" + placed(area) + "/></clipPath>\n";
    out += "<g" + attribute("clip-path", "url(#" + name + ')') + ">\n" + marks + "</g>\n";
    return out + "<rect" + placed(area) + attribute("fill", "none") + stroke("#999") + "/>\n";
  }
};

}  // namespace examples::svg
