// Lists the set bits of a batch of masks in raster order.
#pragma once

#include "saccade/core/bit_mask.hpp"
#include "saccade/core/list.hpp"

namespace saccade::detail {

/// A team takes a band of an image's words, and each of its threads a stretch of the band.
struct word_bands {
  static constexpr int team_size = 512;
  static constexpr bool vectorised = true;  // For the instruction that counts bits.
  static constexpr int band_words = 4 * team_size;
  extent words;

  SACCADE_HOST_DEVICE int per_image() const {
    return max(static_cast<int>(divide_up<std::int64_t>(words.area(), band_words)), 1);
  }

  /// Calls visit(k, column, y) for the k-th word of this thread's stretch.
  template <class Team>
  SACCADE_HOST_DEVICE void for_each_word(const Team& team, int band, const auto& visit) const {
    constexpr int stretch = band_words / Team::size;
    const int first = band * band_words + team.rank() * stretch;
    if (first >= words.area()) return;
    int column = first % words.width;
    int y = first / words.width;
    for (int k = 0; k < stretch; ++k) {
      if (y < words.height) visit(k, column, y);
      if (++column < words.width) continue;
      column = 0;
      ++y;
    }
  }
};

template <class Selection>
struct count_selected : word_bands {
  Selection selection;
  int* totals;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int image = index / per_image();
    int count = 0;
    for_each_word(team, index % per_image(),
                  [&](int /*k*/, int column, int y) { count += count_bits(selection.word(column, y, image)); });
    count = team_sum(team, count);
    if (team.leads()) totals[index] = count;
  }
};

template <class Selection, class List>
struct list_selected : word_bands {
  Selection selection;
  const int* totals;
  List list;
  struct scratch {
    array<std::uint64_t, band_words> selected;
    array<int, band_words> slots;  ///< Of each word's first bit, counted within the band.
  };

  template <class Team>
  SACCADE_HOST_DEVICE void operator()(const Team& team, int index, scratch& memory) const {
    const int image = index / per_image();
    const int band = index % per_image();
    int slot = 0;
    if (band > 0) {
      for (const int earlier : team.share(band)) slot += totals[index - band + earlier];
      slot = team_sum(team, slot);
    }

    constexpr int stretch = band_words / Team::size;
    array<std::uint64_t, stretch> selected{};
    int count = 0;
    for_each_word(team, band, [&](int k, int column, int y) {
      selected[k] = selection.word(column, y, image);
      count += count_bits(selected[k]);
    });
    auto [before, total] = team.scan(count);
    if (team.leads() && band == per_image() - 1) list.found(image) = slot + total;
    const auto enter = [&](int place, pixel_index pixel) {
      list.data(image)[place] = selection.entry(pixel, image, place);
    };

    if constexpr (Team::size == 1) {
      for_each_word(team, band, [&](int k, int column, int y) {
        for_each_bit(selected[k], [&](int bit) {
          if (slot < list.capacity()) enter(slot, {column * 64 + bit, y});
          ++slot;
        });
      });
    } else {
      // Bits crowd in a few words, so the GPU's threads share out the entries, and each searches for its bit.
      for (int k = 0; k < stretch; ++k) {
        memory.selected[team.rank() * stretch + k] = selected[k];
        memory.slots[team.rank() * stretch + k] = before;
        before += count_bits(selected[k]);
      }
      team.sync();
      for (const int entry : team.share(min(total, list.capacity() - slot))) {
        int word = 0;
        for (int step = band_words / 2; step > 0; step /= 2) word += memory.slots[word + step] <= entry ? step : 0;
        int bit = 0;
        for (int step = 32; step > 0; step /= 2) {
          bit += count_bits(memory.selected[word] & low_bits(bit + step)) <= entry - memory.slots[word] ? step : 0;
        }
        word += band * band_words;
        enter(slot + entry, {word % words.width * 64 + bit, word / words.width});
      }
    }
  }
};

/// A selection has `word(column, y, image)`, which gives the bits to list, and `entry(pixel, image, slot)`, which gives
/// the list's entry for one of them.
template <class Backend>
class bit_selector {
 public:
  bit_selector(const Backend& backend, extent largest, int batch)
      : totals_(backend, std::int64_t{word_bands{words_in(largest)}.per_image()} * batch) {}

  template <class Selection, class List>
  void operator()(const Selection& selection, extent size, List list) {
    const word_bands bands{words_in(size)};
    const int teams = bands.per_image() * list.batch();
    const Backend& backend = totals_.backend();
    if (bands.per_image() > 1)
      backend.for_each_team(teams, count_selected<Selection>{bands, selection, totals_.data()});
    backend.for_each_team(teams, list_selected<Selection, List>{bands, selection, totals_.data(), list});
  }

 private:
  buffer<int, Backend> totals_;
};

}  // namespace saccade::detail
