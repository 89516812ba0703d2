// The state of a `frame_aligner`, and the rules that it goes by.
#pragma once

#include "saccade/exposures/exposure.hpp"
#include "saccade/warp/alignment.hpp"

namespace saccade::detail {

/// Three features, which may each match at two levels. Two may be movers with one velocity.
inline constexpr int matches_of_a_scene = 5;

/// Sources that each go their own way can pass for a scene, with a wide scatter.
SACCADE_HOST_DEVICE inline bool is_rigid(const alignment& found) {
  constexpr double most_scatter = 0.5;
  constexpr int beyond_doubt = 60;
  return found.status == alignment_status::ok && (found.scatter < most_scatter || found.matches >= beyond_doubt);
}

/// The motion, or none if it is within its own error.
SACCADE_HOST_DEVICE inline homography significant_motion(const alignment& found, extent size) {
  const double error = found.scatter * std::sqrt(2.0 / found.matches);
  return exposure{found.to_frame}.misfit({0, 0, size.width, size.height}, {}) < 2 * error ? homography{}
                                                                                          : found.to_frame;
}

struct live_alignment {
  alignment found;
  measured_psf psf;
  exposure latest;  ///< Of the latest frame that was used.
  homography of_reference;
  bool has_begun = false;
  bool renews = true;  ///< The latest frame is to become the reference.
  bool has_moved = false;
  int misses = 0;        ///< In a row.
  int most_matches = 0;  ///< With this reference.
};

template <class Pixel, class Space>
struct take_frame {
  static constexpr bool vectorised = true;

  image_view<const Pixel, Space> frame;
  const live_alignment* state;
  image_view<float, Space> frames;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const auto value = static_cast<float>(frame(x, y));
    if (state->renews) frames(x, y, 0) = state->has_begun ? frames(x, y, 1) : value;
    frames(x, y, 1) = value;
  }
};

struct judge_alignment {
  static constexpr int patience = 4;  ///< The frames in a row that may fail before the reference is blamed.

  live_alignment* state;
  extent size;
  exposure* target;
  int* lost;  ///< May be null.

  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const {
    const rectangle view{0, 0, size.width, size.height};
    const alignment& found = state->found;
    const bool holds = is_rigid(found) && (found.matches >= matches_of_a_scene || state->has_moved);
    if (state->renews) state->most_matches = 0;
    if (holds) {
      state->latest.motion = significant_motion(found, size) * state->of_reference;
      state->has_moved = state->has_moved || state->latest.misfit(view, {}) > 1;
      // The first frame matches itself better than any other will.
      state->most_matches = max(state->most_matches, state->has_begun ? found.matches : 0);
    }
    state->misses = holds ? 0 : state->misses + 1;
    const bool is_featureless = found.status == alignment_status::featureless_reference;
    state->renews = holds ? 3 * found.matches < state->most_matches && found.matches >= matches_of_a_scene
                          : is_featureless || state->misses > patience;
    if (state->renews) {
      state->of_reference = state->latest.motion;
      state->misses = 0;
    }
    state->has_begun = true;
    if (state->psf.is_trusted()) state->latest.psf_sigma = state->psf.sigma;
    *target = state->latest;
    target->is_used = holds || !state->has_moved;

    if (lost == nullptr) return;
    const vec2 away = state->latest.shift_of(view);
    if (max(1 - std::fabs(away.x) / size.width, 0.0) * (1 - std::fabs(away.y) / size.height) < 0.25) *lost = 1;
  }
};

}  // namespace saccade::detail
