// libFuzzer targets for the parsers that are written here. SACCADE_FUZZ names one, as the folders in seeds/ do.
// A reader may throw file_error, and nothing else.
#include <sys/mman.h>

#include <map>
#include <sstream>

#include "saccade/io/calibration.hpp"
#include "saccade/io/detail/frames/endings.hpp"
#include "saccade/io/detections.hpp"
#include "saccade/io/frame_times.hpp"
#include "saccade/io/frames.hpp"
#include "saccade/io/trajectories.hpp"

namespace {

namespace io = saccade::io;
using path = std::filesystem::path;

void require(bool holds) {
  if (!holds) std::abort();
}

void fuzz_trajectories(const path& file) {
  for (const saccade::trajectory& flight : io::read_trajectories(file)) {
    require(!flight.empty());
    for (const saccade::observation& sample : flight)
      require(!std::isinf(sample.time) && !std::isinf(sample.position.x));
  }
}

void fuzz_times(const path& file) {
  const auto [times, shifts, has_shifts] = io::read_frame_times(file);
  require(!times.empty() && times.size() == shifts.size() && std::isfinite(times.back()));
}

void fuzz_points(const path& file) {
  for (const auto& [frame, points] : io::read_points(file).frames)
    require(!points.empty() && std::isfinite(points[0].x));
}

void fuzz_boxes(const path& file) {
  for (const auto& [frame, boxes] : io::read_boxes(file)) require(!boxes.empty() && boxes[0].size.x >= 0);
}

void fuzz_npy(const path& file) {
  const auto frames = io::read_npy(file);
  require(std::cmp_less(frames.extent().area() * frames.batch(), std::filesystem::file_size(file)));
}

/// The same table with its columns numbered.
void fuzz_columns(const path& file) { io::read_trajectories(file, {{"2", "3", "4", "5"}}); }

/// The checks that a JPEG, a TIFF file or a video is whole.
void fuzz_endings(const path& file) {
  const std::string bytes = io::read_file(file);
  require(!io::detail::reaches_jpeg_end(bytes) || bytes.find("\xFF\xD9") != std::string::npos);
  if (io::detail::is_tiff(bytes)) require(!io::detail::tiff_pages{file}.frames().empty());
  io::detail::has_stated_length(file);
}

/// Each line is a file's name, and also the value of a FITS keyword.
void fuzz_stamps(const path& file) {
  std::istringstream text{io::read_file(file)};
  std::vector<path> lines{"a0"};
  for (std::string line; std::getline(text, line);) lines.emplace_back(line.substr(0, 70));
  require(std::ranges::is_sorted(io::detail::numbers_in_names(lines)));
  const auto value_of = [&](std::string_view key) {
    return lines[std::hash<std::string_view>{}(key) % lines.size()].string();
  };
  require(io::detail::header_times{value_of}.middle() != -saccade::infinity);
}

void fuzz_calibration(const path& file) {
  for (const io::calibrated_camera& each : io::read_cameras({file})) each.camera.validate();
  io::read_calibration(file).validate();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {  // NOLINT(readability-identifier-naming)
  static const std::map<std::string, void (*)(const path&)> targets{{"trajectories", fuzz_trajectories},
                                                                    {"times", fuzz_times},
                                                                    {"points", fuzz_points},
                                                                    {"boxes", fuzz_boxes},
                                                                    {"npy", fuzz_npy},
                                                                    {"calibration", fuzz_calibration},
                                                                    {"columns", fuzz_columns},
                                                                    {"endings", fuzz_endings},
                                                                    {"stamps", fuzz_stamps}};
  static const auto target = targets.at(std::getenv("SACCADE_FUZZ"));
  static const int file = memfd_create("input", 0);
  require(ftruncate(file, 0) == 0 && std::cmp_equal(pwrite(file, bytes, size, 0), size));
  try {
    target("/dev/fd/" + std::to_string(file));
  } catch (const io::file_error& error) {
    require(!std::string_view{error.what()}.empty());
  }
  return 0;
}
