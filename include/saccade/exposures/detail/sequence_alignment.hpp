// Aligns a whole sequence, with the host to decide what to try next and what to believe.
#pragma once

#include "saccade/exposures/detail/live_alignment.hpp"
#include "saccade/exposures/frame_sequence.hpp"
#include "saccade/warp/registration.hpp"
#include "saccade/warp/warp_image.hpp"

namespace saccade::detail {

struct aligned_frame {
  exposure taken{};
  alignment_status status = alignment_status::no_match;
  int matches = 0;

  bool is_ok() const { return status == alignment_status::ok; }
};

/// Whether the shifts lie on a line in time, and rest on only two sources. Those may be movers with one velocity.
inline bool may_follow_movers(const std::vector<aligned_frame>& frames, const std::vector<double>& times,
                              rectangle view) {
  std::vector<double> matches;
  array<normal_equations<double, 2>, 2> sums{};
  const auto for_each_aligned = [&](const auto& visit) {
    for (std::size_t k = 0; k < frames.size(); ++k) {
      if (frames[k].is_ok())
        visit(frames[k], vectorn<double, 2>{{{1, times[k] - times[0]}}}, frames[k].taken.shift_of(view));
    }
  };
  for_each_aligned([&](const aligned_frame& frame, vectorn<double, 2> basis, vec2 shift) {
    matches.push_back(frame.matches);
    for (const int axis : {0, 1}) sums[axis] = sums[axis] + sums[axis].of(basis, shift[axis]);
  });
  double squares = 0;
  for_each_aligned([&](const aligned_frame& /*frame*/, vectorn<double, 2> basis, vec2 shift) {
    for (const int axis : {0, 1}) squares += square(dot(sums[axis].solution(), basis) - shift[axis]);
  });
  return quantile(matches, 0.5) < matches_of_a_scene && squares < square(0.4) * static_cast<double>(matches.size());
}

template <backend Backend>
class sequence_aligner {
  using frame_view = image_view<const float, space_of<Backend>>;

 public:
  sequence_aligner(const Backend& backend, const frame_sequence& frames)
      : frames_(frames),
        view_{0, 0, frames.size.width, frames.size.height},
        images_(backend, {frames.size, 4}),
        with_reference_(backend, {frames.size}),
        found_(backend) {}

  /// Calls visit(index, frame) once for each frame, on the backend. Returns false if there is no scene to go by.
  bool operator()(const std::function<void(int, frame_view)>& visit, exposure_list& exposures,
                  std::vector<alignment_status>& statuses) {
    const int count = frames_.count();
    std::vector<aligned_frame> best = align_to(0, visit);
    for (const int other_frame : {count / 2, count - 1 - count / 4}) {
      if (2 * aligned(best) > count || other_frame == 0) break;
      std::vector<aligned_frame> other = align_to(other_frame, [](int /*index*/, frame_view /*frame*/) {});
      if (aligned(other) > aligned(best)) best = std::move(other);
    }
    const bool has_scene =
        aligned(best) >= max(count / 4, 2) && (has_guesses() || !may_follow_movers(best, frames_.times, view_));
    if (!has_scene) return follow_guesses(exposures, statuses);

    const homography to_first = std::ranges::find_if(best, &aligned_frame::is_ok)->taken.motion.inverse();
    std::vector<double> errors;  // Of the guesses.
    bool moves = false;
    for (std::size_t k = 0; k < best.size(); ++k) {
      exposures[k] = {best[k].taken.motion * to_first, best[k].taken.lens};
      if (!best[k].is_ok()) continue;
      moves = moves || exposures[k].misfit(view_, {}) > 1;
      errors.push_back(norm(exposures[k].shift_of(view_) - guess_for(k).shift_of(view_)));
    }
    // Where many frames fail and the rest stand still, the scene is only faint.
    const bool trusts_guesses = quantile(errors, 0.9) < 0.5;
    const bool stands_still = !moves && 4 * aligned(best) < 3 * count;
    for (std::size_t k = 0; k < best.size(); ++k) {
      if (best[k].is_ok()) continue;
      const bool is_guessed = trusts_guesses && has_guess(k);
      exposures[k] = is_guessed ? guess_for(k) : exposure{.is_used = stands_still};
      statuses[k] = exposures[k].is_used ? alignment_status::ok : best[k].status;
    }
    return true;
  }

 private:
  enum slot : std::uint8_t { latest, latest_laid, reference, previous };

