// From raw frames on the host to a list of movers there: the survey, and a `mover_search` of each piece and PSF.
#pragma once

#include <tuple>

#include "saccade/exposures/survey.hpp"
#include "saccade/pipelines/field_pieces.hpp"
#include "saccade/pipelines/injection.hpp"
#include "saccade/pipelines/mover_search.hpp"
#include "saccade/pipelines/sequence_feed.hpp"

namespace saccade {

struct finding {
  static constexpr int stamp_side = 31;

  saccade::mover mover;
  std::vector<vec2> path{};  ///< Its place in the scene in each frame, or NaN where it was not followed.
  /// The next two are empty unless it is one of the best `stamps`.
  std::vector<float> stamp{};
  std::vector<brightness> light_curve{};
};

struct sequence_search_options {
  /// On the CPU, a `memory_budget` makes the stack cut the field into pieces, and go through the frames for each.
  mover_search_options search{};
  /// Takes each frame's own PSF in place of the search's. If there are no stars, it searches sigmas of 1, 2 and 4.
  bool measure_psf = true;
  int stamps = 0;
};

struct sequence_findings {
  std::vector<finding> found{};  ///< The best first.
  bool overflowed = false;       ///< There were more than `sequence_search::most_movers`.
  std::size_t velocities = 0;
  int pieces = 1;
  std::int64_t bytes = 0;  ///< About what a piece took, where the field is cut by the memory's budget.
  /// The flux of a point that has an SNR of 1 in all frames together, in the usual part of the field.
  double unit_flux = 0;
};

/// Unlike the other pipelines it waits for the backend, since what it allocates depends on what the frames show.
template <backend Backend>
class sequence_search {
 public:
  static constexpr int most_movers = 100'000;
  using merger = typename mover_method<Backend>::merger;

  /// Surveys the frames, which must outlive it. Throws if fewer than three can be used.
  sequence_search(const Backend& backend, frame_sequence frames, const sequence_search_options& options);

  /// Searches them, with the `injected` sources added. `merge` is that of a `mover_search` in shards.
  sequence_findings operator()(const std::vector<mover>& injected = {}, const merger& merge = {}) const;

  const frame_sequence& frames() const { return frames_; }
  const sequence_survey& survey() const { return survey_; }
  const mover_search_options& options() const { return options_.search; }

 private:
  std::vector<double> widths() const {
    std::vector<double> sigmas{options().preparation.psf_sigma};
    if (!options_.measure_psf || survey_.psf_sigma > 0) return sigmas;
    while (sigmas.back() < 4 && 32 * sigmas.back() <= min(frames_.size.width, frames_.size.height))
      sigmas.push_back(2 * sigmas.back());
    return sigmas;
  }

  sequence_findings search_part(rectangle part, const mover_search_options& options, const std::vector<mover>& injected,
                                const merger& merge) const;
  double unit_flux_of(const mover_search<Backend>& search) const;

  /// Whether they are within four sigmas of each other in most of the frames that follow the second.
  static bool are_one(const finding& a, const finding& b, double sigma) {
    int near = 0;
    for (std::size_t k = 0; k < b.path.size(); ++k) {
      if (is_finite(b.path[k])) near += norm(a.path[k] - b.path[k]) < 4 * sigma + a.mover.trail / 2 ? 1 : -1;
    }
    return near > 0;
  }

