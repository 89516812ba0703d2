#include "saccade/edges/canny.hpp"

#include <thread>

#include "saccade/io/images.hpp"
#include "support/backend.hpp"
#include "support/data.hpp"
#include "support/images.hpp"
#ifdef SACCADE_HAS_OPENCV
#include "support/opencv.hpp"
#endif

namespace {

grey_image edges_of(const grey_image& source, const sc::canny_options& options = {}) {
  const test_backend backend;
  const auto frame = sc::upload(backend, source);
  auto edges = sc::make_image<std::uint8_t>(backend, frame.extent(), frame.batch());
  sc::canny canny{backend, frame.shape(), options};
  run(backend, [&] { canny(frame, edges); });
  return edges.to_host();
}

}  // namespace

TEST_CASE("a step gives one column, up to its exact gradient", "[edges]") {
  const auto step = draw({8, 8}, [](int x, int) { return x >= 4 ? 100 : 0; });
  const auto column = draw({8, 8}, [](int x, int) { return x == 3 ? 255 : 0; });
  CHECK(differences(edges_of(step, {.high = 399}), column) == 0);
  CHECK(count_set(edges_of(step, {.high = 400})) == 0);

  const auto full_step = draw({8, 8}, [](int x, int) { return x >= 4 ? 255 : 0; });
  CHECK(differences(edges_of(full_step, {.high = 163199, .aperture = 7}), column) == 0);
  CHECK(count_set(edges_of(full_step, {.high = 163200, .aperture = 7})) == 0);
}

TEST_CASE("constant images of any size have no edges", "[edges]") {
  const auto size =
      GENERATE(sc::extent{0, 0}, sc::extent{1, 1}, sc::extent{1, 99}, sc::extent{99, 1}, sc::extent{70, 40});
  const auto flat = draw(size, [](int, int) { return 77; });
  CHECK(count_set(edges_of(flat, {.low = -5, .high = -1, .sigma = GENERATE(0.0, 1.0, 3.0)})) == 0);
}

TEST_CASE("a square gives a closed contour", "[edges]") {
  const auto square = draw({100, 100}, [](int x, int y) { return x >= 40 && x < 50 && y >= 40 && y < 50 ? 255 : 0; });
  CHECK(count_set(edges_of(square)) == 36);
}

TEST_CASE("batches, smaller inputs, masks and work in place give each image's own edges", "[edges]") {
  const test_backend backend;
  const sc::canny_options options{.low = 20, .high = 90, .sigma = GENERATE(0.0, 1.0, 2.0)};
  auto batch = sc::make_image<std::uint8_t>(backend, {131, 77}, 3);
  const auto source = [&](int image) { return random_image(batch.extent(), static_cast<unsigned>(image)); };
  for (int image = 0; image < 3; ++image) sc::copy(backend, source(image), batch.view().images(image));
  auto mask = sc::make_mask(backend, batch.extent(), 3);
  sc::canny canny{backend, sc::shape<std::uint8_t>{{300, 100}, 4}, options};
  run(backend, [&] {
    canny(batch, mask);
    canny(batch, batch);
  });
  const auto edges = batch.to_host();
  CHECK(count_set(edges) > 1000);
  CHECK(differences(edges, mask.to_host()) == 0);
  for (int image = 0; image < 3; ++image) {
    CHECK(differences(edges.view().images(image), edges_of(source(image), options)) == 0);
  }
}

TEST_CASE("two threads with their own streams do not disturb each other", "[edges]") {
  const auto work = [](std::uint64_t seed) {
    return edges_of(random_image({640, 480}, seed), {.low = 10.0 * static_cast<double>(seed)});
  };
  const auto solo_first = work(1);
  const auto solo_second = work(2);
  int wrong_in_thread = -1;
  std::thread other{[&] { wrong_in_thread = differences(work(1), solo_first); }};
  const int wrong_here = differences(work(2), solo_second);
  other.join();
  CHECK(wrong_in_thread == 0);
  CHECK(wrong_here == 0);
}

