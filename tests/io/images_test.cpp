#include "saccade/io/images.hpp"

#include "support/data.hpp"
#include "support/scratch.hpp"

namespace sc = saccade;
namespace io = saccade::io;
using namespace std::string_literals;

namespace {

std::vector<int> pixels_of(const std::string& bytes) {
  const scratch_directory scratch;
  const auto image = io::read_grey_image(scratch.file("image", bytes));
  return {image.data(), image.data() + image.extent().area()};
}

/// A PNG of one row, stored without compression. stb reads no checksums, so they are 0.
std::string png(char width, char depth, char colour_type, const std::string& row, const std::string& palette = "") {
  const auto chunk = [](const char* type, const std::string& data) {
    return "\0\0\0"s + static_cast<char>(data.size()) + type + data + "\0\0\0\0"s;
  };
  const auto length = static_cast<char>(row.size() + 1);
  return "\x89PNG\r\n\x1a\n" + chunk("IHDR", {0, 0, 0, width, 0, 0, 0, 1, depth, colour_type, 0, 0, 0}) +
         (palette.empty() ? "" : chunk("PLTE", palette)) +
         chunk("IDAT", "\x78\1\1"s + length + '\0' + static_cast<char>(~length) + "\xff\0"s + row + "\0\0\0\0"s) +
         chunk("IEND", "");
}

}  // namespace

TEST_CASE("a region written as PNG reads back", "[io]") {
  const scratch_directory scratch;
  const std::uint8_t pixels[] = {0, 1, 2, 3, 10, 128, 255, 13};
  const auto view = sc::host_view(pixels, {4, 2});
  io::write_png(scratch / "a.png", view.region({1, 0, 2, 2}));
  CHECK(io::read_grey_image(scratch / "a.png").extent() == sc::extent{2, 2});
  CHECK(pixels_of(io::read_file(scratch / "a.png")) == std::vector{1, 2, 128, 255});
  CHECK_THROWS_WITH(io::write_png(scratch / "b.png", view.region({})), mentions("0x0"));
  CHECK_THROWS_WITH(io::write_png(scratch / "b.png", sc::host_view(pixels, {2, 2}, 0, 2)), mentions("not 2"));
  CHECK(scratch.entries() == 1);
}

TEST_CASE("colour, palette, alpha and 16-bit images become grey", "[io]") {
  const std::string primaries = "\xff\0\0\0\xff\0\0\0\xff"s;
  CHECK(pixels_of(png(3, 8, 2, primaries)) == std::vector{76, 150, 29});
  CHECK(pixels_of("P6 3 1 255\n" + primaries) == std::vector{76, 150, 29});
  CHECK(pixels_of(png(3, 8, 3, {2, 0, 1}, primaries)) == std::vector{29, 76, 150});
  CHECK(pixels_of(png(2, 8, 4, {10, 0, 20, 99})) == std::vector{10, 20});
  CHECK(pixels_of(png(2, 8, 6, {100, 0, 0, 0, 7, 7, 7, 99})) == std::vector{30, 7});
  CHECK(pixels_of(png(2, 16, 0, {1, 2, 100, 4})) == std::vector{1, 100});
  CHECK(pixels_of("P5\n# comment\n2 1\n65535\n\1\2\x64\4") == std::vector{1, 100});
}

TEST_CASE("an image cut at any byte is refused", "[io]") {
  const scratch_directory scratch;
  const std::string flat(std::size_t{19} * 11, 'd');
  stbi_write_png((scratch / "a.png").c_str(), 19, 11, 1, flat.data(), 0);
  stbi_write_bmp((scratch / "a.bmp").c_str(), 19, 11, 1, flat.data());
  stbi_write_jpg((scratch / "a.jpg").c_str(), 19, 11, 1, flat.data(), 100);
  scratch.file("a.pgm", "P5 19 11 255\n" + flat);
  for (const auto& path : io::list_frames(scratch.path())) {
    const std::string bytes = io::read_file(path);
    CHECK(pixels_of(bytes) == std::vector<int>(flat.size(), 100));
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      CAPTURE(path, size);
      CHECK_THROWS_AS(io::read_grey_image(scratch.file("cut", bytes.substr(0, size))), io::file_error);
    }
  }
}

TEST_CASE("what is not an image of a size within the limit is refused", "[io]") {
  const scratch_directory scratch;
  const auto refusal_of = [&](const std::string& bytes) {
    return refusal(scratch.file("a.png", bytes), io::read_grey_image);
  };
  CHECK_THAT(refusal_of("P5 20000 20000 255\nabc"), mentions("20000x20000"));
  CHECK_THAT(refusal_of("P5 0 0 255\nabc"), mentions("0x0"));
  CHECK_THAT(refusal_of("P5 2 2 255\nabc"), mentions("is truncated"));
  CHECK_THAT(refusal_of("this is no picture at all"), mentions("is not a complete PNG"));
}

TEST_CASE("the recorded throw's frames are read", "[data]") {
  const auto frames = io::list_frames(data_directory() / "stereo_throw/left");
  REQUIRE(frames.size() == 36);
  CHECK(frames[10].filename() == "010.png");
  CHECK(io::read_grey_image(frames[10]).extent() == sc::extent{640, 480});
}
