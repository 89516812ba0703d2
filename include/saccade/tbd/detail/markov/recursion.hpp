// The paper's general recursion, in which a sparse Markov matrix moves the state between velocities and positions.
#pragma once

#include "saccade/tbd/detail/markov/cpu_step.hpp"
#include "saccade/tbd/search_paths.hpp"
#ifdef __CUDACC__
#include "saccade/tbd/detail/markov/cuda_step.cuh"
#endif

namespace saccade::detail {

/// Reads a plane as `Rule::reported` gives its cells.
template <class Rule, class Space>
struct read_markov_plane {
  markov_state<typename Rule::value> state;
  int velocity;
  image_view<float, Space> target;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    target(x, y) =
        Rule::reported(state.clock->frames > 0 ? state.planes()[state.place(velocity, x, y)] : Rule::nothing);
  }
};

struct no_task {
  SACCADE_HOST_DEVICE void operator()(const auto& /*team*/, int /*index*/) const {}
};

/// The first teams plan the links, with a thread for each velocity. A launch of its own would cost the other task 2 µs.
template <class Rule, class Motion, class Beside>
struct begin_frame {
  static constexpr int team_size = 64;

  plan_links<Rule, Motion> plan;
  Beside beside;

  SACCADE_HOST_DEVICE int planning_teams() const { return divide_up(plan.state.velocities, int{team_size}); }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    if (index >= planning_teams()) return beside(team, index - planning_teams());
    for (const int k : team.share(min(plan.state.velocities - index * team_size, int{team_size})))
      plan(index * team_size + k);
  }
};

/// Owns the state. A frame is `begin` and then `step`.
template <class Backend, class Rule, class Motion>
class markov_recursion {
  using space = space_of<Backend>;
  using value = typename Rule::value;

 public:
  markov_recursion(const Backend& backend, extent size, const std::vector<vec2>& velocities, const Motion& motion,
                   const forgetting& decay, int depth = 1)
      : size_(not_empty(size)),
        motion_(checked_functor(motion)),
        depth_(depth),
        clock_(backend, decay),
        velocities_(upload(backend, few_enough(velocities))),
        most_links_((Rule::reading == sampling::bilinear ? 4 : 1) * most_transitions()),
        links_(backend, std::int64_t{depth} * count() * most_links_),
        shortcuts_(backend, count()),
        own_shifts_(backend, round_up(count(), planes_per_group)),
        cells_(backend, 2 * std::int64_t{count()} * size.height * pitch()),
        planes_(backend, size, most_parts()) {}

  const Backend& backend() const { return velocities_.backend(); }
  span<const vec2, space> velocities() const { return velocities_; }
  markov_state<value> state() {
    return {cells_.data(), links_.data(), shortcuts_.data(), own_shifts_.data(), clock_.data(), velocities_.data(),
            size_,         pitch(),       count(),           most_links_,        depth_};
  }

  /// `teams` of the task `beside` run in the launch that plans the frame's links, once the clock has moved.
  template <class Beside = no_task>
  void begin(const_evidence_view<space> frame, const time_list<space>& time, const Beside& beside = {}, int teams = 0) {
    require_size("the frame", frame, size_);
    clock_.admit(time, 1);
    clock_.advance(time, 0, 1);
    const begin_frame<Rule, Motion, Beside> task{.plan = {.state = state(), .motion = motion_}, .beside = beside};
    backend().for_each_team(task.planning_teams() + teams, task);
  }

  template <class Fusion>
  void step(const Rule& rule, const fused_output<Fusion, space>& output) {
    planes_.divide(output, size_, most_parts(), [&](const auto& divided) {
      const markov_step<Rule, Fusion, space> task{state(), rule, divided};
      backend().for_each_team(task.teams(), task);
    });
  }

  void plane(int velocity, image_view<float, space> target) {
    require_between("the velocity's index", velocity, 0, count() - 1);
    require_size("the target", target, size_);
    backend().for_each({size_.width, size_.height},
                       read_markov_plane<Rule, space>{.state = state(), .velocity = velocity, .target = target});
  }

  void reset() { clock_.reset(); }

 private:
  int count() const { return static_cast<int>(velocities_.size()); }
  int pitch() const { return round_up(size_.width, row_multiple); }
  int most_parts() const { return divide_up(count(), planes_per_group); }

  static std::vector<vec2> few_enough(const std::vector<vec2>& velocities) {
    require_between("the number of velocities", velocities.size(), 1, max_linked_velocities);
    return detail::checked_velocities(velocities);
  }

  int most_transitions() const {
    require_between("the number of rows in all planes", std::int64_t{count()} * size_.height, 1, 1 << 30);
    buffer<transition_survey, Backend> surveys{backend(), count()};
    backend().for_each(
        {count()},
        survey_transitions<Motion>{
            .motion = motion_, .velocities = velocities_.data(), .count = count(), .surveys = surveys.data()});
    int most = 0;
    for (const transition_survey& survey : surveys.to_host()) {
      require_between("the number of transitions into a velocity", survey.count, 0, max_transitions);
      require_between("a transition's probability, or what the others leave for going straight on,",
                      survey.worst_probability, 0, 1);
      require_between("the index of a transition's velocity", survey.worst_origin, 0, count() - 1);
      most = max(most, survey.count);
    }
    return most;
  }

  extent size_;
  Motion motion_;
  int depth_;
  stream_clock<Backend> clock_;
  buffer<vec2, Backend> velocities_;
  int most_links_;
  buffer<plane_link<value>, Backend> links_;
  buffer<link_shortcuts<value>, Backend> shortcuts_;
  buffer<pixel_index, Backend> own_shifts_;
  buffer<value, Backend> cells_;
  part_planes<Backend> planes_;
};

}  // namespace saccade::detail
