// Rows that begin at any address, and end anywhere.
#include "saccade/edges.hpp"
#include "saccade/stencil.hpp"
#include "support/backend.hpp"
#include "support/images.hpp"

namespace {

struct add_column {
  static constexpr int radius = 0;
  SACCADE_HOST_DEVICE std::uint8_t operator()(auto window) const {
    return static_cast<std::uint8_t>(window(0, 0) + window.x());
  }
};

/// Runs work(backend, source, target) on regions of larger images, and on the CPU for packed copies of them. Returns
/// whether the whole targets then have the same bytes, so also around the region.
template <class Result>
bool is_alike_in_regions(std::uint64_t seed, const auto& work) {
  sc::random_sequence random{seed, 0, 0};
  const sc::extent size{1 + random.below(seed % 3 == 0 ? 12 : 400), 1 + random.below(seed % 4 == 0 ? 6 : 90)};
  const auto place = [&] { return sc::rectangle{random.below(18), random.below(2), size.width, size.height}; };
  const auto around = [&](sc::rectangle area) {
    return sc::extent{area.x + size.width + random.below(2) * random.below(9), area.y + size.height + random.below(2)};
  };
  const sc::rectangle from = place();
  const sc::rectangle to = place();
  const grey_image whole = random_image(around(from), seed);
  auto expected = sc::make_image<Result>(sc::cpu_backend{}, around(to));
  const auto storage = sizeof(Result) * static_cast<std::size_t>(expected.extent().area());
  std::memset(static_cast<void*>(expected.data()), 0x55, storage);

  const test_backend backend;
  const auto source = sc::upload(backend, whole);
  auto target = sc::upload(backend, expected);
  work(backend, source.view().region(from), target.view().region(to));

  const sc::cpu_backend cpu;
  const grey_image packed = sc::upload(cpu, whole.view().region(from));
  auto results = sc::make_image<Result>(cpu, size);
  work(cpu, packed.view(), results.view());
  sc::copy(cpu, results, expected.view().region(to));
  return std::memcmp(target.to_host().data(), expected.data(), storage) == 0;
}

}  // namespace

TEST_CASE("any region gives the pixels of a packed copy, and nothing around it is written", "[stencil]") {
  const auto seed = static_cast<std::uint64_t>(GENERATE(range(0, 40)));
  CAPTURE(seed);
  const auto by_stage = [](auto stage) {
    return [stage](const auto& backend, auto source, auto target) { sc::apply(backend, stage, source, target); };
  };
  CHECK(is_alike_in_regions<std::uint8_t>(seed, by_stage(add_column{})));
  CHECK(is_alike_in_regions<std::uint8_t>(seed, by_stage(sc::gaussian<2>{1})));
  CHECK(is_alike_in_regions<sc::gradient<std::int16_t>>(seed, by_stage(sc::sobel{})));
  CHECK(is_alike_in_regions<std::uint8_t>(seed, [&](const auto& backend, auto source, auto target) {
    sc::gaussian_blur{backend, source.shape(), 0.2 + 0.03 * static_cast<double>(seed)}(source, target);
  }));
  CHECK(is_alike_in_regions<std::uint8_t>(seed, [](const auto& backend, auto source, auto target) {
    sc::canny{backend, source.shape()}(source, target);
    backend.synchronize();
  }));
}
