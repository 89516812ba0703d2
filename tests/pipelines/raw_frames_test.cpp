// Searches of frames that nobody has prepared, with nothing given but the highest speed.
#include "saccade/pipelines/completeness.hpp"
#include "saccade/pipelines/mover_stream.hpp"
#include "support/backend.hpp"
#include "support/images.hpp"
#include "support/raw_nights.hpp"

namespace {

/// Noise passes in one search of twenty, barely. That is left out.
std::vector<sc::finding> findings_in(const sc::frame_sequence& frames, const sc::mover_search_options& options) {
  auto found = sc::sequence_search{test_backend{}, frames, {.search = options}}().found;
  if (!found.empty() && found.back().mover.snr < 6.5) found.pop_back();
  return found;
}

/// The one finding, which must be on this line.
sc::mover only_finding(const sc::frame_sequence& frames, const sc::mover& truth, double pixels = 0.6) {
  const std::vector<sc::finding> found = findings_in(frames, {.max_speed = 1.3 * std::max(norm(truth.velocity), 0.5)});
  REQUIRE(found.size() == 1);
  for (const double time : {frames.times.front(), frames.times.back()})
    CHECK(norm(found[0].mover.position_at(time) - truth.position_at(time)) < 2 * pixels);
  return found[0].mover;
}

sc::mover only_finding(const raw_night& night, const sc::mover& truth, double pixels = 0.6) {
  const examples::exposures sky = night.render();
  return only_finding(sequence_of(sky), truth, pixels);
}

double loss_in_decibels(const sc::mover& found, double bound) { return 20 * std::log10(bound / found.snr); }

void change_pixels(examples::exposures& sky, const auto& change) {
  const auto [width, height] = sky.frames.extent();
  for (int k = 0; k < width * height * sky.frames.batch(); ++k) {
    float& pixel = sky.frames.data()[k];
    pixel = static_cast<float>(change(pixel, k % width, k / width % height, k / width / height));
  }
}

}  // namespace

TEST_CASE("Frames that drift, turn or flip give their one mover", "[pipelines]") {
  const auto [drift, turn, flip] = GENERATE(table<double, double, double>({{22, 0, 0}, {2, 3, 0}, {2, 0, 180}}));
  CAPTURE(drift, turn, flip);
  raw_night night{.frames = 12, .stars = 30, .brightest = 1000};
  night.to_frame = [drift = drift, turn = turn, flip = flip](int frame, sc::vec2 point) {
    const double degrees = turn * frame / 11 + (frame >= 6 ? flip : 0);
    return sc::affine_map::rotation({47.5, 47.5}, degrees * sc::pi / 180)(point) +
           drift * frame / 11 * sc::vec2{0.8, 0.6};
  };
  const sc::mover truth = night.add_line({1.2, -0.9}, 5);
  CHECK(only_finding(night, truth).flux == Approx(truth.flux).epsilon(0.2));
}

TEST_CASE("A batch and a stream align drifting frames by themselves", "[pipelines][long]") {
  const test_backend backend;
  raw_night night{.frames = 40,
                  .to_frame = [](int frame, sc::vec2 point) { return point + frame * sc::vec2{0.45, 0.3}; },
                  .seeing = [](int frame) { return 1.05 + 0.15 * std::sin(2.0 * frame); }};
  const sc::mover truth = night.add_line({0.6, -0.5}, 4);
  const examples::exposures sky = night.render();
  const auto frames = sc::upload(backend, sky.frames);
  auto movers = sc::make_list<sc::mover>(backend, 10);
  const auto check = [&] {
    const auto found = movers.to_host();
    REQUIRE(found.size() == 1);
    CHECK(norm(found[0].position - truth.position_at(found[0].time)) < 0.6);
  };
  sc::mover_search search{backend, night.size, sky.times, {.max_speed = 1}};
  run(backend, [&] { search(frames, movers); });
  check();

  const auto velocities = sc::velocity_grid({.max_speed = 1, .duration = sc::effective_duration(0.92)});
  sc::mover_stream stream{backend, night.size, velocities, {.alpha = 0.92, .measure_psf = true}};
  sc::parameter time{backend, 0.0};
  for (int frame = 0; frame < night.frames; ++frame) {
    time.set(frame);
    run(backend, [&] { stream.update(frames.view().images(frame), time); });
  }
  run(backend, [&] { stream.detect(movers); });
  check();
  CHECK(norm(stream.latest_exposure().to_host().to_frame({}) - night.to_frame(39, {})) < 0.15);
}

