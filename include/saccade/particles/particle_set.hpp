// Particles that are written as structs, and stored as a structure of arrays.
#pragma once

#include "saccade/core/buffer.hpp"

namespace saccade {

/// The most particles in a set.
inline constexpr int max_particles = 1 << 28;

namespace detail {

inline int checked_particles(int count) {
  require_between("the number of particles", count, 0, max_particles);
  return count;
}

}  // namespace detail

/// Any plain struct of up to 32 four-byte words. To meet a grid it needs a member `position`.
template <class T>
concept particle = std::is_trivially_copyable_v<T> && sizeof(T) % 4 == 0 && sizeof(T) <= 128;

/// Each word of the struct lies in an array of its own, so access is coalesced, and members that are not used are not
/// read. `Particle` may be const.
template <particle Particle, class Space>
class particle_view {
 public:
  using value_type = std::remove_const_t<Particle>;
  using memory_space = Space;
  using word = std::conditional_t<std::is_const_v<Particle>, const float, float>;
  static constexpr int words = sizeof(Particle) / 4;

  particle_view() = default;
  /// Views arrays that someone else owns, in the order of the struct's members: `{{{x, y, vx, vy}}, count}`.
  particle_view(const array<word*, words>& planes, int size)
      : planes_(planes), size_(detail::checked_particles(size)) {}
  template <std::same_as<value_type> Writable>
    requires std::is_const_v<Particle>
  particle_view(const particle_view<Writable, Space>& other) : size_(other.size()) {
    for (int k = 0; k < words; ++k) planes_[k] = other.plane(k).data();
  }
  template <detail::misplaced<saccade::particle_view, Particle, Space> Other>
  particle_view(const Other& /*other*/) {
    static_assert(detail::wrong_memory<Other>::value);
  }

  SACCADE_HOST_DEVICE int size() const { return size_; }
  /// The array of the struct's word with this index.
  SACCADE_HOST_DEVICE span<word, Space> plane(int index) const { return {planes_[index], size_}; }
  particle_view view() const { return *this; }

  /// `count` particles, from `first`. Throws if there are not so many.
  particle_view part(int first, int count) const {
    require_between("the first particle", first, 0, size_);
    require_between("the number of particles", count, 0, size_ - first);
    particle_view some{planes_, count};
    for (word*& plane : some.planes_) plane += first;
    return some;
  }

  // The rest is unchecked, and only for code that runs where the memory is.

  SACCADE_HOST_DEVICE value_type load(int index) const {
    // Word by word, which a CPU's compiler sees through. It does not vectorise a cast of the whole.
    using all_words = array<float, words>;
    auto value = __builtin_bit_cast(value_type, all_words{});
    SACCADE_UNROLL
    for (int k = 0; k < words; ++k) {
      const float part = planes_[k][index];
      memcpy(reinterpret_cast<char*>(&value) + 4 * k, &part, 4);
    }
    return value;
  }
  SACCADE_HOST_DEVICE void store(int index, const value_type& value) const {
    SACCADE_UNROLL
    for (int k = 0; k < words; ++k) {
      float part = 0;
      memcpy(&part, reinterpret_cast<const char*>(&value) + 4 * k, 4);
      planes_[k][index] = part;
    }
  }

 private:
  array<word*, words> planes_{};
  int size_ = 0;
};

/// Owns particles, all bytes zero at first. It can be moved and swapped, but not copied.
template <particle Particle, backend Backend>
class particle_set {
 public:
  using memory_space = space_of<Backend>;

  particle_set(const Backend& backend, int size) : words_(backend, words * stride_for(size)), size_(size) {}

  int size() const { return size_; }
  particle_view<Particle, memory_space> view() { return view_over<memory_space>(words_.data()); }
  particle_view<const Particle, memory_space> view() const { return view_over<memory_space>(words_.data()); }
  operator particle_view<Particle, memory_space>() { return view(); }
  operator particle_view<const Particle, memory_space>() const { return view(); }

  /// Replaces the particles with as many from the host, and waits.
  void upload(const std::vector<Particle>& particles) {
    require_equal("the number of particles", std::ssize(particles), size_);
    std::vector<float> staged(static_cast<std::size_t>(words_.size()));
    const auto on_host = view_over<host_space>(staged.data());
    for (int index = 0; index < size_; ++index) on_host.store(index, particles[static_cast<std::size_t>(index)]);
    words_.backend().copy({staged.data(), words_.data(), staged.size() * sizeof(float)});
    words_.backend().synchronize();
  }

  /// Waits for the backend, and returns the particles.
  std::vector<Particle> to_host() const {
    std::vector<float> staged = words_.to_host();
    const auto on_host = view_over<host_space>(staged.data());
    std::vector<Particle> particles;
    particles.reserve(static_cast<std::size_t>(size_));
    for (int index = 0; index < size_; ++index) particles.push_back(on_host.load(index));
    return particles;
  }

 private:
  static constexpr int words = particle_view<Particle, memory_space>::words;

  /// An odd number of cache lines, so that the arrays of a large set do not compete for the same places in a cache.
  static std::int64_t stride_for(int size) {
    return std::int64_t{32} * (divide_up(detail::checked_particles(size), 32) | 1);
  }

  template <class Space, class Word>
  auto view_over(Word* first) const {
    array<Word*, words> planes;
    for (int k = 0; k < words; ++k) planes[k] = first + k * stride_for(size_);
    return particle_view<std::conditional_t<std::is_const_v<Word>, const Particle, Particle>, Space>{planes, size_};
  }

  buffer<float, Backend> words_;
  int size_;
};

template <particle Particle, backend Backend>
particle_set<Particle, Backend> make_particles(const Backend& backend, int size) {
  return {backend, size};
}

}  // namespace saccade
