// Finds point sources that move and are too faint for any one frame.
#include <malloc.h>

#include <map>

#include "sheet.hpp"
#include "support/generated_sky.hpp"
#include "support/progress_bar.hpp"
#include "support/sky_files.hpp"
#include "tables.hpp"

namespace sc = saccade;

namespace {

/// The frame that is nearest to a mover's time among those that observed it.
std::size_t frame_to_show(const sc::finding& found, const std::vector<double>& times) {
  const auto distance = [&](std::size_t frame) {
    return std::isnan(found.light_curve[frame].flux) ? sc::infinity : std::abs(times[frame] - found.mover.time);
  };
  std::size_t best = 0;
  for (std::size_t frame = 1; frame < times.size(); ++frame) best = distance(frame) < distance(best) ? frame : best;
  return best;
}

class find_movers_program {
 public:
  static constexpr const char* description =
      "Finds sources that move in raw frames, however faint in any one. Prints x,y,vx,vy,snr,flux, best "
      "first, with positions at the middle of the time span. Without frames it searches a generated star field.";

  void add_flags(CLI::App& flags) {
    files_.add_flags(flags, options_);
    flags
        .add_option("--method", method_,
                    "stack is the most sensitive; likelihood, viterbi and particles follow manoeuvres")
        ->check(CLI::IsMember(methods_))
        ->capture_default_str();
    flags
        .add_option("--snr", options_.search.manoeuvres.snr,
                    "For those three: the SNR in one frame of the faintest target")
        ->check(CLI::Range(0.1, 100.0))
        ->capture_default_str();
    flags
        .add_option("--turn", options_.search.manoeuvres.turn,
                    "For those three: how much a velocity changes in a frame, in pixels a frame")
        ->check(CLI::Range(0.0, 100.0))
        ->capture_default_str();
    flags
        .add_option("--stray", options_.search.manoeuvres.stray,
                    "For those three: how far a target strays at random in a frame, in pixels")
        ->check(CLI::Range(0.0, 0.75))
        ->capture_default_str();
    flags.add_option("--paths", csv_path_, "A CSV of mover,t,x,y,frame,frame_x,frame_y: where each mover was followed")
        ->check(examples::named_like(".csv"));
    flags
        .add_option("--false-alarm-rate", options_.search.false_alarm_rate,
                    "For each pixel and velocity; by default noise passes in one search out of twenty")
        ->check(CLI::Range(1e-300, 0.5));
    flags.add_flag_callback(
        "--keep-scene", [this] { options_.search.preparation.remove_scene = false; },
        "For frames with no stars left in them: finds slow and still sources too");
    flags.add_flag("--exhaustive", options_.search.exhaustive,
                   "Sums every track, even where shared sums would be faster");
    flags.add_option("--memory", mebibytes_, "MiB of the backend's memory; a larger stack is searched in pieces")
        ->check(CLI::Range(1, 1 << 30));
    flags.add_option("-o,--output", sheet_path_, "A PNG with a raw frame beside each candidate's stack")
        ->check(examples::named_like(".png"));
    flags
        .add_option("--completeness", shares_path_,
                    "A CSV of the share of injected movers that is found, with its plot beside it as an SVG")
        ->check(examples::named_like(".csv"));
    auto* report = flags.add_option("--report", report_path_, "The candidates' astrometry, in the ADES format")
                       ->check(examples::named_like(".psv"));
    flags.add_option("--station", context_.station, "For the report: the observatory's code")->needs(report);
    flags.add_option("--observer", context_.observer, "For the report: your name")->needs(report);
    flags.add_option("--catalogue", context_.catalogue, "For the report: that of the WCS, such as Gaia3")
        ->needs(report);
    flags.add_option("--aperture", context_.aperture, "For the report: the telescope's, in metres")->needs(report);
  }

  void run(const auto& backend) {
    if (files_.empty() && sheet_path_.empty()) sheet_path_ = "find_movers.png";
    const std::vector<std::string> outputs{sheet_path_, csv_path_, report_path_, shares_path_, plot_path()};
    for (auto output = outputs.begin(); output != outputs.end(); ++output)
      examples::require_safe_output(*output, {outputs.begin(), output});
    sc::io::ades_report({}, context_);
    options_.search.method = methods_.at(method_);
    options_.search.memory_budget = std::int64_t{mebibytes_} << 20;
    options_.stamps = sheet_path_.empty() ? 0 : 4 * most_drawn;  // Other pieces may take some of the best.
    if (mebibytes_ > 0) mallopt(M_MMAP_THRESHOLD, 1 << 18);  // So that what one piece frees goes back to the system.

    const examples::generated_sky generated;
    if (files_.empty()) options_.search.max_speed = examples::generated_sky::max_speed;
    examples::raw_frames sky = files_.empty() ? examples::raw_frames::holding(generated.render())
                                              : files_.read(method_, mebibytes_ == 0, outputs);
    const std::vector<sc::finding> found = search(backend, sky);
    examples::print_movers(found, sky.chart);
    if (files_.empty()) generated.compare(found);
  }

