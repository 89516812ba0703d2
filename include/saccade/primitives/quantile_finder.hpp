// Exact quantiles of whole lists and images, by a radix selection. Each of three rounds makes a histogram of the next
// digit of those values whose leading digits are the quantile's, and finds the quantile's digit in it.
#pragma once

#include "saccade/core/detail/call.hpp"
#include "saccade/core/list.hpp"
#include "saccade/primitives/quantiles.hpp"

namespace saccade {

namespace detail {

struct quantile_search {
  static constexpr int digit_bits = 11;
  using histogram = array<int, 1 << digit_bits>;

  histogram counts;       ///< Zero between rounds.
  std::uint32_t leading;  ///< The digits that are known.
  int rank;               ///< Among the values that begin so.
};

/// A team takes a part of a list or an image, for one share.
template <class Source, class Value>
struct count_digits {
  static constexpr int team_size = 512;
  using scratch = quantile_search::histogram;

  Source source;
  Value value_of;
  int shares;
  int parts;
  int shift;
  quantile_search* searches;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& counts) const {
    quantile_search& search = searches[index / parts];
    const std::uint32_t leading = shift + search.digit_bits < 32 ? search.leading : 0;
    for (const int bin : team.share(counts.size())) counts[bin] = 0;
    team.sync();
    for_each_element(team, index / parts / shares, index % parts, [&](const auto& element) {
      const auto value = static_cast<float>(detail::call(value_of, element));
      const std::uint32_t digits = (static_cast<std::uint32_t>(ordered_bits(value)) ^ 1U << 31) >> shift;
      if (digits >> search.digit_bits == leading && !std::isnan(value))
        team.add(counts[static_cast<int>(digits % counts.size())], 1);
    });
    team.sync();
    for (const int bin : team.share(counts.size())) {
      if (counts[bin] > 0) atomic_add(search.counts[bin], counts[bin]);
    }
  }

  SACCADE_HOST_DEVICE void for_each_element(const auto& team, int which, int part, const auto& visit) const {
    if constexpr (is_list<Source>) {
      const int first = start_of_part(part, parts, source.size(which));
      const auto* const entries = source.data(which) + first;
      for (const int k : team.share(start_of_part(part + 1, parts, source.size(which)) - first)) visit(entries[k]);
    } else {
      for (int y = part; y < source.height(); y += parts) {
        const auto* const row = source.row(y, which);
        for (const int x : team.share(source.width())) visit(row[x]);
      }
    }
  }
};

/// A team takes one search.
struct choose_digit {
  static constexpr int team_size = 256;

  const double* share_list;
  int shares;
  int shift;
  quantile_search* searches;
  float* quantiles;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    quantile_search& search = searches[index];
    const bool is_first = shift + search.digit_bits >= 32;
    const histogram_place place = find_in_histogram(team, search.counts.begin(), search.counts.size(), [&](int total) {
      return is_first ? quantile_rank(share_list[index % shares], total) : search.rank;
    });
    for (const int bin : team.share(search.counts.size())) search.counts[bin] = 0;
    if (!team.leads()) return;
    search.leading = (is_first ? 0 : search.leading << search.digit_bits) | static_cast<std::uint32_t>(place.bin);
    search.rank = place.rank;
    if (shift == 0)
      quantiles[index] = place.total > 0 ? from_ordered_bits(static_cast<int>(search.leading ^ 1U << 31))
                                         : static_cast<float>(missing);
  }
};

}  // namespace detail

/// Finds quantiles of each list or image of a batch, as `quantile` would of its values as floats.
template <backend Backend>
class quantile_finder {
  using space = space_of<Backend>;

 public:
  /// Takes 8 KB for each share and each of the batch. Throws unless there are 1 to 256 shares, each from 0 to 1.
  quantile_finder(const Backend& backend, const std::vector<double>& shares, int batch = 1)
      : shares_(upload(backend, valid_shares(shares))), searches_(backend, valid_batch(batch) * shares_.size()) {}

  /// Enqueues the work on value_of(entry), or value_of(pixel). `quantiles` gets a float for each share of the first
  /// list or image, then those of the second, and so on. Throws if it has another size, or if the batch is too large.
  template <in_memory_of<Backend> Source, class Value>
  void operator()(const Source& source, const Value& value_of, span<float, space> quantiles) {
    using view = view_of<const Source>;
    static_assert(
        requires(view each) { each.batch(); },
        "saccade: a quantile_finder takes lists or images; view a plain array as an image of one row");
    const view values = source.view();
    const auto shares = static_cast<int>(shares_.size());
    const int searches = values.batch() * shares;
    require_between("the batch size", std::int64_t{values.batch()}, 0, searches_.size() / shares);
    require_equal("the number of quantiles", quantiles.size(), searches);
    const Backend& backend = shares_.backend();
    const int parts =
        detail::parts_for(backend, length_of(values) / 4, searches, detail::count_digits<view, Value>::team_size);
    constexpr int step = detail::quantile_search::digit_bits;
    for (int shift = 2 * step; shift >= 0; shift -= step) {
      backend.for_each_team(searches * parts, detail::count_digits<view, Value>{.source = values,
                                                                                .value_of = value_of,
                                                                                .shares = shares,
                                                                                .parts = parts,
                                                                                .shift = shift,
                                                                                .searches = searches_.data()});
      backend.for_each_team(searches, detail::choose_digit{.share_list = shares_.data(),
                                                           .shares = shares,
                                                           .shift = shift,
                                                           .searches = searches_.data(),
                                                           .quantiles = quantiles.data()});
    }
  }

  /// The same for entries or pixels that are numbers themselves.
  template <in_memory_of<Backend> Source>
  void operator()(const Source& source, span<float, space> quantiles) {
    (*this)(source, own_value{}, quantiles);
  }

 private:
  static std::vector<double> valid_shares(const std::vector<double>& shares) {
    require_between("the number of shares", shares.size(), 1, 256);
    for (const double share : shares) require_between("a quantile's share", share, 0, 1);
    return shares;
  }

  static std::int64_t length_of(const detail::is_list auto& lists) { return lists.capacity(); }
  static std::int64_t length_of(const auto& images) { return images.extent().area(); }

  buffer<double, Backend> shares_;
  buffer<detail::quantile_search, Backend> searches_;
};

}  // namespace saccade
