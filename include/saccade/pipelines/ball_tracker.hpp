// Stereo frames in, predicted catch point out: the system of Götzinger, Pongratz, Rahmani and Jantsch, "Parallelized
// Flight Path Prediction Using a Graphics Processing Unit" (2017).
#pragma once

#include <optional>

#include "saccade/balls.hpp"
#include "saccade/flight.hpp"
#include "saccade/foreground.hpp"
#include "saccade/regions.hpp"

namespace saccade {

/// Lengths are in metres, in the left camera's frame.
struct tracker_options {
  ball_appearance ball{};
  std::optional<plane> catch_plane{};  ///< Without one there is no crossing, but `predictor()` still answers.
  vec3 gravity{0, 9.81, 0};
  double frame_period = 0;  ///< As in `follower_options`, like the next and `max_speed`.
  double max_reprojection_error = 3;
  predictor_options prediction{};       ///< Its gravity gives way to the one above.
  std::optional<flight_model> model{};  ///< Without one it is learned from the database, which may take seconds.
  background_options background{};
  extent largest_crop{300, 300};  ///< Of the ready-made crops.
  double max_speed = 150;

  follower_options following() const {
    return {.gravity = gravity,
            .frame_period = frame_period,
            .max_reprojection_error = max_reprojection_error,
            .max_speed = max_speed};
  }

  void validate() const {
    ball.validate();
    if (catch_plane) require_valid(*catch_plane);
    following().validate();
    require_valid(largest_crop, 2);
    if (model)
      require_between("the distance of the model's gravity from the tracker's", norm(model->motion.gravity - gravity),
                      0, 0.1);
    require_equal("the prediction's batch", prediction.batch, 1);
  }
};

/// Follows a ball through pairs of images from two cameras that stand still. A pair is a batch of two, the left first.
/// Every call but the constructor only enqueues, so a pair's whole work can be captured as one graph.
/// A `Finder` or a `Planner` of your own is built and called as the library's is.
template <backend Backend, grey_pixel Pixel = std::uint8_t, class Finder = ball_finder<Backend>,
          class Planner = crop_planner<Backend>>
class ball_tracker {
  using space = space_of<Backend>;
  using pair_view = checked<image_view<const Pixel, space>>;
  using grey_view = image_view<const std::uint8_t, space>;
  static constexpr bool is_deep = sizeof(Pixel) > 1;

 public:
  /// The rig's translation must be in metres. `throws` may be empty. Throws if the rig or an option is invalid.
  ball_tracker(const trajectory_database<Backend>& throws, const stereo_rig& rig, extent frame,
               const tracker_options& options = {})
      : backend_(throws.backend()),
        beside_(backend_.fork()),
        options_(validated(options)),
        follow_(backend_, rig, options.following()),
        background_(backend_, {frame, 2}, options.background),
        foreground_(backend_, frame, 2),
        label_(backend_, foreground_.shape(), {.min_area = least_area(options.ball)}),
        regions_(backend_, most_regions, 2),
        plan_(backend_, frame, options.ball.max_radius),
        placement_(backend_, {}),
        crops_(backend_, {plan_.layout().size, 2 * plan_.layout().per_camera}),
        grey_crops_(backend_, {either_crop(), is_deep ? crops_.batch() : 0}),
        crop_foreground_(backend_, crops_.extent(), crops_.batch()),
        find_(backend_, {either_crop(), crops_.batch()}, rig, frame, options.ball),
        sightings_(backend_, crops_.batch()),
        predictor_(make_predictor(throws, options)) {}

  /// The same for frames of this shape's extent and pixel type.
  template <std::same_as<shape<Pixel>> Shape>
  ball_tracker(const trajectory_database<Backend>& throws, const stereo_rig& rig, Shape frames,
               const tracker_options& options = {})
      : ball_tracker(throws, rig, frames.extent, options) {}

  /// Takes whole frames. The first pair is the empty scene, unless `set_background` has shown it.
  /// Throws unless the frames have the tracker's extent, or if the time is given by value during a capture.
  void operator()(pair_view frames, per_frame<double, space> time, span<ball_report, space> report);

  /// Takes ready-made crops, one ball in each. Without `set_background`, every edge in them counts. Throws if they are
  /// larger than `largest_crop`, or if the placement is given by value and leaves the frame or a capture is under way.
  void operator()(pair_view crops, const crop_placement& placement, span<ball_report, space> report) {
    require_crops(crops);
    for (const pixel_index origin : placement.origins) {
      require_between("a crop's x", origin.x, 0, foreground_.extent().width - crops.width());
      require_between("a crop's y", origin.y, 0, foreground_.extent().height - crops.height());
    }
    require_not_capturing(backend_, "the crops' placement");
    placement_.set(placement);
    (*this)(crops, placement_, report);
  }
  /// The same with the placement in the backend's memory. A crop that it puts outside the frame shows no ball.
  void operator()(pair_view crops, const parameter<crop_placement, Backend>& placement,
                  span<ball_report, space> report);

  /// Takes whole frames of the empty scene, in place of the background so far.
  void set_background(pair_view frames) {
    require_same_size("the pair of frames", frames, foreground_);
    background_.reset();
    background_(frames, foreground_);
  }

