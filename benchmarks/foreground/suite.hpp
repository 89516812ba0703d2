// The suite's crops and background models.
#pragma once

#include "saccade/foreground.hpp"
#include "support/pictures.hpp"

/// Discs appear in an empty scene. as_frame(picture) gives the pixels that the model takes.
void time_background(const auto& run, double bytes, auto as_frame) {
  const disc_lattice discs{run.extent};
  const auto frame = sc::upload(run.backend, as_frame(discs.picture()));
  const auto empty_scene = sc::upload(run.backend, as_frame(discs.picture(0)));
  auto mask = sc::make_mask(run.backend, run.extent);
  sc::background_model subtract{run.backend, frame.shape(), {.learning_rate = 1e-4}};
  subtract(empty_scene, mask);
  run.time([&] { subtract(frame, mask); }, bytes + 1.0 / 8);
  subtract.reset();  // Discs that stay for thousands of calls become background.
  subtract(empty_scene, mask);
  subtract(frame, mask);
  run.check(everywhere(run.extent, [&, found = mask.to_host()](int x, int y) {
    const double outside = discs.distance({1.0 * x, 1.0 * y}) - discs.radius;
    return std::abs(outside) < 2 || (found(x, y) > 0) == (outside < 0);
  }));
}

inline void add_foreground_to_suite() {
  add_trials(on_pixels("extract_crops"), [](const auto& run) {
    const grey_image source = busy_picture({run.extent.width + 5, run.extent.height + 3});
    const auto frame = sc::upload(run.backend, source);
    const auto origin = sc::upload(run.backend, std::vector{sc::pixel_index{5, 3}});
    auto crop = sc::make_image<std::uint8_t>(run.backend, run.extent);
    run.time([&] { sc::extract_crops(run.backend, frame, origin, crop); }, 2);
    run.check(everywhere(crop.extent(),
                         [&, found = crop.to_host()](int x, int y) { return found(x, y) == source(x + 5, y + 3); }));
  });
  add_trials(on_pixels("background_model"),
             [](const auto& run) { time_background(run, 1 + 2 * 2, [](grey_image picture) { return picture; }); });
  add_trials(on_pixels("background_model in colour"), [](const auto& run) {
    time_background(run, 3 + 2 * 8, [](const grey_image& red) {
      using colour = sc::colour<std::uint8_t>;
      return draw<colour>(red.extent(), [&](int x, int y) { return colour{{red(x, y), 90, 60}}; });
    });
  });
}
