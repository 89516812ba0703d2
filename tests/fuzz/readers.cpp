// libFuzzer targets for the parsers that are written here. SACCADE_FUZZ names one, as the folders in seeds/ do.
// A reader may throw file_error, and nothing else.
#include <sys/mman.h>

#include <map>

#include "saccade/io/calibration.hpp"
#include "saccade/io/frame_times.hpp"
#include "saccade/io/npy.hpp"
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
  const auto [times, shifts] = io::read_frame_times(file);
  require(!times.empty() && times.size() == shifts.size() && std::isfinite(times.back()));
}

void fuzz_npy(const path& file) {
  const auto frames = io::read_npy(file);
  require(std::cmp_less(frames.extent().area() * frames.batch(), std::filesystem::file_size(file)));
}

void fuzz_calibration(const path& file) { io::read_calibration(file).validate(); }

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {  // NOLINT(readability-identifier-naming)
  static const std::map<std::string, void (*)(const path&)> targets{
      {"trajectories", fuzz_trajectories}, {"times", fuzz_times}, {"npy", fuzz_npy}, {"calibration", fuzz_calibration}};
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
