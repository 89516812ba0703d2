// Frames in host memory or in files, with all that is known about them.
#pragma once

#include <functional>
#include <memory>

#include "saccade/core/copy.hpp"
#include "saccade/core/image.hpp"
#include "saccade/exposures/exposure.hpp"

namespace saccade {

/// It can be gone through again and again, so the frames need not fit in memory.
struct frame_sequence {
  using frame = image_view<const float, host_space>;
  using visitor = std::function<void(int, frame)>;

  extent size{};  ///< The greatest width and height of any frame.
  std::vector<double> times{};
  std::function<void(const visitor&)> for_each{};  ///< Calls visit(index, frame) on each in turn.

  // The rest may be left empty.

  exposure_list exposures{};  ///< If they are known. The frames are then not aligned anew.
  /// For each frame, roughly where a pixel of the first lies in it, as their WCSs say. NaN for one that has none.
  std::vector<cubic_map> guesses{};
  /// As in `pixel_quality`, but a mask's pixels are floats. Each holds one image of `size`, or one for each frame.
  frame variance{}, mask{}, dark{}, flat{};

  /// Of a batch, which must outlive it.
  static frame_sequence of(frame frames, std::vector<double> times) {
    require_equal("the number of times", std::ssize(times), frames.batch());
    return {.size = frames.extent(), .times = std::move(times), .for_each = [frames](const visitor& visit) {
              for (int index = 0; index < frames.batch(); ++index) visit(index, frames.images(index));
            }};
  }

  int count() const { return static_cast<int>(times.size()); }
};

/// Enqueues copying the `part` of a host frame to a target of that size. What the frame does not reach becomes NaN.
template <backend Backend>
void copy_part(const Backend& backend, frame_sequence::frame frame, rectangle part,
               image_view<float, space_of<Backend>> target) {
  const rectangle seen = intersection(part, {0, 0, frame.width(), frame.height()});
  if (seen.width < part.width || seen.height < part.height) saccade::fill(backend, target, static_cast<float>(missing));
  if (!seen.empty())
    copy(backend, frame.region(seen), target.region({seen.x - part.x, seen.y - part.y, seen.width, seen.height}));
}

}  // namespace saccade
