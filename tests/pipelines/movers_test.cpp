#include <set>
#include <sstream>

#include "saccade/io/frame_times.hpp"
#include "saccade/io/npy.hpp"
#include "saccade/pipelines/mover_search.hpp"
#include "saccade/pipelines/mover_stream.hpp"
#include "support/data.hpp"
#include "support/evidence.hpp"

namespace {

using examples::flux_for_snr;

/// A search that has been run.
class searched {
  test_backend backend_;
  sc::mover_search<test_backend> search_;
  sc::list<sc::mover, test_backend> list_{backend_, 100};

 public:
  searched(const examples::exposures& sky, const sc::mover_search_options& options)
      : search_(backend_, sky.frames.extent(), sky.times, options, sky.shifts) {
    const auto frames = sc::upload(backend_, sky.frames);
    run(backend_, [&] { search_(frames, list_); });
    movers = list_.to_host();
  }

  int pieces() const { return search_.pieces(); }

  auto curve_and_stamp() const {
    auto curve = sc::make_image<sc::brightness>(backend_, {search_.evidence().frames.batch(), 1});
    auto stamp = sc::make_image<float>(backend_, {9, 9});
    run(backend_, [&] {
      search_.light_curves(list_, curve);
      search_.stamps(list_, stamp);
    });
    return std::pair{curve.to_host(), stamp.to_host()};
  }

  std::vector<sc::mover> movers;
};

auto near(const sc::mover& truth, double pixels, double speed) {
  return [=](const sc::mover& found) {
    return norm(found.position - truth.position_at(found.time)) < pixels &&
           norm(found.velocity - truth.velocity) < speed;
  };
}

/// 32 frames of noise with these sources.
examples::exposures field_with(const std::vector<sc::mover>& sources, std::uint64_t seed = 1) {
  examples::exposures sky = examples::dark_frames({64, 56}, 32);
  for (const sc::mover& source : sources) examples::add_source(sky, source);
  examples::add_noise(sky, seed, 200);
  return sky;
}

std::string listing(const std::vector<sc::mover>& movers) {
  std::ostringstream text;
  for (const sc::mover& each : movers) {
    text << each.position.x << ' ' << each.position.y << ' ' << each.velocity.x << ' ' << each.velocity.y << ' '
         << each.snr << '\n';
  }
  return text.str();
}

void check_finds(const std::vector<sc::mover>& found, const std::vector<sc::mover>& sources, double pixels = 0.8,
                 double speed = 0.07) {
  INFO(listing(found));
  CHECK(found.size() == sources.size());
  for (const sc::mover& source : sources) CHECK(std::ranges::count_if(found, near(source, pixels, speed)) == 1);
}

}  // namespace

TEST_CASE("A noiseless source is measured below the grid, near the bound", "[pipelines]") {
  const sc::vec2 velocity = GENERATE(sc::vec2{0.5, 0.5}, sc::vec2{-0.37, 0.11}, sc::vec2{0, 0});
  const sc::mover source{{10.25, 20.75}, velocity, 7.5, 0, flux_for_snr(3)};
  examples::exposures sky = examples::dark_frames({32, 40}, 16);
  examples::add_source(sky, source);
  const searched result{sky, {.preparation = filter_only(), .max_speed = 1}};
  REQUIRE(result.movers.size() == 1);
  const sc::mover found = result.movers[0];
  CHECK(found.time == 7.5);
  check_finds(result.movers, {source}, 0.03, 0.003);
  CHECK(decibels(3 * 4 / found.snr) == Approx(0.1).margin(0.1));
  CHECK(found.flux == Approx(source.flux).epsilon(0.01));

  const auto [curve, stamp] = result.curve_and_stamp();
  for (int frame = 0; frame < 16; ++frame) {
    CHECK(curve(frame, 0).flux == Approx(source.flux).epsilon(0.01));
    CHECK(curve(frame, 0).error == Approx(flux_for_snr(1)).epsilon(0.03));
  }
  CHECK(stamp(4, 4) == Approx(found.snr));
  CHECK(stamp(4, 4) == highest(stamp));

  if (velocity.x != 0.5) return;
  check_finds(searched{sky, {.max_speed = 1}}.movers, {source}, 0.05);
}

