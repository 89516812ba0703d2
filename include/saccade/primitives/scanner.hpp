// Running sums over items whose number only the backend knows.
#pragma once

#include "saccade/core/buffer.hpp"
#include "saccade/core/team.hpp"

namespace saccade {
namespace detail {

inline constexpr int scan_team_size = 512;

/// A team takes a part of the items. The first launch adds up each part, and the second goes through it in order.
template <class Sum, class Job, bool Writes>
struct scan_parts : inlines_functors {
  static constexpr int team_size = scan_team_size;

  Job job;
  int parts;
  Sum* totals;

  template <class Team>
  SACCADE_HOST_DEVICE void operator()(const Team& team, int part) const {
    const int count = job.size();
    const int first = start_of_part(part, parts, count);
    const int end = start_of_part(part + 1, parts, count);
    Sum sum{};
    if constexpr (Writes) {
      for (const int earlier : team.share(part)) sum = sum + totals[earlier];
      if (part > 0) sum = team_sum(team, sum);
      for (int item = first + team.rank(); item - team.rank() < end; item += Team::size) {
        const auto [before, total] = team.scan(item < end ? job.amount(item) : Sum{});
        if (item < end) job.place(item, sum + before);
        sum = sum + total;
      }
      if (team.leads() && part == parts - 1) job.finish(sum);
    } else {
      for (const int k : team.share(end - first)) sum = sum + job.amount(first + k);
      sum = team_sum(team, sum);
      if (team.leads()) totals[part] = sum;
    }
  }
};

}  // namespace detail

/// Gives each item the sum of the amounts of those before it, which is how items find their places in new lists. `Sum`
/// is an int, or a `vectorn` of them for several lists at once. CUB's scan must be told the size by the host.
///
/// A job has four members: `size()` is the number of items, `amount(item)` may be called twice, `place(item, before)`
/// is called once after that, and `finish(total)` once, at any time. None may change what the first two return for
/// another item.
template <class Sum, backend Backend>
class scanner {
 public:
  explicit scanner(const Backend& backend) : totals_(backend, detail::concurrent_teams(backend)) {}

  /// Enqueues the job. Its size is about `most` at the most, which says how many teams it is worth.
  template <class Job>
  void operator()(int most, const Job& job) {
    const Backend& backend = totals_.backend();
    const int parts = detail::parts_for(backend, most, 1, detail::scan_team_size);
    if (parts > 1) backend.for_each_team(parts, detail::scan_parts<Sum, Job, false>{{}, job, parts, totals_.data()});
    backend.for_each_team(parts, detail::scan_parts<Sum, Job, true>{{}, job, parts, totals_.data()});
  }

 private:
  buffer<Sum, Backend> totals_;
};

}  // namespace saccade
