// What the programs for circles and for ellipses do alike: their flags, the search of a file, and the overlay.
#pragma once

#include "saccade/shapes/ellipse.hpp"
#include "support/picture_files.hpp"

namespace examples {

template <template <class, class> class Detector, class Options, class Shape>
class rim_program {
 public:
  void add_flags(CLI::App& flags) {
    files_.add_flags(flags, "A PNG with what was found drawn in");
    add_numbers(flags, "--radius", radius_, 2, ':', "MIN:MAX, in pixels")->required();
    flags.add_option("--min-score", options_.min_score, "The least share of a rim that must show, from 0 to 1");
    flags.add_option("--min-slope", options_.min_slope, "Of an edge, in grey levels a pixel")->capture_default_str();
    flags.add_option("--seed", options_.seed, "Of the random numbers")->check(CLI::NonNegativeNumber);
  }

 protected:
  Options& options() { return options_; }

  /// Reads the image, searches it, and draws as_ellipse(shape) of each find over it if that was asked for.
  std::vector<Shape> find(const auto& backend, const auto& as_ellipse) {
    options_.min_radius = radius_[0];
    options_.max_radius = radius_[1];
    const saccade::io::frame picture = files_.read();
    const saccade::grey_scale scale = options_.scale = files_.depth().scale;
    const std::vector<Shape> shapes = [&] {
      if (picture.channels.batch() == 3) return search(backend, picture.in_colour(scale));
      return files_.depth().is_finer_than_8_bits ? search(backend, picture.grey())
                                                 : search(backend, picture.grey(scale));
    }();
    if (!files_.output().empty()) {
      auto overlay = picture.in_colour(scale);
      for (const Shape& shape : shapes) draw(as_ellipse(shape), overlay);
      saccade::io::write_png(files_.output(), overlay);
    }
    std::cerr << files_.notes();
    return shapes;
  }

 private:
  template <class Backend, class Pixel>
  std::vector<Shape> search(const Backend& backend, const saccade::image<Pixel>& pixels) const {
    const auto frame = saccade::upload(backend, pixels);
    Detector<Backend, Pixel> detect{backend, frame.shape(), options_};
    auto list = saccade::make_list<Shape>(backend, detect.capacity());
    detect(frame, list);
    if (detect.statistics().to_host()[0].overflowed) {
      throw saccade::io::file_error(
          files_.input(), "has more candidates than there is room for, so some would be lost: raise --min-slope");
    }
    return list.to_host();
  }

  /// The rim and its centre, from red for a poor score to green for a perfect one.
  static void draw(const saccade::ellipse& shape, saccade::image<saccade::colour<std::uint8_t>>& picture) {
    const auto channel = [](double share) { return static_cast<std::uint8_t>(255 * std::clamp(share, 0.0, 1.0)); };
    const auto dot = [&](saccade::vec2 place) {
      const auto x = static_cast<int>(std::lround(place.x));
      const auto y = static_cast<int>(std::lround(place.y));
      if (picture.extent().contains(x, y))
        picture(x, y) = {channel(3 - 3 * shape.score), channel(3 * shape.score - 1), 0};
    };
    for (int step = 0; step < 2 * saccade::pi * shape.a; ++step) dot(shape.point_at(step / shape.a));
    for (const double step : {-2, -1, 0, 1, 2}) {
      dot(shape.centre + saccade::vec2{step, 0});
      dot(shape.centre + saccade::vec2{0, step});
    }
  }

  picture_files files_;
  std::vector<double> radius_;
  Options options_;
};

}  // namespace examples
