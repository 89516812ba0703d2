// Calls the library's functors from a hand-written kernel. It measures the outline of a bright, roundish part, as a
// caliper does: a thread walks along each ray from the centre, and locates the strongest edge that it meets.
#include <cstdio>

#include "saccade/edges.hpp"

namespace sc = saccade;

namespace {

constexpr int rays = 360;
constexpr sc::vec2f centre{128, 128};
constexpr int longest_ray = 120;

/// A stage of our own: glints would make edges stronger than the outline's.
struct clip_highlights {
  static constexpr int radius = 0;
  float limit;
  SACCADE_HOST_DEVICE float operator()(auto window) const { return sc::min<float>(window(0, 0), limit); }
};

template <class Chain>
__global__ void find_outline(Chain strength, sc::image_view<const std::uint8_t, sc::device_space> frame,
                             sc::vec2f middle, sc::vec2f* outline) {
  const auto ray = static_cast<int>(threadIdx.x);
  const float angle = 2 * static_cast<float>(sc::pi) * static_cast<float>(ray) / rays;
  sc::pixel_index best{};
  float strongest = -1;
  for (int step = 0; step < longest_ray; ++step) {
    const sc::vec2f place = middle + static_cast<float>(step) * sc::vec2f{cosf(angle), sinf(angle)};
    const sc::pixel_index pixel{__float2int_rn(place.x), __float2int_rn(place.y)};
    const float here = sc::evaluate(strength, frame, pixel.x, pixel.y);
    if (here > strongest) {
      strongest = here;
      best = pixel;
    }
  }
  outline[ray] = sc::locate_edge(frame, best).position;
}

/// How far a point lies outside the part, which has three lobes.
double excess(sc::vec2f point) {
  const sc::vec2 offset = (point - centre).as<double>();
  return norm(offset) - (80 + 4 * std::cos(3 * std::atan2(offset.y, offset.x)));
}

sc::image<std::uint8_t> draw_part() {
  auto part = sc::make_image<std::uint8_t>(sc::cpu_backend{}, {256, 256});
  for (int y = 0; y < part.height(); ++y) {
    for (int x = 0; x < part.width(); ++x) {
      const bool glints = std::abs(x - 150) < 6 && std::abs(y - 110) < 6;
      const double cover = sc::clamp(0.5 - excess(sc::pixel_index{x, y}.as<float>()), 0.0, 1.0);
      part(x, y) = static_cast<std::uint8_t>(glints ? 255 : std::round(20 + 90 * cover));
    }
  }
  return part;
}

double measure(const sc::cuda_backend& gpu) {
  const auto frame = sc::upload(gpu, draw_part());
  auto outline = sc::make_buffer<sc::vec2f>(gpu, rays);
  const auto strength = sc::fuse(clip_highlights{110}, sc::sobel{}, sc::gradient_magnitude{});
  find_outline<<<1, rays, 0, gpu.stream()>>>(strength, frame.view(), centre, outline.data());
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess)
    throw std::runtime_error(cudaGetErrorString(error));

  double squares = 0;
  for (const sc::vec2f point : outline.to_host()) squares += sc::square(excess(point));
  return std::sqrt(squares / rays);
}

}  // namespace

int main() try {
  std::printf("%d points, %.3f px RMS from the true outline\n", rays, measure(sc::cuda_backend{}));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "own_kernel: %s\n", error.what());
  return 1;
}
