// Gaussian pyramids.
#pragma once

#include <vector>

#include "saccade/core/image.hpp"
#include "saccade/stencil/apply.hpp"

namespace saccade {

inline constexpr int max_pyramid_levels = 12;

/// The size of the next level, whose pixel (x, y) lies at (2 x, 2 y) of this one.
SACCADE_HOST_DEVICE constexpr extent halved(extent size) { return {(size.width + 1) / 2, (size.height + 1) / 2}; }

namespace detail {

/// A team makes a piece of a row: it filters down the columns, and then every other place along the row.
template <class Pixel, class Space>
struct halve_rows {
  static constexpr int piece = 510;  // Its columns then fill eight rounds of a team.
  static constexpr int team_size = 128;
  static constexpr bool vectorised = true;
  static constexpr bool waits_for_memory = true;
  using sum = std::conditional_t<std::floating_point<Pixel>, Pixel,
                                 std::conditional_t<std::same_as<Pixel, std::uint8_t>, std::uint16_t, int>>;
  using scratch = array<sum, 2 * piece + 4>;

  image_view<const Pixel, Space> source;
  image_view<Pixel, Space> target;
  image_view<Pixel, Space> copy;  ///< Gets the source as well, unless it is empty.
  int image = 0;

  SACCADE_HOST_DEVICE int pieces() const { return divide_up(target.width(), int{piece}); }
  SACCADE_HOST_DEVICE static sum binomial(sum a, sum b, sum c, sum d, sum e) {
    return static_cast<sum>(a + e + 4 * (b + d) + 6 * c);
  }

  template <class Team>
  SACCADE_HOST_DEVICE void operator()(const Team& team, int index, scratch& columns) const {
    const int y = index / pieces();
    const int left = index % pieces() * piece;
    const int width = min(int{piece}, target.width() - left);
    const auto rows = make_array<5>(
        [&](int k) { return source.row(index_inside(border_rule::mirror, 2 * y + k - 2, source.height()), image); });
    const auto column = [rows](int x) { return binomial(rows[0][x], rows[1][x], rows[2][x], rows[3][x], rows[4][x]); };

    const int origin = 2 * left - 2;
    const int end = origin + 2 * width + 3;
    const int first_inside = max(origin, 0);
    const int count_inside = min(end, source.width()) - first_inside;
    const int copied_rows = min(copy.height() - 2 * y, 2);
    if constexpr (Team::size > 1) {
      // A thread has all its loads under way before it stores, and the copy takes the pixels that it then holds.
      constexpr int each = divide_up(2 * piece + 3, Team::size);
      const auto place = [&](int k) { return first_inside + min(k * Team::size + team.rank(), count_inside - 1); };
      const auto held =
          make_array<each>([&](int k) { return make_array<5>([&](int row) { return rows[row][place(k)]; }); });
      SACCADE_UNROLL
      for (int k = 0; k < each; ++k) {
        const int x = place(k);
        columns[x - origin] = binomial(held[k][0], held[k][1], held[k][2], held[k][3], held[k][4]);
        if (copied_rows > 0) copy(x, 2 * y, image) = held[k][2];
        if (copied_rows > 1) copy(x, 2 * y + 1, image) = held[k][3];
      }
    } else {
      for (const int k : team.share(count_inside)) columns[first_inside - origin + k] = column(first_inside + k);
      for (int k = 0; k < copied_rows; ++k) {
        const Pixel* const from = (k == 0 ? rows[2] : rows[3]) + 2 * left;
        Pixel* const to = &copy(2 * left, 2 * y + k, image);
        for (const int x : team.share(min(2 * width, source.width() - 2 * left))) to[x] = from[x];
      }
    }
    for (const int k : team.share(4)) {
      const int x = k < 2 ? origin + k : end - 4 + k;
      if (x < 0 || x >= source.width())
        columns[x - origin] = column(index_inside(border_rule::mirror, x, source.width()));
    }
    team.sync();

    Pixel* const row = &target(left, y, image);
    for (const int x : team.share(width)) {
      const sum total =
          binomial(columns[2 * x], columns[2 * x + 1], columns[2 * x + 2], columns[2 * x + 3], columns[2 * x + 4]);
      if constexpr (std::integral<Pixel>) {
        row[x] = static_cast<Pixel>(static_cast<sum>(total + 128) >> 8);
      } else {
        row[x] = total / 256;
      }
    }
  }

