// Finds a ball in each of a batch of crops: blur, Canny, edge points near the foreground, and RANSAC or Hough.
#pragma once

#include <optional>

#include "saccade/circles/hough.hpp"
#include "saccade/edges.hpp"
#include "saccade/pipelines/ball_fit.hpp"

namespace saccade::detail {

/// The mask of what lies in its crop's box and within `reach` pixels of the foreground.
template <class Space>
struct near_foreground {
  static constexpr int reach = 2;
  const_mask_view<Space> foreground;
  crop_layout layout;
  int first_crop = 0;  ///< The crop that is this mask's image 0,
  int first_row = 0;   ///< and the row that is its row 0.

  SACCADE_HOST_DEVICE std::uint64_t word(int column, int row, int image) const {
    const int crop = first_crop + image;
    const rectangle box = layout.box(crop);
    const int y = first_row + row;
    const std::uint64_t in_box = low_bits(box.x + box.width - 64 * column) & ~low_bits(box.x - 64 * column);
    const std::uint64_t near = foreground.template dilated_word<reach>(column, y, crop);
    return y >= box.y && y < box.y + box.height ? in_box & near : 0;
  }
};

/// The rows of one crop that its edges near the foreground depend on, through a chain of this radius.
inline rectangle rows_that_matter(const_mask_view<host_space> foreground, rectangle box, int chain_radius) {
  constexpr int reach = near_foreground<host_space>::reach;
  const auto is_clear = [&](int y) {
    std::uint64_t any = 0;
    for (int column = 0; column < foreground.words().width(); ++column) any |= foreground.word(column, y);
    return any == 0;
  };
  int top = box.y - reach;
  int end = box.y + box.height + reach;
  while (top < end && is_clear(top)) ++top;
  while (top < end && is_clear(end - 1)) --end;
  if (top == end || box.empty()) return {};
  top = max(top - reach - chain_radius, 0);
  end = min(end + reach + chain_radius, foreground.height());
  return {0, top, foreground.width(), end - top};
}

}  // namespace saccade::detail

namespace saccade {

/// What a ball looks like in one image.
struct ball_appearance {
  double min_radius = 5;   ///< In pixels.
  double max_radius = 80;  ///< In pixels.
  double low = 12;         ///< Canny's thresholds, after a blur of one pixel.
  double high = 30;
  double min_quality = 0.33;  ///< The share of the rim that must show.
  circle_method method = circle_method::automatic;

  void validate() const {
    circle_model_options{min_radius, max_radius}.validate();
    detail::require_between("min_quality", min_quality, 0.01, 1);
  }
};

namespace detail {

template <class Backend>
class ball_finder {
  using space = space_of<Backend>;

 public:
  ball_finder(const Backend& backend, shape<std::uint8_t> largest, const stereo_rig& rig, extent frame,
              const ball_appearance& ball)
      : backend_(backend),
        rig_(rig),
        left_rays_(backend, rig.left, frame),
        right_rays_(backend, rig.right, frame),
        // The chart's scale is only near the image's.
        model_({.min_radius = 0.8 * ball.min_radius, .max_radius = min(1.2 * ball.max_radius, 1.0 * max_side)}),
        thresholds_(ball.low, ball.high),
        min_quality_(ball.min_quality),
        blurred_(backend, largest),
        edges_(backend, largest.extent, largest.batch),
        trace_(backend, largest),
        locate_(backend, largest),
        points_(backend, static_cast<int>(min<std::int64_t>(largest.extent.area() / 3, 1 << 16)), largest.batch),
        peaks_(backend, 8, ball.method == circle_method::hough ? largest.batch : 0) {
    if (ball.method != circle_method::hough) return;
    hough_.emplace(backend, largest.extent,
                   hough_options{.min_radius = max(static_cast<int>(ball.min_radius), 2),
                                 .max_radius = max(static_cast<int>(std::ceil(ball.max_radius)), 2),
                                 .min_score = ball.min_quality / 2});
  }

  /// Enqueues what needs no foreground, `on` the backend or a fork of it. It must come before the search.
  void prepare([[maybe_unused]] const Backend& on, [[maybe_unused]] image_view<const std::uint8_t, space> crops) {
    if constexpr (!std::same_as<space, host_space>) classify(on, crops, part_for(blurred_, crops));
  }

  void operator()(image_view<const std::uint8_t, space> crops, const_mask_view<space> foreground, crop_layout layout,
                  sighting* sightings) {
    const auto blurred = part_for(blurred_, crops);
    const auto edges = part_for(edges_, crops);
    const list_view<edge_point, space> points{points_.view().data(), points_.view().counts(), points_.capacity(),
                                              crops.batch()};
    if constexpr (std::same_as<space, host_space>) {
      // The CPU can look before it works, and skips the rows in which nothing moves. The edges are the same.
      const auto words = edges.words();
      std::memset(words.data(), 0, static_cast<std::size_t>(words.image_pitch() * words.batch()));
      for (int crop = 0; crop < crops.batch(); ++crop) {
        const rectangle rows = rows_that_matter(foreground.images(crop), layout.box(crop), chain_radius);
        if (rows.empty()) continue;
        classify(backend_, crops.images(crop).region(rows), blurred.images(crop).region(rows));
        trace_.follow(mask_view<space>{words.images(crop).region({0, rows.y, words.width(), rows.height}), rows.width},
                      near_foreground<space>{foreground, layout, crop, rows.y});
      }
    } else {
      trace_.follow(edges, near_foreground<space>{foreground, layout});
    }
    locate_(blurred, edges, points);
    const list_view<circle, space> peaks{peaks_.view().data(), peaks_.view().counts(), peaks_.capacity(),
                                         hough_ ? crops.batch() : 0};
    if (hough_) (*hough_)(points, peaks);
    backend_.for_each_team(crops.batch(), fit_balls<space>{rig_,
                                                           {{left_rays_.grid(), right_rays_.grid()}},
                                                           model_,
                                                           {},
                                                           min_quality_,
                                                           layout,
                                                           foreground,
                                                           points,
                                                           peaks,
                                                           sightings});
  }

 private:
  using blur_stage = gaussian<2>;

  static constexpr int chain_radius =
      plan_of<fused<blur_stage, fused<sobel<>, suppress_non_maxima<>>>, std::uint8_t>::reach_y;

  void classify(const Backend& on, image_view<const std::uint8_t, space> crops,
                image_view<std::uint8_t, space> blurred) {
    saccade::apply(on, blur_, crops, blurred);
    trace_.classify(on, fuse(sobel{}, suppress_non_maxima{}, thresholds_), blurred);
  }

  Backend backend_;
  stereo_rig rig_;
  ray_table<Backend> left_rays_;
  ray_table<Backend> right_rays_;
  circle_model model_;
  blur_stage blur_{1.0};
  double_threshold<> thresholds_;
  double min_quality_;
  image<std::uint8_t, Backend> blurred_;
  bit_mask<Backend> edges_;
  edge_tracer<std::uint8_t, Backend> trace_;
  edge_locator<std::uint8_t, Backend> locate_;
  list<edge_point, Backend> points_;
  list<circle, Backend> peaks_;
  std::optional<hough_transform<Backend>> hough_;
};

}  // namespace detail
}  // namespace saccade
