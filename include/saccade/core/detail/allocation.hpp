// Memory that is given back to where it came from.
#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>

#include "saccade/core/errors.hpp"

namespace saccade::detail {

using allocation = std::shared_ptr<void>;

/// `release(give_back)` waits for whatever may still use the memory, and calls its argument. Throws what the resource
/// throws.
template <std::size_t Alignment>
allocation allocate_from(std::pmr::memory_resource& resource, std::size_t bytes, auto release) {
  if (bytes == 0) return {};
  const auto take = [&](std::size_t size) {
    return allocation{resource.allocate(size, Alignment), [&resource, size, release](void* address) {
                        release([&] { resource.deallocate(address, size, Alignment); });
                      }};
  };
  const auto shortfall = [](const allocation& block) {
    return -reinterpret_cast<std::uintptr_t>(block.get()) % Alignment;
  };
  if (allocation exact = take(bytes); shortfall(exact) == 0) return exact;
  const allocation wider = take(bytes + Alignment);  // Many pools ignore the alignment.
  return {wider, static_cast<char*>(wider.get()) + shortfall(wider)};
}

}  // namespace saccade::detail
