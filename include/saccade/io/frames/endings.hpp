// Whether a file is whole. OpenCV makes up the rest of a cut JPEG, and ends a cut GIF or TIFF stack early. Internal.
#pragma once

#include "saccade/io/frames/batches.hpp"
#include "saccade/io/posix.hpp"
#include "saccade/io/text.hpp"

namespace saccade::io::detail {

inline bool is_jpeg(std::string_view bytes) { return bytes.starts_with("\xFF\xD8\xFF"); }

/// Goes from marker to marker until the one that ends the image. Segments that state their length are stepped over,
/// since they may hold a whole thumbnail.
inline bool reaches_jpeg_end(std::string_view bytes) {
  for (std::size_t at = bytes.find('\xFF'); at != std::string_view::npos && at + 1 < bytes.size();
       at = bytes.find('\xFF', at)) {
    const auto marker = static_cast<unsigned char>(bytes[++at]);
    if (marker == 0xD9) return true;
    const bool stands_alone = marker <= 1 || marker == 0xFF || (marker >= 0xD0 && marker <= 0xD8);
    if (!stands_alone) at += 1 + unsigned_from(std::string(bytes.substr(at + 1, 2)), std::endian::big);
  }
  return false;
}

inline bool reaches_gif_end(const std::filesystem::path& path) {
  const descriptor file = open_to_read(path);
  const std::string tail = read_at(path, file, max<off_t>(size_of(path, file) - 16, 0), 16);
  return tail.find(std::string_view{"\0;", 2}) != std::string::npos;
}

inline bool is_tiff(std::string_view bytes) {
  using namespace std::string_view_literals;
  return contains(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}, bytes.substr(0, 4));
}

/// Follows the chain of a TIFF file's directories: each has a count, so many entries, and the place of the next.
/// Throws if it leads out of the file, or in a circle.
inline int count_tiff_pages(const std::filesystem::path& path) {
  const descriptor file = open_to_read(path);
  const auto size = static_cast<std::uint64_t>(size_of(path, file));
  const std::endian order = read_at(path, file, 0, 1) == "M" ? std::endian::big : std::endian::little;
  const auto number_at = [&](std::uint64_t place, std::size_t bytes) {
    if (place > size || bytes > size - place) throw file_error(path, "is truncated");
    return unsigned_from(read_at(path, file, static_cast<off_t>(place), bytes), order);
  };
  const bool is_big = number_at(2, 2) == 43;
  const std::size_t place_bytes = is_big ? 8 : 4;
  const std::size_t count_bytes = is_big ? 8 : 2;
  int pages = 0;
  for (std::uint64_t place = number_at(place_bytes, place_bytes); place != 0;) {
    if (++pages > max_batch) throw file_error(path, "has more than " + std::to_string(max_batch) + " pages");
    const std::uint64_t entries = min(number_at(place, count_bytes), size);
    place = number_at(place + count_bytes + entries * (4 + 2 * place_bytes), place_bytes);
  }
  if (pages == 0) throw file_error(path, "is truncated: it has no page");
  return pages;
}

}  // namespace saccade::io::detail
