// Calls into every library that the file targets need. It writes its files into the current directory.
#include <fstream>
#include <iomanip>
#include <saccade/io/calibration.hpp>
#include <saccade/io/fits.hpp>
#include <saccade/io/frames.hpp>
#include <saccade/io/images.hpp>
#include <sstream>

namespace sc = saccade;

namespace {

bool reads_fits() {
  std::ostringstream header;
  for (const char* card :
       {"SIMPLE  =                    T", "BITPIX  =                    8", "NAXIS   =                    2",
        "NAXIS1  =                    3", "NAXIS2  =                    2", "END"}) {
    header << std::left << std::setw(80) << card;
  }
  std::ofstream{"frame.fits"} << std::left << std::setw(2880) << header.str() << std::string(2880, 7);
  return sc::io::read_fits("frame.fits")(2, 1) == 7;
}

bool reads_its_png() {
  const std::vector<std::uint8_t> pixels{1, 2, 3, 4, 5, 6};
  sc::io::write_png("frame.png", sc::host_view(pixels.data(), {3, 2}));
  return sc::io::read_frames(std::vector<std::filesystem::path>{"frame.png"})(2, 1) == 6;
}

bool reads_calibration() {
  const char* const lens =
      "intrinsics: [500, 500, 320, 240], distortion_model: radtan, distortion_coeffs: [0, 0, 0, 0]";
  const char* const pose = "T_cn_cnm1: [[1, 0, 0, -0.25], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]";
  std::ofstream{"camchain.yaml"} << "cam0: {" << lens << "}\ncam1: {" << lens << ", " << pose << "}\n";
  return sc::io::read_calibration("camchain.yaml").right_from_left({0, 0, 0}).x == -0.25;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): that fails the test too
int main() { return reads_fits() && reads_its_png() && reads_calibration() ? 0 : 1; }
