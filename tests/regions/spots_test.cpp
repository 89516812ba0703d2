#include "saccade/regions.hpp"
#include "support/backend.hpp"
#include "support/images.hpp"

namespace {

template <class Pixel>
std::vector<sc::spot> spots_in(const sc::image<Pixel>& picture, const sc::spot_options& options = {}) {
  const test_backend backend;
  const auto frame = sc::upload(backend, picture);
  sc::spot_finder find{backend, frame.shape(), options};
  auto spots = sc::make_list<sc::spot>(backend, 1000);
  run(backend, [&] { find(frame, spots); });
  return spots.to_host();
}

double bell(sc::vec2 offset, double sigma) { return std::exp(-dot(offset, offset) / (2 * sigma * sigma)); }

}  // namespace

TEST_CASE("Spots are placed within 1.3 times the Cramér-Rao bound, and none is invented", "[regions]") {
  const auto [radius, sigma, has_shot_noise] =
      GENERATE(table<int, double, bool>({{3, 1, false}, {5, 1.5, false}, {5, 2, true}, {9, 3, false}}));
  CAPTURE(radius, sigma);
  const int pitch = 5 * radius;
  const auto centre_of = [&](int column, int row) {
    sc::random_sequence own{1, static_cast<std::uint64_t>(column), static_cast<std::uint64_t>(row)};
    return sc::vec2{(column + 0.5) * pitch + own.uniform(-1, 1), (row + 0.5) * pitch + own.uniform(-1, 1)};
  };
  const auto variance = [shot = has_shot_noise](double light) { return 25 + (shot ? light : 0); };
  sc::random_sequence random{2, 0, 0};
  const auto picture = draw<std::uint16_t>({17 * pitch, 13 * pitch}, [&, width = sigma](int x, int y) {
    const double light = 120 * bell(sc::vec2{1.0 * x, 1.0 * y} - centre_of(x / pitch, y / pitch), width);
    return 1000.5 + 0.3 * x + light + std::sqrt(variance(light)) * random.normal();
  });
  double information = 0;
  for (int k = 0; k < 41 * 41; ++k) {
    const sc::vec2 offset = sc::pixel_index{k % 41, k / 41}.as<double>() - sc::vec2{20.25, 20.25};
    const double light = 120 * bell(offset, sigma);
    information += sc::square(light * offset.x / sigma / sigma) / variance(light);
  }
  const std::vector<sc::spot> spots = spots_in(picture, {.radius = radius});
  REQUIRE(spots.size() == 17 * 13);
  double squares = 0;
  for (const sc::spot& each : spots) {
    const sc::pixel_index cell = each.position.as<int>() / pitch;
    squares += sc::square(norm(each.position.as<double>() - centre_of(cell.x, cell.y)));
  }
  CHECK(std::sqrt(squares / (2 * 17 * 13) * information) < 1.3);
}

TEST_CASE("A spot's mass, size and eccentricity follow its shape, in any type of pixel", "[regions]") {
  const auto light = [](int x, int y) {
    const sc::vec2 pixel{1.0 * x, 1.0 * y};
    const sc::vec2 slanted = pixel - sc::vec2{70.5, 50};
    return 50 * bell(pixel - sc::vec2{20.3, 15.6}, 1.2) + 100 * bell(pixel - sc::vec2{50.3, 15.6}, 1.2) +
           100 * bell(pixel - sc::vec2{20, 40.5}, 2) +
           100 * bell({slanted.x + slanted.y, (slanted.x - slanted.y) / 2}, 1.6) +
           100 * bell(pixel - sc::vec2{1, 30}, 1.2);
  };
  const auto spots = spots_in(draw<float>({90, 64}, [&](int x, int y) { return 0.5 + light(x, y) / 1000; }));
  REQUIRE(spots.size() == 4);
  CHECK(norm(spots[0].position - sc::vec2f{20.3F, 15.6F}) < 0.02);
  CHECK(spots[1].mass == Approx(2 * spots[0].mass).epsilon(0.001));
  CHECK(spots[1].mass / (0.1 * 2 * sc::pi * 1.44) == Approx(0.65).margin(0.1));  // The box takes the rest.
  CHECK(spots[2].size > 1.15 * spots[1].size);
  CHECK((spots[1].eccentricity < 0.03 && spots[3].eccentricity > 0.25));

  const auto dark = spots_in(draw({90, 64}, [&](int x, int y) { return 200.5 - light(x, y); }), {.dark = true});
  REQUIRE(dark.size() == 4);
  for (std::size_t k = 0; k < 4; ++k) CHECK(norm(dark[k].position - spots[k].position) < 0.03);
  CHECK(spots_in(draw<float>({90, 64}, light), {.min_mass = 500}).size() == 3);
  CHECK(spots_in(draw<float>({90, 64}, light), {.separation = 28}).size() == 3);
  CHECK(spots_in(draw<float>({90, 64}, [&](int x, int y) {
          return x == 22 && y == 14 ? sc::missing : light(x, y);
        })).size() == 3);
}

TEST_CASE("A crystal's spots are all found, and hot pixels, edges and brighter noise make none", "[regions]") {
  sc::random_sequence random{4, 0, 0};
  const auto counted = [&](const auto& light) {
    return spots_in(draw<float>({128, 128},
                                [&](int x, int y) {
                                  return std::round(light(x, y) + std::sqrt(light(x, y)) * random.normal());
                                }))
        .size();
  };
  CHECK(counted([](int x, int y) { return 100 + 1000 * bell({x % 8 - 3.6, y % 8 - 3.6}, 1.5); }) == 14 * 14);
  CHECK(counted([](int x, int y) { return x % 20 == 9 && y % 20 == 9 ? 4000 : 100; }) == 0);
  CHECK(counted([](int x, int y) { return x + y / 3.0 < 70 ? 10 : 500; }) <= 2);
  CHECK(counted([](int x, int y) { return 20 + 2000 * bell({1.0 * x, 1.0 * y}, 50); }) <= 2);
  CHECK(counted([](int x, int y) {
          return x == 30 && y == 24 ? sc::infinity : 100 + 900 * bell({x - 24.0, y - 24.0}, 1.5);
        }) == 0);
}

TEST_CASE("Noise, flat images and tiny ones have no spots, and each image of a batch has its own", "[regions]") {
  sc::random_sequence random{3, 0, 0};
  CHECK(spots_in(draw<float>({2100, 60}, [&](int, int) { return 5 + 1e-3 * random.normal(); })).empty());
  CHECK(spots_in(draw<float>({50, 40}, [](int x, int y) { return 1000.1 + 0.37 * x - y; })).empty());
  CHECK(spots_in(draw({1, 3}, [](int, int y) { return y % 2 * 100; })).empty());

  const test_backend backend;
  auto pair = sc::make_image<std::uint8_t>(backend, {40, 30}, 2);
  for (const int k : {0, 1})
    sc::copy(
        backend,
        sc::upload(backend,
                   draw({40, 30}, [&](int x, int y) { return 10.5 + 90 * bell({x - 12.0 - 9 * k, y - 15.0}, 1.5); })),
        pair.view().images(k));
  sc::spot_finder find{backend, sc::shape<std::uint8_t>{{64, 64}, 3}};
  auto spots = sc::make_list<sc::spot>(backend, 4, 2);
  run(backend, [&] { find(pair, spots); });
  for (const int k : {0, 1}) CHECK(spots.to_host(k).at(0).position.x == Approx(12 + 9 * k).margin(0.01));
}
