#include "saccade/edges/canny.hpp"

#include <span>
#include <thread>

#include "saccade/edges/threshold_profile.hpp"
#include "saccade/io/images.hpp"
#include "support/applied.hpp"
#include "support/data.hpp"
#include "support/images.hpp"
#ifdef SACCADE_HAS_OPENCV
#include "support/opencv.hpp"
#endif

namespace {

template <class Pixel>
grey_image edges_of(const sc::image<Pixel>& source, const sc::canny_options& options = {}) {
  const test_backend backend;
  const auto frame = sc::upload(backend, source);
  auto edges = sc::make_image<std::uint8_t>(backend, frame.extent(), frame.batch());
  sc::canny canny{backend, frame.shape(), options};
  run(backend, [&] { canny(frame, edges); });
  return edges.to_host();
}

sc::gradient_norm any_norm() { return GENERATE(sc::gradient_norm::l1, sc::gradient_norm::l2); }

/// Hides a stage's type, so that no specialisation can take its place.
template <class Stage>
struct disguised : Stage {};

/// Counts the memory that an algorithm asks for.
struct counting_backend : test_backend {
  std::size_t* total;
  auto allocate(std::size_t bytes) const {
    *total += bytes;
    return test_backend::allocate(bytes);
  }
};

}  // namespace

TEST_CASE("a step gives one column, up to its exact gradient", "[edges]") {
  const auto step = draw({8, 8}, [](int x, int) { return x >= 4 ? 100 : 0; });
  const auto column = draw({8, 8}, [](int x, int) { return x == 3 ? 255 : 0; });
  CHECK(differences(edges_of(step, {.high = 399}), column) == 0);
  CHECK(count_set(edges_of(step, {.high = 400})) == 0);
  CHECK(differences(edges_of(as_type<float>(step), {.high = 399.999999}), column) == 0);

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

TEST_CASE("the same values give the same edges as 8 bits, 16 bits and float", "[edges]") {
  const auto source = random_image({203, 71}, GENERATE(1U, 2U, 3U));
  const int aperture = GENERATE(3, 5, 7, sc::scharr_aperture);
  const double scale = std::pow(3.6, aperture < 0 ? 1 : aperture - 3);
  sc::canny_options options{.low = 30 * scale, .high = 120 * scale, .aperture = aperture, .norm = any_norm()};
  const auto expected = edges_of(source, options);
  CHECK(count_set(expected) > 500);
  CHECK(differences(edges_of(as_type<std::uint16_t>(source), options), expected) == 0);
  CHECK(differences(edges_of(as_type<float>(source), options), expected) == 0);
  if (aperture == 7) return;  // It rounds the gradients of whole numbers.
  CHECK(differences(edges_of(as_type<float>(source, 1.0 / 256),
                             {options.low / 256, options.high / 256, 0, aperture, options.norm}),
                    expected) == 0);
  CHECK(differences(edges_of(as_type<std::uint16_t>(source, 257),
                             {options.low * 257, options.high * 257, 0, aperture, options.norm}),
                    expected) == 0);
}

TEST_CASE("a NaN takes away the edges beside it, and adds none", "[edges]") {
  auto step = draw<float>({20, 20}, [](int x, int) { return x >= 10 ? 100 : 0; });
  step(9, 5) = step(3, 12) = static_cast<float>(sc::missing);
  const auto expected = draw({20, 20}, [](int x, int y) { return x == 9 && std::abs(y - 5) > 1 ? 255 : 0; });
  CHECK(differences(edges_of(step, {.norm = any_norm()}), expected) == 0);
}

TEST_CASE("canny equals its public stages in the general engine", "[edges]") {
  const test_backend backend;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    sc::random_sequence random{seed, 3, 0};
    const sc::extent size{(1 + random.below(80)) * (seed % 2 == 0 ? 4 : 3), 1 + random.below(200)};
    // Black and white give the largest gradients.
    const auto source = seed % 4 < 2 ? random_image(size, seed)
                                     : draw(size, [&](int, int) { return 255 * random.below(2) ^ random.below(4); });
    const sc::canny_options options{random.uniform(0, 300), random.uniform(0, 1500)};
    const auto chain =
        sc::fuse(disguised<sc::sobel<>>{}, sc::suppress_non_maxima{}, sc::double_threshold{options.low, options.high});
    auto frame = sc::upload(backend, source);
    sc::edge_tracer trace{backend, frame.shape()};
    run(backend, [&] { trace(chain, frame, frame); });
    CAPTURE(seed);
    CHECK(differences(frame.to_host(), edges_of(source, options)) == 0);
  }
}

