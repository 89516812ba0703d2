// Which images of a FITS file are frames. Internal.
#pragma once

#include <ranges>

#include "saccade/io/detail/frames/fits_file.hpp"
#include "saccade/io/detail/frames/fits_times.hpp"
#include "saccade/io/detail/frames/frame_file.hpp"

namespace saccade::io::detail {

class fits_frames : public frame_file {
 public:
  /// `extension` is a number or a name, or empty. A file that `is_one_exposure`, as each of many is, has colours where
  /// it has three planes, and chips where it has several images without times of their own.
  fits_frames(const std::filesystem::path& path, const std::string& extension, bool is_one_exposure)
      : frame_file(path), file_(path) {
    for (int number = 0; file_.move_to(number); ++number) {
      file_.require_whole();
      if (number == 0) primary_ = stated_label();
      if (auto found = describe(number, is_one_exposure)) units_.push_back(*found);
    }
    if (units_.empty()) fail("holds no image");
    if (extension.empty()) {
      keep_frames(is_one_exposure);
    } else {
      keep_named(extension);
    }
    for (const unit& each : units_) require_readable(each);
  }

  file_contents contents() const override {
    file_contents all{.size = size_of(units_[0])};
    for (const unit& each : units_) {
      frame_label label = each.label;
      if (std::isnan(label.time)) label.time = primary_.time;
      if (label.rows == row_order::unstated) label.rows = primary_.rows;
      if (each.frames() > 1) label.time = missing;
      all.frames.insert(all.frames.end(), static_cast<std::size_t>(each.frames()), label);
    }
    return all;
  }

  /// Colours are averaged, since each plane is as good a measure of a faint source as the others.
  frame next() override {
    const unit& current = units_.at(next_unit_);
    file_.move_to(current.number);
    frame result{make_batch(path(), {size_of(current)}), current.bits == BYTE_IMG, path()};
    const int planes = current.is_colour ? 3 : 1;
    std::vector<double> sums = read_plane(current, ++planes_read_);
    for (int plane = 1; plane < planes; ++plane) {
      std::ranges::transform(sums, read_plane(current, ++planes_read_), sums.begin(), std::plus{});
    }
    std::ranges::transform(sums, result.channels.data(), [&](double sum) {
      return static_cast<float>(std::fabs(sum / planes) <= std::numeric_limits<float>::max() ? sum / planes : missing);
    });
    if (planes_read_ == current.lengths[2]) {
      ++next_unit_;
      planes_read_ = 0;
    }
    return result;
  }

  std::string header(int index) const override {
    const unit* current = units_.data();
    for (long rest = index; rest >= current->frames(); ++current) rest -= current->frames();
    file_.move_to(current->number);
    return file_.header();
  }

 private:
  using axes = std::array<long, 9>;  ///< CFITSIO reads no more.

  struct unit {
    int number = 0;
    std::string name;
    std::string chip;
    int rank = 0;
    axes lengths{};
    int bits = 0;  ///< As BITPIX, for the values after scaling.
    bool is_colour = false;
    frame_label label;

    long frames() const { return is_colour ? 1 : lengths[2]; }
  };

  static extent size_of(const unit& image) {
    return {static_cast<int>(image.lengths[0]), static_cast<int>(image.lengths[1])};
  }

  frame_label stated_label() const {
    const std::string rows = folded(file_.text("ROWORDER"));
    const row_order other = rows == "bottom-up" ? row_order::bottom_up : row_order::unstated;
    return {header_times{[&](const char* key) { return file_.text(key); }}.middle(),
            rows == "top-down" ? row_order::top_down : other};
  }

  std::optional<unit> describe(int number, bool is_one_exposure) const {
    int type = 0;
    file_.call(fits_get_hdu_type, &type);
    if (type != IMAGE_HDU) return {};
    unit found{.number = number, .name = file_.text("EXTNAME"), .label = stated_label()};
    found.lengths.fill(1);
    file_.call(fits_get_img_dim, &found.rank);
    file_.call(fits_get_img_size, static_cast<int>(found.lengths.size()), found.lengths.data());
    if (found.rank < 2 || std::ranges::min(found.lengths) <= 0) return {};
    file_.call(fits_get_img_equivtype, &found.bits);
    for (const char* key : {"CCDNAME", "CCDNUM", "CCDCHIP", "CHIPID", "DETSEC", "AMPNAME"})
      found.chip += file_.text(key);
    const std::string space = folded(file_.text("CTYPE3") + file_.text("COLORSPC") + file_.text("CSPACE"));
    found.is_colour =
        found.lengths[2] == 3 && (space.find("rgb") != std::string::npos || (is_one_exposure && space.empty()));
    return found;
  }

