// The ellipses of an image file.
#include "saccade/shapes/ellipse_detector.hpp"
#include "support/rim_program.hpp"

namespace sc = saccade;

namespace {

struct ellipses_program : examples::rim_program<sc::ellipse_detector, sc::ellipse_options, sc::ellipse> {
  static constexpr const char* description =
      "Lists the ellipses of an image as x,y,a,b,angle,score, the best first. --radius holds both semi-axes, a and b.";

  void run(const auto& backend) {
    const auto ellipses = find(backend, std::identity{});
    std::cout << "x,y,a,b,angle,score\n";
    for (const sc::ellipse& own : ellipses)
      std::cout << examples::csv_row({own.centre.x, own.centre.y, own.a, own.b, own.angle, own.score});
  }
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<ellipses_program>("ellipses", argc, argv); }
