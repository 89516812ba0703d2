// A stereo ball tracker made of the library's parts, and tried on a rendered throw.
// docs/tutorials/tracker-from-parts.md explains it.
#include <cstdio>

#include "saccade/circles.hpp"
#include "saccade/edges.hpp"
#include "saccade/flight.hpp"
#include "saccade/foreground.hpp"
#include "saccade/stereo.hpp"
#include "support/scene.hpp"
#include "support/throws.hpp"

namespace sc = saccade;

namespace {

struct clip_glare {
  static constexpr int radius = 0;
  std::uint8_t limit;
  SACCADE_HOST_DEVICE std::uint8_t operator()(auto window) const { return sc::min(window(0, 0), limit); }
};

struct locate_ball {
  sc::stereo_rig rig;
  const sc::ransac_result<sc::circle>* rims;  // The left one and the right one.
  const double* time;
  sc::observation* ball;

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
    *ball = {};  // Missing.
    if (rims[0].status != sc::ransac_status::ok || rims[1].status != sc::ransac_status::ok) return;
    const sc::triangulation point = sc::triangulate(rig, rims[0].best.centre, rims[1].best.centre);
    if (point.reprojection_error < 2) *ball = {*time, point.position};
  }
};

void track(const auto& backend) {
  constexpr sc::extent size{1024, 1024};
  const sc::stereo_rig rig = examples::paper_rig(size.width);
  const examples::scene room{rig, size};

  auto pixels = sc::make_pinned_image<std::uint8_t>(backend, size, 2);
  auto frames = sc::make_image<std::uint8_t>(backend, size, 2);
  auto smooth = sc::make_image<std::uint8_t>(backend, size, 2);
  auto moving = sc::make_mask(backend, size, 2);
  auto edges = sc::make_mask(backend, size, 2);
  auto points = sc::make_list<sc::edge_point>(backend, 4096, 2);
  auto rims = sc::make_buffer<sc::ransac_result<sc::circle>>(backend, 2);
  auto ball = sc::make_result<sc::observation>(backend);
  auto answer = sc::make_result<sc::prediction>(backend);
  sc::parameter time{backend, 0.0};

  sc::background_model subtract{backend, frames.shape()};
  sc::edge_tracer trace{backend, frames.shape()};
  sc::edge_locator locate{backend, frames.shape()};
  const sc::ransac fit{backend, sc::circle_model{{.min_radius = 4, .max_radius = 30}}};
  const sc::trajectory_database throws{backend, examples::simulate_throws(50, 100)};
  sc::flight_predictor predictor{throws, {.method = sc::prediction_method::blend, .motion = {.gravity = {0, 9.81, 0}}}};

  auto step = backend.capture([&] {
    sc::copy(backend, pixels, frames);
    subtract(frames, moving);
    sc::apply(backend, sc::fuse(clip_glare{240}, sc::gaussian<2>{1.0}), frames, smooth);
    trace(sc::fuse(sc::sobel{}, sc::suppress_non_maxima{}, sc::double_threshold{12, 30}), smooth, edges, moving);
    locate(smooth, edges, points);
    fit(points, rims);
    backend.for_each({}, locate_ball{rig, rims.data(), time.data(), ball.data()});
    predictor.observe(ball);
    predictor.crossing(examples::catch_plane, answer);
  });

  const auto see = [&](const examples::shot& picture, double when) {
    room.render(picture, pixels);
    time.set(when);
    step.replay();
    return answer.to_host();
  };

  const sc::trajectory truth = examples::simulate_throw(1);
  const sc::vec3 caught = examples::crossing_of(truth, examples::catch_plane).position;
  see({}, -1);  // The empty room.
  std::puts("distance_m,miss_mm");
  for (std::size_t k = 0; truth[k].position.z > 1.2; ++k) {
    const sc::prediction crossing = see({.spheres = {{truth[k].position}}, .frame = k + 1}, truth[k].time);
    if (k % 10 == 9) std::printf("%.2f,%.1f\n", truth[k].position.z, 1e3 * norm(crossing.position - caught));
  }
}

}  // namespace

int main() try {
  sc::with_best_backend([](const auto& backend) { track(backend); });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "own_tracker: %s\n", error.what());
  return 1;
}
