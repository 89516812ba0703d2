// Tracks a ball in stereo frames, and predicts where it will cross a plane.
#include <unistd.h>

#include <map>

#include "catch_ball/clip.hpp"
#include "catch_ball/plausibility.hpp"
#include "saccade/io.hpp"
#include "saccade/io/calibration.hpp"
#include "support/demonstration.hpp"
#include "support/flight_plot.hpp"
#include "support/program.hpp"
#include "support/stored_flights.hpp"

namespace sc = saccade;

namespace {

using report_list = std::vector<sc::ball_report>;

class catch_ball {
 public:
  static constexpr const char* description =
      "Tracks a ball in stereo frames and predicts where it will cross a plane. Without frames, it renders a throw.\n"
      "Prints frame,t,x,y,z,catch_t,catch_x,catch_y,catch_z in seconds and metres, in the left camera's frame.";

  void add_flags(CLI::App& flags) {
    CLI::Option* const left = flags.add_option(
        "--left", left_, "The left camera's video, stack or folder of images; the first frame shows no ball");
    for (CLI::Option* const needed :
         {flags.add_option("--right", right_, "The right camera's"),
          flags.add_option("--calibration", calibration_, "The files of OpenCV, NumPy, MATLAB, ROS, Kalibr or anipose"),
          examples::add_numbers(flags, "--radius", radius_, 2, ':', "MIN:MAX, the ball's radius in pixels")}) {
      left->needs(needed->needs(left));
    }
    for (CLI::Option* const optional :
         {flags.add_option("--fps", fps_, "Frames a second; by default the rate that a video states")
              ->check(CLI::Range(1e-3, 1e6)),
          examples::add_unit(flags, metres_per_unit_, "The calibration's unit of length (default m)"),
          examples::add_scale(flags, scale_),
          examples::add_numbers(flags, "--gravity", gravity_, 3, ',', "X,Y,Z in m/s² (default 0,9.81,0)"),
          examples::add_numbers(flags, "--plane", plane_, 4, ',', "NX,NY,NZ,D: the catch plane n·p = d"),
          flags.add_option("--database", database_, "CSV of earlier flights to predict from"),
          flags.add_option("--record", record_, "CSV to add the tracked flights to")}) {
      optional->needs(left);
    }
    examples::add_circle_method(flags, "--method", method_);
    flags.add_option("-o,--output", plot_, "SVG to draw the flight in (for the rendered throw: catch_ball.svg)")
        ->check(examples::named_like(".svg"));
  }

  void run(const auto& backend) {
    if (left_.empty() && plot_.empty()) plot_ = "catch_ball.svg";
    examples::require_safe_output(plot_, {database_, record_});
    if (left_.empty()) {
      const auto [reports, true_catch] = examples::demonstrate(backend, method_);
      draw(reports, {.catch_plane = examples::catch_plane}, true_catch);
      return print(reports);
    }
    examples::stereo_clip clip{left_, right_, scale_};
    if (fps_ == 0) fps_ = clip.rate();
    if (std::isnan(fps_)) throw CLI::ValidationError("--fps", "it is required, since the frames state no times");
    const sc::tracker_options options = tracker_options();
    require_safe_outputs(clip);
    const report_list reports = track(backend, clip, options);
    examples::require_plausible(reports, options.gravity, std::fabs(fps_ / clip.rate() - 1) > 0.2);
    draw(reports, options, std::nullopt);
    if (!record_.empty()) record(reports);
    print(reports);
    clip.describe();
    summarise(reports);
  }

 private:
  /// A wrong unit shows in the ball's size, and a wrong calibration in the reprojection error.
  static void summarise(const report_list& reports) {
    std::vector<double> radii;
    std::vector<double> errors;
    for (const sc::ball_report& report : reports) {
      if (!report.measured.present()) continue;
      radii.push_back(report.radius);
      errors.push_back(report.reprojection_error);
    }
    std::fprintf(stderr, "ball in %zu of %zu pairs; %d lost frames put back\n", radii.size(), reports.size(),
                 reports.back().lost_frames);
    if (!radii.empty()) {
      std::fprintf(stderr, "it is %.0f mm across, and the cameras agree to %.2f px (over 1: check the calibration)\n",
                   2e3 * sc::quantile(radii, 0.5), sc::quantile(errors, 0.5));
    } else if (std::ranges::count(reports, sc::ball_status::one_camera, &sc::ball_report::status) > 0) {
      std::fprintf(stderr,
                   "something round moves, but the views never agree: check --left, --right and --calibration\n");
    }
  }

