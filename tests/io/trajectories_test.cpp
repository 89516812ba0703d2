#include "saccade/io/trajectories.hpp"

#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "support/data.hpp"
#include "support/scratch.hpp"

namespace sc = saccade;
namespace io = saccade::io;

namespace {

const sc::trajectory short_flight{{0, {1.5, -2, 3}}, {0.25, sc::missing_position()}};

/// The flights of a table as "t x y z," for each sample, with a bar after each flight.
std::string flights_in(const std::string& table, const io::table_options& options = {}) {
  const scratch_directory scratch;
  std::string text;
  for (const sc::trajectory& flight : io::read_trajectories(scratch.file("flights.csv", table), options)) {
    for (const auto& [t, p, error] : flight) {
      for (const double value : {t, p.x, p.y}) text += io::format_number(value) + ' ';
      text += io::format_number(p.z) + ',';
    }
    text += '|';
  }
  return text;
}

std::string added_to(const std::string& table) {
  const scratch_directory scratch;
  const auto path = scratch.file("flights.csv", table);
  io::append_trajectory(path, short_flight);
  const std::string result = io::read_file(path);
  REQUIRE(result.starts_with(table));
  return result.substr(table.size());
}

}  // namespace

TEST_CASE("flights come in the order of their first rows", "[io]") {
  CHECK(flights_in("flight,t,x,y,z\nb,0,1,2,3\na,0,4,5,6\nb,1,7,8,9\n") == "0 1 2 3,1 7 8 9,|0 4 5 6,|");
  CHECK(flights_in("t,x,y,z\n0,1,2,3\n0,1,2,3\n") == "0 1 2 3,0 1 2 3,|");
  CHECK(flights_in("t,x,y,z\n0,,,\n1,NaN,NA,#N/A\n,1,2,3\n") == "0   ,1   , 1 2 3,|");
  CHECK(flights_in("flight,t,x,y,z\n").empty());
  CHECK(flights_in("t,x,y,z").empty());
}

TEST_CASE("a table reads the same however it was saved", "[io]") {
  const std::string table = GENERATE(
      "flight,t,x,y,z\n1,0.5,1.25,-2,3", "flight;t;x;y;z\r\n1;0,5;1,25;-2;3\r\n", "t\tx\ty\tz\r0,5\t1,25\t-2\t3\r",
      "\xEF\xBB\xBFt,x,y,z\n+.5,+125e-2,\xE2\x88\x92"
      "2,3.\n",
      "\"t\",\"x\",\"y\",\"z\"\n\"0,5\", \"1,25\",\"-2\",\"3\"\n",
      " Z , Y [m], X (m), T (s), FLIGHT\n 3 , -2, 1.25, 0.5, first\n", "# t,x,y,z\n# a, b\n0.5,1.25,-2,3\n",
      ",note,t,x,y,z,\n0,\"a, \"\"b\"\"\nc\",0.5,1.25,-2,3,\n",
      "sep=;\nThrows, 5\" ball;;;\n\nt;x;y;z\n;;;\n0.5;1.25;-2;3\n  \n\n");
  CAPTURE(table);
  CHECK(flights_in(table) == "0.5 1.25 -2 3,|");
}

TEST_CASE("a table's own names and units are taken, as motion capture and ROS write them", "[io]") {
  const std::string table = GENERATE(
      "time,px,py,ball_x,ball_y,ball_z,vx,vy,vz\n0.5,9,9,1.25,-2,3,9,9,9\n",
      "t,gyro_x,gyro_y,gyro_z,X_pos,Y_pos,Z_pos\n0.5,9,9,9,1.25,-2,3\n",
      "t,x,y,z,x_px,y_px,z_min,t_s\n0.5,1.25,-2,3,9,9,9,9\n", "time,x,y,z\n0.5,1.25,-2,3\n",
      "Timestamp,PosX,PosY,PosZ\n0.5,1.25,-2,3\n", "t [ms],x (mm),y (mm),z (mm)\n500,1250,-2000,3000\n",
      "time_us;x_cm;y_cm;z_cm\n500000;125;-200;300\n", "t,x,y,z\nms,mm,mm,mm\n500,1250,-2000,3000\n",
      "t,x,y,z\n\n[s],[cm],[cm],[cm]\n0.5,125,-200,300\n",
      "Format Version,1.23,Length Units,Millimeters\n\n,Name,ball,ball,ball\nFrame,Time "
      "(Seconds),X,Y,Z\n0,0.5,1250,-2000,3000\n",
      "NO_OF_FRAMES\t1\nMARKER_NAMES\tball\nFrame\tTime\tball X\tball Y\tball Z\t\n1\t0.5\t1250\t-2000\t3000\n",
      "%time,field.header.stamp,field.pose.position.x,field.pose.position.y,field.pose.position.z,"
      "field.pose.orientation.x\n7,500000000,1.25,-2,3,0\n",
      "%time,field.x,field.y,field.z\n500000000,1.25,-2,3\n");
  CAPTURE(table);
  CHECK(flights_in(table) == "0.5 1.25 -2 3,|");
}

