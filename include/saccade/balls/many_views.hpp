// A ball in space from the recordings of two or more cameras, which need not be in step. It runs on the host.
#pragma once

#include "saccade/balls/detail/views/view_joiner.hpp"
#include "saccade/flight/ballistic_fit.hpp"

namespace saccade {

struct viewed_ball {
  std::vector<ball_report> reports;  ///< One for each frame of the first camera, without a crossing.
  std::vector<camera_timing> cameras;
};

namespace detail {

/// Numbers one ball's flights, which end when it is long unseen or leaps to another place, and says when it flies.
class flight_counter {
 public:
  void follow(ball_report& report, int& last_flight, const ballistic_options& options) {
    constexpr int most_misses = 12;
    const observation& now = report.measured;
    if (!now.present() && ++misses_ > most_misses) flight_ = 0;
    if (now.present()) {
      const double reach =
          3 * norm(fit_.path().velocity) * (now.time - latest_.time) + 10 * (report.radius + now.error + latest_.error);
      if (flight_ == 0 || (fit_.count() > 2 && norm(now.position - latest_.position) > reach)) {
        flight_ = ++last_flight;
        fit_ = {};
      }
      fit_.observe(now, options);
      latest_ = now;
      misses_ = 0;
    }
    report.flight = flight_;
    report.flying = flight_ != 0 && !is_grounded(fit_.path(), options.gravity);
  }

 private:
  ballistic_fit fit_;
  observation latest_;
  int flight_ = 0;
  int misses_ = 0;
};

}  // namespace detail

/// Puts lost frames back and repeated ones aside, finds the cameras' offsets, and triangulates. Of several balls it
/// reports the first that flies. Throws if there are fewer than two cameras, or their times do not rise or fit the
/// balls.
inline viewed_ball join_views(const std::vector<camera_footage>& footage, const view_options& options = {}) {
  require_between("the number of cameras", footage.size(), 2, 64);
  require_finite("the length of gravity", norm(options.gravity));
  require_positive("max_reprojection_error", options.max_reprojection_error);
  for (const camera_footage& own : footage) {
    own.camera.validate();
    require_equal("the number of a camera's times", own.times.size(), own.balls.frames.size());
    for (std::size_t k = 1; k < own.times.size(); ++k)
      require_positive("the step to a frame's time", own.times[k] - own.times[k - 1]);
  }
  const detail::view_joiner views{footage, options};
  viewed_ball result{.reports = {}, .cameras = views.timings()};
  std::vector<detail::flight_counter> counters(views.balls());
  int last_flight = 0;
  int reported = 0;
  for (std::size_t frame = 0; frame < footage[0].times.size(); ++frame) {
    ball_report best;
    int best_rank = -1;
    for (std::size_t ball = 0; ball < counters.size(); ++ball) {
      ball_report report = views.report(frame, ball);
      counters[ball].follow(report, last_flight, {options.gravity});
      const int rank = (report.flying ? 4 : 0) + (report.flight != 0 && report.flight == reported ? 2 : 0) +
                       (report.measured.present() ? 1 : 0);
      if (rank > best_rank) best = report;
      best_rank = max(best_rank, rank);
    }
    reported = best.flight;
    result.reports.push_back(best);
  }
  return result;
}

}  // namespace saccade
