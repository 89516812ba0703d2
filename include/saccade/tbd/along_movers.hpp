// Work on the frames along the tracks of movers that have been found.
#pragma once

#include "saccade/core/list.hpp"
#include "saccade/tbd/detail/pixel_runs.hpp"
#include "saccade/tbd/track_samples.hpp"

namespace saccade {
namespace detail {

template <class Space>
struct measure_light_curves {
  track_samples<Space> samples;
  list_view<const mover, Space> movers;
  image_view<brightness, Space> curves;
  image_view<const vec2, Space> paths;

  SACCADE_HOST_DEVICE void operator()(int frame, int index, int /*z*/) const {
    const evidence_sample sample =
        index < movers.size() ? samples.at(samples.along(paths, index).position_of(movers.data()[index], frame), frame)
                              : evidence_sample{};
    const auto absent = static_cast<float>(missing);
    curves(frame, index) = sample.weight > 0 ? brightness{sample.signal / sample.weight, noise_scale(sample.weight)}
                                             : brightness{absent, absent};
  }
};

template <class Space>
struct stack_stamps {
  track_samples<Space> samples;
  list_view<const mover, Space> movers;
  image_view<float, Space> stamps;
  image_view<const vec2, Space> paths;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int index) const {
    const vec2 offset = pixel_index{x, y}.as<double>() - rectangle{0, 0, stamps.width(), stamps.height()}.centre();
    evidence_sample sum{};
    for (int frame = 0; index < movers.size() && frame < samples.frames.batch(); ++frame) {
      const mover& source = movers.data()[index];
      sum = sum +
            plausible(samples.at(samples.along(paths, index).position_of(source, frame) + offset, frame), source.flux);
    }
    stamps(x, y, index) = sum.snr();
  }
};

/// A team makes the weights near some of the movers in one frame negative, and so the samples absent.
template <class Space>
struct negate_weights {
  static constexpr int team_size = 128;
  static constexpr int teams_of_frame = std::same_as<Space, host_space> ? 1 : 32;

  track_samples<Space> samples;
  image_view<float, Space> weights;
  list_view<const mover, Space> movers;
  double least_snr;
  image_view<const vec2, Space> paths{};

  SACCADE_HOST_DEVICE void operator()(const auto& team, int turn) const {
    const int frame = turn / teams_of_frame;
    for (int index = turn % teams_of_frame; index < movers.size(); index += teams_of_frame) {
      const mover& source = movers.data()[index];
      const vec2 centre = samples.along(paths, index).position_of(source, frame) - samples.origin;
      const double reach = reach_of(source, samples.psf_sigma);
      if (source.snr < least_snr || !(norm(centre) + reach < 2 * max_side)) continue;
      const auto side = static_cast<int>(2 * reach) + 3;
      const pixel_index corner = (centre - vec2{reach + 1, reach + 1}).as<int>();
      const rectangle box = intersection({corner.x, corner.y, side, side}, {0, 0, weights.width(), weights.height()});
      const vec2f middle = (centre - pixel_index{box.x, box.y}.as<double>()).as<float>();
      const auto squared_reach = static_cast<float>(square(reach));
      for (const int k : team.share(box.width * box.height)) {
        const pixel_index pixel{k % box.width, k / box.width};
        const vec2f offset = pixel.as<float>() - middle;
        float& weight = weights(box.x + pixel.x, box.y + pixel.y, frame);
        if (dot(offset, offset) < squared_reach) weight = -std::fabs(weight);
      }
    }
  }
};

template <class Space>
struct restore_weights {
  static constexpr int column_length = 8;
  image_view<float, Space> weights;

  SACCADE_HOST_DEVICE void operator()(auto run, int frame) const {
    const auto own = pixels_of(run, weights, frame);
    int any = 0;
    run.for_each([&](int i) { any |= own[i] < 0 ? 1 : 0; });
    if (any != 0) run.for_each([&](int i) { own[i] = std::fabs(own[i]); });
  }
};

template <class Space>
void require_tracks(const track_samples<Space>& samples, const auto& movers, const auto& paths) {
  require_equal("the number of lists", movers.batch(), 1);
  if (paths.height() > 0) require_size("the paths", paths, {samples.frames.batch(), paths.height()});
}

}  // namespace detail

// Movers that do not go straight need their `paths`: a column for each frame, and a row for each of the first movers.

/// Enqueues the light curves, which are laid out as paths are.
template <backend Backend>
void light_curves(const Backend& backend, const track_samples<space_of<Backend>>& samples,
                  checked<list_view<const mover, space_of<Backend>>> movers,
                  checked<image_view<brightness, space_of<Backend>>> target,
                  image_view<const vec2, space_of<Backend>> paths = {}) {
  detail::require_tracks(samples, movers, paths);
  require_size("the target", target, {samples.frames.batch(), target.height()});
  backend.for_each({target.width(), target.height()},
                   detail::measure_light_curves<space_of<Backend>>{
                       .samples = samples, .movers = movers, .curves = target, .paths = paths});
}

/// Enqueues the stamps: an image for each of the first movers, of the SNRs of tracks beside its own, which is in the
/// centre.
template <backend Backend>
void stamps(const Backend& backend, const track_samples<space_of<Backend>>& samples,
            checked<list_view<const mover, space_of<Backend>>> movers,
            checked<image_view<float, space_of<Backend>>> target,
            image_view<const vec2, space_of<Backend>> paths = {}) {
  detail::require_tracks(samples, movers, paths);
  backend.for_each(
      {target.width(), target.height(), target.batch()},
      detail::stack_stamps<space_of<Backend>>{.samples = samples, .movers = movers, .stamps = target, .paths = paths});
}

/// Enqueues making the samples near the movers above `least_snr` absent, by negating their `weights`. A search then
/// sees what lay under them, such as a fainter mover whose cell they took.
template <backend Backend>
void hide_movers(const Backend& backend, const track_samples<space_of<Backend>>& samples,
                 checked<list_view<const mover, space_of<Backend>>> movers,
                 image_view<float, space_of<Backend>> weights, double least_snr = 0,
                 image_view<const vec2, space_of<Backend>> paths = {}) {
  detail::require_tracks(samples, movers, paths);
  require_same_size("the weight plane", weights, samples.frames);
  backend.for_each_team(
      weights.batch() * detail::negate_weights<space_of<Backend>>::teams_of_frame,
      detail::negate_weights<space_of<Backend>>{
          .samples = samples, .weights = weights, .movers = movers, .least_snr = least_snr, .paths = paths});
}

/// Enqueues undoing that: no weight is left negative.
template <backend Backend>
void reveal_movers(const Backend& backend, image_view<float, space_of<Backend>> weights) {
  detail::for_each_run(backend, weights.extent(), weights.batch(), detail::restore_weights<space_of<Backend>>{weights});
}

}  // namespace saccade
