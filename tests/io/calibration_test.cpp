#include "saccade/io/calibration.hpp"

#include <locale>

#include "saccade/io/file.hpp"
#include "support/data.hpp"
#include "support/scratch.hpp"

namespace sc = saccade;
namespace io = saccade::io;

namespace {

// Each of these texts describes the rig that check_rig expects, with lengths in millimetres.
const std::string opencv_cameras = R"(%YAML:1.0
---
M1: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 1000., 0., 320.5, 0.,
       1.001e+03, 240., 0., 0., 1. ]
D1: [ -0.5, +0.25, 0.01, 0.02, 0., 0, 0, 0 ]
cameraMatrix2: [ [ 900, 0, 310 ], [ 0, 901, 230 ], [ 0, 0, 1 ] ]
dist_coeffs_2: [ 0.1, 0.2, 0.3, 0.4 ]
)";
const std::string opencv_pose = "R: [ 0, -1, 0, 1, 0, 0, 0, 0, 1 ]\nT: [ -500, 0, 250 ]\n";
const std::string opencv_rig = opencv_cameras + opencv_pose;
const std::string lone_left = "K: [1000, 0, 320.5, 0, 1001, 240, 0, 0, 1]\nD: [-0.5, 0.25, 0.01, 0.02]\n";
const std::string lone_right = R"(<?xml version="1.0"?>
<opencv_storage>
<camera_matrix type_id="opencv-matrix"><rows>3</rows><cols>3</cols><dt>f</dt><data>
  900. 0. 310. 0. 9.01e+02 230.
  0. 0. 1.</data></camera_matrix>
<Distortion_Coefficients><_>0.1</_><_>0.2</_><_>0.3</_><_>0.4</_></Distortion_Coefficients>
</opencv_storage>)";
const std::string ros_left = lone_left + R"(distortion_model: plumb_bob
rectification_matrix: {rows: 3, cols: 3, data: [1, 0, 0, 0, 0, -1, 0, 1, 0]}
projection_matrix: {rows: 3, cols: 4, data: [10, 0, 3, 0, 0, 10, 2, 0, 0, 0, 1, 0]}
)";
const std::string ros_right = R"(K: [900, 0, 310, 0, 901, 230, 0, 0, 1]
D: [0.1, 0.2, 0.3, 0.4, 0]
R: [0, 1, 0, 0, 0, -1, -1, 0, 0]
P: [10, 0, 3, 1500, 0, 10, 2, -1500, 0, 0, 1, 500]
)";
const std::string kalibr_chain = R"(cam0:
  T_cam_imu: [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 50], [0, 0, 0, 1]]
  camera_model: pinhole
  distortion_model: radtan
  distortion_coeffs: [-0.5, 0.25, 0.01, 0.02]
  intrinsics: [1000, 1001, 320.5, 240]
  rostopic: /a/image_raw
cam1:
  T_cn_cnm1: [[0, -1, 0, -500], [1, 0, 0, 0], [0, 0, 1, 250], [0, 0, 0, 1]]
  T_imu_cam: [[0, 1, 0, 0], [-1, 0, 0, -500], [0, 0, 1, -300], [0, 0, 0, 1]]
  distortion_coeffs: [0.1, 0.2, 0.3, 0.4]
  intrinsics: [900, 901, 310, 230]
  rostopic: /b/image_raw
)";

void check_rig(const sc::stereo_rig& rig) {
  CHECK(rig.left.focal_length == sc::vec2{1000, 1001});
  CHECK(rig.left.principal_point == sc::vec2{320.5, 240});
  CHECK(rig.left.distortion({1, 2}) == sc::lens_distortion{-0.5, 0.25, 0.01, 0.02}({1, 2}));
  CHECK(rig.right.focal_length == sc::vec2{900, 901});
  CHECK(rig.right.distortion.p2 == 0.4);
  CHECK(norm(rig.right_from_left({1, 2, 3}) - sc::vec3{-2.5, 1, 3.25}) < 1e-12);
}

using named_texts = std::vector<std::array<std::string, 2>>;

sc::stereo_rig rig_from_texts(const named_texts& texts) {
  const scratch_directory scratch;
  std::vector<std::filesystem::path> paths;
  for (const auto& [name, text] : texts) {
    std::filesystem::create_directories((scratch / name).parent_path());
    paths.push_back(scratch.file(name, text));
  }
  return io::read_calibration(paths, 0.001);
}

