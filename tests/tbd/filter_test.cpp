#include "saccade/tbd/markov_tbd.hpp"
#include "saccade/tbd/recursive_tbd.hpp"
#include "support/evidence.hpp"

namespace {

using exact_plane = sc::image<exact_sum>;

/// The paper's equations 1 and 3: the state moves by whole pixels, and is 0 outside the field.
exact_plane paper_filter(const sc::evidence<>& frames, const std::vector<double>& times, sc::vec2 velocity,
                         const sc::recursive_options& options) {
  const sc::extent size = frames.signal.extent();
  exact_plane state{sc::cpu_backend{}, {size}};
  const auto travelled = [&](double time) {
    return sc::vec2{std::rint((time - times[0]) * velocity.x), std::rint((time - times[0]) * velocity.y)};
  };
  for (std::size_t frame = 0; frame < times.size(); ++frame) {
    const double before = times[std::max<std::size_t>(frame, 1) - 1];
    const sc::pixel_index step = (travelled(times[frame]) - travelled(before)).as<int>();
    const double decay = std::pow(options.alpha, options.interval > 0 ? (times[frame] - before) / options.interval : 1);
    state = draw<exact_sum>(size, [&](int x, int y) {
      const exact_sum old = size.contains(x - step.x, y - step.y) ? state(x - step.x, y - step.y) : exact_sum{};
      const exact_sum sample = sample_of(frames, {x, y}, static_cast<int>(frame), options.clip);
      return exact_sum{decay * old.signal + (1 - options.alpha) * sample.signal,
                       sc::square(decay) * old.weight + sc::square(1 - options.alpha) * sample.weight};
    });
  }
  return state;
}

sc::image<double> part_of(const exact_plane& plane, auto part) {
  return draw<double>(plane.extent(), [&](int x, int y) { return std::invoke(part, plane(x, y)); });
}

/// Feeds frames `together` at a time, with their times in the backend's memory. Returns the last fusion.
sc::image<sc::best_velocity> feed(const test_backend& backend, auto& filter, sc::const_evidence_view<test_space> frames,
                                  const std::vector<double>& times, int together = 1) {
  const auto stored = sc::upload(backend, times);
  auto best = sc::make_image<sc::best_velocity>(backend, frames.extent());
  run(backend, [&] {
    for (int first = 0; first < frames.batch(); first += together) {
      const int count = std::min(together, frames.batch() - first);
      filter.update(frames.images(first, count), sc::span<const double, test_space>{stored.data() + first, count},
                    sc::maximum_fusion{}, best);
    }
  });
  return best.to_host();
}

sc::image<float> plane_of(const test_backend& backend, auto& filter, sc::extent size, int velocity = 0) {
  auto plane = sc::make_image<float>(backend, size);
  run(backend, [&] { filter.plane(velocity, plane); });
  return plane.to_host();
}

template <class Noise>
void check_against_the_paper(std::uint64_t seed, double tolerance) {
  const test_backend backend;
  sc::random_sequence random{seed, 0, 0};
  const sc::extent size =
      seed % 4 == 3 ? sc::extent{1000 + random.below(200), 3} : sc::extent{1 + random.below(90), 1 + random.below(40)};
  const bool whole = seed % 2 == 0;
  std::vector<double> times{whole ? 5 : 59450.86977};
  while (times.size() < 41) {
    const double uneven = random.below(9) == 0 ? 30 : random.uniform(0, 2);
    times.push_back(times.back() + (whole ? 1 : uneven));
  }
  std::vector<sc::vec2> velocities(static_cast<std::size_t>(1 + random.below(70)));
  for (sc::vec2& velocity : velocities) {
    velocity = whole ? sc::vec2{random.below(5) - 2.0, random.below(5) - 2.0}
                     : sc::vec2{random.uniform(-0.4, 0.4), random.uniform(-0.4, 0.4)};
  }
  const sc::recursive_options options{
      .alpha = 0.9, .interval = seed % 4 == 1 ? 1.5 : 0, .clip = seed % 3 == 0 ? 2 : sc::infinity};
  const auto frames = random_evidence(size, 41, Noise::weighted, random);
  std::vector<exact_plane> expected;
  for (const sc::vec2 velocity : velocities) expected.push_back(paper_filter(frames, times, velocity, options));

  const auto input = upload_evidence(backend, frames);
  sc::recursive_tbd filter{backend, size, velocities, options, Noise{}};
  auto state = sc::make_evidence(backend, size);
  for (const int together : {1, 8, 41}) {
    CAPTURE(seed, together);
    filter.reset();
    const auto best = feed(backend, filter, as_input<Noise>(input), times, together);
    CHECK(count_set(draw(size, [&](int x, int y) {
            double most = -sc::infinity;
            for (const exact_plane& plane : expected) most = std::max(most, plane(x, y).snr());
            const double named = expected.at(static_cast<std::size_t>(best(x, y).index))(x, y).snr();
            return std::abs(best(x, y).snr - most) < 20 * tolerance && most - named < 20 * tolerance ? 0 : 1;
          })) == 0);
    run(backend, [&] { filter.plane(static_cast<int>(velocities.size()) - 1, state); });
    CHECK(differences(state.signal.to_host(), part_of(expected.back(), &exact_sum::signal), tolerance) == 0);
    CHECK(differences(state.weight.to_host(), part_of(expected.back(), &exact_sum::weight), 1e-5) == 0);
  }
}

}  // namespace

