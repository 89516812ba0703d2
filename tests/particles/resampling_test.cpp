#include "saccade/particles.hpp"
#include "support/backend.hpp"

namespace {

struct mixed_particle {
  double mass;
  int label;
  float charge;
};

std::vector<int> resampled(const std::vector<float>& weights, double offset, int draws) {
  const test_backend backend;
  const auto stored = sc::upload(backend, weights);
  const sc::parameter start{backend, offset};
  auto parents = sc::make_buffer<int>(backend, draws);
  sc::systematic_resampler resample{backend, static_cast<int>(weights.size()) + 3};
  run(backend, [&] { resample(stored, start, parents); });
  return parents.to_host();
}

}  // namespace

TEST_CASE("Systematic resampling draws what a plain loop does, on every backend", "[particles]") {
  const int count = GENERATE(1, 5, 1024, 1025, 1'100'000);
  const auto [draws, spread, unit] =
      GENERATE(std::tuple{1000, 0.0, 1.0}, std::tuple{70'001, 2.0, 1e-25}, std::tuple{5000, 8.0, 1e10});
  CAPTURE(count, draws);
  sc::random_sequence random{static_cast<std::uint64_t>(count), 0, 0};
  const double oddities[] = {0, -1, sc::missing, sc::infinity};
  std::vector<float> weights;
  std::vector<double> ends;
  for (int k = 0; k < count; ++k) {
    const bool is_odd = k > 0 && (random.below(10) == 0 || k / 3000 == 2);
    weights.push_back(
        static_cast<float>(is_odd ? oddities[random.below(4)] : unit * std::exp(spread * random.normal())));
    ends.push_back((k > 0 ? ends.back() : 0) + (is_odd ? 0 : weights.back()));
  }
  const double offset = random.uniform();
  const std::vector<int> parents = resampled(weights, offset, draws);

  // A draw that all but falls between two weights may go to either.
  int wrong = 0;
  for (int k = 0; k < draws; ++k) {
    const auto parent = static_cast<std::size_t>(parents[static_cast<std::size_t>(k)]);
    const double point = (k + offset) / draws * ends.back();
    const double begin = parent > 0 ? ends.at(parent - 1) : 0;
    wrong += begin < ends.at(parent) && std::abs(point - std::clamp(point, begin, ends[parent])) < 1e-7 * ends.back()
                 ? 0
                 : 1;
  }
  CHECK(wrong == 0);
  CHECK(std::ranges::is_sorted(parents));

  std::vector<int> on_cpu(parents.size());
  sc::systematic_resampler{sc::cpu_backend{.threads = 1}, count}({weights.data(), count}, offset,
                                                                 {on_cpu.data(), draws});
  CHECK(parents == on_cpu);
}

TEST_CASE("Resampling copes with one weight, with none, and with offsets at the ends", "[particles]") {
  CHECK(resampled({0, 0, 3, 0}, 0, 3) == std::vector{2, 2, 2});
  CHECK(resampled({0, 1, 3, 0}, 1 - 1e-16, 1) == std::vector{2});
  CHECK(resampled({1, 2, 1}, 0, 4) == std::vector{0, 1, 1, 2});
  CHECK(resampled({0, 0, 0}, 0.5, 6) == std::vector{0, 0, 1, 1, 2, 2});
  const test_backend backend;
  auto weights = sc::make_buffer<float>(backend, 4);
  auto parents = sc::make_buffer<int>(backend, 4);
  CHECK_THROWS_WITH(sc::systematic_resampler(backend, 3)(weights, 0.5, parents), mentions("weights is 4"));
  CHECK_THROWS_WITH(sc::systematic_resampler(backend, 4)(weights, 1.0, parents), mentions("offset is 1"));
}

TEST_CASE("A set keeps any plain struct, and picks from a part of itself", "[particles]") {
  const test_backend backend;
  auto particles = sc::make_particles<mixed_particle>(backend, 5);
  particles.upload({{1e-300, -1, 0.5F}, {2.5, 0x7fa00001, -1}, {}, {}, {}});
  const auto indices = sc::upload(backend, std::vector{1, 0, 7});
  run(backend, [&] { sc::pick(backend, particles.view().part(0, 2), indices, particles.view().part(2, 3)); });
  const std::vector<mixed_particle> result = particles.to_host();
  CHECK((result[2].mass == 2.5 && result[2].label == 0x7fa00001 && result[2].charge == -1));
  CHECK((result[3].mass == 1e-300 && result[3].label == -1 && result[3].charge == 0.5F));
  CHECK(result[4].mass == 2.5);
}

TEST_CASE("Pairs of normal numbers have the normal moments, and are independent", "[particles]") {
  sc::random_sequence random{3, 0, 0};
  constexpr int count = 200'000;
  sc::vec3 along{};
  double product = 0;
  for (int k = 0; k < count; ++k) {
    const auto [x, y] = random.normal_pair().as<double>();
    along = along + sc::vec3{x + y, x * x, sc::square(y * y)} / count;
    product += x * y / count;
  }
  CHECK(norm(sc::vec3{along.x, along.y - 1, product}) < 0.015);
  CHECK(along.z == Approx(3).margin(0.1));
}
