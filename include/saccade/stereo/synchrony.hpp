// How far two cameras' clocks are apart, from a point that both see move. It runs on the host.
#pragma once

#include <algorithm>
#include <vector>

#include "saccade/primitives/quantiles.hpp"
#include "saccade/stereo/rig.hpp"

namespace saccade {

struct timed_pixel {
  double time;
  vec2 pixel;
};

/// A point's pixels in one camera, at rising times.
struct pixel_track : std::vector<timed_pixel> {
  using vector::vector;

  /// The median step between the times, or NaN.
  double interval() const {
    std::vector<double> steps;
    for (std::size_t k = 1; k < size(); ++k) steps.push_back((*this)[k].time - (*this)[k - 1].time);
    return quantile(steps, 0.5);
  }

  /// The third difference of four pixels, from `first` on. For noise alone it is as large as a pixel's error.
  vec2 jerk(std::size_t first) const {
    vec2 sum{};
    double squares = 0;
    for (std::size_t k = first; k < first + 4; ++k) {
      double weight = 1;
      for (std::size_t other = first; other < first + 4; ++other)
        weight /= other == k ? 1 : (*this)[k].time - (*this)[other].time;
      sum = sum + weight * (*this)[k].pixel;
      squares += square(weight);
    }
    return sum / std::sqrt(squares);
  }

  /// The standard error of a pixel along an axis, by those. A kink spoils only a few of them. NaN for under four
  /// pixels.
  double roughness() const {
    std::vector<double> sizes;
    for (std::size_t first = 0; first + 4 <= size(); ++first) sizes.push_back(norm(jerk(first)));
    return quantile(sizes, 0.4);  // Where Rayleigh's distribution has its sigma.
  }

  /// The pixel at any time, on the cubic through its neighbours. It is NaN in a gap of more than 2.5 intervals, and
  /// more than a tenth of one beyond the ends.
  vec2 at(double time, double interval) const {
    const auto is_near = [&](const_iterator later) { return later[0].time - later[-1].time < 2.5 * interval; };
    auto first = std::ranges::lower_bound(*this, time - 0.1 * interval, {}, &timed_pixel::time);
    if (first == end()) return {missing, missing};
    auto last = first;
    if (first->time > time + 0.1 * interval) {
      if (first == begin() || !is_near(first)) return {missing, missing};
      --first;
    }
    for (int round = 0; round < 2; ++round) {
      if (last - first < 3 && first != begin() && is_near(first)) --first;
      if (last - first < 3 && last + 1 != end() && is_near(last + 1)) ++last;
    }
    vec2 sum{};
    for (auto node = first; node <= last; ++node) {
      double weight = 1;
      for (auto other = first; other <= last; ++other)
        weight *= other == node ? 1 : (time - other->time) / (node->time - other->time);
      sum = sum + weight * node->pixel;
    }
    return sum;
  }
};

/// Two cameras' tracks of what may be one point.
class track_pair {
 public:
  track_pair(const placed_camera& first, const pixel_track& in_first, const placed_camera& second,
             const pixel_track& in_second)
      : rig_{first.camera, second.camera, second.from_world * first.from_world.inverse()},
        first_(rays_of(first.camera, in_first)),
        second_(rays_of(second.camera, in_second)),
        interval_(in_second.interval()) {}

  std::size_t size() const { return first_.size(); }
  double time(std::size_t index) const { return first_[index].time; }
  double interval() const { return interval_; }

  /// By how many pixels, to one side or the other, the two rays miss each other at one of the first camera's times, if
  /// `offset` is added to the second one's. NaN if that camera saw nothing then.
  double miss(std::size_t index, double offset) const {
    const vec2 other = second_.at(first_[index].time - offset, interval_);
    const vec3 left = rig_.right_from_left.rotation * vec3{first_[index].pixel.x, first_[index].pixel.y, 1};
    const vec3 line = cross(rig_.right_from_left.translation, left);
    return rig_.right.mean_focal_length() * dot(line, {other.x, other.y, 1}) / norm(vec2{line.x, line.y});
  }

  /// How much such a miss speaks for the offset, as the logarithm of a ratio of likelihoods. NaN says nothing.
  static double support(double miss) { return std::isnan(miss) ? 0 : max(3 - 1.5 * std::log1p(square(miss)), -3.0); }

 private:
  static pixel_track rays_of(const pinhole_camera& camera, pixel_track track) {
    for (timed_pixel& each : track) each.pixel = {camera.ray(each.pixel).x, camera.ray(each.pixel).y};
    return track;
  }

