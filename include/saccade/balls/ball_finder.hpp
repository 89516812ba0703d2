// Finds a ball in each of a batch of crops: blur, Canny, edge points near the foreground, and RANSAC or Hough.
#pragma once

#include <optional>

#include "saccade/balls/detail/stereo/ball_fit.hpp"
#include "saccade/balls/detail/stereo/near_foreground.hpp"
#include "saccade/circles/hough.hpp"
#include "saccade/edges.hpp"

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
    require_between("min_quality", min_quality, 0.01, 1);
  }
};

/// Finds at most one ball in each of a batch of crops from a stereo rig. Only edges near the foreground count.
template <backend Backend>
class ball_finder {
  using space = space_of<Backend>;

 public:
  /// For crops of up to this shape, from frames of that size. Throws if the rig or the appearance is invalid.
  ball_finder(const Backend& backend, shape<std::uint8_t> largest, const stereo_rig& rig, extent frame,
              const ball_appearance& ball = {})
      : ball_finder(backend, largest, validated(rig), 2, frame, ball) {}

  /// The same for the crops of one camera.
  ball_finder(const Backend& backend, shape<std::uint8_t> largest, const pinhole_camera& camera, extent frame,
              const ball_appearance& ball = {})
      : ball_finder(backend, largest, {validated(camera), camera, {}}, 1, frame, ball) {}

  /// Enqueues what needs no foreground, `on` the backend or a fork of it. It must come before the search.
  void prepare([[maybe_unused]] const Backend& on, checked<image_view<const std::uint8_t, space>> crops) {
    require_fits("the crops", crops, blurred_.shape());
    if constexpr (!std::same_as<space, host_space>) classify(on, crops, scratch_for(blurred_, crops));
  }

  /// Enqueues the search. Throws unless there is a mask, a sighting and a place in the layout for each crop.
  void operator()(checked<image_view<const std::uint8_t, space>> crops, const_mask_view<space> foreground,
                  const crop_layout& layout, span<ball_sighting, space> sightings) {
    require_fits("the crops", crops, blurred_.shape());
    require_same_size("the foreground", foreground, crops);
    require_size("the crops", crops, layout.size, cameras_ * layout.per_camera);
    require_equal("the number of sightings", sightings.size(), crops.batch());
    const auto blurred = scratch_for(blurred_, crops);
    const auto edges = scratch_for(edges_, crops);
    const auto points = points_.view().lists(0, crops.batch());
    if constexpr (std::same_as<space, host_space>) {
      // The CPU has the foreground at hand, and so skips the rows in which nothing moves. The edges are the same.
      const auto words = edges.words();
      std::memset(words.data(), 0, static_cast<std::size_t>(words.image_pitch() * words.batch()));
      for (int crop = 0; crop < crops.batch(); ++crop) {
        const rectangle rows = detail::rows_that_matter(foreground.images(crop), layout.box(crop), chain_radius);
        if (rows.empty()) continue;
        classify(backend_, crops.images(crop).region(rows), blurred.images(crop).region(rows));
        trace_.follow(mask_view<space>{words.images(crop).region({0, rows.y, words.width(), rows.height}), rows.width},
                      detail::near_foreground<space>{
                          .foreground = foreground, .layout = layout, .first_crop = crop, .first_row = rows.y});
      }
    } else {
      trace_.follow(edges, detail::near_foreground<space>{.foreground = foreground, .layout = layout});
    }
    locate_(blurred, edges, points);
    const auto peaks = peaks_.view().lists(0, hough_ ? crops.batch() : 0);
    if (hough_) (*hough_)(points, peaks);
    backend_.for_each_team(crops.batch(), detail::fit_balls<space>{.rig = rig_,
                                                                   .grids = {{left_rays_.grid(), right_rays_.grid()}},
                                                                   .model = model_,
                                                                   .options = {},
                                                                   .min_quality = min_quality_,
                                                                   .layout = layout,
                                                                   .foreground = foreground,
                                                                   .points = points,
                                                                   .peaks = peaks,
                                                                   .sightings = sightings.data()});
  }

 private:
  static constexpr int most_peaks = 8;     ///< Off axis, one ball makes several in a Hough transform.
  static constexpr int peak_leniency = 2;  ///< Each of those has only a part of the rim's votes.
  /// Circles are fitted on a chart whose scale is only near the image's, so the range of radii is widened.
  static constexpr double least_chart_scale = 0.8;
  static constexpr double most_chart_scale = 1.2;
  using blur_stage = gaussian<2>;

  static constexpr int chain_radius =
      chain_reach<fused<blur_stage, fused<sobel<>, suppress_non_maxima<>>>, std::uint8_t>.y;

  ball_finder(const Backend& backend, shape<std::uint8_t> largest, const stereo_rig& rig, int cameras, extent frame,
              const ball_appearance& ball)
      : backend_(backend),
        rig_(rig),
        cameras_(cameras),
        left_rays_(backend, rig.left, frame),
        right_rays_(backend, rig.right, frame),
        model_({.min_radius = least_chart_scale * validated(ball).min_radius,
                .max_radius = min(most_chart_scale * ball.max_radius, 1.0 * max_side)}),
        thresholds_(ball.low, ball.high),
        min_quality_(static_cast<float>(ball.min_quality)),
        blurred_(backend, largest),
        edges_(backend, largest.extent, largest.batch),
        trace_(backend, largest),
        locate_(backend, largest),
        points_(backend, static_cast<int>(min<std::int64_t>(largest.extent.area() / 3, 1 << 16)), largest.batch),
        peaks_(backend, most_peaks, ball.method == circle_method::hough ? largest.batch : 0) {
    if (ball.method != circle_method::hough) return;
    hough_.emplace(backend, largest.extent,
                   hough_options{.min_radius = max(static_cast<int>(ball.min_radius), 2),
                                 .max_radius = max(static_cast<int>(std::ceil(ball.max_radius)), 2),
                                 .min_score = ball.min_quality / peak_leniency});
  }

  void classify(const Backend& on, image_view<const std::uint8_t, space> crops,
                image_view<std::uint8_t, space> blurred) {
    saccade::apply(on, blur_, crops, blurred);
    trace_.classify(on, fuse(sobel{}, suppress_non_maxima{}, thresholds_), blurred);
  }

  Backend backend_;
  stereo_rig rig_;
  int cameras_;
  ray_table<Backend> left_rays_;
  ray_table<Backend> right_rays_;
  circle_model model_;
  blur_stage blur_{1.0};
  double_threshold<> thresholds_;
  float min_quality_;
  image<std::uint8_t, Backend> blurred_;
  bit_mask<Backend> edges_;
  edge_tracer<std::uint8_t, Backend> trace_;
  edge_locator<std::uint8_t, Backend> locate_;
  list<edge_point, Backend> points_;
  list<circle, Backend> peaks_;
  std::optional<hough_transform<Backend>> hough_;
};

}  // namespace saccade
