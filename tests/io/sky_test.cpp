#include "saccade/io/ades.hpp"
#include "saccade/io/wcs.hpp"
#include "support/catch.hpp"
#include "support/formats.hpp"
#include "support/sky_headers.hpp"

namespace {

std::optional<saccade::io::world_coordinates> wcs_from(const cards& header) {
  return saccade::io::world_coordinates::of(fits_unit(true, 8, {1000, 800}, "", header));
}

}  // namespace

TEST_CASE("Sky positions equal the closed form of the tangent plane, with SIP distortion too", "[io]") {
  const tangent_plane plane{.ra = GENERATE(0.01, 182.5), .dec = GENERATE(-33.9, 89.9), .bend = GENERATE(0.0, 2e-5)};
  const auto wcs = wcs_from(plane.header());
  REQUIRE(wcs.has_value());
  saccade::random_sequence random{1, 0, 0};
  for (int trial = 0; wcs && trial < 20; ++trial) {
    const saccade::vec2 pixel{random.uniform(0, 1000), random.uniform(0, 800)};
    const saccade::io::sky_position found = wcs->on_sky(pixel);
    CHECK(arcseconds_between(plane.direction_of(pixel), found.ra, found.dec) < 1e-4);
    CHECK(norm(wcs->pixel_of(found) - pixel) < 1e-4);
  }
}

TEST_CASE("A motion on the sky has its rate, and its angle from north through east", "[io]") {
  const tangent_plane plane{.dec = 60};
  const auto wcs = wcs_from(plane.header());
  // North is along y, and east against x.
  const saccade::io::sky_motion motion = wcs ? wcs->motion_of(plane.centre, {-3, -3}) : saccade::io::sky_motion{};
  CHECK(motion.rate == Approx(std::sqrt(18) * 3600 * plane.scale).epsilon(1e-6));
  CHECK(motion.position_angle == Approx(135).margin(1e-4));
}

TEST_CASE("A header without equatorial coordinates of today has no WCS", "[io]") {
  CHECK(!wcs_from({}));
  CHECK(!saccade::io::world_coordinates::of(""));
  CHECK(!wcs_from({{"CTYPE1", "'GLON-TAN'"}, {"CTYPE2", "'GLAT-TAN'"}, {"CDELT1", "0.001"}, {"CDELT2", "0.001"}}));
  cards old = tangent_plane{}.header();
  old.emplace_back("EQUINOX", "1950.0");
  CHECK(!wcs_from(old));
}

TEST_CASE("An ADES report has its context and its rows, and refuses text that would break them", "[io]") {
  const std::string report =
      saccade::io::ades_report({{"m1", 1709251199.9996, 359.99999999, -5.25, 100}}, {.station = "688"});
  CHECK(report.starts_with("# version=2022\n# observatory\n! mpcCode 688\n"));
  CHECK_THAT(report, mentions("\nm1|CCD|688|2024-03-01T00:00:00.000Z|359.9999999|-5.2500000|UNK|2.00|K|"));
  CHECK_THROWS_WITH(saccade::io::ades_report({}, {.observer = "A\n# B"}), mentions("observer"));
  CHECK_THROWS_WITH(saccade::io::ades_report({}, {.station = "6|8"}), mentions("station"));
}
