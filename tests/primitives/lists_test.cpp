#include <list>
#include <numeric>

#include "saccade/primitives.hpp"
#include "support/backend.hpp"

namespace {

struct scored_item {
  float score;
  int id;

  bool operator==(const scored_item& other) const { return id == other.id; }
};
using item_lists = std::vector<std::vector<scored_item>>;

template <class T>
void sort_stably(std::vector<T>& items, auto is_less, auto key_of) {
  std::list<T> linked(items.begin(), items.end());
  linked.sort([&](const T& a, const T& b) { return is_less(std::invoke(key_of, a), std::invoke(key_of, b)); });
  items.assign(linked.begin(), linked.end());
}

/// Scores of both signs with many ties, and among them NaN, both infinities and both zeros.
item_lists random_items(const std::vector<int>& sizes) {
  const float special[] = {static_cast<float>(sc::missing), static_cast<float>(sc::infinity),
                           -static_cast<float>(sc::infinity), -0.0F, 0};
  item_lists lists;
  for (const int size : sizes) {
    sc::random_sequence random{static_cast<std::uint64_t>(size), lists.size(), 0};
    auto& items = lists.emplace_back();
    for (int id = 0; id < size; ++id) {
      const int sevenths = random.below(size + 1) - size / 3;
      const float usual = static_cast<float>(sevenths) / 7;
      items.push_back({random.below(200) == 0 ? special[random.below(5)] : usual, id});
    }
  }
  return lists;
}

template <class T>
sc::list<T, test_backend> stored_lists(const test_backend& backend, const std::vector<std::vector<T>>& lists,
                                       int capacity) {
  auto stored = sc::make_list<T>(backend, capacity, static_cast<int>(lists.size()));
  for (int k = 0; k < stored.batch(); ++k) stored.upload(lists[static_cast<std::size_t>(k)], k);
  return stored;
}

/// A batch of lists from empty to full.
struct item_batch {
  test_backend backend;
  int capacity;
  item_lists lists = random_items({capacity, 0, 1, capacity / 3});
  sc::list<scored_item, test_backend> stored = stored_lists(backend, lists, capacity);

  /// Holds that each list of `result` begins as expect(items) does, and counts all of that.
  void check(const sc::list<scored_item, test_backend>& result, auto expect) const {
    for (int k = 0; k < result.batch(); ++k) {
      std::vector<scored_item> expected = expect(lists[static_cast<std::size_t>(k)]);
      CHECK(std::cmp_equal(result.to_host(k).found, expected.size()));
      expected.resize(std::min(expected.size(), static_cast<std::size_t>(result.capacity())));
      CHECK(std::ranges::equal(result.to_host(k), expected));
    }
  }
};

struct score_of_item {
  SACCADE_HOST_DEVICE float operator()(const scored_item& item) const { return item.score; }
};
struct residue_of_item {
  SACCADE_HOST_DEVICE int operator()(const scored_item& item) const { return 5 - item.id % 11; }
};
struct item_is_above {
  float least;
  SACCADE_HOST_DEVICE bool operator()(const scored_item& item) const { return item.score > least; }
};

struct bin_of_index {
  SACCADE_HOST_DEVICE int operator()(int index) const { return index * 37 % 103 - 2; }
};

/// Counts, bounds and appends from every thread.
struct tally_indices {
  std::int64_t* sum;
  int* extremes;
  sc::list_view<int, test_space> multiples;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const {
    sc::atomic_add(*sum, std::int64_t{index} * index);
    sc::atomic_min(extremes[0], 7 - index);
    sc::atomic_max(extremes[1], index);
    // Each gives what was there before, which by now is at least as extreme. A fault spoils the sum.
    if (sc::atomic_min(extremes[0], 8) > 7 - index || sc::atomic_max(extremes[1], -1) < index) sc::atomic_add(*sum, 1);
    if (index % 100 == 0) multiples.append(index);
  }
};

/// Sorts a shuffle of the keys below `count`, and counts those that are then out of place.
template <int Size>
struct sort_shuffled_keys {
  static constexpr int team_size = Size;
  using scratch = sc::team_keys<1024>;
  int count;
  int* misplaced;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/, scratch& keys) const {
    for (const int k : team.share(count)) keys[k] = static_cast<std::uint64_t>((1031 * k + 5) % count);
    keys.sort(team, count);
    team.sync();
    for (const int k : team.share(count)) sc::atomic_add(*misplaced, sc::sort_key::index(keys[k]) == k ? 0 : 1);
  }
};

template <int D>
struct survey_neighbours {
  sc::neighbour_view<D, test_space> grid;
  sc::list_view<const sc::vector_of<float, D>, test_space> points;
  sc::vector3<int>* answers;

