// Background subtraction in grey, for cameras that stand still.
#pragma once

#include "saccade/foreground/background_options.hpp"
#include "saccade/foreground/crops.hpp"
#include "saccade/foreground/detail/ghosts.hpp"
#include "saccade/foreground/detail/lighting.hpp"
#include "saccade/stencil/apply.hpp"

namespace saccade {
namespace detail {

/// One camera's state, and what was measured of its latest frame.
struct camera_background {
  extent learned;  ///< Of the background; empty while there is none.
  bool is_first;   ///< The latest frame is to become the background.
  lighting light;
  int limit;  ///< Of the sum of nine differences.
  pixel_index origin;
};

/// Whether an image's camera has no background that it could be compared with.
struct lacks_background {
  const camera_background* cameras;
  extent whole;  ///< Of the frames; empty for crops, which any background serves.

  SACCADE_HOST_DEVICE bool operator()(int image) const {
    return whole.area() > 0 ? cameras[image].learned != whole : cameras[image].learned.area() == 0;
  }
};

template <class Pixel, class Space>
struct compare_with_background {
  static constexpr int team_size = 512;
  using scratch = lighting_histogram;
  image_view<const Pixel, Space> frames;
  const fine_grey* scales;
  const pixel_index* origins;  ///< Null for whole frames.
  image_view<const std::uint16_t, Space> background;
  camera_background* cameras;
  background_options options;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int image, scratch& counts) const {
    const bool whole = origins == nullptr;
    const extent known = whole ? extent{} : cameras[image].learned;  // Only whole frames change it.
    const extent room{max(known.width, frames.width()), max(known.height, frames.height())};
    const pixel_index origin = whole ? pixel_index{} : keep_inside(origins[image], frames.extent(), room);
    const fine_grey fine = scale_of<Pixel>(scales, image);
    const auto pair_at = [&](int x, int y) {
      const Pixel pixel = frames(x, y, image);
      return fine_pair{is_missing(pixel) ? -1 : fine(pixel), background(origin.x + x, origin.y + y, image)};
    };
    const lighting light = measure_lighting(team, frames.extent(), pair_at, options.follow_light, counts);
    const bool starts_anew =
        whole && options.learning_rate > 0 && is_another_scene(team, frames.extent(), pair_at, light, counts);
    if (!team.leads()) return;
    // A difference's median size is 0.67 sigmas, and a sum of nine has 3 sigmas, so this is six sigmas of the sum.
    constexpr int least_medians = 27;
    const int limit =
        max(static_cast<int>(9 * lighting::difference_unit * options.threshold), least_medians * light.noise);
    camera_background& camera = cameras[image];
    camera.is_first = starts_anew || lacks_background{cameras, whole ? frames.extent() : extent{}}(image);
    camera.light = light;
    camera.origin = origin;
    camera.limit = limit;
    // Without a background, whole frames have no foreground, and crops have nothing else.
    if (camera.is_first) camera.limit = whole ? 32767 : -1;
    if (whole && camera.is_first && !starts_anew) camera.learned = {};
  }
};

template <class Pixel, class Space>
struct subtract_background {
  static constexpr int radius = 0;
  image_view<const std::uint16_t, Space> background;
  const camera_background* cameras;
  const fine_grey* scales;
  camera_background camera{};
  fine_grey fine{};

  SACCADE_HOST_DEVICE subtract_background for_image(int image) const {
    return {background, cameras, scales, cameras[image], scale_of<Pixel>(scales, image)};
  }
  SACCADE_HOST_DEVICE std::int16_t operator()(auto window) const {
    const std::uint16_t known = background(camera.origin.x + window.x(), camera.origin.y + window.y(), window.image());
    return static_cast<std::int16_t>(is_missing(window(0, 0)) ? 0 : camera.light.difference(fine(window(0, 0)), known));
  }
};

struct exceeds_limit {
  static constexpr int radius = 1;
  const camera_background* cameras;
  std::int16_t limit = 0;

