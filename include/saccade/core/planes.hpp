// Arrays of structs, stored as structs of arrays.
#pragma once

#include <type_traits>
#include <utility>

#include "saccade/core/config.hpp"

namespace saccade {

/// Lets scratch memory keep each member of a struct in a plane of its own, which vector instructions need. Declare
/// `using planes = saccade::planes<&pixel::a, &pixel::b>;` in the struct, naming all its members in their order.
template <auto... Members>
struct planes {};

namespace detail {

/// `Count` elements, aligned for vector loads.
template <class T, int Count, class = void>
struct planar_array {
  alignas(16) alignas(T) T values[static_cast<unsigned>(Count)];

  SACCADE_HOST_DEVICE T load(int index) const { return values[index]; }
  SACCADE_HOST_DEVICE void store(int index, const T& value) { values[index] = value; }
};

template <class T, int Count, auto Member>
struct member_plane {
  planar_array<std::remove_cvref_t<decltype(std::declval<T>().*Member)>, Count> plane;
};

template <class T, int Count, class Planes>
struct member_planes;

template <class T, int Count, auto... Members>
struct member_planes<T, Count, planes<Members...>> : member_plane<T, Count, Members>... {
  SACCADE_HOST_DEVICE T load(int index) const {
    return {static_cast<const member_plane<T, Count, Members>&>(*this).plane.load(index)...};
  }
  SACCADE_HOST_DEVICE void store(int index, const T& value) {
    (static_cast<member_plane<T, Count, Members>&>(*this).plane.store(index, value.*Members), ...);
  }
};

template <class Pointer>
struct owner_of;

template <class Member, class Owner>
struct owner_of<Member Owner::*> {
  using type = Owner;
};

template <class T, class Planes>
inline constexpr bool names_own_members = false;

template <class T, auto... Members>
inline constexpr bool names_own_members<T, planes<Members...>> =
    std::conjunction_v<std::is_same<typename owner_of<decltype(Members)>::type, T>...>;

struct anything {
  template <class T>
  operator T() const;
};

template <class T, auto... Members>
constexpr bool names_all_in_order(planes<Members...> /*names*/) {
  const T value{};
#ifndef __clang__  // It does not compare addresses at compile time.
  const void* const places[] = {&(value.*Members)...};
  for (unsigned k = 1; k < sizeof...(Members); ++k) {
    if (places[k - 1] >= places[k]) return false;
  }
#endif
  return !requires { T{value.*Members..., anything{}}; };
}

template <class T>
struct checked_planes {
  using type = typename T::planes;
  static_assert(names_all_in_order<T>(type{}), "saccade: planes must name all of the struct's members, in their order");
};

/// A struct that inherits its `planes` may have members that they do not name, so it is kept whole.
template <class T>
concept has_planes = names_own_members<T, typename T::planes>;

template <class T, int Count>
struct planar_array<T, Count, std::enable_if_t<has_planes<T>>>
    : member_planes<T, Count, typename checked_planes<T>::type> {};

}  // namespace detail
}  // namespace saccade
