#include "support/backend.hpp"

namespace {

struct try_quick_math {
  sc::array<float, 4>* results;

  SACCADE_HOST_DEVICE static float number(int k) {
    return std::ldexp(1 + static_cast<float>(k % 97) / 97, k / 97 - 60);
  }
  SACCADE_HOST_DEVICE static float turns(int k) { return static_cast<float>(k) / 10'000 - 0.5F; }

  SACCADE_HOST_DEVICE void operator()(int k, int /*y*/, int /*z*/) const {
    const sc::vec2f direction = sc::quick_direction(turns(k));
    results[k] = {{sc::quick_root(number(k)), sc::quick_log(number(k)), direction.x, direction.y}};
  }
};

}  // namespace

TEST_CASE("the quick functions are within a few units of rounding of those in doubles", "[core]") {
  const test_backend backend;
  auto results = sc::make_buffer<sc::array<float, 4>>(backend, 10'001);
  run(backend, [&] { backend.for_each({10'001}, try_quick_math{results.data()}); });
  double worst = 0;
  for (int k = 0; const auto& found : results.to_host()) {
    const double number = try_quick_math::number(k);
    const double angle = 2 * sc::pi * try_quick_math::turns(k++);
    worst = std::max({worst, std::abs(found[0] / std::sqrt(number) - 1),
                      std::abs(found[1] - std::log(number)) / (1 + std::abs(std::log(number))),
                      std::hypot(found[2] - std::cos(angle), found[3] - std::sin(angle))});
  }
  CHECK(worst < 1e-6);
  CHECK(sc::quick_root(0) == 0);
  CHECK(sc::quick_choice(false, std::nanf(""), 2) == 2);
}
