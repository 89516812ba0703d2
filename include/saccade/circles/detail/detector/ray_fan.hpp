// Rays across a rim, and the edges that they meet.
#pragma once

#include "saccade/circles/detail/detector/edge_map.hpp"
#include "saccade/circles/detail/detector/rim_fit.hpp"

namespace saccade::detail {

/// A team's scratch. Each step of a ray is a loop of its own, so that the arithmetic vectorises on the CPU.
struct ray_fan {
  static constexpr int most_rays = 512;

  struct aim {
    int x, y;
    float toward_x, toward_y;
    using planes = saccade::planes<&aim::x, &aim::y, &aim::toward_x, &aim::toward_y>;
  };

  planar_array<aim, most_rays> aims;
  array<ray, most_rays> rays;
  array<int, most_rays> chosen;  ///< The bit of each ray's edge, or -1.
  planar_array<edge_reading, most_rays> readings;
  planar_array<rim_sample, most_rays> samples;

  /// Some of `all` rays, which are a multiple of four.
  struct ray_range {
    int first;
    int count;
    int all;
  };

  /// Takes the nearest edge on each ray whose gradient is about radial: outward or inward by `polarity`, or either if
  /// 0. Consecutive rays go to the four quarters of the rim in turn. Within a quarter they are evenly spaced in rows or
  /// columns, as edge pixels are, and not in angle.
  SACCADE_HOST_DEVICE void gather(const auto& team, const auto& edges, const rim_fit& fit, ray_range range, int reach,
                                  int polarity, int image) {
    constexpr float most_tangent = 0.7F;  // 35° from radial. This only picks the edge, which the fit then weighs.
    const rim outline = fit.result();
    const int per_side = range.all / 4;
    const strict spacing = strict{std::numbers::sqrt2} / per_side;
    for (const int k : team.share(range.count)) {
      const int index = range.first + k;
      const strict across = spacing * (strict{index >> 2} - 0.5F * strict{per_side - 1});
      const strict sign = 1 - (index & 2);
      const float ahead = (sign * (1 - square(across)) * inverse_root(1 - square(across))).value;
      const float aside = (sign * across).value;
      strict2 direction{(index & 1) == 0 ? ahead : -aside, (index & 1) == 0 ? aside : ahead};
      strict2 place = outline.point_toward(direction);
      aims.store(k, {nearest(place.x), nearest(place.y), direction.x.value, direction.y.value});
    }
    for (const int k : team.share(range.count)) {
      const aim target = aims.load(k);
      const strict2 direction{target.toward_x, target.toward_y};
      const ray line = edges.cast({target.x, target.y}, direction, reach, image);
      const int bit = edges.nearest_edge(line, image, [&](strict2 slope) {
        return polarity == 0 ? is_parallel(slope, direction, most_tangent)
                             : is_along(slope, polarity * direction, most_tangent);
      });
      constexpr edge_reading far_away{-16 * max_side, 0, 1, 0, 1, 1};
      readings.store(k, bit >= 0 ? edges.read(line.pixel(bit), image) : far_away);
      rays[k] = line;
      chosen[k] = bit;
    }
    for (const int k : team.share(range.count)) {
      rim_point edge = readings.load(k).locate();
      samples.store(k, fit.sample(edge.position, edge.normal));
    }
  }
};

}  // namespace saccade::detail
