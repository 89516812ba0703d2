// The suite's filters, edges, regions and foreground.
#pragma once

#include "edges/peers.hpp"
#include "saccade/foreground.hpp"
#include "saccade/regions.hpp"

inline workload on_pixels(const std::string& primitive) { return {primitive, "pixels", 100'000}; }

/// Sums the pixels around (x, y) by `weight(dx, dy)`.
inline double weighed(const grey_image& source, int x, int y, int radius, auto weight) {
  double sum = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) sum += weight(dx, dy) * source(x + dx, y + dy);
  }
  return sum;
}

inline void add_filters_to_suite() {
  add_to_suite(on_pixels("gaussian_blur"), [](const auto& run) {
    const grey_image source = busy_picture(run.square());
    const auto frame = sc::upload(run.backend, source);
    auto blurred = sc::make_image<std::uint8_t>(run.backend, frame.extent());
    const sc::gaussian_blur blur{run.backend, frame.shape(), 1.0};
    run.time([&] { blur(frame, blurred); }, 2);
    const auto bell = [](int dx, int dy) { return std::exp(-(dx * dx + dy * dy) / 2.0) / (2 * sc::pi); };
    run.check(everywhere({source.width() - 6, 20}, [&, found = blurred.to_host()](int x, int y) {
      return std::abs(found(x + 3, y + 3) - weighed(source, x + 3, y + 3, 3, bell)) < 1.5;
    }));
  });
  add_to_suite(on_pixels("separable_filter"), [](const auto& run) {
    const grey_image source = busy_picture(run.square());
    const auto frame = sc::upload(run.backend, source);
    auto sums = sc::make_image<float>(run.backend, frame.extent());
    const sc::separable_filter filter{run.backend, std::vector(15, 1.0), std::vector(15, 1.0)};
    run.time([&] { filter(frame, sums); }, 5);
    run.check(everywhere({source.width() - 14, 20}, [&, found = sums.to_host()](int x, int y) {
      return found(x + 7, y + 7) == weighed(source, x + 7, y + 7, 7, [](int /*dx*/, int /*dy*/) { return 1; });
    }));
  });
  add_to_suite(on_pixels("sobel"), [](const auto& run) {
    const grey_image source = busy_picture(run.square());
    const auto frame = sc::upload(run.backend, source);
    auto slopes = sc::make_image<sc::gradient<std::int16_t>>(run.backend, frame.extent());
    run.time([&] { sc::apply(run.backend, sc::sobel{}, frame, slopes); }, 5);
    run.check(everywhere({source.width() - 2, 20}, [&, found = slopes.to_host()](int x, int y) {
      return found(x + 1, y + 1).x ==
             weighed(source, x + 1, y + 1, 1, [](int dx, int dy) { return dx * (2 - dy * dy); });
    }));
  });
  add_to_suite(on_pixels("sobel + suppress_non_maxima"), [](const auto& run) {
    grey_image source = busy_picture(run.square());
    const auto frame = sc::upload(run.backend, source);
    const auto ridges = sc::fuse(sc::sobel{}, sc::suppress_non_maxima{});
    auto heights = sc::make_image<sc::stage_output<decltype(ridges), std::uint8_t>>(run.backend, frame.extent());
    run.time([&] { sc::apply(run.backend, ridges, frame, heights); }, 1 + sizeof(*heights.data()));
    run.check(everywhere(frame.extent(), [found = heights.to_host(), all = expected_edges(source, 0, 0)](int x, int y) {
      return (found(x, y) > 0) == (all(x, y) > 0);
    }));
  });
}

inline void add_edges_to_suite() {
  add_to_suite(on_pixels("hysteresis"), [](const auto& run) {
    grey_image source = busy_picture(run.square());
    const auto candidates = upload_mask(run.backend, expected_edges(source, 50, 50), 0);
    const auto strong = upload_mask(run.backend, expected_edges(source, 150, 150), 0);
    auto edges = sc::make_mask(run.backend, source.extent());
    sc::hysteresis keep{run.backend, edges.shape()};
    run.time([&] { keep(candidates, strong, edges); }, 3.0 / 8);
    run.check(differences(edges.to_host(), expected_edges(source)) == 0);
  });
  add_to_suite(on_pixels("canny"), [](const auto& run) {
    grey_image source = busy_picture(run.square());
    const auto frame = sc::upload(run.backend, source);
    auto edges = sc::make_image<std::uint8_t>(run.backend, frame.extent());
    sc::canny canny{run.backend, frame.shape(), {.low = 50, .high = 150}};
    run.time([&] { canny(frame, edges); }, 2);
    run.check(differences(edges.to_host(), expected_edges(source)) == 0);
  });
  add_to_suite(on_pixels("canny + quantile_thresholds"), [](const auto& run) {
    grey_image source = busy_picture(run.square());
    const auto frame = sc::upload(run.backend, source);
    auto edges = sc::make_image<std::uint8_t>(run.backend, frame.extent());
    sc::canny canny{run.backend, frame.shape()};
    sc::quantile_thresholds choose{run.backend, {}};
    run.time([&] { canny(frame, edges, choose); }, 3);
    const auto [low, high] = choose.thresholds().to_host()[0];
    run.check(low > 0 && differences(edges.to_host(), expected_edges(source, low, high)) == 0);
  });
  add_to_suite(on_pixels("edge_locator"), [](const auto& run) {
    const disc_lattice discs{run.square()};
    grey_image source = discs.picture();
    const auto frame = sc::upload(run.backend, source);
    const auto edges = upload_mask(run.backend, expected_edges(source), 0);
    auto points = sc::make_list<sc::edge_point>(run.backend, 200 * discs.count());
    sc::edge_locator locate{run.backend, frame.shape()};
    run.time([&] { locate(frame, edges, points); }, 1.0 / 8);
    const auto is_on_rim = [&](sc::edge_point point) {
      return std::abs(discs.distance(point.position.as<double>()) - discs.radius) < 0.3;
    };
    run.check(std::ranges::count_if(points.to_host(), is_on_rim) > 110 * discs.count());
  });
}