  static int aligned(const std::vector<aligned_frame>& frames) {
    return static_cast<int>(std::ranges::count_if(frames, &aligned_frame::is_ok));
  }

  const Backend& backend() const { return images_.backend(); }
  image_view<float, space_of<Backend>> image_in(slot which) { return images_.view().images(which); }

  bool has_guesses() const { return !frames_.guesses.empty(); }
  bool has_guess(std::size_t frame) const { return has_guesses() && is_finite(frames_.guesses[frame]({})); }
  exposure guess_for(std::size_t frame) const {
    return has_guess(frame) ? exposure{.lens = frames_.guesses[frame]} : exposure{.motion = shift{{missing, missing}}};
  }

  bool follow_guesses(exposure_list& exposures, std::vector<alignment_status>& statuses) const {
    for (std::size_t k = 0; k < exposures.size() && has_guesses(); ++k) {
      exposures[k] = has_guess(k) ? guess_for(k) : exposure{.is_used = false};
      statuses[k] = has_guess(k) ? alignment_status::ok : alignment_status::no_match;
    }
    return has_guesses();
  }

  /// A frame that fails is tried against the last one that did not, which then becomes the reference. So a camera may
  /// pan away from its first view.
  std::vector<aligned_frame> align_to(int first, const std::function<void(int, frame_view)>& visit) {
    std::vector<aligned_frame> results(static_cast<std::size_t>(frames_.count()));
    aligned_frame key{.status = alignment_status::ok};
    aligned_frame last = key;
    bool last_is_key = true;
    const auto begin_with = [&](int index, frame_sequence::frame frame) {
      copy_part(backend(), frame, view_, image_in(latest));
      const bool is_laid = index > 0 && has_guess(static_cast<std::size_t>(index));
      if (is_laid) key.taken.lens = frames_.guesses[static_cast<std::size_t>(index)];
      copy(backend(), laid_by(key.taken.lens), image_in(reference));
      with_reference_.set_reference(image_in(reference));
      backend().synchronize();
    };
    if (first > 0)
      frames_.for_each([&](int index, auto frame) {
        if (index == first) begin_with(index, frame);
      });

    frames_.for_each([&](int index, frame_sequence::frame frame) {
      if (index == 0 && first == 0) begin_with(index, frame);
      copy_part(backend(), frame, view_, image_in(latest));
      visit(index, image_in(latest));
      aligned_frame& result = results[static_cast<std::size_t>(index)];
      result = aligned_with(key, static_cast<std::size_t>(index));
      if (!result.is_ok() && !last_is_key) {
        with_reference_.set_reference(image_in(previous));
        if (const aligned_frame second = aligned_with(last, static_cast<std::size_t>(index)); second.is_ok()) {
          result = second;
          key = last;
          copy(backend(), image_in(previous), image_in(reference));
        } else {
          with_reference_.set_reference(image_in(reference));
        }
      }
      if (!result.is_ok()) return;
      copy(backend(), laid_by(result.taken.lens), image_in(previous));
      last = result;
      last_is_key = index == first;
    });
    return results;
  }

  frame_view laid_by(const cubic_map& lens) {
    if (lens.scale == 0) return image_in(latest);
    warp(backend(), image_in(latest), lens, image_in(latest_laid), cubic_sampler{});
    return image_in(latest_laid);
  }

  /// A frame is tried as it is, which tells the sensor's flaws from its stars, and as its guess lays it on the first.
  /// The latter comes first if the guess is far from a shift.
  aligned_frame aligned_with(const aligned_frame& key, std::size_t frame) {
    const exposure guess = guess_for(frame);
    const bool is_bent = has_guess(frame) && guess.misfit(view_) > 1;
    aligned_frame result;
    for (int attempt = 0; attempt < (has_guess(frame) ? 2 : 1) && !result.is_ok(); ++attempt) {
      const cubic_map lens = (attempt == 0) == is_bent ? guess.lens : cubic_map{};
      with_reference_(laid_by(lens), found_);
      const alignment found = found_.to_host();
      result.status = found.status == alignment_status::ok ? alignment_status::no_match : found.status;
      if (!is_rigid(found)) continue;
      result = {
          {significant_motion(found, frames_.size) * key.taken.motion, lens}, alignment_status::ok, found.matches};
    }
    return result;
  }

  const frame_sequence& frames_;
  rectangle view_;
  image<float, Backend> images_;
  registration<float, Backend> with_reference_;
  result<alignment, Backend> found_;
};

}  // namespace saccade::detail
