// The example programs on input as people have it, and on slips of the hand.
#include "programs/harness.hpp"
#include "support/star_field.hpp"

#ifdef SACCADE_WITH_OPENCV
#include "saccade/interop/opencv.hpp"
#endif

namespace {

constexpr sc::extent field{48, 40};

/// One mover, at (24, 20) at the middle time, with the velocity (1.3, -0.8).
examples::exposures night(std::vector<double> times) {
  examples::exposures sky = examples::dark_frames(field, static_cast<int>(times.size()));
  sky.times = std::move(times);
  examples::add_source(sky, {{24, 20}, {1.3, -0.8}, sky.times.back() / 2, 0, examples::flux_for_snr(20)});
  examples::add_noise(sky, 1, 100, 3);
  return sky;
}

void check_finds_the_mover(const outcome& result, double speed_scale = 1) {
  CAPTURE(result.messages);
  REQUIRE(std::ranges::count(result.output, '\n') == 2);
  const std::vector<double> row = result.row(0);
  CHECK(norm(sc::vec2{row[0] - 24, row[1] - 20}) < 0.4);
  CHECK(norm(sc::vec2{row[2], row[3]} / speed_scale - sc::vec2{1.3, -0.8}) < 0.08);
}

std::string numbered(int number, const std::string& extension) {
  return "f" + std::to_string(100 + number) + extension;
}

const std::string clip_flags = " --calibration rig.yml --radius 4:20 --plane 0,0,-1,-0.7 ";
const std::string usual_clip = "catch_ball --left left --right right --fps 110" + clip_flags;

/// One camera's frames of `write_clip` as a batch.
sc::image<std::uint16_t> clip_in_12_bits(const scratch_directory& folder, const std::string& side) {
  auto frames = sc::make_image<std::uint16_t>(sc::cpu_backend{}, {512, 512}, 21);
  for (int k = 0; k < 21; ++k) {
    const grey_image frame = sc::io::read_grey_image(folder / side / ("frame" + std::to_string(k) + FRAME_FILE));
    sc::copy(sc::cpu_backend{}, as_type<std::uint16_t>(frame, 16), frames.view().images(k));
  }
  return frames;
}

}  // namespace

TEST_CASE("no program replaces one of its inputs, or what would be one of its frames", "[programs]") {
  const scratch_directory folder;
  const examples::exposures sky = night({0, 1, 2, 3, 4, 5, 6, 7});
  for (int k = 0; k < 8; ++k)
    write_frame(folder / numbered(k, FRAME_FILE), as_type<std::uint8_t>(sky.frames.view().images(k)));
  const std::string times = "t\n0\n1\n2\n3\n4\n5\n6\n7\n";
  folder.file("times.csv", times);
  const std::string first = sc::io::read_file(folder / numbered(0, FRAME_FILE));
  std::filesystem::create_symlink(numbered(0, FRAME_FILE), folder / "link.png");

  shell(folder, "edges f100" FRAME_FILE " -o link.png").check_refuses("link.png", "would replace f100");
  shell(folder, "circles f100" FRAME_FILE " --radius 5:9 -o ./link.png").check_refuses("link.png", "would replace");
  const std::string theirs = "a picture that another program wrote";
  folder.file("a.png", theirs);
  folder.file("b.png", theirs);
  shell(folder, "edges -o [ab].png").check_refuses("a.png", "one of the pictures");
  CHECK(sc::io::read_file(folder / "a.png") == theirs);
  for (int run = 0; run < 2; ++run) CHECK(shell(folder, "edges -o edges.png f100" FRAME_FILE).status == 0);
  const std::string search = "find_movers --psf 1 --max-speed 2 ";
  shell(folder, search + "f*" FRAME_FILE " -o link.png").check_refuses("link.png", "would replace");
  shell(folder, search + "f*" FRAME_FILE " --times times.csv --paths ./times.csv")
      .check_refuses("times.csv", "would replace");
  shell(folder, search + "f*" FRAME_FILE " -o both --paths ./both").check_refuses("both", "would replace");
  shell(folder, search + "-o f*" FRAME_FILE).check_refuses("f100", has_opencv ? "one of the frames" : ".png");
  CHECK(sc::io::read_file(folder / numbered(0, FRAME_FILE)) == first);
  CHECK(sc::io::read_file(folder / "times.csv") == times);
  for (int run = 0; run < 2; ++run) CHECK(shell(folder, search + "f*" FRAME_FILE " -o sheet.png").status == 0);
}

