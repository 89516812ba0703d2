#include <numeric>

#include "support/backend.hpp"
#include "support/images.hpp"

#ifdef __CUDACC__
bool gpu_available() { return sc::cuda_backend::available(); }
#endif

namespace {

struct add_parameter {
  sc::per_frame<int, test_space> amount;
  sc::span<int, test_space> totals;
  SACCADE_HOST_DEVICE void operator()(int x, int /*y*/, int /*z*/) const { totals[x] += *amount; }
};

struct number_cells {
  sc::image_view<int, test_space> cells;
  SACCADE_HOST_DEVICE void operator()(int x, int y, int z) const { cells(x, y, z) += x + 3 * y + 7 * z + 1; }
};

/// Team k sums the integers below 100 k, and gives -1 if a thread finds fault with a scan or another reduction.
template <int Size>
struct sum_in_teams {
  static constexpr int team_size = Size;
  sc::span<int, test_space> sums;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int rank = team.rank();
    const int size = team.size;
    const auto ranks = team.scan(rank);
    const auto wide = team.scan(std::uint64_t{1} << 40);
    // This join is not commutative: it spoils stretches that are not neighbours, or not in order.
    const auto joined = team.reduce(sc::vector2<int>{rank, rank + 1}, [](auto a, auto b) {
      return sc::vector2<int>{a.y == b.x ? a.x : -1, b.x >= 0 ? b.y : -1};
    });
    const int least = sc::team_min(team, -rank);
    const std::int64_t wide_least = sc::team_min(team, -(std::int64_t{rank} << 31));
    const bool has_greatest =
        sc::team_max(team, rank) == size - 1 && sc::team_max(team, static_cast<float>(-1 - rank)) == -1;
    const double halves = sc::team_sum(team, 0.5);
    const bool is_right = ranks.before == rank * (rank - 1) / 2 && ranks.total == size * (size - 1) / 2 &&
                          wide.before >> 40 == static_cast<unsigned>(rank) && joined == sc::vector2<int>{0, size} &&
                          least == 1 - size && wide_least == -(std::int64_t{size - 1} << 31) && halves == 0.5 * size;
    const bool has_fault = team.any(!is_right || !has_greatest);
    int sum = 0;
    for (const int k : team.share(100 * index)) sum += k;
    sum = sc::team_sum(team, sum);
    if (team.leads()) sums[index] = has_fault ? -1 : sum;
  }
};

}  // namespace

TEST_CASE("regions of pitched batches travel to the backend and back", "[core]") {
  const test_backend backend;
  std::vector<std::uint16_t> pixels(std::size_t{3} * 11 * 20);
  std::iota(pixels.begin(), pixels.end(), std::uint16_t{0});
  const auto part = sc::host_view(pixels.data(), {17, 10}, 40, 3, 440).region({3, 2, 9, 5});
  const auto there = sc::upload(backend, part);
  auto back = sc::make_pinned_image<std::uint16_t>(backend, {9, 5}, 3);
  run(backend, [&] { sc::copy(backend, there, back); });
  backend.synchronize();
  CHECK(back(4, 1, 2) == 2 * 220 + 3 * 20 + 7);
  CHECK(differences(back, part) == 0);
  CHECK(differences(there.to_host(), part) == 0);
}

TEST_CASE("wrong sizes are refused by name and value", "[core]") {
  const test_backend backend;
  std::vector<float> pixels(100);
  CHECK_THROWS_WITH(sc::host_view(pixels.data(), {10, 10}, 10), mentions("pitch in bytes is 10"));
  CHECK_THROWS_WITH(sc::host_view(pixels.data(), {2, 10}, 9), mentions("multiple of 4"));
  CHECK_THROWS_WITH(sc::host_view(pixels.data(), {10, 10}).region({5, 5, 6, 1}), mentions("width is 6"));
  CHECK_THROWS_WITH(sc::make_image<float>(backend, {-1, 4}), mentions("width is -1"));
  CHECK_THROWS_WITH(sc::make_image<float>(backend, {1 << 20, 1 << 20}), mentions("number of pixels"));
  CHECK_THROWS_WITH(sc::make_list<int>(backend, -5), mentions("capacity is -5"));
  auto image = sc::make_image<float>(backend, {4, 4});
  CHECK_THROWS_WITH(sc::copy(backend, sc::host_view(pixels.data(), {10, 10}), image), mentions("4x4"));
}

