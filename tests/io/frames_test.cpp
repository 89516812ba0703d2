#include "saccade/io/frames.hpp"

#include "saccade/io/frame_times.hpp"
#include "support/data.hpp"
#include "support/formats.hpp"
#include "support/scratch.hpp"

namespace fs = std::filesystem;
namespace sc = saccade;
namespace io = saccade::io;
using namespace std::string_literals;

namespace {

/// The size and the samples, with nothing for NaN: "2x1x1: 5 6".
std::string summary(const sc::image<float>& frames) {
  std::string text = sc::describe(frames.extent()) + "x" + std::to_string(frames.batch()) + ":";
  for (int index = 0; index < frames.extent().area() * frames.batch(); ++index) {
    text += " " + io::format_number(frames.data()[index]);
  }
  return text;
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

std::string one_pixel(char value) { return npy("|u1", "1, 1", {value}); }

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

TEST_CASE("a FITS image is read, scaled, however it is compressed or named", "[io]") {
  const scratch_directory scratch;
  const auto read = [&](const std::string& bytes) { return summary(io::read_fits(scratch.file("a.fits", bytes))); };
  const cards scaling{{"BSCALE", "0.5"}, {"BZERO", "10"}, {"BLANK", "3"}};
  const std::string cube = fits_unit(true, 16, {1, 2, 2, 1}, {0, 1, 0, 2, 0, 3, 1, 0}, scaling);
  const std::string expected = "1x2x2: 10.5 11  138";
  CHECK(read(cube) == expected);
  CHECK(read(fits_unit(true, -32, {2, 1}, "\x7f\xc0\0\0\x3f\xc0\0\0"s)) == "2x1x1:  1.5");
  CHECK(read(fits_unit(true, 8, {}, "") + fits_unit(false, 8, {1}, "\1") + fits_unit(false, 8, {1, 1}, "\2") +
             fits_unit(false, 8, {1, 1}, "\3", {{"EXTNAME", "'ERR'"}})) == "1x1x1: 2");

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
  CHECK_THAT(refusal_of(one_pixel(1)), mentions("is not a FITS file"));
  CHECK_THAT(refusal_of(fits_unit(true, 8, {}, "")), mentions("holds no image"));
  CHECK_THAT(refusal_of(fits_unit(true, 8, {1, 1, 1, 2}, "ab")), mentions("4-D"));
  CHECK_THAT(refusal_of(fits_unit(true, 7, {1, 1}, "a")), mentions("BITPIX"));
  CHECK_THAT(refusal_of(fits_unit(true, 8, {1, 1, 70000}, std::string(70000, 0))), mentions("65535 frames"));
  CHECK_THAT(refusal_of(fits_unit(true, 8, {4096, 4096, 1024}, "a")), mentions("is truncated"));
  CHECK_THAT(refusal_of(fits_unit(true, 8, {1, 1}, "a").substr(0, 1000)), mentions("is truncated"));
}

TEST_CASE("frames of all formats join in natural order, or in the order given", "[io]") {
  const scratch_directory scratch;
  const fs::path one = scratch.file("f1.npy", one_pixel(1));
  const fs::path nine = scratch.file("f9.NPY", npy("|u1", "2, 1, 1", {8, 9}));
  const fs::path ten = scratch.file("f10.Fit", fits_unit(true, 8, {1, 1}, {10}));
  for (const char* name : {"times.csv", "._f2.fits", "notes.gz"}) scratch.file(name);
  CHECK(summary(io::read_frames({scratch.path()})) == "1x1x4: 1 8 9 10");
  CHECK(summary(io::read_frames({one, ten, nine})) == "1x1x4: 1 8 9 10");
  CHECK(summary(io::read_frames({ten, one, nine})) == "1x1x4: 1 8 9 10");  // As a shell sorts them in English.
  CHECK(summary(io::read_frames({ten, nine, one})) == "1x1x4: 10 8 9 1");
  CHECK(summary(io::read_frames({one, one})) == "1x1x2: 1 1");

  for (const char* name : {"night9", "night10"}) fs::create_directory(scratch / name);
  const std::vector nights{scratch.file("night10/a.npy", one_pixel(2)), scratch.file("night9/b.npy", one_pixel(1))};
  CHECK(summary(io::read_frames(nights)) == "1x1x2: 1 2");
  CHECK(summary(io::read_frames({scratch / "night10", scratch / "night9"})) == "1x1x2: 1 2");
}

TEST_CASE("frames that do not make one batch are refused", "[io]") {
  const scratch_directory scratch;
  const auto alone = [](const fs::path& path) { io::read_frames({path}); };
  CHECK_THROWS_AS(io::read_frames({}), std::invalid_argument);
  CHECK_THAT(refusal(scratch.path(), alone), mentions("holds no .npy"));
  const fs::path first = scratch.file("a.npy", one_pixel(1));
  const auto second = [&](const fs::path& path) { io::read_frames({first, path}); };
  CHECK_THAT(refusal(scratch.file("b.npy", npy("|u1", "1, 2", "ab")), second),
             mentions("2x1") && mentions("a.npy is 1x1"));
  CHECK_THAT(refusal(scratch.file("c.npy", npy("|u1", "65535, 1, 1", std::string(65535, 0))), second),
             mentions("65536 frames"));
  CHECK_THAT(refusal(scratch.file("d.npz", "PK\3\4"), second), mentions(".npz archive"));
  CHECK_THAT(refusal(scratch.file("e.png", "no picture"), second),
             mentions(has_opencv ? "is no PNG" : "without OpenCV"));
  CHECK_THAT(refusal(scratch / "f.fits", second), mentions("No such file"));
  scratch.file("a.fits.gz");
  CHECK_THAT(refusal(scratch.path(), alone), mentions("a.npy") && mentions("a.fits.gz") && mentions("twice"));
}

TEST_CASE("a last axis of channels, and an archive's array, are read as frames", "[io]") {
  const scratch_directory scratch;
  const auto read = [&](const std::string& bytes) { return summary(io::read_npy(scratch.file("a.npy", bytes))); };
  CHECK(read(npy("|u1", "2, 1, 2, 1", {1, 2, 3, 4})) == "2x1x2: 1 2 3 4");
  CHECK(read(npy("|u1", "1, 1, 2, 3", "\xff\0\0\0\0\xff"s)) == "2x1x1: 76 29");
  CHECK(io::read_npy(scratch.file("a.npy", npy("|u1", "5, 6, 3", std::string(90, 1)))).extent() == sc::extent{6, 5});

  const auto archive = [&](const std::map<std::string, std::string>& members) {
    zip_t* const zip = zip_open((scratch / "a.npz").c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, bytes] : members)
      zip_file_add(zip, name.c_str(), zip_source_buffer(zip, bytes.data(), bytes.size(), 0), 0);
    zip_close(zip);
    return scratch / "a.npz";
  };
  const std::string frames = npy("|u1", "2, 1, 1", {8, 9});
  CHECK(summary(io::read_frames({archive({{"frames.npy", frames}, {"t.npy", npy("|u1", "2,", {0, 1})}})})) ==
        "1x1x2: 8 9");
  const fs::path two = archive({{"dark.npy", one_pixel(3)}, {"frames.npy", frames}});
  CHECK_THROWS_WITH(io::read_frames({two}), mentions(R"("dark", "frames")"));
  CHECK(io::frame_source{{two}, {.extension = "frames"}}.size() == 2);
}

TEST_CASE("FITS is read without its padding and from several gzip members, with odd floats as they are promised",
          "[io]") {
  const scratch_directory scratch;
  const auto read = [&](const std::string& bytes) { return summary(io::read_fits(scratch.file("a.fits", bytes))); };
  const std::string whole = fits_unit(true, 8, {2, 1}, {5, 6});
  CHECK(read(whole.substr(0, 2882)) == "2x1x1: 5 6");
  CHECK_THROWS_WITH(read(whole.substr(0, 2881)), mentions("is truncated"));
  for (const std::string& part : {whole.substr(0, 2881), whole.substr(2881)}) {
    gzFile member = gzopen((scratch / "two.gz").c_str(), "ab");
    gzwrite(member, part.data(), static_cast<unsigned>(part.size()));
    gzclose(member);
  }
  const std::string packed = io::read_file(scratch / "two.gz");
  CHECK(read(packed) == "2x1x1: 5 6");
  CHECK_THROWS_WITH(read(packed.substr(0, packed.size() - 10)), mentions("is truncated"));

  const std::string floats = fits_unit(true, -32, {3, 1}, "\x7f\x80\0\0\x3f\xc0\0\0\0\0\0\1"s);
  CHECK(read(floats) == "3x1x1:  1.5 1.401298464324817e-45");
  compress(scratch, floats, "lossless.fz[compress GZIP; q 0]");
  CHECK(summary(io::read_fits(scratch / "lossless.fz")).starts_with("3x1x1:  1.5"));
  CHECK(read(fits_unit(true, -64, {1, 1}, "\x7f\0\0\0\0\0\0\0"s)) == "1x1x1: ");

  compress(scratch, fits_unit(true, 32, {2, 1}, std::string(8, 1)), "ints.fz[compress GZIP]");
  const std::string tiles = io::read_file(scratch / "ints.fz");
  CHECK_THROWS_WITH(read(replaced(tiles, "ZBITPIX =                   32", "ZBITPIX =                   64")),
                    mentions("64-bit integers"));
  CHECK_THROWS_WITH(read(replaced(tiles, "'GZIP_1  '  ", "'NOCOMPRESS'")), mentions("NOCOMPRESS"));
}

TEST_CASE("a FITS header gives the middle of the exposure, however it spells it", "[io]") {
  const scratch_directory scratch;
  constexpr double expected = 1709330460;  // By `date -u -d 2024-03-01T22:01:00 +%s`.
  for (const cards& header :
       std::vector<cards>{{{"DATE-OBS", "'2024-03-01T22:01:00'"}},
                          {{"DATE-OBS", "'2024-03-01T22:00:29.5'"}, {"EXPTIME", "61."}},
                          {{"DATE-OBS", "'2024-03-01 22:00:30Z'"}, {"EXPOSURE", "6.0D1"}},
                          {{"DATE-OBS", "'2024-03-01'"}, {"TIME-OBS", "'22:01:00'"}},
                          {{"DATE-OBS", "'2024/03/01'"}, {"UT", "'22:01:00'"}},
                          {{"DATE-OBS", "'2024-03-01'"}, {"MJD-OBS", "60370.917361111"}},
                          {{"DATE-OBS", "'2024-03-01T21:00:00'"}, {"DATE-AVG", "'2024-03-01T22:01:00'"}},
                          {{"DATE-BEG", "'2024-03-01T22:00:00'"}, {"DATE-END", "'2024-03-01T22:02:00'"}},
                          {{"DATE-OBS", "'2024-03-01T23:31:00+01:30'"}},
                          {{"DATE-OBS", "'2024-03-01T00:00:00'"}, {"MJD-OBS", "60370.917361111"}},
                          {{"JD", "'2460371.417361111'"}}}) {
    CAPTURE(header[0].second);
    const io::frame_source source{{scratch.file("a.fits", fits_unit(true, 8, {1, 1}, "a", header)),
                                   scratch.file("b.fits", fits_unit(true, 8, {1, 1}, "b", {{"MJD-AVG", "60371"}}))}};
    REQUIRE(source.times().size() == 2);
    CHECK(std::fabs(source.times()[0] - expected) < 1e-3);
    CHECK(source.interval() == Approx(7140));
  }
  const io::frame_source partly{{scratch / "a.fits", scratch.file("c.fits", fits_unit(true, 8, {1, 1}, "c"))}};
  CHECK(partly.times().empty());
  CHECK_THAT(partly.doubt_about_times(), mentions("c.fits states no time"));
}

TEST_CASE("times pass midnight, are spread where they are coarse, and are doubted where they cannot be right", "[io]") {
  const scratch_directory scratch;
  const auto source_of = [&](const std::vector<std::string>& clocks) {
    std::vector<fs::path> files;
    for (const std::string& clock : clocks) {
      files.push_back(scratch.file(std::to_string(files.size()) + ".fits",
                                   fits_unit(true, 8, {1, 1}, "a", {{"DATE-OBS", "'2024-03-01T" + clock + "'"}})));
    }
    return io::frame_source{files};
  };
  CHECK(source_of({"23:58:30", "23:59:30", "00:00:30", "00:03:30"}).numbers() == std::vector<double>{0, 1, 2, 5});
  CHECK(source_of({"10:00:00", "10:00:00", "10:00:01", "10:00:02", "10:00:02"}).numbers() ==
        std::vector<double>{0, 1, 2, 3, 4});
  CHECK_THAT(source_of({"10:00:00 PM", "10:01:00 PM"}).doubt_about_times(), mentions("cannot be read"));
  const io::frame_source wrapped{{scratch.file("i0001.npy", one_pixel(1)), scratch.file("i0002.npy", one_pixel(1)),
                                  scratch.file("i9999.npy", one_pixel(1))}};
  CHECK_THAT(wrapped.doubt_about_times(), mentions("numbers leap"));
}

TEST_CASE("FITS extensions are frames, or are named if they are chips", "[io]") {
  const scratch_directory scratch;
  const auto file = [&](const std::string& name, const std::vector<cards>& headers) {
    std::string bytes = fits_unit(true, 8, {}, "");
    for (char value = 1; const cards& header : headers) bytes += fits_unit(false, 8, {1, 1}, {value++}, header);
    return scratch.file(name, bytes);
  };
  const cards science{{"EXTNAME", "'SCI'"}};
  CHECK(summary(io::read_frames({file("a.fits", {{}, {}, {}})})) == "1x1x3: 1 2 3");
  CHECK(summary(io::read_frames({file("a.fits", {science, {{"EXTNAME", "'DQ'"}}, science})})) == "1x1x2: 1 3");
  const fs::path timed =
      file("t.fits", {{{"MJD-OBS", "60000"}}, {{"MJD-OBS", "60001"}}, {{"MJD-OBS", "60002"}}, {{"MJD-OBS", "60005"}}});
  CHECK(io::frame_source{{timed}}.numbers() == std::vector<double>{0, 1, 2, 5});

  const std::vector<cards> chips{{{"EXTNAME", "'EAST'"}}, {{"EXTNAME", "'WEST'"}}};
  const std::vector mosaics{file("m1.fits", chips), file("m2.fits", chips)};
  CHECK_THROWS_WITH(io::read_frames(mosaics), mentions("1 (EAST), 2 (WEST)"));
  CHECK_THROWS_WITH(io::read_fits(mosaics[0]), mentions("1 (EAST), 2 (WEST)"));
  CHECK_THROWS_WITH(io::read_frames({file("u1.fits", {{}, {}}), file("u2.fits", {{}, {}})}),
                    mentions("extensions 1, 2"));
  for (const char* name : {"2", "west"}) {
    io::frame_source source{mosaics, {.extension = name}};
    CHECK(summary(io::read_all(source)) == "1x1x2: 2 2");
  }
  CHECK_THROWS_WITH((io::frame_source{mosaics, {.extension = "3"}}), mentions("no image in the extension"));
}

TEST_CASE("FITS colour planes are one frame, and rows run as in the first frame", "[io]") {
  const scratch_directory scratch;
  const fs::path planes = scratch.file("a.fits", fits_unit(true, 8, {1, 1, 3}, {1, 2, 6}));
  CHECK(summary(io::read_frames({planes})) == "1x1x3: 1 2 6");
  CHECK(summary(io::read_frames({planes, planes})) == "1x1x2: 3 3");
  CHECK(summary(io::read_fits(
            scratch.file("b.fits", fits_unit(true, 8, {1, 1, 3}, {1, 2, 6}, {{"CTYPE3", "'RGB'"}})))) == "1x1x1: 3");

  const auto rows = [&](const std::string& name, const cards& header) {
    return scratch.file(name, fits_unit(true, 8, {1, 2}, {1, 2}, header));
  };
  const fs::path up = rows("up.fits", {{"ROWORDER", "'BOTTOM-UP'"}});
  const fs::path down = rows("down.fits", {{"ROWORDER", "'TOP-DOWN'"}});
  CHECK(summary(io::read_frames({up, down, up})) == "1x2x3: 1 2 2 1 1 2");
  CHECK(summary(io::read_frames({down, down})) == "1x2x2: 1 2 1 2");
  CHECK_THROWS_WITH(io::read_frames({down, rows("silent.fits", {})}), mentions("silent.fits: has no ROWORDER"));
}

TEST_CASE("the numbers in files' names give their places, unless they are no count", "[io]") {
  const auto [names, numbers] = GENERATE(table<std::vector<std::string>, std::vector<double>>(
      {{{"cam2_010", "cam2_011", "cam2_018"}, {0, 1, 8}},
       {{"f8", "f9", "f11"}, {0, 1, 3}},
       {{"0", "5", "10", "25"}, {0, 1, 2, 5}},
       {{"1403636579763555584", "1403636579813555456", "1403636579863555584", "1403636579963555584"}, {0, 1, 2, 4}},
       {{"s_220158", "s_220159", "s_220200"}, {0, 1, 2}},
       {{"120159950", "120159967", "120159983", "120200000"}, {0, 1, 2, 3}},
       {{"t158", "t159", "t200"}, {0, 1, 2}},
       {{"220110", "220111", "220113", "220114"}, {0, 1, 2, 3}},
       {{"000010", "000011", "000013"}, {0, 1, 3}},
       {{"20240130", "20240131", "20240201"}, {0, 1, 2}},
       {{"7", "20", "38", "44"}, {0, 1, 2, 3}},
       {{"a1_1", "a1_2", "a2_5"}, {0, 1, 2}},
       {{"a1", "b2", "c9"}, {0, 1, 2}}}));
  const scratch_directory scratch;
  for (const std::string& name : names) scratch.file(name + ".npy", one_pixel(1));
  CHECK(io::frame_source{{scratch.path()}}.numbers() == numbers);
}

TEST_CASE("frame times are read in any unit, with or without shifts", "[io]") {
  const scratch_directory scratch;
  for (const char* text : {"t\n2460000.123456789\n-1.5\n", "T [days]\r\n2460000,123456789\r\n\r\n-1,5",
                           "file;t (h)\na;2460000,123456789\nb;-1,5\n"}) {
    const auto [times, shifts, has_shifts] = io::read_frame_times(scratch.file("times.csv", text));
    CHECK(times == std::vector{2460000.123456789, -1.5});
    CHECK(shifts == std::vector<sc::vec2>(2));
  }
  const auto [times, shifts, has_shifts] =
      io::read_frame_times(scratch.file("times.csv", "t (s);dy [px];DX (pixels)\n1;2;3,5\n"));
  CHECK(times == std::vector{1.0});
  CHECK(shifts == std::vector<sc::vec2>{{3.5, 2}});

  const auto refusal_of = [&](const char* text) {
    return refusal(scratch.file("t.csv", text), [](const fs::path& path) { io::read_frame_times(path); });
  };
  CHECK(io::read_frame_times(scratch.file("t.csv", "Time (h)\n2\n"), 60).times == std::vector{120.0});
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
  const auto [times, shifts, has_shifts] = io::read_frame_times(directory / "times.csv");
  REQUIRE(times.size() == 67);
  CHECK(times[1] == -2.748103);
  CHECK(shifts[1] == sc::vec2{0.013, 0.011});
}
