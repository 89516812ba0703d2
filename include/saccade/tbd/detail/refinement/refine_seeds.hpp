// From a track that a search has found to a mover, or to nothing. A team takes each.
#pragma once

#include "saccade/tbd/detail/detection/candidates.hpp"
#include "saccade/tbd/detail/refinement/clutter.hpp"
#include "saccade/tbd/detail/refinement/following.hpp"

namespace saccade::detail {

/// One team. It lists the frames that have a time, from the first to the last, and then their number. It also
/// leaves the count of the seeds at those that are stored.
struct order_by_time {
  static constexpr int team_size = 256;

  const double* times;
  int frames;
  int* seeds;
  int capacity;
  int* order;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const auto has_time = [&](int frame) { return !std::isnan(times[frame]); };
    const int count = team_compact(team, frames, [](int frame) { return frame; }, has_time, order, frames);
    team_sort(team, order, count, [&](int a, int b) { return times[a] != times[b] ? times[a] < times[b] : a < b; });
    if (!team.leads()) return;
    order[frames] = count;
    *seeds = min(*seeds, capacity);
  }
};

template <class Vetting, class Space>
struct refine_seeds {
  static constexpr int team_size = 128;
  /// A shape must add this to the square of the SNR, which noise seldom lets any of them do.
  static constexpr float cost_of_shape = 6;

  struct scratch {
    track_stops stops;
    following_scratch following;
    track_stamp stamp;
    clutter_scratch clutter;
  };

