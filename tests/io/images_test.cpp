#include "saccade/io/images.hpp"

#include "saccade/io/frames.hpp"
#include "support/data.hpp"
#include "support/formats.hpp"
#include "support/images.hpp"
#include "support/scratch.hpp"

namespace sc = saccade;
namespace io = saccade::io;
using namespace std::string_literals;

TEST_CASE("a copy of an 8-bit picture in more bits, or in floats, gives the picture back", "[io]") {
  const scratch_directory scratch;
  const auto seed = GENERATE(range(0U, 6U));
  const grey_image picture = draw({40, 30}, [&, random = sc::random_sequence{seed, 0, 0}](int, int) mutable {
    return random.below(seed % 2 == 0 ? 200 : 50);
  });
  const auto check = [&](const auto& copy) {
    CHECK(differences(io::read_grey_image(scratch.file("a.npy", npy_of(copy))), picture) == 0);
  };
  for (const int bits : {8, 10, 12, 14, 16}) {
    CAPTURE(seed, bits);
    check(as_type<std::uint16_t>(picture, 1 << (bits - 8)));
    if (seed % 2 == 1 && bits == 10) continue;  // So dark a picture says too little about how it was rounded.
    check(draw<std::uint16_t>(picture.extent(),
                              [&](int x, int y) { return std::round(picture(x, y) * ((1 << bits) - 1) / 255.0); }));
  }
  check(as_type<float>(picture, 1 / 255.0));
}

TEST_CASE("a sequence has one scale, although its first frame is dark", "[io]") {
  const scratch_directory scratch;
  const auto ramp = [](int top) {
    return npy_of(draw<std::uint16_t>({64, 4}, [&](int x, int) { return top * (x / 2) / 31; }));
  };
  io::frame_source source{{scratch.file("1.npy", ramp(801)), scratch.file("2.npy", ramp(4001))}};
  const io::frame first = source.next();
  CHECK(source.depth_of(first).is_finer_than_8_bits);
  CHECK(first.grey(source.depth_of(first).scale)(63, 0) == 50);
}

TEST_CASE("what cannot be a PNG is not written", "[io]") {
  const scratch_directory scratch;
  const std::uint8_t pixels[8] = {};
  CHECK_THROWS_WITH(io::write_png(scratch / "b.png", sc::host_view(pixels, {0, 0})), mentions("0x0"));
  CHECK_THROWS_WITH(io::write_png(scratch / "b.png", sc::host_view(pixels, {2, 2}, 0, 2)), mentions("not 2"));
  CHECK(scratch.entries() == 0);
}

#ifdef SACCADE_WITH_OPENCV
#include "saccade/interop/opencv.hpp"

namespace {

grey_image decoded(const std::string& bytes) {
  const scratch_directory scratch;
  return io::read_grey_image(scratch.file("image", bytes));
}

std::vector<int> pixels_of(const std::string& bytes) {
  const grey_image image = decoded(bytes);
  return {image.data(), image.data() + image.extent().area()};
}

std::string encoded(const std::string& extension, const cv::Mat& pixels, const std::vector<int>& settings = {}) {
  std::vector<std::uint8_t> bytes;
  REQUIRE(cv::imencode(extension, pixels, bytes, settings));
  return {bytes.begin(), bytes.end()};
}

std::string four_bytes(std::size_t number, std::endian order = std::endian::big) {
  std::string bytes;
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(number >> shift);
  if (order == std::endian::little) std::ranges::reverse(bytes);
  return bytes;
}

std::string png_chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  return four_bytes(data.size()) + body +
         four_bytes(crc32(0, reinterpret_cast<const Bytef*>(body.data()), static_cast<uInt>(body.size())));
}

/// A PNG of one row.
std::string png(char width, char depth, char colour_type, const std::string& row, const std::string& chunks = "") {
  const std::string plain = '\0' + row;
  std::string packed(100, 0);
  uLongf size = packed.size();
  ::compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(plain.data()),
             plain.size());
  return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", {0, 0, 0, width, 0, 0, 0, 1, depth, colour_type, 0, 0, 0}) + chunks +
         png_chunk("IDAT", packed.substr(0, size)) + png_chunk("IEND", "");
}

std::string exif(int orientation) {
  return "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0"s + static_cast<char>(orientation) + std::string(6, 0);
}

