// The circles that a search proposes. They are listed in any order, so whatever ranks them does not depend on that.
#pragma once

#include "saccade/circles/circle.hpp"
#include "saccade/core/atomics.hpp"
#include "saccade/core/detail/strict.hpp"
#include "saccade/core/random.hpp"

namespace saccade::detail {

struct radius_limits {
  strict least;
  strict most;
  strict min_score;

  /// A part of a small rim may be chance, or the corner of something else. So the smaller a rim, the more must show.
  SACCADE_HOST_DEVICE strict score_needed(strict radius) const {
    constexpr float of_large_rims = 0.28F;  // So that a third of a rim passes, with some of its edges lost.
    constexpr float chance_radii = 2;       // In pixels. It adds 4π pixels of rim, which clutter may give any circle.
    constexpr float of_tiny_rims = 0.65F;   // Whole ones of a few pixels score little more.
    return max<strict>(min_score, min<strict>(of_large_rims + chance_radii / radius, of_tiny_rims));
  }
};

struct proposal {
  strict2 centre;
  strict radius;
  int polarity;       ///< 1 if the gradients point outward, and -1 if inward.
  std::uint32_t tag;  ///< A hash of where it came from, which breaks ties.
  int support;        ///< The weights of the edges that it keeps.
};

/// Packs a candidate's quality from 0 to 1, its tag and its slot into one integer, so that an atomic maximum picks the
/// best quality and breaks ties by the tag. The low seven bits are free for a weight.
struct claim {
  static constexpr int slot_bits = 24;
  static constexpr int weight_bits = 7;

  SACCADE_HOST_DEVICE static std::uint64_t key(strict quality, std::uint32_t tag, int slot) {
    const auto level = static_cast<std::uint64_t>(clamp(static_cast<int>(1000 * quality), 1, 1023));
    return ((level << 23 | tag >> 9) << slot_bits | static_cast<std::uint64_t>(slot)) << weight_bits;
  }
  SACCADE_HOST_DEVICE static int slot(std::uint64_t key) {
    return static_cast<int>(key >> weight_bits & low_bits(slot_bits));
  }
  SACCADE_HOST_DEVICE static int weight(std::uint64_t key) { return static_cast<int>(key & low_bits(weight_bits)); }
};

/// One image's candidates. Most circles are proposed many times, so a hash table holds the best in each cell of a
/// coarse grid over centre and radius. Cells that collide only let repeats through.
struct proposal_table {
  proposal* entries;
  std::uint64_t* keys;
  std::uint64_t* best;
  circle_statistics* statistics;
  int capacity;  ///< Of each of the three.

  SACCADE_HOST_DEVICE proposal_table of_image(int image) const {
    const std::int64_t first = std::int64_t{image} * capacity;
    return {entries + first, keys + first, best + first, statistics + image, capacity};
  }
  SACCADE_HOST_DEVICE int size() const { return min(statistics->proposed, capacity); }

  SACCADE_HOST_DEVICE void add(const proposal& guess, strict quality) const {
    const int slot = atomic_add(statistics->proposed, 1);
    if (slot >= capacity) return;
    entries[slot] = guess;
    keys[slot] = claim::key(quality, guess.tag, slot);
    atomic_max(bucket(guess, 0), keys[slot]);
  }

  /// Whether one of the eight nearest cells has a better candidate for the same circle.
  SACCADE_HOST_DEVICE bool is_repeat(int slot, int corner) const {
    // Shares of the radius, beyond one pixel. Larger ones save fits, but may merge circles that lie close together.
    constexpr float centre_slack = 0.3F;
    constexpr float radius_slack = 0.13F;
    const proposal& own = entries[slot];
    const std::uint64_t key = bucket(own, corner);
    if (key <= keys[slot]) return false;
    const proposal& other = entries[claim::slot(key)];
    const strict2 apart = other.centre - own.centre;
    const strict slack = 1 + centre_slack * own.radius;
    return other.polarity == own.polarity && dot(apart, apart) < square(slack) &&
           modulus(other.radius - own.radius) < 1 + radius_slack * own.radius;
  }

 private:
  /// Each bit of `corner` steps to the nearer neighbour along one axis. Radii have two cells to the octave.
  SACCADE_HOST_DEVICE std::uint64_t& bucket(const proposal& guess, int corner) const {
    const auto cell = [corner](int halves, int axis) {
      return (halves >> 1) + (corner >> axis & 1) * (halves % 2 != 0 ? 1 : -1);
    };
    // A float's exponent and leading bits are nearly its logarithm. With two of those bits it counts in quarter
    // octaves, which are half cells. With one, the level turns back into the radius at which its cell begins.
    constexpr int fraction_bits = 23;
    const int level = cell(bit_cast<int>(guess.radius) >> (fraction_bits - 2), 0);
    const strict scale = 4 / bit_cast<strict>(level << (fraction_bits - 1));  // A cell of centres is half that radius.
    const auto column = static_cast<std::uint32_t>(cell(nearest(scale * guess.centre.x), 1));
    const auto row = static_cast<std::uint32_t>(cell(nearest(scale * guess.centre.y), 2));
    const auto hash =
        (column * 0x9e3779b1 + row * 0x85ebca6b + static_cast<std::uint32_t>(4 * level + guess.polarity) * 0xc2b2ae35);
    return best[std::uint64_t{hash} * static_cast<std::uint32_t>(capacity) >> 32];
  }
};

}  // namespace saccade::detail