TEST_CASE("a user's chain comes before the blur", "[edges]") {
  const test_backend backend;
  const auto source = random_image({150, 70}, 1);
  const auto background = random_image(source.extent(), 2);
  const auto background_there = sc::upload(backend, background);
  const sc::canny_options options{.low = 20, .high = 60, .sigma = GENERATE(0.0, 1.0)};
  auto frame = sc::upload(backend, source);
  sc::canny canny{backend, frame.shape(), options, sc::absolute_difference(background_there)};
  run(backend, [&] { canny(frame, frame); });
  const auto change = draw(source.extent(), [&](int x, int y) { return std::abs(source(x, y) - background(x, y)); });
  CHECK(count_set(frame.to_host()) > 500);
  CHECK(canny.blurred().empty() == (options.sigma == 0));
  CHECK(differences(frame.to_host(), edges_of(change, options)) == 0);
}

TEST_CASE("one graph follows thresholds that change every frame", "[edges]") {
  const test_backend backend;
  const auto source = random_image({150, 70}, 1);
  const auto frame = sc::upload(backend, source);
  auto edges = sc::make_image<std::uint8_t>(backend, frame.extent());
  sc::canny canny{backend, frame.shape()};
  sc::threshold_profile profile{backend, {{0, {10, 40}}, {1, {50, 200}}, {3, {150, 400}}}};
  sc::parameter time{backend, 0.0};
  auto graph = backend.capture([&] { canny(frame, edges, profile.at(time)); });
  for (const auto [when, low, high] : {std::array{-1.0, 10.0, 40.0}, {0.25, 20, 80}, {2, 100, 300}, {9, 150, 400}}) {
    time.set(when);
    graph.replay();
    const auto expected = edges_of(source, {low, high});
    CHECK(differences(edges.to_host(), expected) == 0);
    canny(frame, edges, {low, high});
    CHECK(differences(edges.to_host(), expected) == 0);
  }
  CHECK_THROWS_WITH(sc::threshold_profile(backend, {{1, {}}, {1, {}}}), mentions("above the one before"));
}

TEST_CASE("each image of a batch gets the quantiles of its own gradients", "[edges]") {
  const test_backend backend;
  const sc::extent size{150, 70};
  const sc::canny_options options{.aperture = GENERATE(3, 5), .norm = any_norm()};
  const sc::edge_quantiles quantiles =
      GENERATE(sc::edge_quantiles{}, sc::edge_quantiles{0, 1}, sc::edge_quantiles{0.5, 0.5});
  auto frames = sc::make_image<std::uint8_t>(backend, size, 3);
  for (int image = 1; image < 3; ++image)
    sc::copy(backend, random_image(size, static_cast<unsigned>(image)), frames.view().images(image));
  auto edges = sc::make_image<std::uint8_t>(backend, size, 3);
  sc::canny canny{backend, frames.shape(), options};
  sc::quantile_thresholds choose{backend, quantiles, 3};
  run(backend, [&] { canny(frames, edges, choose); });

  const auto gradients =
      (options.aperture == 3 ? applied(backend, sc::sobel<3>{}, frames) : applied(backend, sc::sobel<5>{}, frames))
          .to_host();
  const auto sources = frames.to_host();
  const auto found = edges.to_host();
  for (int image = 0; image < 3; ++image) {
    std::vector<double> sizes;
    for (const auto [x, y] : std::span{gradients.view().row(0, image), static_cast<std::size_t>(size.area())}) {
      sizes.push_back(options.norm == sc::gradient_norm::l1 ? std::abs(x) + std::abs(y) : std::hypot(x, y));
    }
    std::ranges::sort(sizes);
    const auto quantile = [&](double share) {
      return sizes[static_cast<std::size_t>(share * static_cast<double>(size.area() - 1))];
    };
    const sc::edge_thresholds chosen = choose.thresholds().to_host()[static_cast<std::size_t>(image)];
    CHECK(chosen.low == Approx(quantile(quantiles.low)).epsilon(1e-12));
    CHECK(chosen.high == Approx(quantile(quantiles.high)).epsilon(1e-12));
    const auto source = sc::upload(sc::cpu_backend{}, sources.view().images(image));
    const sc::canny_options fixed{chosen.low + 1e-9, chosen.high + 1e-9, 0, options.aperture, options.norm};
    CHECK(differences(found.view().images(image), edges_of(source, fixed)) == 0);
  }
}

