// Measures the grey scale of frames of 16 bits or floats.
#pragma once

#include "saccade/core/buffer.hpp"
#include "saccade/primitives/quantiles.hpp"
#include "saccade/stencil/grey_scale.hpp"

namespace saccade {

/// What decides a frame's grey scale.
struct level_survey {
  float darkest = static_cast<float>(infinity);
  float brightest = -static_cast<float>(infinity);
  float noise = 0;  ///< The usual difference between neighbours, rounded down to a power of two.

  /// That of two frames together.
  SACCADE_HOST_DEVICE friend level_survey operator+(level_survey a, level_survey b) {
    return {min(a.darkest, b.darkest), max(a.brightest, b.brightest), max(a.noise, b.noise)};
  }

  /// The range of the least of 8, 10, 12, 14 and 16 bits that holds the values, or 0 to 1 for floats that stay there.
  /// Values that fit none of these, or fill less than an eighth of it, are spread around mid-grey, but never so far
  /// that their noise, or the step between whole numbers, would exceed a grey level.
  SACCADE_HOST_DEVICE grey_scale scale(bool has_whole_numbers) const {
    if (std::isinf(darkest)) return {0, 255};
    const double spread = max(double{brightest} - darkest, 0.0);
    double step = has_whole_numbers || brightest > 1.25F ? 1 : 1.0 / 255;  // Of the values, for one grey level.
    while (step >= 1 && step < 256 && brightest >= 256 * step) step *= 4;
    const bool fits = darkest >= -32 * step && brightest < 65536;
    if (fits && spread >= 32 * step) return {0, 255 * step};

    const double least = max(max(spread / 224, double{noise}), has_whole_numbers ? 1.0 : 0.0);
    if (fits && (least >= step || least == 0)) return {0, 255 * step};
    step = rounded_up(max(least, max(std::fabs(double{darkest}) * 0x1p-20, 0x1p-96)));
    const double middle = std::floor((double{darkest} + brightest) / (2 * step));
    const double black = (darkest >= 0 ? max(middle - 128, 0.0) : middle - 128) * step;
    return {black, black + 255 * step};
  }

 private:
  /// To four binary digits. Products with it are exact, and so alike on both backends.
  SACCADE_HOST_DEVICE static double rounded_up(double least) {
    int exponent = 0;
    const double fraction = std::frexp(least, &exponent);
    return std::ldexp(std::ceil(16 * fraction), exponent - 4);
  }
};

namespace detail {

/// An image is surveyed in so many parts, each of which takes every so-manyth row of 2×2 blocks.
inline constexpr int survey_parts = 128;

/// A block counts by its least extreme pixel, so that hot and dead pixels and columns do not. Nor does one with NaN, or
/// with a value that stands for no data or for an overlay.
SACCADE_HOST_DEVICE level_survey survey_extremes(const auto& team, const auto& frames, int image, int part) {
  level_survey own;
  for (int y = 2 * part; y < frames.height(); y += 2 * survey_parts) {
    const auto* const upper = frames.row(max(min(y, frames.height() - 2), 0), image);
    const auto* const lower = frames.row(min(y + 1, frames.height() - 1), image);
    for (const int block : team.share(divide_up(frames.width(), 2))) {
      const int right = min(2 * block + 1, frames.width() - 1);
      const int left = max(right - 1, 0);
      const auto top = static_cast<float>(max(max(upper[left], upper[right]), max(lower[left], lower[right])));
      const auto bottom = static_cast<float>(min(min(upper[left], upper[right]), min(lower[left], lower[right])));
      const auto sum = static_cast<float>(upper[left] + upper[right] + lower[left] + lower[right]);
      const bool is_marked = top == 65535 || bottom == -9999 || bottom == -32768 || bottom == -99999;
      if (std::fabs(sum) < 1e30F && !is_marked) own = own + level_survey{top, bottom};
    }
  }
  return team_sum(team, own);
}

/// The survey of an image from those of its parts. A glint or a star reaches only a few of them. It is left out if it
/// would squeeze the rest into an eighth of the range, unless that rest is only noise.
SACCADE_HOST_DEVICE level_survey join_parts(const auto& team, const level_survey* parts) {
  constexpr int few = 3;  // So a spot of up to six pixels is one.
  level_survey whole;
  level_survey rest;
  for (const int part : team.share(survey_parts)) {
    int darker = 0;
    int brighter = 0;
    for (int other = 0; other < survey_parts; ++other) {
      darker += parts[other].darkest <= parts[part].darkest ? 1 : 0;
      brighter += parts[other].brightest >= parts[part].brightest ? 1 : 0;
    }
    whole = whole + parts[part];
    if (darker > few) rest.darkest = min(rest.darkest, parts[part].darkest);
    if (brighter > few) rest.brightest = max(rest.brightest, parts[part].brightest);
  }
  whole = team_sum(team, whole);
  rest = team_sum(team, rest);
  rest.noise = whole.noise;
  const float spread = rest.brightest - rest.darkest;
  return spread > 16 * whole.noise && 8 * spread < whole.brightest - whole.darkest ? rest : whole;
}

/// A float's exponent is its bin.
using exponent_histogram = array<int, 256>;

SACCADE_HOST_DEVICE float survey_noise(const auto& team, const auto& frames, int image, exponent_histogram& counts) {
  const auto exponent_at = [&](int x, int y) {
    const float step = std::fabs(static_cast<float>(frames(x, y, image) - frames(max(x - 1, 0), y, image)));
    return step < 1e30F ? bit_cast<int>(step) >> 23 : -1;
  };
  return bit_cast<float>(sampled_median(team, frames.extent(), exponent_at, counts.size(), 0, counts) << 23);
}

/// A team takes a part of an image, and the first one the noise too.
template <class Pixel, class Space, class Wanted>
struct survey_each_part {
  static constexpr int team_size = 256;
  using scratch = exponent_histogram;
  image_view<const Pixel, Space> frames;
  Wanted is_wanted;
  level_survey* surveys;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& counts) const {
    const int image = index / survey_parts;
    if (!is_wanted(image)) return;
    level_survey survey = survey_extremes(team, frames, image, index % survey_parts);
    if (index % survey_parts == 0) survey.noise = survey_noise(team, frames, image, counts);
    if (team.leads()) surveys[index] = survey;
  }
};

template <class Wanted>
struct choose_scales {
  static constexpr int team_size = survey_parts;
  const level_survey* surveys;
  Wanted is_wanted;
  bool has_whole_numbers;
  fine_grey* scales;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int image) const {
    if (!is_wanted(image)) return;
    const level_survey whole = join_parts(team, surveys + image * survey_parts);
    if (team.leads()) scales[image] = fine_grey{whole.scale(has_whole_numbers)};
  }
};

