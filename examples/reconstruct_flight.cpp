// Reconstructs flights in space from their pixels in one camera or many.
#include <iomanip>

#include "saccade/flight/fall.hpp"
#include "saccade/flight/reconstruction.hpp"
#include "saccade/io/calibration.hpp"
#include "saccade/io/sightings.hpp"
#include "support/frame_files.hpp"
#include "support/program.hpp"
#include "support/track_picture.hpp"

namespace sc = saccade;

namespace {

class reconstruct_flight {
 public:
  static constexpr const char* description =
      "Reconstructs flights in space from their pixels in one camera or many. Prints flight,t,x,y,z in seconds and "
      "metres.";

  void add_flags(CLI::App& flags) {
    flags.add_option("sightings", sightings_, "CSV with t,u,v, and perhaps flight, camera and radius")->required();
    flags.add_option("--calibration", calibration_, "The files of OpenCV, NumPy, MATLAB, ROS, Kalibr or anipose")
        ->required();
    examples::add_unit(flags, metres_per_unit_, "The calibration's unit of length (default m)");
    examples::add_numbers(
        flags, "--gravity", gravity_, 3, ',',
        "X,Y,Z in m/s² (default 0,0,-9.81 in a calibration's world, and 0,9.81,0 in a camera's frame)");
    examples::add_numbers(flags, "--bounce", bounce_, 4, ',',
                          "NX,NY,NZ,D: the plane n·p = d that the ball's centre reaches");
    flags.add_option("--ball-radius", options_.ball_radius, "In metres; the column radius then tells the depth too")
        ->check(CLI::PositiveNumber);
    flags.add_option("--drag", drag_, "In 1/m, if it is known: about 0.02 for a tennis ball and 0.13 for table tennis")
        ->check(CLI::Range(0.0, 1e3));
    examples::add_offsets(flags, offsets_);
    flags.add_flag("--errors", prints_errors_,
                   "Adds the column error: the root of the expected squared distance from the truth");
    CLI::Option* const picture =
        flags.add_option("-o,--output", picture_, "PNG to draw the first camera's sightings and the fitted flights in")
            ->check(examples::named_like(".png"));
    flags.add_option("--footage", footage_, "That camera's video or image, to draw them over")->needs(picture);
  }

  void run(const auto& /*backend*/) {
    std::vector<std::filesystem::path> files{calibration_.begin(), calibration_.end()};
    const std::vector<sc::io::calibrated_camera> calibrated = sc::io::read_cameras(files, metres_per_unit_);
    files.insert(files.end(), {sightings_, footage_});
    examples::require_safe_output(picture_, files);
    std::vector<std::string> names;
    for (const sc::io::calibrated_camera& each : calibrated) names.push_back(each.name);
    const sc::io::sighting_table table = sc::io::read_sightings(sightings_, names);
    require_usable(table, calibrated);

    const std::vector<sc::placed_camera> cameras{calibrated.begin(), calibrated.end()};
    // Any ball, from one of steel to one for table tennis, unless its drag is given.
    const sc::motion_model model{
        .gravity = gravity_for(cameras[0]), .drag = drag_.value_or(0.06), .drag_spread = drag_ ? 0.2 * *drag_ : 0.1};
    if (!bounce_.empty()) options_.bounce = {{bounce_[0], bounce_[1], bounce_[2]}, bounce_[3]};
    options_.offsets = examples::offset_of_each(offsets_, cameras.size());
    const std::vector<sc::reconstructed_flight> flights =
        sc::reconstruct_flights(cameras, table.flights, model, options_);
    require_some(table, flights, model.gravity);
    if (!picture_.empty()) draw(cameras[0], table, flights);
    print(table, flights);
    summarise(table, flights);
  }

 private:
  /// A first camera that stands at the origin has no world but its own frame, in which y is down.
  sc::vec3 gravity_for(const sc::placed_camera& first) const {
    if (!gravity_.empty()) return {gravity_[0], gravity_[1], gravity_[2]};
    const sc::vec3 probe{1, 2, 3};
    return norm(first.from_world(probe) - probe) < 1e-9 ? sc::vec3{0, 9.81, 0} : sc::vec3{0, 0, -9.81};
  }

  void require_usable(const sc::io::sighting_table& table,
                      const std::vector<sc::io::calibrated_camera>& cameras) const {
    if (table.flights.empty()) throw sc::io::file_error(sightings_, "has no sightings");
    if (!std::isnan(options_.ball_radius) && !table.has_radii)
      throw sc::io::file_error(sightings_, "has no column radius, which --ball-radius needs");
    std::size_t outside = 0;
    for (const std::vector<sc::pixel_sighting>& flight : table.flights) {
      std::vector<std::pair<int, double>> times;
      for (const auto& [camera, pixel, time, radius] : flight) {
        const sc::extent size = cameras[static_cast<std::size_t>(camera)].size;
        outside += size.area() > 0 && (pixel.x > 1.1 * size.width || pixel.y > 1.1 * size.height) ? 1U : 0U;
        if (is_finite(pixel) && std::isfinite(time)) times.emplace_back(camera, time);
      }
      std::ranges::sort(times);
      if (times.size() > 3 &&
          std::ranges::all_of(times, [](const auto& each) { return each.second == std::floor(each.second); }))
        throw sc::io::file_error(
            sightings_,
            "has only whole numbers for t, which seem to count frames: give seconds, or name the unit, as in t (ms)");
      if (3 * std::ranges::unique(times).size() > times.size())
        throw sc::io::file_error(sightings_,
                                 "has several pixels for one time: tell them apart by a column flight or camera");
    }
    if (5 * outside > table.flight_of_row.size())
      throw sc::io::file_error(sightings_, "has pixels far outside the frames that the calibration is for");
  }