  void enqueue(const auto& backend) {
    static_assert(std::same_as<Pixel, float> || (std::integral<Pixel> && sizeof(Pixel) <= 2),
                  "saccade: a pyramid's pixels are floats, or integers of up to 16 bits");
    for (image = 0; image < source.batch(); ++image) backend.for_each_team(pieces() * target.height(), *this);
  }
};

}  // namespace detail

/// Enqueues blurring by 1 4 6 4 1 along each axis and keeping every other pixel, as cv::pyrDown does. Pixels are
/// floats, or integers of up to 16 bits. Throws unless `target` has the `halved` size, and lies apart from the source.
template <backend Backend, in_memory_of<Backend> Source, class Pixel = typename view_of<const Source>::value_type>
void halve(const Backend& backend, const Source& source,
           std::type_identity_t<checked<image_view<Pixel, space_of<Backend>>>> target) {
  require_size("the target", target, halved(source.extent()), source.batch());
  detail::require_apart(source.view(), target);
  detail::halve_rows<Pixel, space_of<Backend>>{source.view(), target, {}}.enqueue(backend);
}

/// The levels of a pyramid, for a task.
template <class Pixel, class Space>
struct pyramid_view {
  using value_type = Pixel;
  using memory_space = Space;

  array<image_view<const Pixel, Space>, max_pyramid_levels> levels;
  int count;

  pyramid_view view() const { return *this; }
};

/// A copy of a batch of images as level 0, and each further level at half the size of the one before.
template <class Pixel, saccade::backend Backend>
class pyramid {
 public:
  using memory_space = space_of<Backend>;

  /// For images of at most this shape. Throws unless there are 1 to `max_pyramid_levels` levels.
  pyramid(const Backend& on, shape<Pixel> largest, int levels = 4) {
    require_between("the number of levels", levels, 1, max_pyramid_levels);
    for (view_.count = 0; view_.count < levels; ++view_.count, largest.extent = halved(largest.extent))
      view_.levels[view_.count] = storage_.emplace_back(on, largest);
  }

  /// Enqueues building every level. Throws if the images are too large.
  void operator()(checked<image_view<const Pixel, memory_space>> images) {
    const auto base = base_for(images);
    detail::require_apart(images.view(), base);
    levels() == 1 ? copy(backend(), images, base) : build_upper_levels(images, base);
  }

  /// The same with what a stage or a chain makes of the images as level 0.
  template <stage Chain, in_memory_of<Backend> Images>
  void operator()(const Chain& chain, const Images& images) {
    apply(backend(), chain, images, base_for(images));
    build_upper_levels(view_.levels[0], {});
  }

  const Backend& backend() const { return storage_[0].backend(); }
  int levels() const { return view_.count; }
  image_view<const Pixel, memory_space> level(int index) const {
    require_between("the level", index, 0, levels() - 1);
    return view_.levels[index];
  }
  pyramid_view<Pixel, memory_space> view() const { return view_; }

 private:
  image_view<Pixel, memory_space> base_for(const auto& images) {
    require_fits("the image", images, storage_[0].shape());
    const auto base = scratch_for(storage_[0], images);
    view_.levels[0] = base;
    return base;
  }

  void build_upper_levels(image_view<const Pixel, memory_space> below, image_view<Pixel, memory_space> base) {
    for (int k = 1; k < levels(); ++k) {
      const extent size = halved(below.extent());
      const auto own =
          storage_[static_cast<std::size_t>(k)].view().region({0, 0, size.width, size.height}).images(0, below.batch());
      detail::halve_rows<Pixel, memory_space>{below, own, std::exchange(base, {})}.enqueue(backend());
      below = view_.levels[k] = own;
    }
  }

  std::vector<image<Pixel, Backend>> storage_;
  pyramid_view<Pixel, memory_space> view_{};
};

}  // namespace saccade
