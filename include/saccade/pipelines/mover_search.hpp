// Finds faint movers in a batch of frames: preparation, a search over velocities, and detection.
#pragma once

#include <optional>
#include <set>

#include "saccade/pipelines/path_search.hpp"
#include "saccade/tbd/mover_detector.hpp"
#include "saccade/tbd/preparation.hpp"
#include "saccade/tbd/recursive_tbd.hpp"
#include "saccade/tbd/shift_and_stack.hpp"

namespace saccade {

/// Positions are at the middle of the time span, in a frame whose shift is 0.
template <backend Backend>
class mover_search {
  using space = space_of<Backend>;
  using merger = std::function<void(image_view<best_velocity, space>)>;

 public:
  /// For a frame of this size at each of the times. `shifts` is empty, or holds how far the scene has moved in each.
  mover_search(const Backend& backend, extent size, const std::vector<double>& times,
               const mover_search_options& options, const std::vector<vec2>& shifts = {})
      : backend_(backend),
        options_(options),
        times_(upload(backend, times)),
        middle_(backend, middle_time(times)),
        host_velocities_(velocity_grid(grid_for(times))),
        velocities_(upload(backend, host_velocities_)),
        preparation_(backend, size, count(), options.preparation, shifts),
        size_(preparation_.evidence_size()),
        margin_(margin(times)),
        best_(backend, {{size_.width + 2 * margin_, size_.height + 2 * margin_}}),
        detector_(backend, best_.extent(), detection()),
        found_(backend, detector_.capacity()),
        memory_(allocate()),
        frames_(planes_in<space>()),
        fusion_{options.shard.first(host_velocities_.size())} {
    // A shard that is left with none repeats the next one's first, which changes no maximum.
    std::vector<vec2> own = options.shard.of(host_velocities_);
    if (own.empty()) own.push_back(host_velocities_[static_cast<std::size_t>(fusion_.first_index)]);
    if (options.method == search_method::stack) {
      const stack_options how{margin_, clip(), in_pieces() ? options.memory_budget : 0, options.progress};
      stack_.emplace(backend, size_, straight_paths(own, times, middle_time(times)), how);
      return;
    }
    if (!std::ranges::is_sorted(times))
      detail::reject("the order of the times", "not rising", "rising, for every method but the stack");
    if (options.memory_budget > 0) {
      detail::require_at_least("memory_budget", options.memory_budget, 8 * size_.area() * std::ssize(own) + bytes());
    }
    if (options.method == search_method::recursive) {
      filter_.emplace(backend, size_, own, recursive_options{.alpha = 1 - 1.0 / count(), .clip = clip()});
      return;
    }
    detail::require_equal("the number of shards, for a method that follows manoeuvres,", options.shard.count, 1);
    const double birth_rate = false_alarm_rate() * static_cast<double>(velocities_.size()) / count();
    follower_.emplace(backend, size_, times, host_velocities_, options, birth_rate, detection());
  }

  /// Enqueues the whole search of all frames, of 8 or 16 bits or floats. `movers` gets them best first.
  template <in_memory_of<Backend> Frames>
  void operator()(const Frames& frames, list_view<mover, space> movers, const pixel_quality<space>& quality = {}) {
    detail::require_equal("the number of frames", frames.view().batch(), count());
    load(0, frames, quality);
    search(movers);
  }

  /// For frames that do not all fit in memory: `load` each, with its index, and then `search`. Once all have been
  /// loaded, a further `load` begins a new set.
  template <in_memory_of<Backend> Frames>
  void load(int first, const Frames& frames, const pixel_quality<space>& quality = {}) {
    preparation_.load(first, frames, frames_, quality);
    if (frames.view().batch() == 0) return;
    if (std::ssize(loaded_) == count()) loaded_.clear();
    for (int k = 0; k < frames.view().batch(); ++k) loaded_.insert(first + k);
    if (std::ssize(loaded_) == count()) preparation_.finish(frames_);
  }

  /// Throws unless every frame has been loaded. It may be called again, with the same result.
  void search(list_view<mover, space> movers) {
    detail::require_equal("the number of shards, with nothing to merge them,", options_.shard.count, 1);
    search(movers, [](image_view<best_velocity, space> /*best*/) {});
  }

  /// With shards, each is given all frames, and calls `merge` equally often with its own best velocities. That must
  /// replace them with the `maximum_fusion` over all shards. Every shard then lists what one search would.
  void search(list_view<mover, space> movers, const merger& merge) {
    detail::require_equal("the number of frames that have been loaded", std::ssize(loaded_), count());
    if (stack_) search_with(*stack_, merge, movers);
    if (filter_) search_with(*filter_, merge, movers);
    if (follower_) (*follower_)(evidence(), frames_.weight, movers);
    detector_.reveal(frames_.weight);
  }

  /// After a search, as for `mover_detector`.
  void light_curves(list_view<const mover, space> movers, image_view<brightness, space> target) const {
    detector_.light_curves(evidence(), movers, target, paths());
  }
  void stamps(list_view<const mover, space> movers, image_view<float, space> target) const {
    detector_.stamps(evidence(), movers, target, paths());
  }

  /// After a search by a method that follows manoeuvres: a row for each of the first 1,024 movers, with its position in
  /// each frame, or NaN where it was not followed. The other methods have no rows.
  image_view<const vec2, space> paths() const {
    return follower_ ? follower_->paths() : image_view<const vec2, space>{};
  }

