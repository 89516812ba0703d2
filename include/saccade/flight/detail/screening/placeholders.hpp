// What motion capture writes where it has lost its marker: zeros, or the last position again.
#pragma once

#include "saccade/flight/trajectory.hpp"

namespace saccade::detail {

/// Whether `placeholder_filter` could reject a sample that comes after this one.
template <int D>
SACCADE_HOST_DEVICE bool may_be_placeholder(const basic_observation<D>& before, const basic_observation<D>& sample) {
  return D == 3 && (sample.position == vector_of<double, D>{} || sample.position == before.position);
}

/// Sees a flight's observations in order. Only flights in space have placeholders; other curves may have plateaus.
template <int D>
class placeholder_filter {
 public:
  /// Whether a sample is exactly at the origin, or exactly where something that was moving has just been. A flight may
  /// well begin at the origin, so its first sample is never rejected.
  SACCADE_HOST_DEVICE bool rejects(const basic_observation<D>& sample) {
    if (D != 3 || !sample.present()) return false;
    const auto step = (sample.position - latest_).template as<float>();
    const bool is_first = !has_begun_;
    has_begun_ = true;
    if (!is_first && sample.position == vector_of<double, D>{}) return true;
    if (!is_first && sample.position == latest_) return was_moving_;
    was_moving_ = !is_first && dot(step, step) > square(least_step);
    latest_ = sample.position;
    return false;
  }

 private:
  /// In metres. Something at rest repeats its position too, and flickers by a millimetre if that is its last digit.
  static constexpr float least_step = 0.0018F;

  vector_of<double, D> latest_{};
  bool has_begun_ = false;
  bool was_moving_ = false;
};

}  // namespace saccade::detail
