// Pictures from a camera that moves.
#pragma once

#include "saccade/warp.hpp"
#include "support/pictures.hpp"

/// What a shaken camera does: it turns, shifts and tilts a little.
struct shake {
  double degrees;
  sc::vec2 offset;

  sc::homography of(sc::extent size) const {
    const sc::vec2 centre = sc::rectangle{0, 0, size.width, size.height}.centre();
    const sc::homography tilt{{{1, 0, offset.x}, {0, 1, offset.y}, {0.002 * degrees / size.width, 0, 1}}};
    return tilt * sc::affine_map::rotation(centre, degrees * sc::pi / 180);
  }
};

/// A picture, and the same after a motion.
struct picture_pair {
  sc::homography motion;
  grey_image first;
  grey_image second{sc::cpu_backend{}, first.shape()};

  picture_pair(sc::extent size, const shake& jolt) : motion(jolt.of(size)), first(textured_picture(size)) {
    sc::warp(sc::cpu_backend{}, first, motion.inverse(), second, sc::cubic_sampler{}, {sc::border_rule::mirror});
  }

  /// The best corners of the first.
  std::vector<sc::vec2f> corners(int most) const {
    auto peaks = sc::make_list<sc::peak>(sc::cpu_backend{}, most);
    sc::corner_finder{sc::cpu_backend{}, first.shape(), {.spacing = 12, .quality = 0}}(first, peaks);
    return positions_of(peaks.to_host());
  }

  static std::vector<sc::vec2f> positions_of(const auto& entries) {
    std::vector<sc::vec2f> points;
    for (const auto& entry : entries) points.push_back(entry.position);
    return points;
  }
};
