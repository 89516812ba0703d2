// Thresholds from quantiles of an image's own gradients, found exactly by a radix selection. Magnitudes are never
// stored: each round runs their chain again, straight into a histogram of their next digit.
#pragma once

#include <bit>

#include "saccade/edges/double_threshold.hpp"
#include "saccade/primitives/quantiles.hpp"
#include "saccade/stencil/apply.hpp"

namespace saccade {

/// The shares of an image's pixels whose magnitudes are at most the low and the high threshold.
struct edge_quantiles {
  double low = 0.8;
  double high = 0.95;

  void validate() const {
    require_between("the low quantile", low, 0, 1);
    require_between("the high quantile", high, low, 1);
  }
};

namespace detail {

inline constexpr int digit_bits = 11;
inline constexpr int digit_values = 1 << digit_bits;
static_assert(histogram_bins == 2 * digit_values);

/// The unsigned integer whose order is that of a magnitude which is not negative.
template <class T>
using magnitude_bits =
    std::conditional_t<sizeof(T) == 8, std::uint64_t, std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint16_t>>;

/// What is known of one quantile: the leading digits of its key, and its rank among the keys that begin so.
struct selection {
  std::uint64_t prefix;
  std::int64_t rank;
};
using selections = array<selection, 2>;

/// Gives the bin of a magnitude's digit: in the histogram's first half if its key begins as the low quantile's does,
/// or else in the second half if it begins as the high one's.
struct next_digit {
  static constexpr int radius = 0;
  const selections* known;  ///< Null in the first round.
  int shift;
  array<std::uint64_t, 2> prefixes{};

  SACCADE_HOST_DEVICE next_digit for_image(int image) const {
    if (known == nullptr) return *this;
    return {known, shift, {known[image][0].prefix, known[image][1].prefix}};
  }

  SACCADE_HOST_DEVICE std::uint16_t operator()(auto window) const {
    using magnitude = decltype(window(0, 0));
    using key = magnitude_bits<magnitude>;
    const magnitude size = max(window(0, 0), magnitude{});
    key bits = 0;
    if constexpr (std::floating_point<magnitude>) {
      bits = __builtin_bit_cast(key, size_of(size + 0));
    } else {
      bits = static_cast<key>(size);
    }
    const auto leading = static_cast<key>(bits >> shift);
    const auto prefix = static_cast<key>(leading >> digit_bits);
    const auto digit = static_cast<std::uint16_t>(leading % digit_values);
    const std::uint16_t ignored = histogram_bins;
    const auto if_high =
        prefix == static_cast<key>(prefixes[1]) ? static_cast<std::uint16_t>(digit_values + digit) : ignored;
    const auto bin = prefix == static_cast<key>(prefixes[0]) ? digit : if_high;
    return size == size ? bin : ignored;  // NOLINT(misc-redundant-expression): not NaN, in a form that vectorises
  }
};

/// A team finds both quantiles' digits in an image's histogram, and clears it.
template <class Magnitude>
struct select_digits {
  static constexpr int team_size = 256;
  histogram* counts;
  selections* known;
  edge_thresholds* thresholds;
  edge_quantiles quantiles;
  threshold_units units;
  bool is_first;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int image) const {
    const selections before = is_first ? selections{} : known[image];
    for (int which = 0; which < 2; ++which) {
      const int half = before[which].prefix == before[0].prefix ? 0 : digit_values;
      const double quantile = which == 0 ? quantiles.low : quantiles.high;
      const histogram_place place = find_in_histogram(team, &counts[image][half], digit_values, [&](int total) {
        return is_first ? static_cast<int>(quantile * max(total - 1, 0)) : before[which].rank;
      });
      if (team.leads())
        finish(image, which, {before[which].prefix << digit_bits | static_cast<unsigned>(place.bin), place.rank});
    }
    for (const int bin : team.share(histogram_bins)) counts[image][bin] = 0;
  }

