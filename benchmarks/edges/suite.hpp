// The suite's edges.
#pragma once

#include "edges/canny_job.hpp"
#include "support/filter_job.hpp"

/// Canny's edges with thresholds of 0 are all the ridges of the gradient.
inline void add_ridges(const workload& work) {
  const auto ridges = sc::fuse(sc::sobel{}, sc::suppress_non_maxima{});
  const auto share_right = [](const grey_image& source, const auto& found) {
    return share_where(source.extent(), [&, all = expected_edges(source, {0, 0})](int x, int y) {
      return (found(x, y) > 0) == (all(x, y) > 0);
    });
  };
  filter_job<sc::stage_output<decltype(ridges), std::uint8_t>>{work, share_right}.by_stage(ridges);
}

inline void add_edges_to_suite() {
  add_ridges(on_pixels("sobel + suppress_non_maxima"));
  add_trials(on_pixels("hysteresis"), [](const auto& run) {
    const grey_image source = busy_picture(run.extent);
    const auto candidates = upload_mask(run.backend, expected_edges(source, {50, 50}), 0);
    const auto strong = upload_mask(run.backend, expected_edges(source, {150, 150}), 0);
    auto edges = sc::make_mask(run.backend, source.extent());
    sc::hysteresis keep{run.backend, edges.shape()};
    run.time([&] { keep(candidates, strong, edges); }, 3.0 / 8);
    run.check(differences(edges.to_host(), expected_edges(source)) == 0);
  });
  add_canny(on_pixels("canny"));
  add_trials(on_pixels("canny + quantile_thresholds"), [](const auto& run) {
    const grey_image source = busy_picture(run.extent);
    const auto frame = sc::upload(run.backend, source);
    auto edges = sc::make_image<std::uint8_t>(run.backend, frame.extent());
    sc::canny canny{run.backend, frame.shape()};
    sc::quantile_thresholds choose{run.backend, {}};
    run.time([&] { canny(frame, edges, choose); }, 3);
    const auto [low, high] = choose.thresholds().to_host()[0];
    run.check(low > 0 && differences(edges.to_host(), expected_edges(source, {low, high})) == 0);
  });
  add_trials(on_pixels("edge_locator"), [](const auto& run) {
    const disc_lattice discs{run.extent};
    const grey_image source = discs.picture();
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
