// Crops whose places only the backend knows.
#pragma once

#include "saccade/core/bit_mask.hpp"

namespace saccade {

/// The origin nearest to `origin` at which a crop lies inside the frame. The crop must not be larger than the frame.
SACCADE_HOST_DEVICE constexpr pixel_index keep_inside(pixel_index origin, extent crop, extent frame) {
  return {clamp(origin.x, 0, frame.width - crop.width), clamp(origin.y, 0, frame.height - crop.height)};
}

/// The pixel of a frame that is nearest to a point.
SACCADE_HOST_DEVICE inline pixel_index nearest_pixel(vec2f point, extent frame) {
  return keep_inside((point + vec2f{0.5F, 0.5F}).as<int>(), {1, 1}, frame);
}

/// The origin of the crop that is centred on `centre`, as far as the frame allows.
template <class Real = double>
SACCADE_HOST_DEVICE pixel_index crop_origin(vector2<Real> centre, extent crop, extent frame) {
  const auto nearest = [](Real middle, int length) {
    return static_cast<int>(std::fmin(std::fmax(middle + 1 - static_cast<Real>(length) / 2, Real{0}), Real{max_side}));
  };
  return keep_inside({nearest(centre.x, crop.width), nearest(centre.y, crop.height)}, crop, frame);
}

namespace detail {

template <class Frames, class Crops>
struct copy_crops {
  static constexpr bool is_mask = std::same_as<Crops, mask_view<space_of<Crops>>>;
  static constexpr int pixels_per_task = is_mask || std::same_as<space_of<Crops>, host_space> ? 64 : 4;
  Frames frames;
  const pixel_index* origins;
  Crops crops;
  int crops_per_frame;

  SACCADE_HOST_DEVICE void operator()(int index, int y, int crop) const {
    const int frame = crop / crops_per_frame;
    const int x = index * pixels_per_task;
    const int count = min(crops.width() - x, int{pixels_per_task});
    const pixel_index from = keep_inside(origins[crop], crops.extent(), frames.extent()) + pixel_index{x, y};
    if constexpr (is_mask) {
      crops.words()(index, y, crop) = frames.bits_from(from.x, from.y, frame) & low_bits(count);
    } else if constexpr (pixels_per_task == 4) {
      const auto pixels = make_array<4>([&](int k) { return frames(from.x + min(k, count - 1), from.y, frame); });
      SACCADE_UNROLL
      for (int k = 0; k < 4; ++k) crops(x + min(k, count - 1), y, crop) = pixels[k];
    } else {
      memcpy(&crops(x, y, crop), &frames(from.x, from.y, frame), static_cast<unsigned>(count) * sizeof(crops(0, 0)));
    }
  }
};

}  // namespace detail

/// Enqueues copies of parts of images or masks. Each frame gives the same number of consecutive crops, one for each of
/// its `origins`; an origin that would put the crop outside the frame is moved as by `keep_inside`.
/// Throws if a crop is larger than a frame, or the numbers do not fit.
template <backend Backend, in_memory_of<Backend> Frames, in_memory_of<Backend> Crops>
void extract_crops(const Backend& backend, const Frames& frames, span<const pixel_index, space_of<Backend>> origins,
                   Crops&& crops) {
  const auto source = frames.view();
  const auto target = crops.view();
  using task = detail::copy_crops<view_of<const Frames>, view_of<Crops>>;
  static_assert(std::same_as<decltype(source.shape()), decltype(target.shape())>,
                "saccade: crops have the frames' pixel type");
  require_between("the crops' width", target.width(), 0, source.width());
  require_between("the crops' height", target.height(), 0, source.height());
  require_equal("the number of origins", origins.size(), target.batch());
  if (target.batch() == 0) return;
  require_at_least("the number of frames", source.batch(), 1);
  if (target.batch() % source.batch() != 0) {
    reject("the number of crops", describe(target.batch()), "a multiple of the number of frames");
  }
  backend.for_each({divide_up(target.width(), task::pixels_per_task), target.height(), target.batch()},
                   task{.frames = source,
                        .origins = origins.data(),
                        .crops = target,
                        .crops_per_frame = target.batch() / source.batch()});
}

}  // namespace saccade