TEST_CASE("views that share bytes are told from views that interleave", "[core]") {
  const test_backend backend;
  auto image = sc::make_image<std::uint8_t>(backend, {20, 10}, 2);
  const auto part = [&](int x, int y) { return image.view().region({x, y, 10, 5}); };
  CHECK_NOTHROW(sc::copy(backend, part(0, 0), part(10, 2)));
  CHECK_NOTHROW(sc::copy(backend, part(0, 5), part(3, 0)));
  CHECK_THROWS_WITH(sc::copy(backend, part(0, 0), part(9, 4)), mentions("input's memory"));
  backend.synchronize();
}

TEST_CASE("a buffer keeps its elements when it grows", "[core]") {
  auto numbers = sc::upload(test_backend{}, std::vector{1, 2, 3});
  numbers.reserve(5);
  CHECK(numbers.to_host() == std::vector{1, 2, 3, 0, 0});
}

TEST_CASE("for_each visits every cell once", "[core]") {
  const test_backend backend;
  const auto cells = GENERATE(sc::grid{1, 1, 1}, sc::grid{301, 77, 3}, sc::grid{1, 600000, 1}, sc::grid{0, 4, 1});
  auto image = sc::make_image<int>(backend, {cells.x, cells.y}, cells.z);
  run(backend, [&] { backend.for_each(cells, number_cells{image}); });
  const auto visited = image.to_host();
  for (int z = 0; z < cells.z; ++z) {
    const auto expected = draw<int>(image.extent(), [z](int x, int y) { return x + 3 * y + 7 * z + 1; });
    CHECK(differences(visited.view().images(z), expected) == 0);
  }
}

TEMPLATE_TEST_CASE_SIG("teams share, scan and reduce", "[core]", ((int Size), Size), 32, 96, 224, 1024) {
  const test_backend backend;
  auto sums = sc::make_buffer<int>(backend, 4);
  run(backend, [&] { backend.for_each_team(4, sum_in_teams<Size>{sums}); });
  CHECK(sums.to_host() == std::vector{0, 4950, 19900, 44850});
}

TEST_CASE("a replay reads a parameter anew", "[core]") {
  const test_backend backend;
  sc::parameter amount{backend, 1000};
  auto totals = sc::make_buffer<int>(backend, 2);
  auto graph = backend.capture([&] { backend.for_each({2}, add_parameter{amount, totals}); });
  for (const int value : {1, 20, 300}) {
    amount.set(value);
    graph.replay();
  }
  CHECK(totals.to_host() == std::vector{321, 321});

#ifdef __CUDACC__
  CHECK_THROWS_WITH(backend.capture([&] { amount.set(1); }), mentions("freeze"));
  graph.replay();
  CHECK(totals.to_host() == std::vector{621, 621});
#endif
}

TEST_CASE("the best backend is the one that this file can use", "[core]") {
  CHECK(sc::with_best_backend([]<class Backend>(const Backend&) { return std::same_as<Backend, test_backend>; }));
}

TEST_CASE("random numbers depend on the key alone, and have the right moments", "[core]") {
  CHECK(sc::random_sequence{1, 2, 3}.bits() == sc::random_sequence{1, 2, 3}.bits());
  CHECK(sc::random_sequence{1, 2, 3}.bits() != sc::random_sequence{1, 3, 2}.bits());
  constexpr int count = 40000;
  double uniform = 0;
  double squares = 0;
  for (std::uint64_t index = 0; index < count; ++index) {
    sc::random_sequence random{7, 0, index};
    uniform += random.below(10);
    squares += sc::square(random.normal());
  }
  CHECK(uniform / count == Approx(4.5).margin(0.06));
  CHECK(squares / count == Approx(1).margin(0.03));
}