TEST_CASE("canny's scratch for 8-bit grey is at most 4 bytes a pixel", "[edges]") {
  const auto size = GENERATE(sc::extent{300, 300}, sc::extent{1920, 1080}, sc::extent{257, 257});
  std::size_t total = 0;
  const sc::canny canny{
      counting_backend{{}, &total}, sc::shape<std::uint8_t>{size}, {.sigma = GENERATE(0.0, 1.0, 9.0)}};
  CHECK(total > 0);
  CHECK(static_cast<std::int64_t>(total) <= 4 * size.area());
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
  CHECK_THROWS_WITH(small(image, image, {0, 120}), mentions("9x9"));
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

TEST_CASE("canny equals OpenCV on colours", "[opencv]") {
  const auto source = random_colours(GENERATE(sc::extent{3, 5}, sc::extent{203, 71}), 3);
  const sc::canny_options options{
      .low = 60, .high = 200, .sigma = GENERATE(0.0, 1.0, 2.0), .aperture = GENERATE(3, 5, 7), .norm = any_norm()};
  cv::Mat pixels = as_mat(source).clone();
  if (options.sigma > 0) cv::GaussianBlur(as_mat(source), pixels, {}, options.sigma);
  cv::Mat expected;
  cv::Canny(pixels, expected, options.low, options.high, options.aperture, options.norm == sc::gradient_norm::l2);
  CHECK(distance_to(edges_of(source, options), expected) == 0);
}

TEST_CASE("canny equals OpenCV from Scharr's gradients, and from any that are given", "[opencv]") {
  const test_backend backend;
  const auto source = random_image({203, 71}, GENERATE(1U, 2U));
  const double scale = GENERATE(1, 6);
  const sc::canny_options options{scale * 150, scale * GENERATE(700, 40000), 0, sc::scharr_aperture, any_norm()};
  const auto x = sc::make_image<std::int16_t>(sc::cpu_backend{}, source.extent());
  const auto y = sc::make_image<std::int16_t>(sc::cpu_backend{}, source.extent());
  cv::Scharr(as_mat(source), as_mat(x), CV_16S, 1, 0, scale, 0, cv::BORDER_REPLICATE);
  cv::Scharr(as_mat(source), as_mat(y), CV_16S, 0, 1, scale, 0, cv::BORDER_REPLICATE);
  cv::Mat expected;
  cv::Canny(as_mat(x), as_mat(y), expected, options.low, options.high, options.norm == sc::gradient_norm::l2);
  CHECK((cv::countNonZero(expected) > 500) == (options.high < 40000));

  const auto x_there = sc::upload(backend, x);
  const auto y_there = sc::upload(backend, y);
  auto edges = sc::make_image<std::uint8_t>(backend, source.extent());
  sc::canny canny{backend, x.shape(), options};
  run(backend, [&] { canny.from_gradients(x_there, y_there, edges); });
  CHECK(distance_to(edges, expected) == 0);
  if (scale == 1) CHECK(distance_to(edges_of(source, options), expected) == 0);
}

TEST_CASE("canny equals OpenCV on photographs and on the serpentine", "[data]") {
  const auto source =
      sc::io::read_grey_image(readable(data_directory() / "edges" / GENERATE("mosaic_4k.png", "serpentine.png")));
  const auto options = GENERATE(sc::canny_options{}, sc::canny_options{.low = 20, .high = 60, .sigma = 1.4});
  const auto expected = opencv_canny(source, options);
  CHECK(count_set(expected) > 10000);
  CHECK(differences(edges_of(source, options), expected) == 0);
}
#endif