TEST_CASE("A mover that travels a few sigmas in all has its true speed", "[pipelines][long]") {
  const double travel = GENERATE(3, 6, 8);
  const auto [stars, snr] = GENERATE(table<int, double>({{0, 20}, {15, 20}, {15, 1000}}));
  CAPTURE(travel, stars, snr);
  raw_night night{.size = {64, 64}, .stars = stars};
  const sc::mover truth = night.add_line(travel / 23 * sc::vec2{0.8, 0.6}, snr);
  const sc::mover found = only_finding(night, truth);
  CHECK(norm(found.velocity - truth.velocity) < 0.05 * norm(truth.velocity));
  CHECK(found.flux == Approx(truth.flux).epsilon(0.08));
}

TEST_CASE("A slow mover is fitted together with a galaxy beneath it", "[pipelines]") {
  raw_night night{.size = {64, 64}, .stars = 0};
  const sc::mover truth = night.add_line({0.28, -0.2}, 20);
  night.movers = [&, line = night.movers](int frame) { return std::vector{line(frame)[0], {{35, 34}, 1500, 6}}; };
  CHECK(norm(only_finding(night, truth).velocity - truth.velocity) < 0.08 * norm(truth.velocity));
}

TEST_CASE("Video of 8 bits is searched where it is clipped or quiet", "[pipelines][long]") {
  const auto [level, noise] = GENERATE(table<double, double>({{-6, 3}, {20, 0.25}}));
  raw_night night{.size = {64, 64}, .stars = 0};
  const sc::mover truth = night.add_line({0.7, -0.4}, 50 / noise * std::sqrt(sc::pi));
  examples::exposures sky = night.render();
  change_pixels(sky, [level = level, noise = noise](float pixel, int, int, int) {
    return std::max(std::round((pixel - 100) * noise + level), 0.0);
  });
  only_finding(sequence_of(sky), truth, 0.1);
}

// The stack needs a line to start from, which a few walks lack.
TEST_CASE("A source on a random walk is followed, and listed once", "[pipelines][long]") {
  const auto method = GENERATE(sc::search_method::stack, sc::search_method::likelihood);
  std::vector<double> errors;
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    sc::random_sequence random{seed, 5, 0};
    std::vector<sc::vec2> walk{{32, 32}};
    while (walk.size() < 61) walk.push_back(walk.back() + 0.7 * sc::vec2{random.normal(), random.normal()});
    const auto walker = [&](int frame) {
      return std::vector<raw_night::source>{{walk[static_cast<std::size_t>(frame)], 4 * sc::pi}};
    };
    const auto sky = raw_night{.size = {64, 64}, .frames = 61, .stars = 0, .seed = seed, .movers = walker}.render();
    const std::vector<sc::finding> found =
        findings_in(sequence_of(sky), {.max_speed = 0.5, .method = method, .manoeuvres = {.stray = 0.7}});
    CHECK(found.size() <= 1);
    for (std::size_t k = 0; k < walk.size() && !found.empty(); ++k) {
      if (is_finite(found[0].path[k])) errors.push_back(norm(found[0].path[k] - walk[k]));
    }
  }
  CHECK(errors.size() > 4 * 61);
  CHECK(sc::quantile(errors, 0.98) < 2);
  CHECK(sc::quantile(errors, 1) < 3);
}

TEST_CASE("A path ends where its source does", "[pipelines]") {
  raw_night night{.size = {64, 64}, .stars = 10};
  const sc::mover truth = night.add_line({1.1, 0.5}, 10);
  night.movers = [line = night.movers](int frame) {
    return frame >= 5 && frame < 17 ? line(frame) : decltype(line(0)){};
  };
  const examples::exposures sky = night.render();
  const std::vector<sc::finding> found = findings_in(sequence_of(sky), {.max_speed = 1.5});
  REQUIRE(found.size() == 1);
  for (int frame = 0; frame < night.frames; ++frame)
    CHECK((norm(found[0].path[static_cast<std::size_t>(frame)] - truth.position_at(frame)) < 0.7) ==
          (frame >= 5 && frame < 17));
  CHECK(std::ranges::count_if(found[0].path, [](sc::vec2 point) { return is_finite(point); }) == 12);
}

TEST_CASE("Seeing that alternates between 1 and 2 costs little beyond the bound", "[pipelines][long]") {
  raw_night night{.frames = 32, .stars = 15, .seed = GENERATE(range<std::uint64_t>(1, 3)), .seeing = [](int frame) {
                    return 1.0 + frame % 2;
                  }};
  const sc::mover truth = night.add_line({1.1, -0.7}, 6);
  CHECK(loss_in_decibels(only_finding(night, truth), 6 * std::sqrt(16 + 16 / 4.0)) < 1.5);
}

