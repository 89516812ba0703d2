#include <map>

#include "saccade/pipelines/ball_camera.hpp"
#include "support/backend.hpp"
#include "support/courts.hpp"

namespace {

constexpr sc::extent court_size{320, 200};
constexpr sc::vec3 orange{240, 130, 30};

/// A rendered clip, and where its balls are.
struct court_clip {
  std::vector<colour_image> frames;
  std::vector<std::vector<sc::vec2>> truth;

  /// balls_at(k) gives a frame's balls, others_at(k) what lies behind them, and shift_at(k) the camera's motion.
  court_clip(int count, auto balls_at, auto others_at, auto shift_at, std::uint64_t seed = 1) {
    const court place{court_size, seed, 100};
    for (int k = 0; k < count; ++k) {
      std::vector<court_thing> things = others_at(k);
      truth.emplace_back();
      for (const court_thing& ball : std::vector<court_thing>{balls_at(k)}) {
        things.push_back(ball);
        truth.back().push_back(ball.centre);
      }
      frames.push_back(place.frame(static_cast<unsigned>(k), things, shift_at(k)));
    }
  }

  sc::ball_paths recorded(const sc::ball_search& search) const {
    sc::colour_recording recording{.numbers = {}, .read = [&](int k) {
                                     return sc::upload(sc::cpu_backend{}, frames[static_cast<std::size_t>(k)]);
                                   }};
    for (std::size_t k = 0; k < frames.size(); ++k) recording.numbers.push_back(static_cast<double>(k));
    return sc::find_balls(test_backend{}, recording, search);
  }

  sc::ball_paths live(const sc::ball_search& search) const {
    const test_backend backend;
    sc::ball_camera camera{backend, court_size, search};
    auto frame = sc::make_image<sc::colour<std::uint8_t>>(backend, court_size);
    auto balls = sc::make_list<sc::seen_ball>(backend, search.balls);
    sc::parameter time{backend, 0.0};
    sc::ball_paths paths;
    for (const colour_image& pixels : frames) {
      sc::copy(backend, pixels, frame);
      time.set(1.7e9 + static_cast<double>(paths.frames.size()) / 30);
      run(backend, [&] { camera(frame, time, balls); });
      paths.frames.push_back(balls.to_host());
    }
    return paths;
  }

  struct tally {
    int hits = 0;
    int wrong = 0;
    std::size_t identities = 0;  ///< The pairs of a true ball and an id.
  };

  tally score(const sc::ball_paths& paths, double tolerance) const {
    tally counts;
    std::map<std::pair<std::ptrdiff_t, int>, int> pairs;
    for (std::size_t k = 0; k < truth.size(); ++k) {
      for (const sc::seen_ball& ball : paths.frames[k]) {
        const auto near = std::ranges::find_if(
            truth[k], [&](sc::vec2 centre) { return norm(centre - ball.centre.as<double>()) < tolerance; });
        ++(near == truth[k].end() ? counts.wrong : counts.hits);
        if (near != truth[k].end()) ++pairs[{near - truth[k].begin(), ball.id}];
      }
    }
    counts.identities = pairs.size();
    return counts;
  }
};

std::vector<court_thing> nothing(int /*frame*/) { return {}; }
sc::vec2 still(int /*frame*/) { return {}; }
std::vector<court_thing> a_player(int frame) { return player({90.0 + 2.5 * frame, 125}, 130, 0.35 * frame); }
sc::vec2 shaking(int frame) { return {2 * std::sin(2.1 * frame), 1.5 * std::cos(1.3 * frame)}; }

}  // namespace

TEST_CASE("a bouncing ball is told from its shadow and a player, however the camera moves", "[balls]") {
  const int camera = GENERATE(0, 1, 2);
  const auto shift = [&](int k) { return sc::array<sc::vec2, 3>{{still(k), shaking(k), {-2.3 * k, 0.4 * k}}}[camera]; };
  const auto centre = [](int k) { return bouncing(court_size, k + 3, 9, 22); };
  const auto others = [&](int k) {
    std::vector<court_thing> things = a_player(k);
    things.insert(things.begin(), {{centre(k).x + 10, 183}, 6, {}, {6, 0}, true, true});
    return things;
  };
  const court_clip clip{36, [&](int k) { return court_thing{centre(k), 7, orange}; }, others, shift};
  CAPTURE(camera);
  const auto recorded = clip.score(clip.recorded({4, 12}), 0.6);
  CHECK(recorded.hits >= 34);
  CHECK(recorded.wrong <= 1);
  const auto live = clip.score(clip.live({4, 12}), 2);
  CHECK(live.hits >= 25);
  CHECK(live.wrong == 0);
}

TEST_CASE("a court without a ball shows none, shaken or with a player", "[balls]") {
  const auto seed = GENERATE(2U, 3U);
  const court_clip clip{24, nothing, [&](int k) { return seed == 2 ? nothing(k) : a_player(k); }, shaking, seed};
  CAPTURE(seed);
  CHECK(clip.score(clip.recorded({3, 12}), 1).wrong == 0);
  CHECK(clip.score(clip.live({3, 12}), 1).wrong == 0);
}