  stereo_rig rig_;
  pixel_track first_;
  pixel_track second_;
  double interval_;
};

struct clock_offset {
  double offset = 0;        ///< What to add to the second camera's times.
  double error = infinity;  ///< Its standard error. It is large if the point moves along the line between the cameras.
  double support = 0;       ///< Above 10 or so, the tracks are plainly of one point.
  double miss = missing;    ///< The median of the rays' misses, in pixels.
};

namespace detail {

/// Fits the offset beside a constant miss, which a calibration's errors leave.
inline clock_offset refine_offset(const track_pair& pair, double offset) {
  constexpr double usual_bias = 1;     // In pixels.
  constexpr double alike_samples = 4;  // So many neighbours share their errors.
  const double nudge = 0.05 * pair.interval();
  double bias = 0;
  double scatter = 1;
  double error = infinity;
  for (int round = 0; round < 12; ++round) {
    vec3 left{1 / square(pair.interval()), 0, 1 / square(usual_bias)};  // Of a symmetric 2×2 matrix.
    vec2 right{0, -bias / square(usual_bias)};
    std::vector<double> sizes;
    for (std::size_t k = 0; k < pair.size(); ++k) {
      const double rest = pair.miss(k, offset) + bias;
      const double slope = (pair.miss(k, offset + nudge) - pair.miss(k, offset - nudge)) / (2 * nudge);
      if (std::isnan(rest + slope)) continue;
      const double weight = 1 / (square(scatter) + square(rest / 2.4)) / alike_samples;
      left = left + weight * vec3{square(slope), slope, 1};
      right = right - weight * rest * vec2{slope, 1};
      sizes.push_back(std::fabs(rest));
    }
    if (sizes.size() < 4) break;
    const double determinant = left.x * left.z - square(left.y);
    offset += clamp((left.z * right.x - left.y * right.y) / determinant, -5 * nudge, 5 * nudge);
    bias += (left.x * right.y - left.y * right.x) / determinant;
    scatter = max(1.5 * quantile(sizes, 0.5), 0.05);
    error = std::sqrt(left.z / determinant);
  }
  return {offset, error};
}

}  // namespace detail

/// How well the rays meet at an offset that is known.
inline clock_offset judge_offset(const track_pair& pair, double offset) {
  clock_offset found{offset, 0};
  std::vector<double> misses;
  for (std::size_t k = 0; k < pair.size(); ++k) {
    misses.push_back(std::fabs(pair.miss(k, offset)));
    found.support += pair.support(misses.back());
  }
  found.miss = quantile(misses, 0.5);
  return found;
}

/// The offset at which the rays meet best, within 300 frames either way. One that is a whole number of frames within
/// its error is given as that, so cameras that are in step stay so.
inline clock_offset estimate_offset(const track_pair& pair) {
  constexpr int reach = 300;
  constexpr int per_frame = 4;
  constexpr std::size_t most_samples = 500;
  constexpr double cost_of_an_offset = 6;  // Most cameras are in step, or nearly.
  if (!(pair.interval() > 0) || pair.size() == 0) return judge_offset(pair, 0);
  double offset = 0;
  double best = -infinity;
  for (int step = -reach * per_frame; step <= reach * per_frame; ++step) {
    const double frames = 1.0 * step / per_frame;
    double support = -cost_of_an_offset * min(std::fabs(frames), 1.0) - 2 * std::log1p(std::fabs(frames));
    for (std::size_t k = 0; k < pair.size(); k += divide_up(pair.size(), most_samples))
      support += pair.support(pair.miss(k, frames * pair.interval()));
    offset = support > best ? frames * pair.interval() : offset;
    best = max(best, support);
  }
  const clock_offset fine = detail::refine_offset(pair, offset);
  const double whole = std::round(fine.offset / pair.interval()) * pair.interval() + 0.0;
  const bool is_whole = std::fabs(fine.offset - whole) < max(3 * fine.error, 0.06 * pair.interval());
  clock_offset found = judge_offset(pair, is_whole ? whole : fine.offset);
  // Where the rays meet as well without an offset, only the longer overlap has spoken for one.
  const clock_offset none = judge_offset(pair, 0);
  if (fine.error > 0.15 * pair.interval() && none.miss < 1.5 * found.miss + 0.2) found = none;
  found.error = fine.error;
  return found;
}

}  // namespace saccade
