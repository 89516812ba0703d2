// The first step of preparation: pixels of any type become floats about 0, with their weights.
#pragma once

#include "saccade/tbd/robust.hpp"
#include "saccade/tbd/texture.hpp"

namespace saccade {

/// What else is known about a batch of frames. Each holds an image for every frame, one for all, or none.
template <class Space>
struct pixel_quality {
  image_view<const float, Space> variance{};     ///< A pixel is absent unless this is positive and finite.
  image_view<const std::uint8_t, Space> mask{};  ///< A pixel is absent unless this is 0.
};

namespace detail {

template <class Pixel, class Space>
struct raw_frames {
  image_view<const Pixel, Space> pixels;
  pixel_quality<Space> quality;
  const frame_texture* textures;

  SACCADE_HOST_DEVICE frame_texture texture(int frame) const {
    return textures != nullptr ? textures[frame] : frame_texture::smooth;
  }

  /// The pixel and its inverse variance, or NaN and 0.
  SACCADE_HOST_DEVICE evidence_sample operator()(int x, int y, int frame) const {
    const auto& [variance, mask] = quality;
    const auto value = static_cast<float>(pixels(x, y, frame));
    const float weight = variance.empty() ? 1 : 1 / variance(x, y, min(frame, variance.batch() - 1));
    const bool masked = !mask.empty() && mask(x, y, min(frame, mask.batch() - 1)) != 0;
    const bool padding = texture(frame) == frame_texture::noisy && is_flat(pixels, x, y, frame);
    const bool no_data = std::fabs(value) > 1e18F;  // Many files mark it by the largest float.
    if (masked || padding || no_data || evidence_sample{value, weight}.admitted().weight == 0)
      return {static_cast<float>(missing), 0};
    return {value, weight};
  }
};

/// A team measures the level in one cell of a frame's mesh.
template <class Pixel, class Space>
struct measure_mesh {
  static constexpr int team_size = 256;
  static constexpr bool vectorised = true;
  static constexpr int side = 64;  ///< At most so many pixels along each axis are looked at.
  using scratch = array<int, side * side>;

  raw_frames<Pixel, Space> frames;
  image_view<float, Space> mesh;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index, scratch& keys) const {
    const pixel_index cell{index % mesh.width(), index / mesh.width() % mesh.height()};
    const int frame = index / mesh.width() / mesh.height();
    const auto corner_of = [&](pixel_index place) {
      return pixel_index{static_cast<int>(std::int64_t{place.x} * frames.pixels.width() / mesh.width()),
                         static_cast<int>(std::int64_t{place.y} * frames.pixels.height() / mesh.height())};
    };
    const pixel_index first = corner_of(cell);
    const pixel_index size = corner_of(cell + pixel_index{1, 1}) - first;
    const pixel_index seen{min(size.x, int{side}), min(size.y, int{side})};
    const auto value = [&](int i) {
      return frames(first.x + (2 * (i % seen.x) + 1) * size.x / (2 * seen.x),
                    first.y + (2 * (i / seen.x) + 1) * size.y / (2 * seen.y), frame)
          .signal;
    };
    const int count = seen.x * seen.y;
    const bool sparse = frames.texture(frame) == frame_texture::sparse;
    const float level =
        (sparse ? plain_statistics(team, count, value) : clipped_statistics(team, count, value, keys)).level;
    if (team.leads()) mesh(cell.x, cell.y, frame) = level;
  }
};

template <class Pixel, class Space>
struct subtract_mesh {
  static constexpr bool vectorised = true;
  raw_frames<Pixel, Space> frames;
  image_view<const float, Space> mesh;
  evidence_view<Space> target;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int frame) const {
    const auto [value, weight] = frames(x, y, frame);
    target.signal(x, y, frame) = weight > 0 ? weight * (value - level_at(x, y, frame)) : 0;
    target.weight(x, y, frame) = weight;
  }

