// Tracks a ball in the frames of two or more cameras, and predicts where it will cross a plane.
#include <map>

#include "catch_ball/plausibility.hpp"
#include "saccade/io.hpp"
#include "saccade/io/calibration.hpp"
#include "support/colour_clip.hpp"
#include "support/demonstration.hpp"
#include "support/flight_plot.hpp"
#include "support/stored_flights.hpp"

namespace sc = saccade;

namespace {

using report_list = std::vector<sc::ball_report>;

class catch_ball {
 public:
  static constexpr const char* description =
      "Tracks a ball in the frames of two or more cameras and predicts where it will cross a plane. Without frames,\n"
      "it renders a throw. Prints frame,t,x,y,z,catch_t,catch_x,catch_y,catch_z,flight,flying,catch_uncertainty in "
      "seconds\n"
      "and metres.";

  void add_flags(CLI::App& flags) {
    CLI::Option* const left = flags.add_option("--left", left_, "The left camera's video, stack or folder of images");
    CLI::Option* const right = flags.add_option("--right", right_, "The right camera's");
    left->needs(right->needs(left));
    flags.add_option("--cameras", sources_, "Those of two or more cameras, in the calibration's order")
        ->expected(2, 64)
        ->excludes(left);
    needed_ = {
        flags.add_option("--calibration", calibration_, "The files of OpenCV, NumPy, MATLAB, ROS, Kalibr or anipose"),
        examples::add_numbers(flags, "--radius", radius_, 2, ':', "MIN:MAX, the ball's radius in pixels")};
    optional_ = {examples::add_fps(flags, fps_),
                 examples::add_offsets(flags, offsets_),
                 examples::add_unit(flags, metres_per_unit_, "The calibration's unit of length (default m)"),
                 examples::add_scale(flags, scale_),
                 examples::add_colours(flags, colours_),
                 examples::add_numbers(flags, "--gravity", gravity_, 3, ',', "X,Y,Z in m/s² (default 0,9.81,0)"),
                 examples::add_numbers(flags, "--plane", plane_, 4, ',', "NX,NY,NZ,D: the catch plane n·p = d"),
                 flags.add_option("--database", database_, "CSV of earlier flights to predict from"),
                 flags.add_option("--record", record_, "CSV to add the tracked flights to")};
    examples::add_circle_method(flags, "--method", method_);
    flags
        .add_option("-o,--output", plot_,
                    "SVG to plot the flight in (for the rendered throw: catch_ball.svg), or PNG to draw it over the "
                    "first camera's footage")
        ->check(examples::named_like(".svg") | examples::named_like(".png"));
  }

  void run(const auto& backend) {
    if (!left_.empty()) sources_ = {left_, right_};
    require_flags_agree();
    if (sources_.empty() && plot_.empty()) plot_ = "catch_ball.svg";
    examples::require_safe_output(plot_, {database_, record_});
    if (sources_.empty()) {
      const auto [reports, true_catch] = examples::demonstrate(backend, method_);
      plot(reports, {.catch_plane = examples::catch_plane}, true_catch);
      return print(reports);
    }
    const sc::tracker_options options = tracker_options();
    std::vector<examples::colour_clip> clips;
    for (const std::string& source : sources_)
      clips.emplace_back(std::vector<std::filesystem::path>{source}, scale_, fps_).require_rate();
    require_safe_outputs(clips);
    std::vector<sc::camera_footage> footage = placed_cameras(clips);
    const auto throws = stored_throws(backend, options.gravity);

    for (std::size_t camera = 0; camera < clips.size(); ++camera)
      find_balls(backend, clips[camera], options.ball, footage[camera]);
    sc::viewed_ball ball = sc::join_views(footage, {options.gravity});
    examples::require_plausible(ball.reports, options.gravity, clips[0].has_other_rate());
    predict(throws, options, ball.reports);

    if (examples::is_png(plot_)) {
      draw(clips[0], footage[0], ball.reports);
    } else {
      plot(ball.reports, options, std::nullopt);
    }
    if (!record_.empty()) record(ball.reports);
    print(ball.reports);
    clips[0].describe();
    examples::summarise(ball, options.gravity);
  }

 private:
  void require_flags_agree() const {
    for (const CLI::Option* flag : needed_) {
      if (!sources_.empty() && flag->empty())
        throw CLI::RequiresError(left_.empty() ? "--cameras" : "--left", flag->get_name());
    }
    for (const auto& flags : {needed_, optional_}) {
      for (const CLI::Option* flag : flags) {
        if (sources_.empty() && !flag->empty()) throw CLI::RequiresError(flag->get_name(), "--left or --cameras");
      }
    }
    if (sources_.empty() && examples::is_png(plot_))
      throw CLI::ValidationError("--output", "the rendered throw is plotted as .svg");
  }

  sc::tracker_options tracker_options() const {
    sc::tracker_options options{.ball = {.min_radius = radius_[0], .max_radius = radius_[1], .method = method_}};
    if (!gravity_.empty()) options.gravity = {gravity_[0], gravity_[1], gravity_[2]};
    if (!plane_.empty()) options.catch_plane = {{plane_[0], plane_[1], plane_[2]}, plane_[3]};
    options.prediction.motion.gravity = options.gravity;
    options.validate();
    return options;
  }

