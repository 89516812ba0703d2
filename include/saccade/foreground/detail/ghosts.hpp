// Tells foreground that is a thing from foreground that only shows the background to be out of date.
//
// A thing has an outline in the frame. The ghost of one that has left has its outline in the background. A change of
// light has no outline at all, or lets the background's texture through, or covers much of the frame.
#pragma once

#include "saccade/core/bit_mask.hpp"
#include "saccade/core/detail/bit_runs.hpp"
#include "saccade/core/vector.hpp"

namespace saccade::detail {

/// A pixel of the frame and of the background, in whole levels.
template <int Channels>
struct pixel_and_background {
  vectorn<int, Channels> now;
  vectorn<int, Channels> known;
};

template <int Channels>
SACCADE_HOST_DEVICE int level_gap(const vectorn<int, Channels>& a, const vectorn<int, Channels>& b) {
  int gap = 0;
  for (int channel = 0; channel < Channels; ++channel) gap += saccade::abs(a[channel] - b[channel]);
  return gap;
}

/// The same word of the four masks before this one.
using mask_history = array<std::uint64_t, 4>;

/// A thread takes a word of the mask, and judges each of its runs that has lasted by the row and the column through the
/// run's middle. pixel_at(x, y, image) gives a `pixel_and_background`.
template <class PixelAt, class Space>
struct find_stale {
  PixelAt pixel_at;
  const_mask_view<Space> foreground;
  image_view<mask_history, Space> histories;
  mask_view<Space> stale;

  /// The steps across the ends of a run, summed over its `ends`.
  struct outline {
    int in_frame = 0;
    int in_background = 0;
    int in_difference = 0;  ///< In what the frame has beyond the background.
    int ends = 0;
  };

  SACCADE_HOST_DEVICE void operator()(int column, int y, int image) const {
    const std::uint64_t word = foreground.word(column, y, image);
    mask_history& history = histories(column, y, image);
    const std::uint64_t lasting = word & history[0] & history[1] & history[2] & history[3];
    const std::uint64_t moved = word & ~history[3];
    history = {{word, history[0], history[1], history[2]}};
    std::uint64_t found = 0;
    for (std::uint64_t rest = lasting; rest != 0;) {
      const int first = lowest_bit(rest);
      const std::uint64_t run = run_from(rest, first);
      // What has gained ground since then is a slow thing, however little it stands out.
      const int gained = count_bits(moved & fill_runs(run, word));
      if (gained <= 1 + count_bits(run) / 8 && is_stale({64 * column + first + count_bits(run) / 2, y}, image))
        found |= run;
      rest &= ~run;
    }
    stale.words()(column, y, image) = found;
  }

  SACCADE_HOST_DEVICE bool is_stale(pixel_index middle, int image) const {
    outline steps;
    array<int, 4> reaches{};
    for (int side = 0; side < 4; ++side) {
      const int sign = side % 2 == 0 ? -1 : 1;
      const pixel_index way = side < 2 ? pixel_index{sign, 0} : pixel_index{0, sign};
      reaches[side] = reach(middle, way, image);
      add_end(steps, middle + max(reaches[side] - 2, 0) * way, middle + (reaches[side] + 2) * way, image);
    }
    const extent span{reaches[0] + reaches[1] + 1, reaches[2] + reaches[3] + 1};
    if (5 * span.area() > foreground.extent().area() || 4 * steps.in_frame < 3 * steps.in_background) return true;
    const auto [now, known] = pixel_at(middle.x, middle.y, image);
    const bool fades_out =
        min(span.width, span.height) > 12 && 3 * steps.in_difference < steps.ends * level_gap(now, known);
    return fades_out || shows_texture(middle.x - reaches[0], middle.x + reaches[1], middle.y, image);
  }

  /// How many pixels of foreground follow that way. It may leap over a small hole.
  SACCADE_HOST_DEVICE int reach(pixel_index from, pixel_index way, int image) const {
    int length = 0;
    for (int stride = 8; stride > 0; stride /= 8) {
      while (foreground(from.x + (length + stride) * way.x, from.y + (length + stride) * way.y, image))
        length += stride;
    }
    return length;
  }

  SACCADE_HOST_DEVICE void add_end(outline& steps, pixel_index inner, pixel_index outer, int image) const {
    if (!foreground.extent().contains(outer.x, outer.y)) return;
    const auto inside = pixel_at(inner.x, inner.y, image);
    const auto outside = pixel_at(outer.x, outer.y, image);
    steps = {steps.in_frame + level_gap(inside.now, outside.now),
             steps.in_background + level_gap(inside.known, outside.known),
             steps.in_difference + level_gap(inside.now - inside.known, outside.now - outside.known), steps.ends + 1};
  }

  /// Whether the frame's steps along a row follow the background's, with a correlation of over 0.9.
  SACCADE_HOST_DEVICE bool shows_texture(int left, int right, int y, int image) const {
    constexpr int samples = 12;
    constexpr int margin = 2;
    if (right - left < 2 * (samples + margin)) return false;
    std::int64_t both = 0;
    std::int64_t in_frame = 0;
    std::int64_t in_background = 0;
    auto before = pixel_at(left + margin, y, image);
    for (int k = 1; k <= samples; ++k) {
      const auto here = pixel_at(left + margin + k * (right - left - 2 * margin) / samples, y, image);
      both += dot(here.now - before.now, here.known - before.known);
      in_frame += dot(here.now - before.now, here.now - before.now);
      in_background += dot(here.known - before.known, here.known - before.known);
      before = here;
    }
    return both > 0 && 5 * square(both) > 4 * in_frame * in_background && in_frame < 16 * in_background;
  }
};

/// Keeps what `find_stale` needs for a batch of masks.
template <backend Backend>
class ghost_finder {
  using space = space_of<Backend>;

 public:
  ghost_finder(const Backend& backend, extent largest, int batch)
      : histories_(backend, {words_in(largest), batch}), stale_(backend, largest, batch) {}

  /// Enqueues the search, and returns the mask of what the background should take in at once.
  template <class PixelAt>
  const_mask_view<space> operator()(const Backend& on, const PixelAt& pixel_at, const_mask_view<space> foreground) {
    const mask_view<space> stale = scratch_for(stale_, foreground);
    on.for_each({stale.words().width(), stale.height(), stale.batch()},
                find_stale<PixelAt, space>{
                    .pixel_at = pixel_at, .foreground = foreground, .histories = histories_, .stale = stale});
    return stale;
  }

 private:
  image<mask_history, Backend> histories_;
  bit_mask<Backend> stale_;
};

}  // namespace saccade::detail
