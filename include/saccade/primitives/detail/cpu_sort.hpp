// Stable sorts of indices by integer keys on the CPU.
#pragma once

#include <algorithm>
#include <utility>

#include "saccade/core/buffer.hpp"
#include "saccade/primitives/sort_key.hpp"

namespace saccade::detail {

/// Each thread counts the keys of a range of the items, and then places them.
class counting_sort {
 public:
  /// For at most `most` items, with keys below `limit`. A thread with fewer items than counters would not pay.
  counting_sort(const cpu_backend& backend, int most, int limit)
      : parts_(clamp(most / max(limit, 4096), 1, backend.thread_count())),
        limit_(limit),
        counters_(backend, std::int64_t{parts_} * limit) {}

  /// Calls put(place, index) for each item. `starts`, unless it is null, gets the place at which each key begins.
  void operator()(int count, auto key_at, auto put, int* starts) {
    std::fill_n(counters_.data(), counters_.size(), 0);
    for_each_item(count, key_at, [](int& counter, int /*index*/) { ++counter; });
    for (int key = 0, place = 0; key < limit_; ++key) {
      if (starts != nullptr) starts[key] = place;
      for (int part = 0; part < parts_; ++part) place += std::exchange(counters_of(part)[key], place);
    }
    for_each_item(count, key_at, [put](int& counter, int index) { put(counter++, index); });
  }

 private:
  int* counters_of(std::int64_t part) { return counters_.data() + part * limit_; }

  template <class Key, class Visit>
  void for_each_item(int count, Key key_at, Visit visit) {
    counters_.backend().split(parts_, parts_, [&](std::int64_t first, std::int64_t end) {
      for (auto part = static_cast<int>(first); part < end; ++part) {
        int* const counters = counters_of(part);
        const int stop = start_of_part(part + 1, parts_, count);
        for (int index = start_of_part(part, parts_, count); index < stop; ++index)
          visit(counters[key_at(index)], index);
      }
    });
  }

  int parts_;
  int limit_;
  buffer<int, cpu_backend> counters_;
};

/// Its call lists the indices of `count` keys by rising key.
template <class Backend>
class radix_sort;

/// The same for keys below a limit. It also gives the place in that order at which each key begins.
template <class Backend>
class bin_sort;

template <std::same_as<cpu_backend> Backend>
class radix_sort<Backend> {
 public:
  radix_sort(const Backend& backend, int most)
      : pass_(backend, most, 1 << digit_bits), pairs_(backend, 2 * std::int64_t{most}) {}

  /// Three passes, from the lowest digit up.
  void operator()(const std::uint32_t* keys, int count, int* order) {
    std::uint64_t* const first = pairs_.data();
    std::uint64_t* const second = first + count;
    constexpr std::uint32_t digit = (1 << digit_bits) - 1;
    pass_(
        count, [=](int k) { return keys[k] & digit; },
        [=](int place, int k) { first[place] = sort_key::joined(keys[k], k); }, nullptr);
    pass_(
        count, [=](int k) { return first[k] >> (32 + digit_bits) & digit; },
        [=](int place, int k) { second[place] = first[k]; }, nullptr);
    pass_(
        count, [=](int k) { return second[k] >> (32 + 2 * digit_bits); },
        [=](int place, int k) { order[place] = sort_key::index(second[k]); }, nullptr);
  }

 private:
  static constexpr int digit_bits = 11;

  counting_sort pass_;
  buffer<std::uint64_t, Backend> pairs_;
};

template <std::same_as<cpu_backend> Backend>
class bin_sort<Backend> {
 public:
  bin_sort(const Backend& backend, int most, int limit) : pass_(backend, most, limit) {}

  void operator()(const std::uint32_t* keys, int count, int* order, int* starts) {
    pass_(count, [=](int k) { return keys[k]; }, [=](int place, int k) { order[place] = k; }, starts);
  }

 private:
  counting_sort pass_;
};

}  // namespace saccade::detail
