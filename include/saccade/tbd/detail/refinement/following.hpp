// Follows a source that shows in single frames, from a line that it is near for a while.
//
// From the frame in which it is brightest, Viterbi's algorithm runs forward and backward in time, on a small window of
// pixels that moves with the best path so far. A path's score is the logarithm of its odds against noise. Its steps
// cost more the further they leave the line's velocity, so a straight source scores best as a line.
#pragma once

#include "saccade/primitives/sort_key.hpp"
#include "saccade/tbd/detail/detection/track_fit.hpp"
#include "saccade/tbd/detail/preparation/texture.hpp"

namespace saccade::detail {

/// What is kept of each frame, to trace the best path back.
struct window_links {
  static constexpr int side = 21;
  static constexpr int cells = side * side;

  vec2 corner;
  array<std::uint16_t, cells> sources;  ///< In the window before.
};

struct following_scratch {
  array<float, window_links::cells> scores;
  array<float, window_links::cells> of_rows;  ///< The best score in a row, less the step along it.
  array<std::uint8_t, window_links::cells> columns;
};

enum class course : std::uint8_t {
  line,
  part_of_line,  ///< The source is plainly not on the rest.
  curve
};

template <class Space>
struct follower {
  static constexpr int side = window_links::side;
  static constexpr float least_snr = 2;      ///< In one frame.
  static constexpr float usual_step = 0.6F;  ///< Off the line in one frame, in cells along each axis.
  static constexpr float least_gain = 8;     ///< In the score, for anything but the whole line.
  static constexpr float lost = 30;          ///< A path whose score has fallen by this much is given up.

  track_samples<Space> samples;
  span<const int, Space> order;  ///< The frames that have a time, from the first to the last.
  float least_score;
  window_links* links;  ///< One for each frame.
  vec2* path;
  float surest = 0;  ///< The most that a frame adds for a source of the expected flux.

  /// A stretch of the order.
  struct stretch {
    int first, last;
    float score;
  };

  /// Writes the path, unless the course is the line. The track becomes the line that fits the path. It starts from a
  /// point of the `guide`, or of the track if there is none.
  SACCADE_HOST_DEVICE course operator()(const auto& team, mover& track, following_scratch& scratch,
                                        const vec2* guide = nullptr) {
    const track_samples<Space> on_path = samples.along(path);
    mover source = track;
    int start = brightest(team, samples.along(guide), source);
    if (start >= 0 && guide != nullptr)
      source.position = source.position + guide[order[start]] - source.position_at(time_of(start));
    if (start >= 0) bound_odds(team, source);
    for (int pass = 0; start >= 0; ++pass) {
      const stretch line = along_line(source, start);
      vec2 first = source.position_at(time_of(start));
      if (pass > 0) first = path[order[start]];
      team.sync();
      for (const int frame : team.share(samples.frames.batch())) path[frame] = {missing, missing};
      float score = odds(samples.nearest(first, order[start]), source.flux);
      for (const int direction : {-1, 1}) score += trace(team, source, start, first, direction, scratch);

      if (score < max(line.score + least_gain, least_score)) {
        if (pass > 0 && line.score > least_score) track = source;
        return trim(team, source, line);
      }
      polish(team, source);
      source = line_through(path, samples.times, samples.frames.batch(), order[start], infinity);
      source.flux = flux_along(team, on_path, source);
      if (pass > 0) {
        track = source;
        return course::curve;
      }
      // The line may only have been a poor one.
      const float flux = source.flux;
      source = fit_track(team, samples, source);
      start = brightest(team, on_path, source);
      source.flux = flux;
    }
    return course::line;
  }

 private:
  SACCADE_HOST_DEVICE double time_of(int rank) const { return samples.times[order[rank]]; }
  SACCADE_HOST_DEVICE int count() const { return static_cast<int>(order.size()); }
  SACCADE_HOST_DEVICE double cell() const { return max<double>(std::rint(samples.psf_sigma), 1); }

  /// The logarithm of the odds that a source of about this flux is there. One that has faded to a third still counts,
  /// and what is far brighter is something else.
  SACCADE_HOST_DEVICE float odds(evidence_sample sample, float flux) const {
    constexpr float miss = -4;
    const float share = sample.signal / sample.weight / flux;
    const auto at = [&](float part) {
      return min(square(part * flux) * sample.weight, 2 * surest) * (min(share / part, 1.5F) - 0.5F);
    };
    if (sample.weight == 0 || sample.snr() > 2 * plausible_snr(flux, sample.weight)) return 0;
    return max(max(at(1), min(at(1.0F / 3) - 1, 1.0F)), float{miss});
  }

