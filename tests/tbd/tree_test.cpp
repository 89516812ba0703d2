#include "saccade/tbd/merge_shard.hpp"
#include "saccade/tbd/tree_search.hpp"
#include "support/evidence.hpp"

namespace {

enum class cadence : std::uint8_t { even, shuffled, nights, straggler };

/// About one unit of time for each frame.
std::vector<double> times_of(cadence kind, int count, sc::random_sequence& random) {
  std::vector<double> times;
  for (int k = 0; k < count; ++k) {
    const int night = 3 * k / count;
    const double choices[] = {1.0 * k, random.uniform(0, count), 0.45 * count * night + 0.1 * k,
                              k == 0 ? 0 : 0.6 * count + 0.4 * k};
    times.push_back(5e4 + choices[static_cast<int>(kind)]);
  }
  return times;
}

sc::image<sc::best_velocity> tree_result(const sc::evidence<>& frames, const std::vector<sc::vec2>& velocities,
                                         const std::vector<double>& times, const sc::tree_options& options) {
  const test_backend backend;
  const auto stored = upload_evidence(backend, frames);
  sc::tree_search search{backend, frames.signal.extent(), velocities, times, options};
  auto best = sc::make_image<sc::best_velocity>(backend, search.cells());
  run(backend, [&] { search(stored, best); });
  return best.to_host();
}

double snr_along(const sc::evidence<>& frames, const std::vector<double>& times, sc::pixel_index pixel,
                 sc::vec2 velocity, double clip) {
  exact_sum sum;
  const double middle = sc::middle_time(times);
  for (int frame = 0; frame < std::ssize(times); ++frame) {
    const sc::vec2 offset = (times[static_cast<std::size_t>(frame)] - middle) * velocity;
    const exact_sum sample =
        sample_of(frames, pixel + sc::vec2{std::rint(offset.x), std::rint(offset.y)}.as<int>(), frame, clip);
    sum = {sum.signal + sample.signal, sum.weight + sample.weight};
  }
  return sum.snr();
}

/// Filtered frames without noise, whose one source has this SNR under the weights that weight_at(x, y, frame) gives.
sc::evidence<> lone_source(sc::extent size, const std::vector<double>& times, const sc::mover& source, double psf_sigma,
                           const auto& weight_at) {
  const auto count = static_cast<int>(times.size());
  double total = 0;
  for (int frame = 0; frame < count; ++frame) {
    const auto [x, y] =
        (source.position_at(times[static_cast<std::size_t>(frame)]) + sc::vec2{1000.5, 1000.5}).as<int>() -
        sc::pixel_index{1000, 1000};
    total += size.contains(x, y) ? weight_at(x, y, frame) : 0;
  }
  auto frames = sc::make_evidence(sc::cpu_backend{}, size, count);
  for (int k = 0; k < size.area() * count; ++k) {
    const int frame = k / size.width / size.height;
    const sc::pixel_index pixel{k % size.width, k / size.width % size.height};
    const double distance = norm(pixel.as<double>() - source.position_at(times[static_cast<std::size_t>(frame)]));
    const double weight = weight_at(pixel.x, pixel.y, frame);
    frames.weight.data()[k] = static_cast<float>(weight);
    frames.signal.data()[k] =
        static_cast<float>(weight * source.snr / std::sqrt(total) * std::exp(-sc::square(distance / 2 / psf_sigma)));
  }
  return frames;
}

float highest_snr(const sc::image<sc::best_velocity>& best) {
  return std::ranges::max(std::span{best.data(), best.data() + best.extent().area()}, {}, &sc::best_velocity::snr).snr;
}

bool same_cells(const sc::image<sc::best_velocity>& a, const sc::image<sc::best_velocity>& b) {
  return std::equal(a.data(), a.data() + a.extent().area(), b.data(),
                    [](sc::best_velocity p, sc::best_velocity q) { return p.snr == q.snr && p.index == q.index; });
}

}  // namespace

