// The frames of a search for movers, as the command line names them.
#pragma once

#include "saccade/io/frame_times.hpp"
#include "saccade/io/frames.hpp"
#include "saccade/pipelines/mover_search_options.hpp"
#include "support/program.hpp"
#include "support/star_field.hpp"

namespace examples {

/// The frames that have no two different pixels, and so say nothing.
inline int count_blank(const sc::image<float>& frames) {
  int blank = 0;
  for (int frame = 0; frame < frames.batch(); ++frame) {
    const float* const end = &frames(0, 0, frame) + frames.extent().area();
    const float* const first =
        std::find_if(&frames(0, 0, frame), end, [](float pixel) { return std::isfinite(pixel); });
    blank += std::none_of(first, end, [&](float pixel) { return std::isfinite(pixel) && pixel != *first; }) ? 1 : 0;
  }
  return blank;
}

class sky_files {
 public:
  /// The files, and the options that must come with them.
  void add_flags(CLI::App& flags, sc::mover_search_options& options) {
    auto* frames =
        flags.add_option("frames", paths_, "A (T, H, W) .npy or FITS cube, or image or FITS files, or a folder");
    frames->needs(flags.add_option("--psf", options.preparation.psf_sigma, "A source's Gaussian sigma, in pixels")
                      ->check(CLI::Range(sc::min_psf_sigma, sc::max_psf_sigma))
                      ->needs(frames));
    frames->needs(flags.add_option("--max-speed", options.max_speed, "In pixels per unit of t")
                      ->check(CLI::Range(0.0, 1e100))
                      ->needs(frames));
    flags
        .add_option("--times", times_path_, "CSV with t, and optionally the scene's shift dx,dy; else t counts frames")
        ->needs(frames);
  }

  bool empty() const { return paths_.empty(); }

  /// `method` is the search's name on the command line.
  exposures read(const std::string& method) const {
    sc::io::frame_times when = times_path_.empty() ? sc::io::frame_times{} : sc::io::read_frame_times(times_path_);
    exposures sky{sc::io::read_frames(paths_), std::move(when.times), std::move(when.shifts)};
    const int count = sky.frames.batch();
    if (const int usable = count - count_blank(sky.frames); usable < 3) {
      throw sc::io::file_error(paths_[0],
                               "a search needs 3 frames that are not blank, and there are " + std::to_string(usable));
    }
    if (times_path_.empty()) {
      for (int frame = 0; frame < count; ++frame) sky.times.push_back(frame);
      sky.shifts.resize(sky.times.size());
    } else if (std::ssize(sky.times) != count) {
      throw sc::io::file_error(
          times_path_, "has " + std::to_string(sky.times.size()) + " times for " + std::to_string(count) + " frames");
    } else if (sc::effective_duration(sky.times) == 0) {
      throw sc::io::file_error(times_path_, "gives every frame the same time");
    } else if (std::ranges::any_of(sky.shifts, [](sc::vec2 shift) { return norm(shift) > sc::max_side; })) {
      throw sc::io::file_error(times_path_, "has a shift of more than " + std::to_string(sc::max_side) + " px");
    } else if (method != "stack" && !std::ranges::is_sorted(sky.times)) {
      throw sc::io::file_error(times_path_, "has times that go back, which --method " + method + " cannot follow");
    }
    return sky;
  }

 private:
  std::vector<std::filesystem::path> paths_;
  std::string times_path_;
};

inline void print_movers(const std::vector<sc::mover>& movers) {
  std::cout << "x,y,vx,vy,snr\n";
  for (const sc::mover& each : movers) {
    std::cout << csv_row({each.position.x, each.position.y, each.velocity.x, each.velocity.y, each.snr});
  }
}

}  // namespace examples
