// The methods of `mover_search` for straight tracks. Each finds every cell's best velocity, and gives the peaks to a
// `mover_detector`, whose tracks go to a `track_refiner`.
#pragma once

#include "saccade/pipelines/mover_method.hpp"
#include "saccade/tbd/mover_detector.hpp"
#include "saccade/tbd/recursive_tbd.hpp"
#include "saccade/tbd/shift_and_stack.hpp"
#include "saccade/tbd/track_refiner.hpp"
#include "saccade/tbd/tree_search.hpp"

namespace saccade {

/// What the two have in common.
template <backend Backend, class Vetting>
class straight_search : public mover_method<Backend> {
 public:
  using space = space_of<Backend>;

  const std::vector<vec2>& velocities() const override { return all_velocities_; }
  image_view<const vec2, space> paths() const override { return refiner_.paths(); }

 protected:
  /// Cells reach `margin` pixels past each side of the frames.
  straight_search(const Backend& backend, const search_plan& plan, int margin)
      : all_velocities_(velocity_grid(plan.grid())),
        velocities_(upload(backend, all_velocities_)),
        middle_(backend, middle_time(plan.times)),
        margin_(margin),
        fusion_{plan.options.shard.first(all_velocities_.size())},
        best_(backend, {{plan.size.width + 2 * margin, plan.size.height + 2 * margin}}),
        false_alarm_rate_(plan.false_alarm_rate(best_.extent(), all_velocities_.size())),
        thresholds_(thresholds_for(plan.grid(), all_velocities_.size(), false_alarm_rate_)),
        detection_(detection_after(plan.options.preparation, plan.frames(), thresholds_)),
        detector_(backend, best_.extent(), detection_.for_seeds()),
        found_(backend, detector_.capacity()),
        refiner_(backend, plan.frames(), detector_.capacity(), detection_) {}

  /// A shard that is left with none repeats the next one's first, which changes no maximum.
  std::vector<vec2> own_velocities(const search_plan& plan) const {
    std::vector<vec2> own = plan.options.shard.of(all_velocities_);
    if (own.empty()) own.push_back(all_velocities_[static_cast<std::size_t>(fusion_.first_index)]);
    return own;
  }

  /// Even a few frames must be able to pass the threshold well.
  double clip(const search_plan& plan) const {
    return max(outlier_snr, 2 * snr_threshold(false_alarm_rate_) / std::sqrt(plan.frames()));
  }

  /// Adds the tracks among the best velocities, whose cells are positions at `time`, to those of the earlier passes.
  void collect(const timed_evidence<space>& input, per_frame<double, space> time, bool is_first) {
    const fused_search<space> search{.best = best_, .velocities = velocities_, .time = time, .margin = margin_};
    detector_(input, search, middle_, found_, is_first ? list_view<mover, space>{} : found_.view());
  }

  void list_movers(const prepared_frames<space>& frames, list_view<mover, space> movers) {
    detector_.reveal(frames.weights);
    refiner_(frames.input, found_, middle_, movers);
  }

  std::vector<vec2> all_velocities_;
  buffer<vec2, Backend> velocities_;
  parameter<double, Backend> middle_;
  int margin_;
  maximum_fusion fusion_;
  image<best_velocity, Backend> best_;
  double false_alarm_rate_;
  refinement_thresholds thresholds_;
  detection_options detection_;
  mover_detector<Backend> detector_;
  list<mover, Backend> found_;
  track_refiner<Backend, Vetting> refiner_;
};

/// Sums all frames along each track, through a tree where that is the faster. `Vetting` is made from the
/// `detection_options`.
template <backend Backend, class Vetting = point_source_vetting>
class stack_search : public straight_search<Backend, Vetting> {
 public:
  using space = space_of<Backend>;

  stack_search(const Backend& backend, const search_plan& plan)
      : stack_search::straight_search(backend, plan,
                                      margin_for(plan.size, validated(plan.grid()).max_speed * plan.duration())),
        in_pieces_(plan.exceeds_budget()) {
    const tree_options by_tree{.psf_sigma = plan.options.preparation.psf_sigma,
                               .threshold = snr_threshold(this->thresholds_.false_alarm_rate),
                               .margin = this->margin_,
                               .clip = this->clip(plan),
                               .memory_budget = plan.options.memory_budget,
                               .progress = plan.options.progress,
                               .shard = plan.options.shard};
    if (!plan.options.exhaustive &&
        tree_speedup(backend, plan.size, this->all_velocities_, plan.times, by_tree) > least_speedup) {
      tree_ = std::make_unique<tree_search<Backend>>(backend, plan.size, this->all_velocities_, plan.times, by_tree);
      return;
    }
    stack_ = std::make_unique<shift_and_stack<Backend>>(
        backend, plan.size, straight_paths(this->own_velocities(plan), plan.times, middle_time(plan.times)),
        stack_options{.margin = this->margin_,
                      .clip = this->clip(plan),
                      .memory_budget = in_pieces_ ? plan.options.memory_budget : 0,
                      .progress = plan.options.progress});
  }