TEST_CASE("What a tree search reports is the exact sum", "[tbd]") {
  const int count = GENERATE(1, 2, 3, 7, 37, 150);
  const auto kind = GENERATE(cadence::even, cadence::shuffled, cadence::nights);
  sc::random_sequence random{7, static_cast<std::uint64_t>(count), static_cast<std::uint64_t>(kind)};
  const sc::extent size{15 + random.below(60), 15 + random.below(40)};
  const sc::tree_options options{.psf_sigma = random.below(3) == 0 ? 2.5 : 1,
                                 .threshold = 7,
                                 .margin = random.below(5),
                                 .clip = random.below(2) == 0 ? 3 : sc::infinity};
  CAPTURE(count, kind, size.width, size.height, options.psf_sigma);
  const std::vector<double> times = times_of(kind, count, random);
  std::vector<sc::vec2> velocities(40);
  for (sc::vec2& velocity : velocities)
    velocity = sc::vec2{random.uniform(-9, 15), random.uniform(-12, 12)} / (1.0 * count);
  sc::evidence<> frames = random_evidence(size, count, true, random);
  for (int k = 0; k < size.area() * count; ++k) frames.signal.data()[k] += 4 / std::sqrt(static_cast<float>(count));

  const auto best = tree_result(frames, velocities, times, options);
  int wrong = 0;
  int reported = 0;
  for (int k = 0; k < best.extent().area(); ++k) {
    const auto [snr, index] = best.data()[k];
    if (index < 0) continue;
    const sc::pixel_index pixel{k % best.width() - options.margin, k / best.width() - options.margin};
    ++reported;
    wrong += std::abs(snr - snr_along(frames, times, pixel, velocities.at(static_cast<std::size_t>(index)),
                                      options.clip)) > 2e-3
                 ? 1
                 : 0;
  }
  CHECK(wrong == 0);
  CHECK((reported > 0 || count < 7));
}

TEST_CASE("A tree search that is flooded loses nothing", "[tbd]") {
  sc::random_sequence random{8, 0, 0};
  const sc::extent size{20, 18};
  const std::vector<double> times = times_of(cadence::even, 12, random);
  // With the faster ones, there are more families than a cell has marks.
  const double speed = GENERATE(0.5, 14);
  const auto velocities = sc::velocity_grid({.max_speed = speed, .duration = 12, .loss_db = speed > 1 ? 6.0 : 1.0});
  sc::evidence<> frames = random_evidence(size, 12, false, random);
  for (int k = 0; k < size.area() * 12; ++k) frames.signal.data()[k] += 1e4F;
  const auto best = tree_result(frames, velocities, times, {});
  for (int k = 0; k < size.area(); k += 7) {
    double most = 0;
    for (const sc::vec2 velocity : velocities)
      most = std::max(most, snr_along(frames, times, {k % size.width, k / size.width}, velocity, sc::infinity));
    CHECK(best.data()[k].snr == Approx(most).epsilon(1e-5));
  }
}

TEST_CASE("A source just above the threshold passes the screen, whatever its track and weights", "[tbd]") {
  const auto kind = GENERATE(cadence::even, cadence::shuffled, cadence::nights, cadence::straggler);
  const int trial = GENERATE(range(0, 6));
  sc::random_sequence random{9, static_cast<std::uint64_t>(trial), static_cast<std::uint64_t>(kind)};
  const int count = 20 + random.below(60);
  const double psf_sigma = trial == 5 ? 3.3 : 1;
  const std::vector<double> times = times_of(kind, count, random);
  const double speed = 24.0 / count;
  const auto velocities = sc::velocity_grid(
      {.max_speed = speed, .psf_sigma = psf_sigma, .duration = sc::effective_duration(times), .loss_db = 0.5});
  const double angle = random.uniform(-1, 1);
  // The second enters the field. The next lie where the noise is ten times as high, or is masked, or has a tiny unit.
  const sc::mover source{{trial == 1 ? 1.3 : random.uniform(15, 45), random.uniform(15, 25)},
                         0.95 * speed * sc::vec2{std::cos(angle), std::sin(angle)},
                         sc::middle_time(times),
                         7.5};
  const auto weight_at = [&](int x, int /*y*/, int frame) {
    const double weights[] = {1.0 + frame % 3, 1, x < 64 ? 0.01 : 1, frame % 3 == 0 || x >= 64 ? 1.0 : 0.0, 1e-20, 1};
    return weights[trial];
  };
  CAPTURE(kind, trial, count);
  const auto frames = lone_source({100, 40}, times, source, psf_sigma, weight_at);
  CHECK(highest_snr(tree_result(frames, velocities, times, {.psf_sigma = psf_sigma, .margin = 4})) > 6);
}

