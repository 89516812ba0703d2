// The matched filter of both planes of the evidence in one pass, for a PSF that is chosen at run time.
#pragma once

#include "saccade/tbd/detail/pixel_runs.hpp"
#include "saccade/tbd/detail/preparation/filter_plan.hpp"

namespace saccade::detail {

/// A team filters the columns of a tile into its scratch, and then the rows. So tiles overlap by two radii.
template <class Space>
struct filter_tiles {
  static constexpr int team_size = 256;
  static constexpr int resident_teams = 4;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  static constexpr int rows = 32;
  using scratch = array<array<float, tile_width * rows>, 2>;

  const_evidence_view<Space> input;
  int rim;  ///< Of the input, in pixels. No plan's radius is larger.
  const filter_plan* plans;
  evidence_view<Space> target;

  SACCADE_HOST_DEVICE extent tiles() const {
    return {divide_up(target.width(), tile_width - 2 * rim), divide_up(target.height(), rows)};
  }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& columns) const {
    const auto [tiles_across, tiles_down] = tiles();
    const pixel_index corner{index % tiles_across * (tile_width - 2 * rim), index / tiles_across % tiles_down * rows};
    const int frame = index / tiles_across / tiles_down;
    const extent size{min(target.width() - corner.x, tile_width - 2 * rim), min(target.height() - corner.y, int{rows})};
    const filter_plan& plan = plans[frame];
    const int radius = plan.radius;
    const pixel_index first = corner + pixel_index{rim - radius, rim - radius};

    for_each_run<rows>(team, {size.width + 2 * radius, size.height}, [&](auto run) {
      for (int plane = 0; plane < 2; ++plane) {
        const auto source = pixels_of(run, plane == 0 ? input.signal : input.weight, frame, first);
        const auto sums = weighted_sums<0, 1>(run, source, plan.down, radius, plane == 1);
        run.for_each([&, held = pixels_of(run, columns[plane].begin())](int i) { held[i] = sums[i]; });
      }
    });
    team.sync();
    for_each_run<rows>(team, size, [&](auto run) {
      run_sums<run.size, true> sums{
          weighted_sums<1, 0>(run, pixels_of(run, columns[0].begin()), plan.across, radius, false),
          weighted_sums<1, 0>(run, pixels_of(run, columns[1].begin()), plan.across, radius, true)};
      drop_uncovered(run, pixels_of(run, input.weight, frame, corner + pixel_index{rim, rim}), sums.weight);
      run.for_each([&](int i) { sums.set(i, sums[i].admitted()); });
      write_run(run, sums, target, frame, corner);
    });
  }

  /// Of the values that lie (Dx, Dy) apart, from each of the run's on. Weights take the squares of the taps.
  template <int Dx, int Dy, class Run>
  SACCADE_HOST_DEVICE static array<float, Run::size> weighted_sums(Run run, const auto& values,
                                                                   const filter_plan::taps& taps, int radius,
                                                                   bool of_weights) {
    const auto factor = [&](int tap) { return of_weights ? square(taps[tap]) : taps[tap]; };
    const auto factors = make_array<2 * usual_psf_radius + 1>(factor);
    array<float, Run::size> sums;
    run.for_each([&](int i) {
      float sum = factors[0] * values[i];
      SACCADE_UNROLL
      for (int tap = 1; tap <= 2 * usual_psf_radius; ++tap) sum += factors[tap] * values.near(i, tap * Dx, tap * Dy);
      sums[i] = sum;
    });
    for (int tap = 2 * usual_psf_radius + 1; tap <= 2 * radius; ++tap)
      run.for_each([&, outer = factor(tap)](int i) { sums[i] += outer * values.near(i, tap * Dx, tap * Dy); });
    return sums;
  }

  /// An absent pixel is filled in only between two that are there: from one side alone, its neighbours say little, and
  /// with an error unlike that of other frames.
  SACCADE_HOST_DEVICE static void drop_uncovered(auto run, const auto& raw, auto& weights) {
    int any_absent = 0;
    run.for_each([&](int i) { any_absent |= raw[i] > 0 ? 0 : 1; });
    if (any_absent == 0) return;
    run.for_each([&](int i) {
      const float between = max(min(raw.near(i, -1, 0), raw.near(i, 1, 0)), min(raw.near(i, 0, -1), raw.near(i, 0, 1)));
      weights[i] = max(raw[i], between) > 0 ? weights[i] : 0;
    });
  }
};

}  // namespace saccade::detail
