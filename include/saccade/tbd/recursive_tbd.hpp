// Track-before-detect on a stream: Mazurek's recursive spatio-temporal filter, with each velocity in its own moving
// frame.
#pragma once

#include "saccade/tbd/detail/recursive/filter_step.hpp"
#include "saccade/tbd/detail/stack/sweep.hpp"

namespace saccade {

struct recursive_options {
  double alpha = 0.95;  ///< As in `forgetting`.
  double interval = 0;  ///< As in `forgetting`.
  saccade::sampling sampling = sampling::nearest;
  /// Of the matched filter that the frames have been through, or 0 for none. Bilinear sampling needs it for the SNR.
  double psf_sigma = 0;
  double clip = infinity;  ///< A sample adds at most this SNR, either way.

  void validate() const {
    require_between("psf_sigma", psf_sigma, 0, max_psf_sigma);
    detail::clip_limit(clip);
  }
};

/// For each velocity and pixel it keeps P ← α P + (1 - α) X along the track that is now at that pixel, and the variance
/// of P. A track that enters the field starts from 0, and one that leaves is forgotten. The stream may be endless.
template <backend Backend, noise_model Noise = weighted_noise>
class recursive_tbd {
  using space = space_of<Backend>;
  using accumulator_type = detail::filter_accumulator<Noise>;

 public:
  /// Takes 8 bytes for each pixel and velocity, or with uniform noise 4 or 2.
  recursive_tbd(const Backend& backend, extent size, const std::vector<vec2>& velocities,
                const recursive_options& options = {}, Noise /*noise*/ = {})
      : backend_(backend),
        options_(validated(options)),
        size_(not_empty(size)),
        correlation_(detail::noise_correlation(options.psf_sigma)),
        clock_(backend, {options.alpha, options.interval}),
        velocities_(upload(backend, detail::checked_velocities(velocities))),
        order_(upload(backend, detail::group_order(host_view(velocities.data(), {1, count()})))),
        groups_(backend, {{detail::frames_per_step, divide_up(count(), detail::paths_per_group)}}),
        frames_(backend, count()),
        signals_(backend, count() * size.area()),
        weights_(backend, Noise::weighted ? signals_.size() : 0),
        edge_rings_(backend, Noise::weighted ? 0 : std::int64_t{count()} * (size.width + size.height)),
        edge_scales_(backend, edge_rings_.size() + accumulator_type::spare_scales),
        scratch_(backend, size, count()) {}

  span<const vec2, space> velocities() const { return velocities_; }

  /// Enqueues the update with one frame or a batch. With nearest sampling, up to 32 frames share one pass over the
  /// state. Times must not go back: one given by value throws, and one in the backend's memory has its frame skipped.
  /// A lone frame whose time lies far in the future is skipped too, and the stream goes on.
  void update(checked<const_evidence_view<space>> frames, const time_list<space>& times) {
    advance(frames, times, detail::fused_output<detail::no_fusion, space>{});
  }

  /// The same, and fuses each pixel's SNRs after the last frame into `target`.
  template <fusion Fusion>
  void update(checked<const_evidence_view<space>> frames, const time_list<space>& times, const Fusion& rule,
              image_view<typename Fusion::value_type, space> target) {
    advance(frames, times, detail::checked_output(rule, target, size_));
  }

  /// Throws if `update` would refuse these times, so that a caller can ask before it changes anything else.
  void require_next(const time_list<space>& times, int frames = 1) const { clock_.check(times, frames); }

  /// Enqueues a copy of one velocity's plane. An image gets the SNR, and an `evidence` P and its variance.
  void plane(int velocity, evidence_view<space> target) {
    require_between("the velocity's index", velocity, 0, count() - 1);
    require_size("the target", target, size_);
    backend_.for_each(
        {size_.width, size_.height},
        detail::read_filter_plane<Noise, space>{
            .accumulator = accumulator(), .clock = clock_.data(), .velocity = velocity, .target = target});
  }

