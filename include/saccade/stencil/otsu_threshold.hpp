// Otsu's threshold, which parts an image's histogram into the two classes whose means lie furthest apart.
#pragma once

#include "saccade/stencil/apply.hpp"

namespace saccade {
namespace detail {

/// The engines count `histogram_bins` values at a time. Those below `first` wrap around, past the last bin.
struct bin_from {
  static constexpr int radius = 0;
  int first;
  SACCADE_HOST_DEVICE std::uint16_t operator()(auto window) const {
    return static_cast<std::uint16_t>(window(0, 0) - first);
  }
};

/// A team takes an image, and each of its threads a stretch of the values.
struct choose_otsu_level {
  static constexpr int team_size = 256;
  struct choice {
    double score;
    int level;
  };

  const histogram* counts;  ///< Those of all images for the first values, then for the next.
  int images;
  int values;
  int* levels;

  template <class Team>
  SACCADE_HOST_DEVICE void operator()(const Team& team, int image) const {
    using sums = vector2<std::int64_t>;  // Of the pixels, and of their values.
    const auto at = [&](int value) {
      return std::int64_t{counts[value / histogram_bins * images + image][value % histogram_bins]} * sums{1, value};
    };
    const int first = team.rank() * (values / Team::size);
    const int end = first + values / Team::size;
    sums own{};
    for (int value = first; value < end; ++value) own = own + at(value);
    auto [below, all] = team.scan(own);
    choice best{0, 0};
    for (int value = first; value < end; ++value) {
      below = below + at(value);
      if (at(value).x == 0 || below.x == all.x) continue;
      const vec2 dark = below.template as<double>();
      const vec2 bright = (all - below).template as<double>();
      const double score = dark.x * bright.x * square(bright.y / bright.x - dark.y / dark.x);
      if (score > best.score) best = {score, value};
    }
    best = team.reduce(best, [](choice a, choice b) {
      return b.score > a.score || (b.score == a.score && b.level < a.level) ? b : a;
    });
    if (team.leads()) levels[image] = best.level;
  }
};

struct above_own_level {
  static constexpr int radius = 0;
  const int* levels;
  bool inverts;
  std::uint16_t level = 0;

  SACCADE_HOST_DEVICE above_own_level for_image(int image) const {
    return {levels, inverts, static_cast<std::uint16_t>(levels[image])};
  }
  SACCADE_HOST_DEVICE bool operator()(auto window) const { return (window(0, 0) > level) != inverts; }
};

}  // namespace detail

/// What cv::threshold does with THRESH_OTSU, for each image of a batch, on 8 or 16 bits.
template <class Pixel, backend Backend>
class otsu_threshold {
  static_assert(std::same_as<Pixel, std::uint8_t> || std::same_as<Pixel, std::uint16_t>,
                "saccade: Otsu's threshold takes 8 or 16 bits; convert floats to those first");
  using space = space_of<Backend>;
  static constexpr int values = 1 << 8 * sizeof(Pixel);
  static constexpr int passes = divide_up(values, detail::histogram_bins);

 public:
  /// With `dark`, the mask gets the pixels that are not above the level.
  otsu_threshold(const Backend& backend, shape<Pixel> largest, bool dark = false)
      : largest_(largest),
        dark_(dark),
        counts_(backend, passes * valid_batch(largest.batch)),
        levels_(backend, largest.batch) {}

  /// Enqueues the work. The mask gets the pixels above each image's level.
  void operator()(checked<image_view<const Pixel, space>> source, mask_view<space> mask) {
    require_fits("the source", source, largest_);
    const image_view<const Pixel, space> input = source;
    const Backend& backend = levels_.backend();
    saccade::fill(backend, span<std::uint32_t, space>{counts_.data()->begin(), counts_.size() * detail::histogram_bins},
                  0);
    for (int pass = 0; pass < passes && !input.empty(); ++pass) {
      detail::run_stencil(backend, detail::bin_from{pass * detail::histogram_bins}, input,
                          detail::histograms<space>{counts_.data() + pass * input.batch()});
    }
    backend.for_each_team(input.batch(),
                          detail::choose_otsu_level{counts_.data(), input.batch(), values, levels_.data()});
    saccade::apply(backend, detail::above_own_level{levels_.data(), dark_}, input, mask);
  }

  /// After that, each image's level: the greatest value of its dark class, or 0 if all its pixels are equal.
  const buffer<int, Backend>& levels() const { return levels_; }

 private:
  shape<Pixel> largest_;
  bool dark_;
  buffer<detail::histogram, Backend> counts_;
  buffer<int, Backend> levels_;
};

}  // namespace saccade
