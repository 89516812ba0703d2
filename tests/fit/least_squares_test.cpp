#include "saccade/fit.hpp"
#include "support/backend.hpp"

namespace {

/// Fits a parabola plainly, by Huber's loss, and from there by Tukey's.
struct fit_parabolas {
  static constexpr int team_size = 64;

  sc::span<const sc::vec2f, test_space> points;
  sc::linear_fit<3>* fits;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const auto count = static_cast<int>(points.size());
    const auto equation_at = [&](int k) {
      return sc::linear_equation<3>{{{{1, points[k].x, sc::square(points[k].x)}}}, points[k].y};
    };
    const auto plain = sc::robust_fit<3>(team, count, equation_at, sc::squared_loss{});
    const auto huber = sc::robust_fit<3>(team, count, equation_at, sc::huber_loss{0.013F});
    const auto tukey = sc::robust_fit<3>(team, count, equation_at, sc::tukey_loss{0.047F}, huber.x);
    if (!team.leads()) return;
    fits[0] = plain;
    fits[1] = huber;
    fits[2] = tukey;
  }
};

std::vector<sc::linear_fit<3>> parabolas_through(const std::vector<sc::vec2f>& points) {
  const test_backend backend;
  const auto stored = sc::upload(backend, points);
  auto fits = sc::make_buffer<sc::linear_fit<3>>(backend, 3);
  run(backend, [&] { backend.for_each_team(1, fit_parabolas{.points = stored, .fits = fits.data()}); });
  return fits.to_host();
}

}  // namespace

TEST_CASE("a robust fit ignores outliers, and a plain one solves the normal equations", "[fit]") {
  const sc::vectorn<double, 3> truth{{{2, -1, 0.5}}};
  sc::random_sequence random{GENERATE(1U, 2U, 3U), 0, 0};
  std::vector<sc::vec2f> points;
  sc::matrix3 left{};
  sc::vec3 right{};
  for (int k = 0; k < 500; ++k) {
    const double x = random.uniform(-2, 2);
    const double y =
        truth[0] + truth[1] * x + truth[2] * x * x + (k % 5 == 0 ? random.uniform(1, 30) : 0.01 * random.normal());
    points.push_back(sc::vec2{x, y}.as<float>());
    left = left + outer(sc::vec3{1, x, x * x}, sc::vec3{1, x, x * x});
    right = right + y * sc::vec3{1, x, x * x};
  }
  points.push_back({0, static_cast<float>(sc::missing)});
  const auto fits = parabolas_through(points);
  CHECK(norm(sc::vec3{fits[0].x[0], fits[0].x[1], fits[0].x[2]} - solve(left, right)) < 1e-4);
  CHECK(norm(fits[0].x - truth) > 1);
  CHECK(norm(fits[1].x - truth) < 0.01);
  CHECK(norm(fits[2].x - truth) < 0.003);
  CHECK(fits[2].status == sc::robust_fit_status::ok);
}

TEST_CASE("a fit says when its equations leave an unknown open", "[fit]") {
  std::vector<sc::vec2f> points;
  for (int k = 0, count = GENERATE(0, 2, 300, 1000000); k < count; ++k)
    points.push_back({k % 2 == 0 ? 0.3F : 1.7F, static_cast<float>(k % 7)});
  for (const sc::linear_fit<3>& fit : parabolas_through(points))
    CHECK((fit.status == sc::robust_fit_status::undetermined && std::isnan(fit.x[0])));
}

namespace {

/// Two fifths of the values lie far from the rest, so that reweighting takes many steps.
struct lopsided_level {
  SACCADE_HOST_DEVICE sc::linear_equation<1> operator()(int k) const {
    return {{{{1}}}, k % 5 < 2 ? 1000.0F : 0.001F * static_cast<float>(k % 7)};
  }
};

}  // namespace

TEST_CASE("a fit says when its steps ran out", "[fit]") {
  const auto after = [](int steps) {
    return sc::robust_fit<1>(sc::solo_team{}, 100, lopsided_level{}, sc::huber_loss{0.01F}, {}, steps);
  };
  CHECK(after(1).status == sc::robust_fit_status::unsettled);
  CHECK(after(200).status == sc::robust_fit_status::ok);
  CHECK(after(200).x[0] == Approx(0.003 + 0.01 * 2 / 3).margin(2e-4));
}

TEST_CASE("each loss's weight is its cost's slope over the residual", "[fit]") {
  const auto check = [](auto loss) {
    CHECK(loss.cost(0.1F) == Approx(0.005).epsilon(0.01));
    for (const float residual : {-7.0F, -1.5F, 0.4F, 1.9F, 2.5F}) {
      const float slope = (loss.cost(residual + 0.01F) - loss.cost(residual - 0.01F)) / 0.02F;
      CHECK(loss.weight(residual) == Approx(slope / residual).margin(1e-3));
    }
  };
  check(sc::squared_loss{});
  check(sc::huber_loss{2});
  check(sc::cauchy_loss{2});
  check(sc::tukey_loss{2});
}

TEST_CASE("small matrices multiply, and both solvers undo a product", "[fit]") {
  sc::matrix<int, 2, 3> small{};
  for (int k = 0; k < 6; ++k) small[k / 3][k % 3] = k + 1;
  const sc::matrix<int, 2> product = small * transposed(small);
  CHECK((product[0][0] == 14 && product[0][1] == 32 && product[1][0] == 32 && product[1][1] == 77));
  CHECK((product + 2 * product.identity() - outer(product[0], product[1]))[1][1] == 77 + 2 - 32 * 77);

  sc::random_sequence random{4, 0, 0};
  sc::matrix<double, 9, 6> tall{};
  for (int k = 0; k < 54; ++k) tall[k / 6][k % 6] = random.normal();
  const sc::matrix<double, 6> gram = transposed(tall) * tall;
  const sc::vectorn<double, 6> x{{{1, -2, 3, -4, 5, -6}}};
  CHECK(norm(solve_positive_definite(gram, gram * x) - x) < 1e-11);
  std::vector columns(gram.begin(), gram.end());
  columns.push_back(gram * x);
  sc::solve_symmetric<6>(sc::solo_team{}, columns.data(), 6, 7);
  CHECK(norm(columns.back() - x) < 1e-11);
}
