// Measures the balls of a recording once more, from the pixels around where each was found.
#pragma once

#include <deque>

#include "saccade/balls/ball_finder.hpp"
#include "saccade/balls/streak_fit.hpp"
#include "saccade/pipelines/ball_camera.hpp"
#include "saccade/stereo/synchrony.hpp"

namespace saccade {

/// Measures each ball in two ways: by its rim, as a `ball_finder` does, which knows the lens and needs only a third of
/// the rim, and by `fit_streak`, which suits a blurred ball. A ball takes the way that gives it the smoothest path.
template <backend Backend>
class rim_sharpener {
  using picture = image<colour<std::uint8_t>>;

 public:
  /// For frames of this extent. Throws if the camera or the appearance is invalid.
  rim_sharpener(const Backend& backend, const pinhole_camera& camera, extent frame, const ball_appearance& ball)
      : frame_(frame),
        grey_(cpu_backend{}, {crop_for(frame, validated(ball).max_radius), 2}),
        crops_(backend, grey_.shape()),
        near_(backend, grey_.extent()),
        origin_(backend, {}),
        sighting_(backend),
        find_(backend, {grey_.extent()}, camera, frame, ball) {}

  /// Reads the recording once more, and waits for the backend. Throws if a frame has another extent.
  void operator()(const colour_recording& recording, ball_paths& paths) {
    ball_paths by_rim = paths;
    ball_paths by_streak = paths;
    const auto count = static_cast<int>(paths.frames.size());
    std::vector<std::pair<int, seen_ball>> added;
    frames_.clear();
    first_ = 0;
    for (int frame = 0; frame < count; ++frame) {
      while (first_ + std::ssize(frames_) < min(frame + reach + 1, count))
        require_size("the frame", frames_.emplace_back(recording.read(first_ + static_cast<int>(frames_.size()))),
                     frame_, 1);
      for (; first_ < frame - reach; ++first_) frames_.pop_front();
      for (seen_ball& ball : by_rim.frames.begin()[frame])
        fit_rim(pixels_of(frame), usual_radius(paths, frame, ball.id), ball);
      for (seen_ball& ball : by_streak.frames.begin()[frame]) fit_blur(paths, frame, ball);
      for (int id = 1; id <= max_balls; ++id) extend(paths, frame, id, added);
    }
    for (int id = 1; id <= max_balls; ++id) {
      const double plain = roughness(paths, id);
      const double of_rim = roughness(by_rim, id) / 1.5;  // Where all do well, the rim's is the truest.
      const double of_streak = roughness(by_streak, id);
      if (plain < min(of_rim, of_streak / 1.2)) continue;
      for (int frame = 0; frame < count; ++frame) {
        for (seen_ball& ball : paths.frames.begin()[frame]) {
          if (ball.id == id) ball = *ball_in(of_streak < of_rim ? by_streak : by_rim, frame, id);
        }
      }
    }
    for (const auto& [frame, ball] : added) {
      paths.frames.begin()[frame].push_back(ball);
      std::ranges::sort(paths.frames.begin()[frame], {}, &seen_ball::id);
    }
  }

 private:
  static constexpr int reach = 12;  ///< The frames on either side that show what is behind a ball.

  static extent crop_for(extent frame, double max_radius) {
    const int side = static_cast<int>(min(4 * max_radius, 1.0 * max_side)) + 2 * edge_margin;
    return {min(side, frame.width), min(side, frame.height)};
  }

  const picture& pixels_of(int frame) const { return frames_.begin()[frame - first_]; }

  static const seen_ball* ball_in(const ball_paths& paths, int frame, int id) {
    if (frame < 0 || frame >= std::ssize(paths.frames)) return nullptr;
    const std::vector<seen_ball>& balls = paths.frames.begin()[frame];
    const auto found = std::ranges::find(balls, id, &seen_ball::id);
    return found == balls.end() ? nullptr : &*found;
  }

