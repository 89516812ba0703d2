#include "saccade/tracking.hpp"
#include "support/backend.hpp"
#include "support/exact_assignment.hpp"

namespace {

/// Each row's column. It checks that the two results agree.
template <class Entry>
std::vector<int> assigned(const std::vector<Entry>& rows, const std::vector<Entry>& columns, const auto& cost,
                          const sc::assignment_options& options = {}) {
  const test_backend backend;
  const auto capacity = static_cast<int>(std::max(rows.size(), columns.size())) + 1;
  auto lists = sc::make_list<Entry>(backend, capacity, 2);
  lists.upload(rows, 0);
  lists.upload(columns, 1);
  sc::assignment assign{backend, capacity, capacity, options};
  auto of_rows = sc::make_buffer<int>(backend, capacity);
  auto of_columns = sc::make_buffer<int>(backend, capacity);
  run(backend, [&] { assign(lists.view().lists(0), lists.view().lists(1), cost, of_rows, of_columns); });
  std::vector<int> chosen = of_rows.to_host(0, std::ssize(rows));
  std::vector<int> inverse(columns.size(), -1);
  for (int row = 0; const int column : chosen) {
    if (column >= 0) inverse.at(static_cast<std::size_t>(column)) = row;
    ++row;
  }
  CHECK(inverse == of_columns.to_host(0, std::ssize(columns)));
  CHECK(std::ssize(inverse) - std::ranges::count(inverse, -1) == std::ssize(chosen) - std::ranges::count(chosen, -1));
  return chosen;
}

double total_of(const auto& chosen, std::size_t rows, const auto& cost, double unassigned) {
  double total = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const int column = chosen.begin()[static_cast<std::ptrdiff_t>(row)];
    total += column < 0 ? unassigned : cost(row, static_cast<std::size_t>(column));
  }
  return total;
}

template <class Entry>
void check_optimal(const std::vector<Entry>& rows, const std::vector<Entry>& columns, const auto& cost) {
  const auto of_pair = [&](std::size_t row, std::size_t column) { return double{cost(rows[row], columns[column])}; };
  const std::vector<int> chosen = assigned(rows, columns, cost);
  CHECK(total_of(chosen, rows.size(), of_pair, cost.unassigned()) ==
        Approx(least_total_cost(rows.size(), columns.size(), of_pair, cost.unassigned())).epsilon(1e-7).margin(1e-5));
  CHECK(chosen == assigned(rows, columns, cost));
}

/// On whole numbers there are many ties.
std::vector<sc::vec2f> scattered_points(int count, double side, bool are_whole, sc::random_sequence& random) {
  std::vector<sc::vec2f> points(static_cast<std::size_t>(count));
  for (sc::vec2f& point : points) {
    point = sc::vec2{random.uniform(-side / 2, side / 2), random.uniform(0, side)}.as<float>();
    if (are_whole) point = {std::floor(point.x), std::floor(point.y)};
  }
  return points;
}

/// It has nothing to do with distance, may be negative, and forbids some pairs. Each row has its own reach.
struct scrambled_cost {
  SACCADE_HOST_DEVICE static sc::search_ball<2> gate(sc::vec2f row) { return {row, 2 + sc::square(row.x) / 4}; }
  SACCADE_HOST_DEVICE static sc::vec2f place(sc::vec2f column) { return column; }
  SACCADE_HOST_DEVICE static float unassigned() { return 5; }
  SACCADE_HOST_DEVICE float operator()(sc::vec2f row, sc::vec2f column) const {
    const int mixed = static_cast<int>(977 + 7 * row.x * column.y + 13 * row.y + 5 * column.x * row.y) * 31 % 13;
    const bool is_allowed = norm(row - column) < gate(row).reach - 0.01F && mixed != 3;
    return is_allowed ? static_cast<float>(mixed - 4) : static_cast<float>(sc::missing);
  }
};

struct squared_gap {
  const sc::vec2f* rows;
  const sc::vec2f* columns;

  SACCADE_HOST_DEVICE float operator()(auto row, auto column) const {
    return sc::distance_cost{1}(rows[row], columns[column]);
  }
};

}  // namespace

