// The smoother's way back through a flight, in either precision.
//
// A smoothed estimate is linear in the next one. So the threads of a team each work out that map for one sample, and
// then apply the maps one after the other, all together.
#pragma once

#include "saccade/core/team.hpp"
#include "saccade/flight/detail/filtering/forward_pass.hpp"

namespace saccade::detail {

/// Lives in a team's scratch memory.
template <class Real>
class backward_pass {
  using estimate_type = basic_motion_estimate<Real>;
  using row = typename estimate_type::row;
  static constexpr int size = estimate_type::size;
  static constexpr int most_together = 24;

 public:
  SACCADE_HOST_DEVICE void run(const auto& team, const smoothed_flight<Real>& job) {
    for (int end = job.count; end > 0;) {
      // What comes before a stretch's first observation is moved back from that, and so must wait for it.
      int count = min(end, int{most_together});
      for (const int k : team.share(count)) {
        const int source = job.filtered[end - 1 - k].source;
        if (source > end - 1 - k && source < end) count = min(count, k);
      }
      count = team_min(team, count);
      for (const int k : team.share(count)) plan(job, end - 1 - k, revisions_[k]);
      team.sync();
      for (int k = 0; k < count; ++k) apply(team, revisions_[k]);
      for (const int k : team.share(count)) report(job, end - 1 - k, revisions_[k]);
      team.sync();
      end -= count;
    }
  }

 private:
  /// With the next smoothed mean x and covariance P, the estimate gains gain (x − expected) and gain P gainᵀ.
  struct revision {
    row mean;
    motion_rows<Real> covariance;
    row expected;
    motion_rows<Real> gain;
    bool has_gain;
    bool is_used;
  };

  SACCADE_HOST_DEVICE void plan(const smoothed_flight<Real>& job, int k, revision& step) const {
    const filtered_sample<Real>& sample = job.filtered[k];
    step.is_used = job.smoothed[k].is_used;
    step.has_gain = false;
    if (sample.source < 0) return;
    const observation& source = job.flight[sample.source];
    const basic_motion_model<Real> model = job.model.about(source.position);
    estimate_type estimate =
        sample.source > k ? estimate_type{source.time, bit_cast<basic_motion<Real>>(later_mean_), later_covariance_}
                          : job.filtered[sample.source].estimate;
    if (sample.source != k) advance(model, estimate, job.flight[k].time);
    step.mean = as_row(estimate.mean);
    step.covariance = estimate.covariance;
    if (sample.later < 0 || !(estimate.time < job.flight[sample.later].time)) return;

    const observation& later = job.flight[sample.later];
    motion_rows<Real> cross_covariance = estimate.covariance;
    advance(model, estimate, later.time, cross_covariance);
    estimate.mean.position = estimate.mean.position - step_between<Real>(source, later).offset;
    step.has_gain = true;
    step.expected = as_row(estimate.mean);
    step.gain = smoothing_gain(estimate.covariance, cross_covariance);
    if (sample.is_first) {
      step.covariance = first_rest(static_cast<Real>(source.time - later.time), model, step.covariance[0][0]);
      return;
    }
    for (int line = 0; line < size; ++line) {
      const row gain = step.gain[line];
      step.covariance[line] = step.covariance[line] - cross_covariance * gain;
    }
  }

  /// What is unsure of a first estimate once the next is known. Its prior is so wide that the usual difference would be
  /// all rounding. But with such a prior, it is the walk back over these seconds, corrected by its own observation.
  SACCADE_HOST_DEVICE static motion_rows<Real> first_rest(Real seconds, const basic_motion_model<Real>& model,
                                                          Real noise) {
    const matrix<Real, 2> walk = walk_covariance(square(model.turbulence) * std::fabs(seconds), seconds);
    motion_rows<Real> rest{};
    add_to_each_axis(walk - outer(walk[0] / (walk[0][0] + noise), walk[0]), rest);
    return rest;
  }

  SACCADE_HOST_DEVICE void apply(const auto& team, revision& step) {
    if (step.has_gain) {
      for_each_cell<size>(team, size, [&](int a, int b) { half_[a][b] = dot(step.gain[a], later_covariance_[b]); });
      for (const int a : team.share(size)) step.mean[a] += dot(step.gain[a], later_mean_ - step.expected);
      team.sync();
    }
    for_each_cell<size>(team, size, [&](int a, int b) {
      if (step.has_gain) step.covariance[a][b] += dot(half_[a], step.gain[b]);
      if (step.is_used) later_covariance_[a][b] = step.covariance[a][b];
    });
    for (const int a : team.share(step.is_used ? size : 0)) later_mean_[a] = step.mean[a];
    team.sync();
  }

  SACCADE_HOST_DEVICE static void report(const smoothed_flight<Real>& job, int k, const revision& step) {
    smoothed_sample sample{job.flight[k].time};
    if (const int source = job.filtered[k].source; source >= 0) {
      const estimate_type estimate{sample.time, bit_cast<basic_motion<Real>>(step.mean), step.covariance};
      const basic_motion<Real>& body = estimate.mean;
      sample.state = {job.flight[source].position + body.position.template as<double>(),
                      body.velocity.template as<double>(), body.spin.template as<double>(), body.drag};
      sample.position_error = estimate.position_error();
      sample.velocity_error = estimate.velocity_error();
      sample.is_used = step.is_used;
    }
    job.smoothed[k] = sample;
  }

  array<revision, most_together> revisions_;
  motion_rows<Real> half_;  ///< A gain times the later covariance.
  motion_rows<Real> later_covariance_;
  row later_mean_;
};

}  // namespace saccade::detail
