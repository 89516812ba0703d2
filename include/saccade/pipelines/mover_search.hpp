// Finds faint movers in a batch of frames: alignment, preparation, and then a method that searches them.
#pragma once

#include <set>

#include "saccade/exposures/frame_aligner.hpp"
#include "saccade/pipelines/manoeuvre_search.hpp"
#include "saccade/pipelines/straight_search.hpp"
#include "saccade/tbd/preparation.hpp"

namespace saccade {

/// The method that is chosen at run time.
template <backend Backend>
std::unique_ptr<mover_method<Backend>> make_method(const Backend& backend, const search_plan& plan,
                                                   search_method method) {
  switch (method) {
    case search_method::stack:
      return make_method(backend, plan, by_stack{});
    case search_method::recursive:
      return make_method(backend, plan, by_recursive{});
    case search_method::likelihood:
      return make_method(backend, plan, by_likelihood{});
    case search_method::viterbi:
      return make_method(backend, plan, by_viterbi{});
    case search_method::particles:
      return make_method(backend, plan, by_particles{});
  }
  reject("the method", describe(static_cast<int>(method)), "a search_method");
}

/// Positions are at the middle of the time span, in a frame whose shift is 0.
template <backend Backend>
class mover_search {
  using space = space_of<Backend>;
  using merger = typename mover_method<Backend>::merger;

 public:
  /// For a frame of this size at each of the times. `exposures` holds one for each, or how far the scene has moved in
  /// each. If it is empty, the frames are aligned to the one that is loaded first, and its view is searched. Options in
  /// braces that name no method come here, and compile the stack alone.
  mover_search(const Backend& backend, extent size, const std::vector<double>& times,
               const basic_mover_search_options<by_stack>& options, const exposure_list& exposures = {})
      : mover_search(options, backend, size, times, exposures) {}

  /// The same with any method.
  template <class Method = search_method>
  mover_search(const Backend& backend, extent size, const std::vector<double>& times,
               const basic_mover_search_options<Method>& options, const exposure_list& exposures = {})
      : mover_search(options, backend, size, times, exposures) {}

  /// Enqueues the whole search of all frames, of 8 or 16 bits or floats. `movers` gets them best first.
  template <in_memory_of<Backend> Frames>
  void operator()(const Frames& frames, checked<list_view<mover, space>> movers,
                  const pixel_quality<space>& quality = {}) {
    require_equal("the number of frames", frames.view().batch(), plan_.frames());
    load(0, frames, quality);
    search(movers);
  }

  /// For frames that do not all fit in memory: `load` each, with its index, and then `search`. Once all have been
  /// loaded, a further `load` begins a new set.
  template <in_memory_of<Backend> Frames>
  void load(int first, const Frames& frames, const pixel_quality<space>& quality = {}) {
    preparation_.load(first, frames, frames_, quality);
    if (frames.view().batch() == 0) return;
    if (std::ssize(loaded_) == plan_.frames()) loaded_.clear();
    if (aligner_) {
      if (loaded_.empty()) aligner_->reset();
      (*aligner_)(frames, {preparation_.exposures().data() + first, frames.view().batch()});
    }
    for (int k = 0; k < frames.view().batch(); ++k) loaded_.insert(first + k);
    if (std::ssize(loaded_) == plan_.frames()) preparation_.finish(frames_);
  }

  /// Throws unless every frame has been loaded. It may be called again, with the same result.
  void search(checked<list_view<mover, space>> movers) {
    require_equal("the number of shards, with nothing to merge them,", plan_.options.shard.count, 1);
    search(movers, [](image_view<best_velocity, space> /*best*/) {});
  }

  /// With shards, each is given all frames, and calls `merge` equally often with its own best velocities. That must
  /// replace them with the `maximum_fusion` over all shards. Every shard then lists what one search would.
  void search(checked<list_view<mover, space>> movers, const merger& merge) {
    require_equal("the number of frames that have been loaded", std::ssize(loaded_), plan_.frames());
    method_->search({.input = evidence(), .weights = frames_.weight, .pinned = planes_at<host_space>(pinned_.data())},
                    merge, movers);
  }

  /// After a search, as the functions of these names.
  void light_curves(checked<list_view<const mover, space>> movers,
                    checked<image_view<brightness, space>> target) const {
    saccade::light_curves(times_.backend(), samples(), movers, target, paths());
  }
  void stamps(checked<list_view<const mover, space>> movers, checked<image_view<float, space>> target) const {
    saccade::stamps(times_.backend(), samples(), movers, target, paths());
  }

  /// After a search: a row for each of the first 1,024 movers, with its position in each frame, or NaN where it was not
  /// followed.
  image_view<const vec2, space> paths() const { return method_->paths(); }

  /// The prepared frames of the last search.
  timed_evidence<space> evidence() const { return preparation_.timed(frames_, times_); }
  /// Where each of them lay on the scene, and whether it was used.
  span<const exposure, space> exposures() const { return preparation_.exposures(); }
  const std::vector<vec2>& velocities() const { return method_->velocities(); }
  /// How many pieces the frames are searched in.
  int pieces() const { return method_->pieces(); }
  /// Whether every track is summed. If not, a `tree_search` screens them.
  bool is_exhaustive() const { return method_->is_exhaustive(); }

 private:
  /// Frames that exceed the budget stay in pinned memory. A GPU reads that slowly, and fast enough for all but the
  /// stack.
  template <class Method>
  mover_search(const basic_mover_search_options<Method>& options, const Backend& backend, extent size,
               const std::vector<double>& times, const exposure_list& exposures)
      : times_(upload(backend, times)),
        preparation_(backend, size, static_cast<int>(times.size()), options.preparation, exposures),
        plan_{.size = preparation_.evidence_size(), .times = times, .options = options.with(search_method{})},
        method_(make_method(backend, plan_, options.method)),
        stored_(backend, plan_.exceeds_budget() ? 0 : floats()),
        pinned_(make_pinned_buffer<float>(backend, floats() - stored_.size())),
        frames_(planes_at<space>(plan_.exceeds_budget() ? backend.address_of_pinned(pinned_.data()) : stored_.data())) {
    require_at_least("memory_budget", options.memory_budget, 0);
    if (options.align && options.preparation.remove_scene && exposures.empty()) aligner_.emplace(backend, size);
  }

  std::int64_t floats() const { return plan_.frame_bytes() / std::int64_t{sizeof(float)}; }

  /// The signals of all frames, and then their weights.
  template <class Space>
  evidence_view<Space> planes_at(float* signals) const {  // NOLINT(readability-non-const-parameter): the view writes
    if (signals == nullptr) return {};
    const std::int64_t pitch = plan_.size.width * std::int64_t{sizeof(float)};
    const image_view<float, Space> both{signals, plan_.size, pitch, 2 * plan_.frames(), pitch * plan_.size.height};
    return {both.images(0, plan_.frames()), both.images(plan_.frames(), plan_.frames())};
  }

  track_samples<space> samples() const {
    return track_samples<space>::of(evidence(), plan_.options.preparation.psf_sigma);
  }

  buffer<double, Backend> times_;
  preparation<Backend> preparation_;
  search_plan plan_;
  std::unique_ptr<mover_method<Backend>> method_;
  buffer<float, Backend> stored_;
  buffer<float, cpu_backend> pinned_;
  evidence_view<space> frames_;
  std::optional<frame_aligner<Backend>> aligner_;
  std::set<int> loaded_;
};

}  // namespace saccade
