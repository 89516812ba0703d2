// Frames one at a time, with their times, from any mix of files and folders. Link with saccade::fits.
#pragma once

#include "saccade/io/detail/frames/decoders.hpp"
#include "saccade/io/detail/frames/fits_frames.hpp"
#include "saccade/io/detail/frames/sequences.hpp"
#include "saccade/io/detail/frames/timing.hpp"

namespace saccade::io {

struct source_options {
  /// The extension of a FITS file, by number or name, or the array of a .npz archive, where that is not plain.
  std::string extension{};
  /// Three planes of a lone FITS file are colours, not frames. They always are in each of several files.
  bool is_one_picture = false;
  bool sizes_may_differ = false;                ///< Otherwise a frame of another size than the first is refused.
  std::vector<std::filesystem::path> except{};  ///< Files in a directory that are no frames, such as a dark.
};

/// Holds one file open and one frame in memory, however long the sequence is. Every failure is a file_error.
class frame_source {
 public:
  /// Takes videos, TIFF stacks, images, .npy, .npz and FITS files, and directories. A directory's files go with frame9
  /// before frame10. So do `paths` if they are sorted as by a shell; else they keep their order. It goes through all
  /// headers, and through a video's frames, so what is known to be cut or of another size is refused here.
  /// Throws std::invalid_argument if there are no paths.
  explicit frame_source(const std::vector<std::filesystem::path>& paths, source_options options = {})
      : files_(detail::frame_files(paths, options.except)), options_(std::move(options)) {
    double interval = missing;
    for (const std::filesystem::path& path : files_) {
      detail::file_contents contents = open(path)->contents();
      if (contents.size.area() > 0) require_size(path, contents.size);
      // A camera that splits its recording starts each part's times at 0.
      const double start = contents.is_video && !labels_.empty() ? labels_.back().time + interval : 0;
      for (detail::frame_label& label : contents.frames) label.time += start;
      labels_.insert(labels_.end(), contents.frames.begin(), contents.frames.end());
      ends_.push_back(labels_.size());
      interval = contents.interval;
    }
    require_row_orders();
    settle_times(interval);
  }

  int size() const { return static_cast<int>(labels_.size()); }
  const std::vector<std::filesystem::path>& files() const { return files_; }
  const std::filesystem::path& file_of(int index) const { return files_[file_index(static_cast<std::size_t>(index))]; }

  /// Each frame's time in seconds: from a video's start, or for FITS from 1970 to the middle of the exposure. Empty
  /// unless every frame has one.
  const std::vector<double>& times() const { return timing_.times; }
  /// The median step between those times, or NaN.
  double interval() const { return timing_.interval; }
  /// Each frame's place in the sequence, from 0 in steps of 1 with gaps where frames are missing. It comes from the
  /// times, or else from the numbers in the files' names, or else is the index.
  const std::vector<double>& numbers() const { return timing_.numbers; }
  /// Why the numbers may be wrong, as when only some frames state a time, or else an empty text.
  const std::string& doubt_about_times() const { return timing_.doubt; }

  /// A frame's FITS header, as cards of 80 characters. It is empty for the other formats.
  std::string header_of(int index) const {
    saccade::require_between("the frame's index", index, 0, size() - 1);
    const std::size_t file = file_index(static_cast<std::size_t>(index));
    if (!detail::is_fits_name(files_[file])) return {};
    return open(files_[file])->header(index - static_cast<int>(file > 0 ? ends_[file - 1] : 0));
  }
  /// Whether a frame's file holds its top row first, if it says so.
  std::optional<bool> states_top_down(int index) const {
    const detail::frame_label& label = labels_.at(static_cast<std::size_t>(index));
    return label.rows == detail::row_order::unstated ? std::nullopt : std::optional{is_top_down(label)};
  }

