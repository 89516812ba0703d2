// How the camera has moved between a reference and a frame. docs/registration.md describes the method.
#pragma once

#include "saccade/core/parameter.hpp"
#include "saccade/warp/detail/registration/band_pass.hpp"
#include "saccade/warp/detail/registration/finding.hpp"
#include "saccade/warp/detail/registration/search.hpp"
#include "saccade/warp/pyramid.hpp"

namespace saccade {

/// Finds the motion of a textured scene or a star field. Pixels are floats, with NaN where they are missing, or
/// unsigned integers of 8 or 16 bits.
template <class Pixel, backend Backend>
class registration {
  using space = space_of<Backend>;
  static_assert(std::same_as<Pixel, float> || std::same_as<Pixel, std::uint8_t> || std::same_as<Pixel, std::uint16_t>,
                "saccade: registration takes grey pixels: float, std::uint8_t or std::uint16_t");

 public:
  /// For frames of at most this extent, in batches of any size. Throws if it has no pixels.
  registration(const Backend& backend, shape<Pixel> largest, const registration_options& options = {})
      : options_(validated(options)),
        cleaned_(backend, {not_empty(largest.extent)}, coarse_level(largest.extent) + 1),
        coarse_(coarse_level(largest.extent)),
        reference_responses_(make_responses()),
        frame_responses_(make_responses()),
        reference_(backend),
        state_(backend, 1) {
    reference_levels_ = levels_in(reference_responses_);
  }

  /// Enqueues taking in the one image that frames are compared with. It need not be kept. Throws if it is too large.
  void set_reference(checked<image_view<const Pixel, space>> reference) {
    require_equal("the reference's batch size", reference.batch(), 1);
    require_fits("the reference", reference, reference_responses_[0].shape());
    coarse_ = coarse_level(not_empty(reference.extent()));
    reference_levels_ = band_pass(reference, reference_responses_);
    detail::registering::reference_features* const kept = reference_.data();
    for (const int level : {0, 1})
      find_features(reference_levels_, &kept->level_numbers[level], &kept->of_level[level]);
    backend().for_each_team(1, detail::registering::choose_search_level{kept});
  }

  /// Enqueues aligning each frame of a batch, to a `result` or a buffer with an element for each. Frames may have
  /// another size than the reference. Throws if they are too large.
  void operator()(checked<image_view<const Pixel, space>> frames, span<alignment, space> alignments) {
    require_equal("the number of alignments", alignments.size(), frames.batch());
    for (int index = 0; index < frames.batch(); ++index) align(frames.images(index), alignments.data() + index);
  }

 private:
  using responses = array<image<float, Backend>, 2>;

  /// The first level that is small enough for a perspective to move its features by only a few pixels.
  static int coarse_level(extent size) {
    int level = 1;
    for (size = halved(size); size.area() > 1 << 17; size = halved(size)) ++level;
    return level;
  }

  const Backend& backend() const { return cleaned_.backend(); }
  int level_number(int which) const { return which == 0 ? 0 : coarse_; }

  responses make_responses() const {
    return {{make_image<float>(backend(), cleaned_.level(0).extent()),
             make_image<float>(backend(), cleaned_.level(1).extent())}};
  }

  detail::registering::band_levels<space> levels_in(responses& storage) const {
    const auto level = [&](int which) {
      const auto pixels = cleaned_.level(level_number(which));
      return detail::registering::band_level<space>{scratch_for(storage[which], pixels),
                                                    detail::registering::feature_grid(pixels.extent()),
                                                    static_cast<float>(1 << level_number(which))};
    };
    return {{level(0), level(1)}};
  }

  detail::registering::band_levels<space> band_pass(image_view<const Pixel, space> frame, responses& storage) {
    not_empty(frame.extent());
    cleaned_(detail::registering::remove_defects<Pixel>{}, frame);
    for (const int which : {0, 1}) {
      const auto level = cleaned_.level(level_number(which));
      apply(backend(), detail::registering::band_pass<Pixel>{}, level, scratch_for(storage[which], level));
    }
    return levels_in(storage);
  }

  void find_features(const detail::registering::band_levels<space>& levels, const int* level,
                     detail::registering::feature_set* target) {
    using task = detail::registering::find_features<Pixel, space>;
    backend().for_each_team(task::teams, task{cleaned_.level(0), levels, level, target});
    backend().for_each_team(1, detail::registering::bound_noise{target});
  }

  void align(image_view<const Pixel, space> frame, alignment* target) {
    using namespace detail::registering;
    search_state* const state = state_.data();
    const search_input<space> input{reference_.data(),
                                    &state->features,
                                    &state->pairs,
                                    reference_levels_,
                                    band_pass(frame, frame_responses_),
                                    centred_coordinates::of(reference_levels_[0].response.extent())};
    find_features(input.frame_levels, &input.reference->search_level, &state->features);
    backend().for_each_team(pair_features<space>::teams, pair_features<space>{input, &state->pairs});
    backend().for_each_team(proposal::groups, score_proposals<space>{input, state->best_proposals.begin()});
    backend().for_each_team(1, choose_guess<space>{input, state->best_proposals.begin(), &state->guess});
    backend().for_each_team(match_features<space>::teams, match_features<space>{input, state, false});
    backend().for_each_team(3, fit_motions<space>{input, state, false});
    backend().for_each_team(match_features<space>::teams, match_features<space>{input, state, true});
    backend().for_each_team(2, fit_motions<space>{input, state, true});
    backend().for_each_team(1, report_alignment<space>{input, state, options_.model, target});
  }

  registration_options options_;
  pyramid<Pixel, Backend> cleaned_;
  int coarse_;  ///< The level of the pyramid, which the reference's size decides.
  responses reference_responses_;
  responses frame_responses_;
  detail::registering::band_levels<space> reference_levels_{};
  result<detail::registering::reference_features, Backend> reference_;
  buffer<detail::registering::search_state, Backend> state_;
};

}  // namespace saccade
