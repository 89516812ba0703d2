// Where each mover is in each frame, whichever method found it.
#pragma once

#include "saccade/tbd/mover.hpp"
#include "support/program.hpp"

namespace examples {

namespace sc = saccade;

struct found_paths {
  std::vector<sc::mover> movers;
  std::vector<double> times;
  sc::image<sc::vec2> followed;  ///< Has no rows if the method knows only straight lines.

  found_paths(const auto& backend, std::vector<sc::mover> found, std::vector<double> frame_times, auto paths)
      : movers(std::move(found)), times(std::move(frame_times)), followed(sc::cpu_backend{}, paths.shape()) {
    sc::copy(backend, paths, followed);
    backend.synchronize();
  }

  sc::vec2 position(int index, int frame) const {
    if (index < followed.height()) return followed(frame, index);
    return movers[static_cast<std::size_t>(index)].position_at(times[static_cast<std::size_t>(frame)]);
  }

  /// Movers count from 1.
  std::string csv() const {
    std::string text = "mover,t,x,y\n";
    for (int index = 0; index < std::ssize(movers); ++index) {
      for (int frame = 0; frame < std::ssize(times); ++frame) {
        const sc::vec2 point = position(index, frame);
        if (is_finite(point)) text += csv_row({index + 1.0, times[static_cast<std::size_t>(frame)], point.x, point.y});
      }
    }
    return text;
  }
};

}  // namespace examples
