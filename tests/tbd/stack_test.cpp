#include <optional>

#include "saccade/tbd/merge_shard.hpp"
#include "saccade/tbd/shift_and_stack.hpp"
#include "support/evidence.hpp"

namespace {

/// A user's fusion.
struct extremes {
  struct value_type {
    float least, most;
    int count;
  };

  SACCADE_HOST_DEVICE static value_type none() { return {1e30F, -1e30F, 0}; }
  SACCADE_HOST_DEVICE static value_type single(float snr, int /*index*/) { return {snr, snr, 1}; }
  SACCADE_HOST_DEVICE static value_type merge(value_type a, value_type b) {
    return {sc::min(a.least, b.least), sc::max(a.most, b.most), a.count + b.count};
  }
};

/// Frames and paths of random sizes. The paths bend, and some seeds scatter them over the whole frame.
struct random_search {
  sc::random_sequence random;
  sc::extent size{1 + random.below(150), 1 + random.below(50)};
  sc::offset_table paths{sc::cpu_backend{}, {{1 + random.below(21), 1 + random.below(110)}}};
  sc::stack_options options{.margin = random.below(3) * 3, .clip = random.below(2) == 0 ? 1.5 : sc::infinity};
  sc::evidence<> frames;

  random_search(std::uint64_t seed, bool weighted)
      : random(seed, 0, 0), frames(random_evidence(size, paths.width(), weighted, random)) {
    const double reach = std::array{1.5, 5.0, 16.0, 200.0}[seed % 4];
    for (int path = 0; path < paths.height(); ++path) {
      const sc::vec2 velocity{random.uniform(-reach, reach), random.uniform(-reach, reach)};
      for (int frame = 0; frame < paths.width(); ++frame) {
        const double time = 2.0 * frame / paths.width() - 1;
        paths(frame, path) = (time * velocity + sc::vec2{3 * time * time, 0}).as<int>();
      }
    }
  }

  exact_sum sum(int x, int y, int path) const {
    exact_sum total;
    for (int frame = 0; frame < paths.width(); ++frame) {
      const sc::pixel_index pixel = sc::pixel_index{x - options.margin, y - options.margin} + paths(frame, path);
      const exact_sum sample = sample_of(frames, pixel, frame, options.clip);
      total = {total.signal + sample.signal, total.weight + sample.weight};
    }
    return total;
  }

  /// The cells of a result for which is_right(value, the SNRs of all paths) fails.
  int wrong_cells(const auto& result, const auto& is_right) const {
    std::vector<double> snrs(static_cast<std::size_t>(paths.height()));
    return count_set(draw(result.extent(), [&](int x, int y) {
      for (std::size_t path = 0; path < snrs.size(); ++path) snrs[path] = sum(x, y, static_cast<int>(path)).snr();
      return is_right(result(x, y), snrs) ? 0 : 1;
    }));
  }
};

bool is_best(sc::best_velocity best, const std::vector<double>& snrs) {
  return std::abs(best.snr - std::ranges::max(snrs)) < 1e-4 &&
         std::abs(best.snr - snrs.at(static_cast<std::size_t>(best.index))) < 1e-4;
}

sc::image<sc::best_velocity> best_of(const test_backend& backend, auto& stack,
                                     sc::const_evidence_view<test_space> frames,
                                     sc::const_mask_view<test_space> wanted = {}) {
  auto best = sc::make_image<sc::best_velocity>(backend, stack.cells());
  run(backend, [&] { stack(frames, sc::maximum_fusion{}, best, wanted); });
  return best.to_host();
}

sc::image<float> snrs_of(const sc::image<sc::best_velocity>& best) {
  return draw<float>(best.extent(), [&](int x, int y) { return best(x, y).snr; });
}

}  // namespace

TEST_CASE("The stack equals a loop in double precision", "[tbd]") {
  const test_backend backend;
  const auto seed = GENERATE(range<std::uint64_t>(0, 12));
  CAPTURE(seed);
  const random_search job{seed, true};
  const auto frames = upload_evidence(backend, job.frames);
  sc::shift_and_stack stack{backend, job.size, job.paths, job.options};
  CHECK(job.wrong_cells(best_of(backend, stack, frames), is_best) == 0);

  auto ranges = sc::make_image<extremes::value_type>(backend, stack.cells());
  auto plane = sc::make_evidence(backend, stack.cells());
  const int path = job.paths.height() / 2;
  run(backend, [&] {
    stack(frames, extremes{}, ranges);
    stack.plane(frames, path, plane);
  });
  CHECK(job.wrong_cells(ranges.to_host(), [](extremes::value_type range, const std::vector<double>& snrs) {
    return std::abs(range.least - std::ranges::min(snrs)) < 1e-4 && range.count == std::ssize(snrs);
  }) == 0);
  CHECK(differences(plane.signal.to_host(),
                    draw<double>(stack.cells(), [&](int x, int y) { return job.sum(x, y, path).signal; }), 1e-4) == 0);
  CHECK(differences(plane.weight.to_host(),
                    draw<double>(stack.cells(), [&](int x, int y) { return job.sum(x, y, path).weight; }), 1e-4) == 0);
}

