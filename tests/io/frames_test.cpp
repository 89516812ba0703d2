#include "saccade/io/frames.hpp"

#include "saccade/io/frame_times.hpp"
#include "support/data.hpp"
#include "support/scratch.hpp"

namespace fs = std::filesystem;
namespace sc = saccade;
namespace io = saccade::io;
using namespace std::string_literals;

namespace {

/// The size and the samples, with nothing for NaN: "2x1x1: 5 6".
std::string summary(const sc::image<float>& frames) {
  std::string text = sc::detail::describe(frames.extent()) + "x" + std::to_string(frames.batch()) + ":";
  for (int index = 0; index < frames.extent().area() * frames.batch(); ++index) {
    text += " " + io::format_number(frames.data()[index]);
  }
  return text;
}

std::string npy(const std::string& type, const std::string& shape, const std::string& data, char version = 1) {
  const std::string header = "{'descr': '" + type + "', 'fortran_order': False, 'shape': (" + shape + "), }  \n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) + std::string(version == 1 ? 1 : 3, 0) +
         header + data;
}

using cards = std::vector<std::pair<std::string, std::string>>;

/// One header and its data. A primary one starts a FITS file, and others follow it.
std::string fits_unit(bool primary, int bits, const std::vector<int>& lengths, std::string data, cards more = {}) {
  cards all{{primary ? "SIMPLE" : "XTENSION", primary ? "T" : "'IMAGE   '"},
            {"BITPIX", std::to_string(bits)},
            {"NAXIS", std::to_string(lengths.size())}};
  for (const int length : lengths) all.emplace_back("NAXIS" + std::to_string(all.size() - 2), std::to_string(length));
  if (!primary) more.insert(more.begin(), {{"PCOUNT", "0"}, {"GCOUNT", "1"}});
  all.insert(all.end(), more.begin(), more.end());
  std::string header;
  for (auto [key, value] : all) {
    key.resize(8, ' ');
    header += key.append("= ").append(value.starts_with('\'') ? 0 : 20 - value.size(), ' ').append(value);
    header.resize((header.size() / 80 + 1) * 80, ' ');
  }
  header.append("END").resize(2880, ' ');
  data.resize(data.empty() ? 0 : 2880);
  return header + data;
}

/// Has CFITSIO write `bytes` again, compressed as `name` asks in its own syntax.
void compress(const scratch_directory& scratch, const std::string& bytes, const std::string& name) {
  fitsfile* plain = nullptr;
  fitsfile* packed = nullptr;
  int status = 0;
  fits_open_diskfile(&plain, scratch.file("plain", bytes).c_str(), READONLY, &status);
  fits_create_file(&packed, (scratch / name).c_str(), &status);
  REQUIRE(status == 0);
  if (name.ends_with(".gz")) {
    fits_copy_hdu(plain, packed, 0, &status);
  } else {
    fits_img_compress(plain, packed, &status);
  }
  fits_close_file(plain, &status);
  fits_close_file(packed, &status);
  REQUIRE(status == 0);
}

std::string pgm(char value) { return "P5 1 1 255\n"s + value; }

}  // namespace

