// The exact sums that decide: at each marked cell, those along all velocities of the marked family.
#pragma once

#include "saccade/core/bit_mask.hpp"
#include "saccade/tbd/detail/tree/screen.hpp"
#include "saccade/tbd/fusion.hpp"

namespace saccade::detail {

struct family_member {
  vec2f velocity;
  int index;
};

/// A fixed number of teams take turns at runs of marks. A team shares the velocities of a family. The CPU sums a few
/// neighbouring cells at once, which costs it no more than one, and around a bright source they are all marked.
template <class Space>
struct verify_marks {
  static constexpr int team_size = 32;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  /// So many of a GPU's teams share a run cell by cell, or all of a source's marks would wait for one of them.
  static constexpr int phases = std::same_as<Space, host_space> ? 1 : 4;
  static constexpr int words_in_run = 64 * phases;
  static constexpr int together = std::same_as<Space, host_space> ? 8 : 1;
  using cells = cell_run<together, 1, 0>;

  const_evidence_view<Space> frames;
  const timed_frame* order;
  const int* count;
  float clip;
  const family_member* members;
  const int* first_member;
  int first_family;
  int end_family;
  family_marks<Space> marks;
  int stride;
  int margin;
  const_mask_view<Space> wanted;
  image_view<std::uint64_t, Space> keys;  ///< Each cell's best, as a `sort_key`.
  int teams;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int turn) const {
    const int across = phases * divide_up(marks.words.width(), words_in_run);
    for (int item = turn; item < across * marks.words.height() * marks.words.batch(); item += teams) {
      const int left = item % across / phases * words_in_run;
      const int first = left + item % phases;
      const int end = min(left + words_in_run, marks.words.width());
      const int y = item / across % marks.words.height();
      const int plane = item / across / marks.words.height();
      const std::uint32_t* const words = marks.words.row(y, plane);
      std::uint32_t any = 0;
      for (const int k : team.share((end - first + phases - 1) / phases)) any |= words[first + phases * k];
      if (!team.any(any != 0)) continue;
      for (int x = first; x < end; x += phases * together) {
        if (together > 1 || words[x] != 0) verify_words(team, {x, y}, plane);
      }
    }
  }

  /// A word stands for `stride` cells along each axis.
  SACCADE_HOST_DEVICE void verify_words(const auto& team, pixel_index first, int plane) const {
    const int right = min(stride * (first.x + together), keys.width());
    for (int y = stride * first.y; y < min(stride * (first.y + 1), keys.height()); ++y) {
      for (int x = stride * first.x; x < right; x += together)
        verify_cells(team, {{x, y}, min(right - x, int{together})}, plane);
    }
  }

  SACCADE_HOST_DEVICE void verify_cells(const auto& team, cells run, int plane) const {
    array<std::uint32_t, together> words{};
    std::uint32_t any = 0;
    run.for_each([&](int i) {
      const pixel_index place =
          stride == 1 ? pixel_index{run.x(i), run.y(i)} : pixel_index{run.x(i), run.y(i)} / stride;
      words[i] = marks.words(place.x, place.y, plane);
      if (words[i] != 0 && wanted.batch() > 0 && !wanted(run.x(i), run.y(i))) words[i] = 0;
      any |= words[i];
    });
    for (int bit = 0; bit < marks.word_bits && any >> bit != 0; ++bit) {
      if ((any >> bit & 1) == 0) continue;
      for (int family = marks.word_bits * plane + bit; family < end_family; family += marks.bits()) {
        if (family < first_family) continue;
        const array<std::uint64_t, together> best = best_of_family(team, run.first, family);
        for (int i = 0; i < run.count && team.leads(); ++i) {
          if ((words[i] >> bit & 1) != 0) atomic_min(keys(run.x(i), run.y(i)), best[i]);
        }
      }
    }
  }

  SACCADE_HOST_DEVICE array<std::uint64_t, together> best_of_family(const auto& team, pixel_index cell,
                                                                    int family) const {
    array<std::uint64_t, together> best;
    for (std::uint64_t& key : best) key = sort_key::none;
    for (const int k : team.share(first_member[family + 1] - first_member[family])) {
      const family_member member = members[first_member[family] + k];
      const run_sums<together, true> sums = sum_along({cell - pixel_index{margin, margin}, together}, member.velocity);
      for (int i = 0; i < together; ++i) best[i] = min(best[i], sort_key::of_score(sums[i].snr(), member.index));
    }
    for (std::uint64_t& key : best) key = team_min(team, key);
    return best;
  }

  /// A GPU reads a few frames before it uses any, so that their reads overlap.
  SACCADE_HOST_DEVICE run_sums<together, true> sum_along(cells run, vec2f velocity) const {
    constexpr int ahead = together == 1 ? 8 : 1;
    const auto read = [&](int k) {
      const strict2 offset = strict{order[k].time} * velocity.as<strict>();
      return read_anywhere(run, frames, order[k].index, {nearest(offset.x), nearest(offset.y)});
    };
    run_sums<together, true> sums{};
    const auto add = [&, limit = clip](const auto& samples) {
      run.for_each([&](int i) { sums.add(i, samples[i].admitted(limit)); });
    };
    int first = 0;
    for (const int end = *count; first + ahead <= end; first += ahead) {
      for (const auto& samples : make_array<ahead>([&](int k) { return read(first + k); })) add(samples);
    }
    for (; first < *count; ++first) add(read(first));
    return sums;
  }
};

/// Also leaves the keys empty for the next search.
template <class Space>
struct write_best {
  image_view<std::uint64_t, Space> keys;
  image_view<best_velocity, Space> target;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    const std::uint64_t key = keys(x, y);
    target(x, y) =
        key == sort_key::none ? maximum_fusion::none() : best_velocity{sort_key::score(key), sort_key::index(key)};
    if (key != sort_key::none) keys(x, y) = sort_key::none;
  }
};

}  // namespace saccade::detail
