// From the times that frames state to those of a sequence. Internal.
#pragma once

#include "saccade/core/math.hpp"
#include "saccade/io/detail/frames/numbering.hpp"

namespace saccade::io::detail {

/// As the members of `frame_source` give them.
struct frame_timing {
  std::vector<double> times{};
  std::vector<double> numbers{};
  double interval = missing;
  std::string doubt{};
};

/// Some cameras keep a night's date after midnight, so the times step back once, by nearly a day.
inline void pass_midnight(std::vector<double>& times) {
  constexpr double day = 86400;
  const auto back = std::ranges::is_sorted_until(times);
  if (back == times.end() || !std::is_sorted(back, times.end())) return;
  const double step = back[0] + day - back[-1];
  if (step > 0 && step < day / 24) std::for_each(back, times.end(), [](double& time) { time += day; });
}

/// Frames that come faster than their clock ticks share times. If a steady rate explains those to a second, it is
/// taken.
inline void spread_shared_times(std::vector<double>& times) {
  if (std::ranges::adjacent_find(times) == times.end()) return;
  const double step = (times.back() - times.front()) / static_cast<double>(times.size() - 1);
  std::vector<double> even(times.size());
  for (std::size_t k = 0; k < even.size(); ++k) even[k] = times.front() + step * static_cast<double>(k);
  if (step < 1 && std::ranges::equal(times, even, [](double a, double b) { return std::fabs(a - b) <= 1; }))
    times = even;
}

/// `interval` is a video's own, or NaN. `name_of(index)` names a frame's file. Without usable times it has no numbers.
frame_timing timing_of(std::vector<double> times, double interval, const auto& name_of) {
  const auto name_at = [&](auto place) { return name_of(static_cast<int>(place - times.begin())); };
  const auto unreadable = std::ranges::find(times, infinity);
  const auto lacking = std::ranges::find_if(times, [](double time) { return std::isnan(time); });
  const auto stated = std::ranges::find_if(times, [](double time) { return !std::isnan(time); });
  if (unreadable != times.end()) return {.doubt = name_at(unreadable) + " has a DATE-OBS that cannot be read"};
  if (stated == times.end() || times.size() < 2) return {};
  if (lacking != times.end()) return {.doubt = name_at(lacking) + " states no time, but " + name_at(stated) + " does"};
  if (std::ranges::min(times) == std::ranges::max(times)) return {};

  if (!(interval > 0)) {
    pass_midnight(times);
    spread_shared_times(times);
    interval = median_interval(times);
  }
  if (interval == 0) return {.doubt = "most frames state the same time as another"};
  std::vector<double> numbers(times.size());
  std::ranges::transform(times, numbers.begin(), [&](double time) {
    const double number = (time - times[0]) / interval;
    return std::fabs(number - std::round(number)) < 1e-4 ? std::round(number) : number;
  });
  return {times, numbers, interval};
}

}  // namespace saccade::io::detail
