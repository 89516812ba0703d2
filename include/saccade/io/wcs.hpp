// Where a frame's pixels are on the sky, from the World Coordinate System (WCS) in its FITS header, through WCSLIB.
// Link with saccade::wcs.
#pragma once

#include <wcs.h>
#include <wcsfix.h>
#include <wcshdr.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>

#include "saccade/core/vector.hpp"

namespace saccade::io {

/// Right ascension and declination, in degrees.
struct sky_position {
  double ra = missing;
  double dec = missing;
};

struct sky_motion {
  double rate;            ///< In arcseconds per unit of time.
  double position_angle;  ///< In degrees, from north through east.
};

/// Takes any projection, and SIP or TPV distortion. Pixels count from 0, as everywhere in this library. WCSLIB writes
/// to an object as it converts, so a thread needs its own.
class world_coordinates {
 public:
  /// From the cards of a header. There are none unless its first two axes are right ascension and declination, in the
  /// ICRS or at the equinox 2000.
  static std::optional<world_coordinates> of(std::string header) {
    int rejected = 0;
    int count = 0;
    wcsprm* all = nullptr;
    if (wcspih(header.data(), static_cast<int>(header.size() / 80), WCSHDR_all, 0, &rejected, &count, &all) != 0)
      return {};
    const std::shared_ptr<wcsprm> owner{all, [count](wcsprm* list) mutable { wcsvfree(&count, &list); }};
    if (count == 0 || all->alt[0] != ' ' || all->naxis > most_axes) return {};
    std::array<int, NWCSFIX> outcomes{};
    wcsfix(0, nullptr, all, outcomes.data());
    if (wcsset(all) != 0 || std::string_view{all->lngtyp} != "RA" || all->lng + all->lat != 1) return {};
    const std::string_view system = all->radesys;
    if (system != "ICRS" && !(system == "FK5" && all->equinox == 2000)) return {};
    return world_coordinates{owner};
  }

  /// NaN where the projection has no sky.
  sky_position on_sky(vec2 pixel) const {
    axes place{pixel.x + 1, pixel.y + 1, 1, 1};
    axes between{};
    axes world{};
    double phi = 0;
    double theta = 0;
    int fault = 0;
    if (wcsp2s(wcs_.get(), 1, most_axes, place.data(), between.data(), &phi, &theta, world.data(), &fault) != 0)
      return {};
    const double ra = world[axis(wcs_->lng)];
    return {ra - 360 * std::floor(ra / 360), world[axis(wcs_->lat)]};
  }

  /// NaN where the projection has no pixel.
  vec2 pixel_of(sky_position position) const {
    axes world{};
    std::copy_n(wcs_->crval, wcs_->naxis, world.begin());
    world[axis(wcs_->lng)] = position.ra;
    world[axis(wcs_->lat)] = position.dec;
    axes between{};
    axes place{};
    double phi = 0;
    double theta = 0;
    int fault = 0;
    if (wcss2p(wcs_.get(), 1, most_axes, world.data(), &phi, &theta, between.data(), place.data(), &fault) != 0)
      return {missing, missing};
    return {place[0] - 1, place[1] - 1};
  }

  /// Of a point at this pixel, with this velocity in pixels.
  sky_motion motion_of(vec2 pixel, vec2 velocity) const {
    constexpr double degree = pi / 180;
    const auto direction = [](double ra, double dec) {
      return vec3{std::cos(dec * degree) * std::cos(ra * degree), std::cos(dec * degree) * std::sin(ra * degree),
                  std::sin(dec * degree)};
    };
    const vec2 half = norm(velocity) > 0 ? 0.5 * normalised(velocity) : vec2{};
    const sky_position here = on_sky(pixel);
    const sky_position before = on_sky(pixel - half);
    const sky_position after = on_sky(pixel + half);
    const vec3 step = direction(after.ra, after.dec) - direction(before.ra, before.dec);
    const double angle =
        std::atan2(dot(step, direction(here.ra + 90, 0)), dot(step, direction(here.ra, here.dec + 90)));
    return {3600 * norm(step) / degree * norm(velocity), std::fmod(angle / degree + 360, 360)};
  }

 private:
  static constexpr int most_axes = 4;
  using axes = std::array<double, most_axes>;

  explicit world_coordinates(std::shared_ptr<wcsprm> wcs) : wcs_(std::move(wcs)) {}
  static std::size_t axis(int index) { return static_cast<std::size_t>(index); }

  std::shared_ptr<wcsprm> wcs_;
};

}  // namespace saccade::io
