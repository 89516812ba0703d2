// How work that only enqueues tells its caller that it has had to drop something.
#pragma once

#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "saccade/core/backend.hpp"

namespace saccade {

/// A flight, a track or a candidate found no room, and was dropped. The message says which, and what makes room. It is
/// thrown once, by the next call that waits for the backend; on the CPU that is the call itself. Everything stays
/// usable.
class capacity_error : public std::runtime_error {
 public:
  explicit capacity_error(const std::string& what) : std::runtime_error("saccade: " + what) {}
};

namespace detail {

/// A word of pinned memory that a task sets to 1, and what that means.
struct overflow_flag {
  allocation word;
  std::string message;

  void report() const {
    auto* const raised = static_cast<int*>(word.get());
    if (__atomic_load_n(raised, __ATOMIC_RELAXED) != 0 && __atomic_exchange_n(raised, 0, __ATOMIC_RELAXED) != 0) {
      throw capacity_error(message);
    }
  }
};

/// The flags that a backend looks at after it has waited.
class overflow_watch {
 public:
  void add(const std::shared_ptr<const overflow_flag>& flag) {
    const std::scoped_lock lock{mutex_};
    std::erase_if(flags_, [](const auto& other) { return other.expired(); });
    flags_.push_back(flag);
  }

  void report() {
    const std::scoped_lock lock{mutex_};
    for (const auto& watched : flags_) {
      if (const auto flag = watched.lock()) flag->report();
    }
  }

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<const overflow_flag>> flags_;
};

}  // namespace detail

/// Lets an algorithm's tasks raise a `capacity_error` with this message. A task that drops something writes 1 to the
/// `word()`, and the algorithm calls `check()` once it has enqueued its tasks.
template <class Backend>
class overflow_alarm {
  static constexpr bool on_host = std::same_as<space_of<Backend>, host_space>;

 public:
  overflow_alarm(const Backend& backend, std::string message)
      : flag_(std::make_shared<detail::overflow_flag>(
            detail::overflow_flag{backend.allocate_pinned(sizeof(int)), std::move(message)})),
        word_(backend.address_of_pinned(static_cast<int*>(flag_->word.get()))) {
    if constexpr (!on_host) backend.overflows().add(flag_);
  }

  int* word() const { return word_; }
  void check() const {
    if constexpr (on_host) flag_->report();
  }

 private:
  std::shared_ptr<const detail::overflow_flag> flag_;
  int* word_;
};

}  // namespace saccade
