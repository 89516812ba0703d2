#include "saccade/warp.hpp"
#include "support/backend.hpp"
#include "support/images.hpp"

TEST_CASE("halving gives the rounded means of four, and enlarging what the bilinear sampler does", "[warp]") {
  const test_backend backend;
  const sc::extent size = GENERATE(sc::extent{1, 1}, sc::extent{37, 5}, sc::extent{530, 41});
  const grey_image large = random_image({2 * size.width, 2 * size.height}, 1);
  const auto source = sc::upload(backend, large);
  auto halved = sc::make_image<std::uint8_t>(backend, size);
  auto enlarged = sc::make_image<std::uint8_t>(backend, {5 * size.width / 2, 3 * size.height + 1});
  auto sampled = sc::make_image<std::uint8_t>(backend, enlarged.extent());
  run(backend, [&] {
    sc::resize(backend, source, halved);
    sc::resize(backend, halved, enlarged);
    sc::resize(backend, halved, sampled, sc::bilinear_sampler{});
  });
  const auto mean_at = [&](int x, int y) {
    return std::rint(
        (large(2 * x, 2 * y) + large(2 * x + 1, 2 * y) + large(2 * x, 2 * y + 1) + large(2 * x + 1, 2 * y + 1)) / 4.0);
  };
  CHECK(differences(halved.to_host(), draw(size, mean_at)) == 0);
  CHECK(differences(enlarged.to_host(), sampled.to_host()) == 0);
}
