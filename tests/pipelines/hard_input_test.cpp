// The pipelines on deep frames, fast balls, wrong times, and more than they have room for.
#include <pthread.h>

#include "saccade/pipelines.hpp"
#include "support/evidence.hpp"
#include "support/small_rig.hpp"

namespace {

/// The small rig's cycle with its pixels mapped, through a feed of whole frames.
template <class Pixel>
std::vector<sc::ball_report> track_as(double offset, double gain) {
  const test_backend backend;
  const auto pairs = small_rig::pairs(backend).to_host();
  sc::trajectory_database throws{backend};
  sc::ball_tracker tracker{throws, small_rig::rig, sc::shape<Pixel>{small_rig::frame}, small_rig::options};
  sc::tracker_feed<double, test_backend, Pixel> feed{tracker, small_rig::frame};
  std::vector<sc::ball_report> reports;
  for (int pair = 0; pair < small_rig::cycle; ++pair) {
    for (const int camera : {0, 1}) {
      const auto value = [&](int x, int y) { return offset + gain * pairs(x, y, 2 * pair + camera); };
      sc::copy(sc::cpu_backend{}, draw<Pixel>(small_rig::frame, value), feed.images().images(camera));
    }
    reports.push_back(feed.track(pair * small_rig::period));
  }
  return reports;
}

examples::exposures sky_with(const std::vector<sc::mover>& sources, sc::extent size, int frames) {
  examples::exposures sky = examples::dark_frames(size, frames);
  for (const sc::mover& source : sources) examples::add_source(sky, source);
  examples::add_noise(sky, 7);
  return sky;
}

const sc::mover steady_source{{30, 25}, {0.5, 0.25}, 16, 0, examples::flux_for_snr(5)};

}  // namespace

TEST_CASE("the tracker follows a ball in 16-bit and float frames as in 8-bit ones", "[pipelines]") {
  const auto expected = track_as<std::uint8_t>(0, 1);
  const auto check = [&](const std::vector<sc::ball_report>& reports, double tolerance) {
    for (std::size_t pair = 10; pair < 40; ++pair) {
      CHECK(norm(reports[pair].measured.position - expected[pair].measured.position) <= tolerance);
    }
    CHECK(reports[5].status == sc::ball_status::no_ball);
  };
  check(track_as<std::uint16_t>(0, 16), 0);
  check(track_as<float>(0, 1 / 255.0), 0);
  const auto thermal = track_as<std::uint16_t>(30000, 3);
  for (int pair = 10; pair < 40; ++pair) {
    CHECK(norm(thermal[static_cast<std::size_t>(pair)].measured.position - small_rig::ball_at(pair)) < 0.03);
  }
}

TEST_CASE("the tracker takes ready-made crops of 16 bits", "[pipelines]") {
  const test_backend backend;
  const auto pairs = small_rig::pairs(backend).to_host();
  auto deep = sc::make_image<std::uint16_t>(sc::cpu_backend{}, small_rig::frame, 4);
  for (int k = 0; k < 4; ++k) {
    sc::copy(sc::cpu_backend{}, as_type<std::uint16_t>(pairs.view().images(k < 2 ? k : 48 + k), 4),
             deep.view().images(k));
  }
  const auto frames = sc::upload(backend, deep);
  const sc::trajectory_database throws{backend};
  sc::tracker_options options = small_rig::options;
  options.largest_crop = small_rig::frame;
  sc::ball_tracker tracker{throws, small_rig::rig, frames.shape(), options};
  const sc::parameter placement{backend, sc::crop_placement{0.0, {}, {}}};
  auto report = sc::make_result<sc::ball_report>(backend);
  run(backend, [&] {
    tracker.set_background(frames.view().images(0, 2));
    tracker(frames.view().images(2, 2), placement, report);
  });
  CHECK(norm(report.to_host().measured.position - small_rig::ball_at(25)) < 0.02);
}

TEST_CASE("a ball keeps one track up to the greatest speed", "[pipelines]") {
  const test_backend backend;
  const double speed = GENERATE(66.0, 140.0);
  const examples::scene room{small_rig::rig, small_rig::frame};
  const sc::trajectory_database throws{backend};
  sc::ball_tracker tracker{throws, small_rig::rig, small_rig::frame, {.ball = {.min_radius = 4, .max_radius = 10}}};
  sc::tracker_feed<double, test_backend> feed{tracker, small_rig::frame};
  room.render({}, feed.images());
  feed.track(-1);
  // A step must be longer than the ball, and several must fit the view.
  const double period = 0.1 / speed;
  for (int pair = 0; pair < 4; ++pair) {
    room.render({.spheres = {{{-0.06 + 0.1 * pair, 0, 1}}}, .frame = 1U + static_cast<unsigned>(pair)}, feed.images());
    const sc::ball_report report = feed.track(pair * period);
    CHECK((report.status == sc::ball_status::measured && report.flight == 1));
  }
}