TEST_CASE("Each mover among stars and cosmic rays is listed once", "[pipelines]") {
  const auto method = GENERATE(sc::search_method::stack, sc::search_method::recursive);
  const std::vector<sc::mover> sources = GENERATE(
      std::vector<sc::mover>{}, std::vector<sc::mover>{{{30.2, 25.4}, {0.61, -0.33}, 15.5, 0, flux_for_snr(3000)}},
      std::vector<sc::mover>{{{30, 28}, {0.8, 0.2}, 15.5, 0, flux_for_snr(2.5)},
                             {{30, 28}, {-0.3, 0.7}, 15.5, 0, flux_for_snr(2.5)}},
      std::vector<sc::mover>{{{30, 28}, {0.8, 0.2}, 15.5, 0, flux_for_snr(300)},
                             {{31, 28}, {-0.6, 0.7}, 15.5, 0, flux_for_snr(3)}});
  CAPTURE(method, sources.size());
  examples::exposures sky = field_with(sources);
  examples::add_clutter(sky, 1, 6);
  check_finds(searched{sky, {.max_speed = 1, .method = method}}.movers, sources);
}

TEST_CASE("A source that enters the field is found, with its observations counted", "[pipelines]") {
  const sc::mover source{{-10, 30}, {1, 0}, 0, 0, flux_for_snr(GENERATE(4, 40))};
  const searched result{field_with({source}), {.max_speed = 1.2}};
  check_finds(result.movers, {source});
  CHECK(result.movers.at(0).observations == 22);
  const auto curve = result.curve_and_stamp().first;
  CHECK(std::isnan(curve(9, 0).flux));
  CHECK(curve(10, 0).flux > 0);
}

TEST_CASE("A hot pixel under a drifting scene and a cosmic ray are no movers", "[pipelines]") {
  examples::exposures sky = field_with({});
  const float heat = GENERATE(4.0F, 15.0F, 5000.0F);
  for (int frame = 0; frame < 32; ++frame) {
    sky.shifts[static_cast<std::size_t>(frame)] = {0.4 * frame, -0.25 * frame};
    sky.frames(40, 20, frame) += heat;
    for (int k = 0; k < 4; ++k) sky.frames(20 + k % 2, 12 + k / 2, frame) += heat;
  }
  sky.frames(20, 30, 9) += 1e5F;
  CHECK(searched{sky, {.max_speed = 1}}.movers.empty());
}

