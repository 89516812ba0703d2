// The tasks that find an image's features, measure its noise, and choose the level at which they are matched.
#pragma once

#include "saccade/primitives/quantiles.hpp"
#include "saccade/warp/detail/patches.hpp"
#include "saccade/warp/detail/registration/features.hpp"

namespace saccade::detail::registering {

/// A team for each cell finds and describes its feature, and one more measures the noise.
template <class Pixel, class Space>
struct find_features {
  static constexpr int team_size = 256;
  static constexpr int teams = most_features + 1;
  static constexpr int dropped_bits = 19;  // A float's other bits name a bin that is 4% wide.
  struct scratch {
    array<int, (1U << 31 >> dropped_bits)> counts;
  };

  image_view<const Pixel, Space> pixels;
  band_levels<Space> levels;
  const int* level;
  feature_set* target;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int cell, scratch& memory) const {
    const band_level<Space>& band = levels[*level];
    if (cell == most_features) return measure_noise(team, band, memory);
    const auto image = band.response;
    const rectangle area = cell < band.cells.count() ? band.cells.pixels_of(cell, image.extent(), 3) : rectangle{};
    const pixel_index pixel = highest_in(
        team, image, area, [](float value) { return prominence(value); },
        [&](int x, int y) {
          return is_spot(image, x, y) &&
                 (band.unit > 1 || !(lies_on_line(image, x, y, {0, 1}) || lies_on_line(image, x, y, {1, 0})));
        });
    const float response = pixel.x < 0 ? 0 : image(pixel.x, pixel.y);
    const vec2f position = pixel.x < 0 ? vec2f{} : summit_of(image, pixel, response > 0 ? 1 : -1);
    describe_feature(team, image, cell, position, response);
    const pixel_index own = (band.unit * position + vec2f{0.5F, 0.5F}).template as<int>();
    const float roughness = roughness_around(team, own);
    if (!team.leads()) return;
    target->positions[cell] = position;
    target->responses[cell] = response;
    target->ceilings[cell] = response != 0 ? 2 * band.unit * abs(response) / roughness : 0;
    target->may_be_dust[cell] = response < 0 && -response < 0.3F * static_cast<float>(pixels(own.x, own.y));
  }

  /// The root mean square of the finest pattern, over 7×7 pixels. Optics leave little of it, so where it is as high as
  /// the response, a feature is a clump of bad pixels.
  SACCADE_HOST_DEVICE float roughness_around(const auto& team, pixel_index centre) const {
    float squares = 0;
    for (const int k : team.share(49)) {
      const pixel_index at = centre + pixel_index{k % 7 - 4, k / 7 - 4};
      if (min(at.x, at.y) < 0 || !pixels.extent().contains(at.x + 2, at.y + 2)) continue;
      constexpr array<float, 3> bend{{1, -2, 1}};
      const float pattern =
          blend(bend, bend, [&](int dx, int dy) { return static_cast<float>(pixels(at.x + dx, at.y + dy)); }) / 6;
      squares += std::isnan(pattern) ? 0 : square(pattern);
    }
    return std::sqrt(team_sum(team, squares) / 49);
  }

  /// A peak that falls off in every direction, and so is no part of an edge or a line. Nor is it the trough that the
  /// filter leaves around a stronger spot, which moves when the blur changes.
  SACCADE_HOST_DEVICE static bool is_spot(const auto& image, int x, int y) {
    const float sign = image(x, y) > 0 ? 1 : -1;
    const auto at = [&](int dx, int dy) { return sign * image(x + dx, y + dy); };
    if (max(max(at(-1, 0), at(1, 0)), max(at(0, -1), at(0, 1))) > at(0, 0) || !peaks_at(image, x, y, sign))
      return false;
    const auto bend = [&](int dx, int dy) { return 2 * image(x, y) - image(x + dx, y + dy) - image(x - dx, y - dy); };
    const vec2f elongation{bend(2, 0) - bend(0, 2), (bend(2, 2) - bend(2, -2)) / 2};
    if (!(dot(elongation, elongation) < square(0.7F * (bend(2, 0) + bend(0, 2))))) return false;
    float deepest = 0;
    SACCADE_UNROLL
    for (int k = 0; k < 25; ++k) {
      const float near = image(clamp(x + 5 * (k % 5 - 2) / 2, 0, image.width() - 1),
                               clamp(y + 5 * (k / 5 - 2) / 2, 0, image.height() - 1));
      deepest = max(deepest, -sign * near);
    }
    return deepest <= 2 * at(0, 0);
  }

