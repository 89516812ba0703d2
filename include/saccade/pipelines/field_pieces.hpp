// Cuts a field that does not fit the computer's memory into pieces, which are searched one after another. They overlap
// so far that each mover is whole in the piece whose core holds it at the middle time.
#pragma once

#include "saccade/exposures/frame_sequence.hpp"
#include "saccade/pipelines/mover_method.hpp"

namespace saccade {

class field_pieces {
 public:
  /// With a `memory` of 0, there is one piece.
  field_pieces(const frame_sequence& sky, const exposure_list& exposures, const mover_search_options& options,
               std::int64_t memory)
      : size_(sky.size), sigma_(options.preparation.psf_sigma), core_(sky.size) {
    // The rim also holds what preparation and vetting read around a track.
    const auto times = std::ranges::minmax(sky.times);
    const rectangle view{0, 0, size_.width, size_.height};
    double turn = 0;
    for (const exposure& each : exposures) turn = max(turn, each.misfit(view));
    const double reach = options.max_speed * (times.max - times.min) / 2 + 16 * sigma_ + turn;
    for (int axis = 0; axis < 2; ++axis) {
      const auto shift = [&](const exposure& each) { return each.shift_of(view)[axis]; };
      const auto [least, most] = std::ranges::minmax(exposures, {}, shift);
      middle_shift_[axis] = (shift(least) + shift(most)) / 2;
      drift_[axis] = static_cast<int>(shift(most) - shift(least));
      rim_[axis] = static_cast<int>(std::min<double>(reach + drift_[axis] / 2.0, max_side));
    }
    constexpr std::int64_t of_the_program = 40 << 20;
    constexpr std::int64_t of_decoding = 12;  // For each pixel of a whole frame.
    constexpr std::int64_t of_a_cell = 140;   // For the search's results and the detector.
    constexpr std::int64_t of_evidence = 10;  // For each pixel of each frame, with the scratch of its preparation.
    constexpr std::int64_t of_sums = 6;       // Likewise.
    const std::int64_t fixed = of_the_program + of_decoding * size_.area();
    const auto count = std::ssize(sky.times);
    // Smaller pieces than these would save little memory, and take far longer.
    const auto can_shrink = [&](int side, int rim) { return side > rim && bytes_ - fixed > fixed / 2; };
    for (;;) {
      const extent seen{std::min(core_.width + 2 * rim_.x, size_.width) + drift_.x,
                        std::min(core_.height + 2 * rim_.y, size_.height) + drift_.y};
      sums_ = of_sums * seen.area() * count;
      bytes_ = fixed + sums_ + seen.area() * (of_evidence * count + of_a_cell);
      const bool cuts_across =
          can_shrink(core_.width, rim_.x) && (core_.width > core_.height || !can_shrink(core_.height, rim_.y));
      if (memory == 0 || bytes_ <= memory || !(cuts_across || can_shrink(core_.height, rim_.y))) break;
      ++(cuts_across ? parts_.width : parts_.height);
      core_ = {divide_up(size_.width, parts_.width), divide_up(size_.height, parts_.height)};
    }
    if (rim_.x + core_.width >= size_.width && rim_.y + core_.height >= size_.height && parts_.area() <= 4) {
      core_ = size_;  // Every piece would be the whole field.
      parts_ = {1, 1};
    }
  }

  int count() const { return static_cast<int>(parts_.area()); }
  /// About what the search of a piece takes, and the part of that for its shared sums.
  std::int64_t bytes() const { return bytes_; }
  std::int64_t bytes_for_sums() const { return sums_; }

  /// The pixels of a piece, in every frame.
  rectangle pixels(int piece) const {
    const rectangle own = core(piece);
    return intersection({own.x - rim_.x, own.y - rim_.y, own.width + 2 * rim_.x, own.height + 2 * rim_.y},
                        {0, 0, size_.width, size_.height});
  }

  /// Two pieces place a mover a little differently, so both take one that is near the line between them.
  bool takes(int piece, const mover& found) const {
    const vec2 seen = found.position + middle_shift_;
    const rectangle own = core(piece);
    const auto is_within = [&](double place, int first, int length, int side) {
      return std::abs(std::clamp<double>(place, 0, side) - first - length / 2.0) <= length / 2.0 + 2 * sigma_;
    };
    return is_within(seen.x, own.x, own.width, size_.width) && is_within(seen.y, own.y, own.height, size_.height);
  }

 private:
  rectangle core(int piece) const {
    return {piece % parts_.width * core_.width, piece / parts_.width * core_.height, core_.width, core_.height};
  }

  extent size_;
  double sigma_;
  extent core_;
  extent parts_{1, 1};
  vec2 middle_shift_{};
  pixel_index drift_{};
  pixel_index rim_{};
  std::int64_t sums_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace saccade
