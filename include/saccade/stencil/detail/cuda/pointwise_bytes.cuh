// Chains without a radius, from bytes to bytes. They take so little time that the stores decide it. Rows are
// independent here, so each is cut where the target's addresses are multiples of 16.
#pragma once

#include "saccade/stencil/detail/cuda/engine.cuh"

namespace saccade::detail {
namespace cuda {

/// A thread takes one piece of 16 pixels.
template <class Chain, class Pixel, class Result>
struct map_bytes {
  static constexpr int piece = 16;
  Chain chain;
  image_view<const Pixel, device_space> source;
  image_view<Result, device_space> target;

  __device__ void operator()(int index, int y, int image) const {
    probe_chain<Pixel>(chain);
    const auto passes = plan<Pixel>(chain, image);
    const auto compute = [&](int x, Pixel pixel) { return passes.stage(point_window<Pixel>{{x, y, image}, pixel}); };
    const Pixel* const from = source.row(y, image);
    Result* const to = target.row(y, image);
    const auto head = min(static_cast<int>(-reinterpret_cast<std::uintptr_t>(to) % piece), source.width());
    const int pieces = max(source.width() - head - 4, 0) / piece;  // The last word that is read lies within the row.
    if (const int x = head + index * piece; index < pieces) {
      const auto* const bytes = reinterpret_cast<const std::uint8_t*>(from + x);
      const auto words = loose_reader<4>::load_inner(bytes, misalignment(bytes));
      const auto pixels = bit_cast<array<Pixel, piece>>(make_array<4>([&](int k) { return words[k]; }));
      *reinterpret_cast<uint4*>(to + x) =
          bit_cast<uint4>(make_array<piece>([&](int k) { return compute(x + k, pixels[k]); }));
    }
    // The first threads also take what is left at the row's ends.
    for (int k = index; k < source.width() - pieces * piece; k += threads_in(source.width())) {
      const int x = k < head ? k : k + pieces * piece;
      to[x] = compute(x, from[x]);
    }
  }

  SACCADE_HOST_DEVICE static int threads_in(int width) { return max(width / piece, warp_size); }
};

}  // namespace cuda

template <class Chain, class Pixel, class Result>
  requires(plan_of<Chain, Pixel>::is_first && sizeof(Pixel) == 1 && sizeof(Result) == 1)
void run_stencil(const cuda_backend& backend, const Chain& chain, const image_view<const Pixel, device_space>& source,
                 const image_view<Result, device_space>& target) {
  using task = cuda::map_bytes<Chain, Pixel, Result>;
  backend.for_each({task::threads_in(source.width()), source.height(), source.batch()}, task{chain, source, target});
}

}  // namespace saccade::detail