TEST_CASE("Trailed and wide sources keep their SNR and their flux", "[pipelines][long]") {
  raw_night night{.size = {128, 128}, .frames = 14, .stars = 12};
  SECTION("trailed over 7 pixels") {
    const sc::mover truth = night.add_line({5.6, 4.3}, 12);
    night.movers = [&](int frame) {
      std::vector<raw_night::source> parts;
      for (int k = -10; k <= 10; ++k)
        parts.push_back({truth.position_at(frame) + k / 3.0 * normalised(truth.velocity), truth.flux / 21});
      return parts;
    };
    const sc::mover found = only_finding(night, truth);
    // The square of the SNR falls by the mean of exp(-d² / 4) over all pairs of points of the trail.
    CHECK(loss_in_decibels(found, 12 * std::sqrt(14 * (14 * std::sqrt(sc::pi) - 4) / 49)) < 1);
    CHECK((std::abs(found.trail - 7) < 1.5 && found.flux == Approx(truth.flux).epsilon(0.12)));
  }
  SECTION("twice as wide as the stars") {
    const sc::mover truth = night.add_line({-3, 2}, 16, std::numbers::sqrt3);
    const sc::mover found = only_finding(night, truth);
    CHECK(loss_in_decibels(found, 8 * std::sqrt(14)) < 1.5);
    CHECK((std::abs(found.blur - 1.7) < 0.5 && found.flux == Approx(truth.flux).epsilon(0.25)));
  }
  SECTION("with a sigma of 3, and no stars to say so") {
    night.stars = 0;
    CHECK(only_finding(night, night.add_line({-3, 2}, 10, std::sqrt(8.0)), 1).snr > 10);
  }
}

TEST_CASE("What a sensor or the weather adds is no mover, and hides none", "[pipelines][long]") {
  raw_night night{
      .to_frame = [](int frame, sc::vec2 point) { return point + sc::vec2{0.3 * std::sin(frame), 0.02 * frame}; }};
  const sc::mover truth = night.add_line({1.3, -0.8}, 5);
  examples::exposures sky = night.render();
  const auto of_pixel = [](int x, int y) {
    return sc::random_sequence{7, static_cast<std::uint64_t>(x), static_cast<std::uint64_t>(y)};
  };
  SECTION("hot pixels that walk, in frames that were aligned before") {
    change_pixels(sky, [&](float pixel, int x, int y, int frame) {
      auto random = of_pixel(x + 100 - frame * 9 / 10, y + 100 - frame / 2);
      return pixel + (random.below(800) == 0 ? random.uniform(8, 300) : 0);
    });
  }
  SECTION("a saturated star whose bleed grows") {
    examples::add_source(sky, {.position = {75, 60}, .flux = 2e5F});
    change_pixels(sky, [](float pixel, int x, int y, int frame) {
      return x / 2 == 37 && std::abs(y - 60) < 8 + frame ? 4000 : std::min(pixel, 4000.0F);
    });
  }
  SECTION("dark current and a sky that rise, on an uneven sensor") {
    change_pixels(sky, [&](float pixel, int x, int y, int frame) {
      auto random = of_pixel(x, y);
      return pixel + 3 * frame * frame * (1 + 0.01 * random.normal()) -
             (3 + 0.2 * frame) * std::log(random.uniform(1e-4, 1));
    });
  }
  SECTION("cloud that drifts") {
    change_pixels(sky, [](float pixel, int x, int y, int frame) {
      return pixel + 4 * std::sin((x - 2.0 * frame) / 9 + std::sin(y / 11.0)) * std::cos((y + frame) / 8.0);
    });
  }
  CHECK(only_finding(sequence_of(sky), truth).snr > 12);
}

TEST_CASE("A sensor's pattern that hides in a drifting texture hides no mover", "[pipelines][long]") {
  raw_night night{.size = {128, 128}, .frames = 32, .stars = 0};
  night.to_frame = [](int frame, sc::vec2 point) { return point + frame * sc::vec2{0.45, 0.15}; };
  const sc::mover truth = night.add_line({-0.8, 0.5}, 5);
  examples::exposures sky = night.render();
  std::vector<sc::image<float>> ground;
  for (int frame = 0; frame < night.frames; ++frame)
    ground.push_back(
        random_texture(night.size, 3, [&](sc::vec2 pixel) { return 0.4 * night.to_frame(-frame, pixel); }));
  change_pixels(sky, [&](float pixel, int x, int y, int frame) {
    const auto offset = [](int a, int b) {
      return sc::random_sequence{9, 0, static_cast<std::uint64_t>(1000 * a + b)}.normal();
    };
    return pixel + 0.5 * ground[static_cast<std::size_t>(frame)](x, y) + offset(x, y) + offset(x, 999);
  });
  CHECK(only_finding(sequence_of(sky), truth).snr > 10);
}

