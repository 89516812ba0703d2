#include "saccade/exposures.hpp"

#include "support/backend.hpp"
#include "support/raw_nights.hpp"

namespace {

/// The most by which the exposures of the frames that are used miss the night's true motion, over the field.
double worst_miss(const std::vector<sc::exposure>& exposures, const raw_night& night) {
  double worst = 0;
  for (int frame = 0; frame < night.frames; ++frame) {
    const sc::exposure& taken = exposures.at(static_cast<std::size_t>(frame));
    for (int k = 0; k < sc::exposure::landmarks && taken.is_used; ++k) {
      const sc::vec2 point = sc::exposure::landmark({10, 10, night.size.width - 20, night.size.height - 20}, k);
      worst = std::max(worst, norm(taken.to_frame(point) - night.to_frame(frame, point)));
    }
  }
  return worst;
}

sc::vec2 drifting(int frame, sc::vec2 point) { return point + frame * sc::vec2{1.3, -0.7}; }

void cloud_over(examples::exposures& sky, int frame) {
  sc::copy(sc::cpu_backend{},
           raw_night{.size = sky.frames.extent(), .frames = 1, .stars = 0, .seed = 9}.render().frames,
           sky.frames.view().images(frame));
}

}  // namespace

TEST_CASE("A cubic map equals the polynomial that it is fitted to, and is inverted", "[exposures]") {
  const auto bent = [](sc::vec2 p) { return sc::vec2{900 - p.y + 2e-5 * p.x * p.x, 3 - p.x + 1e-8 * p.x * p.y * p.y}; };
  const sc::exposure taken{.motion = sc::shift{{2, -1}}, .lens = sc::cubic_map::fitted_to({1000, 800}, bent)};
  sc::random_sequence random{1, 0, 0};
  for (int trial = 0; trial < 50; ++trial) {
    const sc::vec2 point{random.uniform(0, 1000), random.uniform(0, 800)};
    CHECK(norm(taken.to_frame(point) - bent(point + sc::vec2{2, -1})) < 1e-3);
    CHECK(norm(taken.to_scene(taken.to_frame(point)) - point) < 1e-3);
  }
}

TEST_CASE("The PSF is measured on the stars, among hot pixels and beside a galaxy", "[exposures]") {
  const test_backend backend;
  const double sigma = GENERATE(0.7, 1.5, 3.0);
  const int stars = GENERATE(0, 20);
  const raw_night night{
      .size = {200, 180},
      .frames = 1,
      .stars = stars,
      .brightest = 1000,
      .movers = [=](int) { return std::vector<raw_night::source>(stars > 0 ? 1 : 0, {{100, 90}, 5000, 4}); },
      .seeing = [=](int) { return sigma; }};
  examples::exposures sky = night.render();
  for (int k = 0; k < 60; ++k) sky.frames(k * 37 % 200, k * 53 % 180) += 300;
  const auto frame = sc::upload(backend, sky.frames);
  sc::psf_meter meter{backend};
  auto found = sc::make_result<sc::measured_psf>(backend);
  run(backend, [&] { meter(frame, found); });
  CHECK(found.to_host().sigma == Approx(stars > 0 ? sigma : 0).epsilon(0.04));
  CHECK((found.to_host().stars >= 3) == (stars > 0));
}

TEST_CASE("Frames are aligned as they come, and one under cloud is left out", "[exposures]") {
  const test_backend backend;
  const raw_night night{.frames = 8, .to_frame = drifting, .seeing = [](int frame) { return 1 + 0.1 * frame; }};
  examples::exposures sky = night.render();
  cloud_over(sky, 4);
  const auto frames = sc::upload(backend, sky.frames);
  sc::frame_aligner align{backend, night.size, {.measure_psf = true}};
  auto taken = sc::make_buffer<sc::exposure>(backend, night.frames);
  run(backend, [&] { align(frames, taken); });
  const std::vector<sc::exposure> found = taken.to_host();
  CHECK(worst_miss(found, night) < 0.15);
  CHECK((!found[4].is_used && std::ranges::count_if(found, &sc::exposure::is_used) == 7));
  CHECK(found[7].psf_sigma == Approx(1.7).epsilon(0.04));
}

