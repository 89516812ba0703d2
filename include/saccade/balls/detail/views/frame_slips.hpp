// Finds the frames that a recorder has lost or repeated without saying so. Each shifts all later times by whole frames.
#pragma once

#include "saccade/stereo/synchrony.hpp"

namespace saccade::detail {

/// One camera's frames, and its leading ball in each. Pixels are NaN where there is none.
struct camera_clock {
  std::vector<double> times;
  std::vector<vec2> pixels;
  double period;
  std::vector<int> slips = std::vector<int>(times.size());  ///< The frames lost before each; -1 if it is a repeat.

  void slip(std::size_t frame, int frames) {
    slips[frame] += frames;
    for (std::size_t k = frame; k < times.size(); ++k) times[k] += frames * period;
  }

  /// A ball's track on this clock, from its pixel in each frame.
  pixel_track track_of(const std::vector<vec2>& seen) const {
    pixel_track track;
    for (std::size_t k = 0; k < times.size(); ++k) {
      if (is_finite(seen[k]) && (track.empty() || times[k] > track.back().time + period / 2)) track.push_back({times[k], seen[k]});
    }
    return track;
  }

  /// The ball's stride to a frame, for a period of time. NaN if that is not known.
  vec2 stride(std::ptrdiff_t frame) const {
    if (frame < 1 || frame >= std::ssize(times)) return {missing, missing};
    const auto k = static_cast<std::size_t>(frame);
    return period / (times[k] - times[k - 1]) * (pixels[k] - pixels[k - 1]);
  }
};

/// Compares the stride to one frame with those around it, which change steadily.
class stride_test {
 public:
  stride_test(const camera_clock& clock, std::size_t frame) : own_(clock.stride(static_cast<std::ptrdiff_t>(frame))) {
    constexpr int reach = 4;
    std::vector<timed_pixel> others;
    for (int away = -reach; away <= reach; ++away) {
      const vec2 stride = clock.stride(static_cast<std::ptrdiff_t>(frame) + away);
      if (away != 0 && is_finite(stride)) others.push_back({1.0 * away, stride});
    }
    // The line through two of them that most others lie near. It passes over a second slip.
    for (std::size_t a = 0; a < others.size() && others.size() > 3; ++a) {
      for (std::size_t b = a + 1; b < others.size(); ++b) {
        const vec2 slope = (others[b].pixel - others[a].pixel) / (others[b].time - others[a].time);
        const vec2 middle = others[a].pixel - others[a].time * slope;
        std::vector<double> misses;
        for (const auto& [away, stride] : others) misses.push_back(norm(stride - middle - away * slope));
        // The nearest ones count in full, so that no line is taken from beyond a bounce.
        const double nearest = nearest_miss(others, middle, slope);
        const double scatter = max(quantile(misses, 0.7), nearest) + 0.1 + 0.03 * norm(middle);
        if (scatter >= scatter_) continue;
        scatter_ = scatter;
        usual_ = middle;
      }
    }
  }

  /// How much it speaks for so many lost frames, in squared sigmas. It is 0 if it says nothing.
  double gain(int frames) const {
    if (!std::isfinite(scatter_) || !is_finite(own_)) return 0;
    if (frames == -1 && own_ == vec2{} && norm(usual_) > 0.3) return 100;
    const auto misfit = [&](int lost) { return square(norm(own_ - (1.0 + lost) * usual_) / scatter_) / max(1.0 + lost, 1.0); };
    return misfit(frames) > 6 ? min(misfit(0) - misfit(frames), 0.0) : misfit(0) - misfit(frames);
  }

 private:
  /// The miss of the worse side, by the better of its two nearest strides.
  static double nearest_miss(const std::vector<timed_pixel>& others, vec2 middle, vec2 slope) {
    vec2 sides{missing, missing};
    for (const auto& [away, stride] : others) {
      if (std::fabs(away) <= 2) sides[away < 0 ? 0 : 1] = std::fmin(sides[away < 0 ? 0 : 1], norm(stride - middle - away * slope));
    }
    return std::fmax(std::fmax(sides.x, sides.y), 0.0);
  }

  vec2 own_;
  vec2 usual_{};
  double scatter_ = infinity;
};

inline constexpr int most_lost_frames = 4;  ///< A longer jump is more likely another ball.

/// Mends the slips that the strides show, of all cameras at once or of one.
inline void mend_strides(std::vector<camera_clock>& clocks) {
  constexpr double enough_for_all = 16;
  constexpr double enough_for_one = 25;
  const std::size_t longest = std::ranges::max(clocks, {}, [](const camera_clock& clock) { return clock.times.size(); }).times.size();
  for (std::size_t frame = 1; frame < longest; ++frame) {
    std::vector<stride_test> tests;
    for (const camera_clock& clock : clocks) tests.emplace_back(clock, frame);
    std::vector<int> best(clocks.size());
    double most = 0;
    for (int frames = -1; frames <= most_lost_frames; ++frames) {
      double of_all = -enough_for_all;
      double of_some = 0;
      std::vector<int> some;
      for (const stride_test& test : tests) {
        of_all += test.gain(frames);
        of_some += max(test.gain(frames) - enough_for_one, 0.0);
        some.push_back(test.gain(frames) > enough_for_one ? frames : 0);
      }
      if (max(of_all, of_some) > most) best = of_all > of_some ? std::vector(clocks.size(), frames) : some;
      most = max(most, max(of_all, of_some));
    }
    for (std::size_t camera = 0; camera < clocks.size(); ++camera) {
      if (best[camera] != 0 && frame < clocks[camera].times.size()) clocks[camera].slip(frame, best[camera]);
    }
  }
}

/// Mends one slip between two cameras that only the rays show, since the ball was slow or away. Returns whether there
/// was one. `offset` holds before it or after it.
inline bool mend_rays(camera_clock& first, camera_clock& second, const track_pair& pair, double offset) {
  constexpr double enough = 12;
  struct slip {
    double gain = enough;
    double time = missing;  ///< On the first camera's clock.
    int frames = 0;         ///< By which the offset grows.
    double offset = 0;      ///< Before it.
  } best;
  const double now = judge_offset(pair, offset).support;
  for (const int frames : {-2, -1, 1, 2}) {
    for (const double before : {offset, offset - frames * second.period}) {
      double support = judge_offset(pair, before + frames * second.period).support;
      for (std::size_t k = 0; k + 3 < pair.size(); ++k) {
        support += pair.support(pair.miss(k, before)) - pair.support(pair.miss(k, before + frames * second.period));
        if (k >= 2 && support - now > best.gain) best = {support - now, pair.time(k + 1), frames, before};
      }
    }
  }
  if (best.frames == 0) return false;
  // Frames are lost far more often than repeated. The strides tell more exactly where.
  camera_clock& loser = best.frames > 0 ? second : first;
  const double time = best.time - (best.frames > 0 ? best.offset : 0) - loser.period / 2;
  const std::ptrdiff_t near = std::ranges::lower_bound(loser.times, time) - loser.times.begin();
  auto frame = static_cast<std::size_t>(clamp<std::ptrdiff_t>(near, 1, std::ssize(loser.times) - 1));
  double most = 2;
  for (std::ptrdiff_t k = max<std::ptrdiff_t>(near - 6, 1); k < min(near + 7, std::ssize(loser.times)); ++k) {
    const double gain = stride_test{loser, static_cast<std::size_t>(k)}.gain(abs(best.frames));
    frame = gain > most ? static_cast<std::size_t>(k) : frame;
    most = max(most, gain);
  }
  loser.slip(frame, abs(best.frames));
  return true;
}

}  // namespace saccade::detail