TEST_CASE("columns can be named or numbered, and a unit given", "[io]") {
  const std::string expected = "0.5 1.25 -2 3,|";
  const std::string motive =
      "Length Units,Centimeters\n,ID,1,1,1,2,2,2\nFrame,Time,X,Y,Z,X,Y,Z\n0,0.5,,,,125,-200,300\n";
  CHECK(flights_in(motive, {{"2", "6", "7", "8"}}) == expected);
  CHECK(flights_in(motive, {{"time", "6", "7", "8"}}) == expected);
  CHECK(flights_in(motive, {{"2", "3", "4", "5"}}) == "0.5   ,|");
  CHECK(flights_in("when,east,north,up\n0.5,1.25,-2,3\n", {{"When", "east", "north", "up"}}) == expected);
  CHECK(flights_in("3000;1250;-2000;0,5\n", {{"4", "2", "3", "1"}, 0.001}) == expected);
  CHECK(flights_in("a,b,c,d\nms,mm,mm,mm\n500,1250,-2000,3000\n", {{"1", "2", "3", "4"}}) == expected);
  CHECK_THROWS_WITH(flights_in(motive, {{"2", "6", "7", "9"}}), mentions("no row with numbers"));
  CHECK_THROWS_WITH(flights_in(motive, {{"2", "6", "6", "8"}}), mentions("cannot be both"));
  CHECK_THROWS_WITH(flights_in("a,b,c\n1,,,\n", {{"1", "2", "3", "4"}}), mentions("no column number 4"));
}

TEST_CASE("a damaged or ambiguous table is refused with its line and the cause", "[io]") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"", "is empty"},
      {{'t', 0, ',', 0}, "UTF-8"},
      {"title\nt,x,y\n0,1,2\n", "line 2: the header has no column z"},
      {"t,x (mm),y,z\n0,1,2,3\n", "must all name their unit"},
      {"t,x (px),y (px),z (px)\n0,1,2,3\n", "\"px\", which is no unit"},
      {"t,x (m),y,z\ns,mm,mm,mm\n0,1,2,3\n", "x is in \"mm\", but must be in m"},
      {"t,m1 x,m1 y,m1 z,m2 x,m2 y,m2 z\n0,1,2,3,4,5,6\n", "x twice, as number 2 and 5"},
      {"t,x,y,ax1,ball_x,ball_y,ball_z\n", "may not be one position"},
      {"t,x,y,z,X\n", "column x twice"},
      {"t,x,y,z\n0,1,2,3\n1,1,2", "line 3: the row is truncated"},
      {"t,x,y,z\n0,1,2,3\n1,1,2,", "line 3: the last row looks truncated"},
      {"t,x,y,z\n0,1,2,3.125\n1,1,2,3.250\n2,1,2,3.375\n3,1,2,3.6", "line 5: the last row looks truncated"},
      {"t,x,y,z\n0,5,1,2,3\n", "line 2: the row is too long"},
      {"t,x,y,z\n0,1,2,\"3\n", "line 2: a quote is never closed"},
      {"t,x,y,z,note\n0,1,2,3,\"a\nb\"\n1,1 m,2,3,\n", "line 4: x is \"1 m\""},
      {"t,x,y,z\n0,inf,2,3\n", "not a finite number"},
      {"t,x,y,z\n0,+-1,2,3\n", "not a finite number"},
      {"t;x;y;z\n0,5;1.234;2;3\n", "line 2: x is \"1.234\", but earlier numbers have the decimal mark ','"},
      {"t\tx\ty\tz\n0\t1,234\t2\t3\n", "line 2: x is \"1,234\", where the comma may mark decimals or thousands"},
      {"flight,t,x,y,z\n,0,1,2,3\n", "line 2: the row names no flight"},
      {"throw,t,x,y,z\na,1,1,2,3\nb,0,1,2,3\n", "line 3: t goes back from 1 to 0"},
  }));
  const scratch_directory scratch;
  CHECK_THAT(refusal(scratch.file("flights.csv", text), [](const auto& path) { io::read_trajectories(path); }),
             mentions(cause));
}

