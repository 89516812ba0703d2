// What track-before-detect adds up. Each sample has a signal ψ and a weight φ, which is the variance of ψ where there
// is only noise. Along a track, Σψ / Σφ is a source's flux and Σψ / √Σφ its signal-to-noise ratio.
#pragma once

#include "saccade/core/image.hpp"
#include "saccade/core/strict.hpp"
#include "saccade/exposures/exposure.hpp"

namespace saccade {

/// How evidence is read between pixels.
enum class sampling : std::uint8_t { nearest, bilinear };

namespace detail {

/// Smaller weights count as 0. Arithmetic on the floats just below would be slow.
inline constexpr float least_weight = 1e-36F;
inline constexpr float largest_float = std::numeric_limits<float>::max();

/// `&&` without the branch, which would keep a loop from vectorising.
SACCADE_HOST_DEVICE inline bool both(bool a, bool b) { return a & b; }  // NOLINT(readability-implicit-bool-conversion)

/// Keeps a value that decays for ever out of the slow range.
SACCADE_HOST_DEVICE inline float flushed(float value) { return std::fabs(value) >= least_weight ? value : 0; }

SACCADE_HOST_DEVICE inline float clipped(float value, float limit) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 860
  asm("min.xorsign.abs.f32 %0, %0, %1;" : "+f"(value) : "f"(limit));
  return value;
#elif defined(__CUDA_ARCH__)
  return fminf(fmaxf(value, -limit), limit);
#else
  return clamp(value, -limit, limit);
#endif
}

/// What turns a sum with this variance into a signal-to-noise ratio: 0 if nothing was added.
SACCADE_HOST_DEVICE inline float noise_scale(float variance) {
  const float scale = inverse_root(variance);
  return variance >= least_weight ? scale : 0;
}

}  // namespace detail

/// One sample, or a sum of them. An absent sample is {0, 0}.
struct alignas(8) evidence_sample {
  float signal;
  float weight;

  /// Has unit variance where there is only noise, and is 0 if the sample is absent.
  SACCADE_HOST_DEVICE float snr() const { return signal * detail::noise_scale(weight); }

  /// Whether both are finite and the weight is positive.
  SACCADE_HOST_DEVICE bool is_present() const {
    return detail::both(weight >= detail::least_weight, std::fabs(signal) + weight <= detail::largest_float);
  }
  /// Absent unless it `is_present()`.
  SACCADE_HOST_DEVICE evidence_sample admitted() const {
    const bool present = is_present();
    return {present ? signal : 0, present ? weight : 0};
  }
  /// The same with an SNR of at most `limit` either way.
  SACCADE_HOST_DEVICE evidence_sample admitted(float limit) const {
    const bool present = is_present();
    const float clipped = detail::clipped(signal, limit * (weight * detail::inverse_root(weight)));
    return {present ? clipped : 0, present ? weight : 0};
  }

  SACCADE_HOST_DEVICE friend evidence_sample operator+(evidence_sample a, evidence_sample b) {
    return {a.signal + b.signal, a.weight + b.weight};
  }
};

/// A batch of frames as signals and weights. `Real` is float, const or not.
template <class Real, class Space>
struct basic_evidence_view {
  using memory_space = Space;

  image_view<Real, Space> signal;
  image_view<Real, Space> weight;  ///< Without this plane, every weight is 1.

  basic_evidence_view() = default;
  /// Throws if the planes differ in size.
  basic_evidence_view(image_view<Real, Space> signals, image_view<Real, Space> weights)
      : signal(signals), weight(weights) {
    if (has_weights()) require_same_size("the weight plane", weight, signal);
  }
  /// Frames whose noise has unit variance.
  template <class Frames>
    requires std::convertible_to<Frames&, image_view<Real, Space>>
  basic_evidence_view(Frames&& frames) : signal(frames) {}  // NOLINT(bugprone-forwarding-reference-overload)
  template <std::same_as<float> Writable>
    requires std::is_const_v<Real>
  SACCADE_HOST_DEVICE basic_evidence_view(const basic_evidence_view<Writable, Space>& other)
      : signal(other.signal), weight(other.weight) {}
  template <detail::misplaced<saccade::basic_evidence_view, Real, Space> Other>
    requires(!std::convertible_to<Other&, image_view<Real, Space>>)
  basic_evidence_view(const Other& /*other*/) {
    static_assert(detail::wrong_memory<Other>::value);
  }

  SACCADE_HOST_DEVICE bool has_weights() const { return weight.data() != nullptr; }
  SACCADE_HOST_DEVICE saccade::extent extent() const { return signal.extent(); }
  SACCADE_HOST_DEVICE int width() const { return signal.width(); }
  SACCADE_HOST_DEVICE int height() const { return signal.height(); }
  SACCADE_HOST_DEVICE int batch() const { return signal.batch(); }
  saccade::shape<float> shape() const { return signal.shape(); }

