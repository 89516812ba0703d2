// A backend whose memory is counted, and may be made to run out.
#pragma once

#include <map>
#include <new>

#include "saccade/core.hpp"

namespace examples {

template <saccade::backend Backend>
class metered_memory : public std::pmr::memory_resource {
 public:
  std::int64_t allowance = -1;  ///< So many more requests succeed. Negative means all.
  std::int64_t requests = 0;
  std::size_t bytes = 0;  ///< In use now.
  std::size_t peak_bytes = 0;

  explicit metered_memory(const Backend& source) : source_(source) {}

  /// Like the source, but with this memory.
  Backend backend() {
    if constexpr (std::same_as<Backend, saccade::cpu_backend>) {
      return {source_.threads, source_.instructions, this};
    } else {
      return Backend{{.device = source_.device(), .memory = this}};
    }
  }

 private:
  void* do_allocate(std::size_t size, std::size_t /*alignment*/) override {
    if (allowance == 0) throw std::bad_alloc{};
    const std::shared_ptr<void> block = source_.allocate(size);
    blocks_[block.get()] = block;
    --allowance;
    ++requests;
    bytes += size;
    peak_bytes = std::max(peak_bytes, bytes);
    return block.get();
  }
  void do_deallocate(void* address, std::size_t size, std::size_t /*alignment*/) override {
    blocks_.erase(address);
    bytes -= size;
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  Backend source_;
  std::map<void*, std::shared_ptr<void>> blocks_;
};

}  // namespace examples
