#include "support/scene.hpp"

#include "support/catch.hpp"
#include "support/flight_plot.hpp"
#include "support/throws.hpp"

namespace sc = saccade;

namespace {

constexpr sc::extent frame_size{512, 512};

sc::image<std::uint8_t> render(const examples::scene& room, const examples::shot& moment) {
  auto pair = sc::make_image<std::uint8_t>(sc::cpu_backend{}, frame_size, 2);
  room.render(moment, pair);
  return pair;
}

void for_each_pixel(sc::extent size, auto visit) {
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) visit(x, y);
  }
}

}  // namespace

TEST_CASE("a thrown ball passes the catch plane and stays inside both images", "[examples]") {
  const sc::stereo_rig rig = examples::paper_rig();
  const sc::vec2 middle = sc::rectangle{0, 0, 2048, 2048}.centre();
  double farthest = 0;
  for (const sc::trajectory& flight : examples::simulate_throws(2000, 0)) {
    REQUIRE(examples::catch_plane.height_of(flight.back().position) < 0);
    for (const sc::observation& sample : flight) {
      for (const int camera : {0, 1}) {
        const sc::vec2 offset = rig.project(camera, sample.position) - middle;
        farthest = std::max({farthest, std::abs(offset.x), std::abs(offset.y)});
      }
    }
  }
  CHECK(farthest + 80 < 1023);
}

TEST_CASE("a throw does not depend on the frame rate", "[examples]") {
  CHECK(norm(examples::simulate_throw(3, 30).at(15).position - examples::simulate_throw(3, 300).at(150).position) <
        1e-7);
}

TEST_CASE("a sphere's silhouette is the ellipse in which its cone cuts the image", "[examples]") {
  const sc::pinhole_camera lens{{250, 250}, {255.5, 255.5}};
  const sc::stereo_rig rig{lens, lens, {.translation = {-0.92, 0, 0}}};
  const examples::sphere black{{0.4, -0.2, 0.8}, 0.06, 0};
  const auto pair = render({rig, frame_size}, {.spheres = {black}, .boxes = {{{0, 0, 2}, 20, 20, 240}}, .noise = 0});
  for (const int camera : {0, 1}) {
    double area = 0;
    sc::vec2 moment{};
    for_each_pixel(frame_size, [&](int x, int y) {
      const double cover = 1 - pair(x, y, camera) / 240.0;
      area += cover;
      moment = moment + cover * sc::pixel_index{x, y}.as<double>();
    });
    const sc::vec3 centre = rig.seen_from(camera, black.centre);
    const double tangent_squared = sc::square(centre.z) - sc::square(black.radius);
    const double minor = 250 * black.radius / std::sqrt(tangent_squared);
    const double major =
        250 * black.radius * std::sqrt(dot(centre, centre) - sc::square(black.radius)) / tangent_squared;
    CHECK(area == Approx(sc::pi * minor * major).epsilon(0.001));
    CHECK(norm(moment / area - lens.project({centre.x, centre.y, tangent_squared / centre.z})) < 0.02);
  }
}

TEST_CASE("rendered frames", "[examples]") {
  const examples::scene room{examples::paper_rig(frame_size.width), frame_size};
  const examples::shot moment{.spheres = {{{0.46, 0, 1}}}, .boxes = {{{0.5, 0, 0.9}, 0.08, 0.2, 9}}, .frame = 5};
  const auto pair = render(room, moment);

  SECTION("hold the same pixels as their crops") {
    auto crops = sc::make_image<std::uint8_t>(sc::cpu_backend{}, {61, 45}, 2);
    const sc::array<sc::pixel_index, 2> origins{{{363, 229}, {115, 251}}};
    room.render_crops(moment, origins, crops);
    int different = 0;
    for (const int camera : {0, 1}) {
      for_each_pixel(crops.extent(), [&](int x, int y) {
        different += crops(x, y, camera) != pair(origins[camera].x + x, origins[camera].y + y, camera);
      });
    }
    CHECK(different == 0);
    CHECK_THROWS_WITH(room.render_crops(moment, {{{500, 0}, {0, 0}}}, crops), mentions("width"));
  }
  SECTION("have fresh noise of the given strength") {
    examples::shot later = moment;
    ++later.frame;
    const auto next = render(room, later);
    double sum = 0;
    for_each_pixel(frame_size, [&](int x, int y) { sum += sc::square(next(x, y) - pair(x, y)); });
    CHECK(std::sqrt(sum / 2 / static_cast<double>(frame_size.area())) == Approx(moment.noise).epsilon(0.03));
  }
}

TEST_CASE("a plot holds only finite numbers, whatever is missing", "[examples]") {
  const sc::vec3 none = sc::missing_position();
  const std::vector<std::vector<examples::plotted_frame>> flights{
      {},
      {{{0, none}, none}},
      {{{0, {1, 2, 3}}, none}},
      {{{0, none}, {1, 2, 3}}},
      {{{0, {0, 0, 3}}, none}, {{0.1, none}, {0, 0, 1}}, {{0.2, {0, 0, 2}}, {0, 0.1, 1}}}};
  const std::optional<sc::plane> planes[] = {std::nullopt, examples::catch_plane, sc::plane{{2, 0, 0}, 1}};
  const std::optional<sc::vec3> catches[] = {std::nullopt, none, sc::vec3{0, 0, 1}};
  for (const auto& frames : flights) {
    for (const sc::vec3 gravity : {sc::vec3{0, 9.81, 0}, sc::vec3{0, 0, -9.81}, sc::vec3{}}) {
      for (const auto& plane : planes) {
        for (const auto& true_catch : catches) {
          const std::string plot = examples::plot_flight(frames, gravity, plane, true_catch);
          CHECK(plot.ends_with("</svg>\n"));
          CHECK_THAT(plot, !mentions("nan") && !mentions("inf"));
        }
      }
    }
  }
}
