// track_ball, reconstruct_flight and catch_ball, on rendered footage and on real.
#include <map>

#include "programs/harness.hpp"
#include "support/courts.hpp"

namespace {

/// The shares of the labels that are hit, and of wrong positions in labelled frames.
sc::vec2 score_of(const outcome& result, const std::string& labels, double tolerance) {
  std::multimap<double, sc::vec2> truth;
  for (const auto& row : rows_of(sc::io::read_file(data_directory() / "sports" / labels)))
    truth.emplace(row[0], sc::vec2{row[2], row[3]});
  sc::vec2 counts{};
  for (const auto& row : rows_of(result.output)) {
    const auto [first, end] = truth.equal_range(row[0]);
    if (first != end)
      ++counts[std::any_of(
                   first, end,
                   [&](const auto& label) { return norm(label.second - sc::vec2{row[3], row[4]}) <= tolerance; })
                   ? 0
                   : 1];
  }
  return counts / static_cast<double>(truth.size());
}

/// A ball that bounces on z = 0, as a camera 5 m away sees it.
sc::vec3 table_ball(double time) {
  const double since = time - 0.25;
  return {since * (since < 0 ? 4 : 3.3), 0.2, since * (since < 0 ? -3 : 2.5) - 9.81 / 2 * since * since};
}

}  // namespace

TEST_CASE("track_ball prints and draws a ball's path", "[programs]") {
  constexpr sc::extent size{200, 140};
  const scratch_directory folder;
  const court place{size, 1};
  std::filesystem::create_directory(folder / "clip");
  for (unsigned k = 0; k < 14; ++k) {
    const colour_image pixels = place.frame(k, {{bouncing(size, k + 1, 10, 20), 6, {250, 250, 40}}});
    write_frame(folder / "clip" / (std::to_string(k) + FRAME_FILE),
                draw(size, [&](int x, int y) { return pixels(x, y)[0]; }));
  }
  const outcome found = shell(folder, "track_ball clip --radius 4:9 --fps 50 -o paths.png");
  CHECK(found.output.starts_with("frame,t,id,x,y,radius\n0,0,1,"));
  const std::vector<double> row = found.row(9);
  CHECK(row[1] == 0.18);
  CHECK(norm(sc::vec2{row[3], row[4]} - bouncing(size, 10, 10, 20)) < 0.3);
  CHECK(row[5] == Approx(6).margin(0.3));
  CHECK(read_png(folder / "paths.png").extent() == size);
  CHECK(rows_of(shell(folder, "track_ball clip --radius 4:9 --live").output).size() >= 9);
  CHECK(rows_of(shell(folder, "track_ball --colour 255,0,0 clip --radius 4:9").output).empty());
  shell(folder, "track_ball clip --radius 4:9 --colour 255,0").check_refuses("--colour", "three");
  shell(folder, "track_ball clip --radius 9:4").check_refuses("max_radius", "4");
}

TEST_CASE("reconstruct_flight keeps the rows' order and labels, and names what does not fit", "[programs]") {
  const scratch_directory folder;
  folder.file(
      "side.yml",
      "%YAML:1.0\n---\ncamera_matrix: [1000, 0, 640, 0, 1000, 360, 0, 0, 1]\ndistortion_coefficients: [0, 0, 0, 0, 0]\n"
      "rvec: [1.9, 0, 0]\ntvec: [0, 0, 5]\n");
  const sc::placed_camera camera{{{1000, 1000}, {640, 360}}, {sc::rotation_about({1.9, 0, 0}), {0, 0, 5}}};
  std::string clean = "flight,t,u,v\n";
  std::string typed = "Serves\n\nFlight;Time (ms);X;Y\n";
  for (int k = 25; k-- > 0;) {
    const sc::vec2 pixel = camera.project(table_ball(k / 50.0));
    clean += "=a," + sc::describe(k / 50.0) + ',' + sc::describe(std::round(pixel.x)) + ',' +
             sc::describe(std::round(pixel.y)) + '\n';
    typed += "=a;" + std::to_string(20 * k) + ';' + sc::describe(std::round(pixel.x)) + ';' +
             sc::describe(std::round(pixel.y)) + '\n';
  }
  folder.file("clean.csv", clean);
  folder.file("typed.csv", typed);
  const std::string flags = " --calibration side.yml --bounce 0,0,1,0 ";
  const outcome result = shell(folder, "reconstruct_flight clean.csv -o fit.png" + flags);
  CHECK(result.output.starts_with("flight,t,x,y,z\n\"'=a\",0.48,"));
  const auto rows = rows_of(result.output);
  REQUIRE(rows.size() == 25);
  for (const auto& row : rows) CHECK(norm(sc::vec3{row[2], row[3], row[4]} - table_ball(row[1])) < 0.15);
  CHECK(shell(folder, "reconstruct_flight typed.csv" + flags).row(3)[2] == Approx(rows[3][2]).margin(1e-3));
  shell(folder, "reconstruct_flight clean.csv --gravity 0,0,9.81" + flags)
      .check_refuses("clean.csv", "not reconstructed");
  folder.file("two.csv", "t,camera,u,v\n0,0,1,1\n0,1,2,2\n");
  shell(folder, "reconstruct_flight two.csv" + flags).check_refuses("two.csv", "has 1 camera");
}

