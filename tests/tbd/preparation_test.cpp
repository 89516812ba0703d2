#include "saccade/tbd/mover.hpp"
#include "saccade/tbd/shift_and_stack.hpp"
#include "saccade/tbd/stream_preparation.hpp"
#include "support/evidence.hpp"
#include "support/statistics.hpp"

namespace {

/// The SNRs of the stack along one velocity.
sc::image<float> stacked(const test_backend& backend, const sc::evidence<test_backend>& frames,
                         const std::vector<double>& times, sc::vec2 velocity) {
  const sc::shift_and_stack stack{backend, frames.signal.extent(),
                                  sc::straight_paths({velocity}, times, sc::middle_time(times))};
  auto plane = sc::make_image<float>(backend, stack.cells());
  run(backend, [&] { stack.plane(frames, 0, plane); });
  return plane.to_host();
}

double mean_square(const sc::image<float>& plane, sc::rectangle area) {
  double sum = 0;
  for (int k = 0; k < area.width * area.height; ++k)
    sum += sc::square(plane(area.x + k % area.width, area.y + k / area.width));
  return sum / area.width / area.height;
}

template <class Pixel>
sc::image<Pixel> converted(const sc::image<float>& frames) {
  auto result = sc::make_image<Pixel>(sc::cpu_backend{}, frames.extent(), frames.batch());
  std::transform(frames.data(), frames.data() + frames.extent().area() * frames.batch(), result.data(),
                 [](float value) { return static_cast<Pixel>(static_cast<int>(value)); });
  return result;
}

}  // namespace

TEST_CASE("The temporal median equals a sort's, and leaves absent samples out", "[tbd]") {
  const test_backend backend;
  sc::random_sequence random{1, 0, 0};
  const int count = GENERATE(1, 2, 7, 30);
  const auto frames = random_evidence({70, 5}, count, true, random);
  const auto input = upload_evidence(backend, frames);
  auto median = sc::make_image<float>(backend, {70, 5});
  run(backend, [&] { sc::temporal_median(backend, input, median); });
  const auto found = median.to_host();
  const auto is_wrong = [&](int x, int y) {
    std::vector<double> fluxes;
    for (int frame = 0; frame < count; ++frame) {
      const exact_sum sample = sample_of(frames, {x, y}, frame);
      if (sample.weight > 0) fluxes.push_back(sample.signal / sample.weight);
    }
    return fluxes.empty()
               ? !std::isnan(found(x, y))
               : !(std::abs(found(x, y) - (sc::quantile(fluxes, 0.4999) + sc::quantile(fluxes, 0.5)) / 2) < 1e-5);
  };
  CHECK(count_set(draw({70, 5}, is_wrong)) == 0);
}

TEST_CASE("Evidence is the matched filter of pixels over their variances", "[tbd]") {
  const test_backend backend;
  const double sigma = GENERATE(0.8, 2.5);
  constexpr sc::extent size{45, 30};
  sc::random_sequence random{2, 0, 0};
  const auto pixels =
      draw<float>(size, [&](int x, int y) { return x == 20 && y == 3 ? sc::missing : random.normal(); });
  const auto variance = draw<float>(size, [&](int x, int) { return x == 7 ? 0 : random.uniform(0.5, 4); });
  const auto mask = draw(size, [](int x, int y) { return x == 30 && y < 9 ? 1 : 0; });
  const auto [on_pixels, on_variance, on_mask] =
      std::tuple{sc::upload(backend, pixels), sc::upload(backend, variance), sc::upload(backend, mask)};
  auto result = sc::make_evidence(backend, size);
  sc::preparation prepare{backend, size, 1, filter_only(sigma)};
  run(backend, [&, frame = on_pixels.view(), quality = sc::pixel_quality<test_space>{on_variance, on_mask}] {
    prepare(frame, result, quality);
  });

  const auto expected = [&](int power) {
    return draw<double>(size, [&](int x, int y) {
      double sum = 0;
      for (int k = 0; k < size.area(); ++k) {
        const sc::pixel_index at{k % size.width, k / size.width};
        if (at.x == 7 || mask(at.x, at.y) != 0 || std::isnan(pixels(at.x, at.y))) continue;
        const double psf = std::exp(-0.5 * (sc::square(at.x - x) + sc::square(at.y - y)) / sc::square(sigma)) /
                           (2 * sc::pi * sc::square(sigma));
        sum += (power == 1 ? psf * pixels(at.x, at.y) : psf * psf) / variance(at.x, at.y);
      }
      return sum;
    });
  };
  CHECK(differences(result.signal.to_host(), expected(1), 6e-4) == 0);
  CHECK(differences(result.weight.to_host(), expected(2), 5e-5) == 0);
}

