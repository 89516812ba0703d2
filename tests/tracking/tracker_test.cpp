#include <map>

#include "saccade/circles/circle.hpp"
#include "saccade/regions/components.hpp"
#include "saccade/tracking.hpp"
#include "support/backend.hpp"
#include "support/wanderers.hpp"

namespace {

/// Feeds a tracker from the host, and keeps all its links.
template <class Detection, class Tracker>
struct tracker_rig {
  test_backend backend;
  Tracker tracker;
  sc::list<Detection, test_backend> seen{backend, tracker.capacity() + 8};
  sc::list<typename Tracker::track, test_backend> tracks{backend, tracker.capacity()};
  sc::list<sc::track_link, test_backend> links{backend, 4 * tracker.capacity()};
  sc::parameter<double, test_backend> time{backend, 0.0};
  std::map<std::pair<int, int>, int> id_of{};  ///< By frame and detection.

  auto operator()(const std::vector<Detection>& detections, double now) {
    seen.upload(detections);
    time.set(now);
    run(backend, [&] { tracker(seen, time, tracks, links); });
    for (const sc::track_link& link : links.to_host())
      CHECK(id_of.try_emplace({link.frame, link.detection}, link.id).second);
    return tracks.to_host();
  }
};

template <class Detection, class Model, class... Cost>
auto rig_for(int capacity, const Model& model, const sc::multi_tracker_options& options = {}, const Cost&... cost) {
  const test_backend backend;
  using tracker = decltype(sc::multi_tracker{backend, capacity, model, options, cost...});
  return tracker_rig<Detection, tracker>{backend, tracker{backend, capacity, model, options, cost...}};
}

}  // namespace

TEST_CASE("Tracks are born, confirmed with their earlier detections, missed and ended", "[tracking]") {
  auto track = rig_for<sc::vec2f>(8, sc::brownian<2>{}, {.max_misses = 2, .max_early_misses = 1});
  const sc::vec2f a{0, 0};
  const sc::vec2f b{50, 0};
  const sc::vec2f wild{static_cast<float>(sc::missing), 0};
  CHECK(track({b, a, wild}, 0).empty());
  CHECK(track({a, {90, 90}}, 1).empty());
  CHECK(track({wild, b, a}, 2).size() == 1);
  const auto both = track({b}, 3);
  REQUIRE(both.size() == 2);
  CHECK((both[0].id == 2 && both[0].detection == 0 && both[0].hits == 3 && both[0].estimate.mean[0] == b));
  CHECK((both[1].id == 1 && both[1].detection == -1 && both[1].misses == 1));
  CHECK(track.id_of ==
        decltype(track.id_of){{{0, 0}, 2}, {{0, 1}, 1}, {{1, 0}, 1}, {{2, 1}, 2}, {{2, 2}, 1}, {{3, 0}, 2}});

  for (const double wrong : {1.0, sc::missing, 1e9}) CHECK(track({a, b}, wrong).at(1).misses == 1);
  CHECK(track({b}, 4).size() == 2);
  CHECK(track({b}, 5).size() == 1);
  track.tracker.reset();
  track.id_of.clear();
  for (const double now : {0, 1}) CHECK(track({a}, now).empty());
  CHECK(track({a}, 2).at(0).id == 1);
  CHECK(track.id_of.begin()->first == std::pair{0, 0});
}

TEST_CASE("A live track takes a point before one that has long been lost", "[tracking]") {
  auto track = rig_for<sc::vec2f>(8, sc::brownian<2>{}, {.min_hits = 1, .max_misses = 20});
  track({{3, 0}, {-1, 0}}, 0);
  for (int frame = 1; frame <= 10; ++frame) track({{-1, 0}}, frame);
  const auto tracks = track({{0, 0}}, 11);
  CHECK((tracks.at(0).detection == -1 && tracks.at(1).detection == 0));
}

TEST_CASE("Circles that cross at uneven times keep their identities", "[tracking]") {
  auto track = rig_for<sc::circle>(8, sc::nearly_constant_velocity<2>{.turn = 0.05F, .noise = 0.1F});
  for (const double now : {0.0, 1.0, 1.5, 3.0, 4.0, 4.9, 5.2, 7.0, 12.0})
    track({{{2 * now, now}, 3}, {{2 * now, 10.1 - now}, 3}}, now);
  CHECK(track.id_of.size() == 18);
  for (const auto& [place, id] : track.id_of) CHECK(id == place.second + 1);
}

TEST_CASE("Regions are tracked by their boxes, through a gap", "[tracking]") {
  auto track = rig_for<sc::region>(8, sc::box_motion<2>{}, {.max_misses = 6});
  const auto region_at = [](int frame) {
    return std::vector<sc::region>{{1, {4 * frame, 10}, {4 * frame + 19, 49 + frame}, {}}};
  };
  for (int frame = 0; frame < 24; ++frame)
    track(frame < 16 || frame > 20 ? region_at(frame) : std::vector<sc::region>{}, frame);
  const auto tracks = track(region_at(24), 24);
  REQUIRE((tracks.size() == 1 && tracks[0].id == 1));
  CHECK(norm(tracks[0].estimate.mean[0].size - sc::vec2f{20, 64}) < 0.5);
  CHECK(norm(tracks[0].estimate.mean[1].centre - sc::vec2f{4, 0.5}) < 0.1);
}

TEST_CASE("Thousands of points that diffuse and blink are linked as they truly went", "[tracking]") {
  constexpr int count = 6000;
  auto track = rig_for<sc::vec2f>(2 * count, sc::brownian<2>{.step = 0.6F}, {.min_hits = 2, .max_early_misses = 3});
  examples::wanderers crowd{count, 1};
  std::vector<std::vector<int>> objects;
  for (int frame = 0; frame < 6; ++frame) {
    const auto seen = crowd.next();
    objects.push_back(seen.objects);
    track(seen.points, frame);
  }
  std::map<int, int> latest;
  sc::vec2 links{};
  for (const auto& [place, id] : track.id_of) {
    const int object = objects[static_cast<std::size_t>(place.first)][static_cast<std::size_t>(place.second)];
    if (latest.contains(id)) links = links + sc::vec2{latest[id] == object ? 1.0 : 0.0, 1};
    latest[id] = object;
  }
  CHECK(links.y > 0.99 * count * (6 * 0.95 - 1));
  CHECK(links.x > 0.99 * links.y);
}

TEST_CASE("A tracker reports what it has no room for, and goes on", "[tracking]") {
  auto track = rig_for<sc::vec2f>(4, sc::brownian<2>{}, {.min_hits = 1});
  const std::vector<sc::vec2f> five{{0, 0}, {20, 0}, {40, 0}, {60, 0}, {80, 0}};
  CHECK_THROWS_AS(track(five, 0), sc::capacity_error);
  CHECK_THROWS_AS(track({five[4]}, 1), sc::capacity_error);
  CHECK(track({five[1]}, 2).size() == 4);
  CHECK_THROWS_WITH(rig_for<sc::vec2f>(4, sc::brownian<2>{.step = 0}), mentions("step"));
  CHECK_THROWS_WITH(rig_for<sc::vec2f>(4, sc::brownian<2>{}, {.min_hits = 0}), mentions("min_hits"));
}
