// What the manual's snippets leave to the reader. A page's own names hide those that all pages share.
#pragma once

#include <mpi.h>
#include <thrust/device_allocator.h>

#include "saccade/interop/opencv.hpp"
#include "saccade/interop/thrust.hpp"
#include "saccade/io.hpp"
#include "saccade/io/calibration.hpp"
#include "saccade/saccade.hpp"

namespace sc = saccade;

namespace manual {

using backend = sc::cuda_backend;
template <class Pixel>
using image = sc::image<Pixel, backend>;
template <class T>
using list = sc::list<T, backend>;
template <class T>
using buffer = sc::buffer<T, backend>;

void use(const auto&... /*values*/) {}

extern backend gpu;
extern int width, height, count, index, rank, ranks, pitch_bytes;
extern double time, x, y, z;
extern sc::extent size;
extern std::uint8_t *pixels, *data;
extern image<std::uint8_t> frame, next_frame, frames, edges, blurred, crops;
extern image<float> floats, filtered, dark, flat, prepared_frame;
extern image<sc::best_velocity> best, total;
extern sc::bit_mask<backend> mask, crop_mask, candidates, strong;
extern buffer<sc::pixel_index> origins;
extern list<sc::mover> movers;
extern std::vector<double> times;
extern std::vector<sc::vec2> shifts;
extern std::vector<sc::trajectory> flights;

namespace circles_page {
struct my_line {};
extern list<sc::edge_point> points;
extern list<sc::circle> peaks;
extern list<sc::ransac_result<sc::circle>> results;
extern sc::circle_model model;
}  // namespace circles_page

namespace edges_page {
using my_stage = sc::convert<std::uint8_t>;
extern image<std::int16_t> dx, dy;
}  // namespace edges_page

namespace flight_page {
extern sc::predictor_options options;
extern std::vector<sc::basic_trajectory<5>> stored;
extern sc::trajectory flight;
extern sc::vec3 position;
}  // namespace flight_page

namespace from_opencv_page {
extern cv::Mat grey;
}

namespace interop_page {
extern cv::cuda::GpuMat gpu_mat, gpu_edges;
extern cudaStream_t stream;
}  // namespace interop_page

namespace tracker_page {
struct camera_pair {
  bool running() const;
  double grab_into(sc::image_view<std::uint8_t, sc::host_space> images);
};
extern camera_pair cameras;
}  // namespace tracker_page

}  // namespace manual
