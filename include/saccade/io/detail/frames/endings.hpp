// Whether a file is whole. OpenCV makes up the rest of a cut JPEG, and ends a cut GIF or video early. Internal.
#pragma once

#include "saccade/io/detail/frames/batches.hpp"
#include "saccade/io/detail/posix.hpp"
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

/// Whether a video is as long as its container says. MP4 and QuickTime are a row of boxes that each begin with their
/// length, AVI is a row of RIFF chunks, and Matroska has one segment. A stream that states no length may end anywhere.
inline bool has_stated_length(const std::filesystem::path& path) {
  const descriptor file = open_to_read(path);
  const auto size = static_cast<std::uint64_t>(size_of(path, file));
  const std::string lead = read_at(path, file, 0, 128);
  if (const std::size_t at = lead.find("\x18\x53\x80\x67");
      lead.starts_with("\x1A\x45\xDF\xA3") && at < 100 && at + 12 < lead.size()) {
    // The length has as many bytes as its first has leading zeros, and one more. All ones mean that it is unknown.
    const int bytes = min(std::countl_zero(static_cast<unsigned char>(lead[at + 4])), 7) + 1;
    const std::uint64_t unknown = saccade::low_bits(7 * bytes);
    const std::uint64_t length =
        unsigned_from(lead.substr(at + 4, static_cast<std::size_t>(bytes)), std::endian::big) & unknown;
    return length == unknown || at + 4 + static_cast<std::size_t>(bytes) + length <= size;
  }
  const bool is_riff = lead.starts_with("RIFF");
  if (!is_riff && lead.find("ftyp") != 4) return true;
  for (std::uint64_t place = 0; place + 16 <= size;) {
    const std::string head = read_at(path, file, static_cast<off_t>(place), 16);
    const std::string type = head.substr(is_riff ? 0 : 4, 4);
    std::uint64_t length = is_riff ? 8 + unsigned_from(head.substr(4, 4), std::endian::little)
                                   : unsigned_from(head.substr(0, 4), std::endian::big);
    if (length == 1) length = unsigned_from(head.substr(8), std::endian::big);
    if (length > size - place)
      return !contains(std::array{"RIFF", "mdat", "moov", "moof"}, type);  // Or it is a trailer.
    if (length < 8) break;
    place += length;
  }
  return true;
}

}  // namespace saccade::io::detail
