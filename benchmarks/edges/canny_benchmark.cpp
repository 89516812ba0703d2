// Canny (3×3, L1, thresholds 50 and 150, no blur) beside OpenCV and NPP, with the image already in the backend's
// memory; and a chain of stages, fused and one by one.
#include <memory>

#include "edges/suite.hpp"

namespace {

grey_image noise(sc::extent size) {
  sc::random_sequence random{1, 0, 0};
  return draw(size, [&](int /*x*/, int /*y*/) { return random.below(256); });
}

void time_saccade(benchmark::State& state, grey_image& source, const auto& backend) {
  const auto frame = sc::upload(backend, source);
  auto edges = sc::make_image<std::uint8_t>(backend, frame.extent(), frame.batch());
  sc::canny canny{backend, frame.shape(), {.low = 50, .high = 150}};
  time_throughput(state, backend, [&] { canny(frame, edges); });
  if (differences(edges.to_host(), expected_edges(source)) != 0) state.SkipWithError("the edges are wrong");
}

void add_image(const std::string& name, const auto& pixels) {
  const auto source = std::make_shared<grey_image>(sc::upload(sc::cpu_backend{}, pixels));
  for_each_backend([&]<class Backend>(const std::string& where, const Backend& backend) {
    const std::string prefix = "canny/" + name + "/" + where;
    add_benchmark(prefix + "/saccade", [=](benchmark::State& state) { time_saccade(state, *source, backend); });
    if constexpr (std::same_as<Backend, sc::cpu_backend>) {
#ifdef SACCADE_HAS_OPENCV
      add_benchmark(prefix + "/opencv", [=](benchmark::State& state) {
        time_throughput(state, backend, canny_by_opencv(*source, backend));
      });
#endif
    } else {
#ifdef SACCADE_HAS_NPP
      add_benchmark(prefix + "/npp",
                    [=](benchmark::State& state) { time_throughput(state, backend, canny_by_npp{*source, backend}); });
#endif
    }
  });
}

/// 64 crops of 300², on an even grid over the image.
grey_image crops_of(const grey_image& whole) {
  auto crops = sc::make_image<std::uint8_t>(sc::cpu_backend{}, {300, 300}, 64);
  for (int k = 0; k < 64; ++k) {
    const sc::rectangle area{k % 8 * (whole.width() - 300) / 7, k / 8 * (whole.height() - 300) / 7, 300, 300};
    sc::copy(sc::cpu_backend{}, whole.view().region(area), crops.view().images(k));
  }
  return crops;
}

/// A user's stage, which keeps the type of its pixels or, as `clip_highlights<float>`, turns the chain to float.
template <class T>
struct clip_highlights {
  static constexpr int radius = 0;
  T limit;
  SACCADE_HOST_DEVICE T operator()(auto window) const { return sc::min<T>(window(0, 0), limit); }
};

template <class T>
void time_chain(benchmark::State& state, const grey_image& source, const auto& backend, bool is_fused) {
  const clip_highlights<T> clip{200};
  const sc::gaussian<2> blur{1.0};
  using gradient = sc::stage_output<sc::sobel<>, T>;
  const auto frame = sc::upload(backend, source);
  auto clipped = sc::make_image<T>(backend, frame.extent());
  auto blurred = sc::make_image<T>(backend, frame.extent());
  auto gradients = sc::make_image<gradient>(backend, frame.extent());
  auto ridges = sc::make_image<sc::stage_output<sc::suppress_non_maxima<>, gradient>>(backend, frame.extent());
  time_throughput(state, backend, [&] {
    if (is_fused)
      return sc::apply(backend, sc::fuse(clip, blur, sc::sobel{}, sc::suppress_non_maxima{}), frame, ridges);
    sc::apply(backend, clip, frame, clipped);
    sc::apply(backend, blur, clipped, blurred);
    sc::apply(backend, sc::sobel{}, blurred, gradients);
    sc::apply(backend, sc::suppress_non_maxima{}, gradients, ridges);
  });
}

template <class T>
void add_chain(const std::string& name, const grey_image& pixels) {
  const auto source = std::make_shared<grey_image>(sc::upload(sc::cpu_backend{}, pixels));
  for_each_backend([&](const std::string& where, const auto& backend) {
    const std::string prefix = "chain/" + name + "/" + where;
    for (const bool is_fused : {true, false}) {
      add_benchmark(prefix + (is_fused ? "/fused" : "/one_by_one"),
                    [=](benchmark::State& state) { time_chain<T>(state, *source, backend, is_fused); });
    }
  });
}

void add_benchmarks() {
  add_copy_to_suite();
  add_filters_to_suite();
  add_edges_to_suite();
  add_regions_to_suite();
  add_image_peers_to_suite();
  if (const char* data = std::getenv("SACCADE_DATA_DIR")) {
    const auto folder = std::filesystem::path{data} / "edges";
    const auto mosaic = sc::io::read_grey_image(readable(folder / "mosaic_4k.png"));
    add_image("mosaic_300", mosaic.view().region({0, 0, 300, 300}));
    add_image("mosaic_1080p", mosaic.view().region({0, 0, 1920, 1080}));
    add_image("mosaic_4k", mosaic);
    add_image("mosaic_64_crops", crops_of(mosaic));
    add_image("serpentine", sc::io::read_grey_image(readable(folder / "serpentine.png")));
    add_chain<float>("float_4k", mosaic);
    add_chain<std::uint8_t>("bytes_4k", mosaic);
  }
  add_image("noise_1080p", noise({1920, 1080}));
  add_image("noise_4k", noise({3840, 2160}));
}

}  // namespace

int main(int argc, char** argv) { return run_benchmarks(argc, argv, add_benchmarks); }
