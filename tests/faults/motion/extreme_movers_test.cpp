#include "saccade/particles.hpp"
#include "saccade/pipelines.hpp"
#include "support/evidence.hpp"
#include "support/faults.hpp"

namespace {

const sc::mover small_source{.position = {7, 9}, .velocity = {1, 0}, .flux = examples::flux_for_snr(8)};

examples::exposures small_sky() {
  examples::exposures sky = examples::dark_frames({28, 20}, 12);
  examples::add_source(sky, small_source);
  examples::add_noise(sky, 1);
  return sky;
}

std::vector<sc::mover> movers_in(const examples::exposures& sky, const sc::mover_search_options& options,
                                 const test_backend& backend = {}) {
  auto movers = sc::make_list<sc::mover>(backend, 8);
  sc::mover_search search{backend, sky.frames.extent(), sky.times, options, sky.shifts};
  search(sc::upload(backend, sky.frames), movers);
  return movers.to_host();
}

bool finds_finite_movers(const examples::exposures& sky, const sc::mover_search_options& options) {
  return std::ranges::all_of(movers_in(sky, options), [](const sc::mover& found) {
    return std::isfinite(norm(found.position) + norm(found.velocity) + found.snr);
  });
}

/// An extreme option may rightly leave nothing to find, but the usual ones must not.
void require_source(const examples::exposures& sky, const sc::mover_search_options& options) {
  const std::vector<sc::mover> movers = movers_in(sky, options);
  REQUIRE(movers.size() == 1);
  CHECK(norm(movers[0].position - small_source.position_at(movers[0].time)) < 0.7);
  CHECK(norm(movers[0].velocity - small_source.velocity) < 0.2);
}

struct speck {
  sc::vec2f position;
};

}  // namespace

TEST_CASE("extreme options for the mover search are refused or give finite movers", "[faults]") {
  using enum sc::search_method;
  const examples::exposures sky = small_sky();
  const sc::mover_search_options usual{.max_speed = 1.2, .method = GENERATE(stack, recursive)};
  require_source(sky, usual);
  try_extremes(
      usual,
      [](auto& o) {
        return std::tie(o.preparation.psf_sigma, o.max_speed, o.loss_db, o.false_alarm_rate, o.memory_budget,
                        o.shard.count);
      },
      [&](const auto& options) { return finds_finite_movers(sky, options); });
}

TEST_CASE("extreme options for manoeuvres are refused or give finite movers", "[faults]") {
  using enum sc::search_method;
  const examples::exposures sky = small_sky();
  const sc::mover_search_options usual{.max_speed = 1.2, .method = GENERATE(likelihood, viterbi, particles)};
  require_source(sky, usual);
  try_extremes(
      usual, [](auto& o) { return std::tie(o.manoeuvres.snr, o.manoeuvres.turn, o.manoeuvres.stray); },
      [&](const auto& options) { return finds_finite_movers(sky, options); });
}

TEST_CASE("wild times and shifts are refused or give finite movers", "[faults]") {
  using enum sc::search_method;
  const sc::mover_search_options options{.max_speed = 1.2, .method = GENERATE(stack, recursive, likelihood, viterbi)};
  require_source(small_sky(), options);
  for (const double wild : extreme_numbers) {
    INFO(wild);
    examples::exposures sky = small_sky();
    sky.times.back() = wild;
    CHECK((is_refused([&] { return finds_finite_movers(sky, options); }) || std::isfinite(wild)));
    sky = small_sky();
    sky.shifts.back().x = wild;
    CHECK((is_refused([&] { return finds_finite_movers(sky, options); }) || std::isfinite(wild)));
  }
  CHECK(is_refused([&] { return finds_finite_movers(examples::dark_frames({24, 20}, 0), options); }));
  CHECK(is_refused([&] { return finds_finite_movers(examples::dark_frames({0, 20}, 6), options); }));
}

TEST_CASE("one wild pixel on its track hides no mover, from a batch or a stream", "[faults][long]") {
  const test_backend backend;
  const sc::mover source{.position = {5, 16}, .velocity = {0.4, 0}, .flux = examples::flux_for_snr(5)};
  examples::exposures sky = examples::dark_frames({48, 32}, 80);
  examples::add_source(sky, source);
  examples::add_noise(sky, 1, 100);
  const float wild = GENERATE(-32768.0F, 65535.0F, 3e38F, NAN);
  const int when = GENERATE(0, 1, 10);
  CAPTURE(wild, when);
  sky.frames(33, 16, when) = wild;
  const auto is_source = [&](const sc::mover& found) {
    return norm(found.position - source.position_at(found.time)) < 1;
  };
  CHECK(std::ranges::any_of(movers_in(sky, {.max_speed = 0.42, .loss_db = 3}), is_source));

  const auto frames = sc::upload(backend, sky.frames);
  sc::mover_stream stream{backend, frames.extent(), {{0, 0}, source.velocity}, {.alpha = 0.9}};
  for (int k = 0; k < frames.batch(); ++k) stream.update(frames.view().images(k), k);
  auto movers = sc::make_list<sc::mover>(backend, 8);
  stream.detect(movers);
  CHECK(std::ranges::count_if(movers.to_host(), is_source) == 1);
}

