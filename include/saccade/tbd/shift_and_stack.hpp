// Track-before-detect over a batch of frames: the sum along every path from every cell.
#pragma once

#include <functional>

#include "saccade/tbd/detail/stack/pieces.hpp"
#include "saccade/tbd/detail/stack/stack_accumulator.hpp"
#include "saccade/tbd/detail/stack/sweep.hpp"
#include "saccade/tbd/evidence.hpp"
#include "saccade/tbd/search_paths.hpp"

namespace saccade {

struct stack_options {
  /// Cells reach this many pixels past each side of the frames, for sources that are outside at the reference time.
  int margin = 0;
  double clip = infinity;  ///< A sample adds at most this SNR, either way.
  /// For `from_host`: how many bytes of the backend's memory may hold copies of the frames.
  std::int64_t memory_budget = 0;
  /// If set, a search of all cells goes in steps, and calls this with the share that it has enqueued.
  std::function<void(double)> progress{};

  void validate() const {
    require_between("margin", margin, 0, max_side / 4);
    detail::clip_limit(clip);
    require_at_least("memory_budget", memory_budget, 0);
  }
};

/// Cell (x, y) of a result stands for the position (x - margin, y - margin) in the frames. Sums are fused as they are
/// made, so no memory grows with cells × paths.
template <backend Backend, noise_model Noise = weighted_noise>
class shift_and_stack {
  using space = space_of<Backend>;
  template <class Fusion>
  using target_for = image_view<typename Fusion::value_type, space>;

 public:
  /// For frames of this size, as many as `offsets` has columns. Throws if the memory budget is too small for any piece.
  SACCADE_DETAIL_SET_UP shift_and_stack(const Backend& backend, extent size, const offset_table& offsets,
                                        const stack_options& options = {}, Noise /*noise*/ = {})
      : shift_and_stack(backend, size, validated(options), offsets, order_of(offsets)) {}

  /// The size of the results.
  extent cells() const { return {area_.width, area_.height}; }
  /// How many pieces `from_host` works in.
  int pieces() const { return static_cast<int>(plan_.pieces.size()); }

  /// Enqueues the search, and fuses each cell's SNRs into `target`. If a mask is given, only its cells are searched,
  /// and the rest get `rule.none()`. Throws if a size is not as built.
  template <fusion Fusion>
  void operator()(checked<const_evidence_view<space>> frames, const Fusion& rule, target_for<Fusion> target,
                  const_mask_view<space> wanted = {}) {
    const auto output = output_for(frames, rule, target, wanted);
    const int rows = reports(wanted) ? band_height() : area_.height;
    for (int first = 0; first < area_.height; first += rows) {
      search_band(frames, intersection(area_, {area_.x, area_.y + first, area_.width, rows}), output);
      if (reports(wanted)) options_.progress(min(static_cast<double>(first + rows) / area_.height, 1.0));
    }
  }

  /// The same for frames in host memory, which are copied piece by piece within the memory budget. Pin them.
  template <fusion Fusion>
  void from_host(const_evidence_view<host_space> frames, const Fusion& rule, target_for<Fusion> target,
                 const_mask_view<space> wanted = {}) {
    require_at_least("memory_budget", options_.memory_budget, 1);
    const auto output = output_for(frames, rule, target, wanted);
    std::int64_t first_corner = 0;
    for (const detail::search_piece& piece : plan_.pieces) {
      auto input = input_for(copy_windows(frames, piece.window, plan_.corners.data() + first_corner), piece.cells);
      input.paths = input.paths.range(piece.first_group, piece.end_group);
      input.corners = corners_.data() + first_corner;
      auto part = output.region(in_target(piece.cells));
      part.accumulates = piece.first_group > 0;
      detail::sweep<true>(backend_, scratch_, input, accumulator(), part);
      first_corner += frames.batch();
      if (reports(wanted)) options_.progress(static_cast<double>(first_corner) / static_cast<double>(corners_.size()));
    }
  }

  /// Enqueues the stack along one path. An image gets its SNR, and an `evidence` the sums of signals and of weights.
  void plane(checked<const_evidence_view<space>> frames, int path, evidence_view<space> target) const {
    require_as_built(frames);
    require_between("the path's index", path, 0, static_cast<int>(order_.size()) - 1);
    require_size("the target", target, cells());
    const auto slot = static_cast<int>(std::ranges::find(order_, path) - order_.begin());
    backend_.for_each({area_.width, area_.height},
                      detail::stack_one_path<space>{.input = input_for(frames, area_), .slot = slot, .target = target});
  }

 private:
  SACCADE_DETAIL_SET_UP shift_and_stack(const Backend& backend, extent size, const stack_options& options,
                                        const offset_table& offsets, const std::vector<int>& order)
      : shift_and_stack(backend, size, options, order, detail::group_table(offsets.view(), order)) {}

