// Stereo frames in, predicted catch point out: the system of Götzinger, Pongratz, Rahmani and Jantsch, "Parallelized
// Flight Path Prediction Using a Graphics Processing Unit" (2017).
#pragma once

#include <optional>

#include "saccade/flight.hpp"
#include "saccade/foreground.hpp"
#include "saccade/pipelines/ball_report.hpp"
#include "saccade/pipelines/crop_planning.hpp"

namespace saccade {

/// Lengths are in metres, in the left camera's frame.
struct tracker_options {
  ball_appearance ball{};
  std::optional<plane> catch_plane{};  ///< Without one there is no crossing, but `predictor()` still answers.
  vec3 gravity{0, 9.81, 0};
  /// The seconds between frames, if times are only counted from it: lost frames are then found from the ball's path,
  /// and put back. 0 means that the times are true.
  double frame_period = 0;
  double max_reprojection_error = 3;    ///< In pixels. Sightings that agree less well are not the same ball.
  predictor_options prediction{};       ///< Its gravity gives way to the one above.
  std::optional<flight_model> model{};  ///< Without one it is learned from the database, which may take seconds.
  background_options background{};
  extent largest_crop{300, 300};  ///< Of the ready-made crops.
  double max_speed = 150;         ///< In m/s. Two sightings further apart than this allows are not the same ball.

  void validate() const {
    ball.validate();
    if (catch_plane) detail::require_valid(*catch_plane);
    detail::require_between("frame_period", frame_period, 0, 1e9);
    detail::require_positive("max_reprojection_error", max_reprojection_error);
    detail::require_positive("max_speed", max_speed);
    detail::require_valid(largest_crop, 2);
    if (model)
      detail::require_between("the distance of the model's gravity from the tracker's",
                              norm(model->motion.gravity - gravity), 0, 0.1);
    detail::require_equal("the prediction's batch", prediction.batch, 1);
  }
};

/// Follows a ball through pairs of images from two cameras that stand still. A pair is a batch of two, the left first.
/// Every call but the constructor only enqueues, so a pair's whole work can be captured as one graph.
template <backend Backend, grey_pixel Pixel = std::uint8_t>
class ball_tracker {
  using space = space_of<Backend>;
  using pair_view = image_view<const Pixel, space>;
  using grey_view = image_view<const std::uint8_t, space>;
  static constexpr bool is_deep = sizeof(Pixel) > 1;

 public:
  /// The rig's translation must be in metres. `throws` may be empty. Throws if the rig or an option is invalid.
  ball_tracker(const trajectory_database<Backend>& throws, const stereo_rig& rig, extent frame,
               const tracker_options& options = {})
      : backend_(throws.backend()),
        beside_(backend_.fork()),
        rig_(detail::validated(rig)),
        options_(detail::validated(options)),
        background_(backend_, {frame, 2}, options.background),
        foreground_(backend_, frame, 2),
        label_(backend_, foreground_.shape(), {.min_area = least_area(options.ball)}),
        regions_(backend_, 4096, 2),
        origins_(backend_, crop_count),
        boxes_(backend_, crop_count),
        placement_(backend_, {}),
        crops_(backend_, {crop_for(frame, options.ball), crop_count}),
        grey_crops_(backend_, {either_crop(), is_deep ? crop_count : 0}),
        crop_foreground_(backend_, crops_.extent(), crop_count),
        find_(backend_, {either_crop(), crop_count}, rig, frame, options.ball),
        sightings_(backend_, crop_count),
        state_(backend_),
        predictor_(make_predictor(throws, options)) {}

  /// The same for frames of this shape's extent and pixel type.
  template <std::same_as<shape<Pixel>> Shape>
  ball_tracker(const trajectory_database<Backend>& throws, const stereo_rig& rig, Shape frames,
               const tracker_options& options = {})
      : ball_tracker(throws, rig, frames.extent, options) {}

  /// Takes whole frames. The first pair is the empty scene, unless `set_background` has shown it.
  /// Throws unless the frames have the tracker's extent, or if the time is given by value during a capture.
  void operator()(pair_view frames, per_frame<double, space> time, span<ball_report, space> report) {
    time.require_live(backend_, "the time");
    detail::require_same_size("the pair of frames", frames, foreground_);
    ball_report* const answer = detail::only_element(report);
    const detail::crop_layout layout{origins_.data(), boxes_.data(), detail::crops_per_camera, crops_.extent(),
                                     frames.extent()};

    background_.subtract(frames, foreground_);
    label_(foreground_, regions_);
    backend_.for_each_team(
        2, detail::plan_crops<space>{regions_, &state_.data()->tracks, rig_, time, options_.frame_period,
                                     options_.ball.max_radius, frames.extent(), crops_.extent(), origins_.data(),
                                     boxes_.data()});
    extract_crops(backend_, frames, origins_, crops_);
    extract_crops(backend_, foreground_, origins_, crop_foreground_);
    const grey_view grey = in_grey_levels(crops_, layout);
    find_.prepare(backend_, grey);
    find_(grey, crop_foreground_, layout, sightings_.data());
    // What follows keeps only a few of the GPU's processors busy, so the background learns beside it. It is enqueued
    // last, or it would take them all first.
    beside_.wait_for(backend_);
    follow(time, layout, regions_, answer);
    background_.learn(beside_, frames, foreground_);
    backend_.wait_for(beside_);
  }

