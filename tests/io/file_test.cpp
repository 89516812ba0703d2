#include "saccade/io/file.hpp"

#include <sys/resource.h>

#include <csignal>

#include "support/scratch.hpp"

namespace fs = std::filesystem;
namespace io = saccade::io;

namespace {
void write_something(const fs::path& path) { io::write_file(path, "something"); }
}  // namespace

TEST_CASE("a file_error is one line that names the file", "[io]") {
  CHECK(std::string(io::file_error("a.csv", "two\nlines").what()) == "a.csv: two lines");
  const scratch_directory scratch;
  CHECK_THAT(refusal(scratch / "absent", io::read_file), mentions("No such file"));
  CHECK_THAT(refusal(scratch.path(), io::read_file), mentions("Is a directory"));
}

TEST_CASE("write_file keeps permissions and follows links", "[io]") {
  const scratch_directory scratch;
  fs::create_symlink("target", scratch / "link");
  io::write_file(scratch / "link", "first, through a dangling link");
  const auto mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(scratch / "target", mode);
  io::write_file(scratch / "link", "second");
  CHECK(fs::is_symlink(scratch / "link"));
  CHECK(io::read_file(scratch / "target") == "second");
  CHECK(fs::status(scratch / "target").permissions() == mode);
  CHECK(scratch.entries() == 2);
}

TEST_CASE("write_file writes into a pipe and leaves it there", "[io]") {
  const scratch_directory scratch;
  const fs::path pipe = scratch / "pipe";
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  io::require_writable(pipe);
  const io::detail::descriptor reader{pipe, O_RDONLY | O_NONBLOCK};
  io::write_file(pipe, "abc");
  std::string received(3, ' ');
  CHECK(::read(reader.number(), received.data(), 3) == 3);
  CHECK(received == "abc");
  CHECK(fs::is_fifo(pipe));
}

TEST_CASE("a write that fails half way leaves the old file and no other", "[io]") {
  const scratch_directory scratch;
  const fs::path path = scratch.file("kept", "old");
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit four_bytes{4, limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &four_bytes);
  const std::string message = refusal(path, write_something);
  ::setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, handler);
  CHECK_THAT(message, mentions("File too large"));
  CHECK(io::read_file(path) == "old");
  CHECK(scratch.entries() == 1);
}

TEST_CASE("require_writable refuses what write_file would, and creates nothing", "[io]") {
  const scratch_directory scratch;
  io::require_writable(scratch / "new");
  CHECK(scratch.entries() == 0);
  fs::create_symlink("loop", scratch / "loop");
  fs::permissions(scratch.file("locked"), fs::perms::owner_read);
  for (const auto action : {io::require_writable, write_something}) {
    CHECK_THAT(refusal(scratch / "absent/new", action), mentions("No such file"));
    CHECK_THAT(refusal(scratch / "locked/new", action), mentions("Not a directory"));
    CHECK_THAT(refusal(scratch.path(), action), mentions("Is a directory"));
    CHECK_THAT(refusal(scratch / "loop", action), mentions("cannot be written"));
    if (::geteuid() != 0) CHECK_THAT(refusal(scratch / "locked", action), mentions("Permission denied"));
  }
}

TEST_CASE("a file is known under any spelling of its path, whether it is there or not", "[io]") {
  const scratch_directory scratch;
  fs::create_directory(scratch / "sub");
  fs::create_hard_link(scratch.file("here"), scratch / "hard");
  for (const std::string name : {"here", "absent"}) {
    fs::create_symlink(name, scratch / (name + "_link"));
    for (const std::string& spelling : {"./" + name, "sub/../" + name, name + "_link"}) {
      CHECK_THROWS_WITH(io::require_distinct(scratch / spelling, {scratch / "other", scratch / name}),
                        mentions("would replace"));
    }
    CHECK_FALSE(io::is_same_file(scratch / name, scratch / "sub" / name));
  }
  CHECK(io::is_same_file(scratch / "hard", scratch / "here"));
}

TEST_CASE("list_frames gives the images in natural order", "[io]") {
  const scratch_directory scratch;
  for (const char* name : {"notes.txt", "._frame1.png", "Thumbs.db"}) scratch.file(name);
  fs::create_directory(scratch / "more.png");
  CHECK_THAT(refusal(scratch.path(), io::list_frames), mentions("holds no PNG"));
  CHECK_THAT(refusal(scratch / "absent", io::list_frames), mentions("No such file"));

  std::vector<fs::path> expected;
  for (const char* name : {"frame0.bmp", "frame002.pgm", "frame9.png", "Frame10.PNG", "frame10_2.jpg",
                           "frame10_11.Jpeg", "frame99999999999999999999.png", "frame100000000000000000000.png"}) {
    expected.push_back(scratch.file(name));
  }
  CHECK(io::list_frames(scratch.path()) == expected);
}
