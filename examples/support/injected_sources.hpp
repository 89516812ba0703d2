// Faint sources that are added to frames on any backend, to measure what share of them a search finds.
#pragma once

#include "saccade/pipelines/injection.hpp"
#include "support/star_field.hpp"

namespace examples {

/// The sources of each ideal SNR that were added and found. That is the SNR of an exact sum along the true track.
struct completeness {
  static constexpr int least_snr = 6;
  static constexpr int most_snr = 10;

  std::array<int, most_snr + 1> added{};
  std::array<int, most_snr + 1> found{};
  int false_alarms = 0;

  double share(int snr) const {
    return static_cast<double>(found.at(static_cast<std::size_t>(snr))) / added.at(static_cast<std::size_t>(snr));
  }
};

template <class Space>
struct draw_noise {
  sc::image_view<float, Space> frames;
  std::uint64_t seed;

  SACCADE_HOST_DEVICE void operator()(int x, int y, int frame) const {
    sc::random_sequence random{seed, static_cast<std::uint64_t>(frame),
                               static_cast<std::uint64_t>(y * frames.width() + x)};
    frames(x, y, frame) = static_cast<float>(random.normal());
  }
};

/// Normal noise with a deviation of 1.
template <class Backend>
sc::image<float, Backend> noise_frames(const Backend& backend, sc::extent size, int count, std::uint64_t seed) {
  auto frames = sc::make_image<float>(backend, size, count);
  backend.for_each({size.width, size.height, count}, draw_noise<sc::space_of<Backend>>{frames, seed});
  return frames;
}

struct injection_options {
  double max_speed = 1;
  double least_speed_share = 0.3;  ///< Slower sources would be taken for stars.
  int spacing = 120;               ///< There is a source in each square of this side, at the middle time.
  double psf_sigma = 1;
  double noise = 1;  ///< The deviation that the SNRs count in.
  std::uint64_t seed = 1;
};

/// The sources take the ideal SNRs in turn, and stay inside the field.
class injected_sources {
 public:
  injected_sources(sc::extent size, std::vector<double> times, const injection_options& options)
      : times_(std::move(times)), sigma_(options.psf_sigma) {
    const auto [first, last] = std::ranges::minmax(times_);
    half_span_ = (last - first) / 2;
    sc::random_sequence random{options.seed, 2, 0};
    const sc::pixel_index squares{size.width / options.spacing, size.height / options.spacing};
    for (int k = 0; k < squares.x * squares.y; ++k) {
      const int snr = completeness::least_snr + static_cast<int>((options.seed + sources_.size()) % 5);
      sc::mover source{.time = first + half_span_,
                       .snr = static_cast<float>(snr),
                       .flux = flux_for_snr(options.noise * snr / std::sqrt(times_.size()), sigma_)};
      const auto stays_inside = [&] {
        const auto fits = [&](int axis, int side) {
          return std::abs(source.position[axis] - side / 2.0) + std::abs(source.velocity[axis]) * half_span_ <
                 side / 2.0 - 4 * sigma_;
        };
        return fits(0, size.width) && fits(1, size.height);
      };
      const sc::pixel_index place{k % squares.x, k / squares.x};
      for (int attempt = 0; attempt < 100 && !stays_inside(); ++attempt) {
        const double angle = random.uniform(0, 2 * sc::pi);
        const double speed = options.max_speed * std::sqrt(random.uniform(sc::square(options.least_speed_share), 1));
        source.position =
            options.spacing * (place.as<double>() + sc::vec2{random.uniform(0.2, 0.8), random.uniform(0.2, 0.8)});
        source.velocity = speed * sc::vec2{std::cos(angle), std::sin(angle)};
      }
      if (stays_inside()) sources_.push_back(source);
    }
  }

  /// `shifts` is empty, or holds how far the scene has moved in each frame.
  template <class Backend>
  void add_to(const Backend& backend, sc::image_view<float, sc::space_of<Backend>> frames,
              std::vector<sc::vec2> shifts = {}) const {
    shifts.resize(times_.size());
    const auto sources = sc::upload(backend, sources_);
    for (std::size_t k = 0; k < times_.size(); ++k) {
      const sc::exposure taken{.motion = sc::shift{shifts[k]}, .psf_sigma = static_cast<float>(sigma_)};
      sc::inject_movers(backend, sources.view(), times_[k], taken, frames.images(static_cast<int>(k)));
    }
    backend.synchronize();
  }

  /// Adds to the counts. A source is found if a mover is within four sigmas of it at the first and the last time.
  void score(const std::vector<sc::mover>& movers, completeness& counts) const {
    const auto matches = [&](const sc::mover& source, const sc::mover& mover) {
      const auto apart = [&](double time) { return norm(source.position_at(time) - mover.position_at(time)); };
      return std::max(apart(source.time - half_span_), apart(source.time + half_span_)) < 4 * sigma_;
    };
    for (const sc::mover& source : sources_) {
      const auto snr = static_cast<std::size_t>(source.snr);
      ++counts.added.at(snr);
      counts.found.at(snr) +=
          std::ranges::any_of(movers, [&](const auto& mover) { return matches(source, mover); }) ? 1 : 0;
    }
    for (const sc::mover& mover : movers)
      counts.false_alarms +=
          std::ranges::none_of(sources_, [&](const auto& source) { return matches(source, mover); }) ? 1 : 0;
  }

 private:
  std::vector<double> times_;
  double sigma_;
  double half_span_;
  std::vector<sc::mover> sources_;
};

}  // namespace examples