  /// Whether the response goes on to both sides, as along a warm column, whose noise would match anywhere along it.
  SACCADE_HOST_DEVICE static bool lies_on_line(const auto& image, int x, int y, pixel_index direction) {
    const auto share_toward = [&](int way) {
      float sum = 0;
      SACCADE_UNROLL
      for (int k = 6; k < 22; k += 2) {
        const pixel_index at = pixel_index{x, y} + way * k * direction;
        sum += image(mirrored(at.x, image.width()), mirrored(at.y, image.height()));
      }
      return sum / (8 * image(x, y));
    };
    return min(share_toward(-1), share_toward(1)) > 0.12F;
  }

  /// Samples 8×8 pixels that lie 3 apart.
  SACCADE_HOST_DEVICE void describe_feature(const auto& team, const auto& image, int cell, vec2f centre,
                                            float response) const {
    const auto at = [&](vec2f offset) {
      const pixel_index pixel = (centre + offset + vec2f{16.5F, 16.5F}).as<int>() - pixel_index{16, 16};
      const float share = image.extent().contains(pixel.x, pixel.y) ? image(pixel.x, pixel.y) / abs(response) : 0;
      return std::isfinite(share) ? share : 0;
    };
    float squares = 0;
    for (const int k : team.share(description_length)) {
      const vec2f offset = 3 * (pixel_index{k % 8, k / 8 % 4}.as<float>() - vec2f{3.5F, 3.5F});
      const float value = at(offset) + (k < description_length / 2 ? 1.0F : -1.0F) * at(-1 * offset);
      target->descriptions[k][cell] = value;
      squares += square(value);
    }
    squares = team_sum(team, squares);
    for (const int k : team.share(description_length))
      target->descriptions[k][cell] *= squares > 0 ? 1 / std::sqrt(squares) : 0;
  }

  /// On a star field the response's spread is the noise, however that is correlated. In a textured scene it is the
  /// texture, so the noise is held to the finest noise, of which white noise leaves a third in the response.
  SACCADE_HOST_DEVICE void measure_noise(const auto& team, const band_level<Space>& band, scratch& memory) const {
    const auto deviation = [&](extent size, const auto& value) {
      if (size.width < 1 || size.height < 1) return 0.0F;
      const auto bin_of = [&](int x, int y) {
        const float magnitude = std::fabs(value(x, y));  // Flat, clipped and missing parts say nothing of the noise.
        return magnitude > 0 && std::isfinite(magnitude) ? bit_cast<int>(magnitude) >> dropped_bits : -1;
      };
      const int bin = sampled_median(team, size, bin_of, memory.counts.size(), 0, memory.counts);
      return bin == 0 ? 0 : 1.4826F * bit_cast<float>((2 * bin + 1) << (dropped_bits - 1));
    };
    const float spread = deviation(band.response.extent(), [&](int x, int y) { return band.response(x, y); });
    const float finest = deviation({pixels.width() - 1, pixels.height() - 1}, [&](int x, int y) {
      const auto at = [&](int dx, int dy) { return static_cast<float>(pixels(x + dx, y + dy)); };
      return ((at(0, 0) - at(1, 0)) - (at(0, 1) - at(1, 1))) / 2;
    });
    if (!team.leads()) return;
    target->spread = spread;
    target->noise = min(spread, finest / band.unit);
    target->is_sparse = band.unit == 1 && spread < 1.3F * finest;
  }
};

/// A drawn or a compressed image may be flat nearly everywhere, and so show no noise. Its faint steps are still no
/// features, so its noise is taken to be a small part of its strongest one.
struct bound_noise {
  static constexpr int team_size = 256;
  feature_set* features;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    float strongest = 0x1p-100F;
    for (const int k : team.share(most_features)) strongest = max(strongest, abs(features->responses[k]));
    strongest = team_max(team, strongest);
    if (!team.leads() || features->noise > 0) return;
    features->noise = strongest / 100;
    features->spread = max(features->spread, features->noise);
  }
};

/// Features are matched at the coarse level, which bears more distortion, unless it has lost those of the fine one, as
/// it does faint stars.
struct choose_search_level {
  static constexpr int team_size = 256;
  reference_features* reference;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const float fine = reference->of_level[0].total_belief(team);
    const float coarse = reference->of_level[1].total_belief(team);
    const auto typical = make_array<2>([&](int level) { return reference->of_level[level].typical_weight(team); });
    if (!team.leads()) return;
    reference->search_level = coarse > min(clamp(0.8F * fine, 40.0F, 100.0F), 1.4F * fine + 3) ? 1 : 0;
    reference->typical_weights = typical;
    reference->is_set = true;
  }
};

}  // namespace saccade::detail::registering
