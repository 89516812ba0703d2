// The time of each stage of the tracker on its own, on two whole 300² crops of a ball in mid-flight.
#pragma once

#include "saccade/pipelines.hpp"
#include "support/scene.hpp"
#include "support/throws.hpp"
#include "support/timing.hpp"

/// Every stage runs once, to give the next its input, and the one that is named is then timed.
template <class Backend>
void time_stage(benchmark::State& state, const Backend& backend, const std::string& timed) {
  constexpr sc::extent frame{2048, 2048};
  constexpr sc::extent crop{300, 300};
  const sc::stereo_rig rig = examples::paper_rig(frame.width);
  const sc::vec3 ball = examples::simulate_throw(1)[35].position;
  const auto origin = [&](int camera) { return sc::crop_origin(rig.project(camera, ball), crop, frame); };
  static const examples::scene room{rig, frame};
  auto pixels = sc::make_pinned_image<std::uint8_t>(backend, crop, 2);
  auto crops = sc::make_image<std::uint8_t>(backend, crop, 2);
  auto blurred = sc::make_image<std::uint8_t>(backend, crop, 2);
  sc::bit_mask foreground{backend, crop, 2};
  sc::bit_mask edges{backend, crop, 2};
  auto points = sc::make_list<sc::edge_point>(backend, 8192, 2);
  auto circles = sc::make_buffer<sc::ransac_result<sc::circle>>(backend, 2);
  auto peaks = sc::make_list<sc::circle>(backend, 8, 2);
  const auto corners = sc::upload(backend, std::vector<sc::pixel_index>(2));

  sc::background_model subtract{backend, crops.shape()};
  room.render_crops({}, {origin(0), origin(1)}, pixels);
  subtract(sc::upload(backend, pixels), foreground);
  room.render_crops({.spheres = {{ball}}, .frame = 1}, {origin(0), origin(1)}, pixels);
  sc::edge_tracer trace{backend, crops.shape()};
  sc::edge_locator locate{backend, crops.shape()};
  const sc::ransac fit{backend, sc::circle_model{{.min_radius = 10, .max_radius = 80}}};
  sc::hough_transform vote{backend, crop, {.min_radius = 10, .max_radius = 80}};
  const sc::gaussian<2> blur{1.0};

  const auto stage = [&](const char* name, auto work) {
    name == timed ? time_throughput(state, backend, work) : work();
  };
  stage("upload", [&] { sc::copy(backend, pixels, crops); });
  stage("background", [&] { subtract(crops, corners, foreground); });
  stage("blur", [&] { sc::apply(backend, blur, crops, blurred); });
  stage("canny", [&] {
    trace(fuse(sc::sobel{}, sc::suppress_non_maxima{}, sc::double_threshold{12, 30}), blurred, edges, foreground);
  });
  stage("edge_points", [&] { locate(blurred, edges, points); });
  stage("ransac", [&] { fit(points, circles); });
  stage("hough", [&] { vote(points, peaks); });
}

void add_stage_benchmarks(const std::string& where, const auto& backend) {
  for (const std::string stage : {"upload", "background", "blur", "canny", "edge_points", "ransac", "hough"}) {
    add_benchmark(std::string{"stage/"}.append(stage).append("/").append(where),
                  [=](benchmark::State& state) { time_stage(state, backend, stage); });
  }
}