TEST_CASE("tracks are kept at 66 m/s with frames far apart, and a ball without a free track is reported",
          "[pipelines]") {
  const auto ball_at = [](sc::vec3 position, int slot) {
    const sc::rough_circle seen{{100 * static_cast<float>(slot), 0}, 5};
    return sc::detail::stereo_ball{1, position.as<float>(), 0.002F, 0.03F, 0, {seen, seen}};
  };
  sc::detail::track_set tracks;
  for (int frame = 0; frame < 8; ++frame) {
    std::vector<sc::detail::stereo_ball> balls;
    for (int k = 0; k < (frame < 7 ? 1 : 7); ++k) balls.push_back(ball_at({0.66 * frame, 0, 5.0 + 3 * k}, k));
    tracks.update(balls.data(), static_cast<int>(balls.size()), 0.01 * frame, 0, sc::tracker_options{}.max_speed,
                  {{0, 9.81F, 0}});
    CHECK(tracks.leader()->id == 1);
    CHECK(tracks.is_crowded() == (frame == 7));
  }
}

TEST_CASE("a second search gives the same, and one of half the frames is refused", "[pipelines]") {
  const test_backend backend;
  const examples::exposures sky = sky_with({steady_source}, {60, 50}, 32);
  const auto frames = sc::upload(backend, sky.frames);
  sc::mover_search search{backend, frames.extent(), sky.times, {.max_speed = 0.7}};
  auto movers = sc::make_list<sc::mover>(backend, 10);
  const auto flux = [&] {
    run(backend, [&] { search.search(movers); });
    return movers.to_host().at(0).flux;
  };
  search.load(0, frames);
  const float first = flux();
  CHECK(first == Approx(steady_source.flux).epsilon(0.15));
  CHECK((flux() == first && flux() == first));
  search.load(0, frames.view().images(0, 8));
  CHECK_THROWS_WITH(flux(), mentions("loaded is 8, but must be 32"));
  search.load(8, frames.view().images(8, 24));
  CHECK(flux() == first);
}

