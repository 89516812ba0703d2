// The frames of a search for movers, as the command line names them.
#pragma once

#include "saccade/io/frame_times.hpp"
#include "saccade/pipelines/mover_search_options.hpp"
#include "support/frame_files.hpp"
#include "support/program.hpp"
#include "support/star_field.hpp"

namespace examples {

/// Whether the frame has no two different pixels, and so says nothing.
inline bool is_blank(sc::image_view<const float, sc::host_space> frame) {
  const float* const end = frame.data() + frame.extent().area();
  const float* const first = std::find_if(frame.data(), end, [](float pixel) { return std::isfinite(pixel); });
  return std::none_of(first, end, [&](float pixel) { return std::isfinite(pixel) && pixel != *first; });
}

/// Frames that can be gone through again and again, whether they are in memory or in files.
struct frame_sequence {
  using visitor = std::function<void(int, sc::image_view<const float, sc::host_space>)>;

  sc::extent size{};
  std::vector<double> times{};
  std::vector<sc::vec2> shifts{};
  int blank = 0;
  std::function<void(const visitor&)> for_each{};  ///< Calls visit(index, frame).

  static frame_sequence holding(exposures sky) {
    const auto frames = std::make_shared<const sc::image<float>>(std::move(sky.frames));
    return {
        .size = frames->extent(), .times = sky.times, .shifts = sky.shifts, .for_each = [frames](const visitor& visit) {
          for (int index = 0; index < frames->batch(); ++index) visit(index, frames->view().images(index));
        }};
  }
};

class sky_files {
 public:
  /// The files, and the options that must come with them.
  void add_flags(CLI::App& flags, sc::mover_search_options& options) {
    auto* frames =
        flags.add_option("frames", paths_, "A cube, a video or a TIFF stack, or image or FITS files, or a folder");
    frames->needs(flags.add_option("--psf", options.preparation.psf_sigma, "A source's Gaussian sigma, in pixels")
                      ->check(CLI::Range(sc::min_psf_sigma, sc::max_psf_sigma))
                      ->needs(frames));
    frames->needs(flags.add_option("--max-speed", options.max_speed, "In pixels per unit of t")
                      ->check(CLI::Range(0.0, 1e100))
                      ->needs(frames));
    flags
        .add_option("--times", times_path_,
                    "CSV with t, and optionally the scene's shift dx,dy; else the frames' own times are taken")
        ->needs(frames);
    flags
        .add_option("--time-unit", time_unit_,
                    "Of t and of speeds; by default the usual interval, or the unit of --times")
        ->check(CLI::IsMember(seconds_in_))
        ->needs(frames);
    add_extension(flags, extension_)->needs(frames);
  }

  bool empty() const { return paths_.empty(); }

  /// `method` is the search's name on the command line. Unless it `holds` the frames, the sequence reads the files anew
  /// each time. Throws if one of the `outputs` would replace an input.
  frame_sequence read(const std::string& method, bool holds, const std::vector<std::string>& outputs = {}) const {
    sc::io::frame_source source = open();
    for (const std::string& output : outputs) {
      sc::io::require_distinct(output, source.files());
      sc::io::require_distinct(output, {times_path_});
    }
    sc::io::frame_times when = times_path_.empty() ? own_times(source) : listed_times(source);
    frame_sequence sky{
        .times = when.times, .shifts = when.shifts, .for_each = [*this](const auto& visit) { stream(visit); }};
    if (holds)
      sky = frame_sequence::holding({decode([&] { return sc::io::read_all(source); }), when.times, when.shifts});
    sky.for_each([&](int /*index*/, auto frame) {
      sky.size = frame.extent();
      sky.blank += is_blank(frame) ? 1 : 0;
    });
    for (const std::string& output : outputs) require_no_frame(output, source, sky.size);

    if (const int usable = source.size() - sky.blank; usable < 3) {
      throw sc::io::file_error(paths_[0],
                               "a search needs 3 frames that are not blank, and there are " + std::to_string(usable));
    }
    const std::filesystem::path culprit = times_path_.empty() ? paths_[0] : std::filesystem::path{times_path_};
    if (sc::effective_duration(sky.times) == 0) throw sc::io::file_error(culprit, "gives every frame the same time");
    if (method != "stack" && !std::ranges::is_sorted(sky.times)) {
      throw sc::io::file_error(culprit, "has times that go back, which --method " + method + " cannot follow");
    }
    if (times_path_.empty()) note_gaps(source);
    if (times_path_.empty() && time_unit_.empty() && source.interval() > 0) {
      std::cerr << "t counts the usual interval between the frames, which is " << source.interval() << " s\n";
    }
    return sky;
  }

