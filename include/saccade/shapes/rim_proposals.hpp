// The rims that a search proposes. They are listed in any order, so whatever ranks them does not depend on that.
#pragma once

#include "saccade/core/atomics.hpp"
#include "saccade/shapes/rim_edges.hpp"
#include "saccade/shapes/rim_limits.hpp"

namespace saccade {

/// A quick measure of a proposed rim.
struct rim_quality {
  strict share;     ///< About how much of it shows. Above 0.8 it is trusted to within 2 pixels.
  strict strength;  ///< From 0 to 1. Of several guesses at one rim, the best placed is the strongest.
};

struct rim_proposal {
  strict_rim rim;
  int polarity;  ///< 1 if the gradients point outward, and -1 if inward.
  rim_quality quality;
  std::uint32_t tag;  ///< A hash of where it came from, which breaks ties.
  /// The ends of a clean arc that it was made from, in the order of the phase. Other arcs may then be joined to it.
  array<strict2, 2> arc{};

  SACCADE_HOST_DEVICE bool has_arc() const { return dot(arc[1] - arc[0], arc[1] - arc[0]) > 0; }
  /// Sets them from the ends that lie along the perpendicular of the gradient, and against it.
  SACCADE_HOST_DEVICE void set_arc(strict2 along, strict2 against) {
    arc = {{polarity > 0 ? against : along, polarity > 0 ? along : against}};
  }
};

/// Goes by 16 places on a rim, and counts those where the gradient is strong and normal to it.
SACCADE_HOST_DEVICE inline rim_quality sampled_quality(const image_edges& edges, const strict_rim& rim) {
  constexpr int places = 16;
  constexpr float a = 0.9238795F, b = 0.7071068F, c = 0.3826834F;  // NOLINT(readability-isolate-declaration)
  constexpr array<float, places + 4> sines{0, c, b, a, 1, a, b, c, 0, -c, -b, -a, -1, -a, -b, -c, 0, c, b, a};
  array<int, places> xs;
  array<int, places> ys;
  for (int k = 0; k < places; ++k) {
    strict2 place = rim.point_at({sines[k + 4], sines[k]});
    xs[k] = nearest(place.x);
    ys[k] = nearest(place.y);
  }
  SACCADE_UNROLL
  for (int k = 0; k < places; ++k) {
    const int shows = edges.size.contains(xs[k], ys[k]) ? 1 : 0;
    const auto slope = edges.gradient_at({shows * xs[k], shows * ys[k]});
    xs[k] = shows * slope.x;
    ys[k] = shows * slope.y;
  }
  int fits = 0;
  int slopes = 0;
  for (int k = 0; k < places; ++k) {
    strict2 normal = rim.normal_at({sines[k + 4], sines[k]});
    const strict outward = modulus(dot(strict2{xs[k], ys[k]}, normal));
    const strict aside = cross(strict2{xs[k], ys[k]}, normal);
    // In 256ths, 1 − 4 tan² of the gradient's angle from the normal, which falls to 0 at 27°.
    const int fit = static_cast<int>(max((256 - 1024 * square(aside) / (square(outward) + 1)).value, 0.0F));
    fits += outward > edges.threshold ? fit : 0;
    slopes += fit * static_cast<int>(outward);
  }
  constexpr int steepest = 100 * image_edges::unit_slope;
  return {strict{fits} / (256 * places), root(strict{slopes} / (256 * places * steepest))};
}

namespace detail {

/// Packs a candidate's quality from 0 to 1, its tag and its slot into one integer, so that an atomic maximum picks the
/// best quality and breaks ties by the tag. The low seven bits are free for a weight.
struct rim_claim {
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

}  // namespace detail

/// Where proposals go. Most rims are proposed many times, so a hash table holds the best in each cell of a coarse grid
/// over centre and radius. Cells that collide only let repeats through.
struct rim_proposals {
  rim_proposal* entries;
  std::uint64_t* best;
  rim_statistics* statistics;
  int capacity;  ///< Of the first two, for each image.