TEST_CASE("The stack of one plane counts the samples that are inside", "[tbd]") {
  const test_backend backend;
  const auto seed = GENERATE(range<std::uint64_t>(20, 32));
  CAPTURE(seed);
  const random_search job{seed, false};
  const auto frames = upload_evidence(backend, job.frames);
  sc::shift_and_stack stack{backend, job.size, job.paths, job.options, sc::uniform_noise{}};
  CHECK(job.wrong_cells(best_of(backend, stack, frames.signal), is_best) == 0);
  CHECK_THROWS_WITH(stack.plane(frames, 0, {}), mentions("weight plane"));
}

TEST_CASE("A stack in pieces, or of some cells, gives the same values", "[tbd]") {
  const test_backend backend;
  const auto seed = GENERATE(as<std::uint64_t>{}, 1, 2, 4, 5);
  random_search job{seed, true};
  job.options.memory_budget = 8 * job.paths.width() * job.size.area() * 2 / 3;
  sc::shift_and_stack stack{backend, job.size, job.paths, job.options};
  CHECK(stack.pieces() > 1);
  sc::evidence<> pinned{sc::make_pinned_image<float>(backend, job.size, job.paths.width()),
                        sc::make_pinned_image<float>(backend, job.size, job.paths.width())};
  sc::copy(sc::cpu_backend{}, job.frames.signal, pinned.signal);
  sc::copy(sc::cpu_backend{}, job.frames.weight, pinned.weight);
  auto best = sc::make_image<sc::best_velocity>(backend, stack.cells());
  run(backend, [&] { stack.from_host(pinned, sc::maximum_fusion{}, best); });
  const auto frames = upload_evidence(backend, job.frames);
  const auto whole = snrs_of(best_of(backend, stack, frames));
  CHECK(differences(snrs_of(best.to_host()), whole) == 0);

  const sc::pixel_index cell{stack.cells().width / 2, stack.cells().height / 2};
  const auto words = sc::upload(
      backend, draw<std::uint64_t>({(stack.cells().width + 63) / 64, stack.cells().height}, [&](int column, int y) {
        return column == cell.x / 64 && y == cell.y ? std::uint64_t{1} << cell.x % 64 : 0;
      }));
  const auto some = best_of(backend, stack, frames, {words, stack.cells().width});
  CHECK(some(cell.x, cell.y).snr == whole(cell.x, cell.y));
  CHECK(count_set(draw(some.extent(), [&](int x, int y) { return some(x, y).index >= 0; })) == 1);
}

TEST_CASE("Any number of frames of ones gives the root of that number", "[tbd]") {
  const test_backend backend;
  const int count = GENERATE(1, 199, 200, 201, 1000);
  auto ones = sc::make_image<float>(sc::cpu_backend{}, {9, 7}, count);
  std::fill_n(ones.data(), 63 * count, 1.0F);
  const auto frames = sc::upload(backend, ones);
  sc::shift_and_stack stack{backend, {9, 7}, sc::offset_table{sc::cpu_backend{}, {{count, 1}}}};
  CHECK(best_of(backend, stack, {frames, frames})(4, 3).snr == Approx(std::sqrt(count)).epsilon(1e-6));
}

TEST_CASE("A source in the last frame of more than 2^31 samples is found", "[tbd][long]") {
  const test_backend backend;
  constexpr sc::extent size{2048, 2048};
  constexpr int count = 513;
#ifdef __CUDACC__
  auto memory = sc::make_image<float>(backend, size, count);
  const auto frames = memory.view();
#else
  // Pages that are only read take no memory.
  const std::unique_ptr<void, void (*)(void*)> memory{std::calloc(size.area() * count, sizeof(float)), std::free};
  REQUIRE(memory != nullptr);
  const auto frames = sc::host_view(static_cast<float*>(memory.get()), size, 0, count);
#endif
  sc::copy(backend, draw<float>({1, 1}, [](int, int) { return 1000; }),
           frames.images(count - 1).region({2000, 2001, 1, 1}));
  sc::offset_table paths{sc::cpu_backend{}, {{count, 2}}};
  paths(count - 1, 1) = {5, -3};
  sc::shift_and_stack stack{backend, size, paths};
  const sc::best_velocity best = best_of(backend, stack, frames)(1995, 2004);
  CHECK(best.index == 1);
  CHECK(best.snr == Approx(1000 / std::sqrt(count)));
}