  /// A ball that is partly lost in its background seems smaller than in the frames around.
  static double usual_radius(const ball_paths& paths, int frame, int id) {
    std::vector<double> radii;
    for (int other = frame - 4; other <= frame + 4; ++other) {
      if (const seen_ball* ball = ball_in(paths, other, id)) radii.push_back(ball->radius);
    }
    return quantile(radii, 0.75);
  }

  static double roughness(const ball_paths& paths, int id) {
    pixel_track track;
    for (int frame = 0; frame < std::ssize(paths.frames); ++frame) {
      if (const seen_ball* ball = ball_in(paths, frame, id)) track.push_back({1.0 * frame, ball->place.as<double>()});
    }
    return track.roughness();
  }

  static void move_to(vec2 centre, double radius, seen_ball& ball) {
    ball.place = ball.place + (centre.as<float>() - ball.centre);
    ball.centre = centre.as<float>();
    ball.radius = static_cast<float>(radius);
  }

  void fit_rim(const picture& pixels, double radius, seen_ball& ball) {
    const vec2 centre = ball.centre.as<double>();
    const double slack = 0.3 * radius + 1.5 * max(radius - ball.radius, 0.0);
    const pixel_index origin = crop_origin(centre, grey_.extent(), frame_);
    for (int y = 0; y < grey_.height(); ++y) {
      for (int x = 0; x < grey_.width(); ++x) {
        const colour<std::uint8_t> pixel = pixels(origin.x + x, origin.y + y);
        grey_(x, y, 0) = luminance(pixel[0], pixel[1], pixel[2]);
        grey_(x, y, 1) =
            norm((origin + pixel_index{x, y}).as<double>() - centre) < max(radius, 1.0 * ball.radius) + slack ? 1 : 0;
      }
    }
    const Backend& backend = origin_.backend();
    copy(backend, grey_, crops_);
    origin_.set(origin);
    saccade::apply(backend, threshold{0}, crops_.view().images(1), near_);
    find_.prepare(backend, crops_.view().images(0));
    find_(crops_.view().images(0), near_,
          {.origins = origin_.data(), .boxes = nullptr, .per_camera = 1, .size = grey_.extent(), .frame = frame_},
          sighting_);
    const ball_sighting found = sighting_.to_host();
    const bool is_near = norm(found.in_image.centre - centre) < slack + 1 &&
                         found.in_image.radius > 0.7 * min(radius, 1.0 * ball.radius) &&
                         found.in_image.radius < 1.5 * max(radius, 1.0 * ball.radius);
    if (found.quality == 0 || !is_near) return;
    move_to(found.in_image.centre, found.in_image.radius, ball);
    ball.rim = max(static_cast<float>(min(found.quality, 1.0)), plain_rim);
  }

  /// Adds a ball whose rim shows just where its path would go on, in the frame before or after that path.
  void extend(const ball_paths& paths, int frame, int id, std::vector<std::pair<int, seen_ball>>& added) {
    if (ball_in(paths, frame, id) != nullptr) return;
    const int way = ball_in(paths, frame + 1, id) != nullptr ? 1 : -1;
    const seen_ball* const next = ball_in(paths, frame + way, id);
    const seen_ball* const beyond = ball_in(paths, frame + 2 * way, id);
    if (next == nullptr || beyond == nullptr) return;
    const vec2f expected = 2.0F * next->centre - beyond->centre;
    seen_ball ball = *next;
    move_to(expected.as<double>(), next->radius, ball);
    ball.rim = 0;
    fit_rim(pixels_of(frame), next->radius, ball);
    if (ball.rim > 0 && norm(ball.centre - expected) < 0.3F * next->radius &&
        abs(ball.radius / next->radius - 1) < 0.15F)
      added.emplace_back(frame, ball);
  }