  /// After the last round, the prefix is the whole key.
  SACCADE_HOST_DEVICE void finish(int image, int which, selection found) const {
    known[image][which] = found;
    auto magnitude = static_cast<double>(found.prefix);
    if constexpr (std::floating_point<Magnitude>)
      magnitude = bit_cast<Magnitude>(static_cast<magnitude_bits<Magnitude>>(found.prefix));
    (which == 0 ? thresholds[image].low : thresholds[image].high) = units.to_threshold(magnitude);
  }
};

}  // namespace detail

/// Chooses each image's thresholds on the backend. With the image's n magnitudes in rising order, quantile q is the one
/// at index ⌊q (n - 1)⌋. NaNs are left out, and an image of nothing else gets 0. Its scratch is 16 KB an image.
template <backend Backend>
class quantile_thresholds {
  using space = space_of<Backend>;

 public:
  /// For batches of up to `batch` images. Throws unless 0 ≤ low ≤ high ≤ 1.
  quantile_thresholds(const Backend& backend, const edge_quantiles& quantiles, int batch = 1)
      : quantiles_(validated(quantiles)),
        counts_(backend, valid_batch(batch)),
        known_(backend, batch),
        thresholds_(backend, batch) {}

  /// Enqueues the work, and returns `thresholds()`. The chain gives magnitudes, as `fuse(sobel{},
  /// gradient_magnitude{})` does; under the `l2` norm they are taken as squared. Throws if the batch is too large.
  template <stage Chain, in_memory_of<Backend> Source>
  const buffer<edge_thresholds, Backend>& operator()(const Chain& magnitudes, const Source& source,
                                                     gradient_norm norm = gradient_norm::l1) {
    return select(magnitudes, source, {norm});
  }

  /// Those of the last call, one pair for each image, in the backend's memory.
  const buffer<edge_thresholds, Backend>& thresholds() const { return thresholds_; }

 private:
  template <class, backend, class>
  friend class canny;

  /// Integer magnitudes that are known to be at most `largest` may take fewer rounds.
  template <class Chain, class Source>
  const buffer<edge_thresholds, Backend>& select(const Chain& magnitudes, const Source& source,
                                                 detail::threshold_units units,
                                                 std::uint64_t largest = ~std::uint64_t{0}) {
    using pixel = typename view_of<Source>::value_type;
    using magnitude = stage_output<Chain, pixel>;
    static_assert(std::is_arithmetic_v<magnitude>, "saccade: the chain must give numbers, as gradient_magnitude does");
    const image_view<const pixel, space> input = source.view();
    require_between("the batch size for these quantile_thresholds", input.batch(), 0, static_cast<int>(counts_.size()));
    detail::require_readable(magnitudes, input);
    if (input.empty()) return thresholds_;
    const int bits = min<int>(8 * sizeof(magnitude), static_cast<int>(std::bit_width(largest)));
    const int first_shift = (bits - 1) / detail::digit_bits * detail::digit_bits;
    for (int shift = first_shift; shift >= 0; shift -= detail::digit_bits) {
      const bool is_first = shift == first_shift;
      detail::run_stencil(counts_.backend(),
                          fuse(magnitudes, detail::next_digit{is_first ? nullptr : known_.data(), shift}), input.view(),
                          detail::histograms<space>{counts_.data()});
      counts_.backend().for_each_team(input.batch(), detail::select_digits<magnitude>{.counts = counts_.data(),
                                                                                      .known = known_.data(),
                                                                                      .thresholds = thresholds_.data(),
                                                                                      .quantiles = quantiles_,
                                                                                      .units = units,
                                                                                      .is_first = is_first});
    }
    return thresholds_;
  }

  edge_quantiles quantiles_;
  buffer<detail::histogram, Backend> counts_;
  buffer<detail::selections, Backend> known_;
  buffer<edge_thresholds, Backend> thresholds_;
};

}  // namespace saccade