  /// The prepared frames of the last search.
  timed_evidence<space> evidence() const { return {frames_, times_, preparation_.origin()}; }
  const std::vector<vec2>& velocities() const { return host_velocities_; }
  /// How many pieces the frames are searched in.
  int pieces() const { return stack_ ? max(stack_->pieces(), 1) : 1; }

 private:
  /// A cell shows only its best velocity. So the movers that are found are hidden, and their cells searched again.
  static constexpr int rounds = 3;
  /// A weaker find early in a recursive search may be part of a track. It stays visible, so the whole can replace it.
  static constexpr double certain_snr = 12;

  void search_with(shift_and_stack<Backend>& stack, const merger& merge, list_view<mover, space> movers) {
    for (int round = 0; round < rounds; ++round) {
      const auto wanted = round == 0 ? const_mask_view<space>{} : detector_.cells_above();
      if (round > 0) detector_.hide(evidence(), found_, frames_.weight);
      if (in_pieces()) {
        stack.from_host(planes_in<host_space>(), fusion_, best_, wanted);
      } else {
        stack(frames_, fusion_, best_, wanted);
      }
      merge(best_);
      collect({best_, velocities_, middle_, margin_}, round == 0, round + 1 < rounds ? found_.view() : movers);
    }
  }

  void search_with(recursive_tbd<Backend>& filter, const merger& merge, list_view<mover, space> movers) {
    filter.reset();
    const int step = max(count() / 8, 1);
    for (int first = 0; first < count(); first += step) {
      const int end = min(first + step, count());
      const span<const double, space> times{times_.data() + first, end - first};
      const span<const double, space> now{times.end() - 1, 1};
      if (first > 0) detector_.hide(evidence(), found_, frames_.weight, certain_snr);
      filter.update(frames_.images(first, end - first), time_list<space>{times}.as_certain(), fusion_, best_);
      merge(best_);
      collect({best_, velocities_, now}, first == 0, end < count() ? found_.view() : movers);
      if (options_.progress) options_.progress(static_cast<double>(end) / count());
    }
  }

  void collect(const fused_search<space>& result, bool is_first, list_view<mover, space> target) {
    detector_(evidence(), result, middle_, target, is_first ? list_view<mover, space>{} : found_.view());
  }

  int count() const { return static_cast<int>(times_.size()); }

  static double duration(const std::vector<double>& times) {
    const double span = effective_duration(times);
    detail::require_positive("the spread of the times", span);
    return span;
  }

  velocity_grid_options grid_for(const std::vector<double>& times) const {
    const velocity_grid_options straight{options_.max_speed, options_.preparation.psf_sigma, duration(times),
                                         options_.loss_db};
    return detail::follows_manoeuvres(options_.method) ? detail::manoeuvre_grid(options_, times) : straight;
  }

  /// Wide enough for a mover that is in the field for a third of the time.
  int margin(const std::vector<double>& times) const {
    if (options_.method != search_method::stack) return 0;
    return static_cast<int>(min(options_.max_speed * duration(times) / 6, max(size_.width, size_.height) / 2.0));
  }

  double false_alarm_rate() const {
    const auto cells = static_cast<double>(best_.extent().area() * velocities_.size());
    return options_.false_alarm_rate != 0 ? options_.false_alarm_rate : 0.05 / cells;
  }

  detection_options detection() const { return detection_after(options_.preparation, count(), false_alarm_rate()); }

  /// Even a few frames must be able to pass the threshold well.
  double clip() const { return max(outlier_snr, 2 * snr_threshold(false_alarm_rate()) / std::sqrt(count())); }

  std::int64_t bytes() const { return 8 * size_.area() * count(); }
  bool in_pieces() const { return options_.memory_budget > 0 && bytes() > options_.memory_budget; }

  /// A GPU can read pinned memory too. That is slow, and fast enough for all but the stack.
  detail::allocation allocate() const {
    detail::require_at_least("memory_budget", options_.memory_budget, 0);
    const auto size = static_cast<std::size_t>(bytes());
    return in_pieces() ? backend_.allocate_pinned(size) : backend_.allocate(size);
  }

  template <class Space>
  evidence_view<Space> planes_in() const {
    auto* signals = static_cast<float*>(memory_.get());
    if (std::same_as<Space, space> && in_pieces()) signals = backend_.address_of_pinned(signals);
    return {detail::checked_view<Space>(signals, size_, 0, count(), 0),
            detail::checked_view<Space>(signals + size_.area() * count(), size_, 0, count(), 0)};
  }

  Backend backend_;
  mover_search_options options_;
  buffer<double, Backend> times_;
  parameter<double, Backend> middle_;
  std::vector<vec2> host_velocities_;
  buffer<vec2, Backend> velocities_;
  preparation<Backend> preparation_;
  extent size_;
  int margin_;
  image<best_velocity, Backend> best_;
  mover_detector<Backend> detector_;
  list<mover, Backend> found_;
  detail::allocation memory_;
  evidence_view<space> frames_;
  maximum_fusion fusion_;
  std::set<int> loaded_;
  std::optional<shift_and_stack<Backend>> stack_;
  std::optional<recursive_tbd<Backend>> filter_;
  std::optional<detail::path_search<Backend>> follower_;
};

}  // namespace saccade
