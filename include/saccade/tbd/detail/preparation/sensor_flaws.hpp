// Finds hot pixels and columns. They stand still on the sensor, and so move against a scene that drifts. In the mean of
// the frames as they were taken, they stand out from the noise and are sharper than any source can be.
#pragma once

#include "saccade/core/copy.hpp"
#include "saccade/tbd/detail/preparation/sensor_pattern.hpp"

namespace saccade::detail {

/// One team. It notes whether any of the frames lies more than half a pixel from the first one ever, and
/// counts them.
template <class Space>
struct note_drift {
  static constexpr int team_size = 128;

  span<const exposure, Space> exposures;
  rectangle area;
  bool is_stream;  ///< Whose first frame had no shift.
  bool* drifts;
  float* frames_seen;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    const vec2 start = is_stream ? vec2{} : exposures[0].shift_of(area);
    bool moved = is_stream && *drifts;
    for (const int frame : team.share(static_cast<int>(exposures.size())))
      moved = moved || exposures[frame].misfit(area, start) > 0.5;
    moved = team.any(moved);
    if (!team.leads()) return;
    *drifts = moved;
    *frames_seen = (is_stream ? *frames_seen : 0) + static_cast<float>(exposures.size());
  }
};

/// The mean favours quiet frames, and leaves out each pixel's highest value. Without a drift only strong flaws matter,
/// and a few frames show them.
template <class Space>
struct average_on_sensor {
  static constexpr int column_length = 4;
  static constexpr int few = 8;

  const_evidence_view<Space> frames;
  const frame_texture* textures;
  const bool* drifts;
  image_view<float, Space> means;

  template <class Run>
  SACCADE_HOST_DEVICE void operator()(Run run, int /*image*/) const {
    run_sums<Run::size, true> sums{};
    run_sums<Run::size, true> highest{};
    const float unit = textures[0].grain;
    for (int frame = 0; frame < frames.batch(); frame += *drifts ? 1 : max(frames.batch() / few, 1)) {
      const auto samples = read_run(run, frames, frame);
      const float trust = unit > 0 && textures[frame].grain > 0 ? square(unit / textures[frame].grain) : 1;
      run.for_each([&](int i) {
        const evidence_sample own{trust * samples.signal[i] / max(samples.weight[i], least_weight),
                                  samples.weight[i] > 0 ? trust : 0};
        const bool is_higher = own.signal > highest.signal[i];
        highest.set(i, {is_higher ? own.signal : highest.signal[i], is_higher ? own.weight : highest.weight[i]});
        sums.add(i, own);
      });
    }
    run.for_each([&, own = pixels_of(run, means)](int i) {
      const float weight = sums.weight[i] - highest.weight[i];
      own[i] = weight > 1e-4F * sums.weight[i] ? (sums.signal[i] - highest.signal[i]) / weight : 0;
    });
  }
};

/// The same for a stream, as a running mean.
template <class Space>
struct remember_on_sensor {
  const_evidence_view<Space> frame;
  float memory;
  image_view<float, Space> counts;
  image_view<float, Space> means;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const evidence_sample sample = frame(x, y);
    if (sample.weight == 0) return;
    counts(x, y) = min(counts(x, y) + 1, memory);
    means(x, y) += (sample.signal / sample.weight - means(x, y)) / counts(x, y);
  }
};

template <class Space>
struct mark_flaws {
  static constexpr float least_snr = 4.5F;  ///< Noise passes this in a few pixels of a million.
  /// Of the light that a source would put beside it. Seeing may be better than the PSF says, but not by this much.
  static constexpr float most_spill = 0.3F;

