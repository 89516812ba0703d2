#include "saccade/edges/hysteresis.hpp"

#include "support/backend.hpp"
#include "support/masks.hpp"

namespace {

/// Pixels of 1 are weak, and pixels of 2 strong. Checks that both kinds of output agree.
grey_image traced(const grey_image& levels) {
  const test_backend backend;
  const auto candidates = upload_mask(backend, levels);
  auto strong = upload_mask(backend, levels, 1);
  sc::hysteresis trace{backend, candidates.shape()};
  auto edges = sc::make_image<std::uint8_t>(backend, levels.extent());
  run(backend, [&] {
    trace(candidates, strong, edges);
    trace(candidates, strong, strong);
  });
  CHECK(differences(edges.to_host(), strong.to_host()) == 0);
  return edges.to_host();
}

}  // namespace

TEST_CASE("hysteresis equals a plain flood fill around the percolation threshold", "[edges]") {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    sc::random_sequence random{seed, 1, 0};
    const double density = random.uniform(0.2, 0.6);
    const auto levels = draw({1 + random.below(400), 1 + random.below(200)}, [&](int, int) {
      const double chance = random.uniform();
      return chance < 0.001 ? 2 : static_cast<int>(chance < density);
    });
    CAPTURE(seed);
    CHECK(differences(traced(levels), plain_hysteresis(levels)) == 0);
  }
}

TEST_CASE("one long winding weak contour is kept whole by one strong pixel, and lost without it", "[edges]") {
  const bool upright = GENERATE(false, true);
  constexpr int side = 401;
  auto levels = draw({side, side}, [&](int x, int y) {
    const int along = upright ? y : x;
    const int across = upright ? x : y;
    return across % 2 == 0 || along == (across % 4 == 1 ? side - 1 : 0);
  });
  CHECK(count_set(traced(levels)) == 0);
  levels(side - 1, side - 1) = 2;
  CHECK(count_set(traced(levels)) == count_set(levels));
}
