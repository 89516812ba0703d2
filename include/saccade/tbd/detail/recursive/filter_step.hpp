// The recursive filter's update with one frame. A team reads its segment of the frame once, for all velocities.
#pragma once

#include "saccade/tbd/detail/recursive/filter_accumulator.hpp"
#include "saccade/tbd/detail/recursive/row_segments.hpp"

namespace saccade::detail {

template <class Noise, bool Bilinear, class Fusion, class Space>
struct filter_step {
  using layout = row_segments<Fusion, Space, typename Noise::state_type>;
  static constexpr int team_size = layout::team_size;
  static constexpr int resident_teams = layout::resident_teams;
  static constexpr bool vectorised = true;
  static constexpr bool weighted = Noise::weighted;
  static constexpr bool fuses = fused_output<Fusion, Space>::fuses;
  static constexpr int rim = Bilinear ? 1 : 0;
  static constexpr int pitch = layout::length + 2 * rim;
  static constexpr int rows = 1 + 2 * rim;

  /// The segment and the rim of pixels around it. For interpolation it holds the weights' roots.
  using scratch = run_sums<rows * pitch, weighted>;

  layout segments;
  const_evidence_view<Space> frame;
  filter_accumulator<Noise> accumulator;
  float limit;
  float correlation;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& near) const {
    const auto run = segments.cells(team, index);
    using sums_type = run_sums<run.size, weighted>;
    const filter_accumulator<Noise> state = accumulator;
    copy_segment(team, segments.corner(index), near);
    segments.template merge_over_velocities<sums_type>(run, index, [&](int velocity, int next, sums_type& sums) {
      // What does not depend on the state is loaded first, and used last.
      edge_scales<run.size> scales;
      if constexpr (fuses && !weighted) scales = state.scales_of(velocity, run);
      state.prefetch(next, segments.corner(index), layout::length, team.rank());
      state.open(velocity, run, sums);
      if constexpr (Bilinear) {
        add_between_pixels(state.frames[velocity], near, team.rank(), run, sums);
      } else {
        run.for_all([&](int i) { sums.add(i, near[team.rank() + i * run.step_x]); });
      }
      state.close(velocity, run, sums);
      if constexpr (fuses && weighted) state.snr(velocity, run, sums);
      if constexpr (fuses && !weighted) scales.apply(run, sums);
    });
  }

 private:
  template <class Team>
  SACCADE_HOST_DEVICE void copy_segment(const Team& team, pixel_index corner, scratch& near) const {
    const float gain = segments.clock->gains[0];
    const int columns = min(segments.size.width - corner.x + 2 * rim, int{pitch});
    for (int row = 0; row < rows; ++row) {
      const cell_run<divide_up(pitch, Team::size), Team::size, 0> run{
          corner + pixel_index{team.rank() - rim, row - rim}, divide_up(columns - team.rank(), int{Team::size})};
      run_sums<run.size, weighted> samples;
      run.for_all([&](int i) { samples.set(i, frame.stored(run.x(i), run.y(i))); });
      run.for_each([&, place = row * pitch + team.rank(), most = limit](int i) {
        evidence_sample sample = amplified(admit<weighted>(samples[i], most), gain);
        if constexpr (Bilinear) sample.weight *= noise_scale(sample.weight);
        near.set(place + i * Team::size, sample);
      });
    }
    team.sync();
  }

  /// A cell in the outermost half pixel of the field has no four pixels around it, and counts as outside.
  SACCADE_HOST_DEVICE void add_between_pixels(const moving_frame& moved, const scratch& near, int rank, auto run,
                                              auto& sums) const {
    const bilinear_taps taps = moved.taps;
    const rectangle inside = moved.inside;
    const int first = (taps.corner.y + 1) * pitch + taps.corner.x + 1 + rank;
    [[maybe_unused]] const auto alike = correlation;
    run.for_all([&](int i) {
      const auto around = [&](const auto& plane) {
        return [start = plane.begin() + first + i * run.step_x](int dx, int dy) { return start[dy * pitch + dx]; };
      };
      evidence_sample sample{taps.blend(around(near.signal)), 1};
      if constexpr (weighted) sample.weight = taps.variance(around(near.weight), alike);
      sums.add(i, sample);
    });
    clear_outside(inside, run, sums);
  }
};

}  // namespace saccade::detail
