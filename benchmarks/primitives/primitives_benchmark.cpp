// The suite's primitives and fits. Their peers are the standard library on one thread, and CUB on the GPU.
#include "saccade/fit.hpp"
#include "saccade/primitives.hpp"
#include "support/suite.hpp"

#ifdef __CUDACC__
#include "primitives/against_cub.cuh"
#endif

namespace {

std::vector<float> normal_values(int count) {
  std::vector<float> values(static_cast<std::size_t>(count));
  sc::random_sequence random{1, 0, 0};
  for (float& value : values) value = random.normal_pair().x;
  return values;
}

template <class T>
auto as_list(const auto& backend, const std::vector<T>& entries) {
  auto stored = sc::make_list<T>(backend, static_cast<int>(entries.size()));
  stored.upload(entries);
  return stored;
}

struct is_positive {
  SACCADE_HOST_DEVICE bool operator()(float value) const { return value > 0; }
};

/// Registers work(values, output) of the standard library.
void add_standard(const workload& job, auto work) {
  const auto body = [work](const trial<sc::cpu_backend>& run) {
    const std::vector<float> values = normal_values(run.size);
    std::vector<float> output(values.size());
    run.time([&] {
      work(values, output);
      benchmark::DoNotOptimize(output.data());
    });
  };
  add_to_suite(job, body, "std");
}

void add_lists() {
  const auto on_floats = [](const std::string& primitive) { return workload{primitive, "floats", 100'000}; };
  add_to_suite(on_floats("compactor"), [](const auto& run) {
    const std::vector<float> values = normal_values(run.size);
    const auto source = as_list(run.backend, values);
    auto kept = sc::make_list<float>(run.backend, run.size);
    sc::compactor compact{run.backend};
    run.time([&] { compact(source, is_positive{}, kept); }, 6);
    run.check(kept.to_host().found == std::ranges::count_if(values, is_positive{}));
  });
  add_standard(on_floats("compactor"),
               [](const auto& values, auto& kept) { std::ranges::copy_if(values, kept.begin(), is_positive{}); });
#ifdef __CUDACC__
  add_to_suite(
      on_floats("compactor"),
      [](const trial<sc::cuda_backend>& run) { time_cub_selection(run, normal_values(run.size), is_positive{}); },
      "CUB");
#endif

  add_to_suite(on_floats("list_sorter"), [](const auto& run) {
    const auto source = as_list(run.backend, normal_values(run.size));
    auto sorted = sc::make_list<float>(run.backend, run.size);
    sc::list_sorter sort{run.backend, run.size};
    run.time([&] { sort(source, sc::own_value{}, sorted); }, 8);
    run.check(std::ranges::is_sorted(sorted.to_host()) && sorted.to_host().at(0) < -3);
  });
  add_standard(on_floats("list_sorter"), [](const auto& values, auto& sorted) { std::ranges::sort(sorted = values); });

  add_to_suite(on_floats("best_k"), [](const auto& run) {
    const std::vector<float> values = normal_values(run.size);
    const auto source = as_list(run.backend, values);
    auto best = sc::make_list<float>(run.backend, 64);
    sc::best_k choose{run.backend};
    run.time([&] { choose(source, sc::own_value{}, best); }, 4);
    const float last = best.to_host().at(63);
    run.check(std::ranges::count_if(values, [&](float value) { return value >= last; }) == 64);
  });
  add_standard(on_floats("best_k"), [](const auto& values, auto& best) {
    std::partial_sort_copy(values.begin(), values.end(), best.begin(), best.begin() + 64, std::greater{});
  });

  add_to_suite(on_floats("quantile_finder"), [](const auto& run) {
    const std::vector<float> values = normal_values(run.size);
    const auto source = as_list(run.backend, values);
    auto median = sc::make_result<float>(run.backend);
    sc::quantile_finder find{run.backend, {0.5}};
    run.time([&] { find(source, median); }, 4);
    run.check(median.to_host() == sc::quantile({values.begin(), values.end()}, 0.5));
  });
  add_standard(on_floats("quantile_finder"), [](const auto& values, auto& copy) {
    copy = values;
    std::ranges::nth_element(copy, copy.begin() + std::ssize(copy) / 2);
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

/// A team takes so many values.
constexpr int group = 1000;

struct clip_groups {
  static constexpr int team_size = 256;
  static constexpr bool vectorised = true;
  using scratch = sc::array<int, group>;

  const float* values;
  float* spreads;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& keys) const {
    const auto found = sc::clipped_statistics(team, group, [&](int k) { return values[index * group + k]; }, keys);
    if (team.leads()) spreads[index] = found.spread;
  }
};

/// The values are the noise on a line whose slope is 30.
struct fit_groups {
  static constexpr int team_size = 128;

  const float* values;
  float* slopes;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const auto equation_at = [&](int k) {
      const float x = static_cast<float>(2 * k - group) / group;
      return sc::linear_equation<2>{{{{1, x}}}, 30 * x + values[index * group + k]};
    };
    const auto line = sc::robust_fit<2>(team, group, equation_at, sc::huber_loss{1.345F});
    if (team.leads()) slopes[index] = static_cast<float>(line.x[1]);
  }
};

template <class Task>
void add_groups(const std::string& primitive, float expected) {
  add_to_suite({primitive, "floats", 100'000}, [=](const auto& run) {
    const auto values = sc::upload(run.backend, normal_values(run.size));
    auto answers = sc::make_buffer<float>(run.backend, run.size / group);
    run.time([&] { run.backend.for_each_team(run.size / group, Task{values.data(), answers.data()}); }, 4);
    run.check(std::abs(answers.to_host().back() / expected - 1) < 0.1F);
  });
}

void add_benchmarks() {
  add_lists();
  add_to_suite({"peak_finder", "pixels", 100'000}, [](const auto& run) {
    const std::vector<float> values = normal_values(static_cast<int>(run.square().area()));
    const auto heights = sc::upload(run.backend, sc::host_view(values.data(), run.square()));
    auto peaks = sc::make_list<sc::peak>(run.backend, run.size / 100);
    sc::peak_finder find{run.backend, run.square(), 2};
    run.time([&] { find(heights, 3, peaks); }, 4);
    run.check(std::abs(peaks.to_host().found / (0.00135 * run.size) - 1) < 0.25);
  });
  // The grid is built, and each point counts its neighbours, of which it has π besides itself.
  add_to_suite({"neighbour_grid", "points", 10'000}, []<class Backend>(const trial<Backend>& run) {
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
