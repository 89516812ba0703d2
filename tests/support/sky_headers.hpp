// A tangent plane on the sky, as FITS cards and in closed form.
#pragma once

#include "support/formats.hpp"

inline saccade::vec3 direction_on_sky(double ra, double dec) {
  constexpr double degree = saccade::pi / 180;
  return {std::cos(dec * degree) * std::cos(ra * degree), std::cos(dec * degree) * std::sin(ra * degree),
          std::sin(dec * degree)};
}

inline double arcseconds_between(saccade::vec3 direction, double ra, double dec) {
  return norm(direction - direction_on_sky(ra, dec)) * 648'000 / saccade::pi;
}

struct tangent_plane {
  double ra = 182.5;
  double dec = 33.9;
  double bend = 0;  ///< SIP's A_0_2 and B_1_1.
  saccade::vec2 centre{500, 400};
  double scale = 0.0005;  ///< In degrees a pixel.
  double mirror = 1;      ///< Or -1.

  cards header() const {
    const auto text = [](double value) { return std::to_string(value); };
    const std::string kind = bend != 0 ? "TAN-SIP'" : "TAN'";
    cards all{{"CTYPE1", "'RA---" + kind},
              {"CTYPE2", "'DEC--" + kind},
              {"CRVAL1", text(ra)},
              {"CRVAL2", text(dec)},
              {"CRPIX1", text(centre.x + 1)},
              {"CRPIX2", text(centre.y + 1)},
              {"CD1_1", text(-mirror * scale)},
              {"CD2_2", text(scale)}};
    if (bend != 0)
      all.insert(all.end(), {{"A_ORDER", "2"}, {"B_ORDER", "2"}, {"A_0_2", text(bend)}, {"B_1_1", text(bend)}});
    return all;
  }

  saccade::vec3 direction_of(saccade::vec2 pixel) const {
    const auto [u, v] = pixel - centre;
    const saccade::vec2 offset =
        scale * saccade::pi / 180 * saccade::vec2{-mirror * (u + bend * v * v), v + bend * u * v};
    return normalised(direction_on_sky(ra, dec) + offset.x * direction_on_sky(ra + 90, 0) +
                      offset.y * direction_on_sky(ra, dec + 90));
  }
};