TEST_CASE("The recursive filter equals the paper's equations in double precision", "[tbd]") {
  const auto seed = GENERATE(range<std::uint64_t>(0, 8));
  check_against_the_paper<sc::weighted_noise>(seed, 1e-5);
  check_against_the_paper<sc::uniform_noise>(seed, 1e-5);
}

TEST_CASE("A state of 16 bits stays within 2% of the noise, and saturates", "[tbd]") {
  const test_backend backend;
  constexpr sc::extent size{1100, 5};
  sc::random_sequence random{1, 0, 0};
  auto frames = random_evidence(size, 60, false, random);
  for (int frame = 0; frame < 60; ++frame) frames.signal(1000 + frame, 2, frame) = 1e6;
  const std::vector<double> times = examples::dark_frames({}, 60).times;
  const auto input = sc::upload(backend, frames.signal);
  sc::recursive_tbd filter{backend, size, {{0.3, -0.04}, {1, 0}}, {}, sc::uniform_noise_16{}};
  for (int frame = 0; frame < 52; ++frame) filter.update(input.view().images(frame), frame);
  filter.update(input.view().images(52, 8), std::vector(times.begin() + 52, times.end()));
  CHECK(differences(plane_of(backend, filter, size, 1),
                    part_of(paper_filter(frames, times, {1, 0}, {}), &exact_sum::snr), 0.02) == 1);
  CHECK(plane_of(backend, filter, size, 1)(1059, 2) == Approx(128).epsilon(0.01));
}

TEST_CASE("The filter comes within 1 dB of the bound at fractional velocities", "[tbd]") {
  const test_backend backend;
  const sc::vec2 velocity = GENERATE(sc::vec2{0.5, 0.5}, sc::vec2{0.3, -0.7}, sc::vec2{-0.13, 0.25});
  const auto [method, sigma, most] = GENERATE(table<sc::sampling, double, double>(
      {{sc::sampling::nearest, 1, 0.6}, {sc::sampling::bilinear, 1, 0.36}, {sc::sampling::bilinear, 0.7, 0.7}}));
  CAPTURE(velocity.x, sigma, method);
  examples::exposures sky = examples::dark_frames({90, 90}, 101);
  examples::add_source(sky,
                       {sc::vec2{45, 45} - sc::vec2{std::rint(50 * velocity.x), std::rint(50 * velocity.y)}, velocity,
                        0, 0, examples::flux_for_snr(1, sigma)},
                       sigma);
  sc::recursive_tbd filter{backend, {90, 90}, {velocity}, {.sampling = method, .psf_sigma = sigma}};
  feed(backend, filter, prepared(backend, sky, filter_only(sigma)), sky.times, 20);
  const double loss = decibels(std::sqrt(1.95 / 0.05) / highest(plane_of(backend, filter, {90, 90})));
  CHECK(loss > 0);
  CHECK(loss < most);
}

