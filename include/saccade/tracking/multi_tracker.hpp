// Follows many objects through lists of detections, and keeps their identities.
#pragma once

#include "saccade/tracking/assignment.hpp"
#include "saccade/tracking/detail/tracker_tasks.hpp"
#include "saccade/tracking/models.hpp"

namespace saccade {

struct multi_tracker_options {
  int min_hits = 3;          ///< A track is confirmed, and gets its id, once it has had so many detections.
  int max_misses = 3;        ///< It is then kept through so many frames in a row without one,
  int max_early_misses = 0;  ///< and until then through so many.
  /// How far a track that has been missed, or is not confirmed, gives way to others. From 0, for not at all, to 0.9.
  double caution = 0.25;
  int max_crowd = assignment_options{}.max_crowd;

  life_rules rules() const { return {min_hits, max_misses, max_early_misses}; }
  void validate() const {
    rules().validate();
    require_between("caution", caution, 0, 0.9);
  }
};

namespace detail {

template <class Measurement>
concept is_box = requires(Measurement box) { box.centre + box.size; };

}  // namespace detail

/// The measurement of a detection is its `box_of` for a model of boxes, and otherwise its `point_of`.
template <class Measurement>
struct own_measurement {
  template <class Detection>
  SACCADE_HOST_DEVICE Measurement operator()(const Detection& detection) const {
    if constexpr (std::same_as<Detection, Measurement>) {
      return detection;
    } else if constexpr (detail::is_box<Measurement>) {
      return box_of(detection);
    } else {
      const auto point = point_of(detection);
      static_assert(detail::dimension_of<decltype(point)> == detail::dimension_of<Measurement>,
                    "saccade: these detections have another dimension than the model measures");
      Measurement seen;
      for (int axis = 0; axis < detail::dimension_of<Measurement>; ++axis)
        seen[axis] = static_cast<real_of<Measurement>>(point[axis]);
      return seen;
    }
  }
};

namespace detail {

template <class Model>
struct filter_for {
  using type = Model;
};
template <state_model Model>
struct filter_for<Model> {
  using type = kalman<Model>;
};

template <class Model>
using usual_cost = std::conditional_t<is_box<typename Model::measurement>, overlap_cost, mahalanobis_cost>;

}  // namespace detail

/// `Model` is a `state_model`, or a filter of your own with the types and the first four functions of `kalman`. The
/// `Cost` gets a track with its member `expected`, and a measurement. By default it is `overlap_cost` for boxes, and
/// otherwise `mahalanobis_cost`.
template <backend Backend, class Model, class Cost = detail::usual_cost<Model>>
class multi_tracker {
  using space = space_of<Backend>;
  using filter = typename detail::filter_for<Model>::type;

 public:
  using track = object_track<typename Model::estimate>;
  using measurement = typename Model::measurement;

  /// `capacity` is the most tracks, confirmed or not, and the most detections in a frame.
  SACCADE_DETAIL_SET_UP multi_tracker(const Backend& backend, int capacity, const Model& model,
                                      const multi_tracker_options& options = {}, const Cost& cost = Cost{})
      : filter_(detail::checked_functor(filter{model})),
        cost_{detail::checked_functor(cost), static_cast<float>(validated(options).caution)},
        rules_(options.rules()),
        assign_(backend, capacity, capacity, {options.max_crowd}),
        clock_(backend),
        tracks_(backend, capacity),
        predicted_(backend, capacity),
        measurements_(backend, capacity),
        early_(backend, 2 * std::int64_t{capacity} * (options.min_hits - 1)),
        partners_(backend, 2 * capacity),
        scan_(backend),
        alarm_(backend,
               "a frame had more than the tracker's " + describe(capacity) +
                   " tracks or detections, or than their list holds, and the rest were dropped: raise the capacity") {}

  int capacity() const { return static_cast<int>(tracks_.size()); }

  /// Enqueues the work on one frame. `tracks` gets the confirmed ones, oldest first. Its entries are of the type
  /// `track`, or of one with a static function `of(track)`. `links` gets this frame's detections that belong to them,
  /// and all earlier ones of each track that is confirmed now. A detection that is not finite is ignored.
  template <list_in<Backend> Detections, list_in<Backend> Tracks, class Measure = own_measurement<measurement>>
  void operator()(const Detections& detections, const time_list<space>& time, Tracks&& tracks,
                  checked<list_view<track_link, space>> links = {}, const Measure& measure = {});

  /// Enqueues the start of a new stream, whose frames count from 0 again, and its identities from 1.
  void reset() {
    saccade::fill(clock_.backend(), clock_, {});
    given_ = {};
  }

 private:
  filter filter_;
  detail::cautious_cost<Cost> cost_;
  life_rules rules_;
  assignment<Backend> assign_;
  result<detail::tracker_clock, Backend> clock_;
  time_gate given_;  ///< Has seen the times that were given by value.
  buffer<track, Backend> tracks_;
  buffer<detail::predicted_track<filter>, Backend> predicted_;
  buffer<measurement, Backend> measurements_;
  buffer<track_link, Backend> early_;
  buffer<int, Backend> partners_;  ///< Of the tracks, and then of the detections.
  scanner<vectorn<int, 4>, Backend> scan_;
  overflow_alarm<Backend> alarm_;
};

template <backend Backend, class Model, class Cost>
template <list_in<Backend> Detections, list_in<Backend> Tracks, class Measure>
void multi_tracker<Backend, Model, Cost>::operator()(const Detections& detections, const time_list<space>& time,
                                                     Tracks&& tracks, checked<list_view<track_link, space>> links,
                                                     const Measure& measure) {
  const Backend& backend = clock_.backend();
  require_equal("the number of lists of detections", detections.batch(), 1);
  require_equal("the number of lists of tracks", tracks.batch(), 1);
  require_between("the number of lists of links", links.batch(), 0, 1);
  given_ = given_.after(backend, time, 1);

  detail::tracker_clock* const clock = clock_.data();
  const int most_seen = min(detections.capacity(), capacity());
  backend.for_each({}, detail::admit_frame{clock, time.stored(), time.stored() != nullptr ? 0 : time[0],
                                           time.is_certain(), detections.view().counts(), most_seen, alarm_.word()});
  const detail::tracker_memory<filter> memory{filter_,
                                              rules_,
                                              capacity(),
                                              clock,
                                              tracks_.data(),
                                              predicted_.data(),
                                              measurements_.data(),
                                              early_.data(),
                                              early_.data() + early_.size() / 2};
  const int teams = detail::teams_for_items(backend, capacity());
  backend.for_each_team(teams, detail::predict_tracks<filter, entry_of<Detections>, Measure>{
                                   memory, {}, detections.view().data(), measure, teams});

  const span<int, space> of_tracks{partners_.data(), capacity()};
  const span<int, space> of_detections{partners_.data() + capacity(), capacity()};
  assign_.enqueue(list_view<const detail::predicted_track<filter>, space>{predicted_.data(), &clock->rows, capacity()},
                  list_view<const measurement, space>{measurements_.data(), &clock->columns, most_seen}, cost_,
                  of_tracks, of_detections);
  scan_(capacity() + most_seen,
        detail::renew_tracks<filter, entry_of<Tracks>, space>{memory, of_tracks.data(), of_detections.data(),
                                                              tracks.view(), links, alarm_.word()});
  alarm_.check();
  assign_.check();
}

}  // namespace saccade