  const_evidence_view<Space> means;
  const level_and_spread* noise;
  const frame_texture* texture;
  const bool* drifts;
  float neighbour_share;  ///< Of a centred source's peak, in the next pixel.
  image_view<std::uint8_t, Space> flaws;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const bool stands_out = means.signal(x, y) - noise->level > least_snr / 2 * noise->spread;
    // Where nearly all is black, whatever has passed by is sharp in the mean.
    flaws(x, y) = !texture->is_sparse && noise->spread > 0 && stands_out && is_flaw(x, y) ? 1 : 0;
  }

  SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE bool is_flaw(int x, int y) const {
    // Whether the pixels from `first` to `last` steps away, which are one or two, stand above those beside them.
    const auto is_sharp = [&](int dx, int dy, int first, int last) {
      const auto along = [&](int k) { return means(x + k * dx, y + k * dy).signal; };
      const float base = (along(first - 2) + along(last + 2)) / 2;
      const float beside = (along(first - 1) + along(last + 1)) / 2;
      const float height = min(along(first), along(last));
      const float share = first == last ? neighbour_share : square(neighbour_share);
      return height - beside > least_snr * noise->spread && beside - base < most_spill * share * (height - base);
    };
    const auto is_narrow = [&](int dx, int dy) {
      return is_sharp(dx, dy, 0, 0) || is_sharp(dx, dy, -1, 0) || is_sharp(dx, dy, 0, 1);
    };
    // Flaws also come as columns and rows. Without a drift, such a line may be part of the scene, and does no harm.
    return *drifts ? is_narrow(1, 0) || is_narrow(0, 1) : is_narrow(1, 0) && is_narrow(0, 1);
  }
};

template <backend Backend>
class sensor_flaws {
  using space = space_of<Backend>;

 public:
  /// A stream's mean is that of about the last `memory` frames.
  sensor_flaws(const Backend& backend, extent size, int frames, double psf_sigma, int memory = 0)
      : neighbour_share_(static_cast<float>(std::exp(-0.5 / square(psf_sigma)))),
        memory_(static_cast<float>(memory)),
        means_(backend, {size}),
        counts_(backend, {memory > 0 ? size : extent{}}),
        flaws_(backend, {size}),
        pattern_(backend, {size}),
        amounts_(backend, frames),
        frames_seen_(backend, 1),
        has_pattern_(backend, 1),
        drifts_(backend, 1),
        noise_(backend, 1) {}

  /// Enqueues finding them in a batch, or with one more frame of a stream. They are not 0 in the image. It also
  /// takes the sensor's pattern out of the frames.
  image_view<const std::uint8_t, space> operator()(evidence_view<space> frames, span<frame_texture, space> textures,
                                                   span<const exposure, space> exposures) {
    const Backend& backend = noise_.backend();
    const grid pixels{means_.width(), means_.height()};
    backend.for_each_team(
        1, note_drift<space>{exposures, {0, 0, pixels.x, pixels.y}, memory_ > 0, drifts_.data(), frames_seen_.data()});
    if (memory_ > 0) {
      backend.for_each(pixels, remember_on_sensor<space>{frames, memory_, counts_, means_});
    } else {
      for_each_run(backend, means_.extent(), 1,
                   average_on_sensor<space>{frames, textures.data(), drifts_.data(), means_});
    }
    backend.for_each_team(1, measure_image<space>{means_, noise_.data()});
    backend.for_each(
        pixels, mark_flaws<space>{means_, noise_.data(), textures.data(), drifts_.data(), neighbour_share_, flaws_});

    bool* const has_pattern = has_pattern_.data();
    backend.for_each_team(1, sense_pattern<space>{means_, noise_.data(), textures, frames_seen_.data(), has_pattern});
    backend.for_each(pixels, extract_pattern<space>{means_, noise_.data(), has_pattern, pattern_});
    backend.for_each_team(frames.batch(), fit_pattern<space>{frames, pattern_, noise_.data(), has_pattern,
                                                             textures.data(), amounts_.data()});
    backend.for_each(pixels, subtract_pattern<space>{pattern_, has_pattern, amounts_.data(), frames});
    return flaws_;
  }

  void reset() {
    saccade::fill(noise_.backend(), counts_, 0.0F);
    saccade::fill(noise_.backend(), drifts_, false);
    saccade::fill(noise_.backend(), frames_seen_, 0.0F);
  }

 private:
  float neighbour_share_;
  float memory_;
  image<float, Backend> means_;
  image<float, Backend> counts_;
  image<std::uint8_t, Backend> flaws_;
  image<float, Backend> pattern_;
  buffer<float, Backend> amounts_;
  buffer<float, Backend> frames_seen_;
  buffer<bool, Backend> has_pattern_;
  buffer<bool, Backend> drifts_;
  buffer<level_and_spread, Backend> noise_;
};

}  // namespace saccade::detail