  Backend backend_;
  frame_sequence frames_;
  sequence_search_options options_;
  sequence_survey survey_;
};

template <backend Backend>
sequence_search<Backend>::sequence_search(const Backend& backend, frame_sequence frames,
                                          const sequence_search_options& options)
    : backend_(backend), frames_(std::move(frames)), options_(options) {
  require_at_least("stamps", options.stamps, 0);
  search_plan{.size = not_empty(frames_.size), .times = frames_.times, .options = options.search}.grid().validate();
  survey_ = saccade::survey(backend, frames_,
                            {options.search.align && options.search.preparation.remove_scene, options.measure_psf});
  require_at_least("the number of frames that can be aligned",
                   std::ranges::count_if(survey_.exposures, &exposure::is_used), min(frames_.count(), 3));
  if (options.measure_psf) options_.search.preparation.psf_sigma = survey_.psf_sigma > 0 ? survey_.psf_sigma : 1;
}

template <backend Backend>
sequence_findings sequence_search<Backend>::operator()(const std::vector<mover>& injected, const merger& merge) const {
  // A GPU searches frames that stay in the computer's memory. The CPU has nowhere else for them but their files.
  const bool may_cut = std::same_as<Backend, cpu_backend> && options().method == search_method::stack;
  const std::vector<double> sigmas = widths();
  const field_pieces pieces{frames_, survey_.exposures, options(), may_cut ? options().memory_budget : 0};
  const search_plan whole{.size = frames_.size, .times = frames_.times, .options = options()};
  sequence_findings all{.pieces = pieces.count()};
  mover_search_options own = options();
  if (may_cut && own.memory_budget > 0) {
    own.memory_budget = pieces.bytes_for_sums();
    all.bytes = pieces.bytes();
  }
  const int parts = pieces.count() * static_cast<int>(sigmas.size());
  if (parts > 1) own.false_alarm_rate = whole.false_alarm_rate(frames_.size, velocity_grid(whole.grid()).size());

  for (int part = 0; part < parts; ++part) {
    const int piece = part % pieces.count();
    own.preparation.psf_sigma = sigmas[static_cast<std::size_t>(part / pieces.count())];
    if (options().progress) own.progress = [&](double share) { options().progress((part + share) / parts); };
    sequence_findings some = search_part(pieces.pixels(piece), own, injected, merge);
    all.overflowed = all.overflowed || some.overflowed;
    all.velocities = max(all.velocities, some.velocities);
    if (part == pieces.count() / 2) all.unit_flux = some.unit_flux;

    const auto earlier = std::ssize(all.found);
    for (finding& each : some.found) {
      if (pieces.count() > 1 && !pieces.takes(piece, each.mover)) continue;
      const auto same = std::find_if(all.found.begin(), all.found.begin() + earlier, [&](const finding& other) {
        return are_one(other, each, own.preparation.psf_sigma) || are_one(each, other, own.preparation.psf_sigma);
      });
      if (same == all.found.begin() + earlier) {
        all.found.push_back(std::move(each));
      } else if (each.mover.snr > same->mover.snr) {
        *same = std::move(each);
      }
    }
  }
  std::ranges::sort(all.found, {}, [](const finding& each) {
    return std::tuple{-each.mover.snr, each.mover.position.y, each.mover.position.x};
  });
  return all;
}

template <backend Backend>
sequence_findings sequence_search<Backend>::search_part(rectangle part, const mover_search_options& options,
                                                        const std::vector<mover>& injected, const merger& merge) const {
  sequence_feed feed{backend_, frames_, part};
  exposure_list exposures = survey_.exposures;
  for (exposure& each : exposures) each = feed.of_part(each);
  mover_search search{backend_, {part.width, part.height}, frames_.times, options, exposures};
  const auto sources = upload(backend_, injected);
  frames_.for_each([&](int index, frame_sequence::frame frame) {
    exposure taken = exposures.at(static_cast<std::size_t>(index));
    if (taken.psf_sigma == 0) taken.psf_sigma = static_cast<float>(options_.search.preparation.psf_sigma);
    feed.take(index, frame);
    inject_movers(backend_, sources.view(), frames_.times[static_cast<std::size_t>(index)], taken, feed.pixels());
    search.load(index, feed.pixels(), feed.quality());
    backend_.synchronize();
  });
  auto movers = make_list<mover>(backend_, most_movers);
  merge ? search.search(movers, merge) : search.search(movers);
  const host_list<mover> listed = movers.to_host();

  const int drawn = min(static_cast<int>(listed.size()), options_.stamps);
  auto stamps = make_image<float>(backend_, {finding::stamp_side, finding::stamp_side}, drawn);
  auto curves = make_image<brightness>(backend_, {frames_.count(), drawn});
  auto paths = make_image<vec2>(cpu_backend{}, search.paths().extent(), search.paths().batch());
  search.stamps(movers, stamps);
  search.light_curves(movers, curves);
  copy(backend_, search.paths(), paths);
  const auto host_stamps = stamps.to_host();
  const auto host_curves = curves.to_host();

  sequence_findings some{
      .overflowed = listed.overflowed(), .velocities = search.velocities().size(), .unit_flux = unit_flux_of(search)};
  for (int index = 0; index < std::ssize(listed); ++index) {
    finding& each = some.found.emplace_back(finding{listed[static_cast<std::size_t>(index)]});
    for (int frame = 0; frame < frames_.count(); ++frame) {
      const auto k = static_cast<std::size_t>(frame);
      const vec2 point = index < paths.height() ? paths(frame, index) : each.mover.position_at(frames_.times[k]);
      each.path.push_back(exposures[k].is_used ? point : vec2{missing, missing});
    }
    if (index >= drawn) continue;
    each.stamp.assign(&host_stamps(0, 0, index), &host_stamps(0, 0, index) + square(finding::stamp_side));
    each.light_curve.assign(&host_curves(0, index), &host_curves(0, index) + frames_.count());
  }
  return some;
}

/// From the errors in the light curves of points that stand still all over the field.
template <backend Backend>
double sequence_search<Backend>::unit_flux_of(const mover_search<Backend>& search) const {
  constexpr int side = 8;
  const auto prepared = search.evidence();
  std::vector<mover> probes;
  for (int k = 0; k < side * side; ++k) {
    const pixel_index place{(2 * (k % side) + 1) * prepared.frames.width(),
                            (2 * (k / side) + 1) * prepared.frames.height()};
    probes.push_back({.position = (prepared.origin + place / (2 * side)).template as<double>()});
  }
  auto listed = make_list<mover>(backend_, side * side);
  auto curves = make_image<brightness>(backend_, {frames_.count(), side * side});
  listed.upload(probes);
  light_curves(backend_, track_samples<space_of<Backend>>::of(prepared, options().preparation.psf_sigma), listed,
               curves);
  const auto errors = curves.to_host();
  std::vector<double> fluxes;
  for (int probe = 0; probe < errors.height(); ++probe) {
    double weight = 0;
    for (int frame = 0; frame < errors.width(); ++frame)
      weight += std::isnan(errors(frame, probe).error) ? 0 : 1 / square<double>(errors(frame, probe).error);
    if (weight > 0) fluxes.push_back(1 / std::sqrt(weight));
  }
  return quantile(fluxes, 0.5);
}

}  // namespace saccade
