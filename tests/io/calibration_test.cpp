#include "saccade/io/calibration.hpp"

#include <list>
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
dist_coeffs_2: [ 0.1, 0.2, 0.3, 0.4, 0 ]
)";
const std::string opencv_pose = "R: [ 0, -1, 0, 1, 0, 0, 0, 0, 1 ]\nT: [ -500, 0, 250 ]\n";
const std::string opencv_rig = opencv_cameras + opencv_pose;
const std::string lone_left = "K: [1000, 0, 320.5, 0, 1001, 240, 0, 0, 1]\nD: [-0.5, 0.25, 0.01, 0.02, 0]\n";
const std::string lone_right = "K: [900, 0, 310, 0, 901, 230, 0, 0, 1]\nD: [0.1, 0.2, 0.3, 0.4, 0]\n";
const std::string xml_right = R"(<?xml version="1.0"?>
<opencv_storage>
<camera_matrix type_id="opencv-matrix"><rows>3</rows><cols>3</cols><dt>f</dt><data>
  900. 0. 310. 0. 9.01e+02 230.
  0. 0. 1.</data></camera_matrix>
<Distortion_Coefficients><_>0.1</_><_>0.2</_><_>0.3</_><_>0.4</_><_>0</_></Distortion_Coefficients>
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
  distortion_model: radtan
  distortion_coeffs: [0.1, 0.2, 0.3, 0.4]
  intrinsics: [900, 901, 310, 230]
  rostopic: /b/image_raw
)";

// The first camera is a quarter turn about z and 1 m along x from the world's origin.
const std::string anipose_pair = R"([cam_0]
name = "A"
size = [ 640, 480,]
matrix = [ [ 1000.0, 0.0, 320.5,], [ 0.0, 1001.0, 240.0,], [ 0.0, 0.0, 1.0,],]
distortions = [ -0.5, 0.25, 0.01, 0.02, 0.0,]
rotation = [ 0.0, 0.0, 1.5707963267948966,]
translation = [ 1000.0, 0.0, 0.0,]

[metadata]
error = 0.5

[cam_1]
name = "B"
size = [ 640, 480,]
matrix = [ [ 900.0, 0.0, 310.0,], [ 0.0, 901.0, 230.0,], [ 0.0, 0.0, 1.0,],]
distortions = [ 0.1, 0.2, 0.3, 0.4, 0.0,]
rotation = [ 0.0, 0.0, 3.141592653589793,]
translation = [ -500.0, 1000.0, 250.0,]
)";

using named_arrays = std::vector<std::pair<std::string, std::vector<double>>>;

/// Under the names that MATLAB's stereoParametersToOpenCV gives.
const named_arrays exported_arrays{{"intrinsicMatrix1", {1000, 0, 320.5, 0, 1001, 240, 0, 0, 1}},
                                   {"distortionCoefficients1", {-0.5, 0.25, 0.01, 0.02, 0}},
                                   {"intrinsicMatrix2", {900, 0, 310, 0, 901, 230, 0, 0, 1}},
                                   {"distortionCoefficients2", {0.1, 0.2, 0.3, 0.4, 0}},
                                   {"rotationOfCamera2", {0, -1, 0, 1, 0, 0, 0, 0, 1}},
                                   {"translationOfCamera2", {-500, 0, 250}},
                                   {"imageSize", {480, 640}}};

/// Nine numbers are a 3×3 matrix by rows, and others a column.
void write_calibration_mat(const std::filesystem::path& path, named_arrays arrays,
                           matio_compression compression = MAT_COMPRESSION_ZLIB) {
  mat_t* file = Mat_CreateVer(path.c_str(), nullptr, MAT_FT_MAT5);
  for (auto& [name, v] : arrays) {
    if (v.size() == 9) v = {v[0], v[3], v[6], v[1], v[4], v[7], v[2], v[5], v[8]};
    std::size_t dims[] = {v.size() == 9 ? 3 : v.size(), v.size() == 9 ? 3U : 1U};
    matvar_t* variable = Mat_VarCreate(name.c_str(), MAT_C_DOUBLE, MAT_T_DOUBLE, 2, dims, v.data(), 0);
    Mat_VarWrite(file, variable, compression);
    Mat_VarFree(variable);
  }
  Mat_Close(file);
}

