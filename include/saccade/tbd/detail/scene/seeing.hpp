// Makes each frame's stars look like the scene's. They differ by transparency, seeing, guiding and what is left of the
// alignment's error. All of that is one small kernel for the whole frame, which is fitted on the brightest stars. So
// unlike a fit of each pixel, it takes nothing from a mover.
#pragma once

#include "saccade/fit/normal_equations.hpp"
#include "saccade/tbd/detail/preparation/residuals.hpp"

namespace saccade::detail {

/// The scene itself, three blurs of it, its two slopes and its two stretches; or the factors for those.
using star_terms = vectorn<float, 8>;

template <class Space>
struct scene_of_stars {
  image_view<const float, Space> scene;
  const level_and_spread* spread;  ///< Of the scene.
  int step;                        ///< A little more than the PSF's sigma, in pixels.

  SACCADE_HOST_DEVICE float flux_at(int x, int y) const {
    return scene(clamp(x, 0, scene.width() - 1), clamp(y, 0, scene.height() - 1)) - spread->level;
  }

  /// What does not stand out is the sensor's pattern or noise, which seeing does not change.
  SACCADE_HOST_DEVICE float light(int x, int y) const {
    const float flux = flux_at(x, y);
    return flux > 0 ? flux / (1 + square(square(3 * spread->spread / flux))) : 0;
  }

  /// A quick test, since most of the sky is empty.
  SACCADE_HOST_DEVICE bool is_near_star(int x, int y) const {
    float most = 0;
    for (int k = 0; k < 9; ++k)
      most = max(most, flux_at(x + (k % 3 - 1) * 3 * step / 2, y + (k / 3 - 1) * 3 * step / 2));
    return most > 3 * spread->spread;
  }

  SACCADE_DETAIL_OUT_OF_LINE SACCADE_HOST_DEVICE star_terms terms(int x, int y) const {
    const array<float, 4> narrow{{0.5F, 0.25F, 0, 0}};
    const array<float, 4> wide{{0.29F, 0.22F, 0.105F, 0.03F}};
    const int near = divide_up(step, 2);
    const auto at = [&](int dx, int dy) { return light(x + near * dx, y + near * dy); };
    const float own = at(0, 0);
    star_terms terms{
        {{own, -own, -own, (at(1, 0) + at(-1, 0) + at(0, 1) + at(0, -1)) / 4 - own, (at(1, 0) - at(-1, 0)) / 2,
          (at(0, 1) - at(0, -1)) / 2, at(1, 0) + at(-1, 0) - at(0, 1) - at(0, -1),
          (at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1)) / 2}}};
    for (int dy = -3; dy <= 3; ++dy) {
      for (int dx = -3; dx <= 3; ++dx) {
        const float value = light(x + step * dx, y + step * dy);
        terms[1] += narrow[abs(dx)] * narrow[abs(dy)] * value;
        terms[2] += wide[abs(dx)] * wide[abs(dy)] * value;
      }
    }
    return terms;
  }
};

/// The pixels around a bright star.
struct anchor {
  static constexpr int side = 7;
  static constexpr int size = side * side;
  static constexpr int least = 3;  ///< Fewer may all be slow movers.

  bool is_star;
  float variance;  ///< Of what the kernels leave of it, in units of the noise.
  array<pixel_index, size> pixels;
  array<star_terms, size> terms;
};

template <class Space>
struct star_residuals {
  residual_frames<Space> residuals;
  const level_and_spread* noise;
  star_terms* kernels;

  SACCADE_HOST_DEVICE evidence_sample operator()(const anchor& star, int k, int frame) const {
    return normalised(residuals(star.pixels[k].x, star.pixels[k].y, frame), noise[frame]);
  }
  SACCADE_HOST_DEVICE float misfit(const anchor& star, int k, int frame) const {
    const evidence_sample sample = (*this)(star, k, frame);
    return evidence_sample{sample.signal - sample.weight * dot(kernels[frame], star.terms[k]), sample.weight}.snr();
  }
};

/// A team takes the brightest pixel of one cell, if that is a peak that stands out.
template <class Space>
struct choose_anchors {
  static constexpr int team_size = 256;
  static constexpr float least_snr = 8;

  scene_of_stars<Space> stars;
  extent cells;
  anchor* anchors;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    const extent size = stars.scene.extent();
    const pixel_index span{divide_up(size.width, cells.width), divide_up(size.height, cells.height)};
    const rectangle cell = intersection({index % cells.width * span.x, index / cells.width * span.y, span.x, span.y},
                                        {0, 0, size.width, size.height});
    const auto pixel = [&](int k) { return pixel_index{cell.x + k % cell.width, cell.y + k / cell.width}; };
    std::uint64_t best = sort_key::none;
    for (const int k : team.share(cell.width * cell.height))
      best = min(best, sort_key::of_score(stars.scene(pixel(k).x, pixel(k).y), k));
    best = team_min(team, best);

