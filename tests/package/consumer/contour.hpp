// Shared by the .cpp and the .cu file, so that both instantiate the same templates.
#pragma once

#include <saccade/edges.hpp>
#include <vector>

struct halve {
  static constexpr int radius = 0;
  SACCADE_HOST_DEVICE std::uint8_t operator()(auto window) const { return window(0, 0) / 2; }
};

/// Whether a user's stage and the library's find the 36 pixels around a 10×10 square.
bool finds_contour(const auto& backend) {
  namespace sc = saccade;
  std::vector<std::uint8_t> pixels(10000);
  for (std::size_t k = 0; k < 100; ++k) pixels[4040 + 100 * (k / 10) + k % 10] = 255;
  auto image = sc::upload(backend, sc::host_view(pixels.data(), {100, 100}));
  sc::edge_tracer trace{backend, image.shape()};
  trace(sc::fuse(halve{}, sc::sobel{}, sc::suppress_non_maxima{}, sc::double_threshold{50, 150}), image, image);
  const auto edges = image.to_host();
  int count = 0;
  for (int k = 0; k < 10000; ++k) count += edges.data()[k] / 255;
  return count == 36;
}

/// OpenMP's flag must reach every kind of file.
static bool is_threaded() { return saccade::cpu_backend{.threads = 3}.thread_count() == 3; }