TEST_CASE("canny names a wrong option or size", "[edges]") {
  const test_backend backend;
  auto image = sc::make_image<std::uint8_t>(backend, {9, 9});
  CHECK_THROWS_WITH(sc::canny(backend, image.shape(), {.aperture = 4}), mentions("aperture is 4"));
  CHECK_THROWS_WITH(sc::canny(backend, image.shape(), {.low = sc::missing}), mentions("low is nan"));
  CHECK_THROWS_WITH(sc::canny(backend, image.shape(), {.sigma = 257}), mentions("sigma is 257"));
  sc::canny small{backend, sc::shape<std::uint8_t>{{8, 9}}};
  CHECK_THROWS_WITH(small(image, image), mentions("9x9"));
}

#ifdef SACCADE_HAS_OPENCV
TEST_CASE("canny equals OpenCV over random sizes, pitches and options", "[opencv]") {
  const test_backend backend;
  int edge_pixels = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    sc::random_sequence random{seed, 2, 0};
    const int longest = seed % 20 == 0 ? 1300 : 1 << (2 + random.below(7));
    const sc::rectangle area{random.below(9), random.below(3), 1 + random.below(longest), 1 + random.below(150)};
    const auto whole = random_image({area.x + area.width + random.below(9), area.y + area.height}, seed);
    const int aperture = seed % 2 == 0 ? 3 : 3 + 2 * random.below(3);
    const double scale = std::pow(3.6, aperture - 3);
    const sc::canny_options options{scale * random.uniform(-5, 90), scale * random.uniform(0, 300),
                                    random.below(2) == 0 ? 0 : random.uniform(0.05, 2.5), aperture,
                                    random.below(3) == 0 ? sc::gradient_norm::l2 : sc::gradient_norm::l1};

    const auto frame = sc::upload(backend, whole);
    auto edges = sc::make_image<std::uint8_t>(backend, whole.extent());
    sc::canny canny{backend, frame.shape(), options};
    run(backend, [&] { canny(frame.view().region(area), edges.view().region(area)); });
    const auto found = edges.to_host();
    const auto expected = opencv_canny(whole.view().region(area), options);
    CAPTURE(seed, area.width, area.height, options.sigma, aperture);
    CHECK(differences(found.view().region(area), expected) == 0);
    CHECK(count_set(found) == count_set(expected));
    edge_pixels += count_set(expected);
  }
  CHECK(edge_pixels > 100000);
}

TEST_CASE("the Gaussian equals OpenCV's at any sigma", "[opencv]") {
  const test_backend backend;
  const double sigma = GENERATE(0.3, 0.75, 1.0, 1.25, 1.4, 2.75, 9.0, 64.0);
  const auto source = random_image(GENERATE(sc::extent{3, 2}, sc::extent{150, 70}), 4);
  const auto frame = sc::upload(backend, source);
  auto blurred = sc::make_image<std::uint8_t>(backend, frame.extent());
  sc::gaussian_blur blur{backend, frame.shape(), sigma};
  run(backend, [&] { blur(frame, blurred); });
  CHECK(differences(blurred.to_host(), opencv_blur(source, sigma)) == 0);
  run(backend, [&] { sc::apply(backend, sc::gaussian<4>{sigma}, frame, blurred); });
  CHECK(differences(blurred.to_host(), opencv_blur(source, sigma, 9)) == 0);
}

TEST_CASE("canny equals OpenCV on photographs and on the serpentine", "[data]") {
  const auto source = sc::io::read_grey_image(data_directory() / "edges" / GENERATE("mosaic_4k.png", "serpentine.png"));
  const auto options = GENERATE(sc::canny_options{}, sc::canny_options{.low = 20, .high = 60, .sigma = 1.4});
  const auto expected = opencv_canny(source, options);
  CHECK(count_set(expected) > 10000);
  CHECK(differences(edges_of(source, options), expected) == 0);
}
#endif
