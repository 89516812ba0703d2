#include "programs/harness.hpp"
#include "support/data.hpp"
#include "support/moving_scenes.hpp"

namespace {

sc::homography motion_in(const outcome& result, int frame) {
  const std::vector<double> cells = result.row(frame);
  REQUIRE(cells.size() == 9);
  CHECK(cells[0] == frame);
  return {{{cells[1], cells[2], cells[3]}, {cells[4], cells[5], cells[6]}, {cells[7], cells[8], 1}}};
}

}  // namespace

TEST_CASE("align lists each frame's motion, and writes the frames without it", "[programs]") {
  const scratch_directory folder;
  const sc::extent size{300, 200};
  const sc::homography tilt{{{1.01, 0.02, -9}, {-0.03, 0.98, 7}, {1e-4, -8e-5, 1}}};
  const auto write = [&](const char* name, const sc::image<float>& frame) {
    sc::io::write_npy(folder / name, frame.shape(), [&](int /*index*/) { return frame.to_host(); });
  };
  const auto first = random_texture(size, 1);
  write("0.npy", first);
  write("1.npy", random_texture({303, 201}, 1, tilt.inverse()));
  write("2.npy", draw<float>(size, [](int /*x*/, int /*y*/) { return 80; }));

  const outcome result = shell(folder, "align 0.npy 1.npy 2.npy -o steady.npy --sheet means.png");
  REQUIRE(result.status == 0);
  CHECK_THAT(result.output, mentions("frame,h11,h12,h13,h21,h22,h23,h31,h32\n0,1,0,0,0,1,0,0,0\n"));
  CHECK(worst_error(motion_in(result, 1), tilt, size) < 0.1);
  CHECK_THAT(result.output, mentions("\n2,,,,,,,,\n"));
  CHECK_THAT(result.messages, mentions("frame 2 (2.npy) is not aligned: it has nothing to hold on to"));
  CHECK(sc::io::is_own_png(folder / "means.png"));

  const auto steady = sc::io::read_npy(folder / "steady.npy");
  REQUIRE(steady.batch() == 3);
  const sc::rectangle inner{20, 20, 260, 160};
  CHECK(differences(steady.view().images(0), first) == 0);
  CHECK(differences(steady.view().images(1).region(inner), first.view().region(inner), 3) == 0);
  CHECK(std::isnan(steady(150, 100, 2)));

  CHECK(motion_in(shell(folder, "align 0.npy 1.npy --model Similarity"), 1).matrix.z.x == 0);
  shell(folder, "align 0.npy 1.npy -o 1.npy").check_refuses("1.npy", "would replace");
  shell(folder, "align 0.npy --model affine").check_refuses("--model", "affine");
}

TEST_CASE("align finds the recorded shifts of real star fields", "[programs][data]") {
  const scratch_directory folder;
  const auto share_within = [&](const std::filesystem::path& frames, const std::filesystem::path& shifts,
                                double tolerance) {
    const outcome result = shell(folder, "align '" + (data_directory() / frames).string() + "'");
    const outcome recorded{0, sc::io::read_file(data_directory() / shifts), ""};
    const auto count = static_cast<int>(std::ranges::count(recorded.output, '\n')) - 1;
    int within = 0;
    for (int k = 0; k < count; ++k)
      within +=
          worst_error(motion_in(result, k), moved_by({recorded.row(k)[1], recorded.row(k)[2]}), {256, 256}) <= tolerance
              ? 1
              : 0;
    return 1.0 * within / count;
  };
  // One set of shifts was recorded for the whole field, and the stars of "ghost" leave it by up to 0.45 px.
  for (const std::filesystem::path crop : {"sky/bright", "sky/faint", "sky/fast", "sky/ghost", "sky/pair"}) {
    CAPTURE(crop);
    CHECK(share_within(crop / "frames.npy", crop / "times.csv", crop == "sky/ghost" ? 0.5 : 0.3) >= 0.9);
  }
  CHECK(share_within("raw_sky/neossat_leonard", "raw_sky/neossat_leonard_times.csv", 1) >= 0.9);
  CHECK(share_within("raw_sky/neossat_213p", "raw_sky/neossat_213p_times.csv", 0.3) == 1);
  CHECK(share_within("raw_sky/neossat_survey_344", "raw_sky/neossat_survey_344_times.csv", 0.3) == 1);
}
