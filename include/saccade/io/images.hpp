// Image files, through stb.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>

#include "saccade/core/image.hpp"
#include "saccade/io/file.hpp"
#include "saccade/io/stb.hpp"

namespace saccade::io {

/// The most pixels in an image file. Neither side may pass `max_side`.
inline constexpr std::int64_t max_file_pixels = 1 << 27;

namespace detail {

inline void require_storable(const std::filesystem::path& path, extent size) {
  const auto fits = [](int side) { return side > 0 && side <= max_side; };
  if (fits(size.width) && fits(size.height) && size.area() <= max_file_pixels) return;
  throw file_error(path, "the image is " + saccade::detail::describe(size) + ", but must have 1 to " +
                             std::to_string(max_file_pixels) + " pixels, and at most " + std::to_string(max_side) +
                             " along a side");
}

/// Feeds stb, and notes whether it needed more bytes than there are: stb would make them up.
struct byte_source {
  std::string_view rest;
  const char* read_ahead = nullptr;  ///< stb's own buffer, which it asks for first. Only that may be left part full.
  bool ran_out = false;

  static int read(void* source, char* destination, int wanted) {
    auto& self = *static_cast<byte_source*>(source);
    if (self.read_ahead == nullptr) self.read_ahead = destination;
    const auto count = static_cast<int>(self.rest.copy(destination, static_cast<std::size_t>(wanted)));
    skip(source, count > 0 && destination == self.read_ahead ? count : wanted);
    return count;
  }
  static void skip(void* source, int count) {
    auto& self = *static_cast<byte_source*>(source);
    self.ran_out |= std::cmp_greater(count, self.rest.size());
    self.rest.remove_prefix(std::min(static_cast<std::size_t>(count), self.rest.size()));
  }
  static int at_end(void* source) { return static_cast<byte_source*>(source)->rest.empty() ? 1 : 0; }
};

/// Interleaved 16-bit channels. An 8-bit value fills both bytes.
struct decoded_image {
  std::unique_ptr<std::uint16_t[], void (*)(void*)> samples{nullptr, stbi_image_free};
  extent size;
  int channels = 0;
};

inline decoded_image decode(const std::filesystem::path& path, std::string_view bytes) {
  const stbi_io_callbacks callbacks{byte_source::read, byte_source::skip, byte_source::at_end};
  decoded_image result;
  auto& [width, height] = result.size;
  if (bytes.empty()) throw file_error(path, "is empty");
  if (byte_source header{bytes}; stbi_info_from_callbacks(&callbacks, &header, &width, &height, nullptr) != 0) {
    if (!header.ran_out) require_storable(path, {width, std::abs(height)});  // A top-down BMP's height is negative.
  }
  byte_source source{bytes};
  result.samples.reset(stbi_load_16_from_callbacks(&callbacks, &source, &width, &height, &result.channels, 0));
  if (source.ran_out) throw file_error(path, "is truncated");
  if (!result.samples) {
    const char* reason = stbi_failure_reason();
    throw file_error(path, std::string("is not a complete PNG, JPEG, BMP, or binary PGM or PPM image: ") +
                               (reason != nullptr ? reason : "corrupt"));
  }
  require_storable(path, result.size);
  return result;
}

/// The bit at which the high byte of a decoded PGM or PPM sample starts. stb 2.27 leaves the file's byte order.
inline int netpbm_high_byte() { return decode("", "P5 1 1 65535\n\x02\x01").samples[0] == 0x0201 ? 8 : 0; }

}  // namespace detail

/// Reads a PNG, JPEG, BMP, PGM or PPM image. Colour becomes grey as in cv::cvtColor, alpha is dropped, and 16-bit
/// samples keep their high byte. Throws file_error if the file is truncated, or claims more than `max_file_pixels`.
inline image<std::uint8_t> read_grey_image(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  const detail::decoded_image decoded = detail::decode(path, bytes);
  const int shift = bytes.starts_with('P') ? detail::netpbm_high_byte() : 8;
  auto grey = make_image<std::uint8_t>(cpu_backend{}, decoded.size);
  const std::uint16_t* pixel = decoded.samples.get();
  const auto channel = [&](int index) { return (pixel[index] >> shift) & 255; };
  for (std::uint8_t& value : span<std::uint8_t, host_space>{grey.data(), decoded.size.area()}) {
    value = static_cast<std::uint8_t>(
        decoded.channels < 3 ? channel(0) : (9798 * channel(0) + 19235 * channel(1) + 3735 * channel(2) + 16384) >> 15);
    pixel += decoded.channels;
  }
  return grey;
}

/// Writes one image as a grey PNG, in one step as `write_file` does. Throws file_error if it is empty or a batch.
inline void write_png(const std::filesystem::path& path, image_view<const std::uint8_t, host_space> pixels) {
  if (pixels.batch() != 1) throw file_error(path, "a PNG holds one image, not " + std::to_string(pixels.batch()));
  detail::require_storable(path, pixels.extent());
  const auto packed = upload(cpu_backend{}, pixels);  // stb's offsets have 32 bits, and a pitch may need more.
  std::string bytes;
  const auto append = [](void* text, void* data, int size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(data), static_cast<std::size_t>(size));
  };
  if (stbi_write_png_to_func(append, &bytes, packed.width(), packed.height(), 1, packed.data(), 0) == 0) {
    throw file_error(path, "cannot be encoded: out of memory");
  }
  write_file(path, bytes);
}

}  // namespace saccade::io