  void search(const prepared_frames<space>& frames, const typename stack_search::merger& merge,
              list_view<mover, space> movers) override {
    for (int round = 0; round < rounds; ++round) {
      const auto wanted = round == 0 ? const_mask_view<space>{} : this->detector_.cells_above();
      if (round > 0) this->detector_.hide(frames.input, this->found_, frames.weights);
      if (tree_) {
        round == 0 ? (*tree_)(frames.input.frames, this->best_)
                   : tree_->verify(frames.input.frames, this->best_, wanted);
      } else if (in_pieces_) {
        stack_->from_host(frames.pinned, this->fusion_, this->best_, wanted);
      } else {
        (*stack_)(frames.input.frames, this->fusion_, this->best_, wanted);
      }
      merge(this->best_);
      this->collect(frames.input, this->middle_, round == 0);
    }
    this->list_movers(frames, movers);
  }

  int pieces() const override { return tree_ ? tree_->pieces() : max(stack_->pieces(), 1); }
  bool is_exhaustive() const override { return !tree_; }

 private:
  /// A cell shows only its best velocity. So the movers that are found are hidden, and their cells searched again.
  static constexpr int rounds = 3;
  /// The estimate leaves out sources and clutter, which cost the tree more.
  static constexpr double least_speedup = 2;

  bool in_pieces_;
  std::unique_ptr<tree_search<Backend>> tree_;
  std::unique_ptr<shift_and_stack<Backend>> stack_;
};

/// Runs the recursive filter, and examines its peaks as it goes.
template <backend Backend, class Vetting = point_source_vetting>
class recursive_search : public straight_search<Backend, Vetting> {
 public:
  using space = space_of<Backend>;

  recursive_search(const Backend& backend, const search_plan& plan)
      : recursive_search::straight_search(backend, plan, 0),
        progress_(plan.options.progress),
        filter_(backend, plan.size, affordable(plan, this->own_velocities(plan)),
                {.alpha = 1 - 1.0 / plan.frames(), .clip = this->clip(plan)}) {}

  void search(const prepared_frames<space>& frames, const typename recursive_search::merger& merge,
              list_view<mover, space> movers) override {
    filter_.reset();
    const int count = frames.weights.batch();
    const int step = max(count / looks, 1);
    for (int first = 0; first < count; first += step) {
      const int end = min(first + step, count);
      const span<const double, space> times{frames.input.times.data() + first, end - first};
      const span<const double, space> now{times.end() - 1, 1};
      if (first > 0) this->detector_.hide(frames.input, this->found_, frames.weights, certain_snr);
      filter_.update(frames.input.frames.images(first, end - first), time_list<space>{times}.as_certain(),
                     this->fusion_, this->best_);
      merge(this->best_);
      this->collect(frames.input, now, first == 0);
      if (progress_) progress_(static_cast<double>(end) / count);
    }
    this->list_movers(frames, movers);
  }

 private:
  /// The filter forgets a mover that leaves the field, so its peaks are examined about this often.
  static constexpr int looks = 8;
  /// A weaker find may be part of a track. It stays visible, so that the whole can replace it.
  static constexpr double certain_snr = 12;

  static std::vector<vec2> affordable(const search_plan& plan, std::vector<vec2> velocities) {
    plan.require_filter(velocities.size());
    return velocities;
  }

  std::function<void(double)> progress_;
  recursive_tbd<Backend> filter_;
};

/// `search_method::stack` and `search_method::recursive`, chosen at compile time.
struct by_stack {};
struct by_recursive {};

template <backend Backend>
std::unique_ptr<mover_method<Backend>> make_method(const Backend& backend, const search_plan& plan, by_stack /*tag*/) {
  return std::make_unique<stack_search<Backend>>(backend, plan);
}

template <backend Backend>
std::unique_ptr<mover_method<Backend>> make_method(const Backend& backend, const search_plan& plan,
                                                   by_recursive /*tag*/) {
  return std::make_unique<recursive_search<Backend>>(backend, plan);
}

}  // namespace saccade
