// Brings a part of each frame of a `frame_sequence` to the backend, with what is known about its pixels.
#pragma once

#include <array>

#include "saccade/exposures/frame_sequence.hpp"
#include "saccade/tbd/preparation_options.hpp"

namespace saccade {

template <backend Backend>
class sequence_feed {
  using space = space_of<Backend>;

 public:
  /// Throws if the variance, the mask, the dark or the flat does not fit the frames.
  sequence_feed(const Backend& backend, const frame_sequence& frames, rectangle part)
      : part_(part),
        sources_{{frames.variance, frames.dark, frames.flat}},
        host_mask_(frames.mask),
        pixels_(backend, {{part.width, part.height}}),
        mask_(backend, {frames.mask.empty() ? extent{} : pixels_.extent()}) {
    const auto require_fitting = [&](const char* name, frame_sequence::frame plane) {
      if (!plane.empty()) require_size(name, plane, frames.size, plane.batch() == 1 ? 1 : frames.count());
    };
    require_fitting("the variance", frames.variance);
    require_fitting("the mask", frames.mask);
    require_fitting("the dark", frames.dark);
    require_fitting("the flat", frames.flat);
    for (const auto& source : sources_)
      planes_.emplace_back(backend, shape<float>{source.empty() ? extent{} : pixels_.extent()});
  }

  /// Enqueues the copies. The frames must come in order, from the first.
  void take(int index, frame_sequence::frame frame) {
    const Backend& backend = pixels_.backend();
    const auto is_new = [&](frame_sequence::frame plane) { return !plane.empty() && index < plane.batch(); };
    copy_part(backend, frame, part_, pixels_.view());
    for (std::size_t k = 0; k < sources_.size(); ++k) {
      if (is_new(sources_[k])) copy_part(backend, sources_[k].images(index), part_, planes_[k].view());
    }
    if (!is_new(host_mask_)) return;
    auto bytes = make_image<std::uint8_t>(cpu_backend{}, mask_.extent());
    for (int y = 0; y < part_.height; ++y) {
      for (int x = 0; x < part_.width; ++x) bytes(x, y) = host_mask_(part_.x + x, part_.y + y, index) == 0 ? 0 : 1;
    }
    copy(backend, bytes, mask_);
    backend.synchronize();
  }

  image_view<float, space> pixels() { return pixels_; }

  pixel_quality<space> quality() const {
    const auto given = [](const auto& plane) { return plane.view().images(0, plane.view().empty() ? 0 : 1); };
    return {.variance = given(planes_[0]), .mask = given(mask_), .dark = given(planes_[1]), .flat = given(planes_[2])};
  }

  /// How the part was taken, if the whole frame was taken so.
  exposure of_part(exposure whole) const {
    const pixel_index corner{part_.x, part_.y};
    if (whole.lens.scale == 0) whole.motion = homography{shift{-1.0 * corner.as<double>()}} * whole.motion;
    if (whole.lens.scale != 0) whole.lens.terms[0] = whole.lens.terms[0] - corner.as<float>();
    return whole;
  }

 private:
  rectangle part_;
  std::array<frame_sequence::frame, 3> sources_;
  frame_sequence::frame host_mask_;
  image<float, Backend> pixels_;
  image<std::uint8_t, Backend> mask_;
  std::vector<image<float, Backend>> planes_;
};

}  // namespace saccade
