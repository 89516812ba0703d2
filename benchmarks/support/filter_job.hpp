// Work that makes one image of another, with one check for all who do it.
#pragma once

#include "support/npp.hpp"
#include "support/opencv_peer.hpp"
#include "support/pictures.hpp"

/// The check that each pixel is expected(source, x, y).
auto pixels_are(auto expected, double tolerance = 0) {
  return [=](const grey_image& source, const auto& found) {
    const auto is_right = [&](int x, int y) { return std::abs(found(x, y) - expected(source, x, y)) <= tolerance; };
    return share_where(found.extent(), is_right, checked_rows);
  };
}

#ifdef SACCADE_HAS_NPP
/// Two packed 8-bit images, as NPP takes them.
struct npp_images {
  const Npp8u* source;
  NppiSize size;
  Npp8u* target;
  NppiSize target_size;
  NppStreamContext context;
};
#endif

/// A `Target` of bool is a bit mask for saccade. For its peers, and for the check, it is an image of 0 and 255.
template <class Target = std::uint8_t, class Pixel = std::uint8_t>
struct filter_job {
  static constexpr bool makes_mask = std::same_as<Target, bool>;
  using result = sc::image<std::conditional_t<makes_mask, std::uint8_t, Target>>;

  workload work;
  std::function<double(const grey_image& source, const result& found)> share_right;
  double scale = 1;  ///< The target's size over the source's.
  grey_image (*picture)(sc::extent) = busy_picture;

  sc::extent scaled(sc::extent size) const {
    return {static_cast<int>(std::ceil(scale * size.width)), static_cast<int>(std::ceil(scale * size.height))};
  }

  void check(benchmark::State& state, const grey_image& source, const result& found, double least = 1) const {
    check_share(state, "agreement", share_right(source, found), least);
  }

  /// make(backend, shape) gives what is called with the two images.
  void by_algorithm(auto make) const {
    add_trials(work, [job = *this, make]<class Backend>(const trial<Backend>& run) {
      const grey_image source = job.picture(run.extent);
      const auto frame = sc::upload(run.backend, as_type<Pixel>(source));
      auto target = make_target(run.backend, job.scaled(run.extent));
      auto filter = make(run.backend, frame.shape());
      run.time([&] { filter(frame, target); },
               sizeof(Pixel) + sc::square(job.scale) * (makes_mask ? 1.0 / 8 : sizeof(Target)));
      job.check(run.state, source, target.to_host());
    });
  }

  /// call(backend, source, target) does the work.
  void by_function(auto call) const {
    by_algorithm([call](const auto& backend, auto /*shape*/) {
      return [call, &backend](const auto& source, auto& target) { call(backend, source, target); };
    });
  }

  void by_stage(auto stage) const {
    by_function(
        [stage](const auto& backend, const auto& source, auto& target) { sc::apply(backend, stage, source, target); });
  }

#ifdef SACCADE_HAS_OPENCV
  /// call(source, target) takes two matrices. The share `least` of the pixels must be right.
  void by_opencv(auto call, double least = 1) const {
    add_opencv_trials(work, [job = *this, call, least](const cpu_trial& run) {
      const grey_image source = job.picture(run.extent);
      const auto frame = as_type<Pixel>(source);
      result target{run.backend, {job.scaled(run.extent)}};
      auto filter = call;
      run.time([&, in = as_mat(frame), out = as_mat(target)] { filter(in, out); });
      job.check(run.state, source, target, least);
    });
  }
#endif

#ifdef SACCADE_HAS_NPP
  /// make(gpu, npp_images) gives a call that returns NPP's status. NPP has its own ways of rounding and of treating
  /// the border, so a tenth of the pixels may differ.
  void by_npp(auto make) const {
    const auto body = [job = *this, make](const gpu_trial& run) {
      const grey_image source = job.picture(run.extent);
      const auto frame = sc::upload(run.backend, source);
      auto target = sc::make_image<std::uint8_t>(run.backend, job.scaled(run.extent));
      auto call = make(run.backend, npp_images{frame.data(), npp_size(run.extent), target.data(),
                                               npp_size(target.extent()), npp_context(run.backend)});
      run.time([&] { require_npp(call()); });
      job.check(run.state, source, target.to_host(), 0.9);
    };
    add_trials(work, body, "NPP");
  }
#endif

  static auto make_target(const auto& backend, sc::extent size) {
    if constexpr (makes_mask) {
      return sc::make_mask(backend, size);
    } else {
      return sc::make_image<Target>(backend, size);
    }
  }
};
