// Runs a detector of shapes twice, so that a test can check that the backend does not change what it finds.
#pragma once

#include <vector>

#include "support/backend.hpp"
#include "support/images.hpp"

template <class Shape>
struct detections {
  std::vector<Shape> found;          ///< On the test's backend.
  std::vector<Shape> on_one_thread;  ///< Of the CPU, with its baseline instructions.
};

template <template <class, class> class Detector, class Shape, class Pixel>
detections<Shape> detect_twice(const sc::image<Pixel>& source, const auto& options) {
  const auto detect = [&](const auto& backend, const auto& enqueue) {
    const auto frame = sc::upload(backend, source);
    Detector detector{backend, frame.shape(), options};
    auto shapes = sc::make_list<Shape>(backend, detector.capacity());
    enqueue([&] { detector(frame, shapes); });
    CHECK_FALSE(detector.statistics().to_host()[0].overflowed);
    if constexpr (std::integral<Pixel>) CHECK(differences(frame.to_host(), source) == 0);
    return shapes.to_host();
  };
  const test_backend backend;
  detections<Shape> both;
  both.found = detect(backend, [&](const auto& work) { run(backend, work); });
  both.on_one_thread = detect(sc::cpu_backend{1, sc::instruction_set::baseline}, [](const auto& work) { work(); });
  return both;
}