TEST_CASE("An aligner says when the camera has left its first view", "[exposures][long]") {
  const test_backend backend;
  const raw_night field{.size = {220, 96}, .frames = 1, .stars = 80};
  const auto frames = sc::upload(backend, field.render().frames);
  sc::frame_aligner align{backend, {96, 96}};
  auto taken = sc::make_result<sc::exposure>(backend);
  const auto pan_to = [&](int left) {
    align(frames.view().region({left, 0, 96, 96}), taken);
    return taken.to_host().to_frame({}).x;
  };
  for (int left = 0; left <= 70; left += 7) CHECK(pan_to(left) == Approx(-left).margin(0.2));
  CHECK_THROWS_AS(pan_to(77), sc::capacity_error);
}

TEST_CASE("Two movers with one velocity, or many with their own, are no scene", "[exposures][long]") {
  const test_backend backend;
  const int count = GENERATE(2, 20);
  const raw_night night{.frames = 12, .stars = 0, .movers = [=](int frame) {
                          std::vector<raw_night::source> sources;
                          for (int k = 0; k < count; ++k) {
                            const double angle = count == 2 ? 0 : 2.4 * k;
                            sources.push_back({sc::vec2{15.0 + k * 43 % 66, 15.0 + k * 59 % 67} +
                                                   frame * sc::vec2{std::cos(angle), std::sin(angle)},
                                               60});
                          }
                          return sources;
                        }};
  const examples::exposures sky = night.render();
  sc::frame_aligner align{backend, night.size};
  auto taken = sc::make_buffer<sc::exposure>(backend, night.frames);
  align(sc::upload(backend, sky.frames), taken);
  for (const std::vector<sc::exposure>& found : {taken.to_host(), {sc::survey(backend, sequence_of(sky)).exposures}}) {
    CHECK(worst_miss(found, night) < 0.5);
    CHECK(std::ranges::all_of(found, &sc::exposure::is_used));
  }
}

TEST_CASE("A survey passes over a first frame under cloud", "[exposures]") {
  raw_night night{.frames = 6, .to_frame = drifting};
  examples::exposures sky = night.render();
  cloud_over(sky, 0);
  const sc::sequence_survey found = sc::survey(test_backend{}, sequence_of(sky));
  night.to_frame = [](int frame, sc::vec2 point) { return drifting(frame - 1, point); };
  CHECK((found.is_aligned && worst_miss(found.exposures, night) < 0.15));
  CHECK((!found.exposures[0].is_used && std::ranges::count(found.statuses, sc::alignment_status::ok) == 5));
  CHECK(found.psf_sigma == Approx(1).epsilon(0.04));
}

TEST_CASE("A survey starts from guesses that are a few pixels off, through a mirror and distortion", "[exposures]") {
  const raw_night night{.size = {128, 128}, .frames = 4, .stars = 50, .to_frame = [](int frame, sc::vec2 point) {
                          return frame < 2 ? drifting(frame, point)
                                           : sc::vec2{127 - point.x, point.y + 5e-4 * sc::square(point.x - 64)};
                        }};
  const examples::exposures sky = night.render();
  sc::frame_sequence frames = sequence_of(sky);
  for (int frame = 0; frame < night.frames; ++frame) {
    frames.guesses.push_back(sc::cubic_map::fitted_to(
        night.size, [&](sc::vec2 point) { return night.to_frame(frame, point + frame * sc::vec2{1, -1}); }));
  }
  const sc::sequence_survey found = sc::survey(test_backend{}, frames);
  CHECK(worst_miss(found.exposures, night) < 0.15);
  CHECK(std::ranges::all_of(found.exposures, &sc::exposure::is_used));
}