TEST_CASE("An assignment's cost equals an exact solver's, with ties and in crowds", "[tracking]") {
  for (std::uint64_t seed = 0; seed < 48; ++seed) {
    CAPTURE(seed);
    sc::random_sequence random{seed, 0, 0};
    const double side = std::pow(2.0, random.uniform(0, 5.5));
    const auto rows = scattered_points(random.below(45), side, seed % 2 == 0, random);
    const auto columns = scattered_points(random.below(45), side, seed % 2 == 0, random);
    check_optimal(rows, columns, sc::distance_cost{random.uniform(1, 9)});
    if (seed % 2 == 0) check_optimal(rows, columns, scrambled_cost{});

    const auto boxes_at = [&](const std::vector<sc::vec2f>& centres) {
      std::vector<sc::bounding_box<2>> boxes(centres.size());
      std::ranges::transform(centres, boxes.begin(), [&](sc::vec2f centre) {
        return sc::bounding_box<2>{centre, sc::vec2{std::exp(random.uniform(0, 3)), random.uniform(3, 9)}.as<float>()};
      });
      return boxes;
    };
    check_optimal(boxes_at(rows), boxes_at(columns), sc::overlap_cost{random.uniform(0.05, 0.6)});

    const squared_gap squared{rows.data(), columns.data()};
    const auto few =
        sc::assign_few<45, 45>(static_cast<int>(rows.size()), static_cast<int>(columns.size()), squared, 30);
    CHECK(total_of(few, rows.size(), squared, 30) ==
          Approx(least_total_cost(rows.size(), columns.size(), squared, 30)).epsilon(1e-7));
  }
}

TEST_CASE("A group that is too large for a warp is assigned exactly", "[tracking][long]") {
  sc::random_sequence random{3, 0, 0};
  const bool are_whole = GENERATE(false, true);
  const auto rows = scattered_points(150, 20, are_whole, random);
  check_optimal(rows, scattered_points(160, 20, are_whole, random), sc::distance_cost{GENERATE(4.0, 100.0)});
}

TEST_CASE("On a line, where every point is in every gate, the order is kept", "[tracking][long]") {
  constexpr std::size_t count = 1000;
  sc::random_sequence random{4, 0, 0};
  std::array<std::vector<sc::vec3f>, 2> sides;
  for (auto& side : sides) {
    for (std::size_t k = 0; k < count; ++k)
      side.push_back({static_cast<float>(2 * k) + static_cast<float>(random.below(2)), 0, 7});
  }
  for (sc::vec3f& point : sides[1]) point.x += 5;
  std::ranges::reverse(sides[1]);
  const std::vector<int> chosen = assigned(sides[0], sides[1], sc::distance_cost{1e4});
  CHECK(std::ranges::is_sorted(chosen, std::greater{}));
  CHECK(chosen.back() == 0);
}

TEMPLATE_TEST_CASE("A chain that is just too long for a warp keeps its order, among lone points", "[tracking]",
                   sc::vec2f, sc::vec3f) {
  constexpr std::size_t chained = 140;
  std::vector<TestType> rows(1000);
  std::vector<TestType> columns(rows.size());
  std::vector<int> in_order(rows.size());
  for (std::size_t k = 0; k < rows.size(); ++k) {
    rows[k].x = static_cast<float>(k < chained ? k : 10 * k);
    columns[k].x = rows[k].x + 0.6F;  // Each row of the chain is nearer to the column before its own.
    in_order[k] = static_cast<int>(k);
  }
  CHECK(assigned(rows, columns, sc::distance_cost{8}) == in_order);
}

TEST_CASE("An assignment passes over what is not finite, and refuses a crowd beyond its bound", "[tracking]") {
  const auto none = static_cast<float>(sc::missing);
  const std::vector<sc::vec2f> points{{none, 0}, {1, 1}, {static_cast<float>(sc::infinity), 3}, {3e38F, 3e38F}};
  CHECK(assigned(points, points, sc::distance_cost{2}) == std::vector{-1, 1, -1, 3});
  CHECK(assigned<sc::vec2f>({{0, 0}}, {{3, 4}}, sc::distance_cost{5}) == std::vector{0});
  const std::vector<sc::vec2f> heap(100, {5, 5});
  CHECK(std::ranges::count(assigned(heap, heap, sc::distance_cost{2}), -1) == 0);
  CHECK_THROWS_AS(assigned(heap, heap, sc::distance_cost{2}, {.max_crowd = 64}), sc::capacity_error);
  CHECK_THROWS_WITH(assigned(heap, heap, sc::distance_cost{0}), mentions("the greatest distance"));
}