TEST_CASE("npy arrays of every type, order and version are read", "[io]") {
  const scratch_directory scratch;
  const auto read = [&](const std::string& bytes) { return summary(io::read_npy(scratch.file("a.npy", bytes))); };
  CHECK(read(npy("|b1", "1, 2", {0, 1})) == "2x1x1: 0 1");
  CHECK(read(npy("|i1", "2, 1", "\xff\2", 2)) == "1x2x1: -1 2");
  CHECK(read(npy("|u1", "2L, 1L, 1L", "\xff\2", 3)) == "1x1x2: 255 2");
  for (const std::size_t size : {2U, 4U, 8U}) {
    const std::string zeros(size - 2, 0);
    CHECK(read(npy("<u" + std::to_string(size), "1, 1", "\1\xff" + zeros)) == "1x1x1: 65281");
    CHECK(read(npy(">u" + std::to_string(size), "1, 1", zeros + "\1\2")) == "1x1x1: 258");
    CHECK(read(npy("<i" + std::to_string(size), "1, 1", "\xfe" + std::string(size - 1, '\xff'))) == "1x1x1: -2");
  }
  CHECK(read(npy(">f2", "1, 5", "\xc1\0\x7b\xff\0\1\x7e\0\xfc\0"s)) == "5x1x1: -2.5 65504 5.960464477539063e-08  -inf");
  CHECK(read(npy("<f4", "1, 2", "\0\0\xc0\x7f\0\0\xc0\x3f"s)) == "2x1x1:  1.5");
  CHECK(read(npy(">f8", "1, 1", "\xbf\xf8\0\0\0\0\0\0"s)) == "1x1x1: -1.5");
  CHECK(read(replaced(npy("|u1", "2, 2, 3", {0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11}), "False", " True")) ==
        "3x2x2: 0 1 2 3 4 5 6 7 8 9 10 11");

  std::string ramp;
  for (int index = 0; index < 300 * 251; ++index) ramp += static_cast<char>(index % 251);
  CHECK(io::read_npy(scratch.file("a.npy", npy("|u1", "300, 251", ramp)))(250, 299) == 250);
  CHECK(io::read_npy(scratch.file("a.npy", replaced(npy("|u1", "251, 300", ramp), "False", " True")))(299, 7) == 7);
}

TEST_CASE("what is not a whole npy array of frames is refused", "[io]") {
  const scratch_directory scratch;
  const auto refusal_of = [&](const std::string& bytes) { return refusal(scratch.file("a.npy", bytes), io::read_npy); };
  const std::string whole = npy("<u2", "1, 2", "abcd");
  for (std::size_t size = 1; size < whole.size(); ++size) {
    CHECK_THAT(refusal_of(whole.substr(0, size)), mentions("is truncated"));
  }
  CHECK_THAT(refusal_of(""), mentions("is empty"));
  CHECK_THAT(refusal_of(whole + whole), mentions("more than"));
  CHECK_THAT(refusal_of("PK\3\4"), mentions(".npz"));
  CHECK_THAT(refusal_of("1,2,3"), mentions("is not a NumPy"));
  CHECK_THAT(refusal_of(npy("<u2", "1, 2", "abcd", 4)), mentions("version 4"));
  CHECK_THAT(refusal_of(npy("|O", "1, 1", "")), mentions("objects"));
  CHECK_THAT(refusal_of(npy("<c8", "1, 1", "")), mentions("complex"));
  CHECK_THAT(refusal_of(replaced(whole, "'<u2'", "[(a)]")), mentions("structured"));
  CHECK_THAT(refusal_of(replaced(whole, "False", "Maybe")), mentions("fortran_order"));
  CHECK_THAT(refusal_of(npy("<f4", "-1, 2", "")), mentions("'shape'"));
  CHECK_THAT(refusal_of(npy("<f4", "4,", "")), mentions("1-D"));
  CHECK_THAT(refusal_of(npy("<f4", "0, 2, 2", "")), mentions("0 frames of 2x2"));
  CHECK_THAT(refusal_of(npy("<f4", "65536, 1, 1", "")), mentions("65535 frames"));
  CHECK_THAT(refusal_of(npy("<f4", "4294967297, 4294967297", "")), mentions("along a side"));
  CHECK_THAT(refusal_of(npy("<f4", "60000, 4096, 4096", "")), mentions("samples"));
  CHECK_THAT(refusal_of(npy("<f4", "1024, 4096, 4096", "")), mentions("is truncated"));
  CHECK_THAT(refusal(scratch / "absent", io::read_npy), mentions("No such file"));
  CHECK_THAT(refusal(scratch.path(), io::read_npy), mentions("directory"));
}