 private:
  static constexpr int most_drawn = 200;

  std::string plot_path() const {
    return shares_path_.empty() ? "" : std::filesystem::path{shares_path_}.replace_extension(".svg").string();
  }

  template <class Backend>
  std::vector<sc::finding> search(const Backend& backend, examples::raw_frames& sky) {
    examples::progress_bar bar;
    bool shows_progress = true;
    options_.search.progress = [&](double share) {
      backend.synchronize();
      if (shows_progress) bar.show(0.99 * share);
    };
    const sc::sequence_search<Backend> search{backend, sky, options_};
    const sc::exposure_list& exposures = search.survey().exposures;
    sky.chart.settle_on(exposures);
    if (!report_path_.empty() && !(sky.chart.has_sky() && sky.chart.has_utc())) {
      throw std::runtime_error(sky.chart.has_sky()
                                   ? "--report needs times in UTC in the frames' headers"
                                   : "--report needs a WCS with right ascension and declination in the ICRS or J2000");
    }
    const sc::sequence_findings result = search();
    bar.show(1);
    examples::describe_survey(search.survey(), sky, options_);
    describe(result, sky, search.options());

    if (!sheet_path_.empty()) draw_sheet(result.found, sky, exposures);
    if (!csv_path_.empty()) sc::io::write_file(csv_path_, examples::paths_as_csv(result.found, sky.times, exposures));
    if (!report_path_.empty() && result.found.empty())
      std::cerr << "the report has no rows, and so cannot be submitted\n";
    if (!report_path_.empty())
      sc::io::write_file(report_path_,
                         ades_report(examples::observations_of(result.found, sky.times, sky.chart), context_));
    if (!shares_path_.empty()) {
      shows_progress = false;
      std::cerr << "searching again with injected movers, for " << shares_path_ << " and " << plot_path() << '\n';
      const std::vector<sc::completeness_bin> bins = sc::measure_completeness(search, result.unit_flux);
      sc::io::write_file(shares_path_, examples::completeness_as_csv(bins));
      sc::io::write_file(plot_path(), examples::completeness_as_svg(bins));
    }
    return result.found;
  }

  static void describe(const sc::sequence_findings& result, const examples::raw_frames& sky,
                       const sc::mover_search_options& options) {
    if (result.bytes > options.memory_budget)
      std::cerr << "this search needs more than --memory: " << (result.bytes >> 20) + 1 << " MiB are taken\n";
    if (result.pieces > 1) std::cerr << "pieces: " << result.pieces << '\n';
    std::cerr << "frames: " << sky.count() << ", velocities: " << result.velocities
              << ", movers: " << result.found.size() << '\n';
    if (sky.blank > 0) std::cerr << "blank frames, left out: " << sky.blank << '\n';
    const double travel = options.max_speed * (std::ranges::max(sky.times) - std::ranges::min(sky.times));
    if (options.preparation.remove_scene && travel < 3 * options.preparation.psf_sigma) {
      std::cerr << "at --max-speed a source moves only " << travel
                << " px, and may be taken for a star: see --keep-scene\n";
    }
    if (result.overflowed) std::cerr << "only the best " << result.found.size() << " are listed\n";
  }

  void draw_sheet(const std::vector<sc::finding>& found, const sc::frame_sequence& sky,
                  const sc::exposure_list& exposures) const {
    std::vector<std::size_t> shown;
    for (const sc::finding& each : found) {
      if (shown.size() == most_drawn || each.stamp.empty()) break;
      shown.push_back(frame_to_show(each, sky.times));
    }
    examples::candidate_sheet sheet{static_cast<int>(shown.size())};
    sky.for_each([&](int frame, auto pixels) {
      for (std::size_t k = 0; k < shown.size(); ++k) {
        if (std::cmp_not_equal(shown[k], frame)) continue;
        sheet.draw(static_cast<int>(k), found[k], frame, pixels, exposures[shown[k]].to_frame(found[k].path[shown[k]]));
      }
    });
    sc::io::write_png(sheet_path_, sheet.pixels());
    std::cerr << "drew " << shown.size() << " in " << sheet_path_ << '\n';
  }

  const std::map<std::string, sc::search_method> methods_{{"stack", sc::search_method::stack},
                                                          {"recursive", sc::search_method::recursive},
                                                          {"likelihood", sc::search_method::likelihood},
                                                          {"viterbi", sc::search_method::viterbi},
                                                          {"particles", sc::search_method::particles}};
  examples::sky_files files_;
  std::string sheet_path_, csv_path_, report_path_, shares_path_, method_ = "stack";
  int mebibytes_ = 0;
  sc::sequence_search_options options_;
  sc::io::ades_context context_;
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<find_movers_program>("find_movers", argc, argv); }
