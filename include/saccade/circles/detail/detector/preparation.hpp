// What comes before a search for circles.
#pragma once

#include "saccade/circles/detail/detector/voting.hpp"
#include "saccade/stencil/grey_scale_meter.hpp"

namespace saccade::detail {

/// An image's first team measures its noise, which sets the threshold for edges. Its others clear the tables.
template <class Pixel, class Space>
struct begin_search {
  static constexpr int team_size = 1024;
  static constexpr bool vectorised = true;
  static constexpr int stretch = 8 * team_size;
  using scratch = array<int, 512>;
  image_view<const Pixel, Space> source;
  const fine_grey* scales;
  proposal_table candidates;
  vote_grids<Space> grids;
  std::int16_t* thresholds;
  strict min_slope;

  SACCADE_HOST_DEVICE int per_image() const {
    return 1 + divide_up(max(candidates.capacity, grids.cells_per_image), int{stretch});
  }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& counts) const {
    const int image = index / per_image();
    if (index % per_image() == 0) return choose_threshold(team, image, counts);
    const int first = (index % per_image() - 1) * stretch;
    const auto clear = [&](auto* entries, int size) {
      for (const int k : team.share(min(size - first, int{stretch}))) entries[first + k] = 0;
    };
    clear(candidates.of_image(image).best, candidates.capacity);
    clear(grids.of_image(image), grids.cells_per_image);
  }

  SACCADE_HOST_DEVICE void choose_threshold(const auto& team, int image, scratch& counts) const {
    const fine_grey fine = scale_of<Pixel>(scales, image);
    // The second difference along both axes is blind to shading. Its kernel has a norm of 6, so on noise its median
    // size is 0.67 × 6 = 4 sigmas.
    constexpr float sigmas_per_median = 0.25F;
    const auto roughness = [&](int x, int y) {
      if (x < 1 || y < 1 || x > source.width() - 2 || y > source.height() - 2) return -1;
      const auto bend = [&](int row) {
        return fine(source(x - 1, row, image)) - 2 * fine(source(x, row, image)) + fine(source(x + 1, row, image));
      };
      return divide_up(abs(bend(y - 1) - 2 * bend(y) + bend(y + 1)), int{fine_grey::per_level});
    };
    const strict noise =
        sigmas_per_median * strict{sampled_median(team, source.extent(), roughness, scratch::size(), 0, counts)};
    constexpr float slope_of_noise = 0.207F;  // The deviation of `rim_gradients` along an axis, on noise of one level.
    constexpr int least_sigmas = 3;           // The gradient of noise is longer than this in one pixel of a hundred.
    const strict slope = max(min_slope, least_sigmas * slope_of_noise * noise);
    if (!team.leads()) return;
    thresholds[image] = static_cast<std::int16_t>(nearest(unit_slope * slope));
    candidates.statistics[image] = {static_cast<double>(slope)};
  }
};

}  // namespace saccade::detail
