// The example programs as a user runs them, on clean input.
#include "programs/harness.hpp"
#include "support/injected_sources.hpp"

TEST_CASE("catch_ball tracks a clip, records it, and refuses damaged input", "[programs]") {
  const scratch_directory folder;
  const auto truth = write_clip(folder);
  const auto catch_ball = [&](const std::string& flags) {
    return shell(folder, "catch_ball --left left --right right --calibration rig.yml --unit mm --fps 110 " + flags);
  };
  const std::string usual = "--radius 4:20 --plane 0,0,-1,-0.7 --database throws.csv --record throws.csv -o plot.svg";

  const outcome first = catch_ball(usual);
  REQUIRE(first.status == 0);
  CHECK(first.output.starts_with(
      "frame,t,x,y,z,catch_t,catch_x,catch_y,catch_z,flight,flying,catch_uncertainty\n0,0,,,,,,,,0,0,\n"));
  CHECK(std::ranges::count(first.output, '\n') == 22);
  CHECK_THAT(first.messages, mentions("backend: "));
  const auto row = first.row(12);
  CHECK(row[1] == Approx(12 / 110.0).margin(1e-6));
  CHECK(norm(sc::vec3{row[2], row[3], row[4]} - truth[12].position) < 0.01);
  CHECK(row[8] == 0.7);
  CHECK(sc::io::read_file(folder / "plot.svg").find("<svg") != std::string::npos);
  CHECK(catch_ball(usual).status == 0);
  const auto recorded = sc::io::read_trajectories(folder / "throws.csv");
  REQUIRE(recorded.size() == 2);
  CHECK(recorded[1].size() == 20);

  const std::string database = sc::io::read_file(folder / "throws.csv");
  catch_ball("--radius 20:4").check_refuses("max_radius", "4");
  catch_ball("--radius 4").check_refuses("--radius", "2");
  catch_ball("--radius 4:20 --database none.csv").check_refuses("none.csv", "No such file");
  catch_ball("--radius 4:20 --database throws.csv -o throws.csv").check_refuses("throws.csv", ".svg");
  std::filesystem::resize_file(folder / "right/frame7" FRAME_FILE, 2000);
  catch_ball(usual).check_refuses("right/frame7" FRAME_FILE, "truncated");
  write_frame(folder / "right/frame7" FRAME_FILE, random_image({40, 30}, 1));
  catch_ball(usual).check_refuses("right/frame7" FRAME_FILE, "40x30");
  std::filesystem::remove(folder / "right/frame7" FRAME_FILE);
  CHECK(catch_ball("--radius 4:20").row(7)[4] == Approx(truth[7].position.z).margin(0.01));
  catch_ball("--radius 4:20 --offset 0 0 0").check_refuses("--offset", "2 cameras");
  CHECK(sc::io::read_file(folder / "throws.csv") == database);
}

TEST_CASE("catch_ball with no arguments renders a throw and draws it", "[programs]") {
  const scratch_directory folder;
  const outcome demo = shell(folder, "catch_ball");
  CHECK(demo.status == 0);
  CHECK_THAT(demo.messages, mentions("mean error 0."));
  CHECK(std::filesystem::file_size(folder / "catch_ball.svg") > 1000);
}

TEST_CASE("edges writes a PNG, or nothing", "[programs]") {
  const scratch_directory folder;
  write_frame(folder / "step" FRAME_FILE, draw({8, 8}, [](int x, int) { return x >= 4 ? 100 : 0; }));
  CHECK(shell(folder, "edges step" FRAME_FILE " -o out.png --high 399 --l2").status == 0);
  CHECK(differences(read_png(folder / "out.png"), draw({8, 8}, [](int x, int) { return x == 3 ? 255 : 0; })) == 0);
  shell(folder, "edges none.png -o no.png").check_refuses("none.png", "No such file");
  shell(folder, "edges step" FRAME_FILE " -o no.png --aperture 4").check_refuses("aperture", "4");
  shell(folder, "edges step" FRAME_FILE " -o no.png --backend gpu").check_refuses("--backend", "gpu");
  CHECK_FALSE(std::filesystem::exists(folder / "no.png"));
}

TEST_CASE("ellipses lists an ellipse, and draws it", "[programs]") {
  const scratch_directory folder;
  const auto oval = [](sc::vec2 p) {
    return 15 - std::hypot(dot(p - sc::vec2{50.3, 40.6}, {0.8, 0.6}) / 2, cross({0.8, 0.6}, p - sc::vec2{50.3, 40.6}));
  };
  write_frame(folder / "oval" FRAME_FILE, shape_image({100, 80}, 1, oval));
  const outcome found = shell(folder, "ellipses oval" FRAME_FILE " --radius 5:40 -o over.png");
  CHECK(found.output.starts_with("x,y,a,b,angle,score\n"));
  REQUIRE(rows_of(found.output).size() == 1);
  const std::vector<double> expected{50.3, 40.6, 30, 15, std::atan2(0.6, 0.8), 1};
  for (std::size_t k = 0; k < expected.size(); ++k) CHECK(found.row(0).at(k) == Approx(expected[k]).margin(0.08));
  CHECK(std::abs(read_png(folder / "over.png")(50, 41) - 200) > 10);  // The centre is marked.
  CHECK(rows_of(shell(folder, "ellipses oval" FRAME_FILE " --radius 20:40").output).empty());
  shell(folder, "ellipses oval" FRAME_FILE " --radius 30:5").check_refuses("radius", "30");
}

