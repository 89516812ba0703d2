// Groups items by a small integer, such as the cell that they lie in.
#pragma once

#include "saccade/core/detail/call.hpp"
#include "saccade/primitives/detail/cpu_sort.hpp"

#ifdef __CUDACC__
#include "saccade/primitives/detail/cuda_sort.cuh"
#endif

namespace saccade {

namespace detail {

template <class Bin>
struct find_bins {
  Bin bin_of;
  std::uint32_t bins;
  std::uint32_t* keys;

  SACCADE_HOST_DEVICE void operator()(int index, int /*y*/, int /*z*/) const {
    keys[index] = min(static_cast<std::uint32_t>(detail::call(bin_of, index)), bins);
  }
};

}  // namespace detail

/// Lists the indices of items bin by bin. The items of a bin keep their order, and those in no bin come last.
template <backend Backend>
class bin_sorter {
 public:
  /// For up to `most` items. Takes 8 bytes for each on the CPU, and about 24 on the GPU.
  bin_sorter(const Backend& backend, int most, int bins)
      : keys_(backend, within("the number of items", most, 0)),
        order_(backend, most),
        starts_(backend, within("the number of bins", bins, 1) + 1),
        sort_(backend, most, bins + 1) {}

  /// Enqueues the sort of the indices below `count`. `bin_of(index)` returns an int, and any that is not from 0 to
  /// bins - 1 means no bin. Throws if there are too many items.
  template <class Bin>
  void operator()(int count, const Bin& bin_of) {
    require_between("the number of items", std::int64_t{count}, 0, keys_.size());
    keys_.backend().for_each(
        {count}, detail::find_bins<Bin>{
                     .bin_of = bin_of, .bins = static_cast<std::uint32_t>(starts_.size() - 1), .keys = keys_.data()});
    sort_(keys_.data(), count, order_.data(), starts_.data());
  }

  /// After a sort, it begins with the items' indices.
  const buffer<int, Backend>& order() const { return order_; }

  /// A bin's items are those of the order from starts[bin] up to starts[bin + 1].
  const buffer<int, Backend>& starts() const { return starts_; }

 private:
  static int within(const char* name, int count, int least) {
    require_between(name, count, least, 1 << 30);
    return count;
  }

  buffer<std::uint32_t, Backend> keys_;
  buffer<int, Backend> order_;
  buffer<int, Backend> starts_;
  detail::bin_sort<Backend> sort_;
};

}  // namespace saccade