  SACCADE_HOST_DEVICE void operator()(int index, int list, int /*z*/) const {
    if (index >= points.size(list)) return;
    const auto centre = points.data(list)[index] + sc::vector_of<float, D>{0.25F, -0.5F};
    sc::vector3<int> answer{0, 0, grid.nearest(centre, list)};
    grid.for_each_near(
        centre, [&](int other, float /*distance_squared*/) { answer = answer + sc::vector3<int>{1, other, 0}; }, list);
    answers[list * points.capacity() + index] = answer;
  }
};

/// Coordinates are multiples of a quarter, so distances are exact and many lie just on the radius.
template <int D>
void check_neighbours(float offset) {
  using point = sc::vector_of<float, D>;
  constexpr int capacity = 700;
  constexpr float radius = 1.25F;
  const test_backend backend;
  sc::random_sequence random{D, 0, 0};
  std::vector<std::vector<point>> lists{std::vector<point>(capacity), std::vector<point>(300)};
  for (auto& points : lists) {
    for (point& each : points) {
      for (int axis = 0; axis < D; ++axis) each[axis] = offset + static_cast<float>(random.below(200 / D) - 30) / 4;
    }
    points[3].x = static_cast<float>(sc::missing);
    points[4].y = 1e30F;
  }
  const auto stored = stored_lists(backend, lists, capacity);
  auto answers = sc::make_buffer<sc::vector3<int>>(backend, 2 * capacity);
  sc::neighbour_grid<test_backend, D> grid{backend, capacity + 9, radius, 2};
  run(backend, [&] {
    grid(stored);
    backend.for_each({capacity, 2},
                     survey_neighbours<D>{.grid = grid.view(), .points = stored, .answers = answers.data()});
  });
  const auto found = answers.to_host();
  int wrong = 0;
  int pairs = 0;
  for (std::size_t list = 0; list < 2; ++list) {
    for (std::size_t index = 0; index < lists[list].size(); ++index) {
      sc::vector3<int> expected{0, 0, -1};
      float least = 2 * radius * radius;
      for (int other = 0; const point place : lists[list]) {
        const point apart = place - (lists[list][index] + point{0.25F, -0.5F});
        if (dot(apart, apart) <= radius * radius) {
          expected = {expected.x + 1, expected.y + other, dot(apart, apart) < least ? other : expected.z};
          least = std::min(least, dot(apart, apart));
        }
        ++other;
      }
      pairs += expected.x;
      wrong += found[list * capacity + index] == expected ? 0 : 1;
    }
  }
  CHECK(pairs > 1200);
  CHECK(wrong == 0);
}

}  // namespace

