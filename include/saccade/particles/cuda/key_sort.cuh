// `key_sort` by CUB's radix sort, over only the bits that the keys use.
#pragma once

#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "saccade/particles/cpu/key_sort.hpp"
#include "saccade/particles/search.hpp"

namespace saccade::detail {

struct count_up {
  int* indices;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const { indices[index] = index; }
};

struct find_key_starts {
  const int* sorted;
  int count;
  int* starts;

  SACCADE_HOST_DEVICE void operator()(int key, int /*y*/, int /*z*/) const {
    starts[key] = count_at_most(sorted, count, key - 1);
  }
};

template <std::same_as<cuda_backend> Backend>
class key_sort<Backend> {
 public:
  key_sort(const Backend& backend, int most, int limit)
      : limit_(limit), indices_(backend, most), sorted_(backend, most), scratch_(backend, 0) {
    backend.for_each({most}, count_up{indices_.data()});
    // CUB picks its method by the number of keys, and the method for few needs the least.
    scratch_.reserve(static_cast<std::int64_t>(sort(nullptr, {nullptr, most}, nullptr)));
  }

  void operator()(span<const int, device_space> keys, int* order, span<int, device_space> starts) {
    sort(scratch_.data(), keys, order);
    sorted_.backend().for_each({limit_}, find_key_starts{sorted_.data(), static_cast<int>(keys.size()), starts.data()});
  }

 private:
  /// Without scratch, it returns how many bytes that needs.
  std::size_t sort(std::byte* scratch, span<const int, device_space> keys, int* order) {
    auto bytes = static_cast<std::size_t>(scratch_.size());
    const auto bits = static_cast<int>(std::bit_width(static_cast<unsigned>(limit_ - 1)));
    const device_scope scope{sorted_.backend().device()};
    cudaGetLastError();  // CUB would return an earlier error of this thread's as its own.
    check(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.data(), sorted_.data(), indices_.data(), order,
                                          static_cast<int>(keys.size()), 0, bits, sorted_.backend().launch_stream()),
          "sort particles");
    return bytes;
  }

  int limit_;
  buffer<int, Backend> indices_;
  buffer<int, Backend> sorted_;
  buffer<std::byte, Backend> scratch_;
};

}  // namespace saccade::detail
