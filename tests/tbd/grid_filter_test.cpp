#include "saccade/tbd/grid_filter.hpp"
#include "saccade/tbd/markov_tbd.hpp"
#include "saccade/tbd/viterbi_tbd.hpp"
#include "support/evidence.hpp"

namespace {

/// A source of this flux in Gaussian noise.
struct flux_likelihood {
  float flux;

  SACCADE_HOST_DEVICE float operator()(sc::evidence_sample sample) const {
    return flux * (sample.signal - flux * sample.weight / 2);
  }
};

/// The model that the filters are documented to have, written the plain way.
struct hidden_markov_model {
  sc::evidence<> frames;
  std::vector<double> times;
  std::vector<sc::vec2> velocities;
  sc::wandering_motion motion;
  sc::grid_filter_options options;

  sc::extent size() const { return frames.signal.extent(); }
  int count() const { return static_cast<int>(velocities.size()); }
  double birth() const { return options.birth_rate / count(); }
  double log_ratio(sc::pixel_index pixel, int frame) const {
    const exact_sum sample = sample_of(frames, pixel, frame);
    return sample.signal - sample.weight / 2;
  }

  /// Calls visit(pixel, velocity, probability) for where a target in the frame before may be in this one.
  void for_each_successor(sc::pixel_index pixel, int from, int frame, auto visit) const {
    const sc::vec2 velocity = velocities[static_cast<std::size_t>(from)];
    const auto travelled = [&](int until) {
      const sc::vec2 way = (times[static_cast<std::size_t>(until)] - times[0]) * velocity;
      return sc::vec2{std::round(way.x), std::round(way.y)}.as<int>();
    };
    double rest = 1;
    const auto go = [&](sc::pixel_index step, int to, double probability) {
      const sc::pixel_index next = pixel + travelled(frame) - travelled(frame - 1) + step;
      if (size().contains(next.x, next.y) && probability > 0) visit(next, to, options.survival * probability);
      rest -= probability;
    };
    for (int to = 0; to < count(); ++to) {
      if (to != from && norm(velocities[static_cast<std::size_t>(to)] - velocity) <= motion.reach)
        go({}, to, motion.turn);
    }
    for (int k = 0; k < 9; ++k) go({k % 3 - 1, k / 3 - 1}, from, k == 4 ? 0 : motion.stray);
    go({}, from, rest);
  }

  /// Feeds every frame, and after the second one whose time goes back.
  void feed(const test_backend& backend, auto& filter) const {
    const auto input = upload_evidence(backend, frames);
    sc::parameter time{backend, 0.0};
    const auto update = [&](int frame, double when) {
      time.set(when);
      run(backend, [&] { filter.update(input.view().images(frame), time); });
    };
    update(1, 77);
    filter.reset();
    for (int frame = 0; frame < std::ssize(times); ++frame) {
      update(frame, times[static_cast<std::size_t>(frame)]);
      if (frame == 1) update(0, times[0]);
    }
  }
};

hidden_markov_model random_model(sc::extent size, int frames, std::vector<sc::vec2> velocities,
                                 sc::wandering_motion motion, sc::grid_filter_options options, std::uint64_t seed) {
  sc::random_sequence random{seed, 0, 0};
  std::vector<double> times{1000};
  while (std::ssize(times) < frames) times.push_back(times.back() + random.uniform(0.5, 1.5));
  return {random_evidence(size, frames, true, random), times, std::move(velocities), motion, options};
}

sc::image<double> odds_after(const hidden_markov_model& model, const sc::image<double>& before, int frame) {
  const sc::extent size = model.size();
  const auto for_each_cell = [&](auto visit) {
    for (int k = 0; k < size.area() * model.count(); ++k)
      visit(k % size.width, k / size.width % size.height, k / size.width / size.height);
  };
  sc::image<double> odds{sc::cpu_backend{}, before.shape()};
  sc::image<double> totals{sc::cpu_backend{}, {size}};
  for_each_cell([&](int x, int y, int from) {
    totals(x, y) += before(x, y, from);
    if (frame == 0) return;
    model.for_each_successor({x, y}, from, frame, [&](sc::pixel_index next, int to, double probability) {
      odds(next.x, next.y, to) += probability * before(x, y, from);
    });
  });
  const auto ratios = draw<double>(size, [&](int x, int y) {
    double excess = 1;
    const int reach = model.options.separation;
    for (int k = 0; k < sc::square(2 * reach + 1); ++k) {
      const sc::pixel_index other{x + k % (2 * reach + 1) - reach, y + k / (2 * reach + 1) - reach};
      if (size.contains(other.x, other.y))
        excess = std::max(excess, totals(other.x, other.y) * (1 / model.options.survival - 1));
    }
    return std::exp(model.log_ratio({x, y}, frame)) / excess;
  });
  for_each_cell([&](int x, int y, int to) { odds(x, y, to) = (odds(x, y, to) + model.birth()) * ratios(x, y); });
  return odds;
}

struct scored_path {
  double score = -sc::infinity;
  std::vector<sc::pixel_index> pixels;
};

/// Tries every way to go on from a path, and keeps the best for each pixel of the last frame.
void extend_paths(const hidden_markov_model& model, scored_path path, sc::pixel_index pixel, int velocity, int frame,
                  std::vector<scored_path>& best) {
  path.score += model.log_ratio(pixel, frame);
  path.pixels.push_back(pixel);
  if (frame + 1 == std::ssize(model.times)) {
    scored_path& rival = best[static_cast<std::size_t>(std::int64_t{pixel.y} * model.size().width + pixel.x)];
    if (path.score > rival.score) rival = path;
    return;
  }
  model.for_each_successor(pixel, velocity, frame + 1, [&](sc::pixel_index next, int to, double probability) {
    extend_paths(model, {path.score + std::log(probability), path.pixels}, next, to, frame + 1, best);
  });
}

struct lossy_motion {
  int origin;
  int ways;