TEST_CASE("Mirrored frames and velocities give a mirrored stack", "[tbd]") {
  const test_backend backend;
  sc::random_sequence random{7, 0, 0};
  auto frames = random_evidence({40, 9}, 31, false, random).signal;
  const std::vector<double> times = examples::dark_frames({}, 31).times;
  sc::shift_and_stack right{backend, {40, 9}, sc::straight_paths({{0.3, 0.1}}, times, 15)};
  sc::shift_and_stack left{backend, {40, 9}, sc::straight_paths({{-0.3, 0.1}}, times, 15)};
  const auto first = best_of(backend, right, sc::upload(backend, frames));
  mirror(frames);
  const auto second = best_of(backend, left, sc::upload(backend, frames));
  CHECK(differences(snrs_of(first), draw<float>({40, 9}, [&](int x, int y) { return second(39 - x, y).snr; })) == 0);
}

TEST_CASE("A stack at a fractional velocity comes within 1 dB of the bound", "[tbd]") {
  const test_backend backend;
  const sc::vec2 velocity = GENERATE(sc::vec2{0.5, 0.5}, sc::vec2{0.3, -0.7}, sc::vec2{-0.13, 0.25});
  const sc::vec2 position = GENERATE(sc::vec2{24, 24}, sc::vec2{24.3, 23.6});
  examples::exposures sky = examples::dark_frames({48, 48}, 32);
  examples::add_source(sky, {position, velocity, 15.5, 0, examples::flux_for_snr(1)});
  const auto frames = prepared(backend, sky, filter_only());
  sc::shift_and_stack stack{backend, {48, 48}, sc::straight_paths({velocity}, sky.times, 15.5)};
  const double loss = decibels(std::sqrt(32) / highest(snrs_of(best_of(backend, stack, frames))));
  CHECK(loss > 0);
  CHECK(loss < 1);
}

TEST_CASE("A grid covers every speed within its loss", "[tbd]") {
  const sc::velocity_grid_options options{.max_speed = 2, .psf_sigma = 1.3, .duration = 20, .loss_db = 0.7};
  const std::vector<sc::vec2> grid = sc::velocity_grid(options);
  sc::random_sequence random{3, 0, 0};
  double worst = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const double angle = random.uniform(0, 7);
    const sc::vec2 velocity = std::min(random.uniform(0, 2.2), 2.0) * sc::vec2{std::cos(angle), std::sin(angle)};
    double error = sc::infinity;
    for (const sc::vec2 other : grid) error = std::min(error, norm(other - velocity));
    double kept = 0;
    for (int k = 0; k < 20; ++k) kept += std::exp(-sc::square(error * (k - 9.5) / (2 * 1.3))) / 20;
    worst = std::max(worst, -decibels(kept));
  }
  CHECK(worst < 0.7);
  CHECK(worst > 0.5);
  CHECK_THROWS_WITH(sc::velocity_grid({.max_speed = 1e4, .duration = 100}), mentions("number of velocities"));
}

TEST_CASE("The stack refuses what does not fit", "[tbd]") {
  const test_backend backend;
  const sc::offset_table paths = sc::straight_paths({{1, 0}}, {0, 1, 2}, 1);
  sc::shift_and_stack stack{backend, {20, 20}, paths};
  auto best = sc::make_image<sc::best_velocity>(backend, {20, 20});
  CHECK_THROWS_WITH(stack(sc::make_evidence(backend, {20, 20}, 4), sc::maximum_fusion{}, best),
                    mentions("stack of frames"));
  CHECK_THROWS_WITH((sc::shift_and_stack{backend, {20, 20}, paths, {.memory_budget = 100}}), mentions("memory_budget"));
  CHECK_THROWS_WITH(sc::straight_paths({{1, 0}}, {0, sc::missing}, 1), mentions("a time"));
}

TEST_CASE("Shards of the paths merge into what one stack gives", "[tbd]") {
  const test_backend backend;
  const auto seed = GENERATE(range<std::uint64_t>(40, 46));
  const random_search job{seed, true};
  const auto frames = upload_evidence(backend, job.frames);
  const int count = std::min(job.paths.height(), 2 + static_cast<int>(seed % 3));
  auto total = sc::make_image<sc::best_velocity>(backend, {});
  for (int index = count - 1; index >= 0; --index) {
    const sc::shard part{index, count};
    const auto all = static_cast<std::size_t>(job.paths.height());
    const sc::maximum_fusion rule{part.first(all)};
    const auto own = job.paths.view().region({0, part.first(all), job.paths.width(), part.size(all)});
    sc::shift_and_stack stack{backend, job.size, sc::upload(sc::cpu_backend{}, own), job.options};
    auto best = sc::make_image<sc::best_velocity>(backend, stack.cells());
    stack(frames, rule, best);
    if (index == count - 1) {
      total = std::move(best);
    } else {
      run(backend, [&] { sc::merge_shard(backend, rule, best, total); });
    }
  }
  CHECK(job.wrong_cells(total.to_host(), is_best) == 0);
  CHECK_THROWS_WITH((sc::shard{3, 3}.first(10)), mentions("index"));
}
