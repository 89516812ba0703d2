#include "saccade/primitives.hpp"
#include "support/backend.hpp"

namespace {

struct all_statistics {
  sc::level_and_spread plain, median, clipped;
  float upper_quartile;
};

struct measure_all_ways {
  static constexpr int team_size = 128;
  using scratch = sc::array<int, 8000>;

  sc::span<const float, test_space> values;
  all_statistics* answer;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/, scratch& keys) const {
    const auto count = static_cast<int>(values.size());
    const auto value_at = [&](int k) { return values[k]; };
    const all_statistics all{sc::plain_statistics(team, count, value_at), sc::median_statistics(team, count, value_at),
                             sc::clipped_statistics(team, count, value_at, keys),
                             sc::team_quantile(team, count, value_at, 0.75)};
    if (team.leads()) *answer = all;
  }
};

all_statistics statistics_of(const std::vector<float>& values) {
  const test_backend backend;
  const auto stored = sc::upload(backend, values);
  auto answer = sc::make_result<all_statistics>(backend);
  run(backend, [&] { backend.for_each_team(1, measure_all_ways{.values = stored, .answer = answer.data()}); });
  return answer.to_host();
}

template <class Pixel>
std::vector<sc::pixel_index> peaks_by_definition(const sc::image<Pixel>& pixels, int image, int radius, int threshold) {
  std::vector<sc::pixel_index> peaks;
  for (int own = 0; own < pixels.extent().area(); ++own) {
    const sc::pixel_index at{own % pixels.width(), own / pixels.width()};
    bool leads = pixels(at.x, at.y, image) > threshold;
    for (int other = 0; leads && other < pixels.extent().area(); ++other) {
      const sc::pixel_index rival{other % pixels.width(), other / pixels.width()};
      if (std::abs(rival.x - at.x) > radius || std::abs(rival.y - at.y) > radius) continue;
      leads = std::pair{pixels(rival.x, rival.y, image), -other} <= std::pair{pixels(at.x, at.y, image), -own};
    }
    if (leads) peaks.push_back(at);
  }
  return peaks;
}

}  // namespace

TEST_CASE("robust statistics see through outliers, and plain ones do not", "[primitives]") {
  sc::random_sequence random{1, 0, 0};
  std::vector<float> values(8000);
  for (float& value : values) value = static_cast<float>(-40 + 2 * random.normal());
  for (std::size_t k = 0; k < values.size(); k += 50) values[k] = 1000;
  values[1] = static_cast<float>(sc::missing);
  values[2] = static_cast<float>(sc::infinity);
  const all_statistics found = statistics_of(values);
  for (const sc::level_and_spread robust : {found.median, found.clipped}) {
    CHECK(robust.level == Approx(-40).margin(0.12));
    CHECK(robust.spread == Approx(2).margin(0.1));
  }
  CHECK(found.plain.level == Approx(-40 + 1040 / 50.0).margin(0.1));
  CHECK(found.plain.spread == Approx(1040 * std::sqrt(0.02 * 0.98)).epsilon(0.01));
  std::erase_if(values, [](float value) { return !std::isfinite(value); });
  std::ranges::sort(values);
  CHECK(found.upper_quartile == values[5998]);

  const all_statistics of_none = statistics_of({static_cast<float>(sc::missing)});
  for (const sc::level_and_spread each : {of_none.plain, of_none.median, of_none.clipped})
    CHECK((std::isnan(each.level) && each.spread == 0));
}

TEST_CASE("a spread keeps its digits far from zero, and differences of unsigned heights do not wrap", "[primitives]") {
  std::vector<float> values(7000, 0x1p30F);
  for (std::size_t k = 0; k < values.size(); k += 1000) values[k] += 128;
  CHECK(statistics_of(values).plain.spread == Approx(128 * std::sqrt(0.001 * 0.999)).epsilon(1e-4));
  CHECK(sc::peak_offset(6U, 9U, 0U) == -0.25F);
  CHECK(sc::peak_offset(INT32_MIN, INT32_MAX, INT32_MAX) == 0.5F);
}

TEST_CASE("peaks and quantiles of images are those of their definitions", "[primitives]") {
  const sc::extent size = GENERATE(sc::extent{1, 1}, sc::extent{67, 23}, sc::extent{128, 9});
  const int radius = GENERATE(1, 4);
  const test_backend backend;
  sc::random_sequence random{2, 0, 0};
  auto pixels = sc::make_image<std::uint16_t>(sc::cpu_backend{}, size, 2);
  std::generate_n(pixels.data(), 2 * size.area(),
                  [&] { return static_cast<std::uint16_t>(60'000 + random.below(12)); });
  const auto stored = sc::upload(backend, pixels);
  auto peaks = sc::make_list<sc::peak>(backend, 1000, 2);
  auto medians = sc::make_buffer<float>(backend, 2);
  sc::parameter threshold{backend, 60'004.0F};
  sc::peak_finder find{backend, {130, 30}, radius, 2};
  sc::quantile_finder find_median{backend, {0.5}, 2};
  run(backend, [&] {
    find(stored, threshold, peaks);
    find_median(stored, medians);
  });
  for (const int image : {0, 1}) {
    CHECK(std::ranges::equal(peaks.to_host(image), peaks_by_definition(pixels, image, radius, 60'004), {},
                             &sc::peak::pixel));
    std::vector<std::uint16_t> values(&pixels(0, 0, image), &pixels(0, 0, image) + size.area());
    std::ranges::sort(values);
    CHECK(medians.to_host(image, 1)[0] == values[values.size() / 2]);
  }
  CHECK_THROWS_WITH((sc::peak_finder{backend, {0, 0}, 1, 2}(stored, 0, peaks)), mentions("no larger"));
}

TEST_CASE("a paraboloid's peak is placed exactly, even beside NaN", "[primitives]") {
  const test_backend backend;
  auto heights = sc::make_image<float>(sc::cpu_backend{}, {40, 20});
  for (int k = 0; k < 800; ++k) {
    const sc::vec2 offset = sc::pixel_index{k % 40, k / 40}.as<double>() - sc::vec2{33.3, 7.75};
    heights.data()[k] = static_cast<float>(9 - dot(offset, offset));
  }
  heights(34, 9) = static_cast<float>(sc::missing);
  const auto stored = sc::upload(backend, heights);
  auto peaks = sc::make_list<sc::peak>(backend, 4);
  sc::peak_finder find{backend, heights.extent()};
  run(backend, [&] { find(stored, -1e9F, peaks); });
  REQUIRE(peaks.to_host().found == 1);
  CHECK(norm(peaks.to_host()[0].position - sc::vec2f{33.3F, 7.75F}) < 1e-5);
  CHECK(peaks.to_host()[0].height == heights(33, 8));
}