void write_calibration_npz(const std::filesystem::path& path, const named_arrays& arrays) {
  std::list<std::string> members;  // libzip reads them when it closes.
  zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, values] : arrays) {
    const std::string shape = values.size() == 9 ? "3, 3" : std::to_string(values.size()) + ",";
    const std::string header = "{'descr': '<f8', 'fortran_order': False, 'shape': (" + shape + "), }\n";
    std::string& bytes = members.emplace_back("\x93NUMPY\1");
    bytes.append({'\0', static_cast<char>(header.size()), '\0'}).append(header);
    bytes.append(reinterpret_cast<const char*>(values.data()), sizeof(double) * values.size());
    zip_file_add(archive, (name + ".npy").c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0), 0);
  }
  REQUIRE(zip_close(archive) == 0);
}

std::string gzipped_calibration(const std::string& text) {
  const scratch_directory scratch;
  gzFile file = gzopen((scratch / "a.gz").c_str(), "wb");
  gzputs(file, text.c_str());
  gzclose(file);
  return io::read_file(scratch / "a.gz");
}

void check_rig(const sc::stereo_rig& rig) {
  CHECK(rig.left.focal_length == sc::vec2{1000, 1001});
  CHECK(rig.left.principal_point == sc::vec2{320.5, 240});
  CHECK(rig.left.distortion({1, 2}) == sc::lens_distortion{-0.5, 0.25, 0.01, 0.02}({1, 2}));
  CHECK(rig.right.focal_length == sc::vec2{900, 901});
  CHECK(rig.right.distortion.p2 == 0.4);
  CHECK(norm(rig.right_from_left({1, 2, 3}) - sc::vec3{-2.5, 1, 3.25}) < 1e-12);
}

using named_texts = std::vector<std::array<std::string, 2>>;

auto read_from_texts(const named_texts& texts, auto read) {
  const scratch_directory scratch;
  std::vector<std::filesystem::path> paths;
  for (const auto& [name, text] : texts) {
    std::filesystem::create_directories((scratch / name).parent_path());
    paths.push_back(scratch.file(name, text));
  }
  return read(paths);
}

sc::stereo_rig rig_from_texts(const named_texts& texts, sc::extent frames = {}) {
  return read_from_texts(texts, [&](const auto& paths) { return io::read_calibration(paths, 0.001, frames); });
}

std::vector<io::calibrated_camera> cameras_from_texts(const named_texts& texts) {
  return read_from_texts(texts, [](const auto& paths) { return io::read_cameras(paths, 0.001); });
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
      {{"a.yml", opencv_cameras + "%YAML:1.0\n" + opencv_pose}},
      {{"a.yml", replaced(opencv_rig, "%YAML:1.0", "%YAML 1.2\r")}},
      {{"a.yml", opencv_cameras}, {"b.yml", quarter_turn}},
      {{"a.yml", opencv_rig}, {"package.xml", "<package/>"}, {"pyproject.toml", "[project]"}, {"a.png", "\x89PNG"}},
      {{"a.toml", anipose_pair}},
      {{"a.yml", opencv_rig}, {"b.yml", opencv_cameras}, {"left.yml", other_left}},
      {{"a.yml", replaced(replaced(opencv_rig, "M1", "mtxL"), "D1", "LEFT_DIST")}},
      {{"a.yml", opencv_rig}, {"left.m", "fc = [ 1 ; 2 ];"}, {"notes.txt", "a: [b"}, {"target.yaml", "rows: 6"}},
      {{"bright_left.yml", lone_left}, {"bright_right.yaml", lone_right}, {"pose.yml", opencv_pose}},
      {{"camL.yml", lone_left}, {"camR.yaml", lone_right}, {"pose.yml", opencv_pose}},
      {{"cam0.yml", lone_left}, {"cam1.yaml", lone_right}, {"pose.yml", opencv_pose}},
      {{"cam_1.yml", lone_left}, {"cam_2.yaml", lone_right}, {"pose.yml", opencv_pose}},
      {{"left/a.yml", lone_left}, {"right/a.yaml", lone_right}, {"pose.yml", opencv_pose}},
      {{"a.yaml", ros_left}, {"b.yaml", ros_right}},
      {{"left.yaml", ros_left}, {"right.yaml", lone_right}, {"pose.yml", opencv_pose}},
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
  check_rig(rig_from_texts({{"b.yml", lone_left}, {"pose.yml", opencv_pose}, {"a.yaml", lone_right}}));
  CHECK_THROWS_WITH(rig_from_texts({{"a.yml", lone_left}, {"b.yml", lone_left}, {"c.yml", lone_left}}),
                    mentions("more than two cameras"));
  const sc::stereo_rig rig = rig_from_text(replaced(replaced(kalibr_chain, "/a/", "/right/"), "/b/", "/left/"));
  check_rig({rig.right, rig.left, rig.right_from_left.inverse()});
}