TEST_CASE("A sky that darkens toward the corners does not make a slow mover wide", "[pipelines]") {
  raw_night night{.size = {128, 128}, .frames = 16, .stars = 0};
  const sc::mover truth = night.add_line({0.25, 0.2}, 8);
  examples::exposures sky = night.render();
  change_pixels(
      sky, [](float pixel, int x, int y, int) { return pixel - 1.2e-4 * (sc::square(x - 64) + sc::square(y - 64)); });
  CHECK(only_finding(sequence_of(sky), truth).flux == Approx(truth.flux).epsilon(0.25));
}

TEST_CASE("A dark, a flat, a mask and a variance are taken, with frames that differ in size", "[pipelines]") {
  raw_night night{.size = {64, 64}, .frames = 12, .stars = 10};
  const sc::mover truth = night.add_line({1.5, 1}, 10);
  examples::exposures sky = night.render();
  examples::exposures planes = examples::dark_frames(night.size, 4);
  change_pixels(planes, [](float, int x, int y, int plane) {
    const std::array<double, 4> values{500.0 + x * y % 97, x < 30 ? 0.6 : 1.3, y == 20 ? 1.0 : 0.0,
                                       x < 30 ? 0.36 : 1.69};
    return values[static_cast<std::size_t>(plane)];
  });
  change_pixels(sky, [&](float pixel, int x, int y, int frame) {
    const double streak = y == 20 ? 300 * std::exp(-sc::square(x - 10.0 - 2 * frame) / 4) : 0;
    return planes.frames(x, y, 0) + planes.frames(x, y, 1) * pixel + streak;
  });
  const auto plane = [&](int index) { return std::as_const(planes.frames).view().images(index); };
  const auto visit_cropped = [&](const sc::frame_sequence::visitor& visit) {
    for (int frame = 0; frame < 12; ++frame)
      visit(frame, sky.frames.view().images(frame).region({0, 0, 64 - frame % 2, 64 - frame % 3}));
  };
  const sc::mover found = only_finding({.size = night.size,
                                        .times = sky.times,
                                        .for_each = visit_cropped,
                                        .variance = plane(3),
                                        .mask = plane(2),
                                        .dark = plane(0),
                                        .flat = plane(1)},
                                       truth);
  CHECK(found.flux == Approx(truth.flux).epsilon(0.08));
  CHECK(loss_in_decibels(found, 10 * std::sqrt(12)) < 1.2);
}

TEST_CASE("Noise passes about as often as asked, and no more", "[pipelines][long]") {
  const int frames = GENERATE(6, 30);
  constexpr double rate = 2e-6;
  const examples::exposures sky = raw_night{.size = {320, 320}, .frames = frames, .stars = 0}.render();
  const sc::sequence_search search{
      test_backend{},
      sequence_of(sky),
      {.search = {.max_speed = 20.0 / frames, .false_alarm_rate = rate}, .measure_psf = false}};
  const sc::sequence_findings result = search();
  const double asked = rate * 320 * 320 * static_cast<double>(result.velocities);
  CHECK(static_cast<double>(result.found.size()) < 1.3 * asked);
  CHECK(static_cast<double>(result.found.size()) > asked / 8);
}

TEST_CASE("Bright sources that are added to a short sequence are all found", "[pipelines]") {
  const examples::exposures sky = raw_night{.size = {96, 96}, .frames = 8, .stars = 6, .brightest = 30}.render();
  const sc::sequence_search search{test_backend{}, sequence_of(sky), {.search = {.max_speed = 2}}};
  const auto bins = sc::measure_completeness(search, search().unit_flux, {.snrs = {30}, .speeds = {0.9}, .sources = 2});
  CHECK(bins.at(0).share() == 1);
}

TEST_CASE("Completeness rises from none to all, at the flux that the noise predicts", "[pipelines][long]") {
  const examples::exposures sky = raw_night{.size = {192, 160}, .frames = 16, .stars = 10, .brightest = 30}.render();
  const sc::sequence_search search{test_backend{}, sequence_of(sky), {.search = {.max_speed = 1.5}}};
  const double unit_flux = search().unit_flux;
  CHECK(unit_flux == Approx(examples::flux_for_snr(1 / std::sqrt(15))).epsilon(0.08));
  const auto bins =
      sc::measure_completeness(search, unit_flux, {.snrs = {2, 20}, .speeds = {0.02, 0.9}, .sources = 15});
  REQUIRE(bins.size() == 4);
  for (const sc::completeness_bin& bin : bins) {
    CHECK(bin.injected == 15);
    CHECK(bin.share() == Approx(bin.snr == 20 && bin.speed > 1 ? 1 : 0).margin(0.1));
  }
}