  /// Takes ready-made crops, one ball in each. Without `set_background`, every edge in them counts. Throws if they are
  /// larger than `largest_crop`, or if the placement is given by value and leaves the frame or a capture is under way.
  void operator()(pair_view crops, const crop_placement& placement, span<ball_report, space> report) {
    require_crops(crops);
    for (const pixel_index origin : placement.origins) {
      detail::require_between("a crop's x", origin.x, 0, foreground_.extent().width - crops.width());
      detail::require_between("a crop's y", origin.y, 0, foreground_.extent().height - crops.height());
    }
    detail::require_not_capturing(backend_, "the crops' placement");
    placement_.set(placement);
    (*this)(crops, placement_, report);
  }
  /// The same with the placement in the backend's memory. A crop that it puts outside the frame shows no ball.
  void operator()(pair_view crops, const parameter<crop_placement, Backend>& placement,
                  span<ball_report, space> report) {
    require_crops(crops);
    ball_report* const answer = detail::only_element(report);
    const crop_placement* const stored = placement.data();
    const detail::crop_layout layout{stored->origins.begin(), nullptr, 1, crops.extent(), foreground_.extent()};
    const auto foreground = detail::part_for(foreground_, crops);
    const span<const double, space> time(&stored->time, 1);

    // Edges and foreground are found side by side, unless the edges need the background model's grey scale.
    if (is_deep) background_(crops, {layout.origins, 2}, foreground);
    const grey_view grey = in_grey_levels(crops, layout);
    beside_.wait_for(backend_);
    find_.prepare(beside_, grey);
    if (!is_deep) background_(crops, {layout.origins, 2}, foreground);
    backend_.wait_for(beside_);
    find_(grey, foreground, layout, sightings_.data());
    follow(time, layout, {}, answer);
  }

  /// Takes whole frames of the empty scene, in place of the background so far.
  void set_background(pair_view frames) {
    detail::require_same_size("the pair of frames", frames, foreground_);
    background_.reset();
    background_(frames, foreground_);
  }

  /// Forgets every ball, the lost frames and the time, but keeps the background.
  void reset() {
    backend_.for_each({}, detail::store_value<detail::tracker_state>{state_.data(), {}});
    predictor_.reset();
  }

  const Backend& backend() const { return backend_; }

  /// For other questions about the ball's future, and for `throws.add(tracker.predictor().flight())`.
  basic_flight_predictor<Backend>& predictor() { return predictor_; }

 private:
  static constexpr int crop_count = 2 * detail::crops_per_camera;

  static basic_flight_predictor<Backend> make_predictor(const trajectory_database<Backend>& throws,
                                                        tracker_options options) {
    options.prediction.motion.gravity = options.gravity;
    return {throws, options.prediction, options.model ? *options.model : learn_model(throws, options.prediction)};
  }

  static int least_area(const ball_appearance& ball) {
    return static_cast<int>(clamp(square(ball.min_radius), 6.0, 1e9));
  }

  /// Holds the ball wherever on it the crop is centred.
  static extent crop_for(extent frame, const ball_appearance& ball) {
    const int side = static_cast<int>(4 * ball.max_radius) + 8;
    return {min(side, frame.width), min(side, frame.height)};
  }

  extent either_crop() const {
    return {max(crops_.width(), options_.largest_crop.width), max(crops_.height(), options_.largest_crop.height)};
  }

  grey_view in_grey_levels(pair_view crops, [[maybe_unused]] const detail::crop_layout& layout) {
    if constexpr (is_deep) {
      const auto grey = detail::part_for(grey_crops_, crops);
      saccade::apply(backend_, to_grey_levels<std::uint8_t>{background_.scales(), layout.per_camera}, crops, grey);
      return grey;
    } else {
      return crops;
    }
  }

  void require_crops(pair_view crops) const {
    detail::require_equal("the number of crops", crops.batch(), 2);
    detail::require_fits("the crops", crops, shape<std::uint8_t>{options_.largest_crop, 2});
    detail::require_fits("the crops", crops, foreground_.shape());
  }

  void follow(per_frame<double, space> time, const detail::crop_layout& layout, list_view<const region, space> regions,
              ball_report* report) {
    backend_.for_each_team(1, detail::report_ball<space>{rig_,
                                                         {options_.gravity},
                                                         options_.max_reprojection_error,
                                                         options_.max_speed,
                                                         options_.frame_period,
                                                         time,
                                                         sightings_.data(),
                                                         layout.per_camera,
                                                         regions,
                                                         state_.data(),
                                                         report});
    const span<observation, space> measured(&state_.data()->measured, 1);
    const span<bool, space> begins_flight(&state_.data()->begins_flight, 1);
    predictor_.observe(measured, begins_flight);
    if (options_.catch_plane) predictor_.crossing(*options_.catch_plane, {&report->crossing, 1});
  }

  Backend backend_;
  Backend beside_;
  stereo_rig rig_;
  tracker_options options_;
  background_model<Backend, Pixel> background_;
  bit_mask<Backend> foreground_;
  connected_components<Backend> label_;
  list<region, Backend> regions_;
  buffer<pixel_index, Backend> origins_;
  buffer<rectangle, Backend> boxes_;
  parameter<crop_placement, Backend> placement_;
  image<Pixel, Backend> crops_;
  image<std::uint8_t, Backend> grey_crops_;
  bit_mask<Backend> crop_foreground_;
  detail::ball_finder<Backend> find_;
  buffer<detail::sighting, Backend> sightings_;
  result<detail::tracker_state, Backend> state_;
  basic_flight_predictor<Backend> predictor_;
};

template <backend Backend, class Pixel>
ball_tracker(const trajectory_database<Backend>&, const stereo_rig&, shape<Pixel>, const tracker_options& = {})
    -> ball_tracker<Backend, Pixel>;

}  // namespace saccade