  /// If most flights fail, the few that fit do so by chance.
  void require_some(const sc::io::sighting_table& table, const std::vector<sc::reconstructed_flight>& flights,
                    sc::vec3 gravity) const {
    using enum sc::reconstruction_status;
    const auto count = [&](sc::reconstruction_status status) {
      return std::ranges::count(flights, status, &sc::reconstructed_flight::status);
    };
    const auto worst = std::ranges::max({too_few_sightings, no_fit, cameras_disagree, depth_unknown}, {}, count);
    if (count(ok) == 0 || count(no_fit) + count(cameras_disagree) > count(ok))
      throw sc::io::file_error(sightings_, std::string{"the flight is not reconstructed: "} + describe(worst));
    if (!table.names_cameras) return;
    std::vector<sc::trajectory> paths(flights.size());
    std::ranges::transform(flights, paths.begin(), &sc::reconstructed_flight::observations);
    const sc::measured_fall fall = sc::measure_fall(paths);
    if (fall.contradicts(gravity))
      throw sc::io::file_error(sightings_,
                               "the flights accelerate by " +
                                   sc::describe(std::round(10 * dot(fall.acceleration, gravity) / norm(gravity)) / 10) +
                                   " m/s² along gravity: check the times, --unit and --gravity");
  }

  /// A label stays text, also for a spreadsheet.
  static std::string cell_of(const std::string& label) {
    const bool is_formula = !sc::io::parse_number(label) && label.find_first_of("=+-@\t\r") == 0;
    if (!is_formula && label.find_first_of(",\"\n\r") == std::string::npos) return label;
    std::ostringstream cell;
    cell << std::quoted(is_formula ? '\'' + label : label, '"', '"');
    return cell.str();
  }

  void print(const sc::io::sighting_table& table, const std::vector<sc::reconstructed_flight>& flights) const {
    std::cout << "flight,t,x,y,z" << (prints_errors_ ? ",error\n" : "\n");
    std::vector<std::size_t> next(flights.size());
    for (const std::size_t flight : table.flight_of_row) {
      const sc::pixel_sighting& seen = table.flights[flight][next[flight]];
      const sc::reconstructed_point& point = flights[flight].points[next[flight]++];
      const auto [x, y, z] = point.position;
      std::cout << cell_of(table.labels[flight]) << ','
                << (prints_errors_ ? examples::csv_row({seen.time, x, y, z, std::numbers::sqrt3 * point.error})
                                   : examples::csv_row({seen.time, x, y, z}));
    }
  }

  void summarise(const sc::io::sighting_table& table, const std::vector<sc::reconstructed_flight>& flights) const {
    std::vector<double> errors;
    std::vector<double> pixel_errors;
    std::vector<std::vector<double>> offsets(flights[0].offsets.size());
    for (std::size_t k = 0; k < flights.size(); ++k) {
      if (flights[k].status != sc::reconstruction_status::ok) {
        std::cerr << "flight " << cell_of(table.labels[k]) << " is not reconstructed: " << describe(flights[k].status)
                  << '\n';
        continue;
      }
      if (options_.bounce && !flights[k].jolts.empty() &&
          std::ranges::none_of(flights[k].jolts, &sc::flight_jolt::is_bounce))
        std::cerr << "warning: flight " << cell_of(table.labels[k])
                  << " turns, but not on the plane of --bounce. Unless it was hit, check that and the times\n";
      pixel_errors.push_back(flights[k].pixel_error);
      for (const sc::reconstructed_point& point : flights[k].points)
        errors.push_back(std::numbers::sqrt3 * point.error);
      for (std::size_t camera = 0; camera < offsets.size(); ++camera)
        offsets[camera].push_back(flights[k].offsets[camera]);
    }
    std::fprintf(stderr,
                 "%zu of %zu flights; the pixels scatter by %.2f, and a position's standard error is about %.0f mm\n",
                 pixel_errors.size(), flights.size(), sc::quantile(pixel_errors, 0.5), 1e3 * sc::quantile(errors, 0.5));
    for (std::size_t camera = 1; camera < offsets.size(); ++camera) {
      const double offset = sc::quantile(offsets[camera], 0.5);
      if (!std::isnan(offset)) std::fprintf(stderr, "camera %zu has an offset of %.4f s\n", camera, offset);
    }
  }

  /// Rings are sightings, and lines the fitted flights.
  void draw(const sc::placed_camera& camera, const sc::io::sighting_table& table,
            const std::vector<sc::reconstructed_flight>& flights) const {
    examples::track_picture picture =
        footage_.empty()
            ? examples::track_picture{{}, 2.0 * camera.camera.principal_point}
            : examples::track_picture{examples::decode([&] { return sc::io::read_colour_image(footage_); })};
    for (std::size_t k = 0; k < flights.size(); ++k) {
      const auto id = static_cast<int>(k);
      for (const sc::pixel_sighting& seen : table.flights[k]) {
        if (seen.camera == 0) picture.add_ring(id, seen.pixel, 3);
      }
      for (const sc::observation& point : flights[k].observations()) picture.add(id, camera.project(point.position));
    }
    sc::io::write_png(picture_, picture.pixels());
  }

  std::string sightings_, picture_, footage_;
  std::vector<std::string> calibration_;
  std::vector<double> gravity_, bounce_, offsets_;
  sc::reconstruction_options options_;
  std::optional<double> drag_;
  double metres_per_unit_ = 1;
  bool prints_errors_ = false;
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<reconstruct_flight>("reconstruct_flight", argc, argv); }
