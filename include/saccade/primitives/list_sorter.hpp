// Sorts lists by a key of each entry.
#pragma once

#include "saccade/core/detail/call.hpp"
#include "saccade/core/list.hpp"
#include "saccade/primitives/detail/cpu_sort.hpp"
#include "saccade/primitives/team_sort.hpp"

#ifdef __CUDACC__
#include "saccade/primitives/detail/cuda_sort.cuh"
#endif

namespace saccade {

namespace detail {

/// Gives the unsigned integer that orders as an entry's key does.
template <class T, class Key, class Space>
struct keyed_lists {
  list_view<const T, Space> lists;
  Key key_of;

  SACCADE_HOST_DEVICE std::uint32_t key(int list, int index) const {
    const auto value = detail::call(key_of, lists.data(list)[index]);
    using type = std::remove_const_t<decltype(value)>;
    static_assert(std::is_arithmetic_v<type> && sizeof(type) <= 4,
                  "saccade: a sort's key must be a float, or an integer of at most 32 bits");
    if constexpr (std::floating_point<type>) {
      return std::isnan(value) ? ~0U : static_cast<std::uint32_t>(ordered_bits(value + 0.0F)) ^ 1U << 31;
    } else {
      return static_cast<std::uint32_t>(value) ^ (std::is_signed_v<type> ? 1U << 31 : 0);
    }
  }
};

/// A team takes a list.
template <class T, class Key, class Space>
struct sort_short_lists {
  static constexpr int team_size = 1024;
  using scratch = team_keys<4096>;

  keyed_lists<T, Key, Space> source;
  list_view<T, Space> target;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int list, scratch& keys) const {
    const int size = source.lists.size(list);
    for (const int k : team.share(size)) keys[k] = sort_key::joined(source.key(list, k), k);
    keys.sort(team, size);
    for (const int k : team.share(min(size, target.capacity())))
      target.data(list)[k] = source.lists.data(list)[sort_key::index(keys[k])];
    if (team.leads()) target.found(list) = size;
  }
};

/// The places past the list's end get the last key, and a stable sort leaves them last.
template <class T, class Key, class Space>
struct write_keys {
  keyed_lists<T, Key, Space> source;
  std::uint32_t* keys;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const {
    keys[index] = index < source.lists.size() ? source.key(0, index) : ~0U;
  }
};

template <class T, class Space>
struct copy_in_order {
  list_view<const T, Space> source;
  const int* order;
  list_view<T, Space> target;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const {
    if (index == 0) target.found() = source.size();
    if (index < min(source.size(), target.capacity())) target.data()[index] = source.data()[order[index]];
  }
};

}  // namespace detail

/// Copies each list of a batch in the order of rising keys. Entries with equal keys keep their order.
template <backend Backend>
class list_sorter {
  using space = space_of<Backend>;

 public:
  /// For any number of lists of up to this capacity. Above 4,096 it takes 24 bytes an entry, and sorts one list after
  /// the other; a GPU's time then follows the capacity, and not the size.
  list_sorter(const Backend& backend, int capacity)
      : capacity_(capacity),
        keys_(backend, scratch_length(capacity)),
        order_(backend, keys_.size()),
        sort_(backend, scratch_length(capacity)) {}

  /// Enqueues the work. `key_of(entry)` returns a float or an integer of at most 32 bits, and NaN comes last. A
  /// `target` that is too short keeps the first entries and counts all. Throws if it is the source, if it has another
  /// number of lists, or if the source's capacity is too large.
  template <list_in<Backend> Source, class Key, class T = entry_of<Source>>
  void operator()(const Source& source, const Key& key_of, std::type_identity_t<checked<list_view<T, space>>> target) {
    const list_view<const T, space> lists = source.view();
    detail::require_other_lists(lists, target, max_batch);
    require_between("the source's capacity", lists.capacity(), 0, capacity_);
    const Backend& backend = keys_.backend();
    if (lists.capacity() <= longest_for_a_team) {
      return backend.for_each_team(
          lists.batch(), detail::sort_short_lists<T, Key, space>{.source = {lists, key_of}, .target = target});
    }
    for (int list = 0; list < lists.batch(); ++list) {
      const int count = std::same_as<space, host_space> ? lists.size(list) : lists.capacity();
      backend.for_each({count},
                       detail::write_keys<T, Key, space>{.source = {lists.lists(list), key_of}, .keys = keys_.data()});
      sort_(keys_.data(), count, order_.data());
      backend.for_each({max(min(count, target.capacity()), 1)},
                       detail::copy_in_order<T, space>{
                           .source = lists.lists(list), .order = order_.data(), .target = target.lists(list)});
    }
  }

 private:
  static constexpr int longest_for_a_team = 4096;

  static int scratch_length(int capacity) {
    require_between("the capacity", capacity, 0, 1 << 30);
    return capacity > longest_for_a_team ? capacity : 0;
  }

  int capacity_;
  buffer<std::uint32_t, Backend> keys_;
  buffer<int, Backend> order_;
  detail::radix_sort<Backend> sort_;
};

}  // namespace saccade
