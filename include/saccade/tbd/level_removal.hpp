// The first step of preparation: pixels of any type become floats about 0, with their weights.
#pragma once

#include "saccade/tbd/detail/preparation/level_mesh.hpp"

namespace saccade {

/// Takes each frame's smooth level away, which is measured on a mesh and so may vary across the frame.
template <backend Backend>
class level_removal {
  using space = space_of<Backend>;

 public:
  /// The mesh's cells are at most `cell_size` pixels wide and high. If that is 0, no level is taken away.
  level_removal(const Backend& backend, extent size, int cell_size = 64)
      : backend_(backend), size_(not_empty(size)), mesh_(backend, {mesh_for(size, cell_size), together}) {}

  /// Enqueues the work. `target` gets (pixel - level) / variance and 1 / variance, which a matched filter takes.
  /// If there are `textures`, they get each frame's, and pixels that hold no data by that measure become absent.
  template <in_memory_of<Backend> Frames>
  void operator()(const Frames& frames, evidence_view<space> target, const pixel_quality<space>& quality = {},
                  span<frame_texture, space> textures = {}) {
    using pixel = typename view_of<Frames>::value_type;
    const image_view<const pixel, space> pixels = frames.view();
    require_size("the input", pixels, size_, pixels.batch());
    require_same_size("the target's weight plane", target.weight, pixels);
    if (textures.size() > 0) {
      require_equal("the number of textures", textures.size(), pixels.batch());
      backend_.for_each_team(pixels.batch(),
                             detail::measure_texture<pixel, space>{.pixels = pixels, .textures = textures.data()});
    }
    for (int first = 0; first < pixels.batch(); first += together) {
      const int count = min(pixels.batch() - first, int{together});
      const detail::raw_frames<pixel, space> raw{.pixels = pixels.images(first, count),
                                                 .quality = quality.part(first, count, size_, pixels.batch()),
                                                 .textures = textures.size() > 0 ? textures.data() + first : nullptr};
      backend_.for_each_team(mesh_.width() * mesh_.height() * count,
                             detail::measure_mesh<pixel, space>{.frames = raw, .mesh = mesh_});
      const vec2f density{static_cast<float>(mesh_.width()) / static_cast<float>(size_.width),
                          static_cast<float>(mesh_.height()) / static_cast<float>(size_.height)};
      detail::for_each_run(
          backend_, size_, count,
          detail::subtract_mesh<pixel, space>{
              .frames = raw, .mesh = mesh_, .target = target.images(first, count), .cells_per_pixel = density});
    }
  }

 private:
  static constexpr int together = 64;

  static extent mesh_for(extent size, int cell_size) {
    if (cell_size == 0) return {};
    require_between("cell_size", cell_size, 16, max_side);
    // It takes two cells to follow a slope, but small ones add their noise to the corners.
    const auto cells = [&](int side) { return max(divide_up(side, cell_size), 4 * side > 3 * cell_size ? 2 : 1); };
    return {cells(size.width), cells(size.height)};
  }

  Backend backend_;
  extent size_;
  image<float, Backend> mesh_;
};

}  // namespace saccade
