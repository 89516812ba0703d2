// The weights, adding up to 1, under which stored flights best reproduce a query.
//
// With Z the flights' differences from the query, less most of their means, they are proportional to the solution of
// (Z Zᵀ + ridge) w = 1. Paths are smooth, so Z is averaged over a few spans of time: that bounds the work, and keeps
// the weights from fitting noise.
#pragma once

#include "saccade/fit/team_solve.hpp"
#include "saccade/flight/detail/prediction/stored_path.hpp"
#include "saccade/flight/detail/search/query.hpp"

namespace saccade::detail {

/// Lives in a team's scratch memory.
template <int Most>
class blender {
 public:
  SACCADE_HOST_DEVICE void weigh(const auto& team, const search<3>& job, const stored_path* paths, int count,
                                 float* weights) {
    const int spans = min(job.query->count, int{most_spans});
    measure(team, job, paths, count, spans);
    multiply(team, 3 * spans);
    team.sync();

    float diagonal = 0;
    for (const int k : team.share(count)) diagonal += system_[k][k];
    const float trace = team_sum(team, diagonal);
    for (const int k : team.share(count)) {
      system_[k][k] += max(ridge * trace / Most, 1e-20F);
      system_[count][k] = 1;
    }
    solve_symmetric<Most>(team, system_.begin(), count, count + 1);

    float share = 0;
    for (const int k : team.share(count)) share += system_[count][k];
    const float sum = team_sum(team, share);
    for (const int k : team.share(count)) weights[k] = system_[count][k] / sum;
    team.sync();
  }

 private:
  static constexpr int most_spans = 16;
  /// As a share of the mean of the diagonal. A higher one evens out the weights, and a lower one fits more closely.
  static constexpr float ridge = 0.1F;
  /// The share of a flight's mean difference that counts. The prediction is moved onto the latest observations anyway.
  static constexpr float offset_share = 0.1F;

  SACCADE_HOST_DEVICE void measure(const auto& team, const search<3>& job, const stored_path* paths, int count,
                                   int spans) {
    const int seen = job.query->count;
    for (const int cell : team.share(spans * Most)) {
      const int span = cell / Most;
      const int path = cell % Most;
      const int first = span * seen / spans;
      const int end = (span + 1) * seen / spans;
      vec3f sum{};
      for (int k = first; k < end && path < count; ++k) {
        const query_sample<3> sample = job.samples[k];
        sum = sum + (paths[path].at(job.database, sample.step, sample.fraction) - sample.position);
      }
      for (int axis = 0; axis < 3; ++axis)
        differences_[3 * span + axis][path] = sum[axis] / static_cast<float>(end - first);
    }
    team.sync();
    for_each_cell<Most>(team, 3, [&](int axis, int path) {
      float sum = 0;
      for (int span = 0; span < spans; ++span) sum += differences_[3 * span + axis][path];
      const float dropped = (1 - offset_share) * sum / static_cast<float>(spans);
      for (int span = 0; span < spans; ++span) differences_[3 * span + axis][path] -= dropped;
    });
    team.sync();
  }

  /// A thread keeps a strip of a row in registers.
  template <class Team>
  SACCADE_HOST_DEVICE void multiply(const Team& team, int terms) {
    constexpr int strip = Team::size == 1 ? Most : 8;
    for (const int cell : team.share(Most * Most / strip)) {
      const int row = cell % Most;
      const int first = cell / Most * strip;
      array<float, strip> sums{};
      for (int k = 0; k < terms; ++k) {
        for (int j = 0; j < strip; ++j) sums[j] += differences_[k][row] * differences_[k][first + j];
      }
      for (int j = 0; j < strip; ++j) system_[first + j][row] = sums[j];
    }
  }

  alignas(16) array<array<float, Most>, 3 * most_spans> differences_;
  array<array<float, Most>, Most + 1> system_;
};

}  // namespace saccade::detail
