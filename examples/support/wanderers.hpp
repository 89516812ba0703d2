// Points that diffuse, as dense as the colloids of trackpy's sample movie: 608 in 640×424 pixels.
#pragma once

#include <algorithm>
#include <vector>

#include "saccade/core/random.hpp"
#include "saccade/core/vector.hpp"

namespace examples {

class wanderers {
 public:
  struct frame {
    std::vector<saccade::vec2f> points;  ///< In raster order.
    std::vector<int> objects;            ///< Which each is.
  };

  /// A step has a deviation of 0.6 pixels along each axis, as the colloids' have. This share is unseen in each frame.
  wanderers(int count, std::uint64_t seed, double unseen = 0.05) : random_{seed, 0, 0}, unseen_(unseen) {
    const double side = std::sqrt(count * 640.0 * 424 / 608);
    for (int k = 0; k < count; ++k)
      all_.emplace_back(saccade::vec2{random_.uniform(0, side), random_.uniform(0, side)}.as<float>(), k);
  }

  frame next() {
    for (auto& [point, object] : all_)
      point = point + (0.6 * saccade::vec2{random_.normal(), random_.normal()}).as<float>();
    std::ranges::sort(all_, {}, [](const auto& each) { return std::pair{std::floor(each.first.y), each.first.x}; });
    frame seen;
    for (const auto& [point, object] : all_) {
      if (random_.uniform() < unseen_) continue;
      seen.points.push_back(point);
      seen.objects.push_back(object);
    }
    return seen;
  }

 private:
  saccade::random_sequence random_;
  double unseen_;
  std::vector<std::pair<saccade::vec2f, int>> all_;
};

}  // namespace examples