 private:
  sc::io::frame_source open() const {
    return decode([&] { return sc::io::frame_source{paths_, {.extension = extension_}}; });
  }

  void stream(const frame_sequence::visitor& visit) const {
    sc::io::frame_source source = open();
    for (int index = 0; index < source.size(); ++index) {
      sc::io::frame picture = decode([&] { return source.next(); });
      if (picture.channels.batch() > 1) picture.channels = picture.grey();
      visit(index, picture.channels);
    }
  }

  /// Counted from the first frame.
  sc::io::frame_times own_times(const sc::io::frame_source& source) const {
    if (!source.doubt_about_times().empty())
      throw sc::io::file_error(paths_[0], source.doubt_about_times() + ": give --times");
    sc::io::frame_times when{source.numbers(), std::vector<sc::vec2>(source.numbers().size())};
    if (time_unit_.empty()) return when;
    if (source.times().empty()) throw sc::io::file_error(paths_[0], "states no times, so --time-unit needs --times");
    for (double& time : when.times) time *= source.interval() / seconds_in_.at(time_unit_);
    return when;
  }

  sc::io::frame_times listed_times(const sc::io::frame_source& source) const {
    sc::io::frame_times when =
        sc::io::read_frame_times(times_path_, time_unit_.empty() ? sc::missing : seconds_in_.at(time_unit_));
    if (std::ssize(when.times) != source.size()) {
      throw sc::io::file_error(times_path_, "has " + std::to_string(when.times.size()) + " times for " +
                                                std::to_string(source.size()) + " frames");
    }
    if (std::ranges::any_of(when.shifts, [](sc::vec2 shift) { return norm(shift) > sc::max_side; })) {
      throw sc::io::file_error(times_path_, "has a shift of more than " + std::to_string(sc::max_side) + " px");
    }
    return when;
  }

  /// In `-o frames/*.png` the shell makes the first frame the output. It is named like the others, or is of their size.
  static void require_no_frame(const std::filesystem::path& output, const sc::io::frame_source& source,
                               sc::extent size) {
    if (!std::filesystem::is_regular_file(output)) return;
    const auto pattern = [](const std::filesystem::path& path) {
      std::string name = path.filename().string();
      std::erase_if(name, [](unsigned char c) { return std::isdigit(c) != 0; });
      return name;
    };
    const auto has_their_size = [&] {
      try {
        return decode([&] { return sc::io::read_float_image(output); }).extent() == size;
      } catch (const sc::io::file_error&) {
        return false;
      }
    };
    if (pattern(output) != pattern(source.files().front()) && !has_their_size()) return;
    throw sc::io::file_error(output, "is not written, since it seems to be one of the frames: name another output");
  }

  const std::map<std::string, double> seconds_in_{{"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  std::vector<std::filesystem::path> paths_;
  std::string times_path_, time_unit_, extension_;
};

/// Gives a search this part of each frame.
void load_frames(const auto& backend, const frame_sequence& sky, sc::rectangle part, auto& search) {
  auto stored = sc::make_image<float>(backend, {part.width, part.height});
  sky.for_each([&](int index, auto frame) {
    sc::copy(backend, frame.region(part), stored);
    search.load(index, stored);
    backend.synchronize();
  });
}

inline void print_movers(const std::vector<sc::mover>& movers) {
  std::cout << "x,y,vx,vy,snr\n";
  for (const sc::mover& each : movers) {
    std::cout << csv_row({each.position.x, each.position.y, each.velocity.x, each.velocity.y, each.snr});
  }
}

}  // namespace examples
