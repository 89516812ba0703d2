// Erosion, dilation and what is made of them, on images and on bit masks.
#pragma once

#include <algorithm>

#include "saccade/stencil/apply.hpp"
#include "saccade/stencil/detail/extremes.hpp"
#include "saccade/stencil/grey_scale.hpp"
#include "saccade/stencil/ranks.hpp"

namespace saccade {

enum class element_shape : std::uint8_t { rectangle, ellipse, cross };

/// That of cv::getStructuringElement with a size of 2 × radius + 1. A radius is from 0 to 255.
struct structuring_element {
  element_shape shape = element_shape::rectangle;
  int radius = 1;
  int radius_y = radius;

  void validate() const {
    require_between("radius", radius, 0, detail::max_element_radius);
    require_between("radius_y", radius_y, 0, detail::max_element_radius);
  }

  /// How far the row that is so far from the middle reaches to each side.
  int reach_at(int dy) const {
    if (shape == element_shape::rectangle) return radius;
    if (shape == element_shape::cross) return dy == 0 ? radius : 0;
    return static_cast<int>(
        std::rint(radius * std::sqrt((square(radius_y) - dy * dy) / max(square<double>(radius_y), 1.0))));
  }
};

enum class morphology_operation : std::uint8_t {
  erode,      ///< The least pixel under the element. Pixels outside the image do not count.
  dilate,     ///< The greatest.
  open,       ///< Erosion and then dilation, which removes what is bright and smaller than the element.
  close,      ///< Dilation and then erosion, which fills what is dark and smaller.
  top_hat,    ///< What opening removes.
  black_hat,  ///< What closing adds.
  gradient,   ///< The dilation less the erosion.
};

/// What cv::morphologyEx does, on 8 or 16 bits or floats, or on bit masks if `Pixel` is bool. NaN counts as outside.
template <class Pixel, backend Backend>
class morphology {
  static constexpr bool on_masks = std::same_as<Pixel, bool>;
  static_assert(on_masks || grey_pixel<Pixel>,
                "saccade: morphology takes bit masks, and images of 8 or 16 bits or floats");
  using space = space_of<Backend>;
  using input = std::conditional_t<on_masks, const_mask_view<space>, image_view<const Pixel, space>>;
  using output = std::conditional_t<on_masks, mask_view<space>, image_view<Pixel, space>>;
  using operation = morphology_operation;

 public:
  /// All but erosion and dilation take an image of this shape as scratch.
  morphology(const Backend& backend, shape<Pixel> largest, operation kind, const structuring_element& element = {})
      : backend_(backend),
        largest_(largest),
        kind_(kind),
        is_3x3_(element.shape == element_shape::rectangle && element.radius == 1 && element.radius_y == 1),
        between_(scratch(backend, kind > operation::dilate ? largest : shape<Pixel>{})) {
    outline_.radius = validated(element).reach_at(0);
    for (int dy = 0; dy <= element.radius_y; ++dy) std::fill_n(outline_.reaches.begin(), element.reach_at(dy) + 1, dy);
  }

  /// Enqueues the work. Throws if the two differ in size, overlap, or exceed the shape.
  void operator()(checked<input> source, checked<output> target) {
    require_fits("the source", source, largest_);
    require_same_size("the target", target, source);
    if constexpr (on_masks) {
      detail::require_apart(source.words(), target.words());
    } else {
      detail::require_apart(source, target);
    }
    if (kind_ <= operation::dilate) return pass(kind_ == operation::dilate, source, target);
    const output between = scratch_for(between_, source);
    const bool dilates_first = kind_ == operation::close || kind_ == operation::black_hat;
    pass(dilates_first, source, between);
    if (kind_ == operation::gradient) return pass(true, source, target, detail::then_do::take_other, between);
    const auto finish = dilates_first ? detail::then_do::take_other : detail::then_do::take_from_other;
    pass(!dilates_first, between, target, kind_ > operation::close ? finish : detail::then_do::keep, source);
  }

 private:
  static auto scratch(const Backend& backend, shape<Pixel> form) {
    if constexpr (on_masks) {
      return make_mask(backend, form.extent, form.batch);
    } else {
      return image<Pixel, Backend>{backend, form};
    }
  }

  void pass(bool dilates, input source, output target, detail::then_do finish = {}, input other = {}) const {
    if constexpr (on_masks) {
      backend_.for_each({source.words().width(), source.height(), source.batch()},
                        detail::extremes_of_bits<space>{source, other, target, outline_, finish, dilates});
    } else {
      if constexpr (sizeof(Pixel) == 1) {  // The usual case has stages, which are several times as fast.
        if (is_3x3_ && finish == detail::then_do::keep) {
          return dilates ? saccade::apply(backend_, dilate<1>{}, source, target)
                         : saccade::apply(backend_, erode<1>{}, source, target);
        }
      }
      using limits = std::numeric_limits<Pixel>;
      const Pixel top = limits::has_infinity ? limits::infinity() : limits::max();
      const auto bottom = static_cast<Pixel>(limits::has_infinity ? -top : 0);
      const detail::row_pieces<space> rows{source.extent()};
      const int teams = rows.count(source.batch());
      if (dilates) {
        backend_.for_each_team(teams, detail::extremes_of_pixels<Pixel, space, true>{rows, source, other, target,
                                                                                     outline_, finish, bottom});
      } else {
        backend_.for_each_team(
            teams, detail::extremes_of_pixels<Pixel, space, false>{rows, source, other, target, outline_, finish, top});
      }
    }
  }

  Backend backend_;
  shape<Pixel> largest_;
  operation kind_;
  bool is_3x3_;
  detail::element_outline outline_;
  std::conditional_t<on_masks, bit_mask<Backend>, image<Pixel, Backend>> between_;
};

}  // namespace saccade
