// What share of faint sources the searches find. The hidden tests, tagged [completeness], take thousands of sources,
// and print the manual's figures.
#include <cstdio>

#include "saccade/io/frame_times.hpp"
#include "saccade/io/npy.hpp"
#include "saccade/pipelines/mover_search.hpp"
#include "saccade/pipelines/mover_stream.hpp"
#include "support/backend.hpp"
#include "support/data.hpp"
#include "support/injected_sources.hpp"

namespace {

/// Of the tree, and of the search that it stands in for.
struct two_searches {
  examples::completeness tree, other;

  bool has(int sources) const { return std::ranges::min(std::span{tree.added}.subspan(tree.least_snr)) >= sources; }

  void check(const char* name, double tolerance, bool prints) const {
    for (int snr = tree.least_snr; snr <= tree.most_snr; ++snr) {
      CAPTURE(name, snr);
      CHECK(tree.share(snr) >= other.share(snr) - tolerance);
    }
    CHECK(tree.share(tree.most_snr) > 0.7);
    if (!prints) return;
    std::printf("%s, %d of each:", name, tree.added.back());
    for (int snr = tree.least_snr; snr <= tree.most_snr; ++snr)
      std::printf(" %.3f (%.3f)", tree.share(snr), other.share(snr));
    std::printf(", others listed %d (%d)\n", tree.false_alarms, other.false_alarms);
  }
};

/// Adds sources to frames_for(backend, seed), again and again until there are so many of each SNR.
two_searches search_both_ways(sc::extent size, const sc::io::frame_times& when, examples::injection_options injection,
                              int sources, const auto& frames_for) {
  const test_backend backend;
  const auto search_for = [&](bool exhaustive) {
    return sc::mover_search{
        backend,
        size,
        when.times,
        {.preparation = {.psf_sigma = injection.psf_sigma}, .max_speed = injection.max_speed, .exhaustive = exhaustive},
        when.shifts};
  };
  auto by_tree = search_for(false);
  auto by_stack = search_for(true);
  REQUIRE((!by_tree.is_exhaustive() && by_stack.is_exhaustive()));
  auto movers = sc::make_list<sc::mover>(backend, 10'000);
  two_searches counts;
  for (; !counts.has(sources); ++injection.seed) {
    const examples::injected_sources added{size, when.times, injection};
    auto frames = frames_for(backend, injection.seed);
    added.add_to(backend, frames.view(), when.shifts);
    by_tree(frames, movers);
    added.score(movers.to_host(), counts.tree);
    by_stack(frames, movers);
    added.score(movers.to_host(), counts.other);
  }
  return counts;
}

/// Uneven times are three nights, with frames at random moments in each.
two_searches search_noise(int side, int count, bool is_even, const examples::injection_options& injection,
                          int sources) {
  sc::random_sequence random{5, 0, 0};
  sc::io::frame_times when;
  for (int k = 0; k < count; ++k) {
    const double night_begins[] = {0, 0.3, 0.85};
    when.times.push_back(is_even ? k : count * (night_begins[3 * k / count] + random.uniform(0, 0.15)));
  }
  return search_both_ways({side, side}, when, injection, sources, [&](const test_backend& backend, std::uint64_t seed) {
    return examples::noise_frames(backend, {side, side}, count, seed);
  });
}

/// The deviation that even noise would have, if a sum in it were as sensitive as in the middle of these frames.
double noise_like(const sc::image<float, test_backend>& frames, const std::vector<sc::vec2>& shifts) {
  sc::preparation prepare{frames.backend(), frames.extent(), frames.batch(), {}, shifts};
  auto prepared = sc::make_evidence(frames.backend(), prepare.evidence_size(), frames.batch());
  prepare(frames, prepared);
  const auto weights = prepared.weight.to_host();
  std::vector<double> sums(static_cast<std::size_t>(weights.extent().area()));
  for (std::size_t k = 0; k < sums.size() * static_cast<std::size_t>(weights.batch()); ++k)
    sums[k % sums.size()] += weights.data()[k];
  return std::sqrt(frames.batch() / sc::quantile(sums, 0.5)) / examples::flux_for_snr(1);
}

/// Each stream detects once, at the end. The sources' SNRs are those of the 39 frames that it keeps.
two_searches stream_both_ways(int side, double max_speed, int sources) {
  constexpr int count = 80;
  const test_backend backend;
  const auto velocities = sc::velocity_grid({.max_speed = max_speed, .duration = sc::effective_duration(0.95)});
  sc::mover_stream by_tree{backend, {side, side}, velocities};
  sc::mover_stream by_filter{backend, {side, side}, velocities, {.recursive = true}};
  REQUIRE((!by_tree.is_recursive() && by_filter.is_recursive()));
  std::vector<double> times(count);
  std::iota(times.begin(), times.end(), 0.0);
  auto movers = sc::make_list<sc::mover>(backend, 10'000);
  two_searches counts;
  for (std::uint64_t seed = 1; !counts.has(sources); ++seed) {
    const examples::injected_sources added{
        {side, side}, times, {.max_speed = max_speed, .spacing = 32, .noise = std::sqrt(count / 39.0), .seed = seed}};
    auto frames = examples::noise_frames(backend, {side, side}, count, seed);
    added.add_to(backend, frames.view());
    for (auto [stream, found] : {std::pair{&by_tree, &counts.tree}, std::pair{&by_filter, &counts.other}}) {
      stream->reset();
      for (int frame = 0; frame < count; ++frame) stream->update(frames.view().images(frame), frame);
      stream->detect(movers);
      added.score(movers.to_host(), *found);
    }
  }
  return counts;
}

}  // namespace

TEST_CASE("A few wide frames of noise hold no mover", "[pipelines]") {
  const test_backend backend;
  const sc::extent size{520, 300};
  const std::vector<double> times{0, 1, 2, 3, 4, 5};
  sc::mover_search search{backend, size, times, {.preparation = {.psf_sigma = 1}, .max_speed = 1}};
  auto movers = sc::make_list<sc::mover>(backend, 16);
  search(examples::noise_frames(backend, size, 6, 1), movers);
  CHECK(movers.to_host().empty());
}

TEST_CASE("The tree finds the faint sources that the exhaustive search does", "[pipelines][long]") {
  search_noise(256, 40, GENERATE(true, false), {.max_speed = 0.8, .spacing = 24}, 35).check("noise", 0.09, false);
}

TEST_CASE("A stream's tree finds the faint sources that its filter does", "[pipelines][long]") {
  stream_both_ways(192, 0.6, 6).check("stream", 0.17, false);
}

TEST_CASE("Noise passes a search no more often than its false-alarm rate says", "[pipelines][long]") {
  const test_backend backend;
  std::vector<double> times(32);
  std::iota(times.begin(), times.end(), 0.0);
  constexpr double rate = 3e-7;
  const sc::extent size{512, 512};
  sc::mover_search search{
      backend, size, times, {.max_speed = 1, .false_alarm_rate = rate, .exhaustive = GENERATE(false, true)}};
  auto movers = sc::make_list<sc::mover>(backend, 1000);
  const auto frames = examples::noise_frames(backend, size, 32, 3);
  search(frames, movers);
  const double expected = rate * static_cast<double>(size.area()) * static_cast<double>(search.velocities().size());
  const auto found = static_cast<double>(movers.to_host().size());
  CHECK(found < expected + 2 * std::sqrt(expected));
  CHECK(found > expected / 5);
}

TEST_CASE("Completeness in noise", "[.][completeness]") {
  search_noise(2048, 64, true, {.max_speed = 1.8, .spacing = 40}, 2000).check("64 even times", 0.02, true);
  search_noise(1024, 256, true, {.max_speed = 0.4, .spacing = 30}, 2000).check("256 even times", 0.02, true);
  search_noise(1024, 90, false, {.max_speed = 1, .spacing = 30}, 2000).check("three nights", 0.02, true);
  search_noise(2048, 48, true, {.max_speed = 3, .spacing = 80, .psf_sigma = 2.5}, 2000)
      .check("a PSF of 2.5", 0.02, true);
  search_noise(1024, 48, true, {.max_speed = 1, .spacing = 30, .psf_sigma = 0.7}, 2000)
      .check("a PSF of 0.7", 0.02, true);
  stream_both_ways(1024, 1, 2000).check("a stream", 0.02, true);
}

TEST_CASE("Completeness in real frames", "[.][completeness]") {
  const test_backend backend;
  const std::string name = GENERATE("fast", "ghost", "pair");
  const sc::io::frame_times when = sc::io::read_frame_times(data_directory() / "sky" / name / "times.csv");
  const sc::image<float> frames = sc::io::read_npy(data_directory() / "sky" / name / "frames.npy");
  const double noise = noise_like(sc::upload(backend, frames), when.shifts);
  search_both_ways(frames.extent(), when, {.max_speed = 12, .spacing = 32, .noise = noise}, 2000,
                   [&](const test_backend& own, std::uint64_t /*seed*/) { return sc::upload(own, frames); })
      .check(name.c_str(), 0.02, true);
}
