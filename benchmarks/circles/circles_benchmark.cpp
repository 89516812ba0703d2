// From a grey image in the backend's memory to its circles, ellipses or contours, beside OpenCV on one thread; and the
// flight paper's comparison of two Hough strategies and RANSAC as the ball grows.
#include <memory>
#include <optional>

#include "circles/boards.hpp"
#include "circles/suite.hpp"
#include "saccade/edges/edge_tracer.hpp"
#include "support/data.hpp"
#include "support/labelled_circles.hpp"
#include "support/scene.hpp"

namespace {

using picture = std::shared_ptr<grey_image>;

constexpr sc::pixel_index ball_place{140, 160};

/// A 300² crop of the rendered room, with a ball of this radius in pixels.
picture ball_crop(double radius) {
  const sc::stereo_rig rig = examples::paper_rig(2048);
  const sc::vec3 ball{0, 0, rig.camera(0).mean_focal_length() * examples::ball_radius / radius};
  const sc::pixel_index origin = rig.project(0, ball).as<int>() - ball_place;
  auto crops = sc::make_image<std::uint8_t>(sc::cpu_backend{}, {300, 300}, 2);
  examples::scene{rig, {2048, 2048}}.render_crops({.spheres = {{ball}}, .frame = 1}, {origin, origin}, crops);
  return std::make_shared<grey_image>(sc::upload(sc::cpu_backend{}, crops.view().images(0)));
}

/// A 300² crop with nothing in it but a disc and noise.
picture plain_crop() {
  sc::random_sequence random{1, 0, 0};
  return std::make_shared<grey_image>(draw({300, 300}, [&](int x, int y) {
    return 50 + 150 * sc::clamp(40.5 - std::hypot(x - 140.3, y - 160.6), 0.0, 1.0) + 3 * random.normal();
  }));
}

/// A picture with circles whose radii lie in a range, and the centres of those that must be found.
struct circle_scene {
  picture source;
  int least;
  int most;
  std::vector<sc::vec2> centres;

  void check(benchmark::State& state, const std::vector<sc::circle>& circles, double least_share) const {
    state.counters["circles"] = static_cast<double>(circles.size());
    const auto is_found = [&](sc::vec2 centre) {
      return std::ranges::any_of(circles, [&](const sc::circle& each) { return norm(each.centre - centre) < 3; });
    };
    const auto found = static_cast<double>(std::ranges::count_if(centres, is_found));
    check_share(state, "found", found / static_cast<double>(centres.size()), least_share);
  }
};

void time_detector(benchmark::State& state, const circle_scene& scene, sc::circle_method method, const auto& backend) {
  const auto frame = sc::upload(backend, *scene.source);
  auto circles = sc::make_list<sc::circle>(backend, 1000);
  sc::circle_detector detect{backend, frame.shape(), {1.0 * scene.least, 1.0 * scene.most, method}};
  time_throughput(state, backend, [&] { detect(frame, circles); });
  scene.check(state, circles.to_host(), 1);
}

void add_detectors(const std::string& name, const circle_scene& scene) {
  for_each_backend([&](const std::string& where, const auto& backend) {
    const std::string prefix = "circles/" + name + "/" + where;
    for (const auto method : {sc::circle_method::ransac, sc::circle_method::hough}) {
      add_benchmark(prefix + (method == sc::circle_method::hough ? "/hough" : "/ransac"),
                    [=](benchmark::State& state) { time_detector(state, scene, method, backend); });
    }
  });
#ifdef SACCADE_HAS_OPENCV
  for (const bool alternative : {false, true}) {
    add_benchmark(
        "circles/" + name + "/cpu_1_thread/" + (alternative ? "opencv_alt" : "opencv"), [=](benchmark::State& state) {
          cv::setNumThreads(1);
          std::vector<sc::circle> circles;
          time_throughput(state, sc::cpu_backend{.threads = 1},
                          [&] { circles = opencv_circles(*scene.source, scene.least, scene.most, alternative); });
          scene.check(state, circles, 0.5);
        });
  }
#endif
}

/// Times the search of a crop's edge points. `strategy` is empty for RANSAC.
void time_search(benchmark::State& state, double radius, std::optional<sc::hough_strategy> strategy,
                 const auto& backend) {
  const auto frame = sc::upload(backend, *ball_crop(radius));
  auto edges = sc::make_mask(backend, frame.extent());
  auto points = sc::make_list<sc::edge_point>(backend, 30000);
  sc::edge_tracer trace{backend, frame.shape()};
  sc::edge_locator locate{backend, frame.shape()};
  // As after background subtraction, only edges near the ball count.
  const auto is_near = [&](int x, int y) {
    return norm((sc::pixel_index{x, y} - ball_place).as<double>()) < radius + 4;
  };
  const auto near_ball = upload_mask(backend, draw(frame.extent(), is_near), 0);
  trace(sc::fuse(sc::sobel{}, sc::suppress_non_maxima{}, sc::double_threshold{20, 50}), frame, edges, near_ball);
  locate(frame, edges, points);
  state.counters["points"] = points.to_host().found;
  double found = sc::missing;
  if (strategy) {
    auto peaks = sc::make_list<sc::circle>(backend, 1);
    sc::hough_transform search{backend, frame.extent(), {10, 80, *strategy}};
    time_throughput(state, backend, [&] { search(points, peaks); }, 10);
    if (!peaks.to_host().empty()) found = peaks.to_host()[0].radius;
  } else {
    auto best = sc::make_result<sc::ransac_result<sc::circle>>(backend);
    const sc::ransac search{backend, sc::circle_model{{10, 80}}};
    time_throughput(state, backend, [&] { search(points, best); });
    found = best.to_host().best.radius;
  }
  state.counters["radius"] = found;
  check_result(state, std::abs(found - radius) < 1.5);
}

void add_benchmarks() {
  add_circles_to_suite();
  add_shapes_to_suite();
  add_detectors("plain_crop", {plain_crop(), 10, 80, {ball_place.as<double>()}});
  add_detectors("cluttered_crop", {ball_crop(40), 10, 80, {ball_place.as<double>()}});
  if (const char* data = std::getenv("SACCADE_DATA_DIR")) {
    const auto folder = std::filesystem::path{data} / "circles";
    const auto labels = labelled_circles();
    for (const std::string name : {"circle1img1", "circle1img4", "ring1img1", "ring2img4"}) {
      const std::string file = "calibration/" + name + ".png";
      std::vector<sc::vec2> centres;
      for (const sc::circle& label : labels.at(file)) centres.push_back(label.centre);
      add_detectors(name,
                    {std::make_shared<grey_image>(sc::io::read_grey_image(readable(folder / file))), 6, 32, centres});
    }
    add_boards(std::filesystem::path{data} / "ellipses");
  }
  using search = std::pair<const char*, std::optional<sc::hough_strategy>>;
  for_each_backend([&](const std::string& where, const auto& backend) {
    for (const search& method :
         {search{"inverse", sc::hough_strategy::inverse}, search{"forward", sc::hough_strategy::forward},
          search{"gradient", sc::hough_strategy::gradient}, search{"ransac", {}}}) {
      for (const int radius : {12, 25, 50, 75}) {
        add_benchmark("paper/" + where + "/" + method.first + "/" + std::to_string(radius),
                      [=](benchmark::State& state) { time_search(state, radius, method.second, backend); });
      }
    }
  });
}

}  // namespace

int main(int argc, char** argv) { return run_benchmarks(argc, argv, add_benchmarks); }
