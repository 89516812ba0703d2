#include "saccade/foreground.hpp"
#include "support/backend.hpp"
#include "support/masks.hpp"

namespace {

constexpr sc::extent scene_size{200, 120};
constexpr sc::rectangle block{130, 40, 20, 30};

/// A textured scene with noise, and perhaps a bright block. `light` gives the gain at each column.
grey_image scene(std::uint64_t frame, bool with_block, auto light, double noise = 2) {
  sc::random_sequence random{1, frame, 0};
  return draw(scene_size, [&](int x, int y) {
    const bool covered = with_block && sc::extent{block.width, block.height}.contains(x - block.x, y - block.y);
    const double grey = covered ? 190 : 70 + 40 * ((x / 9 + y / 7) % 2);
    return sc::clamp(grey * light(x) + noise * random.normal(), 0.0, 255.0);
  });
}

grey_image scene(std::uint64_t frame, bool with_block, double gain = 1, double noise = 2) {
  return scene(frame, with_block, [gain](int) { return gain; }, noise);
}

struct subtractor {
  sc::background_options options;
  test_backend backend{};
  sc::background_model<test_backend> model{backend, {scene_size}, options};

  grey_image operator()(const grey_image& pixels) {
    const auto frame = sc::upload(backend, pixels);
    auto mask = sc::make_mask(backend, scene_size);
    run(backend, [&] { model(frame, mask); });
    return mask.to_host();
  }
};

/// Whether the mask holds all of `area`, and nothing more than a pixel from it.
bool shows_only(const grey_image& mask, sc::rectangle area) {
  const auto count_in = [&](sc::rectangle part) {
    return count_set(sc::upload(sc::cpu_backend{}, mask.view().region(part)));
  };
  return count_in(area) == area.width * area.height &&
         count_in({area.x - 1, area.y - 1, area.width + 2, area.height + 2}) == count_set(mask);
}

}  // namespace

TEST_CASE("a fixed background shows what is new, through flicker and noise", "[foreground]") {
  const double noise = GENERATE(0.0, 2.0, 7.0);
  subtractor subtract{{.learning_rate = 0}};
  CHECK(count_set(subtract(scene(0, false, 1.0, noise))) == 0);
  CHECK(count_set(subtract(scene(1, false, 1.3, noise))) == 0);
  for (std::uint64_t frame = 2; frame < 6; ++frame) {
    CHECK(shows_only(subtract(scene(frame, true, frame % 2 == 0 ? 0.8 : 1.2, noise)), block));
  }
  CHECK(subtract.model.background().to_host()(5, 5) == 256 * scene(0, false, 1.0, noise)(5, 5));
}

TEST_CASE("a running background follows light that a fixed one cannot", "[foreground]") {
  subtractor running{{.learning_rate = 0.1}};
  subtractor fixed{{.learning_rate = 0}};
  const auto dawn = [](int step) { return [step](int x) { return x < 40 ? 1 + 0.004 * step : 1.0; }; };
  for (int step = 0; step < 80; ++step) {
    const auto frame = scene(static_cast<unsigned>(step), false, dawn(step));
    running(frame);
    fixed(frame);
  }
  CHECK(shows_only(running(scene(80, true, dawn(80))), block));
  CHECK(count_set(fixed(scene(80, false, dawn(80)))) > 39 * scene_size.height);
}

TEST_CASE("a black frame and a flash leave a running background usable", "[foreground]") {
  subtractor subtract{};
  std::uint64_t frame = 0;
  for (const double gain : {1.0, 0.0, 1.0, 3.0}) subtract(scene(frame++, false, gain));
  CHECK(shows_only(subtract(scene(frame, true)), block));
}

TEST_CASE("what stays fades into a running background, and a reset takes it at once", "[foreground]") {
  subtractor subtract{{.learning_rate = 1}};
  subtract(scene(0, false));
  CHECK(shows_only(subtract(scene(1, true)), block));
  for (std::uint64_t frame = 2; frame < 60; ++frame) subtract(scene(frame, true));
  CHECK(count_set(subtract(scene(60, true))) == 0);
  subtract.model.reset();
  CHECK(count_set(subtract(scene(61, false))) == 0);
  CHECK(count_set(subtract(scene(62, false))) == 0);
}

TEST_CASE("a crop is compared with its own part of the background", "[foreground]") {
  subtractor subtract{};
  const auto origins = sc::upload(subtract.backend, std::vector<sc::pixel_index>{{101, 13}});
  const auto crop = sc::upload(subtract.backend, scene(1, true).view().region({101, 13, 90, 80}));
  auto mask = sc::make_mask(subtract.backend, crop.extent());
  run(subtract.backend, [&] { subtract.model(crop, origins, mask); });
  CHECK(count_set(mask.to_host()) == 90 * 80);
  subtract(scene(0, false));
  run(subtract.backend, [&] { subtract.model(crop, origins, mask); });
  CHECK(shows_only(mask.to_host(), {block.x - 101, block.y - 13, block.width, block.height}));
}

TEST_CASE("crops of images and masks equal the regions, and are kept inside the frame", "[foreground]") {
  const test_backend backend;
  auto frames = sc::make_image<std::uint8_t>(sc::cpu_backend{}, scene_size, 2);
  for (const int image : {0, 1}) {
    sc::copy(sc::cpu_backend{}, random_image(scene_size, static_cast<unsigned>(image)), frames.view().images(image));
  }
  const auto there = sc::upload(backend, frames);
  const auto mask = upload_mask(backend, frames, 110);
  const auto origins = sc::upload(backend, std::vector<sc::pixel_index>{{64, 3}, {-9, 500}, {77, 20}, {199, 0}});
  auto crops = sc::make_image<std::uint8_t>(backend, {70, 50}, 4);
  auto mask_crops = sc::make_mask(backend, {70, 50}, 4);
  run(backend, [&] {
    sc::extract_crops(backend, there, origins, crops);
    sc::extract_crops(backend, mask, origins, mask_crops);
  });
  const sc::pixel_index inside[] = {{64, 3}, {0, 70}, {77, 20}, {130, 0}};
  for (int k = 0; k < 4; ++k) {
    const sc::rectangle area{inside[k].x, inside[k].y, 70, 50};
    CHECK(differences(crops.to_host().view().images(k), frames.view().images(k / 2).region(area)) == 0);
    CHECK(differences(mask_crops.to_host().view().images(k), mask.to_host().view().images(k / 2).region(area)) == 0);
  }
  CHECK(sc::crop_origin({100, 60}, {21, 21}, scene_size) == sc::pixel_index{90, 50});
  CHECK(sc::crop_origin({sc::missing, 1e30}, {21, 21}, scene_size) == sc::pixel_index{0, 99});
  CHECK_THROWS_WITH(sc::extract_crops(backend, crops, origins, sc::make_image<std::uint8_t>(backend, scene_size, 4)),
                    mentions("width is 200"));
}

TEST_CASE("the first frame that is learned becomes the background, however many were subtracted before",
          "[foreground]") {
  const test_backend backend;
  const auto frame = sc::upload(backend, draw(scene_size, [](int, int) { return 120; }));
  sc::background_model model{backend, frame.shape()};
  auto mask = sc::make_mask(backend, scene_size);
  for (int count = 1; count <= 12; ++count) {
    run(backend, [&] {
      model.subtract(frame, mask);
      if (count % 5 == 0) model.learn(backend, frame, mask);
    });
    CHECK(count_set(mask.to_host()) == 0);
  }
  CHECK(model.background().to_host()(7, 7) == 120 * 256);
}
