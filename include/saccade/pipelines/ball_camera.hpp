// One camera's colour frames in, its balls out: live, or from a recording.
#pragma once

#include <functional>

#include "saccade/balls/ball_linker.hpp"
#include "saccade/balls/ball_paths.hpp"
#include "saccade/pipelines/ball_spotter.hpp"

namespace saccade {

/// Follows balls through the frames of a camera that may shake and pan. It needs no calibration. Every call but the
/// constructor only enqueues, so a frame's whole work can be captured as one graph.
template <backend Backend>
class ball_camera {
  using space = space_of<Backend>;

 public:
  /// For frames of this extent. Throws if it is empty, or an option is invalid.
  ball_camera(const Backend& backend, extent frame, const ball_search& search,
              const background_options& background = {})
      : spot_(backend, frame, search, background), candidates_(backend, max_candidates), link_(backend, search) {}

  /// Enqueues the work on the next frame, and lists its balls by their ids. The time is in any unit.
  void operator()(checked<image_view<const colour<std::uint8_t>, space>> frame, per_frame<double, space> time,
                  checked<list_view<seen_ball, space>> balls) {
    time.require_live(spot_.backend(), "the time");
    spot_(frame, candidates_, link_.colours());
    link_(candidates_, time, balls);
  }

  /// Those of the latest frame.
  const list<ball_candidate, Backend>& candidates() const { return candidates_; }

 private:
  ball_spotter<Backend> spot_;
  list<ball_candidate, Backend> candidates_;
  ball_linker<Backend> link_;
};

/// One camera's frames, which can be read more than once.
struct colour_recording {
  std::vector<double> numbers;  ///< Each frame's time, in frames: 0, 1, 2 and so on, unless some are missing.
  /// Returns a frame. It is called for each in turn, and then again from the first.
  std::function<image<colour<std::uint8_t>>(int index)> read;
};

/// The balls in every frame of a recording, by what earlier and later frames show. It waits for the backend. Throws if
/// an option is invalid, the numbers do not rise, or the frames differ in size.
template <backend Backend>
ball_paths find_balls(const Backend& backend, const colour_recording& recording, const ball_search& search,
                      const background_options& background = {}) {
  constexpr int frames_to_learn = 24;
  const auto count = static_cast<int>(recording.numbers.size());
  if (count == 0) return choose_balls({}, search);
  std::vector<image<colour<std::uint8_t>>> opening;
  for (int index = 0; index < min(count, frames_to_learn); ++index) opening.push_back(recording.read(index));
  ball_spotter<Backend> spot{backend, opening.front().extent(), search, background};
  image<colour<std::uint8_t>, Backend> frame{backend, opening.front().shape()};
  list<ball_candidate, Backend> candidates{backend, max_candidates};
  list<vec3f, Backend> colours{backend, max_balls};

  const auto search_with = [&](const std::vector<vec3f>& known) {
    colours.upload(known);
    spot.reset();
    // The opening frames run backward first, so that the first frame has a background.
    for (std::size_t index = opening.size(); index-- > 0;) {
      copy(backend, opening[index], frame);
      spot.learn(frame);
    }
    std::vector<spotted_frame> frames;
    std::vector<std::size_t> sources;  // A frame that repeats the one before it has that one's balls.
    image<colour<std::uint8_t>> before{{}, {}};
    for (const double number : recording.numbers) {
      image<colour<std::uint8_t>> pixels = recording.read(static_cast<int>(sources.size()));
      const auto bytes = static_cast<std::size_t>(3 * pixels.extent().area());
      if (pixels.extent() != before.extent() || std::memcmp(pixels.data(), before.data(), bytes) != 0) {
        copy(backend, pixels, frame);
        spot(frame, candidates, colours);
        frames.push_back({number - static_cast<double>(sources.size() - frames.size()), candidates.to_host()});
      }
      sources.push_back(frames.size() - 1);
      before = std::move(pixels);
    }
    const ball_paths chosen = choose_balls(std::move(frames), search);
    ball_paths paths{.frames = {}, .colours = chosen.colours};
    for (const std::size_t source : sources) paths.frames.push_back(chosen.frames[source]);
    return paths;
  };
  // A second search finds the balls that have a colour of their own in hands and before players too.
  ball_paths paths = search_with(search.colours);
  std::vector<vec3f> telling = paths.colours;
  std::erase_if(telling, [](vec3f own) { return colour_likeness::saturation(own) < 0.3F; });
  return telling.empty() ? paths : search_with(telling);
}

}  // namespace saccade