  /// It starts from where the ball was found, and from places around that, since only a part of it may have shown.
  void fit_blur(const ball_paths& paths, int frame, seen_ball& ball) const {
    array<std::vector<double>, 2> strides;
    for (int other = frame - 2; other <= frame + 2; ++other) {
      const seen_ball* const from = ball_in(paths, other, ball.id);
      const seen_ball* const to = ball_in(paths, other + 1, ball.id);
      for (int axis = 0; axis < 2 && from != nullptr && to != nullptr; ++axis)
        strides[axis].push_back((to->centre - from->centre)[axis]);
    }
    const double radius = usual_radius(paths, frame, ball.id);
    const swept_disc guess{ball.centre.as<double>(), radius, {quantile(strides[0], 0.5), quantile(strides[1], 0.5)}};
    if (!(norm(guess.stride) > 0.15 * radius)) return;
    const double slack = max(radius - ball.radius, 0.0);
    const std::vector<backed_pixel> pixels =
        pixels_around(paths, frame, ball, 1.3 * radius + slack + 0.55 * norm(guess.stride) + 1);
    swept_disc best = fit_streak(pixels, guess);
    for (int side = 0; side < 4 && slack > 0.2 * radius; ++side) {
      swept_disc start = guess;
      start.centre[side / 2] += side % 2 == 0 ? slack : -slack;
      if (const swept_disc tried = fit_streak(pixels, start); tried.misfit < best.misfit) best = tried;
    }
    if (norm(best.centre - guess.centre) < 0.5 * radius + 1.5 * slack) move_to(best.centre, best.radius, ball);
  }

  std::vector<backed_pixel> pixels_around(const ball_paths& paths, int frame, const seen_ball& ball,
                                          double range) const {
    const auto radius = static_cast<float>(usual_radius(paths, frame, ball.id));
    const int step = static_cast<int>(range / 24) + 1;
    const int half = static_cast<int>(range) / step;
    std::vector<backed_pixel> pixels;
    for (int k = 0; k < square(2 * half + 1); ++k) {
      const pixel_index at =
          ball.centre.as<int>() + step * pixel_index{k % (2 * half + 1) - half, k / (2 * half + 1) - half};
      if (frame_.contains(at.x, at.y) && norm(at.as<float>() - ball.centre) < range)
        pixels.push_back({at.as<double>(), levels_of(pixels_of(frame)(at.x, at.y)).template as<double>(),
                          behind(paths, frame, ball, radius, at)});
    }
    return pixels;
  }

  /// The mean of the nearest few frames in which the ball is elsewhere.
  vec3 behind(const ball_paths& paths, int frame, const seen_ball& ball, float radius, pixel_index at) const {
    vec3f sum{};
    int count = 0;
    for (int k = 2; k < 2 * reach + 2 && count < 3; ++k) {
      const int other = frame + (k % 2 == 0 ? k / 2 : -k / 2);
      const seen_ball* const then = ball_in(paths, other, ball.id);
      if (other < first_ || other >= first_ + std::ssize(frames_) || (then == nullptr && k < 8)) continue;
      const vec2f drift = then != nullptr ? (ball.place - ball.centre) - (then->place - then->centre) : vec2f{};
      const pixel_index there = (at.as<float>() + drift + vec2f{0.5F, 0.5F}).as<int>();
      const bool is_covered = then != nullptr && norm(there.as<float>() - then->centre) <
                                                     1.3F * max(then->radius, radius) + 0.6F * norm(then->velocity) + 1;
      if (is_covered || !frame_.contains(there.x, there.y)) continue;
      sum = sum + levels_of(pixels_of(other)(there.x, there.y));
      ++count;
    }
    return sum.as<double>() / count;
  }

  extent frame_;
  std::deque<picture> frames_;  ///< Those within reach,
  int first_ = 0;               ///< from this one on.
  image<std::uint8_t> grey_;    ///< A crop, and where in it the rim may be.
  image<std::uint8_t, Backend> crops_;
  bit_mask<Backend> near_;
  parameter<pixel_index, Backend> origin_;
  result<ball_sighting, Backend> sighting_;
  ball_finder<Backend> find_;
};

}  // namespace saccade
