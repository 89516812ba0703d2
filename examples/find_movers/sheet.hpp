// A picture of the candidates: for each, a raw frame around it beside its stack.
#pragma once

#include <stb_easy_font.h>

#include <iomanip>
#include <sstream>

#include "saccade/pipelines/sequence_search.hpp"
#include "support/statistics.hpp"

namespace examples {

namespace sc = saccade;

class candidate_sheet {
 public:
  static constexpr int stamp_side = sc::finding::stamp_side;

  explicit candidate_sheet(int candidates)
      : columns_(std::clamp(candidates, 1, candidates > 4 ? 4 : 2)),
        pixels_(sc::make_image<std::uint8_t>(
            sc::cpu_backend{},
            {gap + columns_ * card.width, gap + std::max((candidates + columns_ - 1) / columns_, 1) * card.height})) {
    fill({0, 0, pixels_.width(), pixels_.height()}, 255);
    if (candidates == 0) write({gap, gap}, "No movers were found.");
  }

  /// Draws the card with this index, from the frame with the index `shown`, in which the mover is at `centre`.
  void draw(int index, const sc::finding& found, int shown, sc::image_view<const float, sc::host_space> frame,
            sc::vec2 centre) {
    const sc::mover& source = found.mover;
    const sc::pixel_index corner{gap + index % columns_ * card.width, gap + index / columns_ * card.height};
    const sc::pixel_index first{static_cast<int>(std::lround(centre.x)) - stamp_side / 2,
                                static_cast<int>(std::lround(centre.y)) - stamp_side / 2};
    draw_panel(corner, "frame " + std::to_string(shown), [&](int x, int y) {
      const sc::pixel_index pixel = first + sc::pixel_index{x, y};
      return frame.extent().contains(pixel.x, pixel.y) ? frame(pixel.x, pixel.y) : sc::missing;
    });
    draw_panel(corner + sc::pixel_index{panel + gap / 4, 0}, "stack of " + std::to_string(source.observations),
               sc::host_view(found.stamp.data(), {stamp_side, stamp_side}));

    std::ostringstream caption;
    caption << std::fixed << std::setprecision(1) << '#' << index + 1 << "  (" << source.position.x << ", "
            << source.position.y << ")  SNR " << source.snr;
    write(corner + sc::pixel_index{0, line + panel + gap / 4}, caption.str());
  }

  const sc::image<std::uint8_t>& pixels() const { return pixels_; }

 private:
  static constexpr int zoom = 6;
  static constexpr int text_zoom = 2;
  static constexpr int line = 12 * text_zoom;
  static constexpr int gap = 20;
  static constexpr int panel = zoom * stamp_side;
  static constexpr sc::extent card{2 * panel + gap + gap / 4, panel + 2 * line + gap};

  void fill(sc::rectangle area, std::uint8_t grey) {
    area = intersection(area, {0, 0, pixels_.width(), pixels_.height()});
    for (int y = area.y; y < area.y + area.height; ++y) std::fill_n(&pixels_(area.x, y), area.width, grey);
  }

  void write(sc::pixel_index corner, std::string text) {
    struct vertex {
      float x, y, z;
      std::uint32_t colour;
    };
    std::vector<std::array<vertex, 4>> quads(16 * text.size());
    const auto bytes = static_cast<int>(quads.size() * sizeof quads[0]);
    quads.resize(static_cast<std::size_t>(stb_easy_font_print(0, 0, text.data(), nullptr, quads.data(), bytes)));
    for (const auto& quad : quads) {
      const sc::pixel_index from = text_zoom * sc::vec2f{quad[0].x, quad[0].y}.as<int>();
      const sc::pixel_index to = text_zoom * sc::vec2f{quad[2].x, quad[2].y}.as<int>();
      fill({corner.x + from.x, corner.y + from.y, to.x - from.x, to.y - from.y}, 0);
    }
  }

  /// Black is two deviations below the panel's median, and white eight above it. What is missing is black.
  void draw_panel(sc::pixel_index corner, const std::string& title, const auto& value) {
    std::vector<double> values;
    for (int k = 0; k < stamp_side * stamp_side; ++k) {
      if (const double each = value(k % stamp_side, k / stamp_side); std::isfinite(each)) values.push_back(each);
    }
    const double median = saccade::quantile(values, 0.5);
    const double deviation = median - saccade::quantile(values, 0.16);
    write(corner, title);
    for (int y = 0; y < stamp_side; ++y) {
      for (int x = 0; x < stamp_side; ++x) {
        const double share = ((value(x, y) - median) / deviation + 2) / 10;
        const auto grey = static_cast<std::uint8_t>(share > 0 ? 255 * std::min(share, 1.0) : 0);
        fill({corner.x + zoom * x, corner.y + line + zoom * y, zoom, zoom}, grey);
      }
    }
  }

  int columns_;
  sc::image<std::uint8_t> pixels_;
};

}  // namespace examples
