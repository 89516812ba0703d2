// Hysteresis on the GPU, in three launches however long a contour is. The first settles each tile as far as it can,
// and writes its edges. The second joins the rims of neighbouring tiles. The third adds the runs that this has reached.
#pragma once

#include "saccade/core/cuda_backend.cuh"
#include "saccade/edges/detail/hysteresis/contour_follower.hpp"
#include "saccade/edges/detail/hysteresis/tile_labels.cuh"

namespace saccade::detail {
namespace cuda {

__device__ inline tile tile_of_block() {
  return {static_cast<int>(blockIdx.x), static_cast<int>(blockIdx.y), static_cast<int>(blockIdx.z)};
}

template <class Mask>
__device__ std::uint64_t word_of(const Mask& mask, int column, int y, int image) {
  return mask.word(column, y, image);  // An error here: mark the mask's `word` SACCADE_HOST_DEVICE.
}

/// A source of candidates and strong pixels. All threads of a block ask for a tile's `rows`, and get a functor that
/// gives the two words of each. It awaits the earlier kernels.
struct stored_strengths {
  const_mask_view<device_space> candidates;
  const_mask_view<device_space> strong;

  __device__ auto rows(tile place) const {
    await_earlier_kernels();
    return [this, place](int y) {
      const auto word = [&](const auto& mask) { return mask.words()(place.column, place.top() + y, place.image); };
      return vector2<std::uint64_t>{word(candidates), word(strong)};
    };
  }
};

inline namespace SACCADE_DETAIL_TARGET {

/// A block takes a tile, and in the end each thread a pixel of its rim and a quarter of a row. It reads no other
/// tile's words of the masks, so the edges may replace any of them.
template <int Threads, class Source, class Mask, class Target>
__global__ void __launch_bounds__(Threads) settle_tiles(const __grid_constant__ Source source, const Mask within,
                                                        const tile_records records, const Target edges) {
  static_assert(Threads == rim::size);
  static_assert(Threads == 4 * tile_height);
  using team = block_team<Threads>;
  using labels_type = tile_labels<Threads>;
  __shared__ labels_type labels;
  __shared__ int open_count;
  const tile place = tile_of_block();

  const int rows = min(records.size.height - place.top(), tile_height);
  if (team::leads()) open_count = 0;
  labels.clear();
  labels.number_runs([&, read = source.rows(place)](int y) {
    if (y >= rows) return vector2<std::uint64_t>{};
    const auto [candidates, strong] = read(y);
    return vector2<std::uint64_t>{candidates & word_of(within, place.column, place.top() + y, place.image), strong};
  });
  labels.join_runs();
  labels.settle_runs([&](open_run run) { records.open_runs_of(place)[atomicAdd(&open_count, 1)] = run; });

  if (team::leads()) records.open_count(place) = open_count;

  // These parents ignore the forest's ranks. That is safe because only they are joined, and never their leaves.
  const int root = labels.root_at(rim::pixel(team::rank()));
  const union_find::node settled = root < 0 ? tile_records::absent : union_find::marked;
  records.parents_of(place)[records.node_at(place, team::rank())] =
      root > labels_type::edge ? records.node_at(place, root - labels_type::first_rim) : settled;

  if (const int y = team::rank() / 4; y < rows) write_pixels(edges, place, y, team::rank() % 4, labels.edges_in(y));
}

/// A thread takes a pixel on the top or the left side of a tile, and joins it to the three across the seam.
template <int Threads>
__global__ void __launch_bounds__(Threads) join_tiles(const tile_records records) {
  const tile place = tile_of_block();
  const auto number = static_cast<int>(threadIdx.x);
  union_find::node* const parents = records.parents_of(place);
  const auto parent_at = [&](tile owner, int rim_number) {
    const bool exists = records.tiles.contains(owner.column, owner.row);
    return exists ? atomic_load(parents[records.node_at(owner, rim_number)]) : tile_records::absent;
  };
  // The left side looks past the tile's corners, so the top need not.
  const auto across = [&](int step) {
    if (number < rim::left) {
      return parent_at({place.column, place.row - 1, place.image},
                       rim::bottom + clamp(number + step, 0, tile_width - 1));
    }
    const int y = number - rim::left + step + tile_height;
    return parent_at({place.column - 1, place.row - 1 + y / tile_height, place.image}, rim::right + y % tile_height);
  };
  await_earlier_kernels();
  let_next_kernel_begin();

  const union_find::node own = parent_at(place, number);
  const auto others = make_array<3>([&](int k) { return across(k - 1); });
  if (own == tile_records::absent) return;
  // If the pixel straight across is a candidate, the other two are joined through it.
  const bool is_straight = others[1] != tile_records::absent;
  const union_find::node first = is_straight ? others[1] : min(others[0], others[2]);
  const union_find::node second = is_straight ? tile_records::absent : max(others[0], others[2]);
  if (first != tile_records::absent) union_find{parents}.join(own, first);
  if (second != tile_records::absent) union_find{parents}.join(own, second);
}

/// A block takes a tile's open runs.
template <int Threads, class Target>
__global__ void __launch_bounds__(Threads) add_open_runs(const tile_records records, const Target edges) {
  const tile place = tile_of_block();
  const open_run* const runs = records.open_runs_of(place);
  const union_find rims{records.parents_of(place)};
  // The tiles were settled before `join_tiles` let this kernel begin, so only the forest must be waited for.
  const int count = atomic_load(records.open_count(place));
  for (const int index : block_team<Threads>::share(count)) {
    const auto run = bit_cast<open_run>(atomic_load(*reinterpret_cast<const unsigned*>(runs + index)));
    await_earlier_kernels();
    if (rims.root(records.node_at(place, run.rim_number)) == union_find::marked) add_run(edges, place, run);
  }
  await_earlier_kernels();
}

}  // namespace SACCADE_DETAIL_TARGET
}  // namespace cuda

template <class Backend>
class contour_follower<Backend, device_space> {
  using records = cuda::tile_records;

