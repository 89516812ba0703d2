// Generated telescope frames: stars, noise, cosmic rays and sources that move.
#pragma once

#include <span>
#include <vector>

#include "saccade/core.hpp"
#include "saccade/tbd/mover.hpp"

namespace examples {

namespace sc = saccade;

/// Frames, and when and with what shift of the scene each was taken.
struct exposures {
  sc::image<float> frames;
  std::vector<double> times;
  std::vector<sc::vec2> shifts;
};

/// Dark frames at the times 0, 1, 2 and so on.
inline exposures dark_frames(sc::extent size, int count) {
  exposures sky{sc::make_image<float>(sc::cpu_backend{}, size, count), {}, {}};
  for (int frame = 0; frame < count; ++frame) sky.times.push_back(frame);
  sky.shifts.resize(sky.times.size());
  return sky;
}

/// The flux of a source with this SNR in one frame whose noise is 1.
inline float flux_for_snr(double snr, double psf_sigma = 1) {
  return static_cast<float>(snr * 2 * std::sqrt(sc::pi) * psf_sigma);
}

/// Adds a source's Gaussian image to every frame.
inline void add_source(exposures& sky, const sc::mover& source, double psf_sigma = 1) {
  const auto side = static_cast<int>(12 * psf_sigma) + 2;
  for (std::size_t frame = 0; frame < sky.times.size(); ++frame) {
    const sc::vec2 centre = source.position_at(sky.times[frame]) + sky.shifts[frame];
    const auto [left, top] = (centre - sc::vec2{side / 2.0, side / 2.0}).as<int>();
    const sc::rectangle box =
        sc::intersection({left, top, side + 1, side + 1}, {0, 0, sky.frames.width(), sky.frames.height()});
    for (int y = box.y; y < box.y + box.height; ++y) {
      for (int x = box.x; x < box.x + box.width; ++x) {
        const double distance = norm(sc::pixel_index{x, y}.as<double>() - centre) / psf_sigma;
        sky.frames(x, y, static_cast<int>(frame)) += static_cast<float>(
            source.flux * std::exp(-0.5 * distance * distance) / (2 * sc::pi * psf_sigma * psf_sigma));
      }
    }
  }
}

inline void add_noise(exposures& sky, std::uint64_t seed, double level = 0, double deviation = 1) {
  sc::random_sequence random{seed, 0, 0};
  for (float& pixel :
       std::span{sky.frames.data(), sky.frames.data() + sky.frames.extent().area() * sky.frames.batch()}) {
    pixel += static_cast<float>(level + deviation * random.normal());
  }
}

/// Stars with SNRs from 2 to 200 in one frame, and a cosmic ray in each frame.
inline void add_clutter(exposures& sky, std::uint64_t seed, int stars) {
  sc::random_sequence random{seed, 1, 0};
  const sc::extent size = sky.frames.extent();
  for (int star = 0; star < stars; ++star) {
    const sc::vec2 position{random.uniform(0, size.width), random.uniform(0, size.height)};
    add_source(sky, {.position = position, .flux = flux_for_snr(2 * std::pow(100, sc::square(random.uniform())))});
  }
  for (int frame = 0; frame < sky.frames.batch(); ++frame) {
    const sc::pixel_index hit{random.below(size.width), random.below(size.height)};
    sky.frames(hit.x, hit.y, frame) += static_cast<float>(random.uniform(50, 500));
  }
}

}  // namespace examples