  /// The other members are for the table of one image.
  SACCADE_HOST_DEVICE rim_proposals of_image(int image) const {
    const std::int64_t first = std::int64_t{image} * capacity;
    return {entries + first, best + first, statistics + image, capacity};
  }
  SACCADE_HOST_DEVICE int size() const { return min(statistics->proposed, capacity); }

  /// From any thread. The rim must be one that the search's limits `may_hold`.
  SACCADE_HOST_DEVICE void add(const rim_proposal& guess) const {
    const int slot = atomic_add(statistics->proposed, 1);
    if (slot >= capacity) return;
    entries[slot] = guess;
    const std::uint64_t key = detail::rim_claim::key(guess.quality.strength, guess.tag, slot);
    atomic_max(bucket(guess, 0), key);
    if (guess.quality.share > good_quality) atomic_max(bucket(guess, fine_cell), key);
  }

  /// The eight nearest cells, and a thin one that keeps nested rims apart.
  static constexpr int cells_to_ask = 9;

  /// Whether one of those has a better candidate for the same rim.
  SACCADE_HOST_DEVICE bool is_repeat(int slot, int cell) const {
    // Shares of the radius, beyond one pixel. Larger ones save fits, but may merge rims that lie close together.
    constexpr float centre_slack = 0.3F;
    constexpr float radius_slack = 0.13F;
    const rim_proposal& own = entries[slot];
    const std::uint64_t key = bucket(own, cell);
    if (key <= detail::rim_claim::key(own.quality.strength, own.tag, slot)) return false;
    const rim_proposal& other = entries[detail::rim_claim::slot(key)];
    const strict2 apart = other.rim.centre - own.rim.centre;
    const strict2 twist = other.rim.slant - own.rim.slant;
    const strict shift = root(dot(apart, apart) + dot(twist, twist));
    const strict growth = modulus(other.rim.radius - own.rim.radius);
    // Two guesses at one rim touch or cross, whereas nested rims do not.
    const bool is_nested = own.quality.share > good_quality && growth > shift + 1.5F + 0.02F * own.rim.radius;
    return other.polarity == own.polarity && shift < 1 + centre_slack * own.rim.radius &&
           growth < 1 + radius_slack * own.rim.radius && !is_nested;
  }

 private:
  static constexpr float good_quality = 0.4F;
  static constexpr int fine_cell = 8;

  /// Each of the three low bits of `corner` steps to the nearer neighbour along one axis. Radii have two cells to the
  /// octave, and the fine cells sixteen.
  SACCADE_HOST_DEVICE std::uint64_t& bucket(const rim_proposal& guess, int corner) const {
    const auto cell = [corner](int halves, int axis) {
      return (halves >> 1) + (corner >> axis & 1) * (halves % 2 != 0 ? 1 : -1);
    };
    // A float's exponent and leading bits are nearly its logarithm. With two of those bits it counts in quarter
    // octaves, which are half cells. With one, the level turns back into the radius at which its cell begins.
    constexpr int fraction_bits = 23;
    const int level = cell(detail::bit_cast<int>(guess.rim.radius) >> (fraction_bits - 2), 0);
    // A cell of centres is half that radius.
    const strict scale = 4 / detail::bit_cast<strict>(level << (fraction_bits - 1));
    const auto column = static_cast<std::uint32_t>(cell(nearest(scale * guess.rim.centre.x), 1));
    const auto row = static_cast<std::uint32_t>(cell(nearest(scale * guess.rim.centre.y), 2));
    const int layer = corner == fine_cell ? detail::bit_cast<int>(guess.rim.radius) >> (fraction_bits - 4) : level;
    const auto hash =
        (column * 0x9e3779b1 + row * 0x85ebca6b + static_cast<std::uint32_t>(4 * layer + guess.polarity) * 0xc2b2ae35);
    return best[std::uint64_t{hash} * static_cast<std::uint32_t>(capacity) >> 32];
  }
};

}  // namespace saccade