TEST_CASE("a calibration gives the lens that it names", "[io]") {
  const auto left_of = [](const std::string& text) { return rig_from_text(text).left; };
  const auto fisheye = sc::lens_distortion::fisheye(-0.5, 0.25, 0.01, 0.02)({1, 2});
  CHECK(left_of(replaced(opencv_rig, "0.4, 0 ]", "0.4 ]") + "fisheye_model: 1\n").distortion({1, 2}) == fisheye);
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
  write_calibration_mat(path,
                        {{"fc_left", {1000, 1001}},
                         {"cc_left", {320.5, 240}},
                         {"kc_left", {-0.5, 0.25, 0.01, 0.02, 0}},
                         {"alpha_c_left", {0.002}},
                         {"fc_right", {900, 901}},
                         {"cc_right", {310, 230}},
                         {"kc_right", {0.1, 0.2, 0.3, 0.4, 0}},
                         {"om", {0, 0, 1.5707963267948966}},
                         {"T", {-500, 0, 250}}},
                        compression);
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
  const std::array<std::string, 2> faults[] = {
      {opencv_cameras, "\"right\" has no pose"},
      {ros_left, "\"right\" has no camera matrix"},
      {replaced(opencv_rig, "T:", "U:"), "no pose (R and T"},
      {opencv_rig + "rotation: [0, 0, 1]\n", "rotation contradicts R in"},
      {replaced(opencv_rig, "0.1, 0.2, ", ""), "has 3 numbers"},
      {replaced(opencv_rig, "0., 0, 0, 0", "0, 0, 0, 0, 0.7, 0, 0, 0"), "D1 has 0.7 as coefficient 9"},
      {replaced(opencv_rig, "320.5", "320,5"), "M1 has 10 numbers"},
      {replaced(opencv_rig, "[ -500, 0, 250 ]", "-500,5 0 250"), "\"-500,5\", which is not one finite number"},
      {replaced(opencv_rig, "320.5", ".Nan"), "not one finite number"},
      {replaced(opencv_rig, "[ 0, 0, 1 ]", "[ 310, 230, 1 ]"), "transposed"},
      {replaced(opencv_rig, "900", "-900"), "the focal length in x is -900"},
      {replaced(opencv_rig, "0, -1, 0", "0, -2, 0"), "orthonormal"},
      {replaced(opencv_rig, "-500, 0, 250", "0, 0, 0"), "the baseline is 0"},
      {replaced(kalibr_chain, "pinhole", "omni"), "cam0.camera_model is \"omni\""},
      {replaced(replaced(kalibr_chain, "-500", "-0.5"), "250", "0.25"), "write metres"},
      {opencv_rig + "xi1: 1.2\n", "xi1 is \"1.2\""},
      {replaced(opencv_rig, "250 ]\n", "25"), "YAML: line 13"},
      {",", "holds no camera"},
      {"", "is empty"},
      {std::string(2 << 20, ' '), "too large"},
      {std::string(40, '[') + std::string(40, ']'), "nested too deeply"},
      {"a: " + std::string(500000, '['), "YAML: line 1"},
      {gzipped_calibration(std::string(50 << 20, ' ')), "too large"},
      {gzipped_calibration(opencv_rig).substr(0, 100), "damaged"},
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

TEST_CASE("NumPy's archives and MATLAB's exported names are read", "[io]") {
  const scratch_directory scratch;
  write_calibration_npz(scratch / "a.npz", exported_arrays);
  write_calibration_mat(scratch / "a.mat", exported_arrays);
  for (const char* name : {"a.npz", "a.mat"}) {
    check_rig(io::read_calibration({scratch / name}, 0.001, {640, 480}));
    CHECK(io::read_cameras({scratch / name})[1].size == sc::extent{640, 480});
  }
  named_arrays arrays = exported_arrays;
  const char* short_names[] = {"K1", "D1", "K2", "D2", "R", "T", "image_size"};
  for (std::size_t i = 0; i < arrays.size(); ++i) arrays[i].first = short_names[i];
  arrays.emplace_back("map", std::vector<double>(1000));
  write_calibration_npz(scratch / "b.npz", arrays);
  check_rig(io::read_calibration(scratch / "b.npz", 0.001));
  CHECK_THROWS_WITH(rig_from_texts({{"a.npz", io::read_file(scratch / "b.npz").substr(0, 300)}}),
                    mentions("truncated"));
}

TEST_CASE("the fields of MATLAB's stereoParameters are not taken for exported ones", "[io]") {
  const scratch_directory scratch;
  const auto read_with = [&](std::size_t index, const std::string& name, const std::vector<double>& values) {
    named_arrays arrays = exported_arrays;
    arrays[index] = {name, values};
    write_calibration_mat(scratch / "a.mat", arrays);
    return io::read_calibration(scratch / "a.mat");
  };
  CHECK_THROWS_WITH(read_with(0, "IntrinsicMatrix1", {1000, 0, 0, 0, 1001, 0, 321.5, 241, 1}), mentions("transposed"));
  CHECK_THROWS_WITH(read_with(1, "RadialDistortion1", {-0.5, 0.25}), mentions("no distortion"));
  CHECK_THROWS_WITH(read_with(4, "RotationOfCamera2", {0, 1, 0, -1, 0, 0, 0, 0, 1}), mentions("ToOpenCV"));
}

TEST_CASE("four lens coefficients need a model", "[io]") {
  for (const char* four : {"0.1, 0.2, 0.3, 0.4", "0, 0, 0, 0"}) {
    const std::string text = replaced(opencv_rig, "0.1, 0.2, 0.3, 0.4, 0", four);
    CHECK_THROWS_WITH(rig_from_text(text), mentions("distortion_model: fisheye"));
    CHECK_THROWS_WITH(rig_from_text(text + "camera_model: pinhole"), mentions("distortion_model: plumb_bob"));
    CHECK(rig_from_text(text + "distortion_model: plumb_bob").right.distortion.model == sc::lens_model::rational);
    CHECK(rig_from_text(text + "fisheye: false").right.distortion.model == sc::lens_model::rational);
    const sc::stereo_rig rig = rig_from_texts({{"a.yml", text}, {"lens.yml", "distortion_model: fisheye"}});
    CHECK(rig.right.distortion.model == sc::lens_model::fisheye);
  }
  const sc::stereo_rig rig =
      rig_from_texts({{"a.toml", replaced(anipose_pair, "0.4, 0.0,]", "0.4,]\nfisheye = true")}});
  CHECK(rig.left.distortion.model == sc::lens_model::rational);
  CHECK(rig.right.distortion({1, 2}) == sc::lens_distortion::fisheye(0.1, 0.2, 0.3, 0.4)({1, 2}));
}

TEST_CASE("ROS's messages are read as image_geometry reads them", "[io]") {
  const std::string message = R"(height: 480
width: 640
distortion_model: "plumb_bob"
D: []
K: [800, 0, 320, 0, 800, 240, 0, 0, 1]
R: [0, 0, 0, 0, 0, 0, 0, 0, 0]
P: [800, 0, 320, 0, 0, 800, 240, 0, 0, 0, 1, 0]
)";
  const auto right_with = [&](const std::string& more) {
    const std::string right = replaced(message, "P: [800, 0, 320, 0", "P: [800, 0, 320, -96000") + more + "\n---\n";
    return cameras_from_texts({{"a.yaml", right + right}, {"b.yaml", message}})[1];
  };
  const io::calibrated_camera whole = right_with("binning_x: 0\nroi: {x_offset: 0, width: 0}");
  CHECK(whole.size == sc::extent{640, 480});
  CHECK(norm(whole.project({1.12, 1, 2}) - sc::vec2{720, 640}) < 1e-9);
  CHECK(right_with("binning_x: 2\nbinning_y: 2").size == sc::extent{320, 240});
  const io::calibrated_camera part =
      right_with("binning_x: 2\nbinning_y: 4\nroi: {x_offset: 160, y_offset: 60, width: 400, height: 200}");
  CHECK(part.size == sc::extent{200, 50});
  CHECK(norm(part.project({1.12, 1, 2}) - sc::vec2{(720 - 160) / 2.0, (640 - 60) / 4.0}) < 1e-9);
  CHECK_THROWS_WITH(right_with("binning_x: -2"), mentions("binning_x must be"));
}

TEST_CASE("a calibration for other frames is refused with both sizes", "[io]") {
  for (const char* size : {"image_width: 640\nimage_height: 480", "width: 640\nheight: 480", "resolution: [640, 480]",
                           "imageSize: [640, 480]", "imageSize: [480, 640]", "img_shape: [480, 640, 3]"}) {
    INFO(size);
    check_rig(rig_from_texts({{"a.yml", opencv_rig + size}}, {640, 480}));
    CHECK_THROWS_WITH(rig_from_texts({{"a.yml", opencv_rig + size}}, {320, 240}),
                      mentions("640x480, but these are 320x240"));
    CHECK_THROWS_WITH(rig_from_texts({{"a.yml", opencv_rig + size}}, {640, 400}), mentions("640x400"));
  }
  for (const char* no_size : {"", "width: 9\nheight: 6", "resolution: VGA"}) {
    const named_texts texts{{"a.yml", opencv_rig + no_size}};
    check_rig(rig_from_texts(texts, {640, 480}));
    check_rig(rig_from_texts(texts, {752, 400}));
    for (const sc::extent frames : {sc::extent{320, 240}, {330, 250}, {640, 200}, {1280, 960}}) {
      CHECK_THROWS_WITH(rig_from_texts(texts, frames), mentions("about 642x481"));
    }
  }
}

TEST_CASE("any number of cameras stand in the files' world", "[io]") {
  std::string dozen = anipose_pair;
  for (int number = 2; number < 12; ++number) {
    const std::string camera =
        replaced(anipose_pair.substr(anipose_pair.find("[cam_1]")), "_1", "_" + std::to_string(number));
    dozen += replaced(camera, "\"B\"", "\"view " + std::to_string(number) + "\"");
  }
  const std::vector cameras = cameras_from_texts({{"a.toml", dozen}});
  REQUIRE(cameras.size() == 12);
  CHECK(cameras[10].name == "view 10");
  CHECK(norm(cameras[0].from_world({1, 2, 3}) - sc::vec3{-1, 1, 3}) < 1e-12);
  CHECK(norm(cameras[11].from_world({1, 2, 3}) - sc::vec3{-1.5, -1, 3.25}) < 1e-12);
  CHECK_THROWS_WITH(rig_from_texts({{"a.toml", dozen}}),
                    mentions("\"A\", \"B\", \"view 2\"") && mentions("read_cameras"));

  const auto at = [](const std::string& x) { return lone_left + "rvec: [0, 0, 0]\ntvec: [" + x + ", 0, 0]\n"; };
  const std::vector three =
      cameras_from_texts({{"side.yml", at("1000")}, {"back.yml", at("2000")}, {"top.yml", at("0")}});
  REQUIRE(three.size() == 3);
  CHECK(three[1].name == "back");
  CHECK(three[1].from_world.translation == sc::vec3{2, 0, 0});
  CHECK(cameras_from_texts({{"side.yml", at("1000")}}).at(0).from_world.translation == sc::vec3{1, 0, 0});
  CHECK(cameras_from_texts({{"side.yml", lone_left}}).at(0).from_world.translation == sc::vec3{});
  CHECK(cameras_from_texts({{"a.yml", opencv_rig}}).at(1).from_world.translation == sc::vec3{-0.5, 0, 0.25});
  CHECK_THROWS_WITH(cameras_from_texts({{"side.yml", at("1")}, {"back.yml", lone_left}}),
                    mentions("\"back\" has no pose"));
}

TEST_CASE("of three cameras, the pair is the one that the files name", "[io]") {
  const std::string link = "  T_cn_cnm1: [[1, 0, 0, 70], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]\n";
  const std::string chain = "cam0: {intrinsics: [5, 5, 1, 1], distortion_model: none, rostopic: /rgb}\n" +
                            replaced(replaced(kalibr_chain, "cam1:", "cam2:"), "cam0:\n", "cam1:\n" + link);
  const std::string named = replaced(replaced(chain, "/a/", "/left/"), "/b/", "/right/");
  check_rig(rig_from_text(named));
  CHECK(norm(cameras_from_texts({{"a.yml", named}}).at(2).from_world({}) - sc::vec3{-0.5, 0.07, 0.25}) < 1e-12);
  CHECK_THROWS_WITH(rig_from_text(chain), mentions("/rgb") && mentions("read_cameras"));
  CHECK_THROWS_WITH(rig_from_text(replaced(named, "/rgb", "/far_left")), mentions("more than two cameras"));
  check_rig(rig_from_text(opencv_rig + "M3: [5, 5, 1, 1]"));
  check_rig(rig_from_texts(
      {{"rgb.yml", lone_left}, {"right.yml", lone_right}, {"left.yml", lone_left}, {"a.yml", opencv_pose}}));
}

TEST_CASE("another file gets the list of what is read, and no parser's blame", "[io]") {
  const named_texts others{{"a.png", "\x89PNG\r\n\x1a\n\"\\q"},
                           {"a.txt", "fx = [1"},
                           {"a.csv", "a,b\n1,2\n"},
                           {"a.m", "fc = [1; 2];"},
                           {"a.yml", "rows: 6"},
                           {"a.xml", "<a><b></a>"},
                           {"a.toml", "a = 1"},
                           {"a.json", "{"},
                           {"a.zip", "PK\3\4"}};
  for (const auto& other : others) {
    INFO(other[0]);
    CHECK_THROWS_WITH(rig_from_texts({other}),
                      mentions(other[0] + ": holds no camera") && mentions("anipose") && !mentions("line"));
  }
  CHECK_THROWS_WITH(rig_from_texts({{"a.toml", anipose_pair.substr(0, 60)}}), mentions("damaged at line 4"));
  CHECK_THROWS_WITH(rig_from_texts({{"a.toml", "[,]\n"}}), mentions("damaged at line 1"));
  CHECK_THROWS_WITH(rig_from_texts({{"a.toml", "a = é\n"}}), mentions("damaged at line 1"));
  CHECK(cameras_from_texts({{"a.toml", replaced(anipose_pair, "A", "côté")}})[0].name == "côté");
  std::string dotted = "a";
  for (int level = 0; level < 200000; ++level) dotted += ".a";
  CHECK_THROWS_WITH(rig_from_texts({{"a.toml", dotted + " = 1"}}), mentions("too many values"));
}

TEST_CASE("a gzipped calibration is read", "[io]") {
  check_rig(rig_from_texts({{"a.yml.gz", gzipped_calibration(opencv_rig)}}));
}

#ifdef SACCADE_WITH_OPENCV
TEST_CASE("whatever cv::FileStorage writes is read", "[io]") {
  const scratch_directory scratch;
  const std::string name = GENERATE("a.yml", "a.xml", "a.json", "a.yml.gz", "a.xml.gz");
  const int flags = GENERATE(cv::FileStorage::WRITE, cv::FileStorage::WRITE_BASE64);
  INFO(name << " " << flags);
  cv::FileStorage storage{(scratch / name).string(), flags};
  for (const auto& [key, values] : exported_arrays)
    storage << key << cv::Mat(values).reshape(1, values.size() == 9 ? 3 : 1);
  storage.release();
  check_rig(io::read_calibration({scratch / name}, 0.001, {640, 480}));
}

TEST_CASE("OpenCV's dialects are read as people type them", "[io]") {
  const auto beside_left = [](const std::string& right) {
    return rig_from_texts({{"left.yaml", ros_left}, {"right.xml", right}, {"pose.yml", opencv_pose}});
  };
  check_rig(beside_left(xml_right));
  std::string wide = "\xFF\xFE";
  for (const char c : xml_right) wide.append({c, '\0'});
  check_rig(beside_left(wide));
  check_rig(beside_left(replaced(xml_right, "900. 0.", "900., 0.,").substr(xml_right.find('\n'))));
  check_rig(rig_from_text(replaced(opencv_rig, "data: [", "data:[")));
  check_rig(rig_from_text(replaced(opencv_rig, "T: [", "T:[")));
  check_rig(rig_from_text(R"(%YAML:1.0
Camera.k1: 0.0
LEFT.K: !!opencv-matrix
   rows:3
   cols:3
   dt:d
   data:[1000, 0, 320.5, 0, 1001, 240, 0, 0, 1]
LEFT.D: [-0.5, 0.25, 0.01, 0.02, 0]
LEFT.R: [1, 0, 0, 0, 0, -1, 0, 1, 0]
LEFT.P: [10, 0, 3, 0, 0, 10, 2, 0, 0, 0, 1, 0]
RIGHT.K: [900, 0, 310, 0, 901, 230, 0, 0, 1]
RIGHT.D: [0.1, 0.2, 0.3, 0.4, 0]
RIGHT.R: [0, 1, 0, 0, 0, -1, -1, 0, 0]
RIGHT.P: [10, 0, 3, 1500, 0, 10, 2, -1500, 0, 0, 1, 500]
)"));
}

TEST_CASE("what would crash cv::FileStorage, or hold it for ever, is refused", "[io]") {
  const auto repeated = [](const std::string& text) {
    std::string all;
    while (all.size() < 900000) all += text;
    return all;
  };
  const std::string faults[] = {"<opencv_storage>" + repeated("<a>"),
                                "<opencv_storage><a type_id=",
                                replaced(xml_right, "0.1", "0,1"),
                                "a:[1]\nb: " + repeated("- "),
                                "a:[1]\nb: " + repeated("a:"),
                                "a:[1]\nb:\n  c: 1\n  : 2\n",
                                "a:[1]\n...\n- b\n- c\n",
                                "D:\n  data: !!binary |\n    ICAgICAgICAgICAgICAgICAgICAgICAgAAAAAAAA\nb: 1\n"};
  for (const std::string& text : faults) CHECK_THROWS_AS(rig_from_text(text), io::file_error);
}
#else
TEST_CASE("what only cv::FileStorage reads is refused with the need for OpenCV", "[io]") {
  const named_texts texts{{"a.xml", xml_right},
                          {"a.yml", replaced(opencv_rig, "data: [", "data:[")},
                          {"a.yml", "D1:\n  data: !!binary |\n    MWQg\n"},
                          {"a.json", R"({"D1": {"data": "$base64$MWQg"}})"}};
  for (const auto& text : texts) CHECK_THROWS_WITH(rig_from_texts({text}), mentions("OpenCV is needed"));
}
#endif

TEST_CASE("calibrations after public reports give the rig that they were made from", "[data]") {
  const std::filesystem::path reports = data_directory() / "reports";
  std::vector<std::string> names{"numpy/stereo_calib.npz", "matlab_export/matlab.mat", "anipose/calibration.toml"};
#ifdef SACCADE_WITH_OPENCV
  names.emplace_back("orbslam/orb.yaml");
#endif
  for (const std::string& name : names) {
    INFO(name);
    const sc::stereo_rig rig = io::read_calibration({reports / ("calibration_" + name)}, 1, {640, 480});
    CHECK(rig.left.focal_length.x == 800);
    CHECK(rig.right.focal_length.x == 795);
    CHECK(norm(rig.right_from_left.translation - sc::vec3{-0.12, 0.001, 0.003}) < 1e-9);
    CHECK(rig.right_from_left.rotation.x.z == Approx(0.049958207));
  }
  const std::filesystem::path zed = reports / "calibration_zero_rectification";
  CHECK(io::read_calibration({zed / "zed_left.yaml", zed / "zed_right.yaml"}).right_from_left.translation.x ==
        Approx(-0.12004166));
  CHECK_THROWS_WITH(io::read_calibration({reports / "calibration_resolution/vga.yml"}, 1, {320, 240}),
                    mentions("640x480"));
  CHECK_THROWS_WITH(io::read_calibration(reports / "fisheye_unlabelled/fisheye.yml"), mentions("four coefficients"));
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
#ifdef SACCADE_WITH_OPENCV
           expected_rig{"opencv_xml", 1694.762824, {-20.260042, -0.441821, -4.057856}},
#endif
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

#ifdef SACCADE_WITH_OPENCV
TEST_CASE("a real rig agrees with its fundamental matrix and its rectification", "[data]") {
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
}
#endif

TEST_CASE("two tools' calibrations of a real rig agree, with different lens models", "[data]") {
  const sc::rigid_transform by_ros = real_rig("ros_and_kalibr", "lr").right_from_left;
  const sc::rigid_transform by_kalibr = real_rig("ros_and_kalibr", "2").right_from_left;
  CHECK(norm(by_ros.translation - by_kalibr.translation) < 0.006);
  CHECK(norm(by_ros.rotation.z - by_kalibr.rotation.z) < 0.01);
}
