#include "saccade/regions.hpp"
#include "saccade/stencil.hpp"
#include "support/backend.hpp"
#include "support/images.hpp"

namespace {

struct brightest_pixel {
  using value_type = int;
  sc::image_view<const std::uint8_t, test_space> pixels;

  SACCADE_HOST_DEVICE static int none() { return -1; }
  SACCADE_HOST_DEVICE int single(sc::pixel_index pixel, int image, const sc::region& /*whole*/) const {
    return pixels(pixel.x, pixel.y, image);
  }
  SACCADE_HOST_DEVICE static int merge(int a, int b) { return sc::max(a, b); }
};

}  // namespace

TEST_CASE("Labels, moments and a reduction of one's own equal those of a plain loop", "[regions]") {
  const test_backend backend;
  const auto seed = GENERATE(range<std::uint64_t>(0, 8, 2));
  const sc::extent size{static_cast<int>(61 + 50 * seed), 150};
  const std::array pictures{random_image(size, seed), random_image(size, seed + 1)};
  auto frames = sc::make_image<std::uint8_t>(backend, size, 2);
  for (const int k : {0, 1}) sc::copy(backend, pictures[static_cast<std::size_t>(k)], frames.view().images(k));
  auto mask = sc::make_mask(backend, size, 2);
  auto labels = sc::make_image<int>(backend, size, 2);
  auto regions = sc::make_list<sc::region>(backend, 300, 2);
  auto moments = sc::make_list<sc::region_moments>(backend, 300, 2);
  auto peaks = sc::make_list<int>(backend, 300, 2);
  sc::connected_components label{backend, mask.shape(), {.min_area = 3}};
  sc::region_reducer reduce{backend, labels.shape(), 300};
  sc::fill(backend, labels, -5);
  run(backend, [&] {
    sc::apply(backend, sc::threshold{seed == 6 ? 20.0 : 150}, frames, mask);
    label(mask, regions, labels);
    reduce(labels, regions, sc::weighted_moments{frames, 10}, moments);
    reduce(labels, regions, brightest_pixel{frames}, peaks);
  });

  const auto numbers = labels.to_host();
  for (const int image : {0, 1}) {
    const auto listed = regions.to_host(image);
    struct plain_sums {
      int area = 0, peak = -1;
      sc::vec2 places{};
      sc::vectorn<double, 5> weighted{};
    };
    std::vector<plain_sums> sums(listed.size() + 1);
    for (int k = 0; k < size.area(); ++k) {
      const auto [x, y] = sc::pixel_index{k % size.width, k / size.width};
      const int value = pictures[static_cast<std::size_t>(image)](x, y);
      plain_sums& own = sums.at(static_cast<std::size_t>(numbers(x, y, image)));
      own = {own.area + 1, std::max(own.peak, value), own.places + sc::vec2{1.0 * x, 1.0 * y},
             own.weighted + (value - 10.0) * sc::vectorn<double, 5>{{{1, 1.0 * x, 1.0 * y, 1.0 * x * x, 1.0 * x * y}}}};
    }
    const auto found = moments.to_host(image);
    const auto brightest = peaks.to_host(image);
    REQUIRE((!listed.empty() && found.size() == listed.size() && found.found == listed.found));
    for (std::size_t k = 0; k < listed.size(); ++k) {
      const plain_sums& own = sums[k + 1];
      const auto mean = own.weighted / own.weighted[0];
      CHECK((own.area == listed[k].area && own.places / own.area == listed[k].centroid() && own.peak == brightest[k]));
      CHECK(found[k].mass == Approx(own.weighted[0]).epsilon(1e-6));
      CHECK(norm(found[k].centroid.as<double>() - sc::vec2{mean[1], mean[2]}) < 1e-4);
      CHECK(norm(sc::vec2{found[k].xx, found[k].xy} -
                 sc::vec2{mean[3] - mean[1] * mean[1], mean[4] - mean[1] * mean[2]}) <
            1e-5 * (1 + found[k].xx + found[k].yy));
    }
  }
}
