// Results whose number only the backend knows.
#pragma once

#include <vector>

#include "saccade/core/atomics.hpp"
#include "saccade/core/buffer.hpp"
#include "saccade/core/copy.hpp"

namespace saccade {

/// A batch of bounded lists. A full list keeps its first entries, and still counts all that were found.
template <class T, class Space>
class list_view {
 public:
  using value_type = std::remove_const_t<T>;
  using memory_space = Space;
  using count_type = std::conditional_t<std::is_const_v<T>, const int, int>;

  list_view() = default;
  /// `entries` holds `capacity` elements for each list, and `counts` one.
  SACCADE_HOST_DEVICE constexpr list_view(T* entries, count_type* counts, int capacity, int batch = 1)
      : entries_(entries), counts_(counts), capacity_(capacity), batch_(batch) {}
  template <std::same_as<value_type> Writable>
    requires std::is_const_v<T>
  SACCADE_HOST_DEVICE constexpr list_view(const list_view<Writable, Space>& other)
      : list_view(other.data(), other.counts(), other.capacity(), other.batch()) {}
  template <detail::misplaced<saccade::list_view, T, Space> Other>
  list_view(const Other& /*other*/) {
    static_assert(detail::wrong_memory<Other>::value);
  }

  SACCADE_HOST_DEVICE constexpr int capacity() const { return capacity_; }
  SACCADE_HOST_DEVICE constexpr int batch() const { return batch_; }
  SACCADE_HOST_DEVICE constexpr T* data(int list = 0) const { return entries_ + std::int64_t{list} * capacity_; }
  SACCADE_HOST_DEVICE constexpr count_type* counts() const { return counts_; }
  constexpr list_view view() const { return *this; }

  /// `count` lists of the batch, from `first`. Throws if there are not so many.
  list_view lists(int first, int count = 1) const {
    require_between("the first list", first, 0, batch_);
    require_between("the number of lists", count, 0, batch_ - first);
    return {data(first), counts_ + first, capacity_, count};
  }

  // The rest is only for code that runs where the memory is.

  /// How many were found, which may exceed the capacity.
  SACCADE_HOST_DEVICE count_type& found(int list = 0) const { return counts_[list]; }
  /// How many are stored.
  SACCADE_HOST_DEVICE int size(int list = 0) const { return min(found(list), capacity_); }
  SACCADE_HOST_DEVICE span<T, Space> entries(int list = 0) const { return {data(list), size(list)}; }

  /// Adds an entry from any thread. The order then differs from run to run, and so does what a full list keeps. The
  /// list must have been emptied before, as `clear` does.
  SACCADE_HOST_DEVICE void append(const value_type& entry, int list = 0) const
    requires(!std::is_const_v<T>)
  {
    if (const int slot = atomic_add(found(list), 1); slot < capacity_) data(list)[slot] = entry;
  }

 private:
  T* entries_ = nullptr;
  count_type* counts_ = nullptr;
  int capacity_ = 0;
  int batch_ = 0;
};

/// A list or a view of one that `Backend` can read. Anything else is an error that says so.
template <class List, class Backend>
concept list_in = in_memory_of<List, Backend> && (detail::is_list<view_of<List>> || detail::not_a_list<List>::value);

/// The type of its entries.
template <class List>
using entry_of = typename view_of<const List>::value_type;

namespace detail {

/// For an algorithm that reads one batch of lists, of which it takes at most `most`, while it fills another.
void require_other_lists(const auto& source, const auto& target, int most) {
  require_between("the number of lists", source.batch(), 0, most);
  require_equal("the number of the target's lists", target.batch(), source.batch());
  const bool overlap =
      source.counts() < target.counts() + target.batch() && target.counts() < source.counts() + source.batch();
  if (overlap) reject("the target", "the source", "another list");
}

}  // namespace detail

/// A list's entries in host memory.
template <class T>
struct host_list : std::vector<T> {
  int found = 0;  ///< How many were found, including those that did not fit.

  bool overflowed() const { return static_cast<std::size_t>(found) > this->size(); }
};

/// Owns a batch of bounded lists, empty at first.
template <class T, backend Backend>
class list {
 public:
  using memory_space = space_of<Backend>;

  list(const Backend& backend, int capacity, int batch = 1)
      : entries_(backend, entries_in(capacity, batch)), counts_(backend, batch), capacity_(capacity) {}

  int capacity() const { return capacity_; }
  int batch() const { return static_cast<int>(counts_.size()); }
  list_view<T, memory_space> view() { return {entries_.data(), counts_.data(), capacity_, batch()}; }
  list_view<const T, memory_space> view() const { return {entries_.data(), counts_.data(), capacity_, batch()}; }
  operator list_view<T, memory_space>() { return view(); }
  operator list_view<const T, memory_space>() const { return view(); }

  /// Waits for the backend, and returns one list of the batch.
  host_list<T> to_host(int index = 0) const {
    require_between("the list's index", index, 0, batch() - 1);
    const int found = counts_.to_host(index, 1).front();
    return {entries_.to_host(std::int64_t{index} * capacity_, min(found, capacity_)), found};
  }

  /// Replaces one list of the batch with entries from the host, and waits. Throws if they do not fit.
  void upload(const std::vector<T>& entries, int index = 0) {
    require_between("the list's index", index, 0, batch() - 1);
    require_between("the number of entries", entries.size(), 0, static_cast<std::size_t>(capacity_));
    const auto count = static_cast<int>(entries.size());
    const Backend& backend = entries_.backend();
    backend.copy({entries.data(), view().data(index), entries.size() * sizeof(T)});
    backend.copy({&count, counts_.data() + index, sizeof count});
    backend.synchronize();
  }

 private:
  static std::int64_t entries_in(int capacity, int batch) {
    require_between("the list's capacity", capacity, 0, 1 << 30);
    require_between("the batch size", batch, 0, max_batch);
    return std::int64_t{capacity} * batch;
  }

  buffer<T, Backend> entries_;
  buffer<int, Backend> counts_;
  int capacity_;
};

/// Enqueues emptying each list of a batch.
template <backend Backend, list_in<Backend> Lists>
void clear(const Backend& backend, Lists&& lists) {
  saccade::fill(backend, span<int, space_of<Backend>>{lists.view().counts(), lists.batch()}, 0);
}

template <class T, backend Backend>
list<T, Backend> make_list(const Backend& backend, int capacity, int batch = 1) {
  return {backend, capacity, batch};
}

}  // namespace saccade
