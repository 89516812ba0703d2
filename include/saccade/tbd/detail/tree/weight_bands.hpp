// How a tree takes weights into account without summing them.
//
// A track passes if Σψ > t √Σφ. Between two sums of weights, the root lies just above its chord a + b Σφ. So every
// track that passes, and few others, has Σ (ψ - t b φ) / a > t, which is a sum of one plane. One chord serves a band of
// weights. The bands reach up to the heaviest track that there can be, and down to the light parts of the field. If
// those differ widely, the tree is run for each of several bands.
#pragma once

#include "saccade/core/atomics.hpp"
#include "saccade/core/team.hpp"
#include "saccade/primitives/sort_key.hpp"
#include "saccade/tbd/detail/pixel_runs.hpp"

namespace saccade::detail {

struct weight_bands {
  static constexpr int most = 3;
  /// Leaves room for tracks that are partly masked or outside the field.
  static constexpr float least_presence = 0.25F;
  /// In the middle of such a band, the chord lies a tenth below the root.
  static constexpr float widest_ratio = 6.5F;

  /// The `ordered_bits` of the share of the heaviest sum of weights that the bands must reach down to.
  int lightest = ordered_bits(least_presence);
  int count = 0;
  array<evidence_sample, most> gains{};  ///< What ψ and φ are multiplied by.
};

/// Finds the `ordered_bits` of each frame's largest weight. A team takes a band of rows.
template <class Space>
struct find_heaviest {
  static constexpr int team_size = 256;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  static constexpr int rows = 32;

  const_evidence_view<Space> frames;
  int* heaviest;

  int count() const { return divide_up(frames.height(), rows) * frames.batch(); }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int frame = index % frames.batch();
    const int top = index / frames.batch() * rows;
    int most = frames.has_weights() ? 0 : ordered_bits(1);
    for (int left = 0; left < frames.width() && frames.has_weights(); left += tile_width) {
      const extent size{min(frames.width() - left, int{tile_width}), min(frames.height() - top, int{rows})};
      for_each_run<rows>(team, size, [&](auto run) {
        run.for_each([&, weights = pixels_of(run, frames.weight, frame, {left, top})](int i) {
          const int bits = bit_cast<int>(weights[i]);
          most = max(most, bits <= bit_cast<int>(float{largest_float}) ? bits : 0);
        });
      });
    }
    most = team_max(team, most);
    if (team.leads()) atomic_max(heaviest[frame], most);
  }
};

/// A team samples the weights in a block of the field, as shares of their frames' heaviest. It takes the block's mean,
/// and that of each row and column, since a track can run along a noisy stripe.
template <class Space>
struct find_lightest {
  static constexpr int side = 32;
  static constexpr int team_size = 2 * side;
  static constexpr float least_in_stripe =
      0.6F;  ///< Of a track's samples. More room would let one bad column add a band.

  const_evidence_view<Space> frames;
  const int* heaviest;
  weight_bands* bands;

  int count() const { return divide_up(frames.width(), side) * divide_up(frames.height(), side); }

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int across = divide_up(frames.width(), side);
    const pixel_index corner{index % across * side, index / across * side};
    vec2f block{};  // The sum of the shares, and their number.
    float lightest = 1;
    for (const int line : team.share(2 * side)) {
      vec2f own{};
      for (int k = 0; k < side; ++k) {
        const pixel_index pixel = corner + (line < side ? pixel_index{k, line} : pixel_index{line - side, k});
        const int frame = (k * frames.batch() / side + line / 8) % frames.batch();
        if (const float weight = frames(pixel.x, pixel.y, frame).weight; weight > 0)
          own = own + vec2f{weight / from_ordered_bits(heaviest[frame]), 1};
      }
      if (4 * own.y >= side) lightest = min(lightest, least_in_stripe * own.x / own.y);
      block = block + own;
    }
    block = team_sum(team, block);
    if (block.y >= side) lightest = min(lightest, weight_bands::least_presence * block.x / block.y);
    const int least = team_min(team, ordered_bits(lightest));
    if (team.leads()) atomic_min(bands->lightest, least);
  }
};

/// One team. It also readies the extremes for the next search.
struct choose_bands {
  static constexpr int team_size = 64;

  int* heaviest;
  int frames;
  float threshold;
  weight_bands* bands;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int /*index*/) const {
    double total = 0;
    for (const int frame : team.share(frames)) {
      total += from_ordered_bits(heaviest[frame]);
      heaviest[frame] = 0;
    }
    total = team_sum(team, total);
    if (!team.leads()) return;
    weight_bands made;
    constexpr double widest = 1e12;
    const double ratio = min(1.0 / from_ordered_bits(bands->lightest), widest);
    const double needed = std::ceil(std::log(ratio) / std::log(made.widest_ratio));
    made.count = total > 0 ? static_cast<int>(min<double>(needed, made.most)) : 0;
    double high = std::sqrt(total);
    for (int band = 0; band < made.count; ++band) {
      const double low = high * std::pow(ratio, -0.5 / made.count);
      made.gains[band] = {static_cast<float>(1 / low + 1 / high), static_cast<float>(-threshold / low / high)};
      high = low;
    }
    *bands = made;
  }
};

/// Runs the `items()` of a step, unless its band is not needed. Only the backend knows that, so a fixed number of teams
/// take turns at them, and leave at once if there is nothing to do.
template <class Step>
struct step_in_band {
  static constexpr int team_size = 256;
  static constexpr int resident_teams = 4;
  static constexpr bool vectorised = true;
  using scratch = typename Step::scratch;

  Step step;
  const weight_bands* bands;
  int band;
  int items;
  int teams;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int turn, scratch& memory) const {
    if (band >= bands->count) return;
    // Neighbouring items read the same planes. A GPU's teams share a cache, and each CPU thread has its own.
    const bool is_alone = team.size == 1;
    const int end = is_alone ? start_of_part(turn + 1, teams, items) : items;
    for (int item = is_alone ? start_of_part(turn, teams, items) : turn; item < end; item += is_alone ? 1 : teams)
      step(team, item, memory);
  }
};

struct no_scratch {};

}  // namespace saccade::detail