  /// No frame says more for a source than the rarity of such light elsewhere does. Blinking pixels and cosmic rays are
  /// far more common than noise would make them, and a path could hop from one to the next.
  SACCADE_HOST_DEVICE void bound_odds(const auto& team, const mover& source) {
    const auto tries = static_cast<int>(min<std::int64_t>(samples.frames.extent().area(), 4096));
    array<int, 2> counts{};
    for (const int k : team.share(tries)) {
      const vec2 point = samples.origin + spread_pixel(k, tries, samples.frames.extent()).template as<double>();
      const int frame = order[k % count()];
      const evidence_sample sample = samples.nearest(point, frame);
      if (sample.weight == 0 || norm(point - source.position_at(samples.times[frame])) < side / 2.0 * cell()) continue;
      ++counts[0];
      counts[1] += sample.snr() > 4 && sample.signal > source.flux / 2 * sample.weight ? 1 : 0;
    }
    counts = team.sum_each(counts);
    surest =
        counts[1] > 0 ? max(std::log(static_cast<float>(counts[0]) / static_cast<float>(counts[1])) - 1, 3.0F) : 12;
  }

  /// Finds the few frames in a row in which the track is brightest, and gives it their flux. Returns the rank of the
  /// middle one, or -1 if it is too faint to follow. The median of three frames tells no cosmic ray from noise.
  SACCADE_HOST_DEVICE int brightest(const auto& team, const track_samples<Space>& frames, mover& track) const {
    const int length = clamp(count() / 6, 1, 8);
    const auto sample = [&](int rank) { return frames.nearest(frames.position_of(track, order[rank]), order[rank]); };
    const auto sum_around = [&](int centre) {
      vec2f sum{};  // Of the SNRs, and of the roots of the weights.
      const int first = clamp(centre - length / 2, 1, count() - 1 - length);
      for (int rank = first; rank < first + length; ++rank) {
        const float before = sample(rank - 1).snr();
        const float after = sample(rank + 1).snr();
        const evidence_sample own = sample(rank);
        if (own.weight > 0)
          sum = sum + vec2f{clamp(own.snr(), min(before, after), max(before, after)), std::sqrt(own.weight)};
      }
      return sum;
    };
    std::uint64_t best = sort_key::none;
    for (const int rank : team.share(count() >= 3 ? count() : 0)) {
      if (sample(rank).snr() > least_snr) best = min(best, sort_key::of_score(sum_around(rank).x, rank));
    }
    best = team_min(team, best);
    if (best == sort_key::none || sort_key::score(best) < least_snr * static_cast<float>(length)) return -1;
    const vec2f sum = sum_around(sort_key::index(best));
    track.flux = sum.x / sum.y;
    return sort_key::index(best);
  }

  /// The best stretch of the line around `start`, or the whole if that is about as good.
  SACCADE_HOST_DEVICE stretch along_line(const mover& source, int start) const {
    const auto odds_at = [&](int rank) {
      return odds(samples.nearest(source.position_at(time_of(rank)), order[rank]), source.flux);
    };
    stretch part{start, start, odds_at(start)};
    stretch whole{0, count() - 1, part.score};
    for (const int direction : {-1, 1}) {
      float sum = 0;
      float best = 0;
      for (int rank = start + direction; rank >= 0 && rank < count(); rank += direction) {
        sum += odds_at(rank);
        if (sum <= best) continue;
        best = sum;
        (direction < 0 ? part.first : part.last) = rank;
      }
      part.score += best;
      whole.score += sum;
    }
    return part.score > max(whole.score, least_score) + least_gain ? part : whole;
  }

  SACCADE_HOST_DEVICE course trim(const auto& team, const mover& source, stretch line) const {
    if (line.first == 0 && line.last == count() - 1) return course::line;
    for (const int rank : team.share(count())) {
      const bool is_seen = rank >= line.first && rank <= line.last;
      path[order[rank]] = is_seen ? source.position_at(time_of(rank)) : vec2{missing, missing};
    }
    team.sync();
    return course::part_of_line;
  }

  /// Writes the best path from `first` on in one direction of time, and returns its score.
  SACCADE_HOST_DEVICE float trace(const auto& team, const mover& source, int start, vec2 first, int direction,
                                  following_scratch& scratch) const {
    constexpr int middle = window_links::cells / 2;
    const auto offset = [&](int k) { return cell() * pixel_index{k % side, k / side}.as<double>(); };
    const double usual_interval = (time_of(count() - 1) - time_of(0)) / (count() - 1);
    vec2 corner = vec2{std::rint(first.x), std::rint(first.y)} - offset(middle);
    team.sync();
    for (const int k : team.share(window_links::cells)) scratch.scores[k] = k == middle ? 0 : -largest_float / 2;
    int leader = middle;
    struct {
      int rank, cell;
      float score;
    } best{start, middle, 0};

    for (int rank = start + direction; rank >= 0 && rank < count(); rank += direction) {
      const double interval = time_of(rank) - time_of(rank - direction);
      const vec2 ahead = (offset(leader) - offset(middle) + interval * source.velocity) / cell();
      const vec2 move{std::rint(ahead.x), std::rint(ahead.y)};
      corner = corner + cell() * move;
      const auto spread = static_cast<float>(usual_step * std::sqrt(max(0.5, std::fabs(interval) / usual_interval)));
      if (team.leads()) links[rank].corner = corner;
      take_step(team, (move - interval / cell() * source.velocity).template as<float>(), spread, links[rank], scratch);

      std::uint64_t top = sort_key::none;
      for (const int k : team.share(window_links::cells)) {
        scratch.scores[k] += odds(samples.nearest(corner + offset(k), order[rank]), source.flux);
        top = min(top, sort_key::of_score(scratch.scores[k], k));
      }
      top = team_min(team, top);
      if (top == sort_key::none || sort_key::score(top) < best.score - lost) break;
      leader = sort_key::index(top);
      if (sort_key::score(top) > best.score) best = {rank, leader, sort_key::score(top)};
    }
    team.sync();
    if (team.leads()) {
      for (int rank = best.rank, k = best.cell; rank != start; k = links[rank].sources[k], rank -= direction)
        path[order[rank]] = links[rank].corner + offset(k);
      path[order[start]] = first;
    }
    team.sync();
    return best.score;
  }

