// A tracker's steps before and after the assignment. The tracks are predicted into a second list, and renewed back into
// the first without the dead, so that they stay in the order of their birth.
#pragma once

#include "saccade/core/detail/call.hpp"
#include "saccade/core/list.hpp"
#include "saccade/tracking/costs.hpp"
#include "saccade/tracking/detail/item_parts.hpp"
#include "saccade/tracking/time_gate.hpp"
#include "saccade/tracking/track.hpp"

namespace saccade::detail {

/// What is known of the stream, and of the frame in hand.
struct tracker_clock {
  time_gate gate;
  double interval;
  int frames;
  int tracks;
  int last_id;
  bool is_skipped;  ///< Its time is wrong, so nothing happens to the tracks.
  int rows;         ///< The tracks before this frame,
  int earlier_ids;  ///< and their last id.
  int columns;
};

struct admit_frame {
  tracker_clock* clock;
  const double* stored_time;
  double time;
  bool is_certain;
  const int* found;
  int capacity;  ///< The lesser of the tracker's and the detections'.
  int* lost;

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
    tracker_clock now = *clock;
    const double before = now.gate.latest();
    const time_verdict verdict = now.gate.judge(stored_time != nullptr ? *stored_time : time, is_certain);
    now.is_skipped = verdict > time_verdict::replaces_latest;
    now.interval = verdict == time_verdict::taken && std::isfinite(before) ? now.gate.latest() - before : 0;
    now.rows = now.tracks;
    now.earlier_ids = now.last_id;
    now.columns = now.is_skipped ? 0 : min(*found, capacity);
    ++now.frames;
    if (*found > capacity) *lost = 1;
    *clock = now;
  }
};

template <class Filter>
struct predicted_track : object_track<typename Filter::estimate> {
  decltype(std::declval<Filter>().expect(std::declval<typename Filter::estimate>())) expected;
};

/// A track that has been missed, or is not confirmed, pays the share `caution` of the way up to the cost of no
/// detection.
template <class Cost>
struct cautious_cost {
  Cost cost;
  float caution;

  SACCADE_HOST_DEVICE auto gate(const auto& track) const { return cost.gate(track); }
  SACCADE_HOST_DEVICE auto place(const auto& seen) const { return cost.place(seen); }
  SACCADE_HOST_DEVICE float unassigned() const { return cost.unassigned(); }
  SACCADE_HOST_DEVICE float operator()(const auto& track, const auto& seen) const {
    const float plain = call(cost, track, seen);
    const int doubts = track.misses + (track.id == 0 ? 1 : 0);
    if (doubts == 0 || !(plain < unassigned())) return plain;
    return plain + caution * static_cast<float>(doubts) / static_cast<float>(doubts + 1) * (unassigned() - plain);
  }
};

/// A track that is not confirmed keeps its links so far, in a row of `min_hits` - 1.
template <class Filter>
struct tracker_memory {
  using track = object_track<typename Filter::estimate>;

  Filter filter;
  life_rules rules;
  int capacity;
  tracker_clock* clock;
  track* tracks;
  predicted_track<Filter>* predicted;
  typename Filter::measurement* measurements;
  track_link* early;
  track_link* early_before;

  SACCADE_HOST_DEVICE track_link* row_of(track_link* links, int index) const {
    return links + std::int64_t{index} * (rules.min_hits - 1);
  }
};

template <class Filter, class Detection, class Measure>
struct predict_tracks : tracker_memory<Filter>, inlines_functors {
  static constexpr int team_size = 256;

  const Detection* detections;
  Measure measure;
  int teams;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int part) const {
    const tracker_clock now = *this->clock;
    const auto interval = static_cast<typename Filter::real>(now.interval);
    for_each_in_part(team, part, teams, now.rows, [&](int index) {
      auto own = this->tracks[index];
      own.estimate = this->filter.predict(own.estimate, interval);
      this->predicted[index] = {own, this->filter.expect(own.estimate)};
      for (int k = 0; own.id == 0 && k < own.hits; ++k)
        this->row_of(this->early_before, index)[k] = this->row_of(this->early, index)[k];
    });
    for_each_in_part(team, part, teams, now.columns,
                     [&](int index) { this->measurements[index] = call(measure, detections[index]); });
  }
};

