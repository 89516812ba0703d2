// The flood on the CPU: one sweep down and one sweep up a band of rows.
#pragma once

#include "saccade/edges/flood.hpp"

namespace saccade::detail {

struct flood_band {
  static constexpr int height = 64;
  flood_job<host_space> job;

  void operator()(solo_team /*team*/, int index) const {
    const int bands = divide_up(job.settled.height(), height);
    const int image = index / bands;
    const int top = index % bands * height;
    const int bottom = min(top + height, job.settled.height()) - 1;
    const int columns = job.settled.words().width();

    for (int y = top; y <= bottom; ++y) {
      const std::uint64_t* candidates = job.candidates.words().row(y, image);
      const std::uint64_t* strong = job.strong.words().row(y, image);
      const std::uint64_t* above = job.settled.words().row(max(y - 1, top), image);
      std::uint64_t* reached = job.settled.words().row(y, image);
      for (int column = 0; column < columns; ++column) {
        reached[column] = spread(strong[column], y > top ? above[column] : 0, candidates[column]);
      }
    }
    for (int y = bottom; y >= top; --y) {
      const std::uint64_t* candidates = job.candidates.words().row(y, image);
      const std::uint64_t* below = job.settled.words().row(min(y + 1, bottom), image);
      const std::uint64_t* reached = job.settled.words().row(y, image);
      for (int column = 0; column < columns; ++column) {
        job.finish(column, y, image, candidates[column], spread(reached[column], below[column], candidates[column]));
      }
    }
  }

  static std::uint64_t spread(std::uint64_t seeds, std::uint64_t neighbours, std::uint64_t candidates) {
    const std::uint64_t front = (seeds & candidates) | touching(neighbours, candidates);
    return front == candidates ? front : fill_runs(front, candidates);
  }
};

inline void flood(const cpu_backend& backend, const flood_job<host_space>& job) {
  backend.for_each_team(divide_up(job.settled.height(), flood_band::height) * job.settled.batch(), flood_band{job});
}

}  // namespace saccade::detail
