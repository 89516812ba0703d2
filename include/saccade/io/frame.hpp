// One picture as a file holds it, and what its values mean.
#pragma once

#include <bitset>
#include <filesystem>
#include <functional>

#include "saccade/core/colour.hpp"
#include "saccade/core/image.hpp"
#include "saccade/stencil/grey_scale_meter.hpp"

namespace saccade::io {

/// A picture at its file's full depth.
struct frame {
  image<float> channels;    ///< A batch of one for grey, or of red, green and blue.
  bool has_8_bits = false;  ///< Its values are grey levels, and no scale applies to them.
  std::filesystem::path file{};

  saccade::extent extent() const { return channels.extent(); }

  /// In the file's own values. Colour is weighed as in cv::cvtColor, and whole numbers stay whole.
  image<float> grey() const {
    return converted<float>(
        std::identity{},
        [](float red, float green, float blue) {
          const auto sum = luminance<double>(red, green, blue);
          const bool is_whole = red == std::floor(red) && green == std::floor(green) && blue == std::floor(blue);
          return static_cast<float>(is_whole ? std::floor(sum + 0.5) : sum);
        },
        std::identity{});
  }

  /// In 8 bits. The scale must be given: `frame_source::depth_of` or a `depth_survey` has it.
  image<std::uint8_t> grey(grey_scale scale) const {
    return converted<std::uint8_t>(
        std::identity{},
        [](int red, int green, int blue) { return static_cast<std::uint8_t>(luminance(red, green, blue)); },
        level_under(scale));
  }

  /// Likewise as red, green and blue.
  image<colour<std::uint8_t>> in_colour(grey_scale scale) const {
    using level = std::uint8_t;
    return converted<colour<level>>([](level grey) { return colour<level>{grey, grey, grey}; },
                                    [](level red, level green, level blue) { return colour<level>{red, green, blue}; },
                                    level_under(scale));
  }

 private:
  struct to_level {
    fine_grey fine;
    std::uint8_t operator()(float value) const { return static_cast<std::uint8_t>(fine(value) / fine_grey::per_level); }
  };

  to_level level_under(grey_scale scale) const { return {has_8_bits ? fine_grey{} : fine_grey{scale}}; }

  template <class Pixel>
  image<Pixel> converted(auto from_grey, auto from_colour, auto sample) const {
    auto result = make_image<Pixel>(cpu_backend{}, extent());
    const std::int64_t area = extent().area();
    const float* const values = channels.data();
    Pixel* const pixels = result.data();
    for (std::int64_t k = 0; k < area && channels.batch() == 1; ++k) pixels[k] = from_grey(sample(values[k]));
    for (std::int64_t k = 0; k < area && channels.batch() == 3; ++k) {
      pixels[k] = from_colour(sample(values[k]), sample(values[area + k]), sample(values[2 * area + k]));
    }
    return result;
  }
};

/// Turns each image upside down.
inline void flip_rows(image<float>& planes) {
  for (int plane = 0; plane < planes.batch(); ++plane) {
    for (int y = 0; y < planes.height() / 2; ++y) {
      std::swap_ranges(&planes(0, y, plane), &planes(0, y, plane) + planes.width(),
                       &planes(0, planes.height() - 1 - y, plane));
    }
  }
}

/// What the values of some frames mean.
struct frame_depth {
  grey_scale scale{0, 255};
  bool is_finer_than_8_bits = false;  ///< False for an 8-bit picture, and for a copy of one that has been scaled up.
};

/// Finds the depth of the frames that it is shown.
class depth_survey {
 public:
  void add(const frame& picture) {
    if (picture.has_8_bits) return;
    levels_ = levels_ + survey_levels(picture.channels.view());
    const std::int64_t count = picture.extent().area() * picture.channels.batch();
    for (const float value : span<const float, host_space>{picture.channels.data(), count}) {
      if (!std::isfinite(value)) continue;
      is_whole_ = is_whole_ && value == std::floor(value);
      fits_16_bits_ = fits_16_bits_ && value >= 0 && value < 65536;
      if (fits_16_bits_) seen_[static_cast<std::size_t>(value)] = true;
      top_ = max(top_, value);
    }
  }

  /// A copy of an 8-bit picture gets the scale that gives the picture back. Anything else gets `level_survey::scale`.
  frame_depth depth() const {
    if (std::isinf(top_)) return {};
    if (is_whole_ && fits_16_bits_ && top_ == 1) return {{0, 1}};
    // A dark picture also fits fewer bits than it was scaled to, and one with few levels may fit more by chance.
    const bool has_many_levels = seen_.count() >= 8;
    for (int k = 0; k <= 8 && is_whole_ && fits_16_bits_; k += 2) {
      const int shift = has_many_levels ? 8 - k : k;
      const bool is_too_dark = has_many_levels && shift > 0 && top_ < static_cast<float>(16 << shift);
      if (!is_too_dark && is_scaled_up_by(shift)) return {{0, 255.0 * (1 << shift)}};
    }
    return {levels_.scale(is_whole_), true};
  }

 private:
  /// Whether every value is an 8-bit one that was shifted, or every value one that was stretched to the whole range.
  bool is_scaled_up_by(int shift) const {
    bool is_shifted = true;
    bool is_stretched = true;
    for (int value = 0; value < 65536 && (is_shifted || is_stretched); ++value) {
      if (!seen_[static_cast<std::size_t>(value)]) continue;
      const int level = value >> shift;
      if (level > 255) return false;
      is_shifted = is_shifted && value == level << shift;
      is_stretched = is_stretched && abs(255 * value - level * ((256 << shift) - 1)) < 255;
    }
    return is_shifted || is_stretched;
  }

  level_survey levels_;
  std::bitset<65536> seen_;
  float top_ = -std::numeric_limits<float>::infinity();
  bool is_whole_ = true;
  bool fits_16_bits_ = true;
};

}  // namespace saccade::io
