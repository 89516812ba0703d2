#include <zlib.h>

#include <map>
#include <set>

#include "programs/harness.hpp"
#include "saccade/tracking/assign_few.hpp"
#include "support/data.hpp"

namespace {

using number_rows = std::vector<std::vector<double>>;

/// The rows of each track, from a table of frame, id and more.
std::map<int, number_rows> by_track(const number_rows& rows) {
  std::map<int, number_rows> tracks;
  for (const auto& row : rows) tracks[static_cast<int>(row[1])].push_back(row);
  return tracks;
}

/// In µm² a second: a quarter of the slope of the mean squared displacement over 10 lags, less the drift.
double diffusion_of(const std::map<int, number_rows>& tracks) {
  const auto for_each_pair = [&](int lag, const auto& visit) {
    for (const auto& [id, rows] : tracks) {
      for (auto from = rows.begin(); from != rows.end(); ++from) {
        const auto to = std::find_if(from, rows.end(), [&](const auto& row) { return row[0] >= (*from)[0] + lag; });
        if (to != rows.end() && (*to)[0] == (*from)[0] + lag)
          visit(static_cast<std::size_t>((*from)[0]), sc::vec3{(*to)[2] - (*from)[2], (*to)[3] - (*from)[3], 1});
      }
    }
  };
  std::vector<sc::vec3> drift(101);
  for_each_pair(1, [&](std::size_t frame, sc::vec3 step) { drift[frame + 1] = drift[frame + 1] + step; });
  for (std::size_t k = 1; k < 100; ++k) drift[k] = drift[k - 1] + drift[k] / drift[k].z;
  double slope = 0;
  for (int lag = 1; lag <= 10; ++lag) {
    sc::vec2 sums{};
    for_each_pair(lag, [&](std::size_t frame, sc::vec3 step) {
      step = step - drift[frame + static_cast<std::size_t>(lag)] + drift[frame];
      sums = sums + sc::vec2{step.x * step.x + step.y * step.y, 1};
    });
    slope += (lag - 5.5) * sums.x / sums.y / 82.5;
  }
  return slope / 4 * 24 / sc::square(2.85);
}

std::string unzipped(const std::filesystem::path& path) {
  std::string text(1 << 23, ' ');
  gzFile file = gzopen(path.c_str(), "r");
  text.resize(static_cast<std::size_t>(std::max(gzread(file, text.data(), 1 << 23), 0)));
  gzclose(file);
  return text;
}

}  // namespace

TEST_CASE("track_objects follows the spots of a movie, and draws them", "[programs]") {
  const scratch_directory folder;
  std::filesystem::create_directory(folder / "movie");
  for (const int frame : {0, 1, 2, 3, 5, 6}) {
    write_frame(folder / ("movie/f" + std::to_string(frame) + FRAME_FILE), draw({80, 60}, [&](int x, int y) {
                  const auto dip = [&](double u, double v) {
                    return 80 * std::exp(-(sc::square(x - u) + sc::square(y - v)) / 5);
                  };
                  return 200.5 - dip(10.2 + 3 * frame, 15) - dip(60, 45.7 - frame);
                }));
  }
  const outcome result = shell(folder, "track_objects movie --radius 4.5 --dark --max-step 4 -o tracks.png");
  CHECK(result.output.starts_with("frame,id,x,y,mass"));
  const auto tracks = by_track(rows_of(result.output));
  REQUIRE((tracks.size() == 2 && tracks.at(1).size() == 6));
  for (const auto& row : tracks.at(1)) CHECK(std::hypot(row[2] - 10.2 - 3 * row[0], row[3] - 15) < 0.03);
  CHECK(read_png(folder / "tracks.png").width() % 80 == 0);
  shell(folder, "track_objects movie --max-step 4").check_refuses("frames", "--radius");
}

TEST_CASE("track_objects links points in any order, unit and origin, and boxes under a header or none", "[programs]") {
  const scratch_directory folder;
  folder.file("points.csv",
              "Run 7\n\nX (um);Y (um);Z "
              "(um);Frame\n5000000,01;0;1;8\n5000000;0;1;7\n5000000;0;2;7\n;;;9\n5000000;0;2,02;10\n5000000;0;1;900\n");
  const outcome points =
      shell(folder, "track_objects --points points.csv --max-step 0.05 --motion Brownian -o points.png");
  CHECK(points.output ==
        "frame,id,x,y,z\n7,1,5e+06,0,1\n7,2,5e+06,0,2\n8,1,5000000.01,0,1\n10,2,5e+06,0,2.02\n900,3,5e+06,0,1\n");
  CHECK_THAT(points.messages, mentions("1 rows are left out"));
  for (const char* header :
       {"frame,y,x,frame\n", "FRAME,POSITION_Y,POSITION_X,ID\nFrame,Y,X,Spot ID\n,(micron),(micron),\n"}) {
    folder.file("saved.csv", header + std::string{"4,1,2,4\n"});
    CHECK(shell(folder, "track_objects --points saved.csv --max-step 1").output == "frame,id,x,y\n4,1,2,1\n");
  }
  folder.file("twice.csv", "frame,y,x,frame\n4,1,2,5\n");
  shell(folder, "track_objects --points twice.csv --max-step 1").check_refuses("twice.csv", "differ");
  folder.file("mixed.csv", "FRAME,POSITION_Y,POSITION_X\nFrame,Y,X\nFrame,Y,X\n,(pixel),(micron)\n4,1,2\n");
  shell(folder, "track_objects --points mixed.csv --max-step 1").check_refuses("mixed.csv", "different units");
  folder.file("half.csv", "frame,x,y\n0.5,1,1\n");
  shell(folder, "track_objects --points half.csv --max-step 1").check_refuses("half.csv", "whole number");

  std::string rows;
  for (const int frame : {1, 2, 3, 4, 6})
    rows += std::to_string(frame) + ",-1," + std::to_string(100 + 2 * frame) + ",50,40,90,0.9\n";
  folder.file("det.txt", rows + "6,-1,400,50,40,90,0.9\n");
  folder.file("named.csv", "Frame,ID,bb_left,bb_top,bb_width,bb_height,conf\n" + rows);
  const outcome boxes = shell(folder, "track_objects --boxes det.txt");
  REQUIRE(rows_of(boxes.output).size() == 6);
  CHECK((boxes.row(4)[0] == 5 && std::abs(boxes.row(4)[2] - 110) < 0.5 && boxes.row(4)[6] == 0));
  CHECK(shell(folder, "track_objects --boxes named.csv").output == boxes.output);
}

