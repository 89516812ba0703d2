// Tracks as coloured lines.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "saccade/core/colour.hpp"
#include "saccade/core/image.hpp"
#include "saccade/primitives/quantiles.hpp"

namespace examples {

namespace sc = saccade;

class track_picture {
  using pixel = sc::colour<std::uint8_t>;

 public:
  /// Over a frame, whose range is stretched to the darker half of the grey levels. A small one is enlarged.
  explicit track_picture(const sc::image<float>& frame)
      : scale_(std::max(side / std::max(frame.width(), frame.height()), 1)),
        origin_{-0.5, -0.5},
        pixels_(sc::cpu_backend{},
                {{static_cast<int>(scale_) * frame.width(), static_cast<int>(scale_) * frame.height()}}) {
    const std::vector<double> values(frame.data(), frame.data() + frame.extent().area());
    const double black = sc::quantile(values, 0.001);
    const double range = sc::quantile(values, 0.999) - black;
    for (int y = 0; y < pixels_.height(); ++y) {
      for (int x = 0; x < pixels_.width(); ++x) {
        const double share = (frame(x / static_cast<int>(scale_), y / static_cast<int>(scale_)) - black) / range;
        const auto grey = static_cast<std::uint8_t>(140 * std::min(std::max(0.0, share), 1.0));
        pixels_(x, y) = {grey, grey, grey};
      }
    }
  }

  /// Over a frame in colour, as it is.
  explicit track_picture(sc::image<pixel> frame) : scale_(1), origin_{-0.5, -0.5}, pixels_(std::move(frame)) {}

  /// On black, from one corner of all the points to the other.
  track_picture(sc::vec2 least, sc::vec2 most)
      : scale_((side - 2 * margin) / std::max({most.x - least.x, most.y - least.y, 1e-30})),
        origin_(least - sc::vec2{margin, margin} / scale_),
        pixels_(sc::cpu_backend{}, {{2 * margin + static_cast<int>(scale_ * (most.x - least.x)),
                                     2 * margin + static_cast<int>(scale_ * (most.y - least.y))}}) {}

  /// Joins the point to its track's last.
  void add(int id, sc::vec2 point) {
    const sc::vec2 to = scale_ * (point - origin_);
    const sc::vec2 from = std::exchange(latest_.try_emplace(id, to).first->second, to);
    const int steps = static_cast<int>(std::fmin(norm(to - from), 1e4)) + 1;
    for (int step = 0; step <= steps; ++step) mark(id, from + 1.0 * step / steps * (to - from));
  }

  /// The track's next point is joined to nothing.
  void lift(int id) { latest_.erase(id); }

  void add_ring(int id, sc::vec2 centre, double radius) {
    const int steps = static_cast<int>(std::fmin(8 * scale_ * radius, 1e4)) + 8;
    for (int step = 0; step < steps; ++step) {
      const double angle = 2 * sc::pi * step / steps;
      mark(id, scale_ * (centre + radius * sc::vec2{std::cos(angle), std::sin(angle)} - origin_));
    }
  }

  const sc::image<pixel>& pixels() const { return pixels_; }

 private:
  static constexpr int side = 1400;
  static constexpr int margin = 10;

  void mark(int id, sc::vec2 point) {
    const auto channel = [&](int third) {
      return static_cast<std::uint8_t>(165 + 90 * std::cos(sc::golden_angle * id + 2 * sc::pi / 3 * third));
    };
    if (point.x >= 0 && point.y >= 0 && point.x < pixels_.width() && point.y < pixels_.height())
      pixels_(static_cast<int>(point.x), static_cast<int>(point.y)) = {channel(0), channel(1), channel(2)};
  }

  double scale_;
  sc::vec2 origin_;
  sc::image<pixel> pixels_;
  std::unordered_map<int, sc::vec2> latest_;
};

}  // namespace examples
