// Where to look for the ball in a pair of whole frames.
#pragma once

#include "saccade/balls/sighting.hpp"
#include "saccade/primitives/best_k.hpp"
#include "saccade/regions/components.hpp"

namespace saccade {

/// How much a region of foreground looks like a ball: it is round, and the larger the better.
struct ball_promise {
  double max_radius;  ///< Of the ball, in pixels.

  /// A positive number.
  SACCADE_HOST_DEVICE float operator()(const region& blob) const {
    constexpr float fill_of_a_disc = 0.8F;  // π/4 of its box. A part of one fills less, but more is no ball.
    constexpr float penalty = 3;            // A full box then ranks with one that is a fifth full.
    constexpr float least_roundness = 0.1F;
    constexpr float most_radii = 3;  // A larger region is something else, and ranks below every other size.
    const auto size = static_cast<float>(max(blob.box().width, blob.box().height));
    const float fill = static_cast<float>(blob.area) / square(size);
    const float roundness =
        fill < fill_of_a_disc ? fill : max(fill_of_a_disc - penalty * (fill - fill_of_a_disc), least_roundness);
    return square(roundness) * (size > most_radii * static_cast<float>(max_radius) ? 0.5F : std::sqrt(size));
  }
};

/// For a planner with no ball to follow.
struct no_expected_ball {
  SACCADE_HOST_DEVICE circle operator()(int /*camera*/) const { return {}; }
};

namespace detail {

/// A team takes a camera.
template <class Promise, class Expectation, class Space>
struct plan_crops {
  static constexpr int team_size = 128;
  using scratch = best_keys<crops_per_camera - 1>;

  list_view<const region, Space> regions;
  Promise promise_of;
  Expectation expected_in;
  extent frame;
  extent crop;
  pixel_index* origins;
  rectangle* boxes;

  SACCADE_HOST_DEVICE void operator()(const auto& team, int camera, scratch& best) const {
    const auto key_at = [&](int k) {
      const auto promise = static_cast<float>(detail::call(promise_of, regions.data(camera)[k]));
      return promise > 0 ? sort_key::of_cost(1 / promise, k) : sort_key::none;
    };
    const int chosen = best.choose(team, regions.size(camera), key_at, crops_per_camera - 1);
    for (const int slot : team.share(crops_per_camera)) {
      const int index = camera * crops_per_camera + slot;
      // The foreground may be only a crescent of the ball, so the search reaches beyond it.
      const bool has_region = slot > 0 && slot <= chosen;
      const rectangle box = has_region ? regions.data(camera)[sort_key::index(best[slot - 1])].box() : rectangle{};
      const rough_circle around{0.5F * pixel_index{2 * box.x + box.width - 1, 2 * box.y + box.height - 1}.as<float>(),
                                static_cast<float>(box.empty() ? 0 : max(box.width, box.height) + edge_margin)};
      place(index, slot == 0 ? rough_circle{detail::call(expected_in, camera)} : around);
    }
  }

  /// A radius of 0 or NaN leaves nothing to search.
  SACCADE_HOST_DEVICE void place(int slot, rough_circle area) const {
    const vec2f centre = area.centre;
    const float reach = area.radius;
    const pixel_index origin = crop_origin(centre, crop, frame);
    const vec2f middle = centre - origin.as<float>();
    const auto corner = [&](float offset) {
      return pixel_index{static_cast<int>(clamp(middle.x + offset, 0.0F, static_cast<float>(crop.width))),
                         static_cast<int>(clamp(middle.y + offset, 0.0F, static_cast<float>(crop.height)))};
    };
    const pixel_index begin = reach > 0 ? corner(-reach) : pixel_index{};
    const pixel_index end = reach > 0 ? corner(reach + 1) : pixel_index{};
    origins[slot] = origin;
    boxes[slot] = {begin.x, begin.y, end.x - begin.x, end.y - begin.y};
  }
};

}  // namespace detail

/// Places `crops_per_camera` crops in each frame of a pair. The first goes where the ball is expected, which finds it
/// even in front of something else that moves. The others go to the regions of foreground with the most promise.
template <backend Backend, class Promise = ball_promise>
class crop_planner {
  using space = space_of<Backend>;

 public:
  /// For a ball of up to this radius in pixels. The promise is made from that, unless it is given. It is a functor that
  /// gives a region a float, and one that is not positive rules the region out.
  crop_planner(const Backend& backend, extent frame, double max_radius)
      : crop_planner(backend, frame, max_radius, Promise{max_radius}) {}

  crop_planner(const Backend& backend, extent frame, double max_radius, const Promise& promise)
      : promise_(promise),
        frame_(not_empty(frame)),
        crop_(crop_for(frame, max_radius)),
        origins_(backend, 2 * crops_per_camera),
        boxes_(backend, 2 * crops_per_camera) {}

  /// Enqueues the planning. expected_in(camera) gives the `circle` of that camera's frame in which the ball should lie,
  /// with a NaN radius if there is none. Throws unless there are two lists of regions.
  template <class Expectation = no_expected_ball>
  void operator()(checked<list_view<const region, space>> regions, const Expectation& expected_in = {}) {
    require_equal("the number of lists of regions", regions.batch(), 2);
    origins_.backend().for_each_team(2, detail::plan_crops<Promise, Expectation, space>{.regions = regions,
                                                                                        .promise_of = promise_,
                                                                                        .expected_in = expected_in,
                                                                                        .frame = frame_,
                                                                                        .crop = crop_,
                                                                                        .origins = origins_.data(),
                                                                                        .boxes = boxes_.data()});
  }

  /// Where the crops lie, for a `ball_finder`,
  crop_layout layout() const {
    return {.origins = origins_.data(),
            .boxes = boxes_.data(),
            .per_camera = crops_per_camera,
            .size = crop_,
            .frame = frame_};
  }
  /// and for `extract_crops`.
  const buffer<pixel_index, Backend>& origins() const { return origins_; }

 private:
  /// Holds the ball wherever on it the crop is centred.
  static extent crop_for(extent frame, double max_radius) {
    require_between("max_radius", max_radius, 0, max_side);
    const int side = static_cast<int>(4 * max_radius) + 2 * edge_margin;
    return {min(side, frame.width), min(side, frame.height)};
  }

  Promise promise_;
  extent frame_;
  extent crop_;
  buffer<pixel_index, Backend> origins_;
  buffer<rectangle, Backend> boxes_;
};

}  // namespace saccade
