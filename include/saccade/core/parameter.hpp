// Single values in a backend's memory: results that come out, and parameters that go in.
#pragma once

#include "saccade/core/buffer.hpp"

namespace saccade {
namespace detail {

template <class T>
struct store_value {
  T* target;
  T value;
  SACCADE_HOST_DEVICE void operator()(int /*x*/, int /*y*/, int /*z*/) const { *target = value; }
};

}  // namespace detail

/// For an argument that changes from frame to frame. Throws during a capture, which would freeze its value.
void require_not_capturing(const auto& backend, const char* name) {
  if (!backend.capturing()) return;
  reject(name, "passed by value during a capture, which would freeze it",
         "a saccade::parameter that is set between replays");
}

/// One value that an algorithm writes. It holds `T{}` at first.
template <class T, backend Backend>
class result : public buffer<T, Backend> {
 public:
  explicit result(const Backend& backend, const T& initial = {}) : buffer<T, Backend>(backend, 1) {
    backend.copy({&initial, this->data(), sizeof(T)});
    backend.synchronize();
  }

  /// Waits for the backend, and returns the value.
  T to_host() const { return buffer<T, Backend>::to_host().front(); }
};

template <class T, backend Backend>
result<T, Backend> make_result(const Backend& backend) {
  return result<T, Backend>{backend};
}

/// A value that changes from frame to frame, and that a replayed graph reads anew: `parameter time{gpu, 0.0}`.
template <class T, backend Backend>
class parameter : public result<T, Backend> {
 public:
  parameter(const Backend& backend, const T& initial) : result<T, Backend>(backend, initial) {}

  /// Enqueues the change, so work enqueued earlier still sees the old value. Throws during a capture.
  void set(const T& value) {
    require_not_capturing(this->backend(), "a parameter's new value");
    this->backend().for_each({}, detail::store_value<T>{.target = this->data(), .value = value});
  }
};

/// An argument that is given by value, or as a `parameter`, a `result` or a span of one element.
template <class T, class Space>
class per_frame {
 public:
  per_frame(const T& value) : value_(value) {}
  template <std::convertible_to<span<const T, Space>> Stored>
  per_frame(const Stored& stored) {
    const span<const T, Space> view = stored;
    require_equal("the number of values", view.size(), 1);
    stored_ = view.data();
  }

  /// Throws if a graph would freeze the value.
  void require_live(const auto& backend, const char* name) const {
    if (stored_ == nullptr) require_not_capturing(backend, name);
  }

  /// The value if it was given by value, and otherwise null.
  const T* known() const { return stored_ == nullptr ? &value_ : nullptr; }

  /// Only for code that runs on the backend.
  SACCADE_HOST_DEVICE T operator*() const { return stored_ != nullptr ? *stored_ : value_; }

 private:
  T value_{};
  const T* stored_ = nullptr;
};

/// The one element that `target` must have.
template <class T, class Space>
T* only_element(span<T, Space> target) {
  require_equal("the number of results", target.size(), 1);
  return target.data();
}

}  // namespace saccade