  SACCADE_HOST_DEVICE exceeds_limit for_image(int image) const {
    return {cameras, static_cast<std::int16_t>(cameras[image].limit)};
  }
  SACCADE_HOST_DEVICE bool operator()(auto window) const {
    const auto column = [&](int dx) { return window(dx, -1) + window(dx, 0) + window(dx, 1); };
    return saccade::abs(static_cast<std::int16_t>(column(-1) + column(0) + column(1))) > limit;
  }
};

template <class Pixel, class Space>
struct grey_and_background {
  image_view<const Pixel, Space> frames;
  const fine_grey* scales;
  image_view<const std::uint16_t, Space> background;
  const camera_background* cameras;

  SACCADE_HOST_DEVICE pixel_and_background<1> operator()(int x, int y, int image) const {
    return {{{{scale_of<Pixel>(scales, image)(frames(x, y, image)) / fine_grey::per_level}}},
            {{{cameras[image].light.lit(background(x, y, image)) / lighting::difference_unit}}}};
  }
};

/// A task blends a run of pixels: 4 on the GPU, and 32 on the CPU, as a loop that vectorises.
template <class Pixel, class Space>
struct learn_background {
  static constexpr bool vectorised = true;
  static constexpr int run = std::same_as<Space, host_space> ? 32 : 4;
  image_view<const Pixel, Space> frames;
  const fine_grey* scales;
  const_mask_view<Space> foreground;
  const_mask_view<Space> stale;
  image_view<std::uint16_t, Space> background;
  camera_background* cameras;
  learning_rates rates;
  int stride;  ///< The rows of tasks. On the GPU each goes on to further rows.

  SACCADE_HOST_DEVICE void operator()(int index, int y, int image) const {
    const bool is_first = cameras[image].is_first;
    if (rates.open == 0 && !is_first) return;
    if (is_first && index == 0 && y == 0) cameras[image].learned = frames.extent();
    if constexpr (std::same_as<Space, host_space>) {
      blend(index * run, y, image, is_first);
    } else {
      for (; y < frames.height(); y += stride) blend(index * run, y, image, is_first);
    }
  }

  SACCADE_HOST_DEVICE void blend(int x, int y, int image, bool is_first) const {
    const auto covered = static_cast<std::uint32_t>(foreground.word(x / 64, y, image) >> x % 64);
    const auto renewed = is_first ? ~0U : static_cast<std::uint32_t>(stale.word(x / 64, y, image) >> x % 64);
    const fine_grey fine = scale_of<Pixel>(scales, image);
    const Pixel* const pixels = &frames(x, y, image);
    std::uint16_t* const known = &background(x, y, image);
    const auto blended = [&](int k) {
      const int usual = (covered >> k & 1) != 0 ? rates.covered : rates.open;
      const int rate = (renewed >> k & 1) != 0 ? int{learning_rates::whole} : usual;
      return learning_rates::blend(known[k], fine(pixels[k]), is_missing(pixels[k]) ? 0 : rate);
    };
    const int count = min(frames.width() - x, int{run});
    if (std::same_as<Space, host_space> || count < run) {
      for (int k = 0; k < count; ++k) known[k] = blended(k);
    } else {  // No load waits for a store.
      const auto values = make_array<run>(blended);
      SACCADE_UNROLL
      for (int k = 0; k < run; ++k) known[k] = values[k];
    }
  }
};

struct forget_background {
  camera_background* cameras;
  SACCADE_HOST_DEVICE void operator()(int image, int /*y*/, int /*z*/) const { cameras[image].learned = {}; }
};

}  // namespace detail

/// The first frames that it learns, or the first of another extent or another scene, become the background.
template <backend Backend, class Pixel>
class background_model {
  static_assert(grey_pixel<Pixel>, "saccade: a background has 8 or 16 bits or floats, or three colours of 8 bits");
  using space = space_of<Backend>;
  using frame_view = checked<image_view<const Pixel, space>>;

