#include "saccade/edges/edge_points.hpp"

#include "saccade/edges/edge_tracer.hpp"
#include "saccade/stencil/gaussian.hpp"
#include "support/backend.hpp"
#include "support/masks.hpp"

TEST_CASE("edge points lie on a disc's rim, with normals toward its bright centre", "[edges]") {
  const test_backend backend;
  const sc::vec2 centre{70.3, 59.8};
  const double radius = GENERATE(7.0, 20.0, 45.4);
  const double sigma = GENERATE(0.01, 1.0);
  const auto disc = sc::upload(backend, disc_image({140, 120}, centre, radius));
  auto blurred = sc::make_image<std::uint8_t>(backend, disc.extent());
  auto edges = sc::make_mask(backend, disc.extent());
  auto points = sc::make_list<sc::edge_point>(backend, 1000);
  sc::edge_tracer trace{backend, disc.shape()};
  sc::edge_locator locate{backend, disc.shape()};
  run(backend, [&] {
    sc::apply(backend, sc::gaussian<3>{sigma}, disc, blurred);
    trace(sc::fuse(sc::sobel{}, sc::suppress_non_maxima{}, sc::double_threshold{50, 150}), blurred, edges);
    locate(blurred, edges, points);
  });

  const auto rim = points.to_host();
  REQUIRE(rim.found == count_set(edges.to_host()));
  REQUIRE(rim.found > 5 * radius);
  double squares = 0;
  double least_cosine = 1;
  for (const auto& point : rim) {
    const sc::vec2 inward = centre - point.position.as<double>();
    squares += sc::square(norm(inward) - radius);
    least_cosine = std::min(least_cosine, dot(normalised(inward), point.normal.as<double>()));
  }
  CHECK(std::sqrt(squares / rim.found) < 0.04);
  CHECK(least_cosine > (radius < 10 ? 0.99 : 0.997));
}

TEST_CASE("edges are traced only within a mask", "[edges]") {
  const test_backend backend;
  const auto step = sc::upload(backend, draw({100, 20}, [](int x, int) { return x >= 70 ? 100 : 0; }));
  const auto top = upload_mask(backend, draw({100, 20}, [](int, int y) { return y < 6; }));
  auto edges = sc::make_mask(backend, step.extent());
  sc::edge_tracer trace{backend, step.shape()};
  const auto chain = sc::fuse(sc::sobel{}, sc::suppress_non_maxima{}, sc::double_threshold{50, 150});
  run(backend, [&] { trace(chain, step, edges, top); });
  CHECK(differences(edges.to_host(), draw({100, 20}, [](int x, int y) { return x == 69 && y < 6 ? 255 : 0; })) == 0);
  CHECK_THROWS_WITH(trace(chain, step, edges, sc::make_mask(backend, {100, 19})), mentions("100x19"));
}

TEST_CASE("edge points come in raster order, and a full list counts them all", "[edges]") {
  const test_backend backend;
  const auto dots = draw({1000, 300}, [](int x, int y) { return (x + 7 * y) % 11 == 0; });
  const auto flat = sc::make_image<std::uint8_t>(backend, dots.extent());
  const auto mask = upload_mask(backend, dots);
  auto points = sc::make_list<sc::edge_point>(backend, 20000);
  sc::edge_locator locate{backend, flat.shape()};
  run(backend, [&] { locate(flat, mask, points); });

  std::vector<sc::vec2f> expected;
  for (int k = 0; k < 300000; ++k) {
    if (dots.data()[k] != 0) expected.push_back(sc::pixel_index{k % 1000, k / 1000}.as<float>());
  }
  const auto listed = points.to_host();
  CHECK(listed.found == std::ssize(expected));
  expected.resize(20000);
  CHECK(std::ranges::equal(listed, expected, {}, &sc::edge_point::position));
}
