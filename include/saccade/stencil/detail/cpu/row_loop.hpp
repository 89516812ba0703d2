// The loop that runs one stage along one row. It alone is compiled for each instruction set, and since its type names
// nothing of the chain around the stage, chains that have a stage in common share its code.
#pragma once

#include "saccade/core/detail/cpu/vectorise.hpp"
#include "saccade/core/vector.hpp"
#include "saccade/stencil/chain_traits.hpp"

namespace saccade::detail::cpu {

inline constexpr int max_strip_width = 1024;
inline constexpr int row_margin = 64;
static_assert(max_chain_radius <= row_margin);

template <class T>
using row_buffer = planar_array<T, max_strip_width + 2 * row_margin>;

/// A pass's input: rows of a ring, which begin at column `origin`.
template <class T, int Radius>
struct buffered_rows {
  array<const row_buffer<T>*, 2 * Radius + 1> rows;
  int origin;

  struct window : window_place {
    const buffered_rows& input;
    SACCADE_HOST_DEVICE T operator()(int dx, int dy) const {
      return input.rows[Radius + dy]->load(x() - input.origin + dx);
    }
  };
  window at(window_place place) const { return {place, *this}; }
};

/// The first pass's input.
template <class Pixel>
struct source_row {
  const Pixel* pixels;
  int origin;
  point_window<Pixel> at(window_place place) const { return {place, load_pixel(pixels[place.x() - origin])}; }
};

template <class T>
struct buffer_sink {
  row_buffer<T>* row;
  int origin;
  void operator()(int x, const T& value) const { row->store(x - origin, value); }
};

template <class T>
struct pixel_sink {
  T* pixels;
  int origin;
  void operator()(int x, const T& value) const { store_pixel(pixels[x - origin], value); }
};

/// Calls output(x, result) for x from `first` to `end - 1`.
template <class Stage, class Rows, class Sink>
struct row_loop {
  const Stage* stage;
  Rows input;
  Sink output;
  int first;
  int end;
  int y;
  int image;

  void operator()() const {
    // Copies, which stores to pixels cannot alias.
    const row_loop self = *this;
    const Stage own_stage = *stage;
    const auto compute = [&](int x) { self.output(x, own_stage(self.input.at({x, self.y, self.image}))); };
    constexpr int block = row_margin;
    if (self.end - self.first < block) {
      for (int x = self.first; x < self.end; ++x) {
        asm volatile("");  // Not worth the time that vectorising takes to compile.
        compute(x);
      }
      return;
    }
    // Whole blocks leave no scalar tail. They are aligned, but for the first and the last, which overlap the others.
    for (int next = self.first / block * block; next < self.end; next += block) {
      const int start = clamp(next, self.first, self.end - block);
      SACCADE_INDEPENDENT_ITERATIONS
      for (int offset = 0; offset < block; ++offset) compute(start + offset);
    }
  }
};

}  // namespace saccade::detail::cpu
