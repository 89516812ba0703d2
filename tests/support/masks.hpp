// Masks for tests, and a plain flood fill to check against.
#pragma once

#include <vector>

#include "saccade/stencil.hpp"
#include "support/images.hpp"

/// The mask of the pixels above `level`.
template <class Backend>
saccade::bit_mask<Backend> upload_mask(const Backend& backend, const grey_image& pixels, double level = 0) {
  auto mask = saccade::make_mask(backend, pixels.extent(), pixels.batch());
  saccade::apply(backend, saccade::threshold{level}, saccade::upload(backend, pixels), mask);
  backend.synchronize();
  return mask;
}

/// Clears the 8-connected region of set pixels around `seed`, and returns its pixels.
inline std::vector<saccade::pixel_index> take_region(grey_image& pixels, saccade::pixel_index seed) {
  std::vector<saccade::pixel_index> region;
  const auto take = [&](int x, int y) {
    if (!pixels.extent().contains(x, y) || pixels(x, y) == 0) return;
    pixels(x, y) = 0;
    region.push_back({x, y});
  };
  take(seed.x, seed.y);
  for (std::size_t next = 0; next < region.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
    for (int k = 0; k < 9; ++k) take(region[next].x + k % 3 - 1, region[next].y + k / 3 - 1);
  }
  return region;
}

/// The set pixels of `candidates` that connect to one of at least 2, as 255.
inline grey_image plain_hysteresis(const grey_image& candidates) {
  auto left = saccade::upload(saccade::cpu_backend{}, candidates);
  auto edges = saccade::make_image<std::uint8_t>(saccade::cpu_backend{}, candidates.extent());
  for (int y = 0; y < candidates.height(); ++y) {
    for (int x = 0; x < candidates.width(); ++x) {
      if (left(x, y) < 2) continue;
      for (const auto pixel : take_region(left, {x, y})) edges(pixel.x, pixel.y) = 255;
    }
  }
  return edges;
}