TEST_CASE("append_trajectory creates a file that reads back exactly", "[io]") {
  const scratch_directory scratch;
  const sc::observation sample{1.6e9 + 1.0 / 3, {0.1 + 0.2, -1e-300, 1e22}};
  io::append_trajectory(scratch / "new.csv", {sample});
  const auto flights = io::read_trajectories(scratch / "new.csv");
  CHECK(flights.at(0).at(0).time == sample.time);
  CHECK(flights.at(0).at(0).position == sample.position);
}

TEST_CASE("append_trajectory keeps the dialect and picks an unused label", "[io]") {
  CHECK(added_to("") == "flight,t,x,y,z\n0,0,1.5,-2,3\n0,0.25,,,\n");
  CHECK(added_to("Z;note;Y;X;T;Flight\r\n3,5;a;2;1;0;1") == "\r\n3;;-2;1,5;0;2\r\n;;;;0,25;2\r\n");
  CHECK(added_to("flight,t (ms),x (mm),y (mm),z (mm)\n") == "0,0,1500,-2000,3000\n0,250,,,\n");
  CHECK(added_to("flight;t;x;y;z\nfirst;0.5;1;2;3\n") == "1;0;1.5;-2;3\n1;0.25;;;\n");
  CHECK(added_to("flight,t,x,y,z\n0,\"0,5\",1,2,3\n") == "1,0,\"1,5\",-2,3\n1,\"0,25\",,,\n");
}

TEST_CASE("append_trajectory leaves alone a file that it cannot add to", "[io]") {
  const scratch_directory scratch;
  const auto check_refused = [&](const std::string& text, const sc::trajectory& flight, const std::string& cause) {
    const auto path = scratch.file("flights.csv", text);
    CHECK_THROWS_WITH(io::append_trajectory(path, flight), mentions(cause));
    CHECK(io::read_file(path) == text);
    CHECK(scratch.entries() == 1);
  };
  check_refused("flight,t,x,y,z\n0,0,1", short_flight, "truncated");
  check_refused("t,x,y,z\n0,1,2,3\n", short_flight, "no flight column");
  check_refused("flight,t,x,y,z\n", {short_flight[1], short_flight[0]}, "t goes back");
}

TEST_CASE("processes that append at once lose nothing, and killed ones damage nothing", "[io]") {
  const scratch_directory scratch;
  const auto path = scratch / "flights.csv";
  const sc::trajectory flight(200, short_flight[0]);
  const auto start_appending = [&](int count) {
    const pid_t child = ::fork();
    if (child == 0) {
      try {
        for (int i = 0; i < count; ++i) io::append_trajectory(path, flight);
      } catch (const std::exception&) {
        ::_exit(1);
      }
      ::_exit(0);
    }
    REQUIRE(child > 0);
    return child;
  };
  for (const pid_t child : {start_appending(5), start_appending(5), start_appending(5)}) ::waitpid(child, nullptr, 0);
  CHECK(io::read_trajectories(path).size() == 15);

  for (int milliseconds = 0; milliseconds < 20; ++milliseconds) {
    const std::string before = io::read_file(path);
    const pid_t child = start_appending(1000);
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);
    CHECK(io::read_file(path).starts_with(before));
    CHECK(io::read_trajectories(path).back().size() == flight.size());
  }
}

TEST_CASE("the recorded flights load with every row", "[data]") {
  const auto [name, rows] = GENERATE(table<std::string, std::size_t>({{"mpi_launcher", 13717},
                                                                      {"nae_bamboo", 19828},
                                                                      {"nae_banana", 50134},
                                                                      {"nae_green", 16344},
                                                                      {"spindoe", 9870}}));
  std::size_t count = 0;
  for (const auto& flight : io::read_trajectories(data_directory() / "flights" / (name + ".csv")))
    count += flight.size();
  CHECK(count == rows);
}
