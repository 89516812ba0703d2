// Canny's edges of an image file.
#include "saccade/edges.hpp"

#include "support/picture_files.hpp"

namespace sc = saccade;

namespace {

class edges_program {
 public:
  static constexpr const char* description = "Writes Canny's edges of an image as a PNG of 0 and 255.";

  void add_flags(CLI::App& flags) {
    flags.option_defaults()->always_capture_default();
    files_.add_flags(flags, "The PNG to write")->required();
    flags.add_option("--low", options_.low, "Gradients above this are edges if they connect to a strong one");
    flags.add_option("--high", options_.high, "Gradients above this are strong");
    flags.add_option("--sigma", options_.sigma, "Of the blur beforehand, in pixels; 0 means none");
    flags.add_option("--aperture", options_.aperture, "Sobel's 3, 5 or 7, or -1 for Scharr's");
    flags.add_flag_callback("--l2", [this] { options_.norm = sc::gradient_norm::l2; }, "Euclidean gradient lengths");
  }

  void run(const auto& backend) {
    const sc::io::frame picture = files_.read();
    auto image = sc::upload(backend, picture.grey(files_.depth().scale));
    sc::canny canny{backend, image.shape(), options_};
    canny(image, image);
    sc::io::write_png(files_.output(), image.to_host());
    std::cerr << files_.notes();
  }

 private:
  examples::picture_files files_;
  sc::canny_options options_;
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<edges_program>("edges", argc, argv); }
