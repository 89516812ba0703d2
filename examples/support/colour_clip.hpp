// One camera's frames in colour, from a video, a stack or a folder, and the flags that go with them.
#pragma once

#include <unistd.h>

#include "saccade/pipelines/ball_camera.hpp"
#include "support/frame_files.hpp"
#include "support/program.hpp"
#include "support/track_picture.hpp"

namespace examples {

inline CLI::Option* add_fps(CLI::App& flags, double& fps) {
  return flags.add_option("--fps", fps, "Frames a second; by default the rate that a video states")
      ->check(CLI::Range(1e-3, 1e6));
}

inline CLI::Option* add_colours(CLI::App& flags, std::vector<saccade::vec3f>& colours) {
  const auto choose = [&colours](const std::vector<float>& levels) {
    if (levels.size() % 3 != 0) throw CLI::ValidationError("--colour", "each needs three numbers, R,G,B");
    for (std::size_t k = 0; k < levels.size(); k += 3) colours.push_back({levels[k], levels[k + 1], levels[k + 2]});
  };
  return flags
      .add_option_function<std::vector<float>>("--colour,--color", choose,
                                               "R,G,B from 0 to 255: a ball's colour, roughly; once for each ball")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->check(CLI::Range(0.0, 255.0));
}

class colour_clip {
 public:
  /// `scale` is for deep frames, and is measured unless it is given. With an `fps` of 0, the files give the rate.
  colour_clip(const std::vector<std::filesystem::path>& paths, saccade::grey_scale scale, double fps)
      : paths_(paths), source_(open()), scale_(scale), fps_(fps > 0 ? fps : 1 / source_.interval()) {
    if (!source_.doubt_about_times().empty()) throw saccade::io::file_error(paths[0], source_.doubt_about_times());
    extent_ = read(0).extent();
  }

  saccade::extent extent() const { return extent_; }
  const std::vector<std::filesystem::path>& files() const { return source_.files(); }
  void describe() const { note_gaps(source_); }

  bool has_rate() const { return !std::isnan(fps_); }
  void require_rate() const {
    if (!has_rate()) throw CLI::ValidationError("--fps", "it is required, since the frames state no times");
  }
  /// Whether the rate that was given is not the one that the files state.
  bool has_other_rate() const { return std::fabs(fps_ * source_.interval() - 1) > 0.2; }

  /// Of each frame, in seconds, or in frames if there is no rate. Missing frames count too.
  std::vector<double> times() const {
    std::vector<double> times = source_.numbers();
    for (double& time : times) time /= has_rate() ? fps_ : 1;
    return times;
  }

  /// It refers to this clip.
  saccade::colour_recording recording() {
    return {source_.numbers(), [this](int index) { return read(index); }};
  }

  /// Throws if a picture would replace a frame.
  void require_apart(const std::string& picture) const {
    require_safe_output(picture, files());
    if (std::filesystem::is_regular_file(picture) && !saccade::io::is_own_png(picture))
      require_no_frame(picture, source_, extent_);
  }

  /// The middle one of the frames that show a ball.
  saccade::image<saccade::colour<std::uint8_t>> frame_showing(const std::vector<int>& frames) {
    return read(frames.empty() ? 0 : frames[frames.size() / 2]);
  }

  /// The balls' paths over that frame.
  track_picture picture_of(const saccade::ball_paths& paths) {
    std::vector<int> frames;
    for (int frame = 0; frame < std::ssize(paths.frames); ++frame) {
      if (!paths.frames[static_cast<std::size_t>(frame)].empty()) frames.push_back(frame);
    }
    track_picture picture{frame_showing(frames)};
    std::map<int, int> latest;
    for (const int frame : frames) {
      for (const saccade::seen_ball& ball : paths.frames[static_cast<std::size_t>(frame)]) {
        if (frame - std::exchange(latest[ball.id], frame) > 6) picture.lift(ball.id);
        picture.add(ball.id, ball.centre.as<double>());
        picture.add_ring(ball.id, ball.centre.as<double>(), ball.radius);
      }
    }
    return picture;
  }

 private:
  saccade::io::frame_source open() const {
    return decode([&] { return saccade::io::frame_source{paths_}; });
  }

  saccade::image<saccade::colour<std::uint8_t>> read(int index) {
    if (index < next_) {
      source_ = open();
      next_ = 0;
    }
    if (isatty(STDERR_FILENO) != 0) std::cerr << "frame " << index << " of " << source_.size() << "  \r";
    const held_messages held;
    for (; next_ < index; ++next_) source_.next();
    ++next_;
    const saccade::io::frame picture = source_.next();
    if (!scale_.is_given() && !picture.has_8_bits) scale_ = source_.depth_of(picture).scale;
    return picture.in_colour(scale_);
  }

  std::vector<std::filesystem::path> paths_;
  saccade::io::frame_source source_;
  saccade::grey_scale scale_;
  double fps_;
  saccade::extent extent_;
  int next_ = 0;
};

}  // namespace examples
