// Checked runs on each backend. Those of the suite cover every primitive, at sizes a factor of ten apart. They are
// named suite/PRIMITIVE/UNIT/SIZE/BACKEND/WHO, and report.py makes a table and a chart of them.
#pragma once

#include "support/metered_memory.hpp"
#include "support/timing.hpp"

/// The sizes at which something is timed, each with the start of its benchmarks' names.
struct workload {
  struct step {
    std::string name;
    int size;
    sc::extent extent;
  };
  std::vector<step> steps;

  /// In the suite: three sizes, from `least` up. Images are square with an odd side, so that few rows are aligned.
  workload(const std::string& primitive, const std::string& unit, int least) {
    const std::string stem = "suite/" + primitive + "/" + unit + "/";
    for (const int size : {least, 10 * least, 100 * least}) {
      const int side = static_cast<int>(std::sqrt(size)) | 1;
      steps.push_back({stem + std::to_string(size), size, {side, side}});
    }
  }

  /// Outside the suite: one size of image.
  workload(const std::string& name, sc::extent extent) : steps{{name, static_cast<int>(extent.area()), extent}} {}
};

inline workload on_pixels(const std::string& primitive) { return {primitive, "pixels", 100'000}; }

/// Outside the suite, as NAME/WIDTHxHEIGHT.
inline workload at_size(const std::string& name, sc::extent extent) {
  return {name + "/" + std::to_string(extent.width) + "x" + std::to_string(extent.height), extent};
}

/// One run of a primitive.
template <class Backend>
struct trial {
  benchmark::State& state;
  Backend backend;
  int size;
  sc::extent extent{};  ///< Of an image of about `size` pixels.

  /// `least_bytes` is what the work cannot help reading and writing, for each unit of its size.
  void time(auto&& work, double least_bytes = 0) const {
    work();
    backend.synchronize();
    const double once = seconds_for([&] {
      work();
      backend.synchronize();
    });
    time_throughput(state, backend, work, static_cast<int>(sc::clamp(0.005 / once, 1.0, 100.0)));
    state.counters["least_bytes"] = least_bytes * size;
  }

  void check(bool is_right) const { check_result(state, is_right); }
};

using cpu_trial = trial<sc::cpu_backend>;

/// Registers body(trial) on the backends that it accepts, as the work of saccade or of a peer.
void add_trials(const workload& work, auto body, const std::string& who = "saccade") {
  for (const workload::step& step : work.steps) {
    for_each_backend([&]<class Backend>(const std::string& where, const Backend& backend) {
      if constexpr (std::invocable<decltype(body), const trial<Backend>&>) {
        std::string name = step.name;
        for (const std::string& part : {where, who}) name += '/' + part;
        add_benchmark(name, [=](benchmark::State& state) {
          examples::metered_memory memory{backend};
          body(trial<Backend>{state, memory.backend(), step.size, step.extent});
          state.counters["memory"] = static_cast<double>(memory.peak_bytes);
        });
      }
    });
  }
}

template <class T>
auto as_list(const auto& backend, const std::vector<T>& entries) {
  auto stored = sc::make_list<T>(backend, static_cast<int>(entries.size()));
  stored.upload(entries);
  return stored;
}

/// The limit of all that is bound by memory. Each thread of the CPU copies a part.
inline void add_copy_to_suite() {
  add_trials({"copy", "floats", 1'000'000}, []<class Backend>(const trial<Backend>& run) {
    const auto source = sc::upload(run.backend, std::vector<float>(static_cast<std::size_t>(run.size), 1));
    auto target = sc::make_buffer<float>(run.backend, run.size);
    run.time(
        [&] {
          if constexpr (on_cpu<Backend>) {
            run.backend.split(run.size, run.size, [&](std::int64_t first, std::int64_t end) {
              std::copy(source.data() + first, source.data() + end, target.data() + first);
            });
          } else {
            sc::copy(run.backend, source, target);
          }
        },
        8);
    run.check(target.to_host(run.size - 1, 1)[0] == 1);
  });
}
