// The suite's filters and thresholds.
#pragma once

#include "stencil/linear_filters.hpp"
#include "stencil/rank_filters.hpp"
#include "stencil/thresholds.hpp"

inline void add_filters_to_suite() {
  add_gaussian_blur(on_pixels("gaussian_blur"), 1);
  add_separable_filter(on_pixels("separable_filter"), 15);
  add_laplacian(on_pixels("laplacian_of_gaussian"));
  add_sobel(on_pixels("sobel"));
  add_erode(on_pixels("erode"));
  add_morphology(on_pixels("morphology"), {sc::element_shape::ellipse, 3});
  add_median_filter(on_pixels("median_filter"), 2);
  add_threshold(on_pixels("threshold"));
  add_otsu_threshold(on_pixels("otsu_threshold"));
  add_adaptive_threshold(on_pixels("adaptive_threshold"));
}