TEST_CASE("a streak gives the ball's place, and its way during the exposure", "[balls]") {
  const auto centre = [](double time) { return bouncing(court_size, time, 36, 14); };
  const auto ball = [&](int k) {
    return court_thing{centre(k + 1), 3, {255, 255, 255}, centre(k + 1.25) - centre(k + 0.75)};
  };
  const court_clip clip{24, ball, nothing, still};
  const sc::ball_paths paths = clip.recorded({2, 6});
  CHECK(clip.score(paths, 4).hits >= 21);
  std::vector<double> misses;
  for (int k = 0; const auto& balls : paths.frames) {
    const sc::vec2 sweep = ball(k++).sweep;
    for (const sc::seen_ball& seen : balls)
      misses.push_back(std::min(norm(seen.streak.as<double>() - sweep), norm(seen.streak.as<double>() + sweep)) /
                       norm(sweep));
  }
  CHECK(sc::quantile(misses, 0.5) < 0.25);
}

TEST_CASE("balls keep their identities where they cross, and a colour picks its own", "[balls]") {
  const bool are_alike = GENERATE(false, true);
  const auto balls = [&](int k) {
    const sc::vec2 mirrored = bouncing(court_size, k + 2, 7, 37);
    return std::vector<court_thing>{
        {bouncing(court_size, k + 2, 8, 29), 7, orange},
        {{court_size.width - mirrored.x, mirrored.y}, 7, are_alike ? orange : sc::vec3{40, 90, 235}}};
  };
  const court_clip clip{30, balls, nothing, still};
  CAPTURE(are_alike);
  for (const sc::ball_paths& paths : {clip.recorded({4, 12, 2}), clip.live({4, 12, 2})}) {
    const auto counts = clip.score(paths, 3);
    CHECK(counts.hits >= 48);
    CHECK(counts.wrong <= 2);
    CHECK(counts.identities == 2);
  }
  if (are_alike) return;
  for (const sc::ball_paths& paths : {clip.recorded({4, 12, 1, {{0, 0, 255}}}), clip.live({4, 12, 1, {{0, 0, 255}}})}) {
    CHECK(clip.score(paths, 3).identities == 1);
    CHECK(norm(paths.frames.back().at(0).centre.as<double>() - clip.truth.back()[1]) < 1);
  }
  CHECK(clip.score(clip.recorded({4, 12, 1, {{255, 0, 255}}}), 3).hits == 0);
}

TEST_CASE("the linker takes candidates of your own, and outlives a wrong time", "[balls]") {
  const test_backend backend;
  sc::ball_linker link{backend, {}};
  auto candidates = sc::make_list<sc::ball_candidate>(backend, 2);
  auto balls = sc::make_list<sc::seen_ball>(backend, 1);
  sc::parameter time{backend, 0.0};
  const std::map<int, double> wrong_times{{3, 2.003}, {8, 1e12}, {12, sc::missing}};
  for (int k = 0; k < 20; ++k) {
    const sc::vec2f flying{20.0F * static_cast<float>(k), 50};
    candidates.upload({{.centre = {5, 5}, .radius = 6, .quality = 1, .place = {5, 5}},
                       {.centre = flying, .radius = 6, .quality = 0.8F, .place = flying}});
    time.set(wrong_times.contains(k) ? wrong_times.at(k) : k);
    run(backend, [&] { link(candidates, time, balls); });
    CAPTURE(k);
    for (const sc::seen_ball& ball : balls.to_host()) CHECK(ball.centre == flying);
    if (k == 7 || k == 19) CHECK(balls.to_host().at(0).velocity.x == Approx(20).margin(1));
  }
}

TEST_CASE("a search for balls names what is wrong with it", "[balls]") {
  const test_backend backend;
  CHECK_THROWS_WITH((sc::ball_camera{backend, court_size, {9, 4}}), mentions("max_radius is 4"));
  CHECK_THROWS_WITH((sc::ball_camera{backend, court_size, {4, 9, 17}}), mentions("number of balls is 17"));
  CHECK_THROWS_WITH((sc::ball_camera{backend, court_size, {4, 9, 1, {{300, 0, 0}}}}), mentions("level is 300"));
  CHECK_THROWS_WITH(sc::choose_balls({{1, {}}, {1, {}}}, {}), mentions("frame's number"));
  auto balls = sc::make_list<sc::seen_ball>(backend, 1);
  for (const sc::extent size : {sc::extent{1, 1}, sc::extent{3, 70}}) {
    sc::ball_camera camera{backend, size, {1, 1e6}};
    for (const double time : {0, 1}) camera(sc::make_image<sc::colour<std::uint8_t>>(backend, size), time, balls);
    CHECK(balls.to_host().empty());
    CHECK_THROWS_WITH(camera(sc::make_image<sc::colour<std::uint8_t>>(backend, {4, 4}), 2.0, balls), mentions("4x4"));
  }
}
