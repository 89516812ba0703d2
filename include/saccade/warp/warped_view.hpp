// A warped image that is never stored: whatever reads it computes its pixels.
#pragma once

#include "saccade/core/detail/call.hpp"
#include "saccade/warp/detail/resampling.hpp"
#include "saccade/warp/mappings.hpp"

namespace saccade {

struct warp_options {
  /// What the taps beyond the source's edge read. Under `zero` they read `outside`.
  border_rule border = border_rule::zero;
  /// Also where the mapping gives NaN. Integer pixels have no NaN, and take 0 for it.
  double outside = missing;
};

/// What `warped` gives. It holds only views of the source and of what the mapping reads.
template <class Pixel, class Space, class Mapping, sampler Sampler>
class warped_view {
  using reader = detail::resampler<Pixel, Space, Sampler>;
  using sample = detail::sample_of<Pixel>;

 public:
  using value_type = Pixel;
  using memory_space = Space;
  static constexpr int taps = Sampler::taps;

  warped_view(image_view<const Pixel, Space> source, const Mapping& mapping, saccade::extent size,
              const Sampler& weights, const warp_options& options)
      : reader_{source, weights, options.border,
                detail::convert_to<sample>(std::integral<sample> && std::isnan(options.outside) ? 0 : options.outside)},
        mapping_(mapping),
        extent_(size) {
    require_valid(size, source.batch());
    if (!empty()) require_at_least("the number of the source's pixels", source.extent().area(), 1);
    detail::require_mapping_fits<Space>(mapping, size, batch());
  }

  SACCADE_HOST_DEVICE saccade::extent extent() const { return extent_; }
  SACCADE_HOST_DEVICE int width() const { return extent_.width; }
  SACCADE_HOST_DEVICE int height() const { return extent_.height; }
  SACCADE_HOST_DEVICE int batch() const { return reader_.source.batch(); }
  bool empty() const { return extent_.area() == 0 || batch() == 0; }
  saccade::shape<Pixel> shape() const { return {extent_, batch()}; }
  warped_view view() const { return *this; }

  /// Calls visit(image) with each image that it reads.
  void for_each_read(const auto& visit) const {
    visit(reader_.source);
    if constexpr (requires { mapping_.reads().extent(); }) visit(mapping_.reads());
  }

  // The rest is only for code that runs where the memory is.

  /// `Count` pixels of a row from (x, y) on, or of a column if `Down`. Those past the edge repeat the last.
  template <int Count, bool Down = false>
  SACCADE_HOST_DEVICE array<Pixel, Count> run(int x, int y, int image) const {
    reader one = reader_;
    one.source = reader_.source[image];
    const auto mapping = detail::ready_for(mapping_, image);
    const vec2f first = pixel_index{x, y}.as<float>();
    const auto last = static_cast<float>((Down ? height() : width()) - 1);
    return one.template run<Count>([&](int k) -> vec2f {
      const float along = min((Down ? first.y : first.x) + static_cast<float>(k), last);
      return detail::call(mapping, Down ? vec2f{first.x, along} : vec2f{along, first.y});
    });
  }

  SACCADE_HOST_DEVICE Pixel operator()(int x, int y, int image = 0) const { return run<1>(x, y, image)[0]; }

 private:
  reader reader_;
  Mapping mapping_;
  saccade::extent extent_;
};

/// The images of this size whose pixel p is the source's at mapping(p). Give it to `apply` as the source, and the warp
/// is fused with the chain. The mapping may also be an image of `vec2f`, or a result, a parameter or a buffer that
/// holds one mapping or one for each image. Throws if that does not suit the size or the batch, or if the source is
/// empty.
template <viewable Source, class Mapping, sampler Sampler = bilinear_sampler>
auto warped(const Source& source, const Mapping& mapping, extent size, const Sampler& weights = {},
            const warp_options& options = {}) {
  using view = view_of<const Source>;
  return warped_view<typename view::value_type, typename view::memory_space, decltype(detail::as_mapping(mapping)),
                     Sampler>{source.view(), detail::as_mapping(mapping), size, weights, options};
}

}  // namespace saccade
