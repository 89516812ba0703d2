// SACCADE_TEST_FRAMES sets the length of these streams.
#include <malloc.h>

#include "saccade/tbd.hpp"
#include "support/evidence.hpp"
#include "support/metered_memory.hpp"
#include "support/small_rig.hpp"

namespace {

#ifdef __SANITIZE_ADDRESS__
extern "C" std::size_t __sanitizer_get_current_allocated_bytes();  // NOLINT(bugprone-reserved-identifier)
#endif

/// What the process holds now. Its peak would hide growth behind an earlier test's.
std::int64_t heap_bytes() {
#ifdef __SANITIZE_ADDRESS__
  return static_cast<std::int64_t>(__sanitizer_get_current_allocated_bytes());
#else
  return static_cast<std::int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd);
#endif
}

/// Calls `play(index)` for as many cycles as fill the stream, and holds that the later ones take no memory.
void endure(const examples::metered_memory<test_backend>& memory, int cycle, auto play) {
  const char* const asked = std::getenv("SACCADE_TEST_FRAMES");
  const int cycles = (asked != nullptr ? std::stoi(asked) : 1000) / cycle;
  constexpr int warming = 4;
  for (int index = 0; index < warming; ++index) play(index);
  const auto before = std::pair{memory.requests, heap_bytes()};
  for (int index = warming; index < cycles; ++index) play(index);
  const std::int64_t growth = heap_bytes() - before.second;
  CHECK(growth < 16 * 1024);  // The least leak, of 32 bytes a frame, passes this within a thousand.
  CHECK(memory.requests == before.first);
}

}  // namespace

TEST_CASE("the tracker neither grows nor drifts", "[faults][endurance]") {
  examples::metered_memory memory{test_backend{}};
  const test_backend backend = memory.backend();
  const auto pairs = small_rig::pairs(backend);
  sc::ball_tracker tracker{sc::trajectory_database{backend}, small_rig::rig, small_rig::frame, small_rig::options};
  auto reports = sc::make_buffer<sc::ball_report>(backend, small_rig::cycle);
  constexpr int late = 35;
  constexpr int settling = 10;  // Cycles, in which the background takes in a trace of the ball's path.
  sc::prediction settled;
  int wrong = 0;
  endure(memory, small_rig::cycle, [&](int index) {
    const double start = index * small_rig::cycle * small_rig::period;
    for (int k = 0; k < small_rig::cycle; ++k) {
      tracker(pairs.view().images(2 * k, 2), start + k * small_rig::period, {reports.data() + k, 1});
    }
    sc::ball_report report = reports.to_host(late, 1)[0];
    report.crossing.time -= start;
    if (index <= settling) settled = report.crossing;
    const bool is_same = norm(report.measured.position - small_rig::ball_at(late)) < 0.003 &&
                         norm(report.crossing.position - settled.position) < 1e-4 &&
                         std::abs(report.crossing.time - settled.time) < 1e-5;
    wrong += is_same ? 0 : 1;
  });
  CHECK(wrong == 0);
}

// The frames repeat, and every velocity takes a whole number of pixels for a cycle, so the sums must repeat too.
TEST_CASE("the recursive filter neither grows nor drifts", "[faults][endurance]") {
  constexpr sc::extent size{24, 20};
  constexpr int cycle = 64;
  examples::metered_memory memory{test_backend{}};
  const test_backend backend = memory.backend();
  sc::random_sequence random{1, 0, 0};
  const auto frames = upload_evidence(backend, random_evidence(size, cycle, true, random));
  sc::recursive_tbd filter{backend, size, {{0, 0}, {0.375, -0.125}, {-23.0 / cycle, 1}}, {.alpha = 0.8}};
  auto sums = sc::make_image<float>(backend, size);
  auto settled = sums.to_host();
  auto latest = sc::make_pinned_image<float>(backend, size);
  int wrong = 0;
  endure(memory, cycle, [&](int index) {
    for (int k = 0; k < cycle; ++k)
      filter.update(frames.view().images(k), 1.0 * index * cycle + k, sc::sum_fusion{}, sums);
    sc::copy(backend, sums, index == 1 ? settled : latest);
    backend.synchronize();
    if (index > 1) wrong += differences(latest, settled, 1e-4);
  });
  CHECK(highest(settled) > 3);
  CHECK(wrong == 0);
}
