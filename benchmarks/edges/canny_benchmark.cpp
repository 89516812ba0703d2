// Canny (3×3, L1, thresholds 50 and 150) and the filters beside OpenCV and NPP, with the image already in the backend's
// memory; and a chain of stages, fused and one by one.
#include <memory>

#include "edges/suite.hpp"
#include "foreground/suite.hpp"
#include "regions/suite.hpp"
#include "stencil/suite.hpp"

namespace {

/// Packed, its rows begin at every alignment.
constexpr sc::extent odd_4k{3839, 2159};

grey_image noise(sc::extent size) {
  sc::random_sequence random{1, 0, 0};
  return draw(size, [&](int /*x*/, int /*y*/) { return random.below(256); });
}

grey_image serpentine(sc::extent /*size*/) {
  return sc::io::read_grey_image(readable(data_directory() / "edges/serpentine.png"));
}

/// 64 crops, on an even grid over the photographs.
grey_image crops_of_mosaic(sc::extent size) {
  const grey_image whole = busy_picture(ultra_hd);
  auto crops = sc::make_image<std::uint8_t>(sc::cpu_backend{}, size, 64);
  for (int k = 0; k < 64; ++k) {
    const sc::rectangle area{k % 8 * (whole.width() - size.width) / 7, k / 8 * (whole.height() - size.height) / 7,
                             size.width, size.height};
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

void add_photographs() {
  add_canny({"canny/mosaic_300", {300, 300}});
  add_canny({"canny/mosaic_640x480", {640, 480}});
  add_canny({"canny/mosaic_1242x375", {1242, 375}});
  add_canny({"canny/mosaic_1080p", full_hd});
  add_canny({"canny/mosaic_4k", ultra_hd});
  add_canny({"canny/mosaic_3839x2159", odd_4k});
  add_canny({"canny/mosaic_4k_region", ultra_hd}, {.is_region = true});
  add_canny({"canny/mosaic_4k_sigma_1.4", ultra_hd}, {.options = {.sigma = 1.4}});
  add_canny({"canny/mosaic_64_crops", {300, 300}}, {crops_of_mosaic});
  add_canny({"canny/serpentine", full_hd}, {serpentine});
  add_chain<float>("float_4k", busy_picture(ultra_hd));
  add_chain<std::uint8_t>("bytes_4k", busy_picture(ultra_hd));
}

/// What an odd width costs the 8-bit stages.
void add_stages() {
  for (const sc::extent size : {ultra_hd, odd_4k}) {
    add_gaussian_blur(at_size("stage/gaussian_blur", size), 1);
    add_sobel(at_size("stage/sobel", size));
    add_ridges(at_size("stage/sobel_and_suppression", size));
    add_erode(at_size("stage/erode", size));
    add_dilate(at_size("stage/dilate", size));
    add_morphology(at_size("stage/morphology_3x3", size), {});
    add_median_filter(at_size("stage/median_3x3", size), 1);
    add_median_filter(at_size("stage/median_5x5", size), 2);
    add_threshold(at_size("stage/threshold", size));
  }
}

/// What a wider kernel costs.
void add_wide_filters() {
  for (const double sigma : {1.0, 1.4, 3.0, 8.0}) {
    const std::string name = "filter/gaussian_blur/sigma_" + sc::describe(sigma);
    add_gaussian_blur({name + "/bytes", full_hd}, sigma);
    add_gaussian_blur<float>({name + "/float", full_hd}, sigma);
  }
  for (const std::size_t taps : {3U, 7U, 15U, 31U})
    add_separable_filter({"filter/separable_filter/" + std::to_string(taps) + "_taps", full_hd}, taps);
  add_median_filter({"filter/median_filter/7x7", full_hd}, 3);
}

void add_benchmarks() {
  add_copy_to_suite();
  add_filters_to_suite();
  add_edges_to_suite();
  add_regions_to_suite();
  add_foreground_to_suite();
  if (std::getenv("SACCADE_DATA_DIR") != nullptr) add_photographs();
  add_canny({"canny/noise_1080p", full_hd}, {noise});
  add_canny({"canny/noise_4k", ultra_hd}, {noise});
  add_stages();
  add_wide_filters();
}

}  // namespace

int main(int argc, char** argv) { return run_benchmarks(argc, argv, add_benchmarks); }
