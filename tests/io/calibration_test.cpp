#include "saccade/io/calibration.hpp"

#include <locale>

#include "support/data.hpp"
#include "support/scratch.hpp"

namespace sc = saccade;
namespace io = saccade::io;

namespace {

const std::string cameras = R"(%YAML:1.0
---
M1: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 1000., 0., 320.5, 0.,
       1.001e+03, 240., 0., 0., 1. ]
D1: [ -0.5, +0.25, 0.01, 0.02, 2., 0, 0, 0 ]
cameraMatrix2: [ [ 900, 0, 310 ], [ 0, 901, 230 ], [ 0, 0, 1 ] ]
dist_coeffs_2: [ 0.1, 0.2, 0.3, 0.4 ]
)";
const std::string pose = "R: [ 0, -1, 0, 1, 0, 0, 0, 0, 1 ]\nT: [ -500, 0, 250 ]\n";

void check_rig(const sc::stereo_rig& rig) {
  CHECK(rig.left.focal_length == sc::vec2{1000, 1001});
  CHECK(rig.left.principal_point == sc::vec2{320.5, 240});
  CHECK(rig.left.distortion({1, 2}) == sc::lens_distortion{-0.5, 0.25, 0.01, 0.02, 2}({1, 2}));
  CHECK(rig.right.focal_length == sc::vec2{900, 901});
  CHECK(rig.right.distortion.p2 == 0.4);
  CHECK(rig.right.distortion.k3 == 0);
  CHECK(norm(rig.right_from_left({1, 0, 0}) - sc::vec3{-0.5, 1, 0.25}) < 1e-12);
}

sc::stereo_rig read_in_millimetres(const std::filesystem::path& path) { return io::read_calibration(path, 0.001); }

}  // namespace

TEST_CASE("a calibration is read from one file or several", "[io]") {
  const scratch_directory scratch;
  const auto whole = scratch.file("whole.yml", cameras + pose);
  const auto turn = scratch.file("pose.yml", "%YAML:1.0\nR: [0, 0, 1.5707963267948966]\nT: [-500, 0, 250]\nk1: 0.5\n");
  check_rig(read_in_millimetres(whole));
  check_rig(io::read_calibration({turn.c_str(), scratch.file("cameras.yml", cameras).c_str()}, 0.001));
  check_rig(io::read_calibration({whole, scratch / "cameras.yml"}, 0.001));
  CHECK_THROWS_WITH(io::read_calibration({whole, turn}), mentions("pose.yml: R contradicts R in"));
}

TEST_CASE("a calibration reads the same under a decimal-comma locale", "[io]") {
  struct decimal_comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const scratch_directory scratch;
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new decimal_comma));
  CHECK_NOTHROW(check_rig(read_in_millimetres(scratch.file("a.yml", cameras + pose))));
  CHECK(io::format_number(1234.5) == "1234.5");
  std::locale::global(before);
}

TEST_CASE("a faulty calibration is refused with the cause", "[io]") {
  const auto [from, to, cause] = GENERATE(table<std::string, std::string, std::string>({
      {pose, "", "no rotation (R), no translation (T)"},
      {"0.1, 0.2, 0.3, 0.4", "0.1 0.2 0.3 0.4", "\"0.1 0.2 0.3 0.4\" on line 11"},
      {"[ 0.1, 0.2, 0.3, 0.4 ]", "0.1 0.2 0.3 0.4", "has no list of numbers"},
      {"0.1, 0.2, 0.3, 0.4", "0.1, 0.2", "has 2 numbers"},
      {"2., 0, 0, 0", "2., 0, 0.7, 0", "D1 has 0.7 as coefficient 7"},
      {"320.5", "320,5", "M1 has 10 numbers"},
      {"320.5", ".Nan", "not one finite number"},
      {"900, 0", "900, 3", "skewed or transposed"},
      {"900", "-900", "the focal length in x is -900"},
      {"0, -1, 0", "0, -2, 0", "orthonormal"},
      {"-500, 0, 250", "0, 0, 0", "the baseline is 0"},
      {"250 ]\n", "25", "line 13"},
      {cameras + pose, "<?xml version=\"1.0\"?>\n<opencv_storage/>\n", "OpenCV's YAML, the only format"},
      {cameras + pose, "camera_matrix:\n  rows: 3\n", "OpenCV's YAML, the only format"},
  }));
  const scratch_directory scratch;
  CHECK_THAT(refusal(scratch.file("a.yml", replaced(cameras + pose, from, to)), read_in_millimetres), mentions(cause));
}

TEST_CASE("calibrations saved by OpenCV are read", "[data]") {
  const auto in_inches = io::read_calibration(data_directory() / "stereo_throw/stereo.yml", 0.0254);
  CHECK(in_inches.right.distortion.k3 == -148.75919579278016);
  CHECK(in_inches.right_from_left.translation.x == Approx(-0.516843));
  const auto folder = data_directory() / "calibration/opencv_yaml";
  const auto in_two_files = io::read_calibration({folder / "intrinsics.yml", folder / "extrinsics.yml"});
  CHECK(in_two_files.left.focal_length.x == 832.89082842035532);
  CHECK(in_two_files.right_from_left.translation.x == -60.747007917129430);
}