  sc::tracker_options tracker_options() const {
    sc::tracker_options options{.ball = {.min_radius = radius_[0], .max_radius = radius_[1], .method = method_},
                                .frame_period = 1 / fps_};
    if (!gravity_.empty()) options.gravity = {gravity_[0], gravity_[1], gravity_[2]};
    if (!plane_.empty()) options.catch_plane = {{plane_[0], plane_[1], plane_[2]}, plane_[3]};
    options.validate();
    return options;
  }

  template <class Backend>
  report_list track(const Backend& backend, examples::stereo_clip& clip, const sc::tracker_options& options) const {
    const sc::stereo_rig rig =
        sc::io::read_calibration({calibration_.begin(), calibration_.end()}, metres_per_unit_, clip.extent());
    // A database that this run is about to begin is empty, not missing.
    const bool has_flights = !database_.empty() && (record_.empty() || std::filesystem::exists(database_) ||
                                                    !sc::io::is_same_file(database_, record_));
    const auto flights = has_flights ? sc::io::read_trajectories(database_) : std::vector<sc::trajectory>{};
    examples::require_usable(database_, flights, options.gravity);
    auto throws = examples::store_flights(backend, database_, flights);
    sc::ball_tracker tracker{throws, rig, clip.extent(), options};
    sc::tracker_feed<double, Backend> live{tracker, clip.extent()};

    report_list reports;
    for (int frame = 0; frame < clip.size(); ++frame) {
      if (isatty(STDERR_FILENO) != 0) std::cerr << "pair " << frame << " of " << clip.size() << '\r';
      clip.next(live.images());
      reports.push_back(live.track(clip.number(frame) / fps_));
    }
    return reports;
  }

  void require_safe_outputs(const examples::stereo_clip& clip) const {
    std::vector<std::filesystem::path> inputs = clip.files();
    inputs.insert(inputs.end(), calibration_.begin(), calibration_.end());
    for (const std::string& output : {plot_, record_}) examples::require_safe_output(output, inputs);
    if (!record_.empty() && std::filesystem::exists(record_)) sc::io::append_trajectory(record_, {});
  }

  /// Stores each ball that flew long and far enough to be matched against, with its time counted from 0.
  void record(const report_list& reports) const {
    constexpr int least_observations = 8;
    std::map<int, sc::trajectory> flights;
    std::map<int, int> pairs_in_flight;
    for (const sc::ball_report& report : reports) {
      if (!report.measured.present()) continue;
      flights[report.flight].push_back(report.measured);
      pairs_in_flight[report.flight] += report.flying ? 1 : -1;
    }
    std::erase_if(flights, [&](const auto& entry) {
      const auto& [id, flight] = entry;
      return pairs_in_flight[id] < least_observations || norm(flight.back().position - flight.front().position) < 0.25;
    });
    for (auto& [id, flight] : flights) {
      const double start = flight.front().time;
      for (sc::observation& sample : flight) sample.time -= start;
      sc::io::append_trajectory(record_, flight);
    }
    std::cerr << "flights added to " << record_ << ": " << flights.size() << '\n';
  }

  void draw(const report_list& reports, const sc::tracker_options& options, std::optional<sc::vec3> true_catch) const {
    if (plot_.empty()) return;
    std::vector<examples::plotted_frame> frames;
    for (const sc::ball_report& report : reports) frames.push_back({report.measured, report.crossing.position});
    sc::io::write_file(plot_, examples::plot_flight(frames, options.gravity, options.catch_plane, true_catch));
    std::cerr << "the flight is drawn in " << plot_ << '\n';
  }

  static void print(const report_list& reports) {
    std::cout << "frame,t,x,y,z,catch_t,catch_x,catch_y,catch_z\n";
    for (std::size_t frame = 0; frame < reports.size(); ++frame) {
      const sc::observation& ball = reports[frame].measured;
      const sc::prediction& caught = reports[frame].crossing;
      std::cout << frame << ','
                << examples::csv_row({ball.time, ball.position.x, ball.position.y, ball.position.z, caught.time,
                                      caught.position.x, caught.position.y, caught.position.z});
    }
  }

  double metres_per_unit_ = 1;
  std::string left_, right_, database_, record_, plot_;
  std::vector<std::string> calibration_;
  std::vector<double> radius_, gravity_, plane_;
  sc::circle_method method_ = sc::circle_method::automatic;
  sc::grey_scale scale_;
  double fps_ = 0;
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<catch_ball>("catch_ball", argc, argv); }