TEST_CASE("Pixels of 8 and 16 bits give what their floats give", "[tbd]") {
  const test_backend backend;
  examples::exposures sky = examples::dark_frames({70, 40}, 5);
  examples::add_noise(sky, 3, 100, 9);
  sky.frames = converted<float>(sky.frames);
  const auto expected = prepared(backend, sky, {}).to_host();
  auto result = sc::make_evidence(backend, {70, 40}, 5);
  sc::preparation prepare{backend, {70, 40}, 5};
  prepare(sc::upload(backend, converted<std::uint8_t>(sky.frames)), result);
  CHECK(differences(result.signal.to_host(), expected.signal) == 0);
  prepare(sc::upload(backend, converted<std::uint16_t>(sky.frames)), result);
  CHECK(differences(result.signal.to_host(), expected.signal) == 0);
}

TEST_CASE("Noise has unit variance at the border and beside a mask, and passes as often as asked", "[tbd]") {
  const test_backend backend;
  constexpr sc::extent size{60, 2000};
  examples::exposures sky = examples::dark_frames(size, 24);
  examples::add_noise(sky, 4, 30);
  for (int frame = 0; frame < 24; ++frame) {
    for (int k = 0; k < size.area(); ++k) {
      float& pixel = sky.frames(k % 60, k / 60, frame);
      const bool absent = frame == 5 || (k % 60 >= 30 && k % 60 < 36);
      pixel = absent ? static_cast<float>(sc::missing)
                     : pixel * static_cast<float>(1 + frame % 4) + 0.001F * static_cast<float>(k % 60 * frame);
    }
  }
  const auto frames = prepared(backend, sky, {});
  int passed = 0;
  for (const sc::vec2 velocity : {sc::vec2{0.6, 0.9}, sc::vec2{-0.7, 1.3}, sc::vec2{0.9, -0.8}, sc::vec2{-1.4, -1.1}}) {
    const auto plane = stacked(backend, frames, sky.times, velocity);
    // With the mean over time gone, a track's variance lacks the mean overlap of its images in different frames.
    sc::vec2 overlaps{};
    for (int a = 0; a < 24; ++a) {
      for (int b = 0; b < a; ++b) {
        const double weight = a == 5 || b == 5 ? 0 : 1.0 / sc::square((1 + a % 4) * (1 + b % 4));
        overlaps = overlaps + weight * sc::vec2{std::exp(-sc::square((a - b) * norm(velocity)) / 4), 1};
      }
    }
    const double kept = 1 - overlaps.x / overlaps.y;
    CHECK(mean_square(plane, {0, 0, 60, 2000}) == Approx(kept).margin(0.04));
    for (const int x : {0, 29, 32, 59}) CHECK(mean_square(plane, {x, 0, 1, 2000}) == Approx(kept).margin(0.17));
    passed += count_set(draw(size, [&, threshold = std::sqrt(kept) * sc::snr_threshold(3e-4)](int x, int y) {
      return plane(x, y) > threshold;
    }));
  }
  const double asked = 3e-4 * 4 * 60 * 2000;
  CHECK(passed > asked / 1.5);
  CHECK(passed < asked * 1.5);
  CHECK(sc::snr_threshold(1e-8) == Approx(5.6120).margin(1e-4));
}

TEST_CASE("A stream's preparation learns the stars away", "[tbd]") {
  const test_backend backend;
  constexpr sc::extent size{96, 96};
  examples::exposures sky = examples::dark_frames(size, 30);
  for (int star = 0; star < 9; ++star)
    examples::add_source(sky, {.position = {10.0 * star, 90 - 9.3 * star}, .flux = 500});
  examples::add_noise(sky, 5, 1000, 3);
  const auto frames = sc::upload(backend, sky.frames);
  auto result = sc::make_evidence(backend, size, 30);
  sc::stream_preparation prepare{backend, size};
  for (int frame = 0; frame < 30; ++frame) {
    run(backend, [&] { prepare(frames.view().images(frame), result.view().images(frame)); });
  }
  const auto plane = stacked(backend, result, sky.times, {0.8, -0.6});
  CHECK(mean_square(plane, {0, 0, 96, 96}) == Approx(1).margin(0.1));
  CHECK(highest(plane) < 5);
}
