// Rays across a rim, and the edges that they meet.
#pragma once

#include "saccade/core/team.hpp"
#include "saccade/shapes/rim.hpp"
#include "saccade/shapes/rim_edges.hpp"

namespace saccade::detail {

/// An edge that a ray has met. It lies far away if there is none.
struct rim_sample {
  float x, y;
  float normal_x, normal_y;
  float blur;
  using planes =
      saccade::planes<&rim_sample::x, &rim_sample::y, &rim_sample::normal_x, &rim_sample::normal_y, &rim_sample::blur>;

  static constexpr int far_away = -16 * max_side;

  SACCADE_HOST_DEVICE bool exists() const { return 2 * x > far_away; }
  SACCADE_HOST_DEVICE strict2 position() const { return {x, y}; }
  SACCADE_HOST_DEVICE strict2 normal() const { return {normal_x, normal_y}; }
};

/// Places around a rim that are evenly spaced in rows or columns, as its edge pixels are. The rim has four sides, which
/// meet where its normal is diagonal. Two cross each row once, and two each column.
class rim_raster {
 public:
  SACCADE_HOST_DEVICE explicit rim_raster(const strict_rim& rim) : rim_(rim) {
    const strict2 across = rim.stretched({1, 0});
    const strict2 down = rim.stretched({0, 1});
    const strict2 lower = rim.stretched(unit(across + down));
    const strict2 upper = rim.stretched(unit(across - down));
    rows_ = lower.y - upper.y;
    columns_ = lower.x + upper.x;
    const strict2 scale{normal_scale(dot(across, across)), normal_scale(dot(down, down))};
    first_ = {scale.x * lower.x, scale.y * upper.y};
    scale_ = scale;
    toward_x_ = scale.x * across;
    toward_y_ = scale.y * down;
  }

  /// The number of the rim's pixels.
  SACCADE_HOST_DEVICE strict length() const { return 2 * (rows_ + columns_); }

  /// A multiple of 16 that gives a ray to each of them.
  SACCADE_HOST_DEVICE int rays() const { return 16 * (1 + static_cast<int>(0.0625F * length())); }

  /// The phase at so many pixels around the rim.
  SACCADE_HOST_DEVICE strict2 phase_at(strict place) const {
    const float half = (rows_ + columns_).value;
    const float sign = place.value < half ? 1 : -1;
    const strict within = place - (place.value < half ? 0 : half);
    const bool is_row = within < rows_;
    const auto either = [is_row](strict of_row, strict of_column) { return is_row ? of_row.value : of_column.value; };
    const strict sine = either(first_.y + scale_.y * within, first_.x - scale_.x * (within - rows_));
    const strict rest = max((1 - square(sine)).value, 1e-6F);
    const strict cosine = either(-1, 1) * rest * normal_scale(rest);
    strict2 axis{either(toward_y_.x, toward_x_.x), either(toward_y_.y, toward_x_.y)};
    return sign * (sine * axis + cosine * perpendicular(axis));
  }

  SACCADE_HOST_DEVICE const strict_rim& rim() const { return rim_; }

 private:
  strict_rim rim_;
  strict rows_, columns_;        ///< That one side crosses.
  strict2 scale_;                ///< The reciprocals of how far the rim reaches along x and y.
  strict2 first_;                ///< Where the sides begin, as shares of those.
  strict2 toward_x_, toward_y_;  ///< The phases at which it reaches furthest.
};

/// A team's scratch. Each step of a ray is a loop of its own, so that the arithmetic vectorises on the CPU.
struct ray_fan {
  static constexpr int most_rays = 432;

  struct aim {
    int x, y;
    float toward_x, toward_y;  ///< Along the rim's normal.
    int reach;
    using planes = saccade::planes<&aim::x, &aim::y, &aim::toward_x, &aim::toward_y, &aim::reach>;
  };
  struct hits {
    unsigned edges;  ///< As in an `edge_ray`.
    int chosen;      ///< The bit of the sample, or -1.
  };

  planar_array<aim, most_rays> aims;
  array<hits, most_rays> met;
  planar_array<edge_reading, most_rays> readings;
  planar_array<rim_sample, most_rays> samples;

  /// Some of `all` rays, which go once around the rim.
  struct ray_range {
    int first;
    int count;
    int all;
  };

  SACCADE_HOST_DEVICE edge_ray ray(int k) const {
    const aim target = aims.load(k);
    return {{target.x, target.y}, !(std::fabs(target.toward_x) < std::fabs(target.toward_y)), met[k].edges};
  }

  /// Takes the nearest edge on each ray whose gradient is about normal to the rim: outward or inward by `polarity`, or
  /// either if 0. The rays reach so many pixels from the rim. A thread may then read those of its own share.
  SACCADE_HOST_DEVICE void gather(const auto& team, const image_edges& edges, const rim_raster raster, ray_range range,
                                  strict reach, int polarity) {
    constexpr float most_tangent = 0.7F;  // 35° from the normal. This only picks the edge, which the fit then weighs.
    const strict spacing = raster.length() / range.all;
    const strict jitter = spacing > 2 ? 0.125F : 0;  // Or a few rays might all fall between a rim's dashes.
    for (const int k : team.share(range.count)) {
      const strict within = 0.5F + jitter * (strict{5 * k % 8} - 3.5F);
      strict2 phase = raster.phase_at(spacing * (strict{range.first + k} + within));
      strict2 place = raster.rim().point_at(phase);
      const auto [x, y] = raster.rim().shrunk(phase).as<float>();
      // A ray along an axis is longer than its reach along the normal, by a secant that this is within 2% of.
      const strict tangent = strict{min(std::fabs(x), std::fabs(y))} / max(std::fabs(x), std::fabs(y));
      aims.store(k, {nearest(place.x), nearest(place.y), x, y, nearest(reach * (1 + 0.42F * square(tangent)))});
    }
    const auto is_normal = [polarity](strict2 slope, aim target) {
      const strict2 direction{target.toward_x, target.toward_y};
      const strict along = dot(slope, direction);
      return modulus(cross(slope, direction)) <
             most_tangent * (polarity == 0 ? std::fabs(along.value) : (polarity * along).value);
    };
    for (const int k : team.share(range.count)) {
      const aim target = aims.load(k);
      const edge_ray ray = edges.cast({target.x, target.y}, {target.toward_x, target.toward_y}, target.reach);
      // Most rays meet a single edge, which the next loop tests more quickly.
      int bit = ray.edges != 0 ? lowest_bit(ray.edges) : -1;
      if ((ray.edges & (ray.edges - 1)) != 0)
        bit = edges.nearest_edge(ray, [&](strict2 slope) { return is_normal(slope, target); });
      readings.store(k, bit >= 0 ? edges.read(ray.pixel(bit)) : edge_reading{rim_sample::far_away, 0, 1, 0, 1, 1});
      met[k] = {ray.edges, bit};
    }
    for (const int k : team.share(range.count)) {
      constexpr float most_blur = 12;  // A wider peak is too flat to measure.
      edge_reading reading = readings.load(k);
      rim_point edge = reading.locate();
      samples.store(k, {is_normal(reading.slope(), aims.load(k)) ? edge.position.x.value : rim_sample::far_away,
                        edge.position.y.value, edge.normal.x.value, edge.normal.y.value,
                        clamp(reading.blur().value, 0.0F, most_blur)});
    }
  }
};

}  // namespace saccade::detail