sc::stereo_rig rig_from_text(const std::string& text) { return rig_from_texts({{"a.yml", text}}); }

/// The files of a folder of real calibrations whose names start with one of `initials`.
sc::stereo_rig real_rig(const std::string& folder, std::string_view initials = "") {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(data_directory() / "calibration" / folder)) {
    if (initials.empty() || io::detail::contains(initials, entry.path().filename().c_str()[0])) paths.push_back(entry);
  }
  return io::read_calibration(paths);
}

}  // namespace

TEST_CASE("each kind of calibration is read, from its files in either order", "[io]") {
  const std::string other_left = replaced(lone_left, "1000", "999");
  const std::string quarter_turn = "R: [0, 0, 1.5707963267948966]\nT: -500 0 250\nk1: 0.5\n";
  const named_texts sets[] = {
      {{"a.yml", opencv_rig}},
      {{"a", "\xEF\xBB\xBF" + replaced(opencv_rig, "250 ]\n", "250 ]\r\n")}},
      {{"a.yml", opencv_cameras + "...\n---\n" + opencv_pose}},
      {{"a.yml", opencv_cameras}, {"b.yml", quarter_turn}},
      {{"a.yml", opencv_rig}, {"b.yml", opencv_cameras}, {"left.yml", other_left}},
      {{"a.yml", replaced(replaced(opencv_rig, "M1", "mtxL"), "D1", "LEFT_DIST")}},
      {{"a.yml", opencv_rig}, {"left.m", "fc = [ 1 ; 2 ];"}, {"notes.txt", "a: [b"}, {"target.yaml", "rows: 6"}},
      {{"bright_left.yml", lone_left}, {"bright_right.xml", lone_right}, {"pose.yml", opencv_pose}},
      {{"camL.yml", lone_left}, {"camR.xml", lone_right}, {"pose.yml", opencv_pose}},
      {{"cam0.yml", lone_left}, {"cam1.xml", lone_right}, {"pose.yml", opencv_pose}},
      {{"cam_1.yml", lone_left}, {"cam_2.xml", lone_right}, {"pose.yml", opencv_pose}},
      {{"left/a.yml", lone_left}, {"right/a.xml", lone_right}, {"pose.yml", opencv_pose}},
      {{"a.yaml", ros_left}, {"b.yaml", ros_right}},
      {{"left.yaml", ros_left}, {"right.xml", lone_right}, {"pose.yml", opencv_pose}},
      {{"a.yaml", kalibr_chain}},
      {{"a.yaml", replaced(kalibr_chain, "T_cn_cnm1", "unused")}},
      {{"a.yaml", kalibr_chain}, {"left.yaml", replaced(ros_left, "1000", "999")}, {"right.yaml", ros_right}},
  };
  for (const named_texts& texts : sets) {
    INFO("set " << &texts - sets);
    check_rig(rig_from_texts(texts));
    check_rig(rig_from_texts({texts.rbegin(), texts.rend()}));
  }
}

TEST_CASE("cameras that nothing else tells apart are taken in order", "[io]") {
  check_rig(rig_from_texts({{"b.yml", lone_left}, {"pose.yml", opencv_pose}, {"a.xml", lone_right}}));
  CHECK_THROWS_WITH(rig_from_texts({{"a.yml", lone_left}, {"b.yml", lone_left}, {"c.yml", lone_left}}),
                    mentions("more than two cameras"));
  const sc::stereo_rig rig = rig_from_text(replaced(replaced(kalibr_chain, "/a/", "/right/"), "/b/", "/left/"));
  check_rig({rig.right, rig.left, rig.right_from_left.inverse()});
}

TEST_CASE("a calibration gives the lens that it names", "[io]") {
  const auto left_of = [](const std::string& text) { return rig_from_text(text).left; };
  const auto fisheye = sc::lens_distortion::fisheye(-0.5, 0.25, 0.01, 0.02)({1, 2});
  CHECK(left_of(opencv_rig + "fisheye_model: 1\n").distortion({1, 2}) == fisheye);
  CHECK(left_of(replaced(kalibr_chain, "radtan", "equidistant")).distortion({1, 2}) == fisheye);
  CHECK(left_of(replaced(kalibr_chain, "distortion_model", "a") + "lens_model: fisheye").distortion({1, 2}) == fisheye);
  CHECK(left_of(replaced(kalibr_chain, "radtan", "none")).distortion.k1 == 0);
  CHECK(left_of(replaced(opencv_rig, "0., 0, 0, 0", "3, 4, 5, 6")).distortion({1, 2}) ==
        sc::lens_distortion{-0.5, 0.25, 0.01, 0.02, 3, 4, 5, 6}({1, 2}));
  CHECK(left_of(replaced(opencv_rig, "1000., 0.", "1000., 2.")).skew == 2);
}

