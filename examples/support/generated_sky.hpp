// A star field with movers that no single frame shows.
#pragma once

#include <iostream>

#include "saccade/pipelines/sequence_search.hpp"
#include "support/star_field.hpp"

namespace examples {

struct generated_sky {
  static constexpr int frames = 64;
  static constexpr double max_speed = 1;
  static constexpr double middle = (frames - 1) / 2.0;

  std::vector<sc::mover> truth{{{60.3, 50.8}, {0.83, 0.31}, middle, 0, flux_for_snr(2.2)},
                               {{141.6, 72.1}, {-0.42, 0.67}, middle, 0, flux_for_snr(1.9)},
                               {{48.9, 139.4}, {0.18, -0.55}, middle, 0, flux_for_snr(1.6)},
                               {{130.2, 150.7}, {-0.71, -0.24}, middle, 0, flux_for_snr(1.4)}};

  exposures render() const {
    exposures sky = dark_frames({192, 192}, frames);
    for (std::size_t frame = 0; frame < sky.shifts.size(); ++frame) {
      sky.shifts[frame] = {0.04 * sky.times[frame], 0.5 * std::sin(sky.times[frame] / 5)};
    }
    for (const sc::mover& source : truth) add_source(sky, source);
    add_clutter(sky, 1, 60);
    add_noise(sky, 1, 100);
    return sky;
  }

  void compare(const std::vector<sc::finding>& found) const {
    for (const sc::mover& source : truth) {
      double distance = sc::infinity;
      for (const sc::finding& other : found)
        distance = std::min(distance, norm(other.mover.position - source.position));
      std::cerr << "a source with SNR " << source.flux / flux_for_snr(1) << " in one frame: ";
      if (distance < 1) {
        std::cerr << "found within " << std::ceil(100 * distance) / 100 << " px\n";
      } else {
        std::cerr << "missed\n";
      }
    }
  }
};

}  // namespace examples
