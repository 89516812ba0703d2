// Tracks the end of a rendered throw, and fails unless the catch is predicted to 2 cm.
#include <saccade/pipelines/ball_tracker.hpp>
#include <saccade/version.hpp>

#include "support/scene.hpp"

namespace sc = saccade;

static_assert(SACCADE_VERSION >= 200);

int main() {  // NOLINT(bugprone-exception-escape): that fails the test too
  constexpr sc::extent frame{512, 512};
  const sc::cpu_backend cpu;
  const sc::stereo_rig rig = examples::paper_rig(frame.width);
  const examples::scene room{rig, frame};
  sc::trajectory_database throws{cpu};
  sc::ball_tracker tracker{
      throws, rig, frame, {.ball = {.min_radius = 4, .max_radius = 20}, .catch_plane = examples::catch_plane}};
  auto pair = sc::make_image<std::uint8_t>(cpu, frame, 2);
  auto report = sc::make_result<sc::ball_report>(cpu);
  room.render({}, pair);
  tracker.set_background(pair);

  const sc::trajectory truth = examples::simulate_throw(1);
  for (std::size_t k = truth.size() - 24; k < truth.size() - 4; ++k) {
    room.render({.spheres = {{truth[k].position}}, .frame = k}, pair);
    tracker(pair, truth[k].time, report);
  }
  const sc::observation caught = examples::crossing_of(truth, examples::catch_plane);
  return norm(report.to_host().crossing.position - caught.position) < 0.02 ? 0 : 1;
}
