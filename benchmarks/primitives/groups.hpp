// The statistics and fits that one team makes of a group of values.
#pragma once

#include "primitives/lists.hpp"
#include "saccade/fit.hpp"

/// A team takes so many values.
inline constexpr int group = 1000;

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
  add_trials({primitive, "floats", 100'000}, [=](const auto& run) {
    const auto values = sc::upload(run.backend, normal_values(run.size));
    auto answers = sc::make_buffer<float>(run.backend, run.size / group);
    run.time([&] { run.backend.for_each_team(run.size / group, Task{values.data(), answers.data()}); }, 4);
    run.check(std::abs(answers.to_host().back() / expected - 1) < 0.1F);
  });
}