  /// The next frame. Rows run as in the first one. Throws std::invalid_argument after the last.
  frame next() {
    saccade::require_between("the next frame's index", position_, 0, labels_.size() - 1);
    const std::size_t file = file_index(position_);
    if (!open_ || position_ == (file > 0 ? ends_[file - 1] : 0)) open_ = open(files_[file]);
    frame picture = open_->next();
    require_size(files_[file], picture.extent());
    if (is_top_down(labels_[position_++]) != is_top_down(labels_[0])) flip_rows(picture.channels);
    return picture;
  }

  /// What the values of one of its frames mean. All deeper than 8 bits share one scale, so the first call for such a
  /// frame reads the whole sequence.
  frame_depth depth_of(const frame& picture) {
    if (picture.has_8_bits) return {};
    if (depth_) return *depth_;
    depth_survey survey;
    if (size() == 1) survey.add(picture);
    for (std::size_t file = 0, index = 0; file < files_.size() && size() > 1; ++file) {
      for (const auto reader = open(files_[file]); index < ends_[file]; ++index) survey.add(reader->next());
    }
    return depth_.emplace(survey.depth());
  }

 private:
  std::unique_ptr<detail::frame_file> open(const std::filesystem::path& path) const {
    if (detail::is_fits_name(path)) {
      return std::make_unique<detail::fits_frames>(path, options_.extension,
                                                   options_.is_one_picture || files_.size() > 1);
    }
    if (!detail::has_extension(path, {".npz"})) return detail::open_decoder(path);
    return std::make_unique<detail::array_frames>(path, detail::frames_in_archive(path, options_.extension));
  }

  std::size_t file_index(std::size_t index) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(ends_, index) - ends_.begin());
  }

  void require_size(const std::filesystem::path& path, extent size) {
    if (size_.area() == 0) {
      size_ = size;
      sized_by_ = path;
    }
    if (size == size_ || options_.sizes_may_differ) return;
    throw file_error(
        path, "is " + saccade::describe(size) + ", but " + sized_by_.string() + " is " + saccade::describe(size_));
  }

  static bool is_top_down(const detail::frame_label& label) { return label.rows == detail::row_order::top_down; }

  /// Without the keyword, FITS means bottom-up, but many cameras' programs write top-down.
  void require_row_orders() const {
    const auto stated = std::ranges::find_if(labels_, is_top_down);
    const auto silent = std::ranges::find(labels_, detail::row_order::unstated, &detail::frame_label::rows);
    if (stated == labels_.end() || silent == labels_.end()) return;
    throw file_error(file_of(static_cast<int>(silent - labels_.begin())),
                     "has no ROWORDER, but " + file_of(static_cast<int>(stated - labels_.begin())).string() +
                         " is TOP-DOWN: give every frame the keyword");
  }

  void settle_times(double video_interval) {
    std::vector<double> stamps(labels_.size());
    std::ranges::transform(labels_, stamps.begin(), &detail::frame_label::time);
    timing_ = detail::timing_of(std::move(stamps), video_interval, [&](int index) { return file_of(index).string(); });
    if (!timing_.times.empty()) return;
    if (files_.size() == labels_.size()) timing_.numbers = detail::numbers_in_names(files_);
    for (std::size_t k = timing_.numbers.size(); k < labels_.size(); ++k)
      timing_.numbers.push_back(static_cast<double>(k));
    for (int k = 1; k < size() && timing_.doubt.empty(); ++k) {
      const auto number = timing_.numbers.begin() + k;
      if (number[0] - number[-1] < 100.0 * size()) continue;  // Or a counter has started again.
      timing_.doubt = "the files' numbers leap from " + file_of(k - 1).string() + " to " + file_of(k).string();
    }
  }

  std::vector<std::filesystem::path> files_;
  source_options options_;
  std::vector<detail::frame_label> labels_;
  std::vector<std::size_t> ends_;  ///< Of each file's frames.
  detail::frame_timing timing_;
  extent size_;
  std::filesystem::path sized_by_;
  std::optional<frame_depth> depth_;
  std::unique_ptr<detail::frame_file> open_;
  std::size_t position_ = 0;
};

}  // namespace saccade::io
