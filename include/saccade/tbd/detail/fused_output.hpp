// Where a search writes what it has fused. An image with too few tiles to fill the machine has its velocities divided
// into parts: each part fuses into a plane of its own, and the planes are merged afterwards.
#pragma once

#include "saccade/core/bit_mask.hpp"
#include "saccade/tbd/fusion.hpp"

namespace saccade::detail {

/// For updates that only change the state.
struct no_fusion {
  struct value_type {};

  SACCADE_HOST_DEVICE static value_type none() { return {}; }
  SACCADE_HOST_DEVICE static value_type single(float /*snr*/, int /*index*/) { return {}; }
  SACCADE_HOST_DEVICE static value_type merge(value_type /*a*/, value_type /*b*/) { return {}; }
};

#ifdef __CUDACC__
// An error in here: mark the fusion's member SACCADE_HOST_DEVICE.
template <class Fusion>
__device__ void probe_fusion(const Fusion& rule) {
  rule.merge(rule.none(), rule.single(0, 0));
}
#endif

template <class Fusion, class Space>
struct fused_output {
  using value_type = typename Fusion::value_type;
  static constexpr bool fuses = !std::same_as<Fusion, no_fusion>;

  Fusion rule;
  image_view<value_type, Space> target{};  ///< A plane for each part.
  const_mask_view<Space> wanted{};         ///< If there is this mask, only its cells are computed.
  pixel_index corner{};                    ///< Where the target begins in the mask.
  bool accumulates = false;                ///< Whether to merge with what the target holds.
  int parts = 1;

  fused_output region(rectangle cells) const {
    fused_output part = *this;
    part.target = target.region(cells);
    part.corner = corner + pixel_index{cells.x, cells.y};
    return part;
  }

  /// The first of `count` velocities or groups that falls to a part.
  SACCADE_HOST_DEVICE int first_of(int part, int count) const {
    return static_cast<int>(std::int64_t{count} * part / parts);
  }

  /// Whether any of these cells is wanted.
  SACCADE_HOST_DEVICE bool wants(rectangle cells) const {
    if (wanted.batch() == 0) return true;
    std::uint64_t bits = 0;
    for (int y = cells.y; y < cells.y + cells.height; ++y) {
      for (int x = 0; x < cells.width; x += 64) {
        bits |= wanted.bits_from(corner.x + cells.x + x, corner.y + y) & low_bits(min(cells.width - x, 64));
      }
    }
    return bits != 0;
  }

  SACCADE_HOST_DEVICE void store(int x, int y, int part, value_type value) const {
#ifdef __CUDA_ARCH__
    if (false) probe_fusion(rule);  // NOLINT(readability-simplify-boolean-expr)
#endif
    if constexpr (fuses) {
      if (!wants({x, y, 1, 1})) value = rule.none();
      target(x, y, part) = accumulates ? rule.merge(target(x, y, part), value) : value;
    }
  }
};

template <class Output>
struct merge_parts {
  Output parts;
  Output whole;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    auto value = parts.target(x, y, 0);
    for (int part = 1; part < parts.parts; ++part) value = whole.rule.merge(value, parts.target(x, y, part));
    whole.store(x, y, 0, value);
  }
};

/// Owns the parts' planes.
template <class Backend>
class part_planes {
  using space = space_of<Backend>;
  static constexpr bool on_cpu = std::same_as<space, host_space>;
  static constexpr std::int64_t most_cells = on_cpu ? 1 << 16 : 1 << 20;
  static constexpr std::int64_t most_unfused_cells = on_cpu ? most_cells : 1 << 30;  // These parts need no planes.

 public:
  part_planes(const Backend& backend, extent size, int most_parts)
      : memory_(backend, most_parts > 1 ? min(size.area() * most_parts, std::int64_t{most_cells}) : 0) {}

  /// Calls work(output) once, with `whole` or with an output of at most `most_parts` parts that it then merges.
  template <class Fusion>
  void divide(const fused_output<Fusion, space>& whole, extent size, int most_parts, const auto& work) {
    using output = fused_output<Fusion, space>;
    using value = typename Fusion::value_type;
    if (size.area() == 0) return;
    const std::int64_t pitch = size.width * bytes_of<value>;
    const std::int64_t room =
        output::fuses ? memory_.size() * bytes_of<best_velocity> / bytes_of<value> : most_unfused_cells;
    output divided = whole;
    divided.parts = static_cast<int>(min<std::int64_t>(min(room / size.area(), std::int64_t{most_parts}), max_batch));
    if (divided.parts <= 1) return work(whole);
    divided.target = {reinterpret_cast<value*>(memory_.data()), size, pitch, divided.parts, pitch * size.height};
    divided.accumulates = false;
    work(divided);
    if constexpr (output::fuses)
      memory_.backend().for_each({size.width, size.height}, merge_parts<output>{.parts = divided, .whole = whole});
  }

 private:
  buffer<best_velocity, Backend> memory_;
};

template <class Fusion, class Space>
fused_output<Fusion, Space> checked_output(const Fusion& rule, image_view<typename Fusion::value_type, Space> target,
                                           extent size) {
  require_size("the target", target, size);
  return {rule, target};
}

}  // namespace saccade::detail