  frames_and_scene<Space> frames;
  list_view<mover, Space> seeds;
  const int* order;
  const field_clutter* clutter;
  Vetting vetting;
  float threshold;
  bool needs_travel;
  per_frame<double, Space> report_time;
  window_links* links;             ///< Scratch for each team and frame,
  image_view<vec2, Space> trials;  ///< and likewise.
  image_view<vec2, Space> paths;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int turn, scratch& memory) const {
    for (int index = turn; index < seeds.size(); index += trials.height()) {
      vec2* const path = index < paths.height() ? paths.row(index) : nullptr;
      mover track = refined(team, seeds.data()[index], links + turn * paths.width(), trials.row(turn), path, memory);
      track.position = track.position_at(*report_time);
      track.time = *report_time;
      team.sync();
      if (team.leads()) seeds.data()[index] = track;
    }
  }

 private:
  SACCADE_HOST_DEVICE span<const int, Space> in_order() const { return {order, order[paths.width()]}; }

  SACCADE_HOST_DEVICE mover refined(const auto& team, const mover& seed, window_links* windows, vec2* trial, vec2* path,
                                    scratch& memory) const {
    mover track = frames.fitted(team, seed, memory.stops);
    const bool is_star = !(track.flux > 0);  // Unless it wanders.
    if (is_star) track = seed;
    moving_light light = frames.light_of(team, track, memory.stops);
    course found = course::line;
    // A source that lingers shows better with the scene put back. So do stars, and then less of the path's light moves.
    for (int pass = light.is_alone && light.kept < frames.slow ? 1 : 0; pass < 2 && path != nullptr; ++pass) {
      follower<Space> follow{pass > 0 ? frames.restored() : frames.residuals, in_order(), square(threshold) / 2,
                             windows, trial};
      mover other = track;
      const course tried = follow(team, other, memory.following);
      if (tried == course::line && other.velocity == track.velocity) break;
      const moving_light its =
          frames.along(tried == course::line ? nullptr : trial).light_of(team, other, memory.stops);
      if (pass == 0 && tried == course::curve ? !(its.snr > 0) : !(its.snr > 0.8F * light.snr)) break;
      if (only_crosses(team, track, frames.residuals.along(tried == course::line ? nullptr : trial), other, its)) break;
      if (!travels(its, tried)) break;
      track = other;
      light = its;
      found = tried;
      for (const int frame : team.share(paths.width())) path[frame] = trial[frame];
      team.sync();
      if (found != course::curve || !light.is_alone) break;
    }
    if (is_star && found != course::curve) return {};
    if (!travels(light, found)) return {};
    if (needs_travel && light.kept < frames.slow &&
        !is_evenly_seen(team, track, found == course::line ? nullptr : path, light, memory))
      return {};
    if (found == course::curve) track = at_report_time(track, path);

    const frames_and_scene<Space> seen = frames.along(found == course::line ? nullptr : path);
    const mover result = judged(team, seen, track, light, memory);
    if (found == course::line && path != nullptr && result.snr > 0) {
      const track_total total = total_along(team, frames.residuals, result);
      for (const int frame : team.share(paths.width())) {
        const double time = frames.residuals.times[frame];
        path[frame] = time >= total.first && time <= total.last ? result.position_at(time) : vec2{missing, missing};
      }
    }
    return result;
  }

  /// Whether the line is a faint source of its own, which has led the follower to a bright one that it crosses.
  SACCADE_HOST_DEVICE bool only_crosses(const auto& team, const mover& line, const track_samples<Space>& along,
                                        const mover& other, const moving_light& bright) const {
    const double reach = reach_of({.snr = bright.snr, .flux = bright.flux, .observations = bright.observations},
                                  frames.residuals.psf_sigma);
    const auto is_clear = [&](vec2 point, int frame) {
      return !(norm(point - along.position_of(other, frame)) < reach);
    };
    return bright.flux > 2 * line.flux && total_along(team, frames.residuals, line, is_clear).sum.snr() > threshold;
  }

  /// A line over empty sky may barely move. Any other track might be a star that flickers, and the fewer frames it is
  /// in, the more easily it is a pixel that blinks or a star at the edge. A chosen few frames prove nothing.
  SACCADE_HOST_DEVICE bool travels(const moving_light& light, course found) const {
    if (!needs_travel) return true;
    const auto count = static_cast<int>(in_order().size());
    const float share = static_cast<float>(light.observations) / static_cast<float>(count);
    const float least_kept = found == course::line && light.is_alone ? frames.still : 0.35F;
    return light.kept >= share * least_kept + (1 - share) * frames.slow &&
           (found == course::line || light.observations >= min(count / 2 + 1, 5));
  }

  /// A track whose weight lies in one spot of its way has only passed over something that stands there.
  SACCADE_HOST_DEVICE bool is_evenly_seen(const auto& team, const mover& track, const vec2* path,
                                          const moving_light& light, scratch& memory) const {
    return 2 * light.kept > share_kept(team, frames.residuals.along(path), track, memory.stops, /*weighs=*/false);
  }

  /// The line through the path's point that is nearest to that time.
  SACCADE_HOST_DEVICE mover at_report_time(mover track, const vec2* path) const {
    double least = infinity;
    for (const int frame : in_order()) {
      const double time = frames.residuals.times[frame];
      if (!is_finite(path[frame]) || std::fabs(time - *report_time) >= least) continue;
      least = std::fabs(time - *report_time);
      track.position = path[frame];
      track.time = time;
    }
    return track;
  }

  /// Only light that moves can pass the threshold. The SNR that is reported also counts what the scene took.
  SACCADE_HOST_DEVICE mover judged(const auto& team, const frames_and_scene<Space>& seen, mover track,
                                   const moving_light& light, scratch& memory) const {
    const bool restores = light.is_alone && light.kept < seen.slow;
    const track_samples<Space> samples = restores ? seen.restored() : seen.residuals;
    track.flux = flux_along(team, samples, track);
    const track_total total = total_along(team, samples, track);
    const float plain = total.sum.snr();
    if (!(plain > 0 && light.snr > 0)) return {};

    const double interval = (total.last - total.first) / max(total.observations - 1, 1);
    const source_shape shape = best_shape(team, samples, track, 1.1 * norm(track.velocity) * interval, memory.stamp);
    const bool is_shaped = square(shape.snr) > square(1.02F * plain) + cost_of_shape;
    if (is_shaped) {
      track.blur = shape.blur * samples.psf_sigma;
      track.trail = shape.trail * samples.psf_sigma;
    }
    constexpr float own_wings = 0.005F;
    const float scatter = scatter_around(team, seen.residuals, track, max(light.present, 0.3F), memory.clutter);
    const float calm = 1 / clutter->divisor(scatter - own_wings * plain);
    // Clutter is wide itself, and gains more from a wide filter than noise would.
    const float gain = is_shaped && !restores ? std::sqrt(square(shape.snr) - cost_of_shape) / plain : 1;
    float proof = calm * light.snr * (gain + clutter->severity() * (1 - gain));
    if (!seen.scene.empty() && !light.is_alone && light.kept < seen.slow)
      proof *= min(seen.share_in_the_clear(team, track, light.flux), 1.0F);
    if (!(proof > threshold)) return {};
    const mover_candidate<Space> candidate{samples, track, total, threshold * plain / proof,
                                           restores ? 1 : light.present};
    if (!call(vetting, team, candidate)) return {};

    const float snr = light.is_alone ? light.whole.snr() : light.snr;
    const float flux = light.is_alone ? light.whole.signal / light.whole.weight : light.flux;
    if (is_shaped && samples.path == nullptr)
      track.position = track.position + double{samples.psf_sigma} * shape.ahead * turned_from(track, 0);
    track.snr = calm * snr * (is_shaped ? shape.snr / plain : 1);
    track.flux = flux * (is_shaped ? shape.flux / track.flux : 1);
    track.observations = total.observations;
    return track;
  }
};

}  // namespace saccade::detail
