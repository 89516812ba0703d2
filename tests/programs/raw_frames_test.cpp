// find_movers on frames as a camera wrote them.
#include "programs/harness.hpp"
#include "support/data.hpp"
#include "support/raw_nights.hpp"
#include "support/sky_headers.hpp"

TEST_CASE("find_movers aligns FITS frames from their WCS, and reports where its mover is on the sky", "[programs]") {
  const scratch_directory folder;
  raw_night night{.frames = 12, .stars = 40};
  night.to_frame = [](int frame, sc::vec2 point) {
    return sc::vec2{frame < 6 ? point.x : 95 - point.x, point.y + frame};
  };
  const sc::mover truth = night.add_line({-1.2, 1.2}, 10);
  const examples::exposures sky = night.render();
  const examples::exposures cloud = raw_night{.frames = 1, .stars = 0}.render();
  const tangent_plane first{.centre = {40, 50}};
  std::filesystem::create_directory(folder / "night");
  for (int k = 0; k < 12; ++k) {
    // The later headers are 2 pixels off.
    cards header =
        tangent_plane{.centre = night.to_frame(k, {k > 0 ? 42.0 : 40, 50}), .mirror = k < 6 ? 1.0 : -1}.header();
    header.emplace_back("DATE-OBS", "'2024-03-01T22:" + std::to_string(10 + 2 * k) + ":00'");
    folder.file(
        "night/" + std::to_string(k) + ".fits",
        fits_unit(true, -32, {96, 96}, k == 4 ? fits_floats(cloud.frames, 0) : fits_floats(sky.frames, k), header));
  }
  folder.file("night/dark.npy", npy_of(draw<float>(night.size, [](int, int) { return 7; })));
  const std::string search = "find_movers night --dark night/dark.npy --max-speed 60 --time-unit h ";
  const outcome result = shell(folder, search + "--paths paths.csv --report report.psv --station 688");
  CHECK_THAT(result.messages, mentions("frame 4 (night/4.fits) is left out"));
  CHECK(result.output.starts_with("x,y,vx,vy,snr,flux,mjd,ra,dec,rate,position_angle\n"));
  REQUIRE(rows_of(result.output).size() == 1);
  const std::vector<double> row = result.row(0);
  CHECK(norm(sc::vec2{row[0], row[1]} - truth.position) < 0.2);
  CHECK(row[5] == Approx(truth.flux).epsilon(0.1));
  CHECK(row[6] == Approx(60370 + (22 + 21 / 60.0) / 24).epsilon(0).margin(1e-8));
  CHECK(arcseconds_between(first.direction_of({row[0], row[1]}), row[7], row[8]) < 1e-3);
  CHECK(row[9] == Approx(30 * norm(truth.velocity) * 1.8).epsilon(0.03));
  CHECK(row[10] == Approx(45).margin(2));

  const auto path = rows_of(sc::io::read_file(folder / "paths.csv"));
  CHECK(path.size() == 11);
  for (const std::vector<double>& point : path)
    CHECK(norm(sc::vec2{point[5], point[6]} - night.to_frame(static_cast<int>(point[4]), truth.position_at(point[4]))) <
          0.4);
  CHECK_THAT(sc::io::read_file(folder / "report.psv"),
             mentions("\nm1|CCD|688|2024-03-01T22:10:00.000Z|182.49") && mentions("T22:32:00.000Z"));
  shell(folder, search + "--report night/0.fits").check_refuses("0.fits", ".psv");
}