    anchor& star = anchors[index];
    bool is_star =
        best != sort_key::none && sort_key::score(best) - stars.spread->level > least_snr * stars.spread->spread;
    for (const int k : team.share(is_star ? int{anchor::size} : 0)) {
      const pixel_index at = pixel(sort_key::index(best)) + 3 * stars.step * pixel_index{k % 7 - 3, k / 7 - 3} / 4;
      star.pixels[k] = {clamp(at.x, 0, size.width - 1), clamp(at.y, 0, size.height - 1)};
      star.terms[k] = stars.terms(star.pixels[k].x, star.pixels[k].y);
      is_star = is_star && stars.scene(star.pixels[k].x, star.pixels[k].y) <= sort_key::score(best);
    }
    is_star = !team.any(!is_star);
    if (team.leads()) star.is_star = is_star;
  }
};

/// A team takes a star. One that the kernels do not explain is saturated, varies or moves, and so loses its say.
template <class Space>
struct weigh_anchors {
  static constexpr int team_size = 256;

  star_residuals<Space> residuals;
  anchor* anchors;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int index) const {
    anchor& star = anchors[index];
    if (!star.is_star) return;
    const int count = anchor::size * residuals.residuals.frames.batch();
    float sum = 0;
    for (const int k : team.share(count)) sum += std::fabs(residuals.misfit(star, k % anchor::size, k / anchor::size));
    sum = team_sum(team, sum);
    if (team.leads()) star.variance = 1 + square(2 * sum / static_cast<float>(count));
  }
};

/// A team takes a frame.
template <class Space>
struct fit_kernels {
  static constexpr int team_size = 256;
  static constexpr float independent_share = 0.2F;  ///< Of a star's pixels.

  star_residuals<Space> residuals;
  span<const anchor, Space> anchors;
  bool* has_stars;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int frame) const {
    const auto count = static_cast<int>(anchors.size());
    int stars = 0;
    for (const int k : team.share(count)) stars += anchors[k].is_star ? 1 : 0;
    stars = team_sum(team, stars);
    if (frame == 0 && team.leads()) *has_stars = stars >= anchor::least;
    if (stars < anchor::least) return;

    normal_equations<float, 8> own{};
    for (const int index : team.share(count * anchor::size)) {
      const anchor& star = anchors[index / anchor::size];
      const int k = index % anchor::size;
      const evidence_sample sample = star.is_star ? residuals(star, k, frame) : evidence_sample{};
      if (sample.weight == 0) continue;
      const float variance = star.variance + square(residuals.misfit(star, k, frame) / 3);
      own = own + own.of(star.terms[k], sample.signal / sample.weight, independent_share * sample.weight / variance);
    }
    auto sums = normal_equations<float, 8>{team.sum_each(own.sums)}.as<double>();
    // The second part keeps the rounding of the sums from deciding between the blurs, which are much alike.
    for (int term = 0; term < 8; ++term) sums.add_prior(term, 0, (term < 4 ? 1 : 10) + 1e-4 * sums.at(term, term));
    if (!team.leads()) return;
    const star_terms kernel = sums.solution().template as<float>();
    residuals.kernels[frame] = std::isfinite(dot(kernel, kernel)) ? kernel : star_terms{};
  }
};

template <class Space>
struct apply_kernels {
  scene_of_stars<Space> stars;
  const star_terms* kernels;
  const bool* has_stars;
  evidence_view<Space> frames;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int /*z*/) const {
    if (!*has_stars || !stars.is_near_star(x, y)) return;
    const star_terms terms = stars.terms(x, y);
    if (!(dot(terms, terms) > square(stars.spread->spread / 2))) return;
    for (int frame = 0; frame < frames.batch(); ++frame)
      frames.signal(x, y, frame) -= frames.weight(x, y, frame) * dot(kernels[frame], terms);
  }
};

template <backend Backend>
class seeing_match {
  using space = space_of<Backend>;

 public:
  seeing_match(const Backend& backend, extent size, int frames, double psf_sigma)
      : step_(static_cast<int>(std::lround(max(1.6 * psf_sigma, 1.0)))),
        cells_{clamp(size.width / (6 * step_), 1, 16), clamp(size.height / (6 * step_), 1, 16)},
        anchors_(backend, cells_.area()),
        kernels_(backend, frames),
        spread_(backend, 1),
        has_stars_(backend, 1) {}

  /// Enqueues the work on filtered frames, in place.
  void operator()(evidence_view<space> frames, image_view<const float, space> scene, const level_and_spread* noise) {
    const Backend& backend = kernels_.backend();
    const auto count = static_cast<int>(cells_.area());
    const scene_of_stars<space> stars{scene, spread_.data(), step_};
    const star_residuals<space> residuals{{frames, scene}, noise, kernels_.data()};
    saccade::fill(backend, kernels_, {});
    backend.for_each_team(1, measure_image<space>{scene, spread_.data()});
    backend.for_each_team(count, choose_anchors<space>{stars, cells_, anchors_.data()});
    for (int round = 0; round < 3; ++round) {
      backend.for_each_team(count, weigh_anchors<space>{residuals, anchors_.data()});
      backend.for_each_team(frames.batch(), fit_kernels<space>{residuals, anchors_, has_stars_.data()});
    }
    backend.for_each({frames.width(), frames.height()},
                     apply_kernels<space>{stars, kernels_.data(), has_stars_.data(), frames});
  }

 private:
  int step_;
  extent cells_;
  buffer<anchor, Backend> anchors_;
  buffer<star_terms, Backend> kernels_;
  buffer<level_and_spread, Backend> spread_;
  buffer<bool, Backend> has_stars_;
};

}  // namespace saccade::detail