TEST_CASE("A source passes the screen along a stripe that is far quieter or noisier than the rest", "[tbd]") {
  sc::random_sequence random{12, 0, 0};
  const std::vector<double> times = times_of(cadence::even, 32, random);
  const double in_stripe = GENERATE(0.02, 0.2, 4, 100);
  const sc::mover source{{48.2, 20.3}, {0.7, 0}, sc::middle_time(times), 7.5};
  const auto frames = lone_source({96, 64}, times, source, 1, [&](int /*x*/, int y, int /*frame*/) {
    return std::abs(y - 20) < 3 ? in_stripe : 1;
  });
  const auto best =
      tree_result(frames, sc::velocity_grid({.max_speed = 0.8, .duration = 32, .loss_db = 0.5}), times, {});
  CHECK(best(48, 20).snr > 6.5);
}

TEST_CASE("Pieces and shards of a tree search give the whole's result", "[tbd]") {
  sc::random_sequence random{10, 0, 0};
  const sc::extent size{260, 170};
  const std::vector<double> times = times_of(cadence::shuffled, 40, random);
  const auto velocities = sc::velocity_grid({.max_speed = 0.6, .duration = 40});
  const sc::evidence<> frames = random_evidence(size, 40, false, random);
  const sc::tree_options options{.threshold = 12, .margin = 3};
  const auto whole = tree_result(frames, velocities, times, options);
  REQUIRE(highest_snr(whole) > 7);

  sc::tree_options in_pieces = options;
  in_pieces.memory_budget = 7'000'000;
  CHECK(sc::tree_search{test_backend{}, size, velocities, times, in_pieces}.pieces() > 1);
  CHECK(same_cells(tree_result(frames, velocities, times, in_pieces), whole));

  const int shards = GENERATE(3, 20);
  auto merged = sc::make_image<sc::best_velocity>(sc::cpu_backend{}, whole.extent());
  sc::fill(sc::cpu_backend{}, merged, sc::maximum_fusion::none());
  for (int index = 0; index < shards; ++index) {
    sc::tree_options part = options;
    part.shard = {index, shards};
    const auto own = tree_result(frames, velocities, times, part);
    sc::merge_shard(sc::cpu_backend{}, sc::maximum_fusion{}, own, merged);
  }
  CHECK(same_cells(merged, whole));
}

TEST_CASE("A tree search slides to times that only the backend knows", "[tbd]") {
  const test_backend backend;
  sc::random_sequence random{11, static_cast<std::uint64_t>(GENERATE(range(0, 4))), 0};
  const std::vector<double> planned = times_of(cadence::even, 40, random);
  const auto velocities = sc::velocity_grid({.max_speed = 0.8, .duration = 40, .centre = {0.3, 0}});
  std::vector<double> times = times_of(cadence::shuffled, 40, random);
  for (double& time : times) time = 0.9 * time + 777;
  const sc::mover source{
      {40.3, 30.6}, {random.uniform(0.5, 0.9), random.uniform(-0.4, 0.4)}, sc::middle_time(times), 8};
  const auto frames =
      upload_evidence(backend, lone_source({80, 60}, times, source, 1, [](int, int, int) { return 1.0; }));
  const sc::parameter latest{backend, std::ranges::max(times)};
  const auto place = std::ranges::find_if(times, [&](double time) { return std::abs(time - source.time) < 10; });
  *place = random.below(2) == 0 ? sc::missing : 0;
  const auto stored = sc::upload(backend, times);

  sc::tree_search search{backend, {80, 60}, velocities, planned};
  auto best = sc::make_image<sc::best_velocity>(backend, search.cells());
  run(backend, [&] {
    search.slide(stored, latest);
    search(frames, best);
  });
  const sc::best_velocity found = best.to_host()(40, 31);
  CHECK(found.snr > 6.3);
  CHECK(norm(velocities.at(static_cast<std::size_t>(found.index)) - source.velocity) < 0.08);
}

TEST_CASE("A tree search names what it cannot take", "[tbd]") {
  const auto make = [](const std::vector<sc::vec2>& velocities, const sc::tree_options& options) {
    return sc::tree_search{test_backend{}, {64, 64}, velocities, {0, 1, 2, 3}, options}.pieces();
  };
  CHECK(make({{1, 0}}, {}) == 1);
  CHECK_THROWS_WITH(make({{1, 0}}, {.memory_budget = 1000}), mentions("memory_budget"));
  CHECK_THROWS_WITH(make({{1, 0}}, {.miss_share = 0}), mentions("miss_share"));
  CHECK_THROWS_WITH(make({{1e9, 0}}, {}), mentions("travel"));
  CHECK_THROWS_WITH(make({}, {}), mentions("velocities"));
}