TEST_CASE("find_movers takes calibration files, and measures its completeness", "[programs]") {
  const scratch_directory folder;
  raw_night night{.size = {160, 160}, .frames = 8};
  const sc::mover truth = night.add_line({2, 1}, 10);
  examples::exposures sky = night.render();
  for (int k = 0; k < 160 * 160 * 8; ++k)
    sky.frames.data()[k] = 50 + sky.frames.data()[k] * (k % 160 < 100 ? 1.0F : 0.5F);
  folder.file("frames.npy", npy_of(sky.frames));
  folder.file("dark.npy", npy_of(draw<float>(night.size, [](int, int) { return 50; })));
  folder.file("flat.npy", npy_of(draw<float>(night.size, [](int x, int) { return x < 100 ? 3e4 : 1.5e4; })));
  folder.file("mask.npy",
              npy_of(draw(night.size, [](int x, int y) { return std::hypot(x - 80, y - 80) < 15 ? 1 : 0; })));
  folder.file("small.npy", npy_of(draw<float>({8, 8}, [](int, int) { return 1; })));
  const std::string search = "find_movers frames.npy --max-speed 3 --dark dark.npy --flat flat.npy ";
  CHECK(shell(folder, search + "--completeness shares.csv").row(0)[5] == Approx(truth.flux).epsilon(0.1));
  const auto shares = rows_of(sc::io::read_file(folder / "shares.csv"));
  CHECK((shares.size() == 24 && shares.front()[5] < 0.2 && shares.back()[5] > 0.8));
  CHECK_THAT(sc::io::read_file(folder / "shares.svg"), mentions("<polyline"));
  CHECK(rows_of(shell(folder, search + "--mask mask.npy").output).empty());
  shell(folder, search + "--variance small.npy").check_refuses("small.npy", "160x160");
  folder.file("good.npy", npy_of(draw(night.size, [](int x, int) { return x > 3 ? 1 : 0; })));
  shell(folder, search + "--mask good.npy").check_refuses("good.npy", "must be 0");
  shell(folder, search + "--report report.psv --catalogue 'Gaia DR3'").check_refuses("Gaia DR3", "letters");
  shell(folder, search + "--report report.psv").check_refuses("--report", "WCS");
}

TEST_CASE("find_movers ranks a comet and infrared targets first, with few others", "[programs][data]") {
  const scratch_directory folder;
  const auto [frames, labels, flags] = GENERATE(
      table<std::string, std::string, std::string>({{"raw_sky/neossat_leonard", "_truth.csv", "30 --time-unit h"},
                                                    {"infrared/ir_cloud", "/truth.csv", "3.5"},
                                                    {"infrared/ir_drifting_cloud", "/truth.csv", "3"},
                                                    {"infrared/ir_ground_a", "/truth.csv", "1"}}));
  CAPTURE(frames);
  const std::string files = quoted_data(frames) + (has_opencv || labels[0] == '_' ? "" : "/*.npy");
  CHECK(rows_of(shell(folder, "find_movers " + files + " --paths paths.csv --max-speed " + flags).output).size() <= 4);
  const auto truth = rows_of(sc::io::read_file(data_directory() / (frames + labels)));
  std::size_t hits = 0;
  for (const std::vector<double>& point : rows_of(sc::io::read_file(folder / "paths.csv"))) {
    const std::vector<double>& label = truth.at(static_cast<std::size_t>(point[4]));
    hits += point[0] == 1 && std::hypot(point[5] - label[1], point[6] - label[2]) < 5 ? 1 : 0;
  }
  CHECK(4 * hits >= 3 * truth.size());
}

TEST_CASE("find_movers lists little in real frames with no known mover", "[programs][data]") {
  const scratch_directory folder;
  for (const std::string& search : {quoted_data("raw_sky/neossat_213p") + " --max-speed 80",
                                    quoted_data("raw_sky/neossat_survey_344") + " --max-speed 10"}) {
    const outcome result = shell(folder, "find_movers --time-unit h " + search);
    CHECK((result.status == 0 && rows_of(result.output).size() <= 3));
  }
}

TEST_CASE("find_movers ranks the real asteroids first without their shifts or their PSF", "[programs][data]") {
  const scratch_directory folder;
  const std::string crop = std::string{"sky/"} + GENERATE("bright", "faint", "fast", "ghost", "pair");
  CAPTURE(crop);
  const auto recorded = rows_of(sc::io::read_file(data_directory() / crop / "times.csv"));
  std::string times = "t\n";
  for (const std::vector<double>& row : recorded) times += std::to_string(row[0]) + '\n';
  folder.file("times.csv", times);
  auto found = rows_of(
      shell(folder, "find_movers " + quoted_data(crop + "/frames.npy") + " --times times.csv --max-speed 25").output);
  const auto truth = rows_of(sc::io::read_file(data_directory() / crop / "truth.csv"));
  REQUIRE(found.size() >= truth.size());
  found.resize(truth.size());
  for (const std::vector<double>& label : truth) {
    const sc::vec2 position{label[0] + recorded[0][1], label[1] + recorded[0][2]};
    CHECK(std::ranges::any_of(found, [&](const std::vector<double>& row) {
      return norm(sc::vec2{row[0], row[1]} - position) < 0.3 && std::hypot(row[2] - label[2], row[3] - label[3]) < 0.15;
    }));
  }
}