  /// Variances, masks and the like, by the names that observatories' pipelines give them.
  static bool is_auxiliary(const unit& image) {
    constexpr std::string_view beginnings[] = {"err",   "var",        "ivar",  "invvar", "unc",  "sigma", "rms",
                                               "noise", "wht",        "wgt",   "weight", "dq",   "qual",  "mask",
                                               "msk",   "bpm",        "flag",  "ctx",    "samp", "area",  "psf",
                                               "bkg",   "background", "thumb", "preview"};
    const std::string name = folded(image.name);
    const std::string last_word = name.substr(name.find_last_of("._ -") + 1);
    return name == "time" || name == "con" || name == "exp" ||
           std::ranges::any_of(beginnings, [&](std::string_view word) {
             return name.starts_with(word) || last_word.starts_with(word);
           });
  }

  std::string names() const {
    constexpr std::size_t most = 8;
    std::string list;
    for (const unit& each : units_ | std::views::take(most)) {
      list +=
          (list.empty() ? "" : ", ") + std::to_string(each.number) + (each.name.empty() ? "" : " (" + each.name + ")");
    }
    return units_.size() > most ? list + " and more" : list;
  }

  void keep_named(const std::string& extension) {
    const auto is_other = [&](const unit& each) {
      return std::to_string(each.number) != extension && folded(each.name) != folded(extension);
    };
    if (std::ranges::all_of(units_, is_other))
      fail("has no image in the extension " + excerpt(extension) + ", but in " + names());
    std::erase_if(units_, is_other);
    if (units_.size() > 1) require_sequence(false);
  }

  void keep_frames(bool is_one_exposure) {
    if (!std::ranges::all_of(units_, is_auxiliary)) std::erase_if(units_, is_auxiliary);
    if (units_.size() > 1) require_sequence(is_one_exposure);
  }

  /// Several images are frames if each has its own time, or if they are alike and nothing says that they are chips.
  void require_sequence(bool is_one_exposure) const {
    const unit& first = units_.front();
    const auto kind_of = [](const unit& each) { return folded(each.name, "0123456789"); };
    const bool has_times = std::ranges::adjacent_find(units_, [](const unit& a, const unit& b) {
                             return !(std::fabs(a.label.time - b.label.time) > 0);
                           }) == units_.end();
    const bool are_alike = std::ranges::all_of(units_, [&](const unit& each) {
      const std::string kind = kind_of(each);
      const bool is_chip = kind.find("ccd") != std::string::npos || kind.find("chip") != std::string::npos ||
                           kind.find("amp") != std::string::npos;
      const bool fits_name = (kind == kind_of(units_.back()) || each.number == 0) && !is_chip;
      return size_of(each) == size_of(first) && each.chip == first.chip &&
             (has_times || (fits_name && !is_one_exposure));
    });
    if (!are_alike)
      fail("has images in the extensions " + names() + ", which are no frames of one sequence: name the one to read");
  }

  void require_readable(const unit& image) const {
    if (std::any_of(image.lengths.begin() + 3, image.lengths.end(), [](long length) { return length != 1; })) {
      fail("holds a " + std::to_string(image.rank) + "-D array, but must hold an image or a cube");
    }
    checked_shape(path(), image.lengths[0], image.lengths[1], image.lengths[2]);
    file_.move_to(image.number);
    if (!file_.is_compressed()) return;
    // CFITSIO would give garbage for the first, and fails on the second.
    if (file_.text("ZBITPIX") == "64")
      fail(
          "holds 64-bit integers in compressed tiles, which CFITSIO cannot read: save them in 32 bits, or "
          "uncompressed");
    if (file_.text("ZCMPTYPE") == "NOCOMPRESS")
      fail("holds NOCOMPRESS tiles, which CFITSIO cannot read: save them as a plain image, or compressed");
  }

  /// `plane` counts from 1.
  std::vector<double> read_plane(const unit& image, long plane) const {
    axes steps;
    steps.fill(1);
    axes first = steps;
    axes last = image.lengths;
    first[2] = last[2] = plane;
    int stored_bits = 0;
    file_.call(fits_get_img_type, &stored_bits);
    // Plain floats have their own NaN, and CFITSIO's search for it would turn the smallest ones to 0.
    double blank = stored_bits > 0 || file_.is_compressed() ? missing : 0;
    int any_blank = 0;
    std::vector<double> values(static_cast<std::size_t>(size_of(image).area()));
    // Unlike fits_read_img, this takes compressed images that have more than three axes.
    file_.call(fits_read_subset, TDOUBLE, first.data(), last.data(), steps.data(), &blank, values.data(), &any_blank);
    return values;
  }

  fits_file file_;
  frame_label primary_;
  std::vector<unit> units_;
  std::size_t next_unit_ = 0;
  long planes_read_ = 0;
};

}  // namespace saccade::io::detail