inline void add_regions_to_suite() {
  add_to_suite(on_pixels("connected_components"), [](const auto& run) {
    const disc_lattice discs{run.square()};
    const auto mask = upload_mask(run.backend, discs.picture(), 125);
    auto regions = sc::make_list<sc::region>(run.backend, discs.count());
    sc::connected_components label{run.backend, mask.shape()};
    run.time([&] { label(mask, regions); }, 1.0 / 8);
    const auto is_disc = [&](const sc::region& blob) { return discs.distance(blob.centroid()) < 0.2; };
    run.check(std::ranges::count_if(regions.to_host(), is_disc) == discs.count());
  });
  add_to_suite(on_pixels("extract_crops"), [](const auto& run) {
    const grey_image source = busy_picture({run.square().width + 5, run.square().height + 3});
    const auto frame = sc::upload(run.backend, source);
    const auto origin = sc::upload(run.backend, std::vector{sc::pixel_index{5, 3}});
    auto crop = sc::make_image<std::uint8_t>(run.backend, run.square());
    run.time([&] { sc::extract_crops(run.backend, frame, origin, crop); }, 2);
    run.check(everywhere(crop.extent(),
                         [&, found = crop.to_host()](int x, int y) { return found(x, y) == source(x + 5, y + 3); }));
  });
  add_to_suite(on_pixels("background_model"), [](const auto& run) {
    const disc_lattice discs{run.square()};
    const auto frame = sc::upload(run.backend, discs.picture());
    auto mask = sc::make_mask(run.backend, frame.extent());
    sc::background_model subtract{run.backend, frame.shape(), {.learning_rate = 1e-4}};
    const auto empty_scene = sc::upload(run.backend, discs.picture(0));
    subtract(empty_scene, mask);
    run.time([&] { subtract(frame, mask); }, 5 + 1.0 / 8);
    subtract.reset();  // Discs that stay for thousands of calls become background.
    subtract(empty_scene, mask);
    subtract(frame, mask);
    run.check(everywhere(frame.extent(), [&, found = mask.to_host()](int x, int y) {
      const double outside = discs.distance({1.0 * x, 1.0 * y}) - discs.radius;
      return std::abs(outside) < 2 || (found(x, y) > 0) == (outside < 0);
    }));
  });
}

inline void add_image_peers_to_suite() {
#ifdef SACCADE_HAS_OPENCV
  const auto add = [](const std::string& primitive, auto picture, auto work) {
    const auto body = [=](const trial<sc::cpu_backend>& run) {
      cv::setNumThreads(run.backend.thread_count());
      grey_image source = picture(run.square());
      std::array<cv::Mat, 3> results;
      run.time([&, pixels = as_mat(source.view())] { work(pixels, results); });
    };
    add_to_suite(on_pixels(primitive), body, "OpenCV");
  };
  add("gaussian_blur", busy_picture, [](const cv::Mat& in, auto& out) { cv::GaussianBlur(in, out[0], {}, 1.0); });
  add("separable_filter", busy_picture, [ones = std::vector(15, 1.0F)](const cv::Mat& in, auto& out) {
    cv::sepFilter2D(in, out[0], CV_32F, ones, ones);
  });
  add("sobel", busy_picture, [](const cv::Mat& in, auto& out) { cv::spatialGradient(in, out[0], out[1]); });
  add("canny", busy_picture, [](const cv::Mat& in, auto& out) { cv::Canny(in, out[0], 50, 150); });
  add(
      "connected_components",
      [](sc::extent size) { return upload_mask(sc::cpu_backend{}, disc_lattice{size}.picture(), 125).to_host(); },
      [](const cv::Mat& in, auto& out) { cv::connectedComponentsWithStats(in, out[0], out[1], out[2]); });
#endif
#ifdef SACCADE_HAS_NPP
  add_to_suite(
      on_pixels("canny"),
      [](const trial<sc::cuda_backend>& run) { run.time(canny_by_npp{busy_picture(run.square()), run.backend}); },
      "NPP");
#endif
}