TEST_CASE("a MAT-file of Bouguet's toolbox is read", "[io]") {
  const matio_compression compression = GENERATE(MAT_COMPRESSION_NONE, MAT_COMPRESSION_ZLIB);
  const scratch_directory scratch;
  const std::filesystem::path path = scratch / "stereo.mat";
  mat_t* file = Mat_CreateVer(path.c_str(), nullptr, MAT_FT_MAT5);
  const auto write = [&](const char* name, std::vector<double> values) {
    std::size_t dims[] = {values.size(), 1};
    matvar_t* variable = Mat_VarCreate(name, MAT_C_DOUBLE, MAT_T_DOUBLE, 2, dims, values.data(), 0);
    Mat_VarWrite(file, variable, compression);
    Mat_VarFree(variable);
  };
  write("fc_left", {1000, 1001});
  write("cc_left", {320.5, 240});
  write("kc_left", {-0.5, 0.25, 0.01, 0.02, 0});
  write("alpha_c_left", {0.002});
  write("fc_right", {900, 901});
  write("cc_right", {310, 230});
  write("kc_right", {0.1, 0.2, 0.3, 0.4, 0});
  write("om", {0, 0, 1.5707963267948966});
  write("T", {-500, 0, 250});
  Mat_Close(file);
  check_rig(io::read_calibration(path, 0.001));
  CHECK(io::read_calibration({path.c_str(), path.c_str()}).left.skew == 2);
  const std::string bytes = io::read_file(path);
  CHECK_THROWS_WITH(rig_from_texts({{"a.mat", bytes.substr(0, bytes.size() - 12)}}), mentions("is truncated"));
  CHECK_THROWS_WITH(rig_from_texts({{"a.mat", "# Created by Octave"}}), mentions("not a binary MAT-file"));
}

TEST_CASE("a calibration reads the same under a decimal-comma locale", "[io]") {
  struct decimal_comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new decimal_comma));
  CHECK_NOTHROW(check_rig(rig_from_text(opencv_rig)));
  CHECK(io::format_number(1234.5) == "1234.5");
  std::locale::global(before);
}

TEST_CASE("a faulty calibration is refused with the cause", "[io]") {
  std::string nested_xml;
  for (int level = 0; level < 100; ++level) nested_xml = std::string("<a>").append(nested_xml).append("</a>");
  const std::array<std::string, 2> faults[] = {
      {opencv_cameras, "no pose between the cameras"},
      {ros_left, "no right camera matrix (M2), no right distortion (D2)"},
      {replaced(opencv_rig, "T:", "U:"), "no translation (T)"},
      {opencv_rig + "rotation: [0, 0, 1]\n", "rotation contradicts R in"},
      {replaced(opencv_rig, "0.1, 0.2, ", ""), "has 2 numbers"},
      {replaced(opencv_rig, "0., 0, 0, 0", "0, 0, 0, 0, 0.7, 0, 0, 0"), "D1 has 0.7 as coefficient 9"},
      {replaced(opencv_rig, "320.5", "320,5"), "M1 has 10 numbers"},
      {replaced(lone_right, "0.1", "0,1"), "\"0,1\", which is not one finite number"},
      {replaced(opencv_rig, "320.5", ".Nan"), "not one finite number"},
      {replaced(opencv_rig, "[ 0, 0, 1 ]", "[ 310, 230, 1 ]"), "transposed"},
      {replaced(opencv_rig, "900", "-900"), "the focal length in x is -900"},
      {replaced(opencv_rig, "0, -1, 0", "0, -2, 0"), "orthonormal"},
      {replaced(opencv_rig, "-500, 0, 250", "0, 0, 0"), "the baseline is 0"},
      {replaced(kalibr_chain, "pinhole", "omni"), "cam0.camera_model is \"omni\""},
      {replaced(replaced(kalibr_chain, "-500", "-0.5"), "250", "0.25"), "write metres"},
      {opencv_rig + "xi1: 1.2\n", "omnidirectional"},
      {replaced(opencv_rig, "250 ]\n", "25"), "YAML: line 13"},
      {replaced(lone_right, "</data>", ""), "XML: line 5"},
      {"<opencv_storage/>", "holds no calibration"},
      {",", "YAML: line 1"},
      {"", "is empty"},
      {std::string(2 << 20, ' '), "too large"},
      {std::string(5000, '[') + std::string(5000, ']'), "nested too deeply"},
      {nested_xml, "nested too deeply"},
      {"a: &a [*a, *a]", "nested too deeply"},
  };
  const scratch_directory scratch;
  for (const auto& [text, cause] : faults) {
    CHECK_THAT(refusal(scratch.file("a.yml", text), [](const auto& path) { io::read_calibration(path, 0.001); }),
               mentions(cause));
  }
  CHECK_THROWS_WITH(rig_from_texts({{"a.yml", opencv_rig}, {"b.yaml", "a: [b"}}), mentions("b.yaml: cannot be read"));
  CHECK_THROWS_WITH(io::read_calibration({scratch.file("a.yml", opencv_rig), scratch / "b"}), mentions("No such file"));
}