  /// Forgets every ball, the lost frames and the time, but keeps the background.
  void reset() {
    follow_.reset();
    predictor_.reset();
  }

  const Backend& backend() const { return backend_; }

  /// For other questions about the ball's future, and for `throws.add(tracker.predictor().flight())`.
  basic_flight_predictor<Backend>& predictor() { return predictor_; }

 private:
  static constexpr int most_regions = 4096;

  static basic_flight_predictor<Backend> make_predictor(const trajectory_database<Backend>& throws,
                                                        tracker_options options) {
    options.prediction.motion.gravity = options.gravity;
    return {throws, options.prediction, options.model ? *options.model : learn_model(throws, options.prediction)};
  }

  /// A third of the smallest ball may be all that differs from the background, and a few pixels are noise.
  static int least_area(const ball_appearance& ball) {
    return static_cast<int>(clamp(square(ball.min_radius), 6.0, 1e9));
  }

  extent either_crop() const {
    return {max(crops_.width(), options_.largest_crop.width), max(crops_.height(), options_.largest_crop.height)};
  }

  grey_view in_grey_levels(pair_view crops, [[maybe_unused]] const crop_layout& layout) {
    if constexpr (is_deep) {
      const auto grey = scratch_for(grey_crops_, crops);
      saccade::apply(backend_, to_grey_levels<std::uint8_t>{background_.scales(), layout.per_camera}, crops, grey);
      return grey;
    } else {
      return crops;
    }
  }

  void require_crops(pair_view crops) const {
    require_equal("the number of crops", crops.batch(), 2);
    require_fits("the crops", crops, shape<std::uint8_t>{options_.largest_crop, 2});
    require_fits("the crops", crops, foreground_.shape());
  }

  void predict(span<ball_report, space> report) {
    if (options_.catch_plane) predictor_.crossing(*options_.catch_plane, {&report.data()->crossing, 1});
  }

  Backend backend_;
  Backend beside_;
  tracker_options options_;
  ball_follower<Backend> follow_;
  background_model<Backend, Pixel> background_;
  bit_mask<Backend> foreground_;
  connected_components<Backend> label_;
  list<region, Backend> regions_;
  Planner plan_;
  parameter<crop_placement, Backend> placement_;
  image<Pixel, Backend> crops_;
  image<std::uint8_t, Backend> grey_crops_;
  bit_mask<Backend> crop_foreground_;
  Finder find_;
  buffer<ball_sighting, Backend> sightings_;
  basic_flight_predictor<Backend> predictor_;
};

template <backend Backend, grey_pixel Pixel, class Finder, class Planner>
void ball_tracker<Backend, Pixel, Finder, Planner>::operator()(pair_view frames, per_frame<double, space> time,
                                                               span<ball_report, space> report) {
  time.require_live(backend_, "the time");
  require_same_size("the pair of frames", frames, foreground_);
  require_equal("the number of results", report.size(), 1);

  background_.subtract(frames, foreground_);
  label_(foreground_, regions_);
  plan_(regions_, follow_.expectation(time));
  extract_crops(backend_, frames, plan_.origins(), crops_);
  extract_crops(backend_, foreground_, plan_.origins(), crop_foreground_);
  const grey_view grey = in_grey_levels(crops_, plan_.layout());
  find_.prepare(backend_, grey);
  find_(grey, crop_foreground_, plan_.layout(), sightings_);
  drop_shaken_scenery(backend_, grey, plan_.layout(), background_.background(), sightings_);
  // What follows keeps only a few of the GPU's processors busy, so the background learns beside it. It is enqueued
  // last, or it would take them all first.
  beside_.wait_for(backend_);
  follow_(sightings_, time, report, regions_, predictor_.intake());
  predict(report);
  background_.learn(beside_, frames, foreground_);
  backend_.wait_for(beside_);
}

template <backend Backend, grey_pixel Pixel, class Finder, class Planner>
void ball_tracker<Backend, Pixel, Finder, Planner>::operator()(pair_view crops,
                                                               const parameter<crop_placement, Backend>& placement,
                                                               span<ball_report, space> report) {
  require_crops(crops);
  require_equal("the number of results", report.size(), 1);
  const crop_placement* const stored = placement.data();
  const crop_layout layout{.origins = stored->origins.begin(),
                           .boxes = nullptr,
                           .per_camera = 1,
                           .size = crops.extent(),
                           .frame = foreground_.extent()};
  const auto foreground = scratch_for(foreground_, crops);
  const span<ball_sighting, space> sightings{sightings_.data(), 2};

  // Edges and foreground are found side by side, unless the edges need the background model's grey scale.
  if (is_deep) background_(crops, {layout.origins, 2}, foreground);
  const grey_view grey = in_grey_levels(crops, layout);
  beside_.wait_for(backend_);
  find_.prepare(beside_, grey);
  if (!is_deep) background_(crops, {layout.origins, 2}, foreground);
  backend_.wait_for(beside_);
  find_(grey, foreground, layout, sightings);
  follow_(sightings, span<const double, space>{&stored->time, 1}, report, {}, predictor_.intake());
  predict(report);
}

template <backend Backend, class Pixel>
ball_tracker(const trajectory_database<Backend>&, const stereo_rig&, shape<Pixel>, const tracker_options& = {})
    -> ball_tracker<Backend, Pixel>;

}  // namespace saccade