  SACCADE_DETAIL_SET_UP shift_and_stack(const Backend& backend, extent size, const stack_options& options,
                                        const std::vector<int>& order, const image<detail::group_offsets>& groups)
      : backend_(backend),
        options_(options),
        size_(not_empty(size)),
        area_(area_around(size, options.margin)),
        core_(detail::cells_that_stay_inside(groups, size, area_)),
        order_(order),
        indices_(upload(backend, order)),
        groups_(upload(backend, groups)),
        scratch_(backend, cells(), groups.height()),
        plan_(groups, size, area_, options.memory_budget),
        corners_(upload(backend, plan_.corners)),
        windows_(backend, 2 * plan_.largest_window * groups.width()) {}

  static rectangle area_around(extent size, int margin) {
    require_valid({size.width + 2 * margin, size.height + 2 * margin}, 1);
    return {-margin, -margin, size.width + 2 * margin, size.height + 2 * margin};
  }

  static std::vector<int> order_of(const offset_table& offsets) {
    require_between("the number of frames", offsets.width(), 1, max_batch);
    require_between("the number of paths", offsets.height(), 1, max_velocities);
    require_equal("the number of offset tables", offsets.batch(), 1);
    for (const pixel_index offset : std::span{offsets.data(), offsets.data() + offsets.extent().area()}) {
      for (const int along : {offset.x, offset.y}) require_between("an offset", along, -max_offset, max_offset);
    }
    return detail::group_order(offsets.view());
  }

  void require_as_built(const auto& frames) const {
    require_size("the stack of frames", frames, size_, groups_.width());
    detail::require_suits<Noise>(frames);
  }

  template <class Fusion>
  auto output_for(const auto& frames, const Fusion& rule, target_for<Fusion> target,
                  const_mask_view<space> wanted) const {
    require_as_built(frames);
    auto output = detail::checked_output(rule, target, cells());
    if (wanted.batch() > 0) require_same_size("the mask", wanted, target);
    output.wanted = wanted;
    return output;
  }

  detail::sweep_input<space> input_for(const_evidence_view<space> frames, rectangle part) const {
    return {
        frames, {indices_.data(), static_cast<int>(order_.size()), groups_}, part, detail::clip_limit(options_.clip)};
  }
  detail::stack_accumulator accumulator() const { return detail::stack_accumulator{groups_.width()}; }
  rectangle in_target(rectangle part) const { return {part.x - area_.x, part.y - area_.y, part.width, part.height}; }

  bool reports(const_mask_view<space> wanted) const { return options_.progress && wanted.batch() == 0; }

  /// About a tenth of a second's work.
  int band_height() const {
    const double samples = std::same_as<space, host_space> ? 4e9 : 3e11;
    const double rows = samples / area_.width / groups_.width() / static_cast<double>(order_.size());
    return round_up(static_cast<int>(clamp<double>(rows, 1, area_.height)), 16);
  }

  void search_band(const_evidence_view<space> frames, rectangle band, const auto& output) {
    const auto search = [&](auto weighted, rectangle part) {
      detail::sweep<weighted>(backend_, scratch_, input_for(frames, part), accumulator(),
                              output.region(in_target(part)));
    };
    const rectangle core = intersection(core_, band);
    if (Noise::weighted || core.empty()) return search(std::true_type{}, band);
    search(std::bool_constant<Noise::weighted>{}, core);
    // Paths from the rim leave the frames, so their samples must be counted.
    const pixel_index end{core.x + core.width, core.y + core.height};
    for (const rectangle rim : {rectangle{band.x, band.y, band.width, core.y - band.y},
                                rectangle{band.x, end.y, band.width, band.y + band.height - end.y},
                                rectangle{band.x, core.y, core.x - band.x, core.height},
                                rectangle{end.x, core.y, band.x + band.width - end.x, core.height}}) {
      search(std::true_type{}, rim);
    }
  }

  const_evidence_view<space> copy_windows(const_evidence_view<host_space> frames, extent window,
                                          const pixel_index* corners) {
    const auto copy_plane = [&](image_view<const float, host_space> plane, int place) {
      const auto copies = detail::checked_view<space>(windows_.data() + place * window.area() * plane.batch(), window,
                                                      0, plane.batch(), 0);
      for (int frame = 0; frame < plane.batch(); ++frame) {
        const rectangle part{corners[frame].x, corners[frame].y, window.width, window.height};
        saccade::copy(backend_, plane.images(frame).region(part), copies.images(frame));
      }
      return copies;
    };
    return {copy_plane(frames.signal, 0),
            frames.has_weights() ? copy_plane(frames.weight, 1) : image_view<float, space>{}};
  }

  Backend backend_;
  stack_options options_;
  extent size_;
  rectangle area_;
  rectangle core_;
  std::vector<int> order_;
  buffer<int, Backend> indices_;
  image<detail::group_offsets, Backend> groups_;
  detail::sweep_memory<Backend> scratch_;
  detail::piece_plan plan_;
  buffer<pixel_index, Backend> corners_;
  buffer<float, Backend> windows_;
};

}  // namespace saccade