TEST_CASE("a refused frame leaves a stream as it was", "[faults]") {
  const test_backend backend;
  const auto frames = sc::upload(backend, small_sky().frames);
  const auto snr_after = [&](bool with_refusal) {
    sc::mover_stream stream{backend, frames.extent(), {{1, 0}}};
    for (int k = 0; k < frames.batch(); ++k) {
      if (with_refusal) CHECK_THROWS(stream.update(frames.view().images(0), sc::missing));
      stream.update(frames.view().images(k), k);
    }
    return sc::upload(backend, stream.best()).to_host()(14, 9).snr;
  };
  CHECK(snr_after(true) == snr_after(false));
}

TEST_CASE("a candidate that is not finite neither starts a track nor spoils one", "[faults]") {
  const test_backend backend;
  sc::track_linker link{backend, {.min_hits = 1}};
  auto candidates = sc::make_list<sc::target_candidate>(backend, 2);
  auto tracks = sc::make_list<sc::linked_track>(backend, 8);
  const double wild = GENERATE(sc::missing, sc::infinity);
  for (int k = 0; k < 6; ++k) {
    candidates.upload({{{1.0 * k, 0}, {k == 3 ? wild : 1, 0}}, {{wild, 5}}});
    link(candidates, k, tracks);
  }
  REQUIRE(tracks.to_host().size() == 1);
  CHECK(tracks.to_host()[0].id == 1);
  CHECK(tracks.to_host()[0].position.x == 5);
}

TEST_CASE("extreme options for the recursive filter are refused or give finite sums", "[faults]") {
  const test_backend backend;
  const auto frames = sc::upload(backend, small_sky().frames);
  struct inputs {
    sc::recursive_options options;
    sc::vec2 velocity{1, 0};
    double last_time = 1;
  };
  try_extremes(
      inputs{{.sampling = GENERATE(sc::sampling::nearest, sc::sampling::bilinear)}},
      [](auto& o) {
        return std::tie(o.options.alpha, o.options.interval, o.options.psf_sigma, o.options.clip, o.velocity.x,
                        o.last_time);
      },
      [&](const inputs& given) {
        auto sums = sc::make_image<float>(backend, frames.extent());
        sc::recursive_tbd filter{backend, frames.extent(), {given.velocity}, given.options};
        filter.update(frames.view().images(0), 0.0);
        filter.update(frames.view().images(1), given.last_time, sc::sum_fusion{}, sums);
        return differences(sums.to_host(), draw<float>(frames.extent(), [](int, int) { return 0; }), 100) == 0;
      });
}

TEST_CASE("wild particles touch no node, and an empty set deposits nothing", "[faults]") {
  const test_backend backend;
  const sc::mesh<2> mesh{{4, 4}, GENERATE(sc::boundary::periodic, sc::boundary::open)};
  auto density = sc::make_grid<float>(backend, mesh);
  for (const std::vector<speck>& given :
       {std::vector<speck>{{{NAN, 1}}, {{1, INFINITY}}, {{1, 2}}, {{-3e38F, 3e9F}}}, std::vector<speck>{}}) {
    auto specks = sc::make_particles<speck>(backend, static_cast<int>(given.size()));
    auto sorted = sc::make_particles<speck>(backend, specks.size());
    specks.upload(given);
    sc::cell_sorter{backend, mesh, specks.size()}(specks, sorted);
    sc::depositor{backend, mesh}(sorted, sc::equal_amount{}, density);
    const auto expected = draw<float>({4, 4}, [&](int x, int y) { return !given.empty() && x == 1 && y == 2; });
    CHECK(differences(density.to_host(), expected) == 0);
  }
}

TEST_CASE("a mover search that runs out of memory gives back what it took", "[faults]") {
  const examples::exposures sky = small_sky();
  const auto method = GENERATE(sc::search_method::stack, sc::search_method::viterbi);
  starve([&](const test_backend& backend) { movers_in(sky, {.max_speed = 1.2, .method = method}, backend); });
}