TEST_CASE("track_ball hits the labels of real sports", "[programs][data]") {
  struct clip {
    const char *source, *flags, *labels;
    double tolerance, least;
  };
  const clip own = GENERATE(clip{"juggling/frames", "10:22 --balls 3", "juggling/labels.csv", 10, 0.9},
                            clip{"basketball/left.mp4", "8:18", "basketball/left.csv", 8, 0.9},
                            clip{"table_tennis/clip.mp4", "2:8", "table_tennis/labels.csv", 8, 0.85},
                            clip{"glider/clip.mp4", "12:55", "glider/labels.csv", 25, 0.9});
  const scratch_directory folder;
  const outcome result =
      shell(folder, "track_ball " + quoted_data(std::string{"sports/"} + own.source) + " --radius " + own.flags);
  CAPTURE(own.source, result.messages);
  const sc::vec2 score = score_of(result, own.labels, own.tolerance);
  CHECK(score.x >= own.least);
  CHECK(score.y <= 0.1);
}

TEST_CASE("two phones that are out of step put a real basketball at its depth", "[programs][data]") {
  const scratch_directory folder;
  const outcome result =
      shell(folder, "catch_ball --radius 8:18 --cameras " + quoted_data("sports/basketball/left.mp4") + ' ' +
                        quoted_data("sports/basketball/right.mp4") + " --calibration " +
                        quoted_data("sports/basketball/stereo.yml"));
  std::vector<double> depths;
  for (int frame = 11; frame <= 40; ++frame) depths.push_back(result.row(frame).at(4));
  CHECK(std::ranges::count_if(depths, [](double z) { return std::fabs(z / 13.1 - 1) < 0.07; }) >= 27);
  CHECK_THAT(result.messages, mentions("offset of -0.02"));
}

TEST_CASE("real table tennis flights are lifted from one view", "[programs][data]") {
  const auto [view, most] = GENERATE(std::pair{"side", 0.08}, std::pair{"back", 0.16});
  const scratch_directory folder;
  const std::string stem = std::string{"sports/tt_flights/"} + view;
  const auto found = rows_of(shell(folder, "reconstruct_flight " + quoted_data(stem + ".csv") +
                                               " --bounce 0,0,1,0.02 --calibration " + quoted_data(stem + ".yml"))
                                 .output);
  const auto truth = rows_of(sc::io::read_file(data_directory() / (stem + "_truth.csv")));
  REQUIRE(found.size() == truth.size());
  std::map<double, sc::vec2> sums;
  for (std::size_t k = 0; k < truth.size(); ++k) {
    const double error =
        norm(sc::vec3{found[k][2] - truth[k][2], found[k][3] - truth[k][3], found[k][4] - truth[k][4]});
    sums[truth[k][0]] = sums[truth[k][0]] + sc::vec2{std::fmin(error, 10), 1};
  }
  std::vector<double> means;
  for (const auto& [flight, sum] : sums) means.push_back(sum.x / sum.y);
  CHECK(sc::quantile(means, 0.5) < most);
}
