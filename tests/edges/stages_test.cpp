#include "saccade/edges.hpp"
#include "saccade/stencil.hpp"
#include "support/applied.hpp"
#include "support/images.hpp"

namespace {

/// Bilinear, with zeros outside.
double sample(const sc::image<double>& image, sc::vec2 place) {
  double sum = 0;
  for (int k = 0; k < 4; ++k) {
    const int x = static_cast<int>(std::floor(place.x)) + k % 2;
    const int y = static_cast<int>(std::floor(place.y)) + k / 2;
    if (image.extent().contains(x, y)) sum += (1 - std::abs(place.x - x)) * (1 - std::abs(place.y - y)) * image(x, y);
  }
  return sum;
}

}  // namespace

TEST_CASE("interpolating suppression keeps the maxima along the gradient itself", "[edges]") {
  const test_backend backend;
  const auto frame = sc::upload(backend, random_image({150, 70}, GENERATE(1U, 2U)));
  const auto kept = applied(backend, sc::fuse(sc::sobel{}, sc::suppress_interpolated{}), frame).to_host();
  const auto gradients = applied(backend, sc::sobel{}, frame).to_host();
  const auto lengths =
      draw<double>(frame.extent(), [&](int x, int y) { return std::hypot(gradients(x, y).x, gradients(x, y).y); });
  const auto expected = draw<double>(frame.extent(), [&](int x, int y) -> double {
    if (lengths(x, y) == 0) return 0;
    const sc::vec2 here{1.0 * x, 1.0 * y};
    const sc::vec2 slope{1.0 * gradients(x, y).x, 1.0 * gradients(x, y).y};
    const sc::vec2 step = slope / std::max(std::abs(slope.x), std::abs(slope.y));
    const double lead = lengths(x, y) - std::max(sample(lengths, here + step), sample(lengths, here - step));
    if (std::abs(lead) < 1e-3) return kept(x, y);  // A tie.
    return lead > 0 ? lengths(x, y) : 0;
  });
  CHECK(count_set(as_type<std::uint8_t>(kept, 0.1)) > 1000);
  CHECK(differences(kept, expected, 1e-3) == 0);
}

TEST_CASE("a zero crossing lies on the pixel nearer to zero", "[edges]") {
  const test_backend backend;
  const std::vector<float> values{5, 1, -3, -4, -2, 2, 6, 0, -2, 0, -1, 0, 0};
  const std::vector<float> steps{0, 4, 0, 0, 4, 0, 0, 4, 0, 0, 0, 0, 0};
  const sc::extent size = GENERATE(sc::extent{13, 1}, sc::extent{1, 13});
  const auto crossings =
      applied(backend, sc::zero_crossings{}, sc::upload(backend, sc::host_view(values.data(), size)));
  CHECK(differences(crossings.to_host(), sc::host_view(steps.data(), size)) == 0);
}

TEST_CASE("the zero crossings of a disc's Laplacian trace its rim", "[edges]") {
  const test_backend backend;
  const sc::vec2 centre{50.3, 48.8};
  auto frame = sc::upload(backend, disc_image({100, 100}, centre, 30));
  sc::edge_tracer trace{backend, frame.shape()};
  const auto chain = sc::fuse(sc::laplacian_of_gaussian<4>{1.0}, sc::zero_crossings{}, sc::double_threshold{2, 10});
  run(backend, [&] { trace(chain, frame, frame); });
  const auto edges = frame.to_host();
  const auto near_rim = draw(frame.extent(), [&](int x, int y) {
    return std::abs(norm(sc::vec2{1.0 * x, 1.0 * y} - centre) - 30) < 0.7 ? edges(x, y) : 0;
  });
  CHECK(count_set(edges) >= 4 * std::sqrt(2) * 30 - 2);  // An 8-connected ring.
  CHECK(differences(edges, near_rim) == 0);
}

TEST_CASE("quantiles of float magnitudes are exact, and leave NaN out", "[edges]") {
  const test_backend backend;
  // The numbers 0 to 1000, shuffled, and a row of NaN.
  const auto values =
      draw<float>({143, 8}, [](int x, int y) { return y == 7 ? sc::missing : (143 * y + x) * 500 % 1001 / 7.0; });
  const auto frame = sc::upload(backend, values);
  sc::quantile_thresholds choose{backend, {0.25, 0.9}};
  run(backend, [&] { choose(sc::convert<float>{}, frame); });
  CHECK(choose.thresholds().to_host()[0].low == static_cast<float>(250 / 7.0));
  CHECK(choose.thresholds().to_host()[0].high == static_cast<float>(900 / 7.0));
  CHECK_THROWS_WITH(sc::quantile_thresholds(backend, {0.9, 0.8}), mentions("high quantile is 0.8"));
}