TEST_CASE("Interpolated noise has unit variance, at the border too", "[tbd]") {
  const test_backend backend;
  constexpr sc::extent size{12, 3000};
  examples::exposures sky = examples::dark_frames(size, 20);
  examples::add_noise(sky, 1);
  const sc::recursive_options options{.sampling = sc::sampling::bilinear, .psf_sigma = 1};
  sc::recursive_tbd weighted{backend, size, {{0.37, -0.21}}, options};
  feed(backend, weighted, prepared(backend, sky, filter_only()), sky.times);
  sc::recursive_tbd uniform{backend, size, {{0.37, -0.21}}, {.sampling = sc::sampling::bilinear}, sc::uniform_noise{}};
  feed(backend, uniform, sc::upload(backend, sky.frames), sky.times);
  for (const auto& plane : {plane_of(backend, weighted, size), plane_of(backend, uniform, size)}) {
    for (int x = 0; x < size.width - 1; ++x) {
      double variance = 0;
      for (int y = 0; y < size.height; ++y) variance += sc::square(plane(x, y)) / size.height;
      CHECK(variance == Approx(1).margin(0.13));
    }
  }
}

TEST_CASE("Mirrored frames and velocities give a mirrored state", "[tbd]") {
  const test_backend backend;
  const sc::sampling method = GENERATE(sc::sampling::nearest, sc::sampling::bilinear);
  sc::random_sequence random{7, 0, 0};
  auto frames = random_evidence({40, 9}, 26, false, random).signal;
  const std::vector<double> times = examples::dark_frames({}, 26).times;
  sc::recursive_tbd filter{backend, {40, 9}, {{0.3, 0.1}, {-0.3, 0.1}}, {.sampling = method}};
  feed(backend, filter, sc::upload(backend, frames), times);
  const auto first = plane_of(backend, filter, {40, 9}, 0);
  mirror(frames);
  filter.reset();
  feed(backend, filter, sc::upload(backend, frames), times);
  const auto second = plane_of(backend, filter, {40, 9}, 1);
  CHECK(differences(first, draw<float>({40, 9}, [&](int x, int y) { return second(39 - x, y); }), 1e-5) == 0);
}

TEST_CASE("A stream that has run for a billion frames' time has not drifted", "[tbd]") {
  const test_backend backend;
  examples::exposures sky = examples::dark_frames({64, 33}, 41);
  for (std::size_t frame = 1; frame < 41; ++frame) sky.times[frame] += 1e9 - 1;
  examples::add_source(sky, {{10, 25}, {0.7, -0.3}, 1e9, 0, examples::flux_for_snr(1)});
  sc::recursive_tbd filter{backend, {64, 33}, {{0.7, -0.3}}, {.sampling = sc::sampling::bilinear, .psf_sigma = 1}};
  const auto best = feed(backend, filter, prepared(backend, sky, filter_only()), sky.times);
  const double bound = (1 - std::pow(0.95, 40)) / std::sqrt((1 - std::pow(0.95, 80)) * 0.05 / 1.95);
  CHECK(decibels(bound / best(37, 13).snr) == Approx(0.1).margin(0.1));
}