TEST_CASE("track_objects gives trackpy's links, and its diffusion constant from the frames", "[programs][data]") {
  const scratch_directory folder;
  const std::string peer = unzipped(data_directory() / "objects/colloids/peer_trackpy.csv.gz");
  folder.file("points.csv", peer);
  const auto links_in = [](const std::string& table) {
    std::set<std::array<double, 5>> links;
    for (const auto& [id, rows] : by_track(rows_of(table))) {
      for (std::size_t k = 1; k < rows.size(); ++k)
        links.insert({rows[k][0], rows[k][2], rows[k][3], rows[k - 1][2], rows[k - 1][3]});
    }
    return links;
  };
  const auto theirs = links_in(peer);
  const auto ours = links_in(shell(folder, "track_objects --points points.csv --max-step 5 --motion brownian").output);
  REQUIRE(theirs.size() > 50'000);
  CHECK(1000 * std::ranges::count_if(theirs, [&](const auto& link) { return ours.contains(link); }) >
        995 * std::ssize(theirs));

  const std::string frames = quoted_data("objects/colloids/frames");
  auto tracks = by_track(
      rows_of(shell(folder, "track_objects " + frames + " --radius 5 --dark --max-step 5 --motion brownian").output));
  std::erase_if(tracks, [](const auto& track) { return track.second.size() < 25; });
  CHECK(tracks.size() >= 500);
  CHECK(diffusion_of(tracks) == Approx(0.4).epsilon(0.05));
  CHECK_THAT(shell(folder, "diffusion " + frames + " 2.85 24").output, mentions("D = 0.4"));
}

TEST_CASE("track_objects does better than SORT on pedestrians", "[programs][data]") {
  const scratch_directory folder;
  const number_rows found =
      rows_of(shell(folder, "track_objects --boxes " + quoted_data("objects/pedestrians/det.txt")).output);
  const number_rows truth = rows_of('\n' + sc::io::read_file(data_directory() / "objects/pedestrians/gt.txt"));
  const auto box_in = [](const std::vector<double>& row) {
    return sc::io::scored_box{{row[2], row[3]}, {row[4], row[5]}, 0}.bounds();
  };
  constexpr int most = 32;
  std::array<std::array<float, most>, most> together{};
  std::map<double, double> latest;
  double right = 0;  // The matches twice, less the switches of identity.
  for (int frame = 1; frame <= 71; ++frame) {
    std::array<number_rows, 2> now;
    std::ranges::copy_if(truth, std::back_inserter(now[0]), [&](const auto& row) { return row[0] == frame; });
    std::ranges::copy_if(found, std::back_inserter(now[1]), [&](const auto& row) { return row[0] == frame; });
    const auto cost = [&](auto a, auto b) {
      return 1 - overlap(box_in(now[0][static_cast<std::size_t>(a)]), box_in(now[1][static_cast<std::size_t>(b)]));
    };
    const auto chosen =
        sc::assign_few<most, most>(static_cast<int>(now[0].size()), static_cast<int>(now[1].size()), cost, 0.5F);
    for (std::size_t a = 0; a < now[0].size(); ++a) {
      for (std::size_t b = 0; b < now[1].size(); ++b) {
        together.at(static_cast<std::size_t>(now[0][a][1])).at(static_cast<std::size_t>(now[1][b][1])) +=
            cost(a, b) < 0.5F ? 1.0F : 0.0F;
        if (std::cmp_equal(chosen[static_cast<int>(a)], b))
          right +=
              std::exchange(latest.try_emplace(now[0][a][1], now[1][b][1]).first->second, now[1][b][1]) == now[1][b][1]
                  ? 2
                  : 1;
      }
    }
  }
  CHECK((right - static_cast<double>(found.size())) / static_cast<double>(truth.size()) >= 0.627);  // MOTA
  const auto apart = [&](int a, int b) {
    return 1 - together[static_cast<std::size_t>(a)][static_cast<std::size_t>(b)];
  };
  double same = 0;
  for (int a = 0; const int b : sc::assign_few<most, most>(most, most, apart, 1)) {
    same += b >= 0 ? 1 - apart(a, b) : 0;
    ++a;
  }
  CHECK(2 * same / static_cast<double>(found.size() + truth.size()) >= 0.606);  // IDF1
}
