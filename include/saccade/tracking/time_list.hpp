// The times of a stream's frames.
#pragma once

#include <vector>

#include "saccade/core/views.hpp"

namespace saccade {

/// The times of an update's frames: a number or a std::vector, or else a `parameter` or a buffer, which a replayed
/// graph reads anew. It refers to what it was made from.
template <class Space>
class time_list {
 public:
  time_list(double time) : only_(time) {}
  time_list(const std::vector<double>& times) : given_(&times), size_(std::ssize(times)) {}
  template <std::convertible_to<span<const double, Space>> Stored>
  time_list(const Stored& times)
      : stored_(span<const double, Space>{times}.data()), size_(span<const double, Space>{times}.size()) {}

  /// The same times, known to be right, so that a stream does not doubt one that follows a long gap.
  time_list as_certain() const {
    time_list certain = *this;
    certain.is_certain_ = true;
    return certain;
  }
  /// Those of a batch vouch for each other.
  bool is_certain() const { return is_certain_ || size_ > 1; }

  std::int64_t size() const { return size_; }
  /// Null if the times were given by value.
  const double* stored() const { return stored_; }
  /// Only for times given by value.
  double operator[](int index) const { return given_ != nullptr ? (*given_)[static_cast<std::size_t>(index)] : only_; }

 private:
  double only_ = 0;
  const std::vector<double>* given_ = nullptr;
  const double* stored_ = nullptr;
  std::int64_t size_ = 1;
  bool is_certain_ = false;
};

}  // namespace saccade
