// The suite: every primitive on each backend, at sizes a factor of ten apart. Its benchmarks are named
// suite/PRIMITIVE/UNIT/SIZE/BACKEND/WHO, and report.py makes a table and a chart of them.
#pragma once

#include "support/metered_memory.hpp"
#include "support/timing.hpp"

/// Three sizes, from `least` up.
struct workload {
  std::string primitive;
  std::string unit;
  int least;
};

/// One run of a primitive.
template <class Backend>
struct trial {
  benchmark::State& state;
  Backend backend;
  int size;

  /// A square of about `size` pixels.
  sc::extent square() const {
    const auto side = static_cast<int>(std::lround(std::sqrt(size)));
    return {side, side};
  }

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

  void check(bool is_right) const {
    if (!is_right) state.SkipWithError("the result is wrong");
  }
};

/// Registers body(trial) on the backends that it accepts, as the work of saccade or of a peer.
void add_to_suite(const workload& work, auto body, const std::string& who = "saccade") {
  for (const int size : {work.least, 10 * work.least, 100 * work.least}) {
    for_each_backend([&]<class Backend>(const std::string& where, const Backend& backend) {
      if constexpr (std::invocable<decltype(body), const trial<Backend>&>) {
        std::string name = "suite";
        for (const auto& part : {work.primitive, work.unit, std::to_string(size), where, who}) name += '/' + part;
        add_benchmark(name, [=](benchmark::State& state) {
          examples::metered_memory memory{backend};
          body(trial<Backend>{state, memory.backend(), size});
          state.counters["memory"] = static_cast<double>(memory.peak_bytes);
        });
      }
    });
  }
}

/// The limit of all that is bound by memory. Each thread of the CPU copies a part.
inline void add_copy_to_suite() {
  add_to_suite({"copy", "floats", 1'000'000}, []<class Backend>(const trial<Backend>& run) {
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
