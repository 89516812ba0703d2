// Copies within and between kinds of memory, and filling it.
#pragma once

#include "saccade/core/backend.hpp"

namespace saccade {
namespace detail {

template <class T, class U, class From, class To>
void copy_view(const auto& backend, span<T, From> source, span<U, To> target) {
  require_equal("the target's size", target.size(), source.size());
  backend.copy({source.data(), target.data(), static_cast<std::size_t>(source.size()) * sizeof(T)});
}

/// Makes as few transfers as the layouts allow: each is a node of a graph, and costs microseconds.
template <class T, class U, class From, class To>
void copy_view(const auto& backend, image_view<T, From> source, image_view<U, To> target) {
  require_same_size("the target", target, source);
  if constexpr (std::same_as<From, To>) require_apart(source, target);
  if (source.empty()) return;
  const auto evenly_spaced = [](const auto& view) { return view.image_pitch() == view.pitch() * view.height(); };
  const int together = evenly_spaced(source) && evenly_spaced(target) ? source.batch() : 1;
  for (int image = 0; image < source.batch(); image += together) {
    transfer job{source.row(0, image),
                 target.row(0, image),
                 static_cast<std::size_t>(source.width()) * sizeof(T),
                 static_cast<std::size_t>(source.height()) * static_cast<std::size_t>(together),
                 static_cast<std::size_t>(source.pitch()),
                 static_cast<std::size_t>(target.pitch())};
    if (job.source_pitch == job.row_bytes && job.target_pitch == job.row_bytes) {
      job.row_bytes *= job.rows;
      job.rows = 1;
    }
    backend.copy(job);
  }
}

template <class View>
struct fill_view {
  static constexpr bool vectorised = true;

  View target;
  typename View::value_type value;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int image) const {
    if constexpr (requires { target.extent(); }) {
      target(x, y, image) = value;
    } else {
      target[x] = value;
    }
  }
};

template <class T, class Backend>
concept reachable_by = std::same_as<space_of<view_of<T>>, host_space> || in_memory_of<T, Backend>;

}  // namespace detail

/// Enqueues a copy between images, buffers or results of one type and size. Host memory must stay as it is until the
/// copy has run. Pin it: with ordinary host memory, CUDA waits for the copy.
template <backend Backend, detail::reachable_by<Backend> Source, detail::reachable_by<Backend> Target>
void copy(const Backend& backend, const Source& source, Target&& target) {
  static_assert(std::same_as<typename view_of<Source>::value_type, typename view_of<Target>::value_type>,
                "saccade: copy does not convert between element types");
  detail::copy_view(backend, source.view(), target.view());
}

/// Enqueues setting every element of an image, a result, or a buffer of fewer than 2³¹.
template <backend Backend, in_memory_of<Backend> Target>
void fill(const Backend& backend, Target&& target, const typename view_of<Target>::value_type& value) {
  const auto view = target.view();
  const detail::fill_view<view_of<Target>> task{.target = view, .value = value};
  if constexpr (requires { view.extent(); }) {
    backend.for_each({view.width(), view.height(), view.batch()}, task);
  } else {
    require_between("the number of elements to fill", view.size(), 0, max_pixels);
    backend.for_each({static_cast<int>(view.size())}, task);
  }
}

}  // namespace saccade
