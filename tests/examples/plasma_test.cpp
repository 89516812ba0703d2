#include "plasma/electrons.hpp"
#include "support/backend.hpp"
#include "support/images.hpp"

TEST_CASE("An electron in crossed fields circles at the cyclotron frequency while it drifts", "[examples]") {
  constexpr sc::vec2f electric{0.2F, 0};
  constexpr sc::vec3f drift{0, -0.1F, 0.5F};  // E × B / B², and any speed along B.
  constexpr int steps = 400;
  const auto field = draw<sc::vec2f>({8, 8}, [&](int, int) { return electric; });
  const examples::boris_push<sc::host_space> push{{{8, 8}}, field, {0, 0, 2}, static_cast<float>(sc::pi / steps), 1};
  examples::electron each{{4, 4}, drift + sc::vec3f{1, 0, 0}};
  for (int step = 1; step <= steps; ++step) {
    each = push(each, 0);
    if (step == steps / 4) CHECK(norm(each.velocity - drift - sc::vec3f{0, 1, 0}) < 1e-3);
  }
  CHECK(norm(each.position - sc::vec2f{4, 4 + drift.y * static_cast<float>(sc::pi)}) < 1e-3);
}
