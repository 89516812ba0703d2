// The ball tracker on the real stereo clip: whole frames in pinned memory, and an empty database.
#pragma once

#include "saccade/io/images.hpp"
#include "saccade/pipelines/tracker_feed.hpp"
#include "saccade/primitives/quantiles.hpp"
#include "support/data.hpp"
#include "support/images.hpp"
#include "support/timing.hpp"

#ifdef SACCADE_HAS_OPENCV
#include <opencv2/core/persistence.hpp>

/// OpenCV reads it, since `read_calibration` and its parsers take long to compile. The file's lengths are in inches.
inline sc::stereo_rig rig_of_clip(const std::filesystem::path& folder) {
  const cv::FileStorage file{(folder / "stereo.yml").string(), cv::FileStorage::READ};
  const auto numbers = [&](const std::string& key) {
    std::vector<double> all;
    file[key]["data"] >> all;
    return all;
  };
  const auto camera = [&](const std::string& number) {
    const std::vector<double> m = numbers("M" + number);
    const std::vector<double> d = numbers("D" + number);
    return sc::pinhole_camera{{m.at(0), m.at(4)}, {m.at(2), m.at(5)}, {d.at(0), d.at(1), d.at(2), d.at(3), d.at(4)}};
  };
  const auto row = [&](const std::string& key, std::size_t index) {
    const std::vector<double> all = numbers(key);
    return sc::vec3{all.at(3 * index), all.at(3 * index + 1), all.at(3 * index + 2)};
  };
  return {camera("1"), camera("2"), {{row("R", 0), row("R", 1), row("R", 2)}, 0.0254 * row("T", 0)}};
}

/// The latency of each pair, in one pass of a new tracker. The first pair is the empty scene, and the ball must be
/// found in all others.
template <class Backend>
std::vector<double> track_real_clip(benchmark::State& state, const Backend& backend) {
  constexpr int pairs = 36;
  constexpr double period = 1.0 / 60;
  constexpr sc::extent size{640, 480};
  const auto folder = data_directory() / "stereo_throw";
  std::vector<grey_image> images;
  for (int k = 0; k < 2 * pairs; ++k) {
    const std::string name = std::to_string(1000 + k / 2).substr(1) + ".png";
    images.push_back(sc::io::read_grey_image(readable(folder / (k % 2 == 0 ? "left" : "right") / name)));
  }
  sc::ball_tracker tracker{
      sc::trajectory_database{backend},
      rig_of_clip(folder),
      size,
      {.ball = {.min_radius = 4, .max_radius = 25}, .catch_plane = sc::plane{{0, 0, 1}, 3.5}, .frame_period = period}};
  sc::tracker_feed<double, Backend> feed{tracker, size};
  std::vector<double> latencies;
  int found = 0;
  auto image = images.begin();
  for (int pair = 0; pair < pairs; ++pair) {
    for (const int camera : {0, 1}) sc::copy(sc::cpu_backend{}, *image++, feed.images().images(camera));
    latencies.push_back(seconds_for([&] { found += feed.track(pair * period).measured.present() ? 1 : 0; }));
  }
  state.counters["found"] = found;
  check_result(state, found == pairs - 1);
  return latencies;
}
#endif
