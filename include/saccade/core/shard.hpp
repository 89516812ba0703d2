// One of several parts of a job that outgrows a device.
#pragma once

#include <cstdint>
#include <vector>

#include "saccade/core/errors.hpp"

namespace saccade {

/// The part with this index, of so many. Parts are runs of neighbours, and differ in size by at most one.
struct shard {
  int index = 0;
  int count = 1;

  void validate() const {
    require_at_least("the number of shards", count, 1);
    require_between("the shard's index", index, 0, count - 1);
  }

  /// Where this part of `total` items begins. Throws if the shard is invalid, as the next two do.
  int first(std::size_t total) const { return boundary(total, 0); }
  int size(std::size_t total) const { return boundary(total, 1) - first(total); }

  /// A copy of this part of the items. It is empty for some shards if there are more of those than items.
  template <class T>
  std::vector<T> of(const std::vector<T>& items) const {
    return {items.begin() + first(items.size()), items.begin() + boundary(items.size(), 1)};
  }

 private:
  int boundary(std::size_t total, int side) const {
    validate();
    require_between("the number of items to share", total, 0, INT32_MAX);
    return static_cast<int>(static_cast<std::int64_t>(total) * (index + side) / count);
  }
};

}  // namespace saccade
