// Hysteresis on the CPU: a flood, 64 pixels at a time. Each thread floods a band of rows, first in vectorised sweeps
// that reach nearly everything and then word by word. What crosses from band to band is followed last.
#pragma once

#include "saccade/core/bit_mask.hpp"
#include "saccade/core/detail/bit_runs.hpp"
#include "saccade/core/detail/cpu/bits.hpp"
#include "saccade/edges/detail/hysteresis/contour_follower.hpp"

namespace saccade::detail::cpu {

/// A flood within rows `top` to `bottom - 1` of one image.
struct flood {
  image_view<const std::uint64_t, host_space> candidates;
  image_view<std::uint64_t, host_space> reached;
  image_view<bool, host_space> is_waiting;  ///< For each word, whether it is on the stack. False between floods.
  pixel_index* stack;                       ///< Has room for every word of these rows.
  int top;
  int bottom;
  int waiting = 0;

  /// Starts from the strong pixels, and goes down and up again. It does not pass from word to word within a row.
  void sweep(const image_view<const std::uint64_t, host_space>& strong) const {
    const int columns = candidates.width();
    const auto spread = [&](int y, const std::uint64_t* seeds, const std::uint64_t* neighbours) {
      const std::uint64_t* const allowed = candidates.row(y);
      std::uint64_t* const row = reached.row(y);
      SACCADE_INDEPENDENT_ITERATIONS
      for (int k = 0; k < columns; ++k)
        row[k] = fill_runs((seeds[k] | widened(neighbours[k])) & allowed[k], allowed[k]);
    };
    std::memset(reached.row(top), 0, sizeof(std::uint64_t) * static_cast<std::size_t>(columns));
    for (int y = top; y < bottom; ++y) spread(y, strong.row(y), reached.row(max(y - 1, top)));
    for (int y = bottom - 2; y >= top; --y) spread(y, reached.row(y), reached.row(y + 1));
  }

  /// Follows, to their ends, all contours that enter row y from a reached pixel.
  void continue_into(int y) {
    const std::uint64_t* const above = reached.row(max(y - 1, top));
    const std::uint64_t* const row = reached.row(y);
    const std::uint64_t* const below = reached.row(min(y + 1, bottom - 1));
    const std::uint64_t* const allowed = candidates.row(y);
    const int columns = candidates.width();
    std::uint64_t left = 0;
    std::uint64_t middle = above[0] | row[0] | below[0];
    for (int k = 0; k < columns; ++k) {
      const std::uint64_t right = k + 1 < columns ? above[k + 1] | row[k + 1] | below[k + 1] : 0;
      const std::uint64_t near = widened(middle) | left >> 63 | right << 63;
      if ((near & allowed[k] & ~row[k]) != 0) enter(k, y, near);
      left = middle;
      middle = right;
    }
    while (waiting > 0) leave(stack[--waiting]);
  }

 private:
  void enter(int column, int y, std::uint64_t near) {
    const std::uint64_t front = near & candidates(column, y) & ~reached(column, y);
    if (front == 0) return;
    reached(column, y) |= fill_runs(front, candidates(column, y));
    if (!std::exchange(is_waiting(column, y), true)) stack[waiting++] = {column, y};
  }

  void leave(pixel_index word) {
    is_waiting(word.x, word.y) = false;
    const std::uint64_t bits = reached(word.x, word.y);
    if (word.y > top) enter(word.x, word.y - 1, widened(bits));
    if (word.y + 1 < bottom) enter(word.x, word.y + 1, widened(bits));
    const auto enter_beside = [&](int column, std::uint64_t near) {
      if (near == 0 || column < 0 || column >= candidates.width()) return;
      for (int y = max(word.y - 1, top); y < min(word.y + 2, bottom); ++y) enter(column, y, near);
    };
    enter_beside(word.x - 1, bits << 63);
    enter_beside(word.x + 1, bits >> 63);
  }
};

inline void write_row(const std::uint64_t* words, const mask_view<host_space>& edges, int y, int image) {
  std::memcpy(edges.words().row(y, image), words, sizeof *words * static_cast<std::size_t>(edges.words().width()));
}

inline void write_row(const std::uint64_t* words, const image_view<std::uint8_t, host_space>& edges, int y, int image) {
  spread_bits(words, edges.row(y, image), edges.width());
}

}  // namespace saccade::detail::cpu

namespace saccade::detail {

template <class Backend>
class contour_follower<Backend, host_space> {
 public:
  contour_follower(const Backend& backend, shape<bool> largest)
      : backend_(backend),
        reached_(backend, largest.extent, largest.batch),
        is_waiting_(backend, {words_in(largest.extent), largest.batch}),
        stack_(backend, {words_in(largest.extent), largest.batch}) {}

  /// Only the candidates `within` a mask count, and the others are cleared.
  void operator()(mask_view<host_space> candidates, const_mask_view<host_space> strong, const auto& edges,
                  const auto& within) {
    if constexpr (!std::same_as<decltype(within), const everywhere&>) {
      backend_.for_each({candidates.words().width(), candidates.height(), candidates.batch()},
                        [&](int column, int y, int image) {
                          std::uint64_t& word = candidates.words()(column, y, image);
                          if (word != 0) word &= within.word(column, y, image);
                        });
    }
    (*this)(candidates, strong, edges);
  }

  void operator()(const_mask_view<host_space> candidates, const_mask_view<host_space> strong, const auto& edges) {
    const auto reached = scratch_for(reached_, candidates).words();
    const int height = candidates.height();
    const int batch = candidates.batch();
    const auto threads =
        clamp<std::int64_t>(candidates.extent().area() * batch / pixels_per_thread, 1, backend_.thread_count());
    const int bands = min(divide_up(static_cast<int>(threads), batch), height);
    const auto top_of = [&](int band) { return static_cast<int>(std::int64_t{height} * band / bands); };
    const auto flood_in = [&](int image, int top, int bottom) {
      return cpu::flood{candidates.words().images(image),
                        reached.images(image),
                        is_waiting_.view().images(image),
                        stack_.view().row(top, image),
                        top,
                        bottom};
    };

    backend_.split(std::int64_t{bands} * batch, threads, [&](std::int64_t first, std::int64_t end) {
      for (auto index = static_cast<int>(first); index < end; ++index) {
        cpu::flood band = flood_in(index / bands, top_of(index % bands), top_of(index % bands + 1));
        const auto seeds = strong.words().images(index / bands);
        run_vectorised(backend_.instructions, sweep_band{band, seeds});
        for (int y = band.top; y < band.bottom; ++y) band.continue_into(y);
      }
    });
    for (int image = 0; image < batch && bands > 1; ++image) {
      cpu::flood whole = flood_in(image, 0, height);
      for (int band = 1; band < bands; ++band) {
        whole.continue_into(top_of(band) - 1);
        whole.continue_into(top_of(band));
      }
    }
    split_rows(backend_, candidates, pixels_per_thread, [&](int image, int top, int bottom) {
      for (int y = top; y < bottom; ++y) cpu::write_row(reached.row(y, image), edges, y, image);
    });
  }

 private:
  static constexpr std::int64_t pixels_per_thread = 1 << 16;

  struct sweep_band {
    cpu::flood band;
    image_view<const std::uint64_t, host_space> strong;
    void operator()() const { band.sweep(strong); }
  };

  Backend backend_;
  bit_mask<Backend> reached_;
  image<bool, Backend> is_waiting_;
  image<pixel_index, Backend> stack_;
};

}  // namespace saccade::detail