 public:
  contour_follower(const Backend& backend, shape<bool> largest)
      : parents_(backend, records::nodes_in(records::tiles_in(largest.extent)) * largest.batch),
        open_counts_(backend, records::tiles_in(largest.extent).area() * largest.batch),
        open_runs_(backend, records::most_runs_in(largest.extent) * largest.batch) {}

  /// Only the candidates `within` a mask count.
  template <class Target, class Mask = everywhere>
  void operator()(const_mask_view<device_space> candidates, const_mask_view<device_space> strong, const Target& edges,
                  const Mask& within = {}) {
    follow(cuda::stored_strengths{candidates, strong}, edges, within);
  }

  /// The same from any source like `stored_strengths`.
  template <class Source, class Target, class Mask>
  void follow(const Source& source, const Target& edges, const Mask& within) {
    constexpr int threads = cuda::rim::size;
    constexpr int two_sides = cuda::rim::bottom;
    const extent tiles = records::tiles_in(edges.extent());
    const records scratch{edges.extent(),           tiles,
                          records::nodes_in(tiles), records::most_runs_in(edges.extent()),
                          parents_.data(),          open_counts_.data(),
                          open_runs_.data()};
    const grid blocks{tiles.width, tiles.height, edges.batch()};
    const Backend& backend = parents_.backend();

    launch(backend, cuda::settle_tiles<threads, Source, Mask, Target>, blocks, {threads}, source, within, scratch,
           edges);
    if (tiles.area() == 1) return;
    launch(backend, cuda::join_tiles<two_sides>, blocks, {two_sides}, scratch);
    launch(backend, cuda::add_open_runs<threads, Target>, blocks, {threads}, scratch, edges);
  }

  /// Whether each tile of these images gets a multiprocessor of its own.
  bool has_few_tiles(const auto& images) const {
    return records::tiles_in(images.extent()).area() * images.batch() <= parents_.backend().multiprocessors();
  }

 private:
  buffer<union_find::node, Backend> parents_;
  buffer<int, Backend> open_counts_;
  buffer<cuda::open_run, Backend> open_runs_;
};

}  // namespace saccade::detail