TEST_CASE("circles and edges give for a deeper copy what they give for the 8-bit picture", "[programs]") {
  const scratch_directory folder;
  const grey_image disc = disc_image({100, 80}, {40.25, 41.5}, 20);
  const auto results = [&](const auto& picture) {
    folder.file("a.npy", npy_of(picture));
    REQUIRE(shell(folder, "edges a.npy -o edges.png").status == 0);
    return std::pair{shell(folder, "circles a.npy --radius 5:30").output, sc::io::read_file(folder / "edges.png")};
  };
  const auto expected = results(disc);
  for (const double gain : {4.0, 16.0, 257.0}) CHECK((results(as_type<std::uint16_t>(disc, gain)) == expected));

  sc::random_sequence random{1, 0, 0};
  results(draw<std::uint16_t>(disc.extent(), [&](int x, int y) { return 30000 + disc(x, y) + 2 * random.normal(); }));
  const auto row = shell(folder, "circles a.npy --radius 5:30").row(0);
  CHECK(norm(sc::vec3{row[0], row[1], row[2]} - sc::vec3{40.25, 41.5, 20}) < 0.1);
}

TEST_CASE("find_movers takes times, colours, row orders and extensions from FITS files", "[programs]") {
  const scratch_directory folder;
  const examples::exposures sky = night({0, 1, 2, 3, 4, 5, 14, 15, 16, 17, 18, 19});
  const std::string kind = GENERATE("plain", "colour", "flipped", "unpadded", "chips", "extensions");
  CAPTURE(kind);
  std::string together = fits_unit(true, 8, {}, "");
  for (int k = 0; k < 12; ++k) {
    const bool is_flipped = kind == "flipped" && k >= 7;
    const auto minute = static_cast<int>(sky.times[static_cast<std::size_t>(k)]);
    const cards header{{"DATE-OBS", "'2024-03-01T22:" + std::to_string(10 + minute) + ":00'"},
                       {"ROWORDER", is_flipped ? "'TOP-DOWN'" : "'BOTTOM-UP'"}};
    const std::string pixels = fits_floats(sky.frames, k, is_flipped);
    const std::string extension = fits_unit(false, -32, {48, 40}, pixels, header);
    std::string bytes = fits_unit(true, -32, {48, 40}, pixels, header);
    if (kind == "colour")
      bytes = fits_unit(true, -32, {48, 40, 3}, std::string{pixels}.append(pixels).append(pixels), header);
    if (kind == "unpadded") bytes.resize(2880 + pixels.size());
    if (kind == "chips") bytes += extension;
    together += extension;
    if (kind != "extensions") folder.file(numbered(k, ".fits"), bytes);
  }
  if (kind == "extensions") folder.file("all.fits", together);

  std::string search = "find_movers . --psf 1 ";
  if (kind == "chips") {
    shell(folder, search + "--max-speed 2").check_refuses("f100.fits", "extensions 0, 1");
    search += "--extension 1 ";
  }
  check_finds_the_mover(shell(folder, search + "--max-speed 2"));
  if (kind == "plain") check_finds_the_mover(shell(folder, search + "--max-speed 120 --time-unit h"), 60);
}

TEST_CASE("find_movers takes times from the numbers of its files", "[programs]") {
  const scratch_directory folder;
  const examples::exposures sky = night({0, 1, 2, 3, 4, 11, 12, 13, 14, 15});
  for (int k = 0; k < 10; ++k) {
    write_frame(folder / numbered(k < 5 ? k : k + 6, FRAME_FILE), as_type<std::uint8_t>(sky.frames.view().images(k)));
  }
  check_finds_the_mover(shell(folder, "find_movers . --psf 1 --max-speed 2"));
  shell(folder, "find_movers . --psf 1 --max-speed 2 --time-unit s").check_refuses("--time-unit", "states no times");
}

