// The suite's regions and spots, one in every 100² pixels.
#pragma once

#include "saccade/regions.hpp"
#include "support/opencv_peer.hpp"
#include "support/pictures.hpp"

inline void add_components_to_suite() {
  const workload work = on_pixels("connected_components");
  const auto check = [](const auto& run, const auto& regions, auto centroid_of) {
    const disc_lattice discs{run.extent};
    run.check(discs.are_all(regions, [&](const auto& each) { return discs.distance(centroid_of(each)) < 0.2; }));
  };
  add_trials(work, [=](const auto& run) {
    const disc_lattice discs{run.extent};
    const auto mask = discs.mask(run.backend);
    auto regions = sc::make_list<sc::region>(run.backend, discs.count());
    sc::connected_components label{run.backend, mask.shape()};
    run.time([&] { label(mask, regions); }, 1.0 / 8);
    check(run, regions.to_host(), std::mem_fn(&sc::region::centroid));
  });
#ifdef SACCADE_HAS_OPENCV
  add_opencv_trials(work, [=](const cpu_trial& run) {
    const grey_image mask = disc_lattice{run.extent}.mask(run.backend).to_host();
    cv::Mat labels;
    cv::Mat boxes;
    cv::Mat centroids;
    run.time([&] { cv::connectedComponentsWithStats(as_mat(mask), labels, boxes, centroids); });
    const std::vector<cv::Point2d> of_discs = centroids.rowRange(1, centroids.rows).reshape(2);
    check(run, of_discs, [](cv::Point2d at) { return sc::vec2{at.x, at.y}; });
  });
#endif
}

inline void add_regions_to_suite() {
  add_components_to_suite();
  add_trials(on_pixels("region_reducer"), [](const auto& run) {
    const disc_lattice discs{run.extent};
    const auto frame = sc::upload(run.backend, discs.picture());
    const auto mask = discs.mask(run.backend);
    auto regions = sc::make_list<sc::region>(run.backend, discs.count());
    auto labels = sc::make_image<int>(run.backend, run.extent);
    sc::connected_components label{run.backend, mask.shape()};
    label(mask, regions, labels);
    auto moments = sc::make_list<sc::region_moments>(run.backend, discs.count());
    sc::region_reducer reduce{run.backend, labels.shape(), discs.count()};
    run.time([&] { reduce(labels, regions, sc::weighted_moments{frame, 50}, moments); }, 4);
    run.check(discs.are_all(moments.to_host(), [&](const sc::region_moments& each) {
      return discs.distance(each.centroid.as<double>()) < 0.2 && std::abs(2 * std::sqrt(each.xx) - discs.radius) < 0.5;
    }));
  });
  add_trials(on_pixels("spot_finder"), [](const auto& run) {
    const disc_lattice places{run.extent};
    const auto frame = sc::upload(
        run.backend, places.shaded([](double distance) { return 150 * std::exp(-distance * distance / 6); }));
    auto spots = sc::make_list<sc::spot>(run.backend, 2 * places.count());
    sc::spot_finder find{run.backend, frame.shape()};
    run.time([&] { find(frame, spots); }, 1);
    const auto is_placed = [&](const sc::spot& each) { return places.distance(each.position.as<double>()) < 0.1; };
    check_share(run.state, "found", places.share_found(spots.to_host(), is_placed), 0.98);
  });
}
