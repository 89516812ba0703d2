// The frames of a search for movers, as the command line names them.
#pragma once

#include "saccade/io/frame_times.hpp"
#include "saccade/pipelines/sequence_search.hpp"
#include "support/frame_files.hpp"
#include "support/program.hpp"
#include "support/sky_chart.hpp"
#include "support/star_field.hpp"

namespace examples {

/// Whether the frame has no two different pixels, and so says nothing.
inline bool is_blank(sc::image_view<const float, sc::host_space> frame) {
  const float* const end = frame.data() + frame.extent().area();
  const float* const first = std::find_if(frame.data(), end, [](float pixel) { return std::isfinite(pixel); });
  return std::none_of(first, end, [&](float pixel) { return std::isfinite(pixel) && pixel != *first; });
}

/// A sequence that owns its pixels, and what its files say besides.
struct raw_frames : sc::frame_sequence {
  std::vector<std::shared_ptr<const sc::image<float>>> held{};
  std::vector<std::filesystem::path> names{};  ///< Of each frame's file.
  int blank = 0;
  sky_chart chart{};

  frame hold(sc::image<float> pixels) {
    return *held.emplace_back(std::make_shared<const sc::image<float>>(std::move(pixels)));
  }

  static raw_frames holding(examples::exposures sky) {
    raw_frames owner;
    static_cast<sc::frame_sequence&>(owner) = of(owner.hold(std::move(sky.frames)), sky.times);
    return owner;
  }
};

class sky_files {
 public:
  /// The files, and the options that must come with them.
  void add_flags(CLI::App& flags, sc::sequence_search_options& options) {
    auto* frames =
        flags.add_option("frames", paths_, "A cube, a video or a TIFF stack, or image or FITS files, or a folder");
    const auto give_psf = [&options](double sigma) {
      options.search.preparation.psf_sigma = sigma;
      options.measure_psf = false;
    };
    flags
        .add_option_function<double>("--psf", give_psf,
                                     "A source's Gaussian sigma in pixels; else it is measured in each frame")
        ->check(CLI::Range(sc::min_psf_sigma, sc::max_psf_sigma))
        ->needs(frames);
    frames->needs(flags.add_option("--max-speed", options.search.max_speed, "In pixels per unit of t")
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
    flags.add_flag_callback(
        "--no-align", [&options] { options.search.align = false; }, "Leaves the frames as they are");
    add_extension(flags, extension_)->needs(frames);
    flags.add_option("--dark", dark_, "An image that is subtracted from the frames")->needs(frames);
    flags.add_option("--flat", flat_, "An image that then divides them")->needs(frames);
    flags.add_option("--mask", mask_, "An image that is not 0 at the pixels to leave out")->needs(frames);
    flags.add_option("--variance", variance_, "An image of the pixels' variances")->needs(frames);
  }

  bool empty() const { return paths_.empty(); }

  /// `method` is the search's name on the command line. Unless it `holds` the frames, the sequence reads the files anew
  /// each time. Throws if one of the `outputs` would replace an input.
  raw_frames read(const std::string& method, bool holds, const std::vector<std::string>& outputs = {}) const {
    sc::io::frame_source source = open();
    for (const std::string& output : outputs) {
      sc::io::require_distinct(output, source.files());
      sc::io::require_distinct(output, {times_path_, dark_, flat_, mask_, variance_});
    }
    const sc::io::frame_times when = times_path_.empty() ? own_times(source) : listed_times(source);
    raw_frames sky{{.times = when.times, .for_each = [*this](const auto& visit) { stream(visit); }}};
    if (when.has_shifts) sky.exposures = when.shifts;
    std::vector<int> heights;
    std::vector<sc::frame_sequence::frame> kept;
    sky.for_each([&](int index, auto frame) {
      sky.size = {std::max(sky.size.width, frame.width()), std::max(sky.size.height, frame.height())};
      sky.blank += is_blank(frame) ? 1 : 0;
      sky.names.push_back(source.file_of(index));
      heights.push_back(frame.height());
      if (holds) kept.push_back(sky.hold(sc::upload(sc::cpu_backend{}, frame)));
    });
    if (holds) {
      sky.for_each = [kept](const auto& visit) {
        for (int index = 0; index < std::ssize(kept); ++index) visit(index, kept[static_cast<std::size_t>(index)]);
      };
    }
    read_calibration(source, sky);
    sky.chart = sky_chart{source, heights, sky.times, time_unit_.empty() ? sc::missing : seconds_in_.at(time_unit_)};
    sky.guesses = sky.chart.guesses(sky.size);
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
    const sc::io::source_options options{
        .extension = extension_, .sizes_may_differ = true, .except = {dark_, flat_, mask_, variance_}};
    return decode([&] { return sc::io::frame_source{paths_, options}; });
  }

  void stream(const sc::frame_sequence::visitor& visit) const {
    sc::io::frame_source source = open();
    for (int index = 0; index < source.size(); ++index) {
      sc::io::frame picture = decode([&] { return source.next(); });
      if (picture.channels.batch() > 1) picture.channels = picture.grey();
      visit(index, picture.channels);
    }
  }

  /// Each file holds one image for all frames, or one for each. A flat is scaled to a median of 1.
  void read_calibration(const sc::io::frame_source& frames, raw_frames& sky) const {
    const auto read_planes = [&](const std::filesystem::path& path, bool is_flat = false) {
      if (path.empty()) return sc::frame_sequence::frame{};
      auto source = decode([&] { return sc::io::frame_source{{path}}; });
      sc::image<float> planes = decode([&] { return sc::io::read_all(source); });
      if (planes.extent() != sky.size)
        throw sc::io::file_error(path,
                                 "is " + describe(planes.extent()) + ", but the frames are " + describe(sky.size));
      if (planes.batch() != 1 && planes.batch() != sky.count()) {
        throw sc::io::file_error(path, "holds " + std::to_string(planes.batch()) +
                                           " images, but must hold one, or one for each of the " +
                                           std::to_string(sky.count()) + " frames");
      }
      if (source.states_top_down(0) && frames.states_top_down(0) &&
          source.states_top_down(0) != frames.states_top_down(0))
        sc::io::flip_rows(planes);
      if (is_flat) {
        const std::span values{planes.data(), planes.data() + planes.extent().area() * planes.batch()};
        const auto median = static_cast<float>(sc::quantile({values.begin(), values.end()}, 0.5));
        if (!(median > 0)) throw sc::io::file_error(path, "is no flat field, since its median is not positive");
        for (float& value : values) value /= median;
      }
      return sky.hold(std::move(planes));
    };
    sky.dark = read_planes(dark_);
    sky.flat = read_planes(flat_, /*is_flat=*/true);
    sky.mask = read_planes(mask_);
    sky.variance = read_planes(variance_);
    const std::int64_t pixels = sky.mask.extent().area() * sky.mask.batch();
    const auto good = std::count(sky.mask.data(), sky.mask.data() + pixels, 0.0F);
    if (10 * good < pixels)
      throw sc::io::file_error(mask_, "masks over nine tenths of the pixels: its good ones must be 0");
    if (2 * good < pixels) std::cerr << "--mask leaves only " << 100 * good / pixels << "% of the pixels\n";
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

  const std::map<std::string, double> seconds_in_{{"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  std::vector<std::filesystem::path> paths_;
  std::string times_path_, time_unit_, extension_, dark_, flat_, mask_, variance_;
};

/// Says on standard error what the survey has found, and which frames it has left out.
inline void describe_survey(const sc::sequence_survey& survey, const raw_frames& sky,
                            const sc::sequence_search_options& options) {
  if (sky.exposures.empty() && options.search.align && options.search.preparation.remove_scene)
    std::cerr << (survey.is_aligned ? "the frames are aligned\n"
                                    : "the frames have no scene to align them by, and are taken as they are\n");
  for (std::size_t k = 0; k < sky.names.size(); ++k) {
    if (survey.statuses[k] == sc::alignment_status::ok) continue;
    std::cerr << "frame " << k << " (" << sky.names[k].string()
              << ") is left out, since it is not aligned: " << describe(survey.statuses[k]) << '\n';
  }
  if (!options.measure_psf) return;
  if (survey.psf_sigma > 0)
    std::cerr << "the PSF's sigma is about " << std::round(100 * survey.psf_sigma) / 100 << " px\n";
  if (survey.psf_sigma == 0) std::cerr << "there are no stars to measure the PSF on, so several widths are searched\n";
}

inline void print_movers(const std::vector<sc::finding>& found, const sky_chart& chart) {
  std::cout << "x,y,vx,vy,snr,flux" << (chart.has_sky() ? ",mjd,ra,dec,rate,position_angle\n" : "\n");
  for (const sc::finding& each : found) {
    const sc::mover& it = each.mover;
    std::string row = csv_row({it.position.x, it.position.y, it.velocity.x, it.velocity.y, it.snr});
    row.back() = ',';
    std::cout << row << sc::describe(it.flux) << (chart.has_sky() ? ',' + chart.columns_of(it) : "\n");
  }
}

}  // namespace examples