TEST_CASE("circles lists a disc, and draws it", "[programs]") {
  const scratch_directory folder;
  write_frame(folder / "disc" FRAME_FILE, disc_image({100, 80}, {40.25, 41.5}, 20));
  const outcome found = shell(folder, std::string{"circles disc" FRAME_FILE " --radius 5:30 -o over.png --method "} +
                                          GENERATE("auto", "hough", "ransac"));
  CHECK(found.output.starts_with("x,y,radius,score\n"));
  CHECK(std::ranges::count(found.output, '\n') == 2);
  CHECK(norm(sc::vec3{found.row(0)[0], found.row(0)[1], found.row(0)[2]} - sc::vec3{40.25, 41.5, 20}) < 0.1);
  const auto overlay = read_png(folder / "over.png");
  CHECK(overlay(5, 5) == 50);
  CHECK(differences(overlay, disc_image({100, 80}, {40.25, 41.5}, 20)) > 100);

  CHECK(shell(folder, "circles disc" FRAME_FILE " --radius 25:30").output == "x,y,radius,score\n");
  shell(folder, "circles disc" FRAME_FILE " --radius 30:5 -o no.png").check_refuses("radius", "30");
  shell(folder, "circles none.png --radius 5:30 -o no.png").check_refuses("none.png", "No such file");
  CHECK_FALSE(std::filesystem::exists(folder / "no.png"));
}

TEST_CASE("the tutorial's tracker closes in on the catch", "[programs]") {
  const scratch_directory folder;
  const outcome misses = shell(folder, "own_tracker");
  REQUIRE(misses.status == 0);
  CHECK(std::stod(misses.output.substr(misses.output.rfind(',') + 1)) < 10);
}

TEST_CASE("own_model finds its three lines", "[programs]") {
  const scratch_directory folder;
  const outcome lines = shell(folder, "own_model");
  CHECK(std::ranges::count(lines.output, '\n') == 4);
  for (int k = 0; k < 3; ++k) {
    CHECK(lines.row(k)[0] == Approx(30 + 50 * k).margin(0.2));
    CHECK(lines.row(k)[1] == Approx(10 * k).margin(0.2));
  }
}

TEST_CASE("predict_flight evaluates a database and answers a query", "[programs]") {
  const scratch_directory folder;
  const auto flights = examples::simulate_throws(30, 1);
  for (const sc::trajectory& flight : flights) sc::io::append_trajectory(folder / "throws.csv", flight);
  sc::io::append_trajectory(folder / "query.csv", {flights[7].begin(), flights[7].begin() + 20});

  const outcome table = shell(folder, "predict_flight throws.csv --evaluate 0.5 --gravity 0,9.81,0");
  CHECK(table.output.starts_with("method,median_mm,p90_mm\npositions,"));
  CHECK_THAT(table.output, mentions("\nrates,") && mentions("\nblend,") && mentions("\nhybrid,"));
  CHECK(table.row(5)[1] < table.row(0)[1]);
  CHECK(table.row(5)[1] < 5);

  const auto answer = shell(folder, "predict_flight throws.csv --query query.csv --at 0.5 --method positions").row(0);
  CHECK(norm(sc::vec3{answer[1], answer[2], answer[3]} - flights[7][55].position) < 1e-5);
  shell(folder, "predict_flight throws.csv --query throws.csv --at 1 --gravity 0,9.81,0")
      .check_refuses("throws.csv", "30 flights");
}

TEST_CASE("find_movers finds its generated sources, and draws them", "[programs]") {
  const scratch_directory folder;
  const outcome result = shell(folder, "find_movers");
  REQUIRE(result.status == 0);
  CHECK(result.output.starts_with("x,y,vx,vy,snr,flux\n"));
  CHECK(std::ranges::count(result.output, '\n') == 5);
  CHECK_THAT(result.messages, mentions("100%") && !mentions("missed"));
  CHECK(read_png(folder / "find_movers.png").width() > 400);
}

