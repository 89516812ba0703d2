// Finds how each frame of a whole sequence was taken. It looks at all frames before it decides, and so is surer than a
// `frame_aligner`.
#pragma once

#include "saccade/exposures/detail/sequence_alignment.hpp"
#include "saccade/exposures/frame_aligner.hpp"

namespace saccade {

struct sequence_survey {
  exposure_list exposures;  ///< The scene lies as in the first frame that is used.
  /// Why each frame is left out, or `ok`.
  std::vector<alignment_status> statuses;
  bool is_aligned = false;  ///< False if the frames have no scene to go by, and are taken as they are.
  /// The one PSF that best stands for the frames' own, or 0 if there are no stars to measure it on.
  double psf_sigma = 0;
};

namespace detail {

/// A frame with few stars takes the usual PSF, and a sequence with few has none.
inline double settle_psfs(const std::vector<measured_psf>& measured, exposure_list& exposures) {
  std::vector<double> sigmas;
  int used = 0;
  for (std::size_t k = 0; k < measured.size(); ++k) {
    used += exposures[k].is_used ? 1 : 0;
    if (exposures[k].is_used && measured[k].stars >= 2) sigmas.push_back(measured[k].sigma);
  }
  if (2 * std::ssize(sigmas) <= used) return 0;
  const double usual = quantile(sigmas, 0.5);
  double sharpness = 0;  // Sharp frames weigh most in a search.
  for (std::size_t k = 0; k < measured.size(); ++k) {
    const double own = measured[k].is_trusted() ? clamp<double>(measured[k].sigma, usual / 2.5, 2.5 * usual) : usual;
    exposures[k].psf_sigma = static_cast<float>(clamp(own, min_psf_sigma, max_psf_sigma));
    sharpness += exposures[k].is_used ? 1 / square(exposures[k].psf_sigma) : 0;
  }
  return std::sqrt(used / sharpness);
}

}  // namespace detail

/// Waits for the backend. It goes through the frames once, or up to three times if the first is a poor reference. The
/// sequence's own `exposures` stand in for an alignment.
template <backend Backend>
sequence_survey survey(const Backend& backend, const frame_sequence& frames,
                       const aligner_options& options = {.measure_psf = true}) {
  const auto count = static_cast<std::size_t>(frames.count());
  sequence_survey found{frames.exposures, std::vector(count, alignment_status::ok), !frames.exposures.empty()};
  if (found.exposures.empty()) found.exposures.resize(count);
  require_equal("the number of exposures", found.exposures.size(), count);
  if (!frames.guesses.empty()) require_equal("the number of guesses", frames.guesses.size(), count);

  psf_meter meter{backend};
  auto psfs = make_buffer<measured_psf>(backend, frames.count());
  const auto measure = [&](int index, image_view<const float, space_of<Backend>> frame) {
    if (options.measure_psf) meter(frame, {psfs.data() + index, 1});
  };
  if (options.align && frames.exposures.empty()) {
    found.is_aligned = detail::sequence_aligner{backend, frames}(measure, found.exposures, found.statuses);
  } else if (options.measure_psf) {
    auto stored = make_image<float>(backend, frames.size);
    frames.for_each([&](int index, frame_sequence::frame frame) {
      copy_part(backend, frame, {0, 0, frames.size.width, frames.size.height}, stored.view());
      measure(index, stored);
      backend.synchronize();
    });
  }
  if (options.measure_psf) found.psf_sigma = detail::settle_psfs(psfs.to_host(), found.exposures);
  return found;
}

}  // namespace saccade
