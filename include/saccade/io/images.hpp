// Image files, through stb.
#pragma once

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "saccade/core/colour.hpp"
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

inline stbi_io_callbacks byte_callbacks() { return {byte_source::read, byte_source::skip, byte_source::at_end}; }

/// The size in an image's header, if it has a whole one. Throws if that passes a limit.
inline std::optional<extent> claimed_extent(const std::filesystem::path& path, std::string_view bytes) {
  const stbi_io_callbacks callbacks = byte_callbacks();
  byte_source header{bytes};
  extent size;
  if (stbi_info_from_callbacks(&callbacks, &header, &size.width, &size.height, nullptr) == 0 || header.ran_out)
    return {};
  size.height = std::abs(size.height);  // A top-down BMP's is negative.
  require_storable(path, size);
  return size;
}

inline decoded_image decode(const std::filesystem::path& path, std::string_view bytes) {
  const stbi_io_callbacks callbacks = byte_callbacks();
  decoded_image result;
  auto& [width, height] = result.size;
  if (bytes.empty()) throw file_error(path, "is empty");
  claimed_extent(path, bytes);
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

/// Whether the bytes of a decoded PGM or PPM sample are the wrong way round. stb 2.27 leaves the file's byte order.
inline bool netpbm_is_swapped() { return decode("", "P5 1 1 65535\n\x02\x01").samples[0] != 0x0201; }

inline bool has_16_bits(std::string_view bytes) {
  const stbi_io_callbacks callbacks = byte_callbacks();
  byte_source header{bytes};
  return stbi_is_16_bit_from_callbacks(&callbacks, &header) != 0;
}

/// Writes the grey levels of what was decoded from `bytes`, with 16 bits if both the file and `Pixel` have room for
/// them.
template <class Pixel>
void convert_to_grey(std::string_view bytes, const decoded_image& decoded, Pixel* grey) {
  const bool swapped = bytes.starts_with('P') && netpbm_is_swapped();
  const int shift = sizeof(Pixel) > 1 && has_16_bits(bytes) ? 0 : 8;
  const std::uint16_t* pixel = decoded.samples.get();
  const auto channel = [&](int index) { return (swapped ? std::rotl(pixel[index], 8) : pixel[index]) >> shift; };
  for (Pixel& value : span<Pixel, host_space>{grey, decoded.size.area()}) {
    value = static_cast<Pixel>(
        decoded.channels < 3 ? channel(0) : (9798 * channel(0) + 19235 * channel(1) + 3735 * channel(2) + 16384) >> 15);
    pixel += decoded.channels;
  }
}

template <class Pixel>
image<Pixel> read_as_grey(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  const decoded_image decoded = decode(path, bytes);
  auto grey = make_image<Pixel>(cpu_backend{}, decoded.size);
  convert_to_grey(bytes, decoded, grey.data());
  return grey;
}

template <class Pixel>
void write_channels(const std::filesystem::path& path, image_view<const Pixel, host_space> pixels) {
  if (pixels.batch() != 1) throw file_error(path, "a PNG holds one image, not " + std::to_string(pixels.batch()));
  require_storable(path, pixels.extent());
  const auto packed = upload(cpu_backend{}, pixels);  // stb's offsets have 32 bits, and a pitch may need more.
  std::string bytes;
  const auto append = [](void* text, void* data, int size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(data), static_cast<std::size_t>(size));
  };
  if (stbi_write_png_to_func(append, &bytes, packed.width(), packed.height(), sizeof(Pixel), packed.data(), 0) == 0) {
    throw file_error(path, "cannot be encoded: out of memory");
  }
  write_file(path, bytes);
}

}  // namespace detail

/// Reads a PNG, JPEG, BMP, PGM or PPM image. Colour becomes grey as in cv::cvtColor, alpha is dropped, and 16-bit
/// samples keep their high byte. Throws file_error if the file is truncated, or claims more than `max_file_pixels`.
inline image<std::uint8_t> read_grey_image(const std::filesystem::path& path) {
  return detail::read_as_grey<std::uint8_t>(path);
}

/// Reads an image as `read_grey_image` does, but gives 0 to 65535 if the file has 16 bits. Others give 0 to 255.
inline image<float> read_float_image(const std::filesystem::path& path) { return detail::read_as_grey<float>(path); }

/// Writes one image as a grey or an RGB PNG, in one step as `write_file` does. Throws file_error if it is empty or a
/// batch.
inline void write_png(const std::filesystem::path& path, image_view<const std::uint8_t, host_space> pixels) {
  detail::write_channels(path, pixels);
}
inline void write_png(const std::filesystem::path& path, image_view<const colour<std::uint8_t>, host_space> pixels) {
  detail::write_channels(path, pixels);
}

}  // namespace saccade::io
