// Frames as a telescope would write them, rendered by a plain loop from where each source is in each frame.
#pragma once

#include <functional>

#include "saccade/exposures/frame_sequence.hpp"
#include "support/star_field.hpp"

struct raw_night {
  struct source {
    saccade::vec2 position;
    double flux;
    double blur = 0;
  };

  saccade::extent size{96, 96};
  int frames = 24;
  int stars = 25;
  double brightest = 200;  ///< The SNR in one frame of the brightest star, whose noise is 1.
  std::uint64_t seed = 1;
  std::function<std::vector<source>(int)> movers = [](int /*frame*/) { return std::vector<source>{}; };
  std::function<saccade::vec2(int, saccade::vec2)> to_frame = [](int /*frame*/, saccade::vec2 point) { return point; };
  std::function<double(int)> seeing = [](int /*frame*/) { return 1.0; };

  double middle() const { return (frames - 1) / 2.0; }

  /// Sets the movers to one that is at the centre of the field at the middle time, and returns it.
  saccade::mover add_line(saccade::vec2 velocity, double snr_in_a_frame, double blur = 0) {
    const saccade::mover line{{size.width / 2.0 + 0.3, size.height / 2.0 - 0.4},
                              velocity,
                              middle(),
                              0,
                              examples::flux_for_snr(snr_in_a_frame)};
    movers = [=](int frame) { return std::vector<source>{{line.position_at(frame), line.flux, blur}}; };
    return line;
  }

  /// On a sky of 100. No star lies within 8 pixels of the centre.
  examples::exposures render() const {
    saccade::random_sequence random{seed, 1, 0};
    std::vector<source> field;
    while (std::ssize(field) < stars) {
      const saccade::vec2 point{random.uniform(-10, size.width + 10), random.uniform(-10, size.height + 10)};
      const double flux = examples::flux_for_snr(5 * std::pow(brightest / 5, random.uniform()));
      if (norm(point - saccade::vec2{size.width / 2.0, size.height / 2.0}) > 8) field.push_back({point, flux});
    }
    examples::exposures sky = examples::dark_frames(size, frames);
    for (int frame = 0; frame < frames; ++frame) {
      examples::exposures one = examples::dark_frames(size, 1);
      for (const std::vector<source>& some : {field, movers(frame)}) {
        for (const source& each : some) {
          examples::add_source(one, {.position = to_frame(frame, each.position), .flux = static_cast<float>(each.flux)},
                               std::hypot(seeing(frame), each.blur));
        }
      }
      saccade::copy(saccade::cpu_backend{}, one.frames, sky.frames.view().images(frame));
    }
    examples::add_noise(sky, seed, 100);
    return sky;
  }
};

inline saccade::frame_sequence sequence_of(const examples::exposures& sky) {
  return saccade::frame_sequence::of(sky.frames, sky.times);
}
