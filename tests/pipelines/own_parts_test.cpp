// Each part of a pipeline can be replaced by a user's, or used alone.
#include "saccade/pipelines.hpp"
#include "support/evidence.hpp"
#include "support/small_rig.hpp"

namespace {

struct only_rightward {
  sc::point_source_vetting usual;

  explicit only_rightward(const sc::detection_options& options) : usual{options} {}

  SACCADE_HOST_DEVICE bool operator()(const auto& team, const auto& candidate) const {
    return candidate.track.velocity.x > 0 && usual(team, candidate);
  }
};

struct by_rightward_stack {};

template <class Backend>
std::unique_ptr<sc::mover_method<Backend>> make_method(const Backend& backend, const sc::search_plan& plan,
                                                       by_rightward_stack /*tag*/) {
  return std::make_unique<sc::stack_search<Backend, only_rightward>>(backend, plan);
}

/// Viterbi's rule, in floats.
struct best_path_in_floats {
  using value = float;
  static constexpr float nothing = -1e30F;

  SACCADE_HOST_DEVICE static float from_log(float log_odds) { return log_odds; }
  SACCADE_HOST_DEVICE static float to_log(float cell) { return cell; }
  SACCADE_HOST_DEVICE static float weight(float probability, int /*transition*/) { return std::log(probability); }
  SACCADE_HOST_DEVICE static float combine(float best, float old, float weight) { return sc::max(best, old + weight); }
  SACCADE_HOST_DEVICE static float finish(float best, float log_ratio) {
    return sc::min(best + log_ratio, sc::max_log_odds);
  }
  SACCADE_HOST_DEVICE static float merge(float a, float b) { return sc::max(a, b); }
};

struct left_half_only {
  double max_radius;
  SACCADE_HOST_DEVICE float operator()(const sc::region& blob) const {
    return blob.centroid().x < 50 ? static_cast<float>(blob.area) : 0;
  }
};

struct ball_in_the_corner {
  SACCADE_HOST_DEVICE sc::circle operator()(int camera) const {
    return camera == 0 ? sc::circle{{95, 5}, 3} : sc::circle{};
  }
};

/// Looks only where a ball is expected, and so never finds a first one.
struct no_promise {
  double max_radius;
  SACCADE_HOST_DEVICE float operator()(const sc::region& /*blob*/) const { return 0; }
};

template <class Planner>
int pairs_with_a_ball() {
  const test_backend backend;
  const auto pairs = small_rig::pairs(backend);
  sc::ball_tracker<test_backend, std::uint8_t, sc::ball_finder<test_backend>, Planner> tracker{
      sc::trajectory_database{backend}, small_rig::rig, small_rig::frame, small_rig::options};
  auto reports = sc::make_buffer<sc::ball_report>(backend, small_rig::cycle);
  for (int k = 0; k < small_rig::cycle; ++k)
    tracker(pairs.view().images(2 * k, 2), k * small_rig::period, {reports.data() + k, 1});
  return static_cast<int>(std::ranges::count(reports.to_host(), sc::ball_status::measured, &sc::ball_report::status));
}

}  // namespace

TEST_CASE("a search takes a method with a user's vetting", "[pipelines]") {
  examples::exposures sky = examples::dark_frames({64, 48}, 24);
  examples::add_source(sky, {.position = {10, 12}, .velocity = {1, 0.1}, .flux = examples::flux_for_snr(4)});
  examples::add_source(sky, {.position = {50, 36}, .velocity = {-1, 0}, .flux = examples::flux_for_snr(6)});
  examples::add_noise(sky, 3);
  const test_backend backend;
  const auto frames = sc::upload(backend, sky.frames);
  auto movers = sc::make_list<sc::mover>(backend, 8);
  constexpr double rare = 1e-12;  // By default, noise passes in one search of twenty.
  sc::mover_search{backend, frames.extent(), sky.times, {.max_speed = 1.2, .false_alarm_rate = rare}}(frames, movers);
  CHECK(movers.to_host().found == 2);

  const sc::basic_mover_search_options<by_rightward_stack> options{.max_speed = 1.2, .false_alarm_rate = rare};
  sc::mover_search{backend, frames.extent(), sky.times, options}(frames, movers);
  REQUIRE(movers.to_host().found == 1);
  CHECK(norm(movers.to_host()[0].velocity - sc::vec2{1, 0.1}) < 0.05);
}

TEST_CASE("a grid filter takes a user's rule", "[pipelines]") {
  constexpr sc::extent size{40, 12};
  const test_backend backend;
  sc::random_sequence random{5, 0, 0};
  const auto frames = upload_evidence(backend, random_evidence(size, 6, true, random));
  const std::vector<sc::vec2> velocities{{0, 0}, {1, 0}, {0, 1}};
  const sc::wandering_motion motion{.reach = 1.1, .turn = 0.1, .stray = 0.02};
  sc::grid_filter own{backend, size, velocities, best_path_in_floats{}, motion};
  sc::viterbi_tbd viterbi{backend, size, velocities, motion};
  for (int frame = 0; frame < 6; ++frame) {
    own.update(frames.view().images(frame), frame);
    viterbi.update(frames.view().images(frame), frame);
  }
  const auto expected = sc::upload(backend, viterbi.log_odds()).to_host();
  CHECK(highest(expected) > -20);
  CHECK(differences(sc::upload(backend, own.log_odds()).to_host(), expected, 1e-3) == 0);
}

TEST_CASE("a crop planner takes a user's promise and expectation", "[pipelines]") {
  const test_backend backend;
  const auto blob = [](int x, int side) {
    const auto area = static_cast<std::uint64_t>(side) * static_cast<std::uint64_t>(side);
    return sc::region{
        side * side, {x, 40}, {x + side - 1, 39 + side}, {area * static_cast<std::uint64_t>(x), area * 40}};
  };
  auto regions = sc::make_list<sc::region>(backend, 4, 2);
  regions.upload({blob(20, 3), blob(70, 9), blob(35, 7)});
  sc::crop_planner<test_backend, left_half_only> plan{backend, {100, 80}, 4};
  run(backend, [&] { plan(regions, ball_in_the_corner{}); });
  const std::vector<sc::pixel_index> origins = plan.origins().to_host();
  REQUIRE(plan.layout().size == sc::extent{24, 24});
  CHECK(origins[0] == sc::pixel_index{76, 0});
  CHECK(origins[1] == sc::pixel_index{27, 32});
  CHECK(origins[2] == sc::pixel_index{10, 30});
  CHECK(origins[3] == sc::pixel_index{0, 0});

  CHECK(pairs_with_a_ball<sc::crop_planner<test_backend>>() >= 28);
  CHECK(pairs_with_a_ball<sc::crop_planner<test_backend, no_promise>>() == 0);
}