  /// In the first camera's frame.
  std::vector<sc::camera_footage> placed_cameras(const std::vector<examples::colour_clip>& clips) const {
    const std::vector<std::filesystem::path> files{calibration_.begin(), calibration_.end()};
    std::vector<sc::io::calibrated_camera> cameras = sc::io::read_cameras(files, metres_per_unit_);
    if (cameras.size() != clips.size() && clips.size() == 2) {
      const sc::stereo_rig rig = sc::io::read_calibration(files, metres_per_unit_, clips[0].extent());
      cameras = {{{rig.left}, "", {}}, {{rig.right, rig.right_from_left}, "", {}}};
    }
    if (cameras.size() != clips.size())
      throw sc::io::file_error(files[0], "describes " + std::to_string(cameras.size()) +
                                             " cameras, but --cameras names " + std::to_string(clips.size()));
    const std::vector<double> offsets = examples::offset_of_each(offsets_, clips.size());
    std::vector<sc::camera_footage> footage;
    for (std::size_t k = 0; k < clips.size(); ++k) {
      sc::io::require_fit(files[0], cameras[k], clips[k].extent());
      footage.push_back({.camera = {cameras[k].camera, cameras[k].from_world * cameras[0].from_world.inverse()},
                         .times = clips[k].times(),
                         .balls = {},
                         .offset = offsets[k]});
    }
    return footage;
  }

  template <class Backend>
  sc::trajectory_database<Backend> stored_throws(const Backend& backend, sc::vec3 gravity) const {
    // A database that this run is about to begin is empty, not missing.
    const bool has_flights = !database_.empty() && (record_.empty() || std::filesystem::exists(database_) ||
                                                    !sc::io::is_same_file(database_, record_));
    const auto flights = has_flights ? sc::io::read_trajectories(database_) : std::vector<sc::trajectory>{};
    examples::require_usable(database_, flights, gravity);
    return examples::store_flights(backend, database_, flights);
  }

  /// It looks for a second ball, in case the plainest one only rolls.
  void find_balls(const auto& backend, examples::colour_clip& clip, const sc::ball_appearance& ball,
                  sc::camera_footage& footage) const {
    const sc::ball_search search{ball.min_radius, ball.max_radius,
                                 colours_.empty() ? 2 : static_cast<int>(colours_.size()), colours_};
    footage.balls = sc::find_balls(backend, clip.recording(), search);
    sc::rim_sharpener{backend, footage.camera.camera, clip.extent(), ball}(clip.recording(), footage.balls);
  }

  /// Each prediction rests on the positions up to its own frame.
  template <class Backend>
  static void predict(const sc::trajectory_database<Backend>& throws, const sc::tracker_options& options,
                      report_list& reports) {
    if (!options.catch_plane) return;
    sc::flight_predictor predictor{throws, options.prediction};
    auto crossing = sc::make_result<sc::prediction>(throws.backend());
    for (int flight = 0; sc::ball_report & report : reports) {
      if (std::exchange(flight, report.flight) != report.flight) predictor.reset();
      predictor.observe(report.measured);
      predictor.crossing(*options.catch_plane, crossing);
      report.crossing = crossing.to_host();
    }
  }

  void require_safe_outputs(const std::vector<examples::colour_clip>& clips) const {
    std::vector<std::filesystem::path> inputs{calibration_.begin(), calibration_.end()};
    for (const examples::colour_clip& clip : clips) {
      inputs.insert(inputs.end(), clip.files().begin(), clip.files().end());
      if (examples::is_png(plot_)) clip.require_apart(plot_);
    }
    for (const std::string& output : {plot_, record_}) examples::require_safe_output(output, inputs);
    if (!record_.empty() && std::filesystem::exists(record_)) sc::io::append_trajectory(record_, {});
  }

  /// Each predicted catch is a small ring in another colour.
  void draw(examples::colour_clip& clip, const sc::camera_footage& footage, const report_list& reports) const {
    examples::track_picture picture = clip.picture_of(footage.balls);
    for (const sc::ball_report& report : reports)
      picture.add_ring(0, footage.camera.project(report.crossing.position), 3);
    sc::io::write_png(plot_, picture.pixels());
    std::cerr << "the flight is drawn in " << plot_ << '\n';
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

  void plot(const report_list& reports, const sc::tracker_options& options, std::optional<sc::vec3> true_catch) const {
    if (plot_.empty()) return;
    std::vector<examples::plotted_frame> frames;
    for (const sc::ball_report& report : reports) frames.push_back({report.measured, report.crossing.position});
    sc::io::write_file(plot_, examples::plot_flight(frames, options.gravity, options.catch_plane, true_catch));
    std::cerr << "the flight is drawn in " << plot_ << '\n';
  }

  static void print(const report_list& reports) {
    std::cout << "frame,t,x,y,z,catch_t,catch_x,catch_y,catch_z,flight,flying,catch_uncertainty\n";
    for (std::size_t frame = 0; frame < reports.size(); ++frame) {
      const sc::observation& ball = reports[frame].measured;
      const sc::prediction& caught = reports[frame].crossing;
      std::cout << frame << ','
                << examples::csv_row({ball.time, ball.position.x, ball.position.y, ball.position.z, caught.time,
                                      caught.position.x, caught.position.y, caught.position.z,
                                      1.0 * reports[frame].flight, reports[frame].flying ? 1.0 : 0.0,
                                      caught.uncertainty});
    }
  }

  double metres_per_unit_ = 1;
  std::string left_, right_, database_, record_, plot_;
  std::vector<std::string> sources_, calibration_;
  std::vector<const CLI::Option*> needed_, optional_;  ///< With frames, and only then.
  std::vector<sc::vec3f> colours_;
  std::vector<double> radius_, gravity_, plane_, offsets_;
  sc::circle_method method_ = sc::circle_method::automatic;
  sc::grey_scale scale_;
  double fps_ = 0;
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<catch_ball>("catch_ball", argc, argv); }