  /// Gives each cell the best of the scores before, less the cost of the step from there. Steps have a Laplace
  /// distribution along each axis, so the axes can be taken in turn. The window has moved by `slip` cells off the line.
  SACCADE_HOST_DEVICE static void take_step(const auto& team, vec2f slip, float spread, window_links& window,
                                            following_scratch& scratch) {
    const auto best_of = [&](const float* scores, int stride, float place, int& source) {
      float best = -largest_float;
      for (int other = 0; other < side; ++other) {
        const float score = scores[other * stride] - std::fabs(place - static_cast<float>(other)) * (1 / spread);
        source = score > best ? other : source;
        best = max(best, score);
      }
      return best + std::log(std::tanh(0.5F / spread));
    };
    team.sync();
    for (const int k : team.share(window_links::cells)) {
      int column = 0;
      scratch.of_rows[k] = best_of(&scratch.scores[k - k % side], 1, static_cast<float>(k % side) + slip.x, column);
      scratch.columns[k] = static_cast<std::uint8_t>(column);
    }
    team.sync();
    for (const int k : team.share(window_links::cells)) {
      const int own_row = k / side;
      int row = 0;
      scratch.scores[k] = best_of(&scratch.of_rows[k % side], side, static_cast<float>(own_row) + slip.y, row);
      window.sources[k] = static_cast<std::uint16_t>(row * side + scratch.columns[row * side + k % side]);
    }
  }

  /// The mean of where a faint source may be in a frame, given its places before and after. It is NaN if that is in
  /// doubt, as where noise has made a second peak.
  SACCADE_HOST_DEVICE vec2 expected_place(const mover& source, int rank) const {
    constexpr int reach = 3;
    constexpr float most_variance = 0.8F;  // In cells.
    const vec2 point = path[order[rank]];
    vec2f mean{};
    float total = 0;
    float squares = 0;
    for (int k = 0; k < square(2 * reach + 1); ++k) {
      const vec2 offset =
          (pixel_index{k % (2 * reach + 1), k / (2 * reach + 1)} - pixel_index{reach, reach}).as<double>();
      float score = odds(samples.nearest(point + cell() * offset, order[rank]), source.flux);
      for (const int other : {max(rank - 1, 0), min(rank + 1, count() - 1)}) {
        const vec2 gap = (point + (time_of(other) - time_of(rank)) * source.velocity - path[order[other]]) / cell();
        const vec2 step = gap + offset;
        const double more = std::fabs(step.x) + std::fabs(step.y) - std::fabs(gap.x) - std::fabs(gap.y);
        if (other != rank && is_finite(gap)) score -= static_cast<float>(more) / usual_step;
      }
      const float weight = std::exp(score);
      total += weight;
      mean = mean + weight * offset.as<float>();
      squares += weight * static_cast<float>(dot(offset, offset));
    }
    mean = mean / total;
    return squares / total - dot(mean, mean) < most_variance ? point + cell() * mean.as<double>()
                                                             : vec2{missing, missing};
  }

  /// Moves each point to its frame's peak if that is bright, and otherwise to its expected place. One that shows no
  /// source is dropped, unless those before and after it both do.
  SACCADE_HOST_DEVICE void polish(const auto& team, const mover& source) const {
    constexpr float bright = 4.5F;
    const auto seen = [&](int rank) { return samples.nearest(path[order[rank]], order[rank]); };
    const auto shows = [&](int rank) { return rank >= 0 && rank < count() && odds(seen(rank), source.flux) > 0; };
    for (const int rank : team.share(count())) {
      vec2 peak = path[order[rank]];
      if (!shows(rank) && !(shows(rank - 1) && shows(rank + 1))) {
        peak = {missing, missing};
      } else if (seen(rank).snr() < bright) {
        peak = expected_place(source, rank);
      }
      for (int step = 0; step < 3 && shows(rank) && seen(rank).snr() >= bright; ++step) {
        const track_sums terms = frame_terms(samples, {.position = peak, .flux = source.flux}, order[rank]);
        if (terms.height > 0) peak = peak + terms.slope / max(terms.height, 2 * norm(terms.slope) / cell());
      }
      links[rank].corner = peak;  // The others still read the path.
    }
    team.sync();
    for (const int rank : team.share(count())) path[order[rank]] = links[rank].corner;
    team.sync();
  }
};

}  // namespace saccade::detail
