// A warp, Lucas-Kanade and a registration, beside OpenCV and NPP, with the images already in the backend's memory.
#include "saccade/warp.hpp"
#include "support/pictures.hpp"
#include "warp/peers.hpp"

namespace {

constexpr sc::extent full_hd{1920, 1080};

/// What a shaken camera does: it turns, shifts and tilts a little.
sc::homography shake(sc::extent size, double degrees, sc::vec2 offset) {
  const sc::vec2 centre = sc::rectangle{0, 0, size.width, size.height}.centre();
  const sc::homography tilt{{{1, 0, offset.x}, {0, 1, offset.y}, {0.002 * degrees / size.width, 0, 1}}};
  return tilt * sc::affine_map::rotation(centre, degrees * sc::pi / 180);
}

/// A picture, and the same after a motion.
struct picture_pair {
  sc::homography motion;
  grey_image first;
  grey_image second{sc::cpu_backend{}, first.shape()};

  picture_pair(sc::extent size, const sc::homography& to_second) : motion(to_second), first(textured_picture(size)) {
    sc::warp(sc::cpu_backend{}, first, motion.inverse(), second, sc::cubic_sampler{}, {sc::border_rule::mirror});
  }
};

template <class Backend>
void time_warp(const trial<Backend>& run, const grey_image& source, const sc::homography& mapping) {
  const auto frame = sc::upload(run.backend, source);
  sc::image target{run.backend, frame.shape()};
  run.time([&] { sc::warp(run.backend, frame, mapping, target); }, 2);
  const grey_image result = target.to_host();
  run.check(everywhere(source.extent(), [&](int x, int y) {
    const sc::vec2 point = mapping({1.0 * x, 1.0 * y});
    if (!(sc::min(point.x, point.y) >= 0 && point.x + 1.01 < source.width() && point.y + 1.01 < source.height()))
      return true;

    return std::abs(sc::interpolate(sc::bilinear_sampler{}, point.as<float>(), source.view()) -
                    static_cast<float>(result(x, y))) < 1;
  }));
}

/// Both pyramids are built in each call, though in a video each frame's would serve twice.
template <class Backend>
void time_flow(const trial<Backend>& run, const picture_pair& pair, const std::vector<sc::vec2f>& corners,
               bool goes_back) {
  const auto first = sc::upload(run.backend, pair.first);
  const auto second = sc::upload(run.backend, pair.second);
  sc::pyramid before{run.backend, first.shape()};
  sc::pyramid after{run.backend, first.shape()};
  auto points = sc::make_list<sc::vec2f>(run.backend, static_cast<int>(corners.size()));
  auto followed = sc::make_list<sc::followed_point>(run.backend, points.capacity());
  points.upload(corners);
  run.time([&] {
    before(first);
    after(second);
    sc::lucas_kanade(run.backend, before, after, points, followed, {.round_trip = goes_back ? 0.5 : sc::infinity});
  });
  const auto is_right = [&](const sc::followed_point& point) {
    return norm(point.position.as<double>() - pair.motion(point.start.as<double>())) < 0.3;
  };
  run.check(std::ranges::count_if(followed.to_host(), is_right) > points.capacity() * 9 / 10);
}

template <class Backend>
void time_registration(const trial<Backend>& run, const picture_pair& pair) {
  const auto frame = sc::upload(run.backend, pair.second);
  sc::image steady{run.backend, frame.shape()};
  auto found = sc::make_result<sc::alignment>(run.backend);
  sc::registration align{run.backend, frame.shape()};
  align.set_reference(sc::upload(run.backend, pair.first));
  run.time([&] {
    align(frame, found);
    sc::warp(run.backend, frame, found, steady);
  });
  run.check(norm(found.to_host().to_frame({0, 0}) - pair.motion({0, 0})) < 0.1);
}

std::vector<sc::vec2f> corners_of(const grey_image& picture, int count) {
  auto corners = sc::make_list<sc::peak>(sc::cpu_backend{}, count);
  sc::corner_finder{sc::cpu_backend{}, picture.shape(), {.spacing = 12, .quality = 0}}(picture, corners);
  std::vector<sc::vec2f> points;
  for (const sc::peak& corner : corners.to_host()) points.push_back(corner.position);
  return points;
}

/// Registers body(trial) as warp/NAME/BACKEND/WHO, on the backends that it accepts.
void add_case(const std::string& name, const std::string& who, auto body) {
  for_each_backend([&]<class Backend>(const std::string& where, const Backend& backend) {
    if constexpr (std::invocable<decltype(body), const trial<Backend>&>) {
      add_benchmark("warp/" + name + "/" + where + "/" + who,
                    [=](benchmark::State& state) { body(trial<Backend>{state, backend, 0}); });
    }
  });
}

void add_warps_to_suite() {
  const auto on_pixels = [](const std::string& primitive) { return workload{primitive, "pixels", 100'000}; };
  const auto turn = [](sc::extent size) { return shake(size, 2, {5.3, -4.6}); };
  add_to_suite(on_pixels("warp"),
               [=](const auto& run) { time_warp(run, textured_picture(run.square()), turn(run.square())); });
  add_to_suite(on_pixels("pyramid"), [](const auto& run) {
    const auto frame = sc::upload(run.backend, textured_picture(run.square()));
    sc::pyramid levels{run.backend, frame.shape()};
    run.time([&] { levels(frame); }, 2.33);
    run.check(differences(sc::upload(run.backend, levels.level(0)).to_host(), frame.to_host()) == 0);
  });
  add_to_suite(on_pixels("corner_finder"), [](const auto& run) {
    const auto frame = sc::upload(run.backend, textured_picture(run.square()));
    sc::corner_finder find{run.backend, frame.shape()};
    auto corners = sc::make_list<sc::peak>(run.backend, 2000);
    run.time([&] { find(frame, corners); }, 1);
    run.check(corners.to_host().size() > 50);
  });
  add_to_suite(on_pixels("registration"),
               [=](const auto& run) { time_registration(run, {run.square(), turn(run.square())}); });
#ifdef SACCADE_HAS_OPENCV
  add_to_suite(
      on_pixels("warp"),
      [=](const cpu_trial& run) {
        const grey_image picture = textured_picture(run.square());
        run.time(warp_by_opencv(run.backend, picture, turn(run.square())));
      },
      "OpenCV");
#endif
#ifdef SACCADE_HAS_NPP
  add_to_suite(
      on_pixels("warp"),
      [=](const trial<sc::cuda_backend>& run) {
        run.time(warp_by_npp{run.backend, textured_picture(run.square()), turn(run.square())});
      },
      "NPP");
#endif
}

void add_benchmarks() {
  add_warps_to_suite();
  for (const int degrees : {1, 5, 30}) {
    const std::string name = "homography_4k_" + std::to_string(degrees) + "_degrees";
    const sc::homography mapping = shake({3840, 2160}, degrees, {20, -15});
    static const grey_image large = textured_picture({3840, 2160});
    add_case(name, "saccade", [=](const auto& run) { time_warp(run, large, mapping); });
#ifdef SACCADE_HAS_OPENCV
    add_case(name, "opencv", [=](const cpu_trial& run) { run.time(warp_by_opencv(run.backend, large, mapping)); });
#endif
#ifdef SACCADE_HAS_NPP
    add_case(name, "npp",
             [=](const trial<sc::cuda_backend>& run) { run.time(warp_by_npp{run.backend, large, mapping}); });
#endif
  }

  static const picture_pair pair{full_hd, shake(full_hd, 0.5, {6.3, -4.6})};
  static const std::vector<sc::vec2f> corners = corners_of(pair.first, 2000);
  for (const bool goes_back : {false, true}) {
    const std::string name = goes_back ? "lucas_kanade_and_back" : "lucas_kanade";
    add_case(name, "saccade", [=](const auto& run) { time_flow(run, pair, corners, goes_back); });
#ifdef SACCADE_HAS_OPENCV
    add_case(name, "opencv", [=](const cpu_trial& run) {
      run.time(flow_by_opencv(run.backend, pair.first, pair.second, corners, goes_back));
    });
#endif
  }

  static const picture_pair far{full_hd, shake(full_hd, 2, {25.3, -14.6})};
  add_case("register_and_warp", "saccade", [](const auto& run) { time_registration(run, far); });
#ifdef SACCADE_HAS_OPENCV
  add_case("register_and_warp", "opencv", [](const cpu_trial& run) {
    run.time(registration_by_opencv(run.backend, far.first, far.second, corners_of(far.first, 256)));
  });
#endif
}

}  // namespace

int main(int argc, char** argv) { return run_benchmarks(argc, argv, add_benchmarks); }
