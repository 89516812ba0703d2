// The circles of an image file.
#include "saccade/circles/circle_detector.hpp"
#include "support/rim_program.hpp"

namespace sc = saccade;

namespace {

struct circles_program : examples::rim_program<sc::circle_detector, sc::circle_options, sc::circle> {
  static constexpr const char* description = "Lists the circles of an image as x,y,radius,score, the best first.";

  void add_flags(CLI::App& flags) {
    rim_program::add_flags(flags);
    examples::add_circle_method(flags, "--method", options().method);
  }

  void run(const auto& backend) {
    const auto circles =
        find(backend, [](sc::circle own) { return sc::ellipse{own.centre, own.radius, own.radius, 0, own.score}; });
    std::cout << "x,y,radius,score\n";
    for (const sc::circle& circle : circles)
      std::cout << examples::csv_row({circle.centre.x, circle.centre.y, circle.radius, circle.score});
  }
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<circles_program>("circles", argc, argv); }