  /// Bilinear between the cells' centres, and linear beyond the outer ones. An empty cell takes the pixel's own.
  SACCADE_HOST_DEVICE float level_at(int x, int y, int frame) const {
    if (mesh.empty()) return 0;
    const vec2f place{
        (static_cast<float>(x) + 0.5F) * static_cast<float>(mesh.width()) / static_cast<float>(target.width()),
        (static_cast<float>(y) + 0.5F) * static_cast<float>(mesh.height()) / static_cast<float>(target.height())};
    const auto at = [&](pixel_index cell) {
      return mesh(min(cell.x, mesh.width() - 1), min(cell.y, mesh.height() - 1), frame);
    };
    const float own = at(place.as<int>());
    const pixel_index corner{max(min(static_cast<int>(place.x - 0.5F), mesh.width() - 2), 0),
                             max(min(static_cast<int>(place.y - 0.5F), mesh.height() - 2), 0)};
    const vec2f share = place - vec2f{0.5F, 0.5F} - corner.as<float>();
    const auto above_own = [&](int dx, int dy) {
      const float difference = at(corner + pixel_index{dx, dy}) - own;
      return std::isnan(difference) ? 0 : difference;
    };
    const auto along_row = [&](int dy) { return above_own(0, dy) + share.x * (above_own(1, dy) - above_own(0, dy)); };
    return own + along_row(0) + share.y * (along_row(1) - along_row(0));
  }
};

}  // namespace detail

/// Takes each frame's smooth level away, which is measured on a mesh and so may vary across the frame.
template <backend Backend>
class level_removal {
  using space = space_of<Backend>;

 public:
  /// The mesh's cells are at most `cell_size` pixels wide and high. If that is 0, no level is taken away.
  level_removal(const Backend& backend, extent size, int cell_size = 64)
      : backend_(backend), size_(detail::not_empty(size)), mesh_(backend, {mesh_for(size, cell_size), together}) {}

  /// Enqueues the work. `target` gets (pixel - level) / variance and 1 / variance, which a matched filter takes.
  /// If there are `textures`, they get each frame's, and pixels that hold no data by that measure become absent.
  template <in_memory_of<Backend> Frames>
  void operator()(const Frames& frames, evidence_view<space> target, const pixel_quality<space>& quality = {},
                  span<frame_texture, space> textures = {}) {
    using pixel = typename detail::view_of<Frames>::value_type;
    const image_view<const pixel, space> pixels = frames.view();
    detail::require_size("the input", pixels, size_, pixels.batch());
    detail::require_same_size("the target's weight plane", target.weight, pixels);
    if (textures.size() > 0) {
      detail::require_equal("the number of textures", textures.size(), pixels.batch());
      backend_.for_each_team(pixels.batch(), detail::measure_texture<pixel, space>{pixels, textures.data()});
    }
    for (int first = 0; first < pixels.batch(); first += together) {
      const int count = min(pixels.batch() - first, int{together});
      const auto part_of = [&](const char* name, auto plane) {
        if (plane.batch() > 0) detail::require_size(name, plane, size_, plane.batch() == 1 ? 1 : pixels.batch());
        return plane.batch() > 1 ? plane.images(first, count) : plane;
      };
      const detail::raw_frames<pixel, space> raw{
          pixels.images(first, count),
          {part_of("the variance", quality.variance), part_of("the mask", quality.mask)},
          textures.size() > 0 ? textures.data() + first : nullptr};
      backend_.for_each_team(mesh_.width() * mesh_.height() * count, detail::measure_mesh<pixel, space>{raw, mesh_});
      backend_.for_each({size_.width, size_.height, count},
                        detail::subtract_mesh<pixel, space>{raw, mesh_, target.images(first, count)});
    }
  }

 private:
  static constexpr int together = 64;

  static extent mesh_for(extent size, int cell_size) {
    if (cell_size == 0) return {};
    detail::require_between("cell_size", cell_size, 16, max_side);
    // It takes two cells to follow a slope, but small ones add their noise to the corners.
    const auto cells = [&](int side) {
      return max(detail::divide_up(side, cell_size), 4 * side > 3 * cell_size ? 2 : 1);
    };
    return {cells(size.width), cells(size.height)};
  }

  Backend backend_;
  extent size_;
  image<float, Backend> mesh_;
};

}  // namespace saccade
