// Landau damping and the two-stream instability, by particle-in-cell with the library's particle primitives.
#include <map>

#include "saccade/io/file.hpp"
#include "simulation.hpp"
#include "support/program.hpp"
#include "support/svg.hpp"

namespace sc = saccade;
namespace svg = examples::svg;

namespace {

/// The least-squares slope. NaN for fewer than two points.
double slope_of(const std::vector<sc::vec2>& points) {
  const sc::vec2 mean = std::accumulate(points.begin(), points.end(), sc::vec2{}) / static_cast<double>(points.size());
  sc::vec2 sums{};
  for (const sc::vec2 point : points) sums = sums + (point.x - mean.x) * (point - mean);
  return sums.y / sums.x;
}

/// The logarithm of the wave's amplitude, over time.
std::vector<sc::vec2> log_amplitudes(const std::vector<examples::field_energy>& energies, double time_step) {
  std::vector<sc::vec2> curve;
  for (const auto energy : energies)
    curve.push_back({time_step * static_cast<double>(curve.size()), std::log(energy.wave) / 2});
  return curve;
}

/// From the peaks after the first, which faster-damped waves still bend. There are two in a period.
std::string describe_damping(const std::vector<sc::vec2>& curve) {
  std::vector<sc::vec2> peaks;
  std::vector<sc::vec2> phases;
  for (std::size_t k = 1; k + 1 < curve.size(); ++k) {
    const double rise = curve[k].y - curve[k - 1].y;
    const double fall = curve[k].y - curve[k + 1].y;
    if (curve[k].x < 3 || !(rise > 0 && fall >= 0)) continue;
    const double time = curve[k].x + (curve[k + 1].x - curve[k].x) * (rise - fall) / (rise + fall) / 2;
    peaks.push_back({time, curve[k].y});
    phases.push_back({time, sc::pi * static_cast<double>(phases.size())});
  }
  return "damping rate " + svg::number(-slope_of(peaks), 4) + ", frequency " + svg::number(slope_of(phases), 5);
}

/// From where the amplitude is between a hundredth and a tenth of its highest.
std::string describe_growth(const std::vector<sc::vec2>& curve) {
  const auto top = std::ranges::max_element(curve, {}, &sc::vec2::y);
  std::vector<sc::vec2> rising;
  std::copy_if(curve.begin(), top, std::back_inserter(rising), [&](sc::vec2 point) {
    return sc::abs(top->y - point.y - 1.5 * std::numbers::ln10) < std::numbers::ln10 / 2;
  });
  return "growth rate " + svg::number(slope_of(rising), 4);
}

struct experiment {
  const char* title;
  examples::plasma_setup setup;
  std::string (*describe)(const std::vector<sc::vec2>&);
  const char* theory;
};

class plasma_program {
 public:
  static constexpr const char* description =
      "Simulates an electron plasma by particle-in-cell, compares it with linear theory, and plots the field's energy. "
      "Prints case,t,field_energy,wave_energy.";

  void add_flags(CLI::App& flags) {
    flags.add_option("--case", cases_, "By default both")->check(CLI::IsMember(experiments_));
    flags.add_option("--electrons", electrons_, "Noise falls as they grow")
        ->check(CLI::Range(1024, sc::max_particles))
        ->capture_default_str();
    flags.add_option("--nodes", nodes_, "X,Y of the grid, whose cells are square")
        ->delimiter(',')
        ->expected(2)
        ->check(CLI::Range(4, 4096))
        ->capture_default_str();
    examples::add_numbers(flags, "--magnetic-field", magnetic_, 3, ',',
                          "X,Y,Z, as the cyclotron frequency over the plasma frequency")
        ->check(CLI::Range(-100.0, 100.0));
    flags.add_option("-o,--output", plot_path_, "An SVG of the energy")
        ->check(examples::named_like(".svg"))
        ->capture_default_str();
  }

  void run(const auto& backend) {
    sc::io::require_writable(plot_path_);
    std::cout << "case,t,field_energy,wave_energy\n";
    std::string charts;
    int left = 80;
    for (const std::string& name : cases_) {
      experiment each = experiments_.at(name);
      each.setup.electrons = electrons_;
      each.setup.nodes = {nodes_[0], nodes_[1]};
      each.setup.magnetic = {magnetic_[0], magnetic_[1], magnetic_[2]};
      const std::vector<examples::field_energy> energies = examples::simulate(backend, each.setup);
      for (std::size_t step = 0; step < energies.size(); ++step) {
        std::cout << name << ',' << svg::number(each.setup.time_step * static_cast<double>(step)) << ','
                  << svg::number(energies[step].total) << ',' << svg::number(energies[step].wave) << '\n';
      }
      const std::string measured = each.describe(log_amplitudes(energies, each.setup.time_step));
      const bool has_theory = magnetic_[1] == 0 && magnetic_[2] == 0;  // A field along the wave leaves it alone.
      std::cerr << name << ": " << measured << (has_theory ? std::string("; theory ") + each.theory : "") << '\n';
      charts += chart(each, measured, energies, left);
      left += 520;
    }
    sc::io::write_file(plot_path_, svg::document({left - 60, 400}, charts));
    std::cerr << "drew " << plot_path_ << '\n';
  }

 private:
  static std::string chart(const experiment& each, const std::string& measured,
                           const std::vector<examples::field_energy>& energies, int left) {
    svg::chart frame{
        each.title, {left, 40, 430, 300}, {"time × plasma frequency"}, {.label = "field energy", .logarithmic = true}};
    std::vector<sc::vec2> total;
    std::vector<sc::vec2> wave;
    for (const auto energy : energies) {
      const double time = each.setup.time_step * static_cast<double>(total.size());
      total.push_back({time, std::log10(energy.total)});
      wave.push_back({time, std::log10(energy.wave)});
      frame.include(total.back());
      frame.include(wave.back());
    }
    frame.y.widen(frame.y.length() + 1);
    for (auto* curve : {&total, &wave}) std::ranges::transform(*curve, curve->begin(), frame);
    const auto label = [&](double y, const std::string& words, const char* colour) {
      return svg::text({left + 10.0, y}, words, "start", svg::attribute("fill", colour));
    };
    return frame.draw(svg::line(total, svg::stroke("#999", 1.5)) + svg::line(wave, svg::stroke("#1f5fa8", 2)) +
                      label(312, "all waves", "#777") + label(330, "the longest: " + measured, "#1f5fa8"));
  }

  // Cold beams grow fastest where the wavenumber times their speed is √(3/8), at the rate 1 / √8.
  const std::map<std::string, experiment> experiments_{
      {"landau", {"Landau damping at kλ = 0.5", {{.ripple = 0.02}, 0.5, 16}, describe_damping, "0.1533, 1.4157"}},
      {"two-stream",
       {"Two cold streams",
        {{.drift = 1, .thermal_speed = 0, .ripple = 1e-4}, std::sqrt(3.0 / 8), 36},
        describe_growth,
        "0.3536"}}};
  std::vector<std::string> cases_{"landau", "two-stream"};
  int electrons_ = examples::plasma_setup{}.electrons;
  std::vector<int> nodes_{64, 8};
  std::vector<double> magnetic_{0, 0, 0};
  std::string plot_path_ = "plasma.svg";
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<plasma_program>("plasma", argc, argv); }
