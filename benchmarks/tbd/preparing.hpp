// The suite's steps from raw frames toward evidence.
#pragma once

#include "saccade/exposures.hpp"
#include "saccade/tbd.hpp"
#include "support/pictures.hpp"
#include "support/star_field.hpp"
#include "support/suite.hpp"

inline workload on_frames(const std::string& primitive) { return {primitive, "pixels", 10'000}; }

/// Frames of stars that drift, with a PSF of 1 pixel and noise of 1.
struct drifting_stars : examples::exposures {
  static constexpr int count = 16;
  static constexpr sc::vec2 drift{0.3, -0.2};

  drifting_stars(sc::extent size, double level) : exposures(examples::dark_frames(size, count)) {
    std::ranges::transform(times, shifts.begin(), [](double time) { return time * sc::vec2{drift}; });
    examples::add_clutter(*this, 1, static_cast<int>(size.area() / 400));
    examples::add_noise(*this, 1, level);
  }
};

/// The middle of the first frame's values.
inline double median_of(const sc::image<float>& frames) {
  return sc::quantile({frames.data(), frames.data() + frames.extent().area()}, 0.5);
}

template <class Backend>
void time_psf_filter(const trial<Backend>& run) {
  const drifting_stars sky{run.extent, 0};
  auto raw = sc::make_evidence(run.backend, run.extent, sky.count);
  sc::copy(run.backend, sky.frames, raw.signal);
  sc::fill(run.backend, raw.weight, 1);
  const auto exposures = sc::upload(run.backend, std::vector<sc::exposure>(sky.count));
  auto filtered = sc::make_evidence(run.backend, run.extent, sky.count);
  sc::psf_filter filter{run.backend, run.extent, 1, sky.count};
  run.time([&] { filter(raw, exposures, {}, filtered); }, sky.count * 16);
  const auto is_right = [&, found = filtered.signal.to_host(), radius = sc::psf_radius(1)](int x, int y) {
    double sum = 0;
    for (int row = sc::max(y - radius, 0); row < sc::min(y + radius + 1, run.extent.height); ++row) {
      for (int column = sc::max(x - radius, 0); column < sc::min(x + radius + 1, run.extent.width); ++column)
        sum += std::exp(-(sc::square(column - x) + sc::square(row - y)) / 2.0) * sky.frames(column, row, sky.count - 1);
    }
    return std::abs(2 * sc::pi * found(x, y, sky.count - 1) - sum) < 0.05 + 0.01 * std::abs(sum);
  };
  run.check(share_where(run.extent, is_right, checked_rows) == 1);
}

inline void add_steps_of_preparation() {
  add_trials(on_frames("frame_aligner"), [](const auto& run) {
    const drifting_stars sky{run.extent, 100};
    const auto frames = sc::upload(run.backend, sky.frames);
    auto exposures = sc::make_buffer<sc::exposure>(run.backend, sky.count);
    sc::frame_aligner align{run.backend, run.extent, {.measure_psf = true}};
    run.time(
        [&] {
          align.reset();
          align(frames, exposures);
        },
        sky.count * 4);
    const sc::exposure last = exposures.to_host().back();
    run.check(last.misfit({0, 0, run.extent.width, run.extent.height}, sky.shifts.back()) < 0.1 &&
              std::abs(last.psf_sigma - 1) < 0.1F);
  });
  add_trials(on_frames("level_removal"), [](const auto& run) {
    const drifting_stars sky{run.extent, 100};
    const auto frames = sc::upload(run.backend, sky.frames);
    auto levelled = sc::make_evidence(run.backend, run.extent, sky.count);
    sc::level_removal remove{run.backend, run.extent};
    run.time([&] { remove(frames, levelled); }, sky.count * 12);
    run.check(std::abs(median_of(levelled.signal.to_host())) < 0.1 &&
              std::abs(median_of(levelled.weight.to_host()) - 1) < 0.2);
  });
  add_trials(on_frames("psf_filter"), [](const auto& run) { time_psf_filter(run); });
  add_trials(on_frames("temporal_median"), [](const auto& run) {
    const drifting_stars sky{run.extent, 100};
    const auto frames = sc::upload(run.backend, sky.frames);
    auto scene = sc::make_image<float>(run.backend, run.extent);
    run.time([&] { sc::temporal_median(run.backend, frames, scene); }, sky.count * 4 + 4);
    run.check(everywhere(run.extent, [&, found = scene.to_host()](int x, int y) {
      int below = 0;
      int above = 0;
      for (int k = 0; k < sky.count; ++k) {
        below += sky.frames(x, y, k) < found(x, y) ? 1 : 0;
        above += sky.frames(x, y, k) > found(x, y) ? 1 : 0;
      }
      return std::isfinite(found(x, y)) && 2 * sc::max(below, above) <= sky.count;
    }));
  });
}
