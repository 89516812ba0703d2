// Evidence for the tests of track-before-detect, and sums of it in double precision.
#pragma once

#include "saccade/tbd/preparation.hpp"
#include "support/backend.hpp"
#include "support/images.hpp"
#include "support/star_field.hpp"

struct exact_sum {
  double signal = 0;
  double weight = 0;

  double snr() const { return weight > 0 ? signal / std::sqrt(weight) : 0; }
};

/// Noise, with samples that are absent in every way if it has weights.
inline sc::evidence<> random_evidence(sc::extent size, int count, bool weighted, sc::random_sequence& random) {
  auto frames = sc::make_evidence(sc::cpu_backend{}, size, count);
  const double oddities[] = {sc::missing, sc::infinity, 0, -1};
  for (std::int64_t k = 0; k < size.area() * count; ++k) {
    const bool odd = weighted && random.below(20) == 0;
    frames.signal.data()[k] = static_cast<float>(odd && k % 2 == 0 ? oddities[random.below(2)] : 2 * random.normal());
    frames.weight.data()[k] = static_cast<float>(weighted ? random.uniform(0.2, 3) : 1);
    if (odd && k % 2 == 1) frames.weight.data()[k] = static_cast<float>(oddities[random.below(4)]);
  }
  return frames;
}

inline exact_sum sample_of(const sc::evidence<>& frames, sc::pixel_index pixel, int frame, double clip = sc::infinity) {
  if (!frames.signal.extent().contains(pixel.x, pixel.y)) return {};
  const exact_sum sample{frames.signal(pixel.x, pixel.y, frame), frames.weight(pixel.x, pixel.y, frame)};
  if (!std::isfinite(sample.signal) || !std::isfinite(sample.weight) || sample.weight <= 0) return {};
  return {std::clamp(sample.snr(), -clip, clip) * std::sqrt(sample.weight), sample.weight};
}

inline sc::evidence<test_backend> upload_evidence(const test_backend& backend, const sc::evidence<>& frames) {
  return {sc::upload(backend, frames.signal), sc::upload(backend, frames.weight)};
}

/// Without the weight plane if the noise is uniform.
template <class Noise>
auto as_input(const auto& frames) {
  auto view = frames.view();
  if (!Noise::weighted) view.weight = {};
  return view;
}

/// Only the matched filter, for frames whose noise is known to be 1.
inline sc::preparation_options filter_only(double psf_sigma = 1) {
  return {.psf_sigma = psf_sigma, .remove_level = false, .remove_scene = false, .measure_noise = false};
}

inline sc::evidence<test_backend> prepared(const test_backend& backend, const examples::exposures& sky,
                                           const sc::preparation_options& options) {
  const auto frames = sc::upload(backend, sky.frames);
  sc::preparation prepare{backend, frames.extent(), frames.batch(), options, sky.shifts};
  auto result = sc::make_evidence(backend, prepare.evidence_size(), frames.batch());
  run(backend, [&] { prepare(frames, result); });
  return result;
}

inline void mirror(sc::image<float>& frames) {
  for (int row = 0; row < frames.height() * frames.batch(); ++row) {
    float* const first = &frames(0, row % frames.height(), row / frames.height());
    std::reverse(first, first + frames.width());
  }
}

inline double decibels(double amplitude_ratio) { return 20 * std::log10(amplitude_ratio); }

inline float highest(const sc::image<float>& image) {
  return *std::max_element(image.data(), image.data() + image.extent().area());
}
