// Tracks a rendered throw, predicts the catch, and draws both in flight.svg. It needs no library but saccade.
#include <fstream>

#include "support/demonstration.hpp"
#include "support/flight_plot.hpp"

namespace sc = saccade;

int main() try {
  const examples::demonstration result = sc::with_best_backend([](const auto& backend) {
    std::fprintf(stderr, "backend: %s\n", backend.name().c_str());
    return examples::demonstrate(backend, sc::circle_method::automatic);
  });
  std::vector<examples::plotted_frame> frames;
  for (const sc::ball_report& report : result.reports) frames.push_back({report.measured, report.crossing.position});
  std::ofstream file{"flight.svg"};
  file << examples::plot_flight(frames, sc::tracker_options{}.gravity, examples::catch_plane, result.true_catch);
  if (!file.flush()) throw std::runtime_error("flight.svg cannot be written");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "demo: %s\n", error.what());
  return 1;
}