void write_video(const std::filesystem::path& path, const char* codec, int frames, double rate) {
  cv::VideoWriter writer{path, cv::CAP_FFMPEG, cv::VideoWriter::fourcc(codec[0], codec[1], codec[2], codec[3]),
                         rate, {64, 48},       false};
  REQUIRE(writer.isOpened());
  for (int k = 0; k < frames; ++k) {
    grey_image picture = random_image({64, 48}, static_cast<unsigned>(k));
    writer.write(sc::as_mat(picture));
  }
}

}  // namespace

TEST_CASE("a region written as PNG reads back, in grey and in colour", "[io]") {
  const scratch_directory scratch;
  const std::uint8_t pixels[] = {0, 1, 2, 3, 10, 128, 255, 13};
  io::write_png(scratch / "a.png", sc::host_view(pixels, {4, 2}).region({1, 0, 2, 2}));
  CHECK(pixels_of(io::read_file(scratch / "a.png")) == std::vector{1, 2, 128, 255});
  const colour_image colours = random_colours({9, 7}, 1);
  io::write_png(scratch / "a.png", colours);
  CHECK(std::memcmp(io::read_colour_image(scratch / "a.png").data(), colours.data(), std::size_t{9} * 7 * 3) == 0);
  CHECK(cv::imread(scratch / "a.png").at<cv::Vec3b>(2, 3)[2] == colours(3, 2)[0]);
}

TEST_CASE("colour and palettes become grey, and what is transparent is laid over white", "[io]") {
  const std::string primaries = "\xff\0\0\0\xff\0\0\0\xff"s;
  CHECK(pixels_of(png(3, 8, 2, primaries)) == std::vector{76, 150, 29});
  CHECK(pixels_of("P6 3 1 255\n" + primaries) == std::vector{76, 150, 29});
  CHECK(pixels_of(png(3, 8, 3, {2, 0, 1}, png_chunk("PLTE", primaries))) == std::vector{29, 76, 150});
  CHECK(pixels_of(png(3, 8, 4, "\0\0\0\xff\x37\x33"s)) == std::vector{255, 0, 215});
  CHECK(pixels_of(png(2, 8, 6, "\0\0\0\0\7\7\7\xff"s)) == std::vector{255, 7});
  CHECK(pixels_of(png(2, 8, 4, "\xff\0\xff\xff"s)) == std::vector{128, 255});  // White on white would show nothing.
  CHECK(pixels_of(png(2, 8, 4, {10, 0, 20, 0})) == std::vector{10, 20});
}

TEST_CASE("every format gives the same picture, at any depth", "[io]") {
  const scratch_directory scratch;
  grey_image picture = random_image({40, 30}, 2);
  auto deep = as_type<std::uint16_t>(picture, 16);
  for (const char* extension : {".png", ".tif", ".pgm", ".bmp", ".webp"}) {
    CHECK(differences(decoded(encoded(extension, sc::as_mat(picture))), picture) == 0);
  }
  for (const std::string& bytes :
       {encoded(".png", sc::as_mat(deep)), encoded(".tif", sc::as_mat(deep)), encoded(".pgm", sc::as_mat(deep)),
        encoded(".pgm", sc::as_mat(deep), {cv::IMWRITE_PXM_BINARY, 0})}) {
    CHECK(differences(decoded(bytes), picture) == 0);
    CHECK(differences(io::read_float_image(scratch.file("deep", bytes)), deep) == 0);
  }
  CHECK(pixels_of("P2\n# comment\n2 1\n255\n7 200\n") == std::vector{7, 200});
  CHECK(pixels_of("GIF89a\1\0\1\0\x80\0\0\x50\x50\x50\0\0\0,\0\0\0\0\1\0\1\0\0\2\2\x44\1\0;"s) == std::vector{80});
}

TEST_CASE("a BMP may have a gap before its pixels, or the header of OS/2", "[io]") {
  const auto number = [](std::size_t value) { return four_bytes(value, std::endian::little); };
  const auto bmp = [&](const std::string& header, const std::string& pixels) {
    return "BM" + number(14 + header.size() + pixels.size()) + number(0) + number(14 + header.size()) + header + pixels;
  };
  const std::string windows = number(40) + number(1) + number(1) + "\1\0\x18\0"s + std::string(24, 0);
  CHECK(pixels_of(bmp(windows + "a gap", "ddd\0"s) + "more") == std::vector{100});
  std::string palette;
  for (int level = 0; level < 256; ++level) palette += std::string(3, static_cast<char>(level));
  CHECK(pixels_of(bmp(number(12) + "\2\0\1\0\1\0\x08\0"s + palette, "\xfd\xff\0\0"s)) == std::vector{253, 255});
}