struct every_image {
  SACCADE_HOST_DEVICE bool operator()(int /*image*/) const { return true; }
};

}  // namespace detail

/// Surveys all images of a batch in host memory.
template <class Pixel>
level_survey survey_levels(image_view<const Pixel, host_space> frames) {
  level_survey whole;
  detail::exponent_histogram counts;
  for (int image = 0; image < frames.batch() && !frames.empty(); ++image) {
    array<level_survey, detail::survey_parts> parts;
    for (int part = 0; part < parts.size(); ++part)
      parts[part] = detail::survey_extremes(solo_team{}, frames, image, part);
    parts[0].noise = detail::survey_noise(solo_team{}, frames, image, counts);
    whole = whole + detail::join_parts(solo_team{}, parts.begin());
  }
  return whole;
}

/// Keeps a grey scale for each image of a batch: the one that was given, or the one that was last measured.
template <grey_pixel Pixel, backend Backend>
class grey_scale_meter {
 public:
  grey_scale_meter(const Backend& backend, int batch, grey_scale given = {})
      : measures_(is_deep && !validated(given).is_given()),
        surveys_(backend, measures_ ? batch * detail::survey_parts : 0),
        scales_(upload(backend, std::vector(static_cast<std::size_t>(is_deep ? batch : 0),
                                            given.is_given() ? fine_grey{given} : fine_grey{}))) {}

  /// Enqueues measuring each image for which `is_wanted(index)` holds. The batch must not exceed the constructor's.
  template <class Wanted = detail::every_image>
  void operator()([[maybe_unused]] image_view<const Pixel, space_of<Backend>> frames,
                  [[maybe_unused]] Wanted is_wanted = {}) {
    if constexpr (is_deep) {
      require_between("the number of frames", std::int64_t{frames.batch()}, 0, scales_.size());
      if (!measures_ || frames.empty()) return;
      const Backend& backend = scales_.backend();
      backend.for_each_team(frames.batch() * detail::survey_parts,
                            detail::survey_each_part<Pixel, space_of<Backend>, Wanted>{
                                .frames = frames, .is_wanted = is_wanted, .surveys = surveys_.data()});
      backend.for_each_team(frames.batch(), detail::choose_scales<Wanted>{.surveys = surveys_.data(),
                                                                          .is_wanted = is_wanted,
                                                                          .has_whole_numbers = std::integral<Pixel>,
                                                                          .scales = scales_.data()});
    }
  }

  /// One for each image, in the backend's memory. Null for 8-bit frames, which need none.
  const fine_grey* scales() const { return is_deep ? scales_.data() : nullptr; }

 private:
  static constexpr bool is_deep = sizeof(Pixel) > 1;

  bool measures_;
  buffer<level_survey, Backend> surveys_;
  buffer<fine_grey, Backend> scales_;
};

}  // namespace saccade