  /// Enqueues the start of a new stream.
  void reset() { clock_.reset(); }

 private:
  int count() const { return static_cast<int>(velocities_.size()); }
  accumulator_type accumulator() {
    const auto step = static_cast<float>(std::sqrt((1 - options_.alpha) / (1 + options_.alpha)) / 256);
    return {signals_.data(), weights_.data(), frames_.data(), edge_scales_.data(), size_, step, 1 / step};
  }

  void advance(const_evidence_view<space> frames, const time_list<space>& times, const auto& output) {
    require_size("the input", frames, size_, max(frames.batch(), 1));
    detail::require_suits<Noise>(frames);
    clock_.admit(times, frames.batch());
    // A sweep's windows and offsets pay off from a few frames on.
    const bool sweeps = options_.sampling == sampling::nearest && frames.batch() > 2;
    const int steps = sweeps ? divide_up(frames.batch(), detail::frames_per_step) : frames.batch();
    for (int step = 0, first = 0; step < steps; ++step) {
      const int together = (frames.batch() - first) / (steps - step);
      clock_.advance(times, first, together);
      take(frames.images(first, together), output);  // Fusing only the last step would compile each kernel twice.
      first += together;
    }
  }

  void take(const_evidence_view<space> frames, const auto& output) {
    const detail::edge_variances edges{.rings = Noise::weighted ? nullptr : edge_rings_.data(),
                                       .scales = edge_scales_.data()};
    backend_.for_each_team(count(), detail::advance_frames{.clock = clock_.data(),
                                                           .velocities = velocities_.data(),
                                                           .frames = frames_.data(),
                                                           .edges = edges,
                                                           .size = size_,
                                                           .method = options_.sampling,
                                                           .correlation = correlation_,
                                                           .count = frames.batch()});
    if (frames.batch() > 1) return take_many(frames, output);
    options_.sampling == sampling::bilinear ? take_one<true>(frames, output) : take_one<false>(frames, output);
  }

  template <bool Bilinear, class Fusion>
  void take_one(const_evidence_view<space> frame, const detail::fused_output<Fusion, space>& output) {
    using step_type = detail::filter_step<Noise, Bilinear, Fusion, space>;
    scratch_.planes.divide(output, size_, step_type::layout::most_parts(count()), [&](const auto& divided) {
      const step_type step{.segments = {size_, count(), clock_.data(), divided},
                           .frame = frame,
                           .accumulator = accumulator(),
                           .limit = detail::clip_limit(options_.clip),
                           .correlation = correlation_};
      backend_.for_each_team(step.segments.teams(), step);
    });
  }

  void take_many(const_evidence_view<space> frames, const auto& output) {
    const detail::grouped_paths<space> paths{order_.data(), count(), groups_};
    backend_.for_each({frames.batch(), paths.group_count()},
                      detail::trace_back<space>{
                          .clock = clock_.data(), .velocities = velocities_.data(), .paths = paths, .groups = groups_});
    const detail::sweep_input<space> input{.frames = frames,
                                           .paths = paths,
                                           .area = {0, 0, size_.width, size_.height},
                                           .limit = detail::clip_limit(options_.clip),
                                           .gains = clock_.data()->gains.begin()};
    detail::sweep<Noise::weighted>(backend_, scratch_, input, accumulator(), output);
  }

  Backend backend_;
  recursive_options options_;
  extent size_;
  float correlation_;
  detail::stream_clock<Backend> clock_;
  buffer<vec2, Backend> velocities_;
  buffer<int, Backend> order_;
  image<detail::group_offsets, Backend> groups_;
  buffer<detail::moving_frame, Backend> frames_;
  buffer<typename Noise::state_type, Backend> signals_;
  buffer<float, Backend> weights_;
  buffer<float, Backend> edge_rings_;
  buffer<float, Backend> edge_scales_;
  detail::sweep_memory<Backend> scratch_;
};

}  // namespace saccade
