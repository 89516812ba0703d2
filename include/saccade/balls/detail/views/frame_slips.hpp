// Finds the frames that a recorder has lost or repeated without saying so. Each shifts all later times by whole frames.
#pragma once

#include "saccade/stereo/synchrony.hpp"

namespace saccade::detail {

/// One camera's frames, and its leading ball in each. Pixels are NaN where there is none.
struct camera_clock {
  std::vector<double> times;
  std::vector<vec2> pixels;
  double period;
  double noise = 1;                                         ///< Of the pixels.
  std::vector<int> slips = std::vector<int>(times.size());  ///< The frames lost before each; -1 if it is a repeat.

  void slip(std::size_t frame, int frames) {
    slips[frame] += frames;
    for (std::size_t k = frame; k < times.size(); ++k) times[k] += frames * period;
  }

  /// A ball's track on this clock, from its pixel in each frame.
  pixel_track track_of(const std::vector<vec2>& seen) const {
    pixel_track track;
    for (std::size_t k = 0; k < times.size(); ++k) {
      if (is_finite(seen[k]) && (track.empty() || times[k] > track.back().time + period / 2))
        track.push_back({times[k], seen[k]});
    }
    return track;
  }

  /// The frame that is nearest to a time, but never the first.
  std::size_t frame_near(double time) const {
    const std::ptrdiff_t frame = std::ranges::lower_bound(times, time - period / 2) - times.begin();
    return static_cast<std::size_t>(clamp<std::ptrdiff_t>(frame, 1, max<std::ptrdiff_t>(std::ssize(times) - 1, 1)));
  }

  /// By how much smoother the ball's path would be with such a slip, in squared sigmas.
  double gain(std::size_t frame, int frames) const {
    if (frame >= times.size() || slips[frame] + frames < -1) return -infinity;
    if (slips[frame] + frames >= 0) return cost(frame, 0) - cost(frame, frames);
    const auto stride = [&](std::size_t to) {
      return to > 0 && to < times.size() ? norm(pixels[to] - pixels[to - 1]) : missing;
    };
    const double usual = std::fmin(stride(frame - 1), stride(frame + 1));
    const bool is_exact = stride(frame) < 0.01 * usual && usual > 2 * noise;
    return is_exact || (stride(frame) < min(2 * noise, 0.15 * usual) && usual > 8 * noise) ? 100 : -infinity;
  }

 private:
  /// A bounce or a wrong pixel costs only so much, and no slip mends it.
  double cost(std::size_t frame, int frames) const {
    pixel_track near;
    for (std::size_t k = frame - min<std::size_t>(frame, 4); k < min(frame + 4, times.size()); ++k) {
      const double time = times[k] + (k >= frame ? frames * period : 0);
      if (is_finite(pixels[k]) && (near.empty() || time > near.back().time + period / 2))
        near.push_back({time, pixels[k]});
    }
    if (near.size() < 5 || !is_finite(pixels[frame] - pixels[frame - 1])) return 0;
    // Perspective bends a fast ball's path by more than a parabola can.
    const double error = noise + 0.01 * norm(near.back().pixel - near.front().pixel) / static_cast<double>(near.size());
    double sum = 0;
    for (std::size_t first = 0; first + 4 <= near.size(); ++first)
      sum += 8 * std::log1p(square(norm(near.jerk(first)) / error) / 8);
    return sum;
  }
};

inline constexpr int most_lost_frames = 4;  ///< A longer jump is more likely another ball.

/// Mends the slips that several clocks share, or one alone, by the smoothness of the ball's paths. `offsets` bring
/// their times together. The plainest go first, since a slip also disturbs the frames around it.
inline void mend_strides(const std::vector<camera_clock*>& clocks, const std::vector<double>& offsets) {
  const camera_clock& first = *clocks[0];
  const auto frame_in = [&](std::size_t camera, std::size_t frame) {
    return camera == 0 ? frame : clocks[camera]->frame_near(first.times[frame] + offsets[0] - offsets[camera]);
  };
  const auto best_at = [&](std::size_t frame) {
    std::pair<double, int> best{0, 0};
    for (int frames = -1; frames <= most_lost_frames; ++frames) {
      // A slip must earn its keep, so taking one back is as easy as making one is hard.
      double gain =
          (clocks.size() == 1 ? 22 : 16) * (abs(first.slips[frame]) - abs(first.slips[frame] + frames) > 0 ? 0.2 : -1);
      for (std::size_t camera = 0; camera < clocks.size(); ++camera)
        gain += clocks[camera]->gain(frame_in(camera, frame), frames);
      best = frames != 0 && gain - 3 * abs(frames) > best.first ? std::pair{gain - 3 * abs(frames), frames} : best;
    }
    return best;
  };
  for (int round = 0; round < 3; ++round) {
    for (std::size_t frame = 1; frame < first.times.size(); ++frame) {
      const auto [gain, frames] = best_at(frame);
      bool is_best = gain > 0;
      for (std::size_t later = frame + 1; is_best && later < min(frame + 4, first.times.size()); ++later)
        is_best = best_at(later).first <= gain;
      for (std::size_t camera = clocks.size(); is_best && camera-- > 0;)
        clocks[camera]->slip(frame_in(camera, frame), frames);
    }
  }
}

/// Mends one slip between two cameras that only the rays show, since the ball was slow or away. Returns whether there
/// was one. `offset` holds before it or after it.
inline bool mend_rays(camera_clock& first, camera_clock& second, const track_pair& pair, double offset) {
  constexpr double enough = 24;
  struct slip {
    double gain = enough;
    camera_clock* clock = nullptr;
    std::size_t frame = 0;
    int frames = 0;
  } best;
  const auto consider = [&](camera_clock& clock, double time, int frames, double support) {
    const std::size_t frame = clock.frame_near(time);
    if (clock.slips[frame] + frames < 0) return;
    const double gain = 2 * support + clock.gain(frame, frames);
    if (gain > best.gain) best = {gain, &clock, frame, frames};
  };
  const double now = judge_offset(pair, offset).support;
  for (const int growth : {-2, -1, 1, 2}) {  // Of the offset, in frames.
    for (const double before : {offset, offset - growth * second.period}) {
      const double after = before + growth * second.period;
      double support = judge_offset(pair, after).support;
      for (std::size_t k = 0; k + 3 < pair.size(); ++k) {
        support += pair.support(pair.miss(k, before)) - pair.support(pair.miss(k, after));
        if (k < 2 || support < now) continue;
        // One camera has lost frames, or the other has not lost those that it seemed to.
        consider(first, pair.time(k + 1), -growth, support - now);
        consider(second, pair.time(k + 1) - before, growth, support - now);
      }
    }
  }
  if (best.clock != nullptr) best.clock->slip(best.frame, best.frames);
  return best.clock != nullptr;
}

}  // namespace saccade::detail