  SACCADE_HOST_DEVICE void operator()(sc::motion_query /*query*/, auto emit) const {
    for (int k = 0; k < ways; ++k) emit(sc::transition{origin, {}, 0.001F});
  }
};

}  // namespace

TEST_CASE("The likelihood-ratio filter is the recursion in double precision", "[tbd]") {
  const auto [size, speed, stray] =
      GENERATE(std::tuple{sc::extent{23, 17}, 1.6, 0.0}, std::tuple{sc::extent{531, 5}, 0.4, 0.03});
  const sc::velocity_grid_options grid{.max_speed = speed, .duration = 12};
  auto model = random_model(size, 14, sc::velocity_grid(grid), {2 * grid.tolerance(), 0.05, stray},
                            {.birth_rate = 1e-3, .survival = 0.9, .separation = 3}, 1);
  for (int frame = 0; frame < 14; ++frame) model.frames.signal(9, 2, frame) = 6;
  const test_backend backend;
  sc::likelihood_ratio_tbd filter{backend, size, model.velocities, model.motion, flux_likelihood{1}, model.options};
  model.feed(backend, filter);

  sc::image<double> odds{sc::cpu_backend{}, {size, model.count()}};
  for (int frame = 0; frame < 14; ++frame) odds = odds_after(model, odds, frame);
  auto plane = sc::make_image<float>(backend, size);
  sc::image<double> totals{sc::cpu_backend{}, {size}};
  int wrong = 0;
  for (int velocity = 0; velocity < model.count(); ++velocity) {
    run(backend, [&] { filter.plane(velocity, plane); });
    const auto logarithms = draw<double>(size, [&](int x, int y) {
      totals(x, y) += odds(x, y, velocity);
      return std::log(odds(x, y, velocity));
    });
    wrong += std::abs(differences(plane.to_host(), logarithms, 1e-4));
  }
  CHECK(wrong == 0);
  sc::copy(backend, filter.log_odds(), plane);
  CHECK(differences(plane.to_host(), draw<double>(size, [&](int x, int y) { return std::log(totals(x, y)); }), 1e-4) ==
        0);
  CHECK(highest(plane.to_host()) > 4);  // So the lowering of certain targets has been part of it.
}

