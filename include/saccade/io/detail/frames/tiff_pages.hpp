// What a TIFF file's directories say of its pages, which OpenCV does not tell, and in part misreads. Internal.
#pragma once

#include <map>

#include "saccade/io/detail/frames/batches.hpp"
#include "saccade/io/detail/posix.hpp"
#include "saccade/io/text.hpp"

namespace saccade::io::detail {

inline bool is_tiff(std::string_view bytes) {
  using namespace std::string_view_literals;
  return contains(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}, bytes.substr(0, 4));
}

/// A file is a chain of directories. Each has a count, so many entries, and the place of the next. An entry is a tag, a
/// type, a count, and its values or their place. Every failure is a file_error.
class tiff_pages {
 public:
  explicit tiff_pages(const std::filesystem::path& path)
      : path_(path),
        file_(open_to_read(path)),
        size_(static_cast<std::uint64_t>(size_of(path, file_))),
        order_(bytes_at(0, 1) == "M" ? std::endian::big : std::endian::little),
        word_(number(bytes_at(2, 2)) == 43 ? 8 : 4) {}

  /// Whether each page is a frame, and no thumbnail. Throws if the chain leads out of the file or in a circle, or if
  /// the pages are not one sequence of frames that OpenCV reads rightly.
  std::vector<bool> frames() const {
    std::vector<bool> is_frame;
    std::string description;
    for (std::uint64_t place = number(bytes_at(word_, word_)); place != 0;) {
      if (std::ssize(is_frame) == max_batch)
        throw file_error(path_, "has more than " + std::to_string(max_batch) + " pages");
      const entries page = read_directory(place);
      is_frame.push_back(first_of(page, subfile_type, 0) % 2 == 0);
      if (is_frame.back()) require_decodable(page);
      if (is_frame.size() == 1 && page.contains(image_description)) description = values_of(page.at(image_description));
    }
    if (!contains(is_frame, true)) throw file_error(path_, "is truncated: it has no page");
    require_one_sequence(description, static_cast<double>(is_frame.size()));
    return is_frame;
  }

 private:
  using entries = std::map<std::uint64_t, std::string>;
  static constexpr std::uint64_t subfile_type = 254;
  static constexpr std::uint64_t bits_per_sample = 258;
  static constexpr std::uint64_t image_description = 270;
  static constexpr std::uint64_t samples_per_pixel = 277;
  static constexpr std::uint64_t planar_configuration = 284;
  static constexpr std::uint64_t sample_format = 339;

  std::string bytes_at(std::uint64_t place, std::uint64_t count) const {
    if (place > size_ || count > size_ - place) throw file_error(path_, "is truncated");
    return read_at(path_, file_, static_cast<off_t>(place), count);
  }
  std::uint64_t number(const std::string& bytes) const { return unsigned_from(bytes, order_); }

  /// Moves `place` on to the next directory.
  entries read_directory(std::uint64_t& place) const {
    constexpr std::uint64_t most_entries = 4096;
    const std::size_t count_bytes = word_ == 8 ? 8 : 2;
    const std::size_t entry_bytes = 4 + 2 * word_;
    const std::uint64_t count = number(bytes_at(place, count_bytes));
    if (count > most_entries) throw file_error(path_, "is truncated or damaged");
    const std::string bytes = bytes_at(place + count_bytes, count * entry_bytes + word_);
    entries found;
    for (std::size_t at = 0; at < count * entry_bytes; at += entry_bytes)
      found[number(bytes.substr(at, 2))] = bytes.substr(at, entry_bytes);
    place = number(bytes.substr(count * entry_bytes));
    return found;
  }

  /// Of the types that matter here, 3 has two bytes and 4 has four.
  std::size_t value_bytes(const std::string& entry) const {
    const std::uint64_t type = number(entry.substr(2, 2));
    return type == 3 || type == 4 ? 2 * (type - 2) : 1;
  }

  std::string values_of(const std::string& entry) const {
    const std::uint64_t length = min<std::uint64_t>(number(entry.substr(4, word_)), 1 << 16) * value_bytes(entry);
    const std::string field = entry.substr(4 + word_);
    return length <= word_ ? field : bytes_at(number(field), length);
  }

  std::uint64_t first_of(const entries& page, std::uint64_t tag, std::uint64_t otherwise) const {
    return page.contains(tag) ? number(values_of(page.at(tag)).substr(0, value_bytes(page.at(tag)))) : otherwise;
  }

  void require_decodable(const entries& page) const {
    const std::uint64_t bits = first_of(page, bits_per_sample, 1);
    const std::uint64_t format = first_of(page, sample_format, 1);  // Unsigned, signed or floats.
    if (bits > 8 && first_of(page, samples_per_pixel, 1) > 1 && first_of(page, planar_configuration, 1) == 2) {
      throw file_error(path_,
                       "has separate colour planes of more than 8 bits, which OpenCV scrambles: save it interleaved");
    }
    if ((format == 3 && bits < 32) || (format == 1 && bits > 16) || (format == 2 && bits > 32)) {
      throw file_error(path_, "has " + std::to_string(bits) +
                                  "-bit samples of a type that OpenCV does not read: save it in 16 bits or as float32");
    }
  }

  /// ImageJ and OME describe a stack's axes in its first page. ImageJ gives a very large stack only that one directory.
  void require_one_sequence(const std::string& description, double pages) const {
    const auto stated = [&](const std::string& key) {
      const std::size_t at = description.find(key);
      const std::string rest = at == std::string::npos ? "" : description.substr(at + key.size(), 20);
      return parse_number(rest.substr(0, rest.find_first_not_of(digits))).value_or(1);
    };
    const double moments = max(stated("\nframes="), stated(" SizeT=\""));
    const double depths = max(stated("\nslices="), stated(" SizeZ=\""));
    const double channels = max(stated("\nchannels="), stated(" SizeC=\""));
    if ((channels > 1 && pages > moments * depths) || (moments > 1 && depths > 1)) {
      throw file_error(path_, "is a hyperstack, whose pages are also channels or slices: save one of those as a stack");
    }
    if (stated("\nimages=") > pages)
      throw file_error(path_, "states more images than it has pages for: save it as a BigTIFF or OME-TIFF");
  }

  std::filesystem::path path_;
  descriptor file_;
  std::uint64_t size_;
  std::endian order_;
  std::size_t word_;  ///< The bytes of a place: 8 in a BigTIFF.
};

}  // namespace saccade::io::detail