#ifndef __CUDACC__
TEST_CASE("a search runs on a thread with a small stack", "[pipelines]") {
  const auto search = [](void* found) -> void* {
    const examples::exposures sky = sky_with({steady_source}, {60, 50}, 32);
    const sc::cpu_backend one{1};
    auto movers = sc::make_list<sc::mover>(one, 10);
    sc::mover_search{one, sky.frames.extent(), sky.times, {.max_speed = 0.7}}(sky.frames, movers);
    *static_cast<std::size_t*>(found) = movers.to_host().size();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{256} << 10);
  pthread_t thread{};
  std::size_t found = 0;
  REQUIRE(pthread_create(&thread, &attributes, search, &found) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  CHECK(found == 1);
}
#endif

TEST_CASE("a stream loses a frame whose time is far in the future, and goes on", "[pipelines][long]") {
  const test_backend backend;
  const examples::exposures sky = sky_with({steady_source}, {60, 50}, 50);
  const auto frames = sc::upload(backend, sky.frames);
  const auto [wrong_frame, wrong_time] =
      GENERATE(table<int, double>({{40, 1e9}, {40, 1e300}, {40, 500}, {12, 40}, {1, 1e9}, {0, 1e9}}));
  const bool is_by_value = GENERATE(true, false);
  CAPTURE(wrong_frame, wrong_time, is_by_value);
  sc::mover_stream stream{backend, frames.extent(), {{0.5, 0.25}, {-0.5, 0}, {0, 0.5}}};
  sc::parameter time{backend, 0.0};
  for (int frame = 0; frame < 50; ++frame) {
    const double stamp = frame == wrong_frame ? wrong_time : frame;
    time.set(stamp);
    if (is_by_value) stream.update(frames.view().images(frame), stamp);
    if (!is_by_value) run(backend, [&] { stream.update(frames.view().images(frame), time); });
  }
  auto movers = sc::make_list<sc::mover>(backend, 10);
  stream.detect(movers);
  const auto found = movers.to_host();
  REQUIRE(found.size() == 1);
  CHECK((found[0].time == 49 && norm(found[0].position - steady_source.position_at(49)) < 0.5));
  CHECK(found[0].snr > 22);
}

TEST_CASE("a stream that truly pauses for long goes on from its second frame after the pause", "[pipelines]") {
  const test_backend backend;
  sc::frame_history history{backend, {4, 4}, 8};
  const auto frame = sc::make_evidence(backend, {4, 4});
  for (const double time : {0.0, 1.0, 2.0, 5000.0, 5001.0, 5002.0, 9000.0}) history.update(frame, time);
  auto times = sc::make_buffer<double>(backend, 8);
  sc::copy(backend, history.view().times, times);
  CHECK(times.to_host(0, 6) == std::vector<double>{0, 1, 2, 5001, 5002, 9000});
}

TEST_CASE("tracks and candidates that find no room are reported by the next call that waits", "[pipelines]") {
  const test_backend backend;
  sc::track_linker link{backend, {.capacity = 8}};
  auto candidates = sc::make_list<sc::target_candidate>(backend, 20);
  auto tracks = sc::make_list<sc::linked_track>(backend, 20);
  sc::parameter time{backend, 0.0};
  double now = 0;
  const auto frame = [&](int count, double y) {
    std::vector<sc::target_candidate> points;
    for (int k = 0; k < count; ++k) points.push_back({{50.0 * k, y}});
    candidates.upload(points);
    time.set(now += 1);
    run(backend, [&] { link(candidates, time, tracks); });
    return tracks.to_host().size();
  };
  for (int k = 0; k < 2; ++k) frame(8, 0);
  CHECK(frame(8, 0) == 8);
  CHECK_THROWS_AS(frame(9, 0), sc::capacity_error);
  CHECK_THROWS_AS(frame(1, 500), sc::capacity_error);
  CHECK(frame(8, 0) == 8);
}

TEST_CASE("a search that begins more tracks than it has paths for says so", "[pipelines][long]") {
  const test_backend backend;
  // Flashes of six frames, 225 at a time, and so far apart in time that each begins a track.
  examples::exposures sky = examples::dark_frames({180, 180}, 180);
  examples::add_noise(sky, 7);
  for (int flash = 0; flash < 6 * 225; ++flash) {
    const sc::pixel_index place{12 * (flash % 15) + 6, 12 * (flash / 15 % 15) + 6};
    for (int frame = 0; frame < 6; ++frame) sky.frames(place.x, place.y, flash / 225 * 30 + frame) += 40;
  }
  const auto frames = sc::upload(backend, sky.frames);
  sc::mover_search search{backend,
                          frames.extent(),
                          sky.times,
                          {.preparation = filter_only(0.5),
                           .max_speed = 0.2,
                           .method = sc::search_method::likelihood,
                           .manoeuvres = {.snr = 5}}};
  auto movers = sc::make_list<sc::mover>(backend, 50);
  CHECK_THROWS_WITH((search(frames, movers), movers.to_host()), mentions("more than 1024 tracks"));
}

TEST_CASE("a grid filter places a bright target well, and raises no ghost after a gap in time", "[pipelines]") {
  const test_backend backend;
  const auto [snr, expected_snr, gap] = GENERATE(table<double, double, double>(
      {{200, 10, 0}, {40, 20, 0}, {200, 3, 0}, {6, 3, 14}, {20, 3, 6}, {20, 3, 25}, {20, 5, 14}}));
  CAPTURE(snr, expected_snr, gap);
  examples::exposures sky = examples::dark_frames({110, 90}, 40);
  for (double& time : std::span{sky.times}.subspan(25)) time += gap;
  const sc::mover source{{20.2, 30.4}, {0.8, 0.3}, 0, 0, examples::flux_for_snr(snr)};
  examples::add_source(sky, source);
  examples::add_noise(sky, 3);
  const auto frames = prepared(backend, sky, filter_only());
  const sc::velocity_grid_options grid{.max_speed = 1, .psf_sigma = 1, .duration = 12};
  sc::likelihood_ratio_tbd filter{backend, frames.signal.extent(), sc::velocity_grid(grid),
                                  sc::wandering_motion{.reach = 2 * grid.tolerance(), .turn = 0.05},
                                  sc::point_likelihood{expected_snr}};
  auto candidates = sc::make_list<sc::target_candidate>(backend, 20);
  std::size_t most = 0;
  double worst = 0;
  for (int frame = 0; frame < 40; ++frame) {
    const double time = sky.times[static_cast<std::size_t>(frame)];
    filter.update(frames.view().images(frame), time);
    filter.detect(candidates);
    const auto found = candidates.to_host();
    most = std::max(most, found.size());
    if (frame >= 10 && (frame < 25 || frame > 29))
      worst = std::max(worst, norm(found.at(0).position - source.position_at(time)));
  }
  CHECK(most == 1);
  CHECK(worst < (snr > 30 ? 0.8 : 1.5));
}
