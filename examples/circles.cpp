// The circles of an image file.
#include <span>

#include "saccade/circles/circle_detector.hpp"
#include "support/picture_files.hpp"

namespace sc = saccade;

namespace {

/// The image with each circle and its centre drawn in, from red for a poor score to green for a perfect one.
auto overlay(const sc::image<std::uint8_t>& grey, const std::vector<sc::circle>& circles) {
  auto picture = sc::make_image<sc::colour<std::uint8_t>>(sc::cpu_backend{}, grey.extent());
  std::ranges::transform(std::span{grey.data(), static_cast<std::size_t>(grey.extent().area())}, picture.data(),
                         [](std::uint8_t level) { return sc::colour<std::uint8_t>{level, level, level}; });
  for (const sc::circle& circle : circles) {
    const auto channel = [](double share) { return static_cast<std::uint8_t>(255 * std::clamp(share, 0.0, 1.0)); };
    const auto dot = [&](sc::vec2 offset) {
      const auto x = static_cast<int>(std::lround(circle.centre.x + offset.x));
      const auto y = static_cast<int>(std::lround(circle.centre.y + offset.y));
      if (grey.extent().contains(x, y))
        picture(x, y) = {channel(3 - 3 * circle.score), channel(3 * circle.score - 1), 0};
    };
    for (int step = 0; step < 2 * sc::pi * circle.radius; ++step) {
      dot(circle.radius * sc::vec2{std::cos(step / circle.radius), std::sin(step / circle.radius)});
    }
    for (const double step : {-2, -1, 0, 1, 2}) {
      dot({step, 0});
      dot({0, step});
    }
  }
  return picture;
}

class circles_program {
 public:
  static constexpr const char* description = "Lists the circles of an image as x,y,radius,score, the best first.";

  void add_flags(CLI::App& flags) {
    files_.add_flags(flags, "A PNG with the circles drawn in");
    examples::add_numbers(flags, "--radius", radius_, 2, ':', "MIN:MAX, in pixels")->required();
    examples::add_circle_method(flags, "--method", options_.method);
    flags.add_option("--min-score", options_.min_score, "The least share of a rim that must show, from 0 to 1");
    flags.add_option("--min-slope", options_.min_slope, "Of an edge, in grey levels a pixel")->capture_default_str();
    flags.add_option("--seed", options_.seed, "RANSAC's")->check(CLI::NonNegativeNumber);
  }

  void run(const auto& backend) {
    options_.min_radius = radius_[0];
    options_.max_radius = radius_[1];
    const sc::io::frame picture = files_.read();
    options_.scale = files_.depth().scale;
    const auto grey = picture.grey(files_.depth().scale);
    const auto circles = files_.depth().is_finer_than_8_bits ? search(backend, picture.grey()) : search(backend, grey);

    if (!files_.output().empty()) sc::io::write_png(files_.output(), overlay(grey, circles));
    std::cout << "x,y,radius,score\n";
    for (const sc::circle& circle : circles)
      std::cout << examples::csv_row({circle.centre.x, circle.centre.y, circle.radius, circle.score});
    std::cerr << files_.notes();
  }

 private:
  std::vector<sc::circle> search(const auto& backend, const auto& pixels) const {
    const auto frame = sc::upload(backend, pixels);
    sc::circle_detector detect{backend, frame.shape(), options_};
    auto list = sc::make_list<sc::circle>(backend, detect.capacity());
    detect(frame, list);
    if (detect.statistics().to_host()[0].overflowed) {
      throw sc::io::file_error(
          files_.input(), "has more candidates than there is room for, so circles would be lost: raise --min-slope");
    }
    return list.to_host();
  }

  examples::picture_files files_;
  std::vector<double> radius_;
  sc::circle_options options_;
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<circles_program>("circles", argc, argv); }