TEST_CASE("compaction keeps what std::erase_if leaves", "[primitives]") {
  const item_batch input{.capacity = GENERATE(5, 3000, 70'001)};
  const float least = GENERATE(-1e30F, 3.0F, 1e30F);
  auto kept = sc::make_list<scored_item>(input.backend, GENERATE(0, 100, 80'000), 4);
  sc::compactor compact{input.backend, 4};
  run(input.backend, [&] { compact(input.stored, item_is_above{least}, kept); });
  input.check(kept, [&](auto items) {
    std::erase_if(items, std::not_fn(item_is_above{least}));
    return items;
  });
  CHECK_THROWS_WITH(compact(kept, item_is_above{}, kept), mentions("another list"));
  CHECK_THROWS_WITH(sc::compactor{input.backend}(input.stored, item_is_above{}, kept), mentions("number of lists"));
}

TEST_CASE("sorting agrees with the stable sort of std::list", "[primitives]") {
  const item_batch input{.capacity = GENERATE(5, 250, 700, 4096, 30'001)};
  auto sorted = sc::make_list<scored_item>(input.backend, GENERATE(3, 40'000), 4);
  sc::list_sorter sort{input.backend, input.capacity};
  run(input.backend, [&] { sort(input.stored, score_of_item{}, sorted); });
  input.check(sorted, [](auto items) {
    sort_stably(items, [](float a, float b) { return std::isnan(b) ? !std::isnan(a) : a < b; }, &scored_item::score);
    return items;
  });
  run(input.backend, [&] { sort(input.stored, residue_of_item{}, sorted); });
  input.check(sorted, [](auto items) {
    sort_stably(items, std::less{}, residue_of_item{});
    return items;
  });
  CHECK_THROWS_WITH((sc::list_sorter{input.backend, 4}(input.stored, score_of_item{}, sorted)), mentions("capacity"));
}

TEST_CASE("a team sorts its keys on both sides of every change of method", "[primitives]") {
  const int count = GENERATE(1, 2, 256, 257, 384, 385, 1024);
  const test_backend backend;
  auto misplaced = sc::upload(backend, std::vector{0});
  run(backend, [&] {
    backend.for_each_team(1, sort_shuffled_keys<128>{count, misplaced.data()});
    backend.for_each_team(1, sort_shuffled_keys<512>{count, misplaced.data()});
    backend.for_each_team(1, sort_shuffled_keys<1024>{count, misplaced.data()});
  });
  CHECK(misplaced.to_host().at(0) == 0);
}

TEST_CASE("the best k are the first of a stable sort", "[primitives]") {
  const item_batch input{.capacity = GENERATE(5, 3000, 70'001)};
  const int wanted = GENERATE(0, 1, 8, 9, sc::max_best_k);
  auto best = sc::make_list<scored_item>(input.backend, wanted, 4);
  sc::best_k choose{input.backend, 4};
  run(input.backend, [&] { choose(input.stored, score_of_item{}, best); });
  input.check(best, [&](auto items) {
    std::erase_if(items, [](scored_item item) { return std::isnan(item.score); });
    sort_stably(items, std::greater{}, &scored_item::score);
    items.resize(std::min(items.size(), static_cast<std::size_t>(wanted)));
    return items;
  });
  auto too_many = sc::make_list<scored_item>(input.backend, sc::max_best_k + 1, 4);
  CHECK_THROWS_WITH(choose(input.stored, score_of_item{}, too_many), mentions("256"));
}

TEST_CASE("quantiles of lists are those of the sorted scores", "[primitives]") {
  const item_batch input{.capacity = GENERATE(6, 70'001)};
  const std::vector shares{0.0, 0.16, 0.5, 0.999, 1.0};
  auto quantiles = sc::make_buffer<float>(input.backend, 4 * std::ssize(shares));
  sc::quantile_finder find{input.backend, shares, 4};
  for (int call = 0; call < 2; ++call) run(input.backend, [&] { find(input.stored, score_of_item{}, quantiles); });
  const std::vector<float> found = quantiles.to_host();
  for (std::size_t k = 0; k < found.size(); ++k) {
    std::vector<double> scores;
    for (const scored_item item : input.lists[k / shares.size()]) scores.push_back(item.score);
    const double share = shares[k % shares.size()];
    const double on_host = sc::quantile(scores, share);
    std::erase_if(scores, [](double score) { return std::isnan(score); });
    std::ranges::sort(scores);
    if (scores.empty()) {
      CHECK((std::isnan(found[k]) && std::isnan(on_host)));
      continue;
    }
    CHECK(found[k] == scores[static_cast<std::size_t>(std::lround(share * static_cast<double>(scores.size() - 1)))]);
    CHECK(found[k] == on_host);
  }
  CHECK_THROWS_WITH((sc::quantile_finder{input.backend, {50}}), mentions("between 0 and 1"));
}

TEST_CASE("bins keep their items in order, and what is in none comes last", "[primitives]") {
  constexpr int count = 20'000;
  constexpr int bins = 99;
  const test_backend backend;
  sc::bin_sorter sort{backend, count + 5, bins};
  run(backend, [&] { sort(count, bin_of_index{}); });
  const auto bin = [](int index) {
    return bin_of_index{}(index) < 0 ? bins : std::min(bin_of_index{}(index), int{bins});
  };
  std::vector<int> expected(count);
  std::iota(expected.begin(), expected.end(), 0);
  sort_stably(expected, std::less{}, bin);
  CHECK(sort.order().to_host(0, count) == expected);
  for (const int k : {0, 1, 50, bins}) {
    CHECK(sort.starts().to_host(k, 1)[0] == std::ranges::lower_bound(expected, k, {}, bin) - expected.begin());
  }
}

TEST_CASE("a neighbour grid finds what a search of all pairs does", "[primitives]") {
  const float offset = GENERATE(0.0F, -100'000.0F);
  check_neighbours<2>(offset);
  check_neighbours<3>(offset);
  CHECK_THROWS_WITH((sc::neighbour_grid{test_backend{}, 10, 0.0}), mentions("radius"));
}

TEST_CASE("atomic operations lose no thread's part", "[primitives]") {
  constexpr std::int64_t count = 100'000;
  const test_backend backend;
  auto sum = sc::make_result<std::int64_t>(backend);
  auto extremes = sc::make_buffer<int>(backend, 2);
  auto multiples = sc::make_list<int>(backend, 600);
  sc::fill(backend, sum, 12345);
  multiples.upload({1, 2, 3});
  run(backend, [&] {
    sc::fill(backend, sum, 0);
    sc::clear(backend, multiples);
    backend.for_each({count}, tally_indices{.sum = sum.data(), .extremes = extremes.data(), .multiples = multiples});
  });
  CHECK(sum.to_host() == (count - 1) * count * (2 * count - 1) / 6);
  CHECK(extremes.to_host() == std::vector<int>{8 - count, count - 1});
  auto found = multiples.to_host();
  CHECK(found.found == 1000);
  std::ranges::sort(found);
  CHECK(std::ranges::adjacent_find(found) == found.end());
  CHECK(std::ranges::count_if(found, [](int index) { return index % 100 == 0; }) == 600);
}
