// Owned, one-dimensional memory.
#pragma once

#include <utility>
#include <vector>

#include "saccade/core/backends.hpp"

namespace saccade {

/// Elements in a backend's memory, all bytes zero at first. It can be moved, but not copied.
template <class T, backend Backend>
class buffer {
  static_assert(std::is_trivially_copyable_v<T>, "saccade: a backend's memory holds trivially copyable types only");

 public:
  using memory_space = space_of<Backend>;

  buffer(const Backend& backend, std::int64_t size) : buffer(backend, size, backend.allocate(bytes_for(size))) {}
  /// Takes over `memory`, which holds `size` elements.
  buffer(Backend backend, std::int64_t size, detail::allocation memory)
      : backend_(std::move(backend)), memory_(std::move(memory)), size_(size) {}

  buffer(buffer&&) noexcept = default;
  buffer& operator=(buffer&&) noexcept = default;

  const Backend& backend() const { return backend_; }
  std::int64_t size() const { return memory_ ? size_ : 0; }
  T* data() { return static_cast<T*>(memory_.get()); }
  const T* data() const { return static_cast<const T*>(memory_.get()); }
  span<T, memory_space> view() { return {data(), size()}; }
  span<const T, memory_space> view() const { return {data(), size()}; }
  operator span<T, memory_space>() { return view(); }
  operator span<const T, memory_space>() const { return view(); }

  /// Waits for the backend, and returns `count` elements from `first`.
  std::vector<T> to_host(std::int64_t first, std::int64_t count) const {
    require_between("the first element", first, 0, size());
    require_between("the number of elements", count, 0, size() - first);
    std::vector<T> elements(static_cast<std::size_t>(count));
    backend_.copy({data() + first, elements.data(), bytes_for(count)});
    backend_.synchronize();
    return elements;
  }
  std::vector<T> to_host() const { return to_host(0, size()); }

  /// Grows to at least `size` elements, keeping the present ones. If it grows, it waits and views become invalid.
  void reserve(std::int64_t wanted) {
    if (wanted <= size()) return;
    buffer larger{backend_, wanted};
    backend_.copy({data(), larger.data(), bytes_for(size())});
    backend_.synchronize();
    *this = std::move(larger);
  }

  static std::size_t bytes_for(std::int64_t size) {
    require_between("the size of a buffer", size, 0, (std::int64_t{1} << 48) / detail::bytes_of<T>);
    return static_cast<std::size_t>(size) * sizeof(T);
  }

 private:
  Backend backend_;
  detail::allocation memory_;
  std::int64_t size_;
};

template <class T, backend Backend>
buffer<T, Backend> make_buffer(const Backend& backend, std::int64_t size) {
  return {backend, size};
}

/// Host memory that `backend` copies to and from without waiting. The buffer itself is the CPU's: synchronize `backend`
/// before reading what a copy put there, and make a new one where `reserve` would give ordinary memory.
template <class T, backend Backend>
buffer<T, cpu_backend> make_pinned_buffer(const Backend& backend, std::int64_t size) {
  return {cpu_backend{}, size, backend.allocate_pinned(buffer<T, Backend>::bytes_for(size))};
}

/// Copies a std::vector or another contiguous range in host memory to a new buffer, and waits for the copy.
template <backend Backend, class Range>
  requires(!viewable<Range> && requires(const Range& range) { std::ssize(range); } &&
           std::is_pointer_v<decltype(std::data(std::declval<const Range&>()))>)
auto upload(const Backend& backend, const Range& elements) {
  auto result = make_buffer<std::remove_cvref_t<decltype(*std::data(elements))>>(backend, std::ssize(elements));
  backend.copy({std::data(elements), result.data(), result.bytes_for(result.size())});
  backend.synchronize();
  return result;
}

}  // namespace saccade
