// A stable counting sort. Each thread counts and then places a range of the keys.
#pragma once

#include <algorithm>

#include "saccade/core/buffer.hpp"

namespace saccade::detail {

/// Is built for at most `most` keys below `limit`. Its call lists the keys' indices by rising key, and gives the place
/// in that order at which each key begins.
template <class Backend>
class key_sort;

template <>
class key_sort<cpu_backend> {
 public:
  // A thread with fewer keys than counters would not pay.
  key_sort(const cpu_backend& backend, int most, int limit)
      : parts_(clamp(most / max(limit, 4096), 1, backend.thread_count())),
        limit_(limit),
        counters_(backend, std::int64_t{parts_} * limit) {}

  void operator()(span<const int, host_space> keys, int* order, span<int, host_space> starts) {
    std::fill_n(counters_.data(), counters_.size(), 0);
    for_each_key(keys, [](int& counter, int /*index*/) { ++counter; });
    for (int key = 0, place = 0; key < limit_; ++key) {
      starts[key] = place;
      for (int part = 0; part < parts_; ++part) place += std::exchange(counters_of(part)[key], place);
    }
    for_each_key(keys, [order](int& counter, int index) { order[counter++] = index; });
  }

 private:
  int* counters_of(std::int64_t part) { return counters_.data() + part * limit_; }

  template <class Visit>
  void for_each_key(span<const int, host_space> keys, Visit visit) {
    counters_.backend().split(parts_, parts_, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t part = first; part < end; ++part) {
        int* const counters = counters_of(part);
        const auto stop = static_cast<int>(keys.size() * (part + 1) / parts_);
        for (auto index = static_cast<int>(keys.size() * part / parts_); index < stop; ++index) {
          visit(counters[keys[index]], index);
        }
      }
    });
  }

  int parts_;
  int limit_;
  buffer<int, cpu_backend> counters_;
};

}  // namespace saccade::detail
