// Uses copies of the pipelines, which check.sh has moved into the namespace `mine`.
#include "mine/ball_camera.hpp"
#include "mine/ball_tracker.hpp"
#include "mine/mover_search.hpp"
#include "mine/mover_stream.hpp"
#include "mine/tracker_feed.hpp"

namespace sc = saccade;

void use(const sc::cpu_backend& cpu, const sc::stereo_rig& rig, const sc::image<float>& frames,
         const std::vector<double>& times) {
  mine::ball_tracker tracker{sc::trajectory_database{cpu}, rig, frames.shape()};
  mine::tracker_feed<double, sc::cpu_backend, float>{tracker, frames.extent()}.track(0);
  mine::tracker_feed<sc::crop_placement, sc::cpu_backend, float>{tracker, frames.extent()}.track({});

  mine::ball_camera camera{cpu, frames.extent(), {}};
  mine::find_balls(cpu, {}, {});

  auto movers = sc::make_list<sc::mover>(cpu, 10);
  mine::mover_search{cpu, frames.extent(), times, {.max_speed = 1, .method = mine::search_method::viterbi}}(frames,
                                                                                                            movers);
  mine::mover_stream stream{cpu, frames.extent(), {{0, 0}}};
  stream.update(frames, 0.0);
  stream.detect(movers);
}