TEST_CASE("a Motion-JPEG frame, which lacks its Huffman tables, is read as the whole JPEG is", "[io]") {
  grey_image picture = disc_image({40, 30}, {20, 15}, 9);
  const std::string whole = encoded(".jpg", sc::as_mat(picture));
  const std::string bare = whole.substr(0, whole.find("\xff\xc4")) + whole.substr(whole.find("\xff\xda"));
  CHECK(differences(decoded(bare), decoded(whole)) == 0);
  CHECK(differences(decoded(whole + "anything after the end"), picture, 8) == 0);
}

TEST_CASE("an EXIF orientation is applied, in PNG as OpenCV applies it in JPEG", "[io]") {
  const int orientation = GENERATE(range(1, 9));
  grey_image picture = disc_image({40, 24}, {10, 7}, 5);
  const std::string segment = "Exif\0\0"s + exif(orientation);
  const grey_image upright = decoded(
      encoded(".jpg", sc::as_mat(picture)).insert(2, "\xff\xe1\0"s + static_cast<char>(segment.size() + 2) + segment));
  CHECK(differences(decoded(encoded(".png", sc::as_mat(picture)).insert(33, png_chunk("eXIf", exif(orientation)))),
                    upright, 8) == 0);
  if (orientation == 6) CHECK((upright.extent() == sc::extent{24, 40} && upright(16, 10) > 190));
}

TEST_CASE("an image cut at any byte is refused, although a JPEG's thumbnail is whole", "[io]") {
  const cv::Mat flat(11, 19, CV_8U, cv::Scalar(100));
  const std::string thumbnail = "\xff\xe2\0\6\xff\xd8\xff\xd9"s;
  for (const std::string& bytes : {encoded(".png", flat), encoded(".pgm", flat), encoded(".tif", flat),
                                   encoded(".webp", flat), encoded(".jpg", flat).insert(2, thumbnail)}) {
    CHECK(pixels_of(bytes) == std::vector<int>(flat.total(), 100));
    for (std::size_t size = 0; size + 2 < bytes.size(); size += 1 + size / 40) {
      CAPTURE(bytes.substr(0, 4), size);
      CHECK_THROWS_AS(decoded(bytes.substr(0, size)), io::file_error);
    }
  }
  CHECK_THROWS_WITH(decoded("P5 40000 40000 255\nabc"), mentions("more than 2^30 pixels"));
  CHECK_THROWS_WITH(decoded("this is no picture at all"), mentions("is no PNG"));
}

TEST_CASE("a TIFF stack gives its pages in order, and is refused if it is cut", "[io]") {
  const scratch_directory scratch;
  std::vector<cv::Mat> pages;
  for (int k = 0; k < 5; ++k) pages.emplace_back(6, 8, CV_16U, cv::Scalar(1000 + k));
  REQUIRE(cv::imwritemulti(scratch / "a.tif", pages));
  const auto frames = io::read_frames({scratch / "a.tif"});
  CHECK((frames.batch() == 5 && frames(1, 1, 0) == 1000 && frames(7, 5, 4) == 1004));
  const std::string bytes = io::read_file(scratch / "a.tif");
  CHECK_THROWS_WITH(io::read_frames({scratch.file("a.tif", bytes.substr(0, bytes.size() / 2))}),
                    mentions("is truncated"));
}