TEST_CASE("Dynamic programming finds the paths that brute force finds", "[tbd]") {
  const std::uint64_t seed = GENERATE(range(1U, 9U));
  constexpr sc::extent size{6, 5};
  const bool strays = seed % 2 == 0;
  const int frames = strays ? 4 : 7;
  const auto model =
      random_model(size, frames, {{0, 0}, {0.7, 0.1}, {0.4, -0.8}, {-1, 0.45}}, {1.2, 0.11, strays ? 0.04 : 0},
                   {.birth_rate = 1e-3, .survival = 1 - 1e-7, .history = frames}, seed);
  const test_backend backend;
  sc::viterbi_tbd filter{backend, size, model.velocities, model.motion, flux_likelihood{1}, model.options};
  model.feed(backend, filter);

  std::vector<scored_path> best(size.area());
  std::vector<sc::target_candidate> ends;
  for (int k = 0; k < size.area(); ++k) {
    const sc::pixel_index pixel{k % size.width, k / size.width};
    ends.push_back({pixel.as<double>()});
    for (int start = 0; start < frames * model.count(); ++start) {
      extend_paths(model, {std::log(model.birth()), {}}, pixel, start % model.count(), start / model.count(), best);
    }
  }
  auto candidates = sc::make_list<sc::target_candidate>(backend, 30);
  candidates.upload(ends);
  auto paths = sc::make_image<sc::vec2>(backend, {frames, 30});
  auto scores = sc::make_image<float>(backend, size);
  run(backend, [&] {
    filter.paths(candidates, paths);
    sc::copy(backend, filter.log_odds(), scores);
  });
  const auto found = paths.to_host();
  const auto found_scores = scores.to_host();
  for (int k = 0; k < size.area(); ++k) {
    const scored_path& expected = best[static_cast<std::size_t>(k)];
    CAPTURE(seed, k);
    CHECK(found_scores.data()[k] == Approx(expected.score).margin(2e-4));
    // Absent samples make ties, so a path is right if its frames add as much as the best one's do.
    double gain = 0;
    int length = 0;
    for (int frame = 0; frame < frames; ++frame) {
      if (is_finite(found(frame, k))) gain += model.log_ratio(found(frame, k).as<int>(), frame);
      if (is_finite(found(frame, k))) ++length;
      const int place = frame - frames + static_cast<int>(expected.pixels.size());
      if (place >= 0) gain -= model.log_ratio(expected.pixels[static_cast<std::size_t>(place)], frame);
    }
    CHECK(length == std::ssize(expected.pixels));
    CHECK(gain == Approx(0).margin(1e-9));
  }
}

TEST_CASE("A bright target that never ends gives one candidate and its own path, and a spike gives none", "[tbd]") {
  const test_backend backend;
  constexpr sc::extent size{200, 24};
  examples::exposures sky = examples::dark_frames(size, 150);
  const sc::mover source{{10, 12}, {1, 0}, 0, 0, examples::flux_for_snr(GENERATE(6.0, 3000.0))};
  examples::add_source(sky, source);
  examples::add_noise(sky, 4);
  sky.frames(150, 5, 40) = 1e6;
  const auto frames = prepared(backend, sky, filter_only());
  const std::vector<sc::vec2> velocities{{0, 0}, {1, 0}, {1, 1}};
  sc::viterbi_tbd filter{backend, size, velocities, sc::wandering_motion{1.1, 0.1, 0.01}, {}, {.history = 16}};
  auto candidates = sc::make_list<sc::target_candidate>(backend, 8);
  int wrong = 0;
  for (int frame = 0; frame < 150; ++frame) {
    filter.update(frames.view().images(frame), frame);
    filter.detect(candidates);
    const auto found = candidates.to_host();
    wrong += frame < 5 || (found.size() == 1 && norm(found[0].position - source.position_at(frame)) < 1.5) ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK(norm(candidates.to_host().at(0).velocity - source.velocity) < 0.6);
  auto paths = sc::make_image<sc::vec2>(backend, {16, 2});
  filter.paths(candidates, paths);
  const auto path = paths.to_host();
  for (int k = 0; k < 16; ++k) CHECK(norm(path(k, 0) - source.position_at(134 + k)) < 1.5);
  CHECK(std::isnan(path(15, 1).x));
}

TEST_CASE("A grid filter refuses a matrix that is none", "[tbd]") {
  const test_backend backend;
  const std::vector<sc::vec2> two{{0, 0}, {1, 0}};
  const auto build = [&](auto motion) { sc::markov_tbd{backend, {4, 4}, two, motion}; };
  CHECK_THROWS_WITH(build(sc::wandering_motion{2, 0.5, 0.1}), mentions("going straight on, is -0.3"));
  CHECK_THROWS_WITH(build(lossy_motion{2, 1}), mentions("velocity is 2"));
  CHECK_THROWS_WITH(build(lossy_motion{0, 256}), mentions("transitions into a velocity is 256"));
  CHECK_THROWS_WITH(sc::viterbi_tbd(backend, {4, 4}, two, sc::wandering_motion{}, {}, {.survival = 1}),
                    mentions("survival is 1"));
}