TEST_CASE("find_movers reads images and their times, and takes the shifts out", "[programs]") {
  const scratch_directory folder;
  examples::exposures sky = examples::dark_frames({48, 40}, 20);
  std::string times = "t,dx,dy\n";
  for (std::size_t frame = 0; frame < 20; ++frame) {
    sky.times[frame] = 100 + 0.1 * static_cast<double>(frame < 10 ? frame : frame + 5);
    sky.shifts[frame] = {0.2 * static_cast<double>(frame), -1};
    times += std::to_string(sky.times[frame]) + ',' + std::to_string(sky.shifts[frame].x) + ",-1\n";
  }
  examples::add_source(sky, {{20.5, 22.25}, {6, -4}, 101.2, 0, examples::flux_for_snr(20)});
  examples::add_noise(sky, 1, 100, 4);
  for (int frame = 0; frame < 20; ++frame) {
    write_frame(folder / ("f" + std::to_string(frame) + FRAME_FILE),
                draw({48, 40}, [&](int x, int y) { return sky.frames(x, y, frame); }));
  }
  folder.file("times.csv", times);
  const std::string search = "find_movers f*" FRAME_FILE " --psf 1 --max-speed 10 ";
  for (const char* method : {"stack", "recursive", "likelihood", "viterbi", "particles"}) {
    const outcome result =
        shell(folder, search + "--times times.csv -o sheet.png --paths paths.csv --method " + method);
    REQUIRE(std::ranges::count(result.output, '\n') == 2);
    const std::vector<double> row = result.row(0);
    CHECK(norm(sc::vec2{row[0] - 20.5, row[1] - 22.25}) < 0.3);
    CHECK(norm(sc::vec2{row[2] - 6, row[3] + 4}) < 0.4);
    const std::vector<double> start = outcome{0, sc::io::read_file(folder / "paths.csv")}.row(0);
    CHECK((start[0] == 1 && start[1] == 100 && norm(sc::vec2{start[2] - 13.3, start[3] - 27.05}) < 0.6));
  }

  folder.file("short.csv", "t\n0\n1\n");
  shell(folder, search + "--times short.csv").check_refuses("short.csv", "2 times for 20 frames");
  shell(folder, "find_movers f1" FRAME_FILE " --psf 1 --max-speed 1").check_refuses("f1" FRAME_FILE, "3 frames");
  shell(folder, "find_movers f*" FRAME_FILE " --psf 1").check_refuses("--max-speed", "requires");
  shell(folder, "find_movers f*" FRAME_FILE " --psf 1 --max-speed 1e6").check_refuses("velocities", "lower the speed");
}

TEST_CASE("find_movers lists the same movers by shared sums, exhaustively and in pieces", "[programs]") {
  const scratch_directory folder;
  examples::exposures sky = examples::dark_frames({420, 300}, 24);
  const examples::injected_sources sources{
      sky.frames.extent(), sky.times, {.max_speed = 1, .least_speed_share = 0.6, .spacing = 60, .noise = 2.5}};
  examples::add_noise(sky, 1, 100);
  sources.add_to(sc::cpu_backend{}, sky.frames.view());
  folder.file("frames.npy", npy_of(sky.frames));
  for (const std::string flags : {"", "--exhaustive", "--backend cpu --memory 64 -o sheet.png"}) {
    CAPTURE(flags);
    const outcome result =
        shell(folder, "find_movers frames.npy --psf 1 --max-speed 1 --false-alarm-rate 1e-12 " + flags);
    std::vector<sc::mover> movers;
    for (int index = 0; index + 1 < std::ranges::count(result.output, '\n'); ++index) {
      const std::vector<double> row = result.row(index);
      movers.push_back({{row[0], row[1]}, {row[2], row[3]}, 11.5, static_cast<float>(row[4])});
    }
    examples::completeness counts;
    sources.score(movers, counts);
    CHECK((counts.found == counts.added && movers.size() == 35));
    CHECK(std::ranges::is_sorted(movers, std::greater{}, &sc::mover::snr));
    if (flags.size() > 20)
      CHECK_THAT(result.messages, mentions("pieces: ") && mentions("drew 35") && !mentions("more than"));
  }
}

TEST_CASE("plasma damps a wave and grows two streams as theory says", "[programs]") {
  const scratch_directory folder;
  const outcome result = shell(folder, "plasma --electrons 131072 --magnetic-field 0.5,0,0");
  REQUIRE(result.status == 0);
  const auto figure = [&](const std::string& name) {
    return std::stod(result.messages.substr(result.messages.find(name) + name.size()));
  };
  CHECK(figure("damping rate ") == Approx(0.1533).epsilon(0.05));
  CHECK(figure("frequency ") == Approx(1.4157).epsilon(0.05));
  CHECK(figure("growth rate ") == Approx(1 / std::sqrt(8)).epsilon(0.1));
  CHECK(result.row(0)[3] == Approx(sc::square(0.02 / 0.5) / 4).epsilon(0.01));  // The ripple's own field.
  CHECK_THAT(sc::io::read_file(folder / "plasma.svg"), mentions("Landau") && mentions("<polyline"));
}
