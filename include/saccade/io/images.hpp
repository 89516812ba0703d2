// Single images. OpenCV decodes them, and libpng writes them.
#pragma once

#include <png.h>

#include "saccade/io/detail/frames/decoders.hpp"
#include "saccade/io/file.hpp"

namespace saccade::io {
namespace detail {

/// A text chunk with its length and checksum.
inline constexpr std::string_view png_signature{"\0\0\0\x10tEXtSoftware\0saccade\x29\x7b\x60\x44", 28};

inline grey_scale scale_of(const frame& picture) {
  depth_survey survey;
  survey.add(picture);
  return survey.depth().scale;
}

template <class Pixel>
void write_channels(const std::filesystem::path& path, image_view<const Pixel, host_space> pixels) {
  if (pixels.batch() != 1) throw file_error(path, "a PNG holds one image, not " + std::to_string(pixels.batch()));
  if (pixels.empty()) throw file_error(path, "a PNG cannot be " + saccade::describe(pixels.extent()));
  const auto packed = upload(cpu_backend{}, pixels);  // libpng's pitch has 32 bits, and a view's may need more.
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<png_uint_32>(packed.width()),
                .height = static_cast<png_uint_32>(packed.height()),
                .format = sizeof(Pixel) == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB};
  std::string bytes(PNG_IMAGE_PNG_SIZE_MAX(png), 0);
  png_alloc_size_t size = bytes.size();
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, packed.data(), 0, nullptr) == 0) {
    throw file_error(path, std::string("cannot be encoded: ") + png.message);
  }
  constexpr std::size_t end_of_header = 33;
  bytes.resize(size);
  write_file(path, bytes.insert(end_of_header, png_signature));
}

}  // namespace detail

/// Reads an image, or the first frame of a stack or a video, upright and with what is transparent laid over white.
/// Colour becomes grey as in cv::cvtColor. More than 8 bits are brought to 8 as a `depth_survey` of this image says;
/// `frame_source` keeps one scale for a whole sequence. Throws file_error if the file is truncated.
inline image<std::uint8_t> read_grey_image(const std::filesystem::path& path) {
  const frame picture = detail::open_decoder(path)->next();
  return picture.grey(detail::scale_of(picture));
}

/// The same as red, green and blue.
inline image<colour<std::uint8_t>> read_colour_image(const std::filesystem::path& path) {
  const frame picture = detail::open_decoder(path)->next();
  return picture.in_colour(detail::scale_of(picture));
}

/// The same in the file's own values, such as 0 to 65535 if it has 16 bits.
inline image<float> read_float_image(const std::filesystem::path& path) {
  return detail::open_decoder(path)->next().grey();
}

/// Whether a file is a PNG that `write_png` has made, which names saccade as its software.
inline bool is_own_png(const std::filesystem::path& path) {
  return detail::read_at(path, detail::open_to_read(path), 0, 64).find(detail::png_signature) != std::string::npos;
}

/// Writes one image as a grey or an RGB PNG, in one step as `write_file` does. Throws file_error if it is empty or a
/// batch.
inline void write_png(const std::filesystem::path& path, image_view<const std::uint8_t, host_space> pixels) {
  detail::write_channels(path, pixels);
}
inline void write_png(const std::filesystem::path& path, image_view<const colour<std::uint8_t>, host_space> pixels) {
  detail::write_channels(path, pixels);
}

}  // namespace saccade::io