TEST_CASE("the first FITS image is read, scaled, however it is compressed or named", "[io]") {
  const scratch_directory scratch;
  const auto read = [&](const std::string& bytes) { return summary(io::read_fits(scratch.file("a.fits", bytes))); };
  const cards scaling{{"BSCALE", "0.5"}, {"BZERO", "10"}, {"BLANK", "3"}};
  const std::string cube = fits_unit(true, 16, {1, 2, 2, 1}, {0, 1, 0, 2, 0, 3, 1, 0}, scaling);
  const std::string expected = "1x2x2: 10.5 11  138";
  CHECK(read(cube) == expected);
  CHECK(read(fits_unit(true, -32, {2, 1}, "\x7f\xc0\0\0\x3f\xc0\0\0"s)) == "2x1x1:  1.5");
  CHECK(read(fits_unit(true, 8, {}, "") + fits_unit(false, 8, {1}, "\1") + fits_unit(false, 8, {1, 1}, "\2") +
             fits_unit(false, 8, {1, 1}, "\3")) == "1x1x1: 2");

  compress(scratch, cube, "tiles.fz[compress]");
  compress(scratch, cube, "whole.gz");
  CHECK(summary(io::read_frames({scratch / "tiles.fz"})) == expected);
  CHECK(summary(io::read_frames({scratch.file("a.ZTF.FITS.GZ", io::read_file(scratch / "whole.gz"))})) == expected);
  CHECK(summary(io::read_fits(scratch.file("a.fits[1]", cube))) == expected);
  CHECK_THAT(refusal(scratch / "a.fits[2]", io::read_fits), mentions("No such file"));
  CHECK_THAT(refusal(scratch / "whole", io::read_fits), mentions("No such file"));
}

TEST_CASE("what is not a whole FITS image or cube is refused", "[io]") {
  const scratch_directory scratch;
  const auto refusal_of = [&](const std::string& bytes) { return refusal(scratch.file("a", bytes), io::read_fits); };
  CHECK_THAT(refusal_of(""), mentions("is empty"));
  CHECK_THAT(refusal_of(pgm(1)), mentions("is not a FITS file"));
  CHECK_THAT(refusal_of(fits_unit(true, 8, {}, "")), mentions("holds no image"));
  CHECK_THAT(refusal_of(fits_unit(true, 8, {1, 1, 1, 2}, "ab")), mentions("4-D"));
  CHECK_THAT(refusal_of(fits_unit(true, 7, {1, 1}, "a")), mentions("BITPIX"));
  CHECK_THAT(refusal_of(fits_unit(true, 8, {1, 1, 70000}, "a")), mentions("65535 frames"));
  CHECK_THAT(refusal_of(fits_unit(true, 8, {4096, 4096, 1024}, "a")), mentions("is truncated"));
  CHECK_THAT(refusal_of(fits_unit(true, 8, {1, 1}, "a").substr(0, 1000)), mentions("is truncated"));
}

TEST_CASE("an image read as floats keeps its depth", "[io]") {
  const scratch_directory scratch;
  const auto read = [&](const std::string& bytes) { return summary(io::read_float_image(scratch.file("a", bytes))); };
  CHECK(read("P5 2 1 255\n\1\xff") == "2x1x1: 1 255");
  CHECK(read("P5 2 1 65535\n\1\2\xff\xff") == "2x1x1: 258 65535");
  CHECK(read("P6 2 1 65535\n\1\0\0\0\0\0\xff\xff\xff\xff\xff\xff"s) == "2x1x1: 77 65535");
  CHECK(read("\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR\0\0\0\1\0\0\0\1\x10\0\0\0\0sums"
             "\0\0\0\x0eIDAT\x78\1\1\3\0\xfc\xff\0\1\2sumssums\0\0\0\0IENDsums"s) == "1x1x1: 258");
}

TEST_CASE("frames of all formats join in natural order, or in the order given", "[io]") {
  const scratch_directory scratch;
  const fs::path one = scratch.file("f1.pgm", pgm(1));
  const fs::path nine = scratch.file("f9.NPY", npy("|u1", "2, 1, 1", {8, 9}));
  const fs::path ten = scratch.file("f10.Fit", fits_unit(true, 8, {1, 1}, {10}));
  for (const char* name : {"times.csv", "._f2.fits", "notes.gz"}) scratch.file(name);
  CHECK(summary(io::read_frames({scratch.path()})) == "1x1x4: 1 8 9 10");
  CHECK(summary(io::read_frames({one, ten, nine})) == "1x1x4: 1 8 9 10");
  CHECK(summary(io::read_frames({ten, one, nine})) == "1x1x4: 1 8 9 10");  // As a shell sorts them in English.
  CHECK(summary(io::read_frames({ten, nine, one})) == "1x1x4: 10 8 9 1");
  CHECK(summary(io::read_frames({one, one})) == "1x1x2: 1 1");

  for (const char* name : {"night9", "night10"}) fs::create_directory(scratch / name);
  const std::vector nights{scratch.file("night10/a.pgm", pgm(2)), scratch.file("night9/b.pgm", pgm(1))};
  CHECK(summary(io::read_frames(nights)) == "1x1x2: 1 2");
  CHECK(summary(io::read_frames({scratch / "night10", scratch / "night9"})) == "1x1x2: 1 2");
}