TEST_CASE("catch_ball checks its calibration and its outputs, and counts missing frames", "[programs]") {
  const scratch_directory folder;
  write_clip(folder);
  const outcome whole = shell(folder, usual_clip + "--unit mm --database ./new.csv --record new.csv");
  REQUIRE(whole.status == 0);
  const std::string recorded = sc::io::read_file(folder / "new.csv");

  for (const char* unit : {"", "--unit inch", "--unit cm"}) {
    shell(folder, usual_clip + "--record new.csv " + unit).check_refuses("--unit", "does not fall at about g");
  }
  std::filesystem::create_symlink("rig.yml", folder / "plot.svg");
  shell(folder, usual_clip + "--unit mm -o plot.svg").check_refuses("plot.svg", "would replace rig.yml");
  shell(folder, "catch_ball --left left --right right" + clip_flags).check_refuses("--fps", "state no times");
  CHECK(sc::io::read_file(folder / "new.csv") == recorded);

  for (const std::string side : {"left", "right"}) {
    folder.file(side + ".npy", npy_of(clip_in_12_bits(folder, side)));
    for (int k = 8; k < 12; ++k) std::filesystem::remove(folder / side / ("frame" + std::to_string(k) + FRAME_FILE));
  }
  CHECK(shell(folder, "catch_ball --left left.npy --right right.npy --fps 110 --unit mm" + clip_flags).output ==
        whole.output);
  const std::vector<double> last = shell(folder, usual_clip + "--unit mm").row(16);
  CHECK(last[1] == whole.row(20)[1]);
  CHECK(last[4] == Approx(whole.row(20)[4]).margin(0.001));

  folder.file("rig.yml", sc::io::read_file(folder / "rig.yml") + "image_width: 1024\nimage_height: 1024\n");
  shell(folder, usual_clip + "--unit mm").check_refuses("1024x1024", "512x512");
}

#ifdef SACCADE_WITH_OPENCV
TEST_CASE("catch_ball gives the same from folders, 12-bit TIFF stacks and lossless videos", "[programs]") {
  const scratch_directory folder;
  write_clip(folder);
  const std::string expected = shell(folder, usual_clip + "--unit mm").output;
  for (const std::string side : {"left", "right"}) {
    auto frames = clip_in_12_bits(folder, side);
    std::vector<cv::Mat> pages;
    cv::VideoWriter video{
        folder / (side + ".mkv"), cv::VideoWriter::fourcc('F', 'F', 'V', '1'), 110, {512, 512}, false};
    for (int k = 0; k < frames.batch(); ++k) {
      cv::Mat levels;
      pages.emplace_back(sc::as_mat(frames.view().images(k))).convertTo(levels, CV_8U, 1.0 / 16);
      video.write(levels);
    }
    REQUIRE(cv::imwritemulti(folder / (side + ".tif"), pages));
  }
  CHECK(shell(folder, "catch_ball --left left.tif --right right.tif --fps 110 --unit mm" + clip_flags).output ==
        expected);
  shell(folder, "catch_ball --left left.mkv --right right.mkv --unit mm --fps 50" + clip_flags)
      .check_refuses("--fps", "does not fall");
  CHECK(shell(folder, "catch_ball --left left.mkv --right right.mkv --unit mm" + clip_flags).output == expected);
}
#endif

TEST_CASE("predict_flight reads exports, and refuses flights that do not fall as it is told", "[programs]") {
  const scratch_directory folder;
  const auto flights = examples::simulate_throws(12, 1);
  for (const sc::trajectory& flight : flights) sc::io::append_trajectory(folder / "throws.csv", flight);
  const auto query = [&](const std::string& header, double per_second, double per_metre, const std::string& flags) {
    std::string text = header + '\n';
    for (const auto& [time, position, error] : std::span{flights[7]}.first(30)) {
      for (const double value :
           {per_second * time, per_metre * position.x, per_metre * position.y, per_metre * position.z}) {
        text += sc::io::format_number(value) + ',';
      }
      text.back() = '\n';
    }
    folder.file("query.csv", text);
    return shell(folder, "predict_flight throws.csv --query query.csv --at 0.5 " + flags);
  };
  const std::string y_down = "--gravity 0,9.81,0 ";
  const outcome clean = query("t,x,y,z", 1, 1, y_down);
  REQUIRE(clean.status == 0);
  CHECK(query("Time [ms],x (mm),y (mm),z (mm)", 1000, 1000, y_down).output == clean.output);
  query("a,b,c,d", 1, 1, y_down).check_refuses("query.csv", "--columns");
  CHECK(query("a,b,c,d", 1, 1, y_down + "--columns a,2,c,4").output == clean.output);
  query("t,x,y,z", 1, 1000, y_down).check_refuses("query.csv", "millimetres");
  CHECK(query("t,x,y,z", 1, 1000, y_down + "--unit mm").row(0)[3] == Approx(clean.row(0)[3]).margin(1e-4));
  query("t,x,y,z", 1000, 1, y_down).check_refuses("query.csv", "not seconds");
  query("t,x,y,z", 1, 1, "").check_refuses("throws.csv", "-y seems to be up");
}
