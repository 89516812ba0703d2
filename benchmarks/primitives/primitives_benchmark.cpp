// The suite's primitives and fits.
#include <numeric>

#include "primitives/groups.hpp"
#include "primitives/lists.hpp"

namespace {

/// Whole numbers from 0 to `limit` - 1.
std::vector<int> random_ints(int count, int limit) {
  std::vector<int> values(static_cast<std::size_t>(count));
  sc::random_sequence random{1, 0, 0};
  for (int& value : values) value = random.below(limit);
  return values;
}

struct running_sums {
  const int* amounts;
  int* sums;
  int count;

  SACCADE_HOST_DEVICE int size() const { return count; }
  SACCADE_HOST_DEVICE int amount(int item) const { return amounts[item]; }
  SACCADE_HOST_DEVICE void place(int item, int before) const { sums[item] = before; }
  SACCADE_HOST_DEVICE void finish(int total) const { sums[count] = total; }
};

void add_scanner() {
  const workload work{"scanner", "ints", 100'000};
  const auto are_sums = [](const std::vector<int>& amounts, std::vector<int> sums) {
    std::adjacent_difference(sums.begin(), sums.end(), sums.begin());
    return sums[0] == 0 && std::ranges::equal(amounts, std::span{sums}.subspan(1));
  };
  add_trials(work, [=]<class Backend>(const trial<Backend>& run) {
    const auto amounts = sc::upload(run.backend, random_ints(run.size, 100));
    auto sums = sc::make_buffer<int>(run.backend, run.size + 1);
    sc::scanner<int, Backend> scan{run.backend};
    run.time([&] { scan(run.size, running_sums{amounts.data(), sums.data(), run.size}); }, 8);
    run.check(are_sums(amounts.to_host(), sums.to_host()));
  });
  const auto by_standard = [=](const cpu_trial& run) {
    const std::vector<int> amounts = random_ints(run.size, 100);
    std::vector<int> sums(amounts.size() + 1);
    run.time([&] { std::inclusive_scan(amounts.begin(), amounts.end(), sums.begin() + 1); });
    run.check(are_sums(amounts, sums));
  };
  add_trials(work, by_standard, "std");
}

struct stored_bin {
  const int* bins;

  SACCADE_HOST_DEVICE int operator()(int item) const { return bins[item]; }
};

/// A bin has 100 items.
void add_bin_sorter() {
  add_trials({"bin_sorter", "ints", 100'000}, [](const auto& run) {
    const std::vector<int> bins = random_ints(run.size, run.size / 100);
    const auto stored = sc::upload(run.backend, bins);
    sc::bin_sorter sort{run.backend, run.size, run.size / 100};
    run.time([&] { sort(run.size, stored_bin{stored.data()}); }, 8);
    const std::vector<int> order = sort.order().to_host();
    const auto rank = [&](int item) { return std::pair{bins.at(static_cast<std::size_t>(item)), item}; };
    run.check(std::ranges::adjacent_find(order, std::greater_equal{}, rank) == order.end());
  });
}

template <class Space>
struct count_neighbours {
  sc::neighbour_view<2, Space> grid;
  const sc::vec2f* points;
  int* counts;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const {
    int count = 0;
    grid.for_each_near(points[index], [&](int /*other*/, float /*distance_squared*/) { ++count; });
    counts[index] = count;
  }
};

void add_benchmarks() {
  add_compactor();
  add_list_sorter();
  add_best_k();
  add_quantile_finder();
  add_scanner();
  add_bin_sorter();
  add_trials({"peak_finder", "pixels", 100'000}, [](const auto& run) {
    const std::vector<float> values = normal_values(static_cast<int>(run.extent.area()));
    const auto heights = sc::upload(run.backend, sc::host_view(values.data(), run.extent));
    auto peaks = sc::make_list<sc::peak>(run.backend, run.size / 100);
    sc::peak_finder find{run.backend, run.extent, 2};
    run.time([&] { find(heights, 3, peaks); }, 4);
    run.check(std::abs(peaks.to_host().found / (0.00135 * run.size) - 1) < 0.25);
  });
  // The grid is built, and each point counts its neighbours, of which it has π besides itself.
  add_trials({"neighbour_grid", "points", 10'000}, []<class Backend>(const trial<Backend>& run) {
    sc::random_sequence random{1, 0, 0};
    std::vector<sc::vec2f> places(static_cast<std::size_t>(run.size));
    for (sc::vec2f& place : places)
      place = (std::sqrt(run.size) * sc::vec2{random.uniform(), random.uniform()}).template as<float>();
    const auto points = as_list(run.backend, places);
    auto counts = sc::make_buffer<int>(run.backend, run.size);
    sc::neighbour_grid grid{run.backend, run.size, 1.0};
    const count_neighbours<sc::space_of<Backend>> count{
        .grid = grid.view(), .points = points.view().data(), .counts = counts.data()};
    run.time(
        [&] {
          grid(points);
          run.backend.for_each({run.size}, count);
        },
        12);
    double sum = 0;
    for (const int each : counts.to_host()) sum += each;
    run.check(std::abs(sum / run.size - 1 - sc::pi) < 0.1);
  });
  add_groups<clip_groups>("clipped_statistics", 1);
  add_groups<fit_groups>("robust_fit", 30);
#ifdef __CUDACC__
  if (!sc::cuda_backend::available()) return;
  add_comparisons_with_cub();
  add_benchmark("compactor/a_hundredth_of_its_capacity", [](benchmark::State& state) {
    const sc::cuda_backend gpu;
    auto source = sc::make_list<float>(gpu, 10'000'000);
    auto kept = sc::make_list<float>(gpu, source.capacity());
    source.upload(normal_values(100'000));
    sc::compactor compact{gpu};
    time_throughput(state, gpu, [&] { compact(source, is_positive{}, kept); });
  });
#endif
}

}  // namespace

int main(int argc, char** argv) { return run_benchmarks(argc, argv, add_benchmarks); }