  /// As for `image_view`.
  basic_evidence_view region(rectangle area) const {
    return {signal.region(area), has_weights() ? weight.region(area) : weight};
  }
  basic_evidence_view images(int first, int count = 1) const {
    return {signal.images(first, count), has_weights() ? weight.images(first, count) : weight};
  }

  /// A sample as `admitted` gives it, and absent outside the frame. Only for code that runs where the memory is.
  SACCADE_HOST_DEVICE evidence_sample operator()(int x, int y, int frame = 0) const {
    return stored(x, y, frame).admitted();
  }
  SACCADE_HOST_DEVICE evidence_sample operator()(int x, int y, int frame, float limit) const {
    return stored(x, y, frame).admitted(limit);
  }
  /// The sample as it is, with a NaN signal outside the frame.
  SACCADE_HOST_DEVICE evidence_sample stored(int x, int y, int frame = 0) const {
    const bool inside = extent().contains(x, y);
    return {inside ? signal(x, y, frame) : static_cast<float>(missing),
            inside && has_weights() ? weight(x, y, frame) : 1};
  }
};

template <class Space>
using evidence_view = basic_evidence_view<float, Space>;
template <class Space>
using const_evidence_view = basic_evidence_view<const float, Space>;

/// Prepared frames, and the time of each. They may come in any order.
template <class Space>
struct timed_evidence {
  const_evidence_view<Space> frames;
  span<const double, Space> times;
  pixel_index origin{};  ///< The position of the frames' pixel (0, 0).
  /// What a `preparation` knows besides. Each may be empty.
  span<const float, Space> psf_sigmas{};   ///< Of each frame's matched filter.
  image_view<const float, Space> scene{};  ///< The flux that has been taken away at each pixel.
  image_view<const float, Space> rest{};   ///< The mean over time of the flux that is left.
};

/// Owns a batch of signal and weight planes, with every sample absent at first.
template <backend Backend = cpu_backend>
struct evidence {
  using memory_space = space_of<Backend>;

  image<float, Backend> signal;
  image<float, Backend> weight;

  evidence_view<memory_space> view() { return {signal, weight}; }
  const_evidence_view<memory_space> view() const { return {signal, weight}; }
  operator evidence_view<memory_space>() { return view(); }
  operator const_evidence_view<memory_space>() const { return view(); }
  saccade::shape<float> shape() const { return signal.shape(); }
  /// Waits for the backend, and returns a copy in host memory.
  evidence<> to_host() const { return {signal.to_host(), weight.to_host()}; }
};

template <backend Backend>
evidence<Backend> make_evidence(const Backend& backend, extent size, int frames = 1) {
  return {make_image<float>(backend, size, frames), make_image<float>(backend, size, frames)};
}

// What a search may assume about its frames' noise is the last argument of its constructor.

/// The default: each sample has its own weight, and may be absent.
struct weighted_noise {
  static constexpr bool weighted = true;
  using state_type = float;
};

/// Frames have unit variance and no weight plane, and a NaN counts as a sample of 0. This halves the work and the
/// state.
struct uniform_noise {
  static constexpr bool weighted = false;
  using state_type = float;
};

/// The same, and a recursive filter halves its state again: it keeps 16 bits, in steps of 1/256 of the noise that it
/// settles at. SNRs saturate at 128.
struct uniform_noise_16 {
  static constexpr bool weighted = false;
  using state_type = std::int16_t;
};

template <class Noise>
concept noise_model =
    std::same_as<Noise, weighted_noise> || std::same_as<Noise, uniform_noise> || std::same_as<Noise, uniform_noise_16>;

namespace detail {

template <class Noise>
void require_suits(const auto& frames) {
  if (!Noise::weighted && frames.has_weights())
    reject("the noise", "uniform", "weighted for frames with a weight plane");
}

/// Writes both parts of a sum, or its SNR if the target has no weights.
template <class Space>
SACCADE_HOST_DEVICE void write_sum(const evidence_view<Space>& target, int x, int y, evidence_sample sum,
                                   int frame = 0) {
  target.signal(x, y, frame) = target.has_weights() ? sum.signal : sum.snr();
  if (target.has_weights()) target.weight(x, y, frame) = sum.weight;
}

template <class Space>
struct clear_evidence {
  evidence_view<Space> frames;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int frame) const { write_sum(frames, x, y, {}, frame); }
};

inline void require_psf(double psf_sigma) { require_between("psf_sigma", psf_sigma, min_psf_sigma, max_psf_sigma); }

inline float clip_limit(double clip) {
  if (!(clip > 0)) reject("clip", describe(clip), "positive");
  return static_cast<float>(min<double>(clip, largest_float));
}

}  // namespace detail
}  // namespace saccade
