// Warps, resizing, Lucas-Kanade and registration, beside OpenCV and NPP, with the images in the backend's memory.
#include "warp/following.hpp"
#include "warp/resizing.hpp"

namespace {

void add_benchmarks() {
  const shake turn{2, {5.3, -4.6}};
  add_warp(on_pixels("warp"), turn);
  add_resize(on_pixels("resize by 1.5"), 1.5);
  add_resize(on_pixels("resize by 0.4"), 0.4);
  add_bayer(on_pixels("bayer_to_colour"));
  add_pyramid(on_pixels("pyramid"));
  add_corner_finder(on_pixels("corner_finder"));
  add_lucas_kanade(on_pixels("lucas_kanade"), false);
  add_registration(on_pixels("registration"), turn);

  for (const double degrees : {1, 5, 30})
    add_warp({"warp/homography_4k_" + sc::describe(degrees) + "_degrees", ultra_hd}, {degrees, {20, -15}});
  for (const double scale : {0.25, 0.5, 0.75, 2.0})
    add_resize({"warp/resize_1080p_by_" + sc::describe(scale), full_hd}, scale);
  add_lucas_kanade({"warp/lucas_kanade", full_hd}, false);
  add_lucas_kanade({"warp/lucas_kanade_and_back", full_hd}, true);
  add_registration({"warp/register_and_warp", full_hd}, {2, {25.3, -14.6}});
}

}  // namespace

int main(int argc, char** argv) { return run_benchmarks(argc, argv, add_benchmarks); }
