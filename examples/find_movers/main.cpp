// Finds point sources that move and are too faint for any one frame.
#include <map>

#include "paths.hpp"
#include "saccade/pipelines/mover_search.hpp"
#include "sheet.hpp"
#include "support/generated_sky.hpp"
#include "support/progress_bar.hpp"
#include "support/sky_files.hpp"

namespace sc = saccade;

namespace {

/// The frame that is nearest to a mover's time among those that observed it.
int frame_to_show(const sc::mover& source, const sc::brightness* curve, const std::vector<double>& times) {
  const auto distance = [&](std::size_t frame) {
    return std::isnan(curve[frame].flux) ? sc::infinity : std::abs(times[frame] - source.time);
  };
  std::size_t best = 0;
  for (std::size_t frame = 1; frame < times.size(); ++frame) best = distance(frame) < distance(best) ? frame : best;
  return static_cast<int>(best);
}

class find_movers_program {
 public:
  static constexpr const char* description =
      "Finds sources that move and are too faint for any one frame. Prints x,y,vx,vy,snr, best "
      "first, with positions at the middle of the time span. Without frames it searches a generated star field.";

  void add_flags(CLI::App& flags) {
    files_.add_flags(flags, options_);
    flags
        .add_option("--method", method_,
                    "stack is the most sensitive; likelihood, viterbi and particles follow manoeuvres")
        ->check(CLI::IsMember(methods_))
        ->capture_default_str();
    flags.add_option("--snr", options_.manoeuvres.snr, "For those three: the SNR in one frame of the faintest target")
        ->check(CLI::Range(0.1, 100.0))
        ->capture_default_str();
    flags
        .add_option("--turn", options_.manoeuvres.turn,
                    "For those three: how much a velocity changes in a frame, in pixels a frame")
        ->check(CLI::Range(0.0, 100.0))
        ->capture_default_str();
    flags
        .add_option("--stray", options_.manoeuvres.stray,
                    "For those three: how far a target strays at random in a frame, in pixels")
        ->check(CLI::Range(0.0, 0.75))
        ->capture_default_str();
    flags.add_option("--paths", csv_path_, "A CSV of mover,t,x,y, with each mover's position in each frame")
        ->check(examples::named_like(".csv"));
    flags
        .add_option("--false-alarm-rate", options_.false_alarm_rate,
                    "For each pixel and velocity; by default noise passes in one search out of twenty")
        ->check(CLI::Range(1e-300, 0.5));
    flags.add_flag_callback(
        "--keep-scene", [this] { options_.preparation.remove_scene = false; },
        "For frames with no stars left in them: finds slow and still sources too");
    flags.add_option("--memory", mebibytes_, "MiB of GPU memory for the frames; a larger stack is searched in pieces")
        ->check(CLI::Range(1, 1 << 30));
    flags.add_option("-o,--output", sheet_path_, "A PNG with a raw frame beside each candidate's stack")
        ->check(examples::named_like(".png"));
  }

  void run(const auto& backend) {
    if (files_.empty() && sheet_path_.empty()) sheet_path_ = "find_movers.png";
    examples::require_safe_output(sheet_path_, {});
    examples::require_safe_output(csv_path_, {sheet_path_});
    if (!files_.empty()) return examples::print_movers(search(backend, files_.read(method_, {sheet_path_, csv_path_})));
    const examples::generated_sky sky;
    options_.max_speed = examples::generated_sky::max_speed;
    const std::vector<sc::mover> movers = search(backend, sky.render());
    examples::print_movers(movers);
    sky.compare(movers);
  }

 private:
  static constexpr int most_movers = 100'000;
  static constexpr int most_drawn = 200;

  std::vector<sc::mover> search(const auto& backend, const examples::exposures& sky) const {
    examples::progress_bar bar;
    sc::mover_search_options options = options_;
    options.method = methods_.at(method_);
    options.memory_budget = std::int64_t{mebibytes_} << 20;
    options.progress = [&](double share) {
      backend.synchronize();
      bar.show(0.99 * share);
    };
    sc::mover_search search{backend, sky.frames.extent(), sky.times, options, sky.shifts};
    auto frame = sc::make_image<float>(backend, sky.frames.extent());
    auto movers = sc::make_list<sc::mover>(backend, most_movers);

    bar.show(0);
    for (int index = 0; index < sky.frames.batch(); ++index) {
      sc::copy(backend, sky.frames.view().images(index), frame);
      search.load(index, frame);
    }
    search.search(movers);
    sc::host_list<sc::mover> found = movers.to_host();
    bar.show(1);

    std::cerr << "frames: " << sky.frames.batch() << ", velocities: " << search.velocities().size()
              << ", movers: " << found.found << '\n';
    if (const int blank = examples::count_blank(sky.frames); blank > 0)
      std::cerr << "blank frames, left out: " << blank << '\n';
    const double travel = options.max_speed * (std::ranges::max(sky.times) - std::ranges::min(sky.times));
    if (options.preparation.remove_scene && travel < 10 * options.preparation.psf_sigma) {
      std::cerr << "at --max-speed a source moves only " << travel
                << " px, and may be taken for a star: see --keep-scene\n";
    }
    if (found.overflowed()) std::cerr << "only the best " << found.size() << " are listed\n";
    const examples::found_paths where{backend, found, sky.times, search.paths()};
    if (!sheet_path_.empty()) draw_sheet(backend, search, movers, where, sky);
    if (!csv_path_.empty()) sc::io::write_file(csv_path_, where.csv());
    return found;
  }

  void draw_sheet(const auto& backend, const auto& search, const auto& movers, const examples::found_paths& where,
                  const examples::exposures& sky) const {
    using examples::candidate_sheet;
    const int count = std::min(static_cast<int>(where.movers.size()), int{most_drawn});
    auto stamps = sc::make_image<float>(backend, {candidate_sheet::stamp_side, candidate_sheet::stamp_side}, count);
    auto curves = sc::make_image<sc::brightness>(backend, {sky.frames.batch(), count});
    search.stamps(movers, stamps);
    search.light_curves(movers, curves);
    const auto host_stamps = stamps.to_host();
    const auto host_curves = curves.to_host();

    candidate_sheet sheet{count};
    for (int index = 0; index < count; ++index) {
      const sc::mover& source = where.movers[static_cast<std::size_t>(index)];
      const int frame = frame_to_show(source, &host_curves(0, index), sky.times);
      sheet.draw(index, source, sky, frame, where.position(index, frame), host_stamps.view().images(index));
    }
    sc::io::write_png(sheet_path_, sheet.pixels());
    std::cerr << "drew " << count << " in " << sheet_path_ << '\n';
  }

  const std::map<std::string, sc::search_method> methods_{{"stack", sc::search_method::stack},
                                                          {"recursive", sc::search_method::recursive},
                                                          {"likelihood", sc::search_method::likelihood},
                                                          {"viterbi", sc::search_method::viterbi},
                                                          {"particles", sc::search_method::particles}};
  examples::sky_files files_;
  std::string sheet_path_, csv_path_, method_ = "stack";
  int mebibytes_ = 0;
  sc::mover_search_options options_;
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<find_movers_program>("find_movers", argc, argv); }