TEST_CASE("frames that do not make one batch are refused", "[io]") {
  const scratch_directory scratch;
  const auto alone = [](const fs::path& path) { io::read_frames({path}); };
  CHECK_THROWS_AS(io::read_frames({}), std::invalid_argument);
  CHECK_THAT(refusal(scratch.path(), alone), mentions("holds no .npy"));
  const fs::path first = scratch.file("a.pgm", pgm(1));
  const auto second = [&](const fs::path& path) { io::read_frames({first, path}); };
  CHECK_THAT(refusal(scratch.file("b.pgm", "P5 2 1 255\nab"), second), mentions("2x1") && mentions("a.pgm is 1x1"));
  CHECK_THAT(refusal(scratch.file("c.npy", npy("|u1", "65535, 1, 1", std::string(65535, 0))), second),
             mentions("65536 frames"));
  CHECK_THAT(refusal(scratch.file("d.npz", "PK\3\4"), second), mentions(".npz archive"));
  CHECK_THAT(refusal(scratch.file("e.png", "no picture"), second), mentions("is not a complete PNG"));
  CHECK_THAT(refusal(scratch / "f.fits", second), mentions("No such file"));
  scratch.file("a.fits.gz");
  CHECK_THAT(refusal(scratch.path(), alone), mentions("a.pgm") && mentions("a.fits.gz") && mentions("twice"));
}

TEST_CASE("frame times are read in any unit, with or without shifts", "[io]") {
  const scratch_directory scratch;
  for (const char* text : {"t\n2460000.123456789\n-1.5\n", "T [days]\r\n2460000,123456789\r\n\r\n-1,5",
                           "file;t (h)\na;2460000,123456789\nb;-1,5\n"}) {
    const auto [times, shifts] = io::read_frame_times(scratch.file("times.csv", text));
    CHECK(times == std::vector{2460000.123456789, -1.5});
    CHECK(shifts == std::vector<sc::vec2>(2));
  }
  const auto [times, shifts] = io::read_frame_times(scratch.file("times.csv", "t (s);dy [px];DX (pixels)\n1;2;3,5\n"));
  CHECK(times == std::vector{1.0});
  CHECK(shifts == std::vector<sc::vec2>{{3.5, 2}});

  const auto refusal_of = [&](const char* text) { return refusal(scratch.file("t.csv", text), io::read_frame_times); };
  CHECK_THAT(refusal_of("0\n1\n"), mentions("no column t"));
  CHECK_THAT(refusal_of("t\n"), mentions("no rows"));
  CHECK_THAT(refusal_of("t\n1\nNaN\n"), mentions("line 3: t is \"NaN\""));
  CHECK_THAT(refusal_of("t\n1\n#N/A\n2\n"), mentions("line 3"));
  CHECK_THAT(refusal_of("t\n1,234\n2,345\n"), mentions("decimals or thousands"));
  CHECK_THAT(refusal_of("t,dx,dy\n1,,2\n"), mentions("line 2: dx is \"\""));
  CHECK_THAT(refusal_of("t,dx\n1,2\n"), mentions("both dx and dy"));
  CHECK_THAT(refusal_of("t,dx (arcsec),dy (arcsec)\n1,2,3\n"), mentions("arcsec"));
}

TEST_CASE("the telescope's frames are the same as npy and as FITS", "[data]") {
  const fs::path directory = data_directory() / "sky/bright";
  const auto array = io::read_frames({directory / "frames.npy"});
  const auto cube = io::read_frames({directory / "frames.fits"});
  REQUIRE(array.batch() == 67);
  CHECK((summary(array) == summary(cube)));
  const auto [times, shifts] = io::read_frame_times(directory / "times.csv");
  REQUIRE(times.size() == 67);
  CHECK(times[1] == -2.748103);
  CHECK(shifts[1] == sc::vec2{0.013, 0.011});
}
