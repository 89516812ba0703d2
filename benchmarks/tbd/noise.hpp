// The frames that the filters are timed on.
#pragma once

#include "saccade/tbd/evidence.hpp"
#include "support/timing.hpp"

template <class Space>
struct fill_with_noise {
  sc::evidence_view<Space> frames;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int frame) const {
    sc::random_sequence random{1, static_cast<std::uint64_t>(frame),
                               static_cast<std::uint64_t>(y * frames.width() + x)};
    frames.signal(x, y, frame) = static_cast<float>(random.uniform(-1.7, 1.7));
    frames.weight(x, y, frame) = static_cast<float>(random.uniform(0.5, 1.5));
  }
};

template <class Backend>
sc::evidence<Backend> noise(const Backend& backend, int side, int count) {
  auto frames = sc::make_evidence(backend, {side, side}, count);
  backend.for_each({side, side, count}, fill_with_noise<sc::space_of<Backend>>{frames});
  return frames;
}