 public:
  background_model(const Backend& backend, shape<Pixel> largest, const background_options& options = {})
      : backend_(backend),
        options_(validated(options)),
        background_(make_image<std::uint16_t>(backend, largest.extent, largest.batch)),
        cameras_(backend, largest.batch),
        meter_(backend, largest.batch, options.scale),
        find_ghosts_(backend, largest.extent, largest.batch) {}

  /// Enqueues the subtraction, and learns from the frames. The first ones have no foreground.
  /// Throws if the sizes differ, or exceed the shape.
  void operator()(frame_view frames, mask_view<space> foreground) {
    subtract(frames, foreground);
    learn(backend_, frames, foreground);
  }

  /// The two halves of that. The second may run `on` a fork of the backend, beside whatever reads the foreground.
  void subtract(frame_view frames, mask_view<space> foreground) { subtract(frames, nullptr, foreground); }
  void learn(const Backend& on, frame_view frames, const_mask_view<space> foreground) {
    using task = detail::learn_background<Pixel, space>;
    require_fits("the frame", frames, background_.shape());
    require_same_size("the foreground", foreground, frames);
    const detail::grey_and_background<Pixel, space> pixel_at{frames, scales(), background_, cameras_.data()};
    const auto stale = options_.learning_rate > 0 ? find_ghosts_(on, pixel_at, foreground) : const_mask_view<space>{};
    grid tasks{divide_up(frames.width(), task::run), frames.height(), frames.batch()};
    if constexpr (!std::same_as<space, host_space>) {
      // So many threads keep a GPU's memory busy, and on most leave room for another stream's kernels.
      const auto rounds = divide_up<std::int64_t>(tasks.cells(), 64 * detail::concurrent_teams(on));
      tasks.y = divide_up(tasks.y, max(static_cast<int>(rounds), 1));
    }
    on.for_each(tasks, task{.frames = frames,
                            .scales = scales(),
                            .foreground = foreground,
                            .stale = stale,
                            .background = background_,
                            .cameras = cameras_.data(),
                            .rates = detail::learning_rates{options_.learning_rate},
                            .stride = tasks.y});
  }

  /// The same for a crop of each frame, at `origins`, but learns nothing. With no background yet, all is foreground.
  void operator()(frame_view crops, span<const pixel_index, space> origins, mask_view<space> foreground) {
    require_equal("the number of origins", origins.size(), crops.batch());
    subtract(crops, origins.data(), foreground);
  }

  /// Enqueues forgetting the background, so that the next whole frames replace it.
  void reset() { backend_.for_each({background_.batch()}, detail::forget_background{cameras_.data()}); }

  /// The background, in 256ths of a grey level.
  const image<std::uint16_t, Backend>& background() const { return background_; }
  /// How each image's pixels become grey levels, as a `grey_scale_meter` gives it.
  const fine_grey* scales() const { return meter_.scales(); }

 private:
  void subtract(frame_view frames, const pixel_index* origins, mask_view<space> foreground) {
    require_fits("the frame", frames, background_.shape());
    require_same_size("the foreground", foreground, frames);
    if (frames.empty()) return;
    meter_(frames, detail::lacks_background{cameras_.data(), origins == nullptr ? frames.extent() : extent{}});
    backend_.for_each_team(frames.batch(), detail::compare_with_background<Pixel, space>{.frames = frames,
                                                                                         .scales = scales(),
                                                                                         .origins = origins,
                                                                                         .background = background_,
                                                                                         .cameras = cameras_.data(),
                                                                                         .options = options_});
    const detail::subtract_background<Pixel, space> difference{background_, cameras_.data(), scales()};
    saccade::apply(backend_, fuse(difference, detail::exceeds_limit{cameras_.data()}), frames, foreground);
  }

  Backend backend_;
  background_options options_;
  image<std::uint16_t, Backend> background_;
  buffer<detail::camera_background, Backend> cameras_;
  grey_scale_meter<Pixel, Backend> meter_;
  detail::ghost_finder<Backend> find_ghosts_;
};

}  // namespace saccade