TEST_CASE("a TIFF file's thumbnails are passed over, and what is no plain sequence is refused", "[io]") {
  const scratch_directory scratch;
  // Pages of one pixel, which is their index. The description stands at byte 8.
  const auto read = [&](const std::vector<std::map<std::size_t, std::size_t>>& pages,
                        const std::string& description = "") {
    const auto little = [](std::size_t number, std::size_t bytes = 4) {
      return four_bytes(number, std::endian::little).substr(0, bytes);
    };
    std::string bytes = "II*\0"s + little(108) + description;
    bytes.resize(108);
    for (std::size_t index = 0; auto tags : pages) {
      bytes[100 + index] = static_cast<char>(index);
      tags.insert({{256, 1}, {257, 1}, {258, 8}, {262, 1}, {270, 8}, {273, 100 + index}, {279, 1}});
      bytes += little(tags.size(), 2);
      for (const auto& [tag, value] : tags)
        bytes += little(tag, 2) + little(tag == 270 ? 2 : 4, 2) + little(tag == 270 ? 90 : 1) + little(value);
      bytes += little(++index == pages.size() ? 0 : bytes.size() + 4);
    }
    const auto frames = io::read_frames({scratch.file("a.tif", bytes)});
    return std::vector(frames.data(), frames.data() + frames.batch());
  };
  CHECK(read({{{254, 1}}, {}, {}, {{254, 1}}, {}}, "ImageJ=1\nframes=3\n") == std::vector<float>{1, 2, 4});
  CHECK_THROWS_WITH(read({{}, {}, {}, {}}, "ImageJ=1\nchannels=2\nframes=2\n"), mentions("hyperstack"));
  CHECK_THROWS_WITH(read({{}, {}, {}, {}}, R"(<Pixels SizeT="2" SizeZ="2">)"), mentions("hyperstack"));
  CHECK_THROWS_WITH(read({{}}, "ImageJ=1\nimages=9\n"), mentions("more images"));
  CHECK_THROWS_WITH(read({{{258, 16}, {277, 3}, {284, 2}}}), mentions("separate colour planes"));
  CHECK_THROWS_WITH(read({{{258, 32}}}), mentions("32-bit samples"));
}

TEST_CASE("a phone's video is turned upright", "[io]") {
  const scratch_directory scratch;
  write_video(scratch / "a.mp4", "mp4v", 3, 30);
  const grey_image stored = io::read_grey_image(scratch / "a.mp4");
  // A track's matrix takes (x, y) to (a x + c y, b x + d y). With b = 1 and c = -1 that is a quarter turn clockwise.
  std::string bytes = io::read_file(scratch / "a.mp4");
  bytes.replace(bytes.find("tkhd") + 44, 20,
                four_bytes(0) + four_bytes(0x10000) + four_bytes(0) + four_bytes(0xffff0000) + four_bytes(0));
  CHECK(differences(io::read_grey_image(scratch.file("b.mp4", bytes)),
                    draw({48, 64}, [&](int x, int y) { return stored(y, 47 - x); })) == 0);
}

TEST_CASE("a video gives its frames with their exact times, and is refused if it is cut", "[io]") {
  const scratch_directory scratch;
  const auto [name, codec] =
      GENERATE(table<std::string, std::string>({{"a.mkv", "FFV1"}, {"a.avi", "FFV1"}, {"a.mp4", "mp4v"}}));
  write_video(scratch / name, codec.c_str(), 30, 60);
  io::frame_source source{{scratch / name}};
  REQUIRE(source.times().size() == 30);
  for (unsigned k = 0; k < 30; ++k) {
    CHECK((source.times()[k] == k / 60.0 && source.numbers()[k] == k));
    const grey_image picture = source.next().grey({});
    if (codec == "FFV1") CHECK(differences(picture, random_image({64, 48}, k)) == 0);
  }
  CHECK_THROWS_AS(source.next(), std::invalid_argument);
  CHECK(io::frame_source{{scratch / name, scratch / name}}.numbers().back() == 59);
  const std::string bytes = io::read_file(scratch / name);
  CHECK_THROWS_WITH(io::read_frames({scratch.file(name, bytes.substr(0, bytes.size() - 100))}),
                    mentions("is truncated"));
}

TEST_CASE("the recorded throw's frames are read, and so is a phone's video to its last frame", "[data]") {
  const auto frames = io::list_frames(data_directory() / "stereo_throw/left");
  REQUIRE(frames.size() == 36);
  CHECK(frames[10].filename() == "010.png");
  CHECK(io::read_grey_image(frames[10]).extent() == sc::extent{640, 480});
  const io::frame_source video{{data_directory() / "sports/basketball/left.mp4"}};
  REQUIRE(video.size() == 58);
  CHECK(video.times().back() == Approx(57 * 1.001 / 30));
}
#endif