/// A `scanner`'s job. Its items are the tracks and then the detections, of which each free one begins a track.
template <class Filter, class Entry, class Space>
struct renew_tracks : tracker_memory<Filter> {
  using track = object_track<typename Filter::estimate>;
  using sums = vectorn<int, 4>;
  enum : std::uint8_t { alive, confirming, listed, linked };

  const int* detection_of_track;
  const int* track_of_detection;
  list_view<Entry, Space> confirmed;
  list_view<track_link, Space> links;  ///< May be no list.
  int* lost;

  SACCADE_HOST_DEVICE int size() const { return this->clock->rows + this->clock->columns; }

  SACCADE_HOST_DEVICE sums amount(int item) const {
    const fate own = fate_of(item);
    if (!own.life.is_alive(this->rules)) return {};
    const int is_listed = own.life.is_confirmed(this->rules) ? 1 : 0;
    const int confirms = own.id == 0 ? is_listed : 0;
    const int links_now = own.detection >= 0 ? is_listed : 0;
    return {{{1, confirms, is_listed, confirms > 0 ? own.life.hits : links_now}}};
  }

  SACCADE_HOST_DEVICE void place(int item, const sums& before) const {
    const fate own = fate_of(item);
    if (!own.life.is_alive(this->rules)) return;
    const bool is_old = item < this->clock->rows;
    const bool confirms = own.id == 0 && own.life.is_confirmed(this->rules);
    track next{own.life, confirms ? this->clock->earlier_ids + before[confirming] + 1 : own.id, own.detection,
               is_old ? this->predicted[item].estimate : this->filter.start(this->measurements[own.detection])};
    if (is_old && own.detection >= 0)
      next.estimate = this->filter.correct(next.estimate, this->measurements[own.detection]);
    const bool has_room = before[alive] < this->capacity;
    if (has_room) this->tracks[before[alive]] = next;
    if (next.id > 0 && before[listed] < confirmed.capacity()) confirmed.data()[before[listed]] = entry_for(next);

    const int earlier = own.id == 0 ? own.life.hits - (own.detection >= 0 ? 1 : 0) : 0;
    for (int k = 0; k < earlier + (own.detection >= 0 ? 1 : 0); ++k) {
      track_link link =
          k < earlier ? this->row_of(this->early_before, item)[k] : track_link{this->clock->frames - 1, own.detection};
      link.id = next.id;
      if (next.id == 0 && has_room) this->row_of(this->early, before[alive])[k] = link;
      if (next.id > 0 && before[linked] + k < links.capacity()) links.data()[before[linked] + k] = link;
    }
  }

  SACCADE_HOST_DEVICE void finish(const sums& total) const {
    constexpr int most_ids = INT32_MAX - (1 << 28);
    this->clock->tracks = min(total[alive], this->capacity);
    this->clock->last_id = min(this->clock->earlier_ids + total[confirming], most_ids);
    confirmed.found() = total[listed];
    if (links.batch() > 0) links.found() = total[linked];
    if (total[alive] > this->capacity || this->clock->last_id == most_ids) *lost = 1;
  }

 private:
  struct fate {
    track_life life;
    int id;
    int detection;
  };

  SACCADE_HOST_DEVICE fate fate_of(int item) const {
    if (const int fresh = item - this->clock->rows; fresh >= 0) {
      const bool begins =
          track_of_detection[fresh] < 0 && std::isfinite(dot(this->measurements[fresh], this->measurements[fresh]));
      return {{begins ? 1 : 0, 0}, 0, fresh};
    }
    const track& old = this->predicted[item];
    fate own{old, old.id, detection_of_track[item]};
    if (!this->clock->is_skipped) own.life.note_frame(own.detection >= 0);
    return own;
  }

  SACCADE_HOST_DEVICE static Entry entry_for(const track& whole) {
    if constexpr (std::same_as<Entry, track>) {
      return whole;
    } else {
      static_assert(requires { Entry::of(whole); }, "saccade: this list holds another type than the tracker's `track`");
      return Entry::of(whole);
    }
  }
};

}  // namespace saccade::detail
