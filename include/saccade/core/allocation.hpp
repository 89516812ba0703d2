// Memory that is given back to where it came from.
#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>

#include "saccade/core/errors.hpp"

namespace saccade::detail {

using allocation = std::shared_ptr<void>;

/// `before_release()` waits for whatever may still use the memory. Throws what the resource throws.
template <std::size_t Alignment>
allocation allocate_from(std::pmr::memory_resource& resource, std::size_t bytes, auto before_release) {
  if (bytes == 0) return {};
  allocation memory{resource.allocate(bytes, Alignment), [&resource, bytes, before_release](void* address) {
                      before_release();
                      resource.deallocate(address, bytes, Alignment);
                    }};
  if (reinterpret_cast<std::uintptr_t>(memory.get()) % Alignment != 0) {
    reject("an address from the memory resource", "misaligned", "a multiple of " + describe(Alignment));
  }
  return memory;
}

}  // namespace saccade::detail
