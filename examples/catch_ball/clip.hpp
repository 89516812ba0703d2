// A stereo clip, from a video, a stack or a folder of images for each camera.
#pragma once

#include "support/frame_files.hpp"

namespace examples {

class stereo_clip {
 public:
  /// Throws unless both cameras have the same frames. `scale` is for deep frames, and is measured unless it is given.
  stereo_clip(const std::filesystem::path& left, const std::filesystem::path& right, saccade::grey_scale scale)
      : sources_{open(left), open(right)}, scale_(scale) {
    const auto& [first, second] = sources_;
    if (first.size() != second.size()) {
      throw saccade::io::file_error(right, "holds " + std::to_string(second.size()) + " images, but " + left.string() +
                                               " holds " + std::to_string(first.size()));
    }
    for (int k = 0; k < size(); ++k) {
      const std::filesystem::path name = first.file_of(k).filename();
      const bool has_other_namesake =
          first.files().size() > 1 && name != second.file_of(k).filename() && std::filesystem::exists(right / name);
      if (!has_other_namesake && std::fabs(number_in(first, k) - number_in(second, k)) < 0.5) continue;
      throw saccade::io::file_error(
          first.file_of(k), "would be paired with " + second.file_of(k).string() + " at frame " + std::to_string(k) +
                                ", although their times differ: a frame is missing on one side");
    }
    read_pair();
    extent_ = pair_[0].extent();
  }

  int size() const { return sources_[0].size(); }
  saccade::extent extent() const { return extent_; }
  /// The frames a second that the files state, or NaN.
  double rate() const { return 1 / sources_[0].interval(); }
  /// A pair's place in the recording, which counts missing frames too.
  double number(int index) const { return number_in(sources_[0], index); }

  void describe() const { note_gaps(sources_[0]); }

  std::vector<std::filesystem::path> files() const {
    std::vector<std::filesystem::path> all = sources_[0].files();
    all.insert(all.end(), sources_[1].files().begin(), sources_[1].files().end());
    return all;
  }

  /// Puts the next pair into a batch of two. Throws if an image is damaged, or not of the first one's size.
  void next(saccade::image_view<std::uint8_t, saccade::host_space> target) {
    if (pair_.empty()) read_pair();
    for (const int camera : {0, 1})
      saccade::copy(saccade::cpu_backend{}, pair_[static_cast<std::size_t>(camera)], target.images(camera));
    pair_.clear();
  }

 private:
  static saccade::io::frame_source open(const std::filesystem::path& path) {
    auto source = decode([&] { return saccade::io::frame_source{{path}}; });
    if (!source.doubt_about_times().empty()) throw saccade::io::file_error(path, source.doubt_about_times());
    return source;
  }

  static double number_in(const saccade::io::frame_source& source, int index) {
    return source.numbers()[static_cast<std::size_t>(index)];
  }

  void read_pair() {
    const held_messages held;
    for (saccade::io::frame_source& source : sources_) {
      const saccade::io::frame picture = source.next();
      if (!pair_.empty() && picture.extent() != pair_[0].extent()) {
        throw saccade::io::file_error(picture.file, "is " + std::to_string(picture.extent().width) + "x" +
                                                        std::to_string(picture.extent().height) +
                                                        ", which is not the size of the left camera's frames");
      }
      pair_.push_back(picture.grey(scale_.is_given() ? scale_ : source.depth_of(picture).scale));
    }
  }

  std::array<saccade::io::frame_source, 2> sources_;
  saccade::grey_scale scale_;
  std::vector<saccade::image<std::uint8_t>> pair_;  ///< Read, and not yet given out.
  saccade::extent extent_;
};

}  // namespace examples
