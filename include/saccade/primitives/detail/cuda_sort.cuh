// Stable sorts of indices by integer keys on the GPU: CUB's radix sort, over only the bits that the keys use.
#pragma once

#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "saccade/primitives/detail/cpu_sort.hpp"
#include "saccade/primitives/search.hpp"

namespace saccade::detail {

struct count_up {
  int* indices;
  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const { indices[index] = index; }
};

struct find_key_starts {
  const std::uint32_t* sorted;
  int count;
  int* starts;
  SACCADE_HOST_DEVICE void operator()(int key, int /*y*/, int /*z*/) const {
    starts[key] = key > 0 ? count_at_most(sorted, count, static_cast<std::uint32_t>(key - 1)) : 0;
  }
};

template <std::same_as<cuda_backend> Backend>
class radix_sort<Backend> {
 public:
  radix_sort(const Backend& backend, int most, int bits = 32)
      : bits_(bits), indices_(backend, most), sorted_(backend, most), scratch_(backend, 0) {
    backend.for_each({most}, count_up{indices_.data()});
    // CUB picks its method by the number of keys, and the method for few needs the least.
    scratch_.reserve(static_cast<std::int64_t>(sort(nullptr, nullptr, most, nullptr)));
  }

  void operator()(const std::uint32_t* keys, int count, int* order) { sort(scratch_.data(), keys, count, order); }

  const buffer<std::uint32_t, Backend>& sorted() const { return sorted_; }

 private:
  /// Without scratch, it returns how many bytes that needs.
  std::size_t sort(std::byte* scratch, const std::uint32_t* keys, int count, int* order) {
    auto bytes = static_cast<std::size_t>(scratch_.size());
    const device_scope scope{sorted_.backend().device()};
    cudaGetLastError();  // CUB would return an earlier error of this thread's as its own.
    check(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted_.data(), indices_.data(), order, count, 0, bits_,
                                          sorted_.backend().launch_stream()),
          "sort");
    return bytes;
  }

  int bits_;
  buffer<int, Backend> indices_;
  buffer<std::uint32_t, Backend> sorted_;
  buffer<std::byte, Backend> scratch_;
};

template <std::same_as<cuda_backend> Backend>
class bin_sort<Backend> {
 public:
  bin_sort(const Backend& backend, int most, int limit)
      : limit_(limit), sort_(backend, most, static_cast<int>(std::bit_width(static_cast<unsigned>(limit - 1)))) {}

  // NOLINTNEXTLINE(readability-non-const-parameter): the task writes the starts
  void operator()(const std::uint32_t* keys, int count, int* order, int* starts) {
    sort_(keys, count, order);
    sort_.sorted().backend().for_each(
        {limit_}, find_key_starts{.sorted = sort_.sorted().data(), .count = count, .starts = starts});
  }

 private:
  int limit_;
  radix_sort<Backend> sort_;
};

}  // namespace saccade::detail
