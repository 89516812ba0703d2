// Runs the example programs. They lie beside the tests, and use the GPU if there is one.
#pragma once

#include <sys/wait.h>

#include <sstream>

#include "saccade/io.hpp"
#include "support/data.hpp"
#include "support/formats.hpp"
#include "support/images.hpp"
#include "support/scene.hpp"
#include "support/scratch.hpp"
#include "support/throws.hpp"

namespace sc = saccade;

// The extension of the frames that the programs are given, for pasting into command lines.
#ifdef SACCADE_WITH_OPENCV
#define FRAME_FILE ".png"
#else
#define FRAME_FILE ".npy"
#endif

struct outcome {
  int status;
  std::string output;
  std::string messages;

  /// Cells as numbers; NaN where empty or text.
  std::vector<double> row(int index) const {
    std::istringstream lines{output};
    std::string line;
    for (int k = 0; k <= index + 1; ++k) std::getline(lines, line);
    std::istringstream cells{line + ','};
    std::vector<double> numbers;
    for (std::string cell; std::getline(cells, cell, ',');) {
      numbers.push_back(sc::io::parse_number(cell).value_or(sc::missing));
    }
    return numbers;
  }

  void check_refuses(const std::string& culprit, const std::string& cause) const {
    CHECK((status == 1 || status == 2));
    CHECK(output.empty());
    CHECK(std::ranges::count(messages, '\n') == 1);
    CHECK_THAT(messages, mentions(culprit));
    CHECK_THAT(messages, mentions(cause));
  }
};

inline outcome shell(const scratch_directory& folder, const std::string& command) {
  const auto programs = std::filesystem::canonical("/proc/self/exe").parent_path();
  const std::string line =
      "cd '" + folder.path().string() + "' && '" + programs.string() + "'/" + command + " >output 2>messages";
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, sc::io::read_file(folder / "output"),
          sc::io::read_file(folder / "messages")};
}

/// All but the header.
inline std::vector<std::vector<double>> rows_of(const std::string& csv) {
  std::vector<std::vector<double>> rows;
  std::istringstream lines{csv.substr(csv.find('\n') + 1)};
  for (std::string line; std::getline(lines, line);) rows.push_back(outcome{0, '\n' + line}.row(0));
  return rows;
}

inline std::string quoted_data(const std::string& name) { return "'" + (data_directory() / name).string() + "'"; }

inline void write_frame(const std::filesystem::path& path, sc::image_view<const std::uint8_t, sc::host_space> pixels) {
  if (has_opencv) return sc::io::write_png(path, pixels);
  sc::io::write_file(path, npy_of(sc::upload(sc::cpu_backend{}, pixels)));
}

/// What a program has drawn, with or without OpenCV.
inline grey_image read_png(const std::filesystem::path& path) {
  png_image png{.version = PNG_IMAGE_VERSION};
  REQUIRE(png_image_begin_read_from_file(&png, path.c_str()) != 0);
  png.format = PNG_FORMAT_GRAY;
  auto pixels =
      sc::make_image<std::uint8_t>(sc::cpu_backend{}, {static_cast<int>(png.width), static_cast<int>(png.height)});
  REQUIRE(png_image_finish_read(&png, nullptr, pixels.data(), 0, nullptr) != 0);
  return pixels;
}

/// Writes an empty pair and then the last 20 of a throw, and a calibration in millimetres. Returns the ball's
/// positions.
inline sc::trajectory write_clip(const scratch_directory& folder) {
  constexpr sc::pinhole_camera camera{{250, 250}, {256, 256}};
  const examples::scene room{{camera, camera, {.translation = {-0.92, 0, 0}}}, {512, 512}};
  folder.file("rig.yml",
              "%YAML:1.0\n---\nM1: [250, 0, 256, 0, 250, 256, 0, 0, 1]\nM2: [250, 0, 256, 0, 250, 256, 0, 0, 1]\n"
              "D1: [0, 0, 0, 0, 0]\nD2: [0, 0, 0, 0, 0]\nR: [1, 0, 0, 0, 1, 0, 0, 0, 1]\nT: [-920, 0, 0]\n");
  sc::trajectory truth = examples::simulate_throw(1);
  truth.erase(truth.begin(), truth.end() - 21);
  truth.front() = {};
  auto pair = sc::make_image<std::uint8_t>(sc::cpu_backend{}, {512, 512}, 2);
  for (std::size_t frame = 0; frame < truth.size(); ++frame) {
    room.render({.spheres = {{truth[frame].position}}, .frame = frame}, pair);
    for (const int side : {0, 1}) {
      const auto images = folder / (side == 0 ? "left" : "right");
      std::filesystem::create_directory(images);
      write_frame(images / ("frame" + std::to_string(frame) + FRAME_FILE), pair.view().images(side));
    }
  }
  return truth;
}
