// Measures the balls of a recording once more, by the edges around where each was found.
#pragma once

#include "saccade/balls/ball_finder.hpp"
#include "saccade/pipelines/ball_camera.hpp"

namespace saccade {

/// Fits each ball's rim as a `ball_finder` does, which knows the lens and needs only a third of the rim. A frame keeps
/// its ball if no such rim is near, and a ball keeps all of them if its path is smoother so, as a blurred one's is.
template <backend Backend>
class rim_sharpener {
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

  /// Reads the recording once more, and waits for the backend.
  void operator()(const colour_recording& recording, ball_paths& paths) {
    ball_paths sharp = paths;
    for (std::size_t frame = 0; frame < paths.frames.size(); ++frame) {
      const image<colour<std::uint8_t>> pixels = recording.read(static_cast<int>(frame));
      for (seen_ball& ball : sharp.frames[frame]) sharpen(pixels, usual_radius(paths, frame, ball.id), ball);
    }
    for (int id = 1; id <= max_balls; ++id) {
      if (roughness(sharp, id) > 1.3 * roughness(paths, id)) continue;
      for (std::size_t frame = 0; frame < paths.frames.size(); ++frame) {
        for (std::size_t k = 0; k < paths.frames[frame].size(); ++k) {
          if (paths.frames[frame][k].id == id) paths.frames[frame][k] = sharp.frames[frame][k];
        }
      }
    }
  }

 private:
  static extent crop_for(extent frame, double max_radius) {
    const int side = static_cast<int>(min(4 * max_radius, 1.0 * max_side)) + 2 * edge_margin;
    return {min(side, frame.width), min(side, frame.height)};
  }

  static const seen_ball* ball_in(const ball_paths& paths, std::size_t frame, int id) {
    if (frame >= paths.frames.size()) return nullptr;
    const auto found = std::ranges::find(paths.frames[frame], id, &seen_ball::id);
    return found == paths.frames[frame].end() ? nullptr : &*found;
  }

  /// A ball that is partly lost in its background seems smaller than in the frames around.
  static double usual_radius(const ball_paths& paths, std::size_t frame, int id) {
    std::vector<double> radii;
    for (std::size_t other = frame - min<std::size_t>(frame, 4); other <= frame + 4; ++other) {
      if (const seen_ball* ball = ball_in(paths, other, id)) radii.push_back(ball->radius);
    }
    return quantile(radii, 0.75);
  }

  /// The usual size of a path's third differences.
  static double roughness(const ball_paths& paths, int id) {
    std::vector<double> sizes;
    for (std::size_t frame = 0; frame < paths.frames.size(); ++frame) {
      const auto centre = [&](std::size_t later) {
        const seen_ball* const ball = ball_in(paths, frame + later, id);
        return ball != nullptr ? ball->centre.as<double>() : vec2{missing, missing};
      };
      sizes.push_back(norm(centre(3) - centre(0) - 3.0 * (centre(2) - centre(1))));
    }
    return quantile(sizes, 0.5);
  }

  void sharpen(const image<colour<std::uint8_t>>& pixels, double radius, seen_ball& ball) {
    const vec2 centre = ball.centre.as<double>();
    const double slack = 0.3 * radius + 1.5 * max(radius - ball.radius, 0.0);
    const pixel_index origin = crop_origin(centre, grey_.extent(), frame_);
    for (int y = 0; y < grey_.height(); ++y) {
      for (int x = 0; x < grey_.width(); ++x) {
        const colour<std::uint8_t> pixel = pixels(origin.x + x, origin.y + y);
        grey_(x, y, 0) = luminance(pixel[0], pixel[1], pixel[2]);
        grey_(x, y, 1) = norm((origin + pixel_index{x, y}).as<double>() - centre) < max(radius, 1.0 * ball.radius) + slack ? 1 : 0;
      }
    }
    const Backend& backend = origin_.backend();
    copy(backend, grey_, crops_);
    origin_.set(origin);
    saccade::apply(backend, threshold{0}, crops_.view().images(1), near_);
    find_.prepare(backend, crops_.view().images(0));
    find_(crops_.view().images(0), near_, {.origins = origin_.data(), .boxes = nullptr, .per_camera = 1, .size = grey_.extent(), .frame = frame_},
          sighting_);
    const ball_sighting found = sighting_.to_host();
    const bool is_near = norm(found.in_image.centre - centre) < slack + 1 && found.in_image.radius > 0.7 * min(radius, 1.0 * ball.radius) &&
                         found.in_image.radius < 1.5 * max(radius, 1.0 * ball.radius);
    if (found.quality == 0 || !is_near) return;
    ball.place = ball.place + (found.in_image.centre - centre).as<float>();
    ball.centre = found.in_image.centre.as<float>();
    ball.radius = static_cast<float>(found.in_image.radius);
    ball.rim = max(static_cast<float>(min(found.quality, 1.0)), plain_rim);
  }

  extent frame_;
  image<std::uint8_t> grey_;  ///< A crop, and where in it the rim may be.
  image<std::uint8_t, Backend> crops_;
  bit_mask<Backend> near_;
  parameter<pixel_index, Backend> origin_;
  result<ball_sighting, Backend> sighting_;
  ball_finder<Backend> find_;
};

}  // namespace saccade
