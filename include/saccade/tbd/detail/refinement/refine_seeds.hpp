// From a track that a search has found to a mover, or to nothing. A team takes each.
#pragma once

#include "saccade/tbd/detail/detection/candidates.hpp"
#include "saccade/tbd/detail/refinement/clutter.hpp"
#include "saccade/tbd/detail/refinement/course.hpp"
#include "saccade/tbd/detail/refinement/following_room.hpp"

namespace saccade::detail {

/// A list counts what it had no room for too.
struct count_stored {
  int* count;
  int capacity;

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const { *count = min(*count, capacity); }
};

template <class Vetting, class Space>
struct refine_seeds {
  static constexpr int team_size = 256;

  struct scratch {
    track_stops stops;
    following_scratch following;
    track_stamp stamp;
    clutter_scratch clutter;
  };

  frames_and_scene<Space> frames;
  list_view<mover, Space> seeds;
  const field_clutter* clutter;
  Vetting vetting;
  float threshold;
  bool needs_travel;
  per_frame<double, Space> report_time;
  following_rows<Space> rows;
  image_view<vec2, Space> paths;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int turn, scratch& memory) const {
    for (int index = turn; index < seeds.size(); index += rows.teams()) {
      const course_finder<Space> settle{.frames = frames,
                                        .following = rows.on(frames.residuals, turn, threshold),
                                        .threshold = threshold,
                                        .needs_travel = needs_travel,
                                        .path = index < paths.height() ? paths.row(index) : nullptr};
      const settled_track found = settle(team, mover{seeds.data()[index]}, memory.stops, memory.following);
      mover track = found.track.flux > 0 ? judged(team, found, memory) : mover{};
      if (track.snr > 0 && found.kind == course::curve) move_onto(found.path, track);
      if (track.snr > 0 && found.kind == course::line && settle.path != nullptr) write_line(team, track, settle.path);
      track.position = track.position_at(*report_time);
      track.time = *report_time;
      team.sync();
      if (team.leads()) seeds.data()[index] = track;
    }
  }

 private:
  /// Lays the line through the path's point that is nearest to the report's time.
  SACCADE_HOST_DEVICE void move_onto(const vec2* path, mover& track) const {
    double least = infinity;
    for (int frame = 0; frame < paths.width(); ++frame) {
      const double time = frames.residuals.times[frame];
      if (!is_finite(path[frame]) || !(std::fabs(time - *report_time) < least)) continue;
      least = std::fabs(time - *report_time);
      track.position = path[frame];
      track.time = time;
    }
  }

  /// From its first observation to its last.
  SACCADE_HOST_DEVICE void write_line(const auto& team, const mover& track, vec2* path) const {
    const track_total total = total_along(team, frames.residuals, track);
    for (const int frame : team.share(paths.width())) {
      const double time = frames.residuals.times[frame];
      path[frame] = time >= total.first && time <= total.last ? track.position_at(time) : vec2{missing, missing};
    }
  }

  /// Only light that moves can pass the threshold, and it counts for less with each doubt. The SNR that is reported
  /// also has what the scene took.
  SACCADE_HOST_DEVICE mover judged(const auto& team, const settled_track& found, scratch& memory) const {
    constexpr float cost_of_shape = 6;   // In the square of the SNR. Noise seldom lets any shape gain so much.
    constexpr float own_wings = 0.005F;  // The share of its SNR that a source itself adds to the scatter around it.
    const moving_light& light = found.light;
    const frames_and_scene<Space> seen = frames.along(found.path);
    const bool is_slow = !seen.scene.empty() && light.kept < seen.slow;
    const bool restores = is_slow && light.is_alone;
    const track_samples<Space> samples = restores ? seen.restored() : seen.residuals;
    mover track = found.track;
    track.flux = flux_along(team, samples, track);
    const track_total total = total_along(team, samples, track);
    const float plain = total.sum.snr();
    if (!(plain > 0 && light.snr > 0)) return {};

    const double interval = (total.last - total.first) / max(total.observations - 1, 1);
    source_shape shape = best_shape(team, samples, track, 1.1 * norm(track.velocity) * interval, memory.stamp);
    const float above_sky = clamp(1 - shape.level / track.flux, 0.5F, 1.5F);
    if (!(square(shape.snr) > square(1.02F * above_sky * plain) + cost_of_shape))
      shape = {.snr = above_sky * plain, .flux = above_sky * track.flux};
    track.blur = shape.blur * samples.psf_sigma;
    track.trail = shape.trail * samples.psf_sigma;
    // Clutter is wide itself, and gains more from a wide filter than noise would.
    const float gain = shape.snr > plain && !restores ? std::sqrt(square(shape.snr) - cost_of_shape) / plain : 1;
    if (!(light.snr * gain > threshold)) return {};

    const float scatter =
        scatter_around(team, seen.residuals, track, max(light.present, 0.3F), memory.clutter) - own_wings * plain;
    const float calm = 1 / clutter->divisor(scatter);
    // A wide shape is trusted only where the whole field is calm.
    float proof = calm * light.snr * (gain + clutter->severity(largest_float) * (1 - gain));
    // The residuals of one star can make a slow track, and a faint curve can wind through those of its halo.
    const bool is_faint_curve =
        found.kind == course::curve && square(plain) < 25.0F * static_cast<float>(total.observations);
    if (!seen.scene.empty() && !restores)
      proof *= seen.share_in_the_clear(team, track, light.flux, !light.is_alone && (is_slow || is_faint_curve));
    const float tame = clutter->has_spikes() ? min(snr_without_tails(team, samples, track) / plain, 1.0F) : 1;
    if (!(tame * proof > threshold)) return {};
    const mover_candidate<Space> candidate{samples, track, total, threshold * plain / proof,
                                           restores ? 1 : light.present};
    if (!call(vetting, team, candidate)) return {};

    if (found.path == nullptr)
      track.position = track.position + double{samples.psf_sigma} * shape.ahead * turned_from(track, 0);
    track.snr = calm * shape.snr / plain * max(light.is_alone ? light.whole.snr() : 0, light.snr);
    track.flux = shape.flux / track.flux * (light.is_alone ? light.whole.signal / light.whole.weight : light.flux);
    track.observations = total.observations;
    return track;
  }
};

}  // namespace saccade::detail
