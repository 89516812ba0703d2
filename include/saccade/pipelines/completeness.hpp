// What share of the movers of each brightness and speed a search finds in the user's own frames.
#pragma once

#include "saccade/core/random.hpp"
#include "saccade/pipelines/sequence_search.hpp"

namespace saccade {

struct completeness_options {
  std::vector<double> snrs{5, 7, 9, 12, 18, 30};    ///< In all frames together, in the usual part of the field.
  std::vector<double> speeds{0.1, 0.3, 0.6, 0.95};  ///< As shares of the search's `max_speed`.
  int sources = 20;                                 ///< For each pair of those, unless that takes more than
  int most_searches = 40;                           ///< this many searches.
  std::uint64_t seed = 1;

  void validate() const {
    require_at_least("the number of SNRs and speeds", min(snrs.size(), speeds.size()), 1);
    for (const double snr : snrs) require_positive("an SNR", snr);
    for (const double speed : speeds) require_between("a speed's share", speed, 0, 1);
    require_between("sources", sources, 1, 1'000'000);
    require_at_least("most_searches", most_searches, 1);
  }
};

struct completeness_bin {
  double snr, flux, speed;
  int injected = 0;
  int found = 0;

  /// NaN if none was injected.
  double share() const { return injected > 0 ? static_cast<double>(found) / injected : missing; }
};

/// Whether a finding is within three sigmas of a source in most of the frames that it was followed in.
inline bool recovers(const finding& found, const mover& source, const std::vector<double>& times, double psf_sigma) {
  int near = 0;
  for (std::size_t k = 0; k < times.size(); ++k) {
    if (is_finite(found.path[k])) near += norm(found.path[k] - source.position_at(times[k])) < 3 * psf_sigma ? 1 : -1;
  }
  return near > 0;
}

/// Adds point sources with each frame's PSF to the raw frames, and searches those, again and again. The sources go in
/// all directions, and at the middle time lie all over the first frame's view, on its stars too. `unit_flux` is that of
/// a search without them. There is a bin for each speed and SNR, with the SNRs of one speed together.
template <backend Backend>
std::vector<completeness_bin> measure_completeness(const sequence_search<Backend>& search, double unit_flux,
                                                   const completeness_options& options = {}) {
  require_positive("unit_flux", unit_flux);
  std::vector<completeness_bin> bins;
  for (const double speed : validated(options).speeds) {
    for (const double snr : options.snrs) bins.push_back({snr, snr * unit_flux, speed * search.options().max_speed});
  }
  const frame_sequence& frames = search.frames();
  const double sigma = search.options().preparation.psf_sigma;
  // So far apart, they seldom hide each other.
  const auto spacing = static_cast<int>(32 * max(sigma, 1.0));
  const extent squares{max(frames.size.width / spacing, 1), max(frames.size.height / spacing, 1)};
  const std::int64_t wanted = std::int64_t{options.sources} * std::ssize(bins);
  const std::int64_t each_time = min(squares.area(), min<std::int64_t>(wanted, max_paths / 2));
  random_sequence random{options.seed, 0, 0};

  std::int64_t count = 0;
  for (int round = 0; round < options.most_searches && count < wanted; ++round) {
    std::vector<mover> sources;
    const auto bin_of = [&](std::size_t k) -> completeness_bin& {
      return bins[(static_cast<std::size_t>(count) + k) % bins.size()];
    };
    for (std::int64_t k = 0; k < min(each_time, wanted - count); ++k) {
      const auto place = static_cast<int>(k * squares.area() / each_time);
      const pixel_index corner{place % squares.width, place / squares.width};
      const completeness_bin& bin = bin_of(sources.size());
      const double angle = random.uniform(0, 2 * pi);
      sources.push_back({.position = {(corner.x + random.uniform(0.15, 0.85)) * frames.size.width / squares.width,
                                      (corner.y + random.uniform(0.15, 0.85)) * frames.size.height / squares.height},
                         .velocity = bin.speed * vec2{std::cos(angle), std::sin(angle)},
                         .time = middle_time(frames.times),
                         .flux = static_cast<float>(bin.flux)});
    }
    // Or each bin might always get the same part of the field.
    for (std::size_t k = sources.size(); k > 1; --k)
      std::swap(sources[k - 1].position, sources[static_cast<std::size_t>(random.below(static_cast<int>(k)))].position);
    const std::vector<finding> found = search(sources).found;
    for (std::size_t k = 0; k < sources.size(); ++k) {
      ++bin_of(k).injected;
      bin_of(k).found +=
          std::ranges::any_of(found,
                              [&](const finding& each) { return recovers(each, sources[k], frames.times, sigma); })
              ? 1
              : 0;
    }
    count += std::ssize(sources);
  }
  return bins;
}

}  // namespace saccade
