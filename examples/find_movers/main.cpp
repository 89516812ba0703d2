// Finds point sources that move and are too faint for any one frame.
#include <malloc.h>

#include <map>

#include "pieces.hpp"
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
    flags.add_flag("--exhaustive", options_.exhaustive, "Sums every track, even where shared sums would be faster");
    flags.add_option("--memory", mebibytes_, "MiB of the backend's memory; a larger stack is searched in pieces")
        ->check(CLI::Range(1, 1 << 30));
    flags.add_option("-o,--output", sheet_path_, "A PNG with a raw frame beside each candidate's stack")
        ->check(examples::named_like(".png"));
  }

  void run(const auto& backend) {
    if (files_.empty() && sheet_path_.empty()) sheet_path_ = "find_movers.png";
    examples::require_safe_output(sheet_path_, {});
    examples::require_safe_output(csv_path_, {sheet_path_});
    options_.method = methods_.at(method_);
    if (!files_.empty())
      return examples::print_movers(search(backend, files_.read(method_, mebibytes_ == 0, {sheet_path_, csv_path_})));
    const examples::generated_sky sky;
    options_.max_speed = examples::generated_sky::max_speed;
    const std::vector<sc::mover> movers = search(backend, examples::frame_sequence::holding(sky.render()));
    examples::print_movers(movers);
    sky.compare(movers);
  }

 private:
  static constexpr int most_movers = 100'000;
  static constexpr int most_drawn = 200;

  template <class Backend>
  std::vector<sc::mover> search(const Backend& backend, const examples::frame_sequence& sky) {
    // A GPU searches frames that stay in the computer's memory. The CPU has nowhere else for them but their files.
    const std::int64_t memory = std::int64_t{mebibytes_} << 20;
    const bool in_pieces = std::same_as<Backend, sc::cpu_backend> && method_ == "stack" && memory > 0;
    const examples::field_pieces pieces{sky, options_, in_pieces ? memory : 0};
    sc::mover_search_options options = options_;
    options.memory_budget = in_pieces ? pieces.bytes_for_sums() : memory;
    if (in_pieces && pieces.bytes() > memory)
      std::cerr << "this search needs more than --memory: " << (pieces.bytes() >> 20) + 1 << " MiB are taken\n";
    if (pieces.count() > 1) {
      mallopt(M_MMAP_THRESHOLD, 1 << 18);  // So that what one piece frees goes back to the system.
      std::cerr << "pieces: " << pieces.count() << '\n';
      const sc::search_plan whole{.size = sky.size, .times = sky.times, .options = options_};
      options.false_alarm_rate = whole.false_alarm_rate(sky.size, sc::velocity_grid(whole.grid()).size());
    }

    examples::progress_bar bar;
    std::vector<examples::finding> found;
    for (int piece = 0; piece < pieces.count(); ++piece) {
      options.progress = [&](double share) {
        backend.synchronize();
        bar.show(0.99 * (piece + share) / pieces.count());
      };
      const auto earlier = std::ssize(found);
      for (examples::finding& each : search_part(backend, sky, pieces.pixels(piece), options)) {
        const auto is_same = [&](const examples::finding& other) { return pieces.are_one(other.mover, each.mover); };
        if (pieces.count() == 1 ||
            (pieces.takes(piece, each.mover) && std::none_of(found.begin(), found.begin() + earlier, is_same)))
          found.push_back(std::move(each));
      }
    }
    bar.show(1);
    if (pieces.count() > 1) std::ranges::sort(found, std::greater{}, [](const auto& each) { return each.mover.snr; });

    describe_search(sky, found.size());
    if (!sheet_path_.empty()) draw_sheet(found, sky);
    if (!csv_path_.empty()) sc::io::write_file(csv_path_, examples::paths_as_csv(found, sky.times));
    std::vector<sc::mover> movers;
    for (const examples::finding& each : found) movers.push_back(each.mover);
    return movers;
  }

  std::vector<examples::finding> search_part(const auto& backend, const examples::frame_sequence& sky,
                                             sc::rectangle part, const sc::mover_search_options& options) {
    sc::mover_search search{backend, {part.width, part.height}, sky.times, options, sky.shifts};
    auto movers = sc::make_list<sc::mover>(backend, most_movers);
    options.progress(0);
    examples::load_frames(backend, sky, part, search);
    search.search(movers);
    const sc::host_list<sc::mover> listed = movers.to_host();
    velocities_ = search.velocities().size();
    overflowed_ = overflowed_ || listed.overflowed();

    auto paths = sc::make_image<sc::vec2>(sc::cpu_backend{}, search.paths().extent(), search.paths().batch());
    sc::copy(backend, search.paths(), paths);
    constexpr int side = examples::candidate_sheet::stamp_side;
    // Other pieces may take some of the best, so there are stamps to spare.
    const int drawn = sheet_path_.empty() ? 0 : static_cast<int>(std::min<std::size_t>(listed.size(), 4 * most_drawn));
    auto stamps = sc::make_image<float>(backend, {side, side}, drawn);
    auto curves = sc::make_image<sc::brightness>(backend, {static_cast<int>(sky.times.size()), drawn});
    search.stamps(movers, stamps);
    search.light_curves(movers, curves);
    const auto host_stamps = stamps.to_host();
    const auto host_curves = curves.to_host();

    std::vector<examples::finding> found;
    for (int index = 0; index < std::ssize(listed); ++index) {
      examples::finding& each = found.emplace_back(examples::finding{.mover = listed[static_cast<std::size_t>(index)]});
      each.mover.position = each.mover.position + sc::pixel_index{part.x, part.y}.as<double>();
      if (index < paths.height()) each.path.assign(&paths(0, index), &paths(0, index) + paths.width());
      if (index >= drawn) continue;
      each.stamp.assign(&host_stamps(0, 0, index), &host_stamps(0, 0, index) + side * side);
      each.shown_frame = frame_to_show(each.mover, &host_curves(0, index), sky.times);
    }
    return found;
  }

  void describe_search(const examples::frame_sequence& sky, std::size_t movers) const {
    std::cerr << "frames: " << sky.times.size() << ", velocities: " << velocities_ << ", movers: " << movers << '\n';
    if (sky.blank > 0) std::cerr << "blank frames, left out: " << sky.blank << '\n';
    const double travel = options_.max_speed * (std::ranges::max(sky.times) - std::ranges::min(sky.times));
    if (options_.preparation.remove_scene && travel < 10 * options_.preparation.psf_sigma) {
      std::cerr << "at --max-speed a source moves only " << travel
                << " px, and may be taken for a star: see --keep-scene\n";
    }
    if (overflowed_) std::cerr << "only the best " << movers << " are listed\n";
  }

  void draw_sheet(const std::vector<examples::finding>& found, const examples::frame_sequence& sky) const {
    int count = 0;
    while (count < std::min<std::ptrdiff_t>(std::ssize(found), most_drawn) &&
           !found[static_cast<std::size_t>(count)].stamp.empty())
      ++count;
    examples::candidate_sheet sheet{count};
    sky.for_each([&](int frame, auto pixels) {
      for (int index = 0; index < count; ++index) {
        const examples::finding& each = found[static_cast<std::size_t>(index)];
        if (each.shown_frame == frame)
          sheet.draw(index, each, pixels,
                     each.position(sky.times, frame) + sky.shifts[static_cast<std::size_t>(frame)]);
      }
    });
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
  std::size_t velocities_ = 0;
  bool overflowed_ = false;
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<find_movers_program>("find_movers", argc, argv); }
