#include "saccade/circles/hough.hpp"

#include "support/backend.hpp"
#include "support/images.hpp"

namespace {

constexpr sc::extent hough_size{120, 90};

/// A point for each pixel's length of each rim, and some strays, of which a few lie outside the image.
sc::list<sc::edge_point, test_backend> points_on(const test_backend& backend, const std::vector<sc::circle>& rims) {
  std::vector<sc::edge_point> points{{{static_cast<float>(sc::missing), 0}, {}}, {{1e30F, 5}, {1, 0}}};
  for (const sc::circle& rim : rims) {
    for (int k = 0; k < 2 * sc::pi * rim.radius; ++k) {
      const sc::vec2 outward{std::cos(k / rim.radius), std::sin(k / rim.radius)};
      points.push_back({(rim.centre + rim.radius * outward).as<float>(), outward.as<float>()});
    }
  }
  sc::random_sequence random{1, 0, 0};
  for (int k = 0; k < 100; ++k)
    points.push_back({sc::vec2{random.uniform(-9, 130), random.uniform(-9, 99)}.as<float>(), {0.6F, 0.8F}});
  auto list = sc::make_list<sc::edge_point>(backend, 1000, 2);
  list.upload(points, 1);
  return list;
}

}  // namespace

TEST_CASE("forward voting and inverse checking count the points on each circle", "[circles]") {
  const test_backend backend;
  const auto points = points_on(backend, {{{50, 40}, 21}});
  sc::hough_transform hough{
      backend, hough_size, {.strategy = GENERATE(sc::hough_strategy::forward, sc::hough_strategy::inverse)}};
  const int first = GENERATE(2, 20);
  auto accumulator = sc::make_image<int>(backend, hough_size, 3);
  run(backend, [&] { hough.vote(points, first, accumulator, 1); });
  const auto votes = accumulator.to_host();
  const auto voters = points.to_host(1);
  for (int plane = 0; plane < 3; ++plane) {
    const auto expected = draw<int>(hough_size, [&](int x, int y) {
      return std::ranges::count_if(voters.begin() + 2, voters.end(), [&](const sc::edge_point& point) {
        const sc::pixel_index pixel{static_cast<int>(std::rint(point.position.x)),
                                    static_cast<int>(std::rint(point.position.y))};
        const auto [across, along] = std::minmax({std::abs(pixel.x - x), std::abs(pixel.y - y)});
        return hough_size.contains(pixel.x, pixel.y) &&
               std::abs(std::sqrt(sc::square(first + plane) - sc::square(across)) - along) < 0.5;
      });
    });
    CHECK(differences(votes.view().images(plane), expected) == 0);
  }
}

TEST_CASE("each Hough strategy finds concentric and overlapping circles, whatever its memory", "[circles]") {
  const test_backend backend;
  const std::vector<sc::circle> rims{{{50.3, 44.2}, 35}, {{50.3, 44.2}, 10}, {{85, 50.4}, 24.3}};
  const auto points = points_on(backend, rims);
  const auto strategy =
      GENERATE(sc::hough_strategy::gradient, sc::hough_strategy::forward, sc::hough_strategy::inverse);
  const auto peaks_with = [&](std::int64_t bytes) {
    auto peaks = sc::make_list<sc::circle>(backend, 3, 2);
    sc::hough_transform hough{backend, hough_size, {10, 35, strategy, 0.3, bytes}};
    run(backend, [&] { hough(points, peaks); });
    CHECK(peaks.to_host(0).found == 0);
    return peaks.to_host(1);
  };
  const auto peaks = peaks_with(1 << 30);
  for (const sc::circle& rim : rims) {
    CHECK(std::ranges::count_if(peaks, [&](const sc::circle& peak) {
            return norm(peak.centre - rim.centre) < 0.5 && std::abs(peak.radius - rim.radius) < 0.4;
          }) == 1);
  }
  CHECK(std::ranges::is_sorted(peaks, std::greater{}, &sc::circle::score));
  const auto in_turns = peaks_with(GENERATE(1, 300000));
  CHECK(in_turns.found == peaks.found);
  CHECK(std::ranges::equal(in_turns, peaks, {}, &sc::circle::centre, &sc::circle::centre));
}