TEST_CASE("Large times, absent samples and pieces do not change the list", "[pipelines]") {
  const std::vector<sc::mover> sources{{{20, 18}, {0.8, 0.2}, 15.5, 0, flux_for_snr(3)},
                                       {{40, 38}, {-0.3, 0.7}, 15.5, 0, flux_for_snr(2.5)}};
  examples::exposures sky = field_with(sources, 2);
  std::fill_n(&sky.frames(0, 0, 11), 64 * 56, static_cast<float>(sc::missing));
  for (int k = 0; k < 56 * 32; ++k) sky.frames(22, k % 56, k / 56) = static_cast<float>(sc::missing);
  const std::vector<sc::mover> plain = searched{sky, {.max_speed = 1}}.movers;
  check_finds(plain, sources);
  CHECK(plain.at(0).observations == 31);

  const searched pieces{sky, {.max_speed = 1, .memory_budget = 300'000}};
  CHECK(pieces.pieces() > 3);
  CHECK(std::ranges::equal(pieces.movers, plain, [](const sc::mover& a, const sc::mover& b) {
    return a.position == b.position && a.velocity == b.velocity && a.snr == b.snr;
  }));

  for (double& time : sky.times) time = 59450.86977 + time * 1e-4;
  const std::vector<sc::mover> late = searched{sky, {.max_speed = 1e4}}.movers;
  CHECK(std::ranges::equal(late, plain, [](const sc::mover& a, const sc::mover& b) {
    return norm(a.position - b.position) < 2e-3 && norm(1e-4 * a.velocity - b.velocity) < 2e-4;
  }));
}

TEST_CASE("Blank frames and padding count as absent", "[pipelines]") {
  const sc::mover source{{30, 28}, {0.6, -0.5}, 15.5, 0, flux_for_snr(2.5)};
  const auto with_gaps_of = [&](float filler) {
    examples::exposures sky = field_with({source});
    std::fill_n(&sky.frames(0, 0, 3), 64 * 56, filler);
    for (int row = 0; row < 56 * 32; ++row) std::fill_n(&sky.frames(0, row % 56, row / 56), 12, filler);
    return searched{sky, {.max_speed = 1}}.movers;
  };
  const std::vector<sc::mover> padded = with_gaps_of(GENERATE(0.0F, 65535.0F));
  check_finds(padded, {source});
  CHECK(padded.at(0).snr == with_gaps_of(static_cast<float>(sc::missing)).at(0).snr);
}

TEST_CASE("A frame with the shutter closed does not outweigh the others", "[pipelines]") {
  const sc::mover source{{30, 28}, {0.6, -0.5}, 15.5, 0, flux_for_snr(2.5)};
  examples::exposures sky = field_with({source});
  examples::exposures dark = examples::dark_frames({64, 56}, 1);
  examples::add_noise(dark, 9, 10, 0.05);
  sc::copy(sc::cpu_backend{}, dark.frames, sky.frames.view().images(7));
  check_finds(searched{sky, {.max_speed = 1}}.movers, {source});
}

TEST_CASE("Noise below one count, or in three frames, makes no movers", "[pipelines]") {
  const auto [count, deviation] = GENERATE(table<int, double>({{32, 0.15}, {32, 0.25}, {3, 50}, {4, 50}}));
  examples::exposures sky = examples::dark_frames({96, 96}, count);
  examples::add_noise(sky, 1, 100, deviation);
  for (int k = 0; k < 96 * 96 * count; ++k) sky.frames.data()[k] = std::round(sky.frames.data()[k]);
  check_finds(searched{sky, {.max_speed = 20.0 / count}}.movers, {});
}

TEST_CASE("A mover is found in sky that only drifted frames have seen", "[pipelines]") {
  const sc::mover source{{-25, 28}, {0.1, 0.8}, 15.5, 0, flux_for_snr(4)};
  examples::exposures sky = field_with({});
  for (std::size_t frame = 0; frame < 32; ++frame) sky.shifts[frame] = {20 + 1.5 * sky.times[frame], 0};
  examples::add_source(sky, source);
  check_finds(searched{sky, {.max_speed = 1}}.movers, {source});
}

TEST_CASE("A bright mover that barely moves within each of two nights is found", "[pipelines]") {
  const sc::mover source{{32, 28}, {0.9, -0.5}, 13, 0, flux_for_snr(GENERATE(6, 200))};
  examples::exposures sky = examples::dark_frames({64, 56}, 24);
  for (double& time : sky.times) time = time < 12 ? time / 5.5 : 24 + (time - 12) / 5.5;
  examples::add_source(sky, source);
  examples::add_noise(sky, 1, 200);
  check_finds(searched{sky, {.max_speed = 1.2}}.movers, {source});
}

TEST_CASE("A live stream reports a mover while it crosses the field", "[pipelines]") {
  const test_backend backend;
  const sc::mover source{{-25, 10}, {0.47, 0.21}, 0, 0, flux_for_snr(2.5)};
  examples::exposures sky = examples::dark_frames({40, 48}, 230);
  examples::add_source(sky, source);
  examples::add_clutter(sky, 3, 4);
  examples::add_noise(sky, 3, 200);
  sky.frames(20, 30, 0) += 5000;
  std::fill_n(&sky.frames(0, 0, 95), 40 * 48, 0.0F);
  const auto frames = sc::upload(backend, sky.frames);
  auto frame = sc::make_image<float>(backend, frames.extent());
  sc::mover_stream stream{backend,
                          frames.extent(),
                          sc::velocity_grid({.max_speed = 0.6, .duration = sc::effective_duration(0.93)}),
                          {.alpha = 0.93}};
  auto movers = sc::make_list<sc::mover>(backend, 10);
  sc::parameter<double, test_backend> time{backend, 0};
  auto step = backend.capture([&] {
    stream.update(frame, time);
    stream.detect(movers);
  });
  for (int index = 0; index < 230; ++index) {
    CAPTURE(index);
    sc::copy(backend, frames.view().images(index), frame);
    time.set(index);
    step.replay();
    if (index < 53 || index > 170) check_finds(movers.to_host(), {});
    if (index > 90 && index < 135 && index % 10 == 0) check_finds(movers.to_host(), {source});
  }
}

TEST_CASE("A live stream sums its frames across a pause", "[pipelines][long]") {
  const test_backend backend;
  examples::exposures sky = examples::dark_frames({96, 64}, 90);
  for (double& time : sky.times) time += time >= 80 ? 25 : 0;
  const sc::mover source{{70, 30}, {0.5, -0.1}, sky.times.back(), 0, flux_for_snr(1.6)};
  examples::add_source(sky, source);
  examples::add_noise(sky, 4, 200);
  const auto frames = sc::upload(backend, sky.frames);
  const auto velocities = sc::velocity_grid({.max_speed = 0.8, .duration = sc::effective_duration(0.95)});
  sc::mover_stream stream{backend, frames.extent(), velocities, {.recursive = GENERATE(false, true)}};
  for (int index = 0; index < 90; ++index)
    stream.update(frames.view().images(index), sky.times[static_cast<std::size_t>(index)]);
  auto movers = sc::make_list<sc::mover>(backend, 10);
  stream.detect(movers);
  check_finds(movers.to_host(), {source}, 1.2);
  CHECK_THROWS_WITH(stream.update(frames.view().images(0), 3.0), mentions("time"));

  sc::mover_stream misled{backend, frames.extent(), velocities, {.interval = 0.2}};
  for (int index = 0; index < 20; ++index) misled.update(frames.view().images(index), index);
  CHECK_THROWS_WITH((misled.detect(movers), backend.synchronize()), mentions("interval"));
}

TEST_CASE("The methods that follow manoeuvres find a turning mover and a straight one among stars",
          "[pipelines][long]") {
  constexpr int frames = 48;
  examples::exposures sky = examples::dark_frames({80, 56}, frames);
  const auto turning = [](double time) {
    return sc::vec2{20 + 12 * std::cos(time / 12), 28 + 12 * std::sin(time / 12)};
  };
  std::ranges::transform(sky.times, sky.shifts.begin(), turning);
  examples::add_source(sky, {.flux = examples::flux_for_snr(4)});
  for (std::size_t frame = 0; frame < frames; ++frame) sky.shifts[frame] = {0.01 * sky.times[frame], 0};
  const sc::mover straight{{60, 30}, {0.3, -0.7}, 23.5, 0, examples::flux_for_snr(3)};
  examples::add_source(sky, straight);
  examples::add_clutter(sky, 3, 5);
  examples::add_noise(sky, 3, 100);

  const test_backend backend;
  const sc::search_method method =
      GENERATE(sc::search_method::likelihood, sc::search_method::viterbi, sc::search_method::particles);
  CAPTURE(method);
  const auto input = sc::upload(backend, sky.frames);
  sc::mover_search search{backend, input.extent(), sky.times, {.max_speed = 1.2, .method = method}, sky.shifts};
  auto movers = sc::make_list<sc::mover>(backend, 10);
  auto paths = sc::make_image<sc::vec2>(backend, search.paths().extent());
  auto stamp = sc::make_image<float>(backend, {1, 1});
  run(backend, [&] {
    search(input, movers);
    search.stamps(movers, stamp);
    sc::copy(backend, search.paths(), paths);
  });
  const auto found = movers.to_host();
  REQUIRE(found.size() == 2);
  const auto aligned = [&](double time) { return turning(time) - sc::vec2{0.01 * time, 0}; };
  CHECK(near({aligned(23.5), aligned(24) - aligned(23), 23.5}, 1, 0.25)(found[0]));
  CHECK(near(straight, 0.3, 0.02)(found[1]));
  CHECK(stamp.to_host()(0, 0) == Approx(found[0].snr).epsilon(0.02));
  const auto path = paths.to_host();
  int held = 0;
  for (int frame = 0; frame < frames; ++frame) held += norm(path(frame, 0) - aligned(frame)) < 1.5 ? 1 : 0;
  CHECK(held >= 36);
}

TEST_CASE("The methods that follow manoeuvres tell two equal movers apart, however agile they expect them",
          "[pipelines][long]") {
  const std::vector<sc::mover> sources{{{30, 12}, {0.8, 0}, 15.5, 0, flux_for_snr(15)},
                                       {{30, 44}, {0.8, 0}, 15.5, 0, flux_for_snr(15)}};
  const sc::search_method method = GENERATE(sc::search_method::likelihood, sc::search_method::particles);
  const sc::manoeuvre_options expected{.turn = method == sc::search_method::likelihood ? 0.6 : 0.1};
  check_finds(searched{field_with(sources), {.max_speed = 1, .method = method, .manoeuvres = expected}}.movers,
              sources);
}

TEST_CASE("A path that turns a corner is not carried on as a line", "[pipelines][long]") {
  const auto corner = [](double time) { return sc::vec2{8 + std::min(time, 30.0), 8 + std::max(time - 30, 0.0)}; };
  examples::exposures sky = examples::dark_frames({72, 48}, 60);
  std::ranges::transform(sky.times, sky.shifts.begin(), corner);
  examples::add_source(sky, {.flux = flux_for_snr(6)});
  sky.shifts.clear();
  examples::add_noise(sky, 5);
  const test_backend backend;
  const sc::mover_search_options options{
      .max_speed = 1.2, .method = sc::search_method::likelihood, .manoeuvres = {.turn = 0, .stray = 0}};
  sc::mover_search search{backend, sky.frames.extent(), sky.times, options};
  auto movers = sc::make_list<sc::mover>(backend, 10);
  search(sc::upload(backend, sky.frames), movers);
  const auto paths = sc::upload(backend, search.paths()).to_host();
  std::set<int> followed;
  for (int row = 0; row < movers.to_host().found; ++row) {
    for (int frame = 0; frame < 60; ++frame) {
      if (!is_finite(paths(frame, row))) continue;
      CHECK(norm(paths(frame, row) - corner(frame)) < 6);
      followed.insert(frame);
    }
  }
  CHECK(followed.size() >= 50);
}

TEST_CASE("Every asteroid in real frames is found once, near the top", "[data]") {
  const auto folder = data_directory() / "sky" / GENERATE("bright", "faint", "fast", "ghost", "pair");
  const sc::search_method method = GENERATE(sc::search_method::stack, sc::search_method::likelihood);
  CAPTURE(folder, method);
  const sc::io::frame_times when = sc::io::read_frame_times(folder / "times.csv");
  const examples::exposures sky{sc::io::read_npy(folder / "frames.npy"), when.times, when.shifts};
  const std::vector<sc::mover> found = searched{sky, {.max_speed = 25, .method = method}}.movers;

  const std::string text = sc::io::read_file(folder / "truth.csv");
  sc::io::csv_reader truth{
      folder,
      text,
      {{"x", sc::io::any_unit}, {"y", sc::io::any_unit}, {"vx", sc::io::any_unit}, {"vy", sc::io::any_unit}}};
  std::ptrdiff_t listed = 0;
  std::ptrdiff_t last = 0;
  for (; truth.next_row(); ++listed) {
    const auto matches =
        near({{truth.present_number(0), truth.present_number(1)}, {truth.present_number(2), truth.present_number(3)}},
             0.2, 0.1);
    CHECK(std::ranges::count_if(found, matches) == 1);
    last = std::max(last, std::ranges::find_if(found, matches) - found.begin());
  }
  CHECK(last == listed - 1);
}
