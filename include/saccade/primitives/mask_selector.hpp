// Lists the set bits of a batch of masks in raster order.
#pragma once

#include "saccade/core/bit_mask.hpp"
#include "saccade/core/list.hpp"
#include "saccade/core/team.hpp"

namespace saccade {
namespace detail {

/// A team takes a band of an image's words, and each of its threads a stretch of the band.
struct word_bands {
  static constexpr int team_size = 512;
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
struct count_selected {
  static constexpr int team_size = word_bands::team_size;
  static constexpr bool vectorised = true;  // For the instruction that counts bits.

  word_bands bands;
  Selection selection;
  int* totals;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const int image = index / bands.per_image();
    int count = 0;
    bands.for_each_word(team, index % bands.per_image(),
                        [&](int /*k*/, int column, int y) { count += count_bits(selection.word(column, y, image)); });
    count = team_sum(team, count);
    if (team.leads()) totals[index] = count;
  }
};

template <class Selection, class List>
struct list_selected {
  static constexpr int team_size = word_bands::team_size;
  static constexpr bool vectorised = true;
  static constexpr int band_words = word_bands::band_words;

  word_bands bands;
  Selection selection;
  const int* totals;
  List list;
  struct scratch {
    array<std::uint64_t, band_words> selected;
    array<int, band_words> slots;  ///< Of each word's first bit, counted within the band.
  };

  template <class Team>
  SACCADE_HOST_DEVICE void operator()(const Team& team, int index, scratch& memory) const {
    const int image = index / bands.per_image();
    const int band = index % bands.per_image();
    int slot = 0;
    if (band > 0) {
      for (const int earlier : team.share(band)) slot += totals[index - band + earlier];
      slot = team_sum(team, slot);
    }

    constexpr int stretch = band_words / Team::size;
    array<std::uint64_t, stretch> selected{};
    int count = 0;
    bands.for_each_word(team, band, [&](int k, int column, int y) {
      selected[k] = selection.word(column, y, image);
      count += count_bits(selected[k]);
    });
    auto [before, total] = team.scan(count);
    if (team.leads() && band == bands.per_image() - 1) list.found(image) = slot + total;
    const auto enter = [&](int place, pixel_index pixel, [[maybe_unused]] std::uint64_t word) {
      if constexpr (requires { selection.entry(pixel, image, place, word); }) {
        list.data(image)[place] = selection.entry(pixel, image, place, word);
      } else {
        list.data(image)[place] = selection.entry(pixel, image, place);
      }
    };

    if constexpr (Team::size == 1) {
      bands.for_each_word(team, band, [&](int k, int column, int y) {
        for_each_bit(selected[k], [&](int bit) {
          if (slot < list.capacity()) enter(slot, {column * 64 + bit, y}, selected[k]);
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
        const place_in_band at = locate(memory, entry);
        const int word = band * band_words + at.word;
        enter(slot + entry, {word % bands.words.width * 64 + at.bit, word / bands.words.width},
              memory.selected[at.word]);
      }
    }
  }

  struct place_in_band {
    int word = 0;
    int bit = 0;
  };

  /// Finds the bit of the band's entry with this index, by halving.
  SACCADE_HOST_DEVICE static place_in_band locate(const scratch& memory, int entry) {
    place_in_band at;
    for (int step = band_words / 2; step > 0; step /= 2) at.word += memory.slots[at.word + step] <= entry ? step : 0;
    const int rank = entry - memory.slots[at.word];
    for (int step = 32; step > 0; step /= 2)
      at.bit += count_bits(memory.selected[at.word] & low_bits(at.bit + step)) <= rank ? step : 0;
    return at;
  }
};

}  // namespace detail

/// Compaction of images: a list with an entry for each chosen pixel, in raster order.
///
/// A selection is a functor with two members. `word(column, y, image)` gives a std::uint64_t whose bits choose among
/// the 64 pixels from x = 64 column on, as a mask's `word` does. `entry(pixel, image, slot)` gives the list's entry for
/// one. It may take the pixel's word as a fourth argument.
template <backend Backend>
class mask_selector {
 public:
  mask_selector(const Backend& backend, extent largest, int batch = 1)
      : largest_{largest, batch}, totals_(backend, bands_in(largest, batch)) {}

  /// Enqueues the work on as many images of this size as there are lists. Throws if they exceed the constructor's.
  template <class Selection, list_in<Backend> Lists>
  void operator()(const Selection& selection, extent size, Lists&& lists) {
    const auto list = lists.view();
    require_fits("the selection", image_view<bool, host_space>{nullptr, size, 0, list.batch(), 0}, largest_);
    const detail::word_bands bands{detail::words_in(size)};
    const int teams = bands.per_image() * list.batch();
    const Backend& backend = totals_.backend();
    if (bands.per_image() > 1)
      backend.for_each_team(
          teams, detail::count_selected<Selection>{.bands = bands, .selection = selection, .totals = totals_.data()});
    backend.for_each_team(teams, detail::list_selected<Selection, view_of<Lists>>{
                                     .bands = bands, .selection = selection, .totals = totals_.data(), .list = list});
  }

 private:
  static std::int64_t bands_in(extent size, int batch) {
    require_valid(size, batch);
    return std::int64_t{detail::word_bands{detail::words_in(size)}.per_image()} * batch;
  }

  shape<bool> largest_;
  buffer<int, Backend> totals_;
};

}  // namespace saccade