TEST_CASE("real calibrations give the values that OpenCV, PyYAML and SciPy read", "[data]") {
  struct expected_rig {
    const char* folder;
    double right_focal_length;
    sc::vec3 translation;
  };
  for (const expected_rig& expected : {
           expected_rig{"bouguet_m", 1411.272981, {-1094.642038, 92.504342, 78.707043}},
           expected_rig{"bouguet_mat", 968.976702, {4.224809, 27.754076, 5.241459}},
           expected_rig{"kalibr_euroc", 457.587, {-0.110074, 0.000399, -0.000854}},
           expected_rig{"opencv_xml", 1694.762824, {-20.260042, -0.441821, -4.057856}},
           expected_rig{"opencv_yaml", 833.942692, {-60.747008, 0.070625, -0.150484}},
           expected_rig{"ros_and_kalibr", 833.663002, {-0.059081, 0.000385, -0.002455}},
           expected_rig{"ros_ps4", 428.51521, {-0.081153, 0.000052, 0.001178}},
       }) {
    INFO(expected.folder);
    const sc::stereo_rig rig = real_rig(expected.folder);
    CHECK(std::abs(rig.right.focal_length.x - expected.right_focal_length) < 1e-6);
    CHECK(norm(rig.right_from_left.translation - expected.translation) < 1e-6);
  }
  CHECK(real_rig("bouguet_m").right_from_left.rotation.x.z == Approx(0.269063761));
}

TEST_CASE("a real rig agrees with its fundamental matrix, its rectification, or another tool", "[data]") {
  const auto folder = data_directory() / "calibration/opencv_xml";
  const sc::stereo_rig rig = real_rig("opencv_xml");
  const sc::stereo_rig rectified =
      io::read_calibration({folder / "rectification_final.xml", folder / "calibration_right_final.xml",
                            folder / "calibration_left_final.xml"});
  const sc::vec3 point{5, -9, 200};
  CHECK(norm(rectified.right_from_left(point) - rig.right_from_left(point)) < 1e-9);

  const sc::matrix3 fundamental{{7.5376144e-08, -9.7092923e-06, 3.9374865e-03},
                                {9.0444267e-06, 2.7573041e-07, -8.6210176e-02},
                                {-4.4019197e-03, 8.5298612e-02, 1}};
  const sc::vec2 left = rig.left.undistort(rig.project(0, point));
  const sc::vec2 right = rig.right.undistort(rig.project(1, point));
  const sc::vec3 line = fundamental * sc::vec3{left.x, left.y, 1};
  CHECK(std::abs(dot(line, {right.x, right.y, 1})) < 1e-3 * norm(sc::vec2{line.x, line.y}));

  // Two calibrations of one rig, with different lens models.
  const sc::rigid_transform by_ros = real_rig("ros_and_kalibr", "lr").right_from_left;
  const sc::rigid_transform by_kalibr = real_rig("ros_and_kalibr", "2").right_from_left;
  CHECK(norm(by_ros.translation - by_kalibr.translation) < 0.006);
  CHECK(norm(by_ros.rotation.z - by_kalibr.rotation.z) < 0.01);
}
