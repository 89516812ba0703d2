// Tracks balls in one camera's footage, with no calibration.
#include "support/colour_clip.hpp"

namespace sc = saccade;

namespace {

class track_ball {
 public:
  static constexpr const char* description =
      "Tracks balls in one camera's footage, which may shake and pan. Prints frame,t,id,x,y,radius in pixels.";

  void add_flags(CLI::App& flags) {
    flags.add_option("source", source_, "A video, a stack, a folder or image files")->required();
    examples::add_numbers(flags, "--radius", radius_, 2, ':', "MIN:MAX, a ball's radius in pixels")->required();
    flags.add_option("--balls", balls_, "The most balls in view at once (default 1, or one for each colour)")
        ->check(CLI::Range(1, sc::max_balls));
    examples::add_colours(flags, colours_);
    examples::add_fps(flags, fps_);
    examples::add_scale(flags, scale_);
    flags.add_flag("--live", is_live_, "Use only earlier frames, as a live camera must");
    flags.add_option("-o,--output", picture_, "PNG to draw the paths in, over a frame")
        ->check(examples::named_like(".png"));
  }

  void run(const auto& backend) {
    if (balls_ > 0 && std::ssize(colours_) > balls_)
      throw CLI::ValidationError("--balls", "it is less than the number of colours");
    const sc::ball_search search{radius_[0], radius_[1],
                                 balls_ > 0 ? balls_ : std::max(static_cast<int>(colours_.size()), 1), colours_};
    search.validate();
    examples::colour_clip clip{{source_.begin(), source_.end()}, scale_, fps_};
    clip.require_apart(picture_);
    const sc::ball_paths paths =
        is_live_ ? follow_live(backend, clip, search) : sc::find_balls(backend, clip.recording(), search);
    if (!picture_.empty()) sc::io::write_png(picture_, clip.picture_of(paths).pixels());

    const std::vector<double> times = clip.times();
    std::cout << "frame,t,id,x,y,radius\n";
    for (std::size_t frame = 0; frame < paths.frames.size(); ++frame) {
      for (const sc::seen_ball& ball : paths.frames[frame])
        std::cout << frame << ','
                  << examples::csv_row({times[frame], 1.0 * ball.id, ball.centre.x, ball.centre.y, ball.radius});
    }
    clip.describe();
    if (!clip.has_rate()) std::cerr << "t counts frames, since they state no times; see --fps\n";
    std::cerr << "a ball in " << std::ranges::count_if(paths.frames, [](const auto& balls) { return !balls.empty(); })
              << " of " << paths.frames.size() << " frames\n";
  }

 private:
  static sc::ball_paths follow_live(const auto& backend, examples::colour_clip& clip, const sc::ball_search& search) {
    const sc::colour_recording recording = clip.recording();
    sc::ball_camera camera{backend, clip.extent(), search};
    auto frame = sc::make_image<sc::colour<std::uint8_t>>(backend, clip.extent());
    auto balls = sc::make_list<sc::seen_ball>(backend, search.balls);
    sc::ball_paths paths;
    for (int index = 0; const double number : recording.numbers) {
      sc::copy(backend, recording.read(index++), frame);
      camera(frame, number, balls);
      paths.frames.push_back(balls.to_host());
    }
    return paths;
  }

  std::vector<std::string> source_;
  std::string picture_;
  std::vector<double> radius_;
  std::vector<sc::vec3f> colours_;
  sc::grey_scale scale_;
  double fps_ = 0;
  int balls_ = 0;
  bool is_live_ = false;
};

}  // namespace

int main(int argc, char** argv) { return examples::run_program<track_ball>("track_ball", argc, argv); }