TEST_CASE("A time that goes back is refused by value, and skipped in memory", "[tbd]") {
  const test_backend backend;
  sc::random_sequence random{2, 0, 0};
  const auto frames = upload_evidence(backend, random_evidence({20, 10}, 5, true, random));
  sc::recursive_tbd filter{backend, {20, 10}, {{0.5, 1}}};
  feed(backend, filter, frames.view().images(0, 3), {0, 1, 2});
  const auto expected = plane_of(backend, filter, {20, 10});
  filter.reset();
  feed(backend, filter, frames, {0, 1, 2, 1.5, sc::missing}, GENERATE(1, 5));
  CHECK(differences(plane_of(backend, filter, {20, 10}), expected, 1e-5) == 0);

  auto best = sc::make_image<sc::best_velocity>(backend, {20, 10});
  filter.update(frames.view().images(0), 3, sc::maximum_fusion{}, best);
  CHECK_THROWS_WITH(filter.update(frames.view().images(0), 2, sc::maximum_fusion{}, best), mentions("time"));
  CHECK_THROWS_WITH(filter.update(frames, 4, sc::maximum_fusion{}, best), mentions("number of times"));
  CHECK_THROWS_WITH((sc::recursive_tbd{backend, {20, 10}, {{0, 0}}, {.alpha = 1}}), mentions("alpha"));
}

TEST_CASE("The Markov filter at constant whole velocities is the paper's, with its fusion", "[tbd]") {
  const test_backend backend;
  const sc::extent size = GENERATE(sc::extent{37, 21}, sc::extent{1111, 4});
  sc::random_sequence random{5, 0, 0};
  const auto frames = random_evidence(size, 12, false, random);
  const std::vector<double> times = examples::dark_frames({}, 12).times;
  const std::vector<sc::vec2> velocities{{0, 0}, {2, -1}, {-1, 1}};
  const auto input = sc::upload(backend, frames.signal);
  sc::markov_tbd filter{backend, size, velocities};
  auto sum = sc::make_image<float>(backend, size);
  sc::parameter<double, test_backend> time{backend, 0};
  for (int frame = 0; frame < 12; ++frame) {
    time.set(frame);
    run(backend, [&] { filter.update(input.view().images(frame), time, sc::sum_fusion{}, sum); });
  }
  std::vector<exact_plane> planes;
  for (const sc::vec2 velocity : velocities) planes.push_back(paper_filter(frames, times, velocity, {}));
  CHECK(differences(plane_of(backend, filter, size, 1), part_of(planes[1], &exact_sum::signal), 1e-5) == 0);
  const auto total = [&](int x, int y) {
    return planes[0](x, y).signal + planes[1](x, y).signal + planes[2](x, y).signal;
  };
  CHECK(differences(sum.to_host(), draw<double>(size, total), 1e-5) == 0);
}

TEST_CASE("A velocity that may wander carries a target's sum through a turn", "[tbd]") {
  const test_backend backend;
  constexpr sc::extent size{40, 8};
  const std::vector<sc::vec2> velocities{{2, 0}, {0, 2}, {-2, -2}};
  const auto after_the_turn = [&](const auto& motion) {
    sc::markov_tbd filter{backend, size, velocities, motion, {.alpha = 0.9}};
    auto sum = sc::make_image<float>(backend, size);
    for (int frame = 0; frame <= 15; ++frame) {
      const sc::pixel_index target{2 * frame, 3};
      const auto point = [&](int x, int y) { return x == target.x && y == target.y ? 1 : 0; };
      filter.update(sc::upload(backend, draw<float>(size, point)), frame, sc::sum_fusion{}, sum);
    }
    return plane_of(backend, filter, size, 1)(30, 3);
  };
  const double before = 0.1 * (1 - std::pow(0.9 * 0.8, 15)) / (1 - 0.9 * 0.8);
  CHECK(after_the_turn(sc::wandering_motion{.reach = 3, .turn = 0.2}) == Approx(0.1 + 0.9 * 0.2 * before));
  CHECK(after_the_turn(sc::wandering_motion{}) == Approx(0.1));
}
