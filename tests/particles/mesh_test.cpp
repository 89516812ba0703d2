#include <span>

#include <numeric>

#include "saccade/particles.hpp"
#include "support/backend.hpp"
#include "support/images.hpp"

namespace {

template <class Position>
struct charged {
  Position position;
  float charge;
};

struct charge_of {
  SACCADE_HOST_DEVICE float operator()(const auto& each) const { return each.charge; }
};

/// The B-spline that covers so many nodes, at a node's distance from the particle.
double b_spline(int support, double offset) {
  const double distance = std::abs(offset);
  if (support == 1) return offset > -0.5 && offset <= 0.5 ? 1 : 0;
  if (support == 2) return std::max(1 - distance, 0.0);
  return distance < 0.5 ? 0.75 - distance * distance : sc::square(std::max(1.5 - distance, 0.0)) / 2;
}

/// Calls visit(node, share) for the nodes near a point.
template <class Mesh>
void for_each_share(const Mesh& mesh, typename Mesh::position point, auto visit) {
  for (int k = 0; k < std::pow(5, Mesh::dimensions); ++k) {
    double share = 1;
    sc::vector3<int> node{};
    for (int axis = 0, digits = k; axis < Mesh::dimensions; ++axis, digits /= 5) {
      const double coordinate = Mesh::coordinate(point, axis);
      const double place = std::round(coordinate) + digits % 5 - 2;
      const double wrapped = place - mesh.length(axis) * std::floor(place / mesh.length(axis));
      const bool exists = std::isfinite(place) && (mesh.boundary == sc::boundary::periodic || wrapped == place);
      share *= exists ? b_spline(Mesh::shape_type::support, place - coordinate) : 0;
      node[axis] = exists ? static_cast<int>(wrapped) : 0;
    }
    if (share > 0) visit(node, share);
  }
}

/// Some lie outside the grid, a few are missing, and a few have large charges.
template <class Mesh>
auto scattered(const Mesh& mesh, int count, sc::random_sequence& random) {
  std::vector<charged<typename Mesh::position>> particles(static_cast<std::size_t>(count));
  for (auto& each : particles) {
    for (int axis = 0; axis < Mesh::dimensions; ++axis) {
      const double place = random.below(20) == 0 ? random.uniform(-2, 3) : random.uniform();
      const double coordinate = std::round(256 * place * mesh.length(axis)) / 256 - 0.5;
      Mesh::coordinate(each.position, axis) = static_cast<float>(random.below(500) == 0 ? sc::missing : coordinate);
    }
    each.charge = static_cast<float>(std::round(random.uniform(-512, 1024)) / (random.below(100) == 0 ? 16 : 1024));
  }
  return particles;
}

template <class Mesh>
void check_mesh(const Mesh& mesh) {
  constexpr int count = 9000;
  const test_backend backend;
  CAPTURE(Mesh::dimensions, Mesh::shape_type::support, mesh.nodes.x, mesh.boundary);
  sc::random_sequence random{7, 0, 0};
  const auto given = scattered(mesh, count, random);
  using particle = typename decltype(given)::value_type;
  auto particles = sc::make_particles<particle>(backend, count);
  auto sorted = sc::make_particles<particle>(backend, count);
  particles.upload(given);
  auto field = sc::make_grid<float>(sc::cpu_backend{}, mesh);
  std::generate_n(field.data(), mesh.nodes.cells(), [&] { return static_cast<float>(random.uniform(-1, 1)); });
  const auto stored_field = sc::upload(backend, field);

  auto values = sc::make_buffer<float>(backend, count);
  auto density = sc::make_grid<float>(backend, mesh);
  auto density_of_sorted = sc::make_grid<float>(backend, mesh);
  sc::depositor deposit{backend, mesh};
  sc::cell_sorter sort{backend, mesh, count};
  run(backend, [&] {
    sc::gather(backend, mesh, stored_field, particles, values);
    deposit(particles, charge_of{}, density);
    sort(particles, sorted);
    deposit(sorted, charge_of{}, density_of_sorted);
  });

  const std::vector<float> gathered = values.to_host();
  auto expected = sc::make_grid<double>(sc::cpu_backend{}, mesh);
  int wrong_values = 0;
  double on_particles = 0;
  double total = 0;
  for (std::size_t k = 0; k < given.size(); ++k) {
    double value = 0;
    for_each_share(mesh, given[k].position, [&](sc::vector3<int> node, double share) {
      value += share * field(node.x, node.y, node.z);
      expected(node.x, node.y, node.z) += share * given[k].charge;
    });
    wrong_values += std::abs(value - gathered[k]) < 1e-6 ? 0 : 1;
    on_particles += given[k].charge * gathered[k];
    total += Mesh::is_usable(given[k].position) ? given[k].charge : 0;
  }
  const auto deposited = density.to_host();
  const std::span nodes{deposited.data(), deposited.data() + mesh.nodes.cells()};
  CHECK(wrong_values == 0);
  CHECK(differences(deposited, expected, 1e-3) == 0);
  CHECK(differences(deposited, density_of_sorted.to_host()) == 0);
  CHECK(std::inner_product(nodes.begin(), nodes.end(), field.data(), 0.0) == Approx(on_particles).margin(2e-3));
  if (mesh.boundary == sc::boundary::periodic) {
    CHECK(std::accumulate(nodes.begin(), nodes.end(), 0.0) == Approx(total).epsilon(1e-7));
  }
}

template <class Shape>
void check_shape(sc::boundary edges, bool is_tiny) {
  check_mesh(sc::mesh<1, Shape>{{is_tiny ? 2 : 5000}, edges});
  check_mesh(sc::mesh<2, Shape>{{is_tiny ? 3 : 70, is_tiny ? 1 : 45}, edges});
  check_mesh(sc::mesh<3, Shape>{{is_tiny ? 2 : 21, 5, is_tiny ? 1 : 18}, edges});
}

struct drift_along_field {
  sc::mesh<2> mesh;
  sc::image_view<const sc::vec2f, test_space> field;

  SACCADE_HOST_DEVICE charged<sc::vec2f> operator()(charged<sc::vec2f> each, int index) const {
    return {mesh.wrapped(each.position + mesh.gather(field, each.position)), static_cast<float>(index % 3)};
  }
};

}  // namespace

TEST_CASE("Gather and deposit are B-splines and each other's adjoints, and deposit keeps the total in any order",
          "[particles]") {
  const sc::boundary edges = GENERATE(sc::boundary::periodic, sc::boundary::open);
  const bool is_tiny = GENERATE(false, true);
  check_shape<sc::nearest_shape>(edges, is_tiny);
  check_shape<sc::linear_shape>(edges, is_tiny);
  check_shape<sc::quadratic_shape>(edges, is_tiny);
}

TEST_CASE("A deposit that moves the particles is a transform and then a deposit", "[particles]") {
  const test_backend backend;
  const sc::mesh<2> mesh{{64, 32}};
  sc::random_sequence random{8, 0, 0};
  const auto given = scattered(mesh, 5000, random);
  const auto field = sc::upload(backend, draw<sc::vec2f>({64, 32}, [](int, int) { return sc::vec2f{2.5F, -40}; }));
  auto apart = sc::make_particles<charged<sc::vec2f>>(backend, 5000);
  auto together = sc::make_particles<charged<sc::vec2f>>(backend, 5000);
  apart.upload(given);
  together.upload(given);
  auto first = sc::make_grid<float>(backend, mesh);
  auto second = sc::make_grid<float>(backend, mesh);
  sc::depositor deposit{backend, mesh, {.scale = 2}};
  run(backend, [&] {
    sc::transform(backend, apart, drift_along_field{mesh, field});
    deposit(apart, charge_of{}, first);
    deposit(together, drift_along_field{mesh, field}, charge_of{}, second);
  });
  CHECK(differences(first.to_host(), second.to_host()) == 0);
  const auto moved = together.to_host();
  int wrong = 0;
  for (std::size_t k = 0; k < given.size(); ++k) {
    const auto [x, y] = moved[k].position;
    const bool arrived =
        std::fmod(x - given[k].position.x - 2.5F, 64) == 0 && std::fmod(y - given[k].position.y + 40, 32) == 0;
    wrong += is_finite(given[k].position) && !(arrived && x >= 0 && x <= 64 && y >= 0 && y <= 32) ? 1 : 0;
  }
  CHECK(wrong == 0);
}

TEST_CASE("Sorting by cell is a stable sort", "[particles]") {
  const test_backend backend;
  const sc::mesh<2> mesh{{70, 45}, GENERATE(sc::boundary::periodic, sc::boundary::open)};
  const int side = GENERATE(1, 8, 100);
  const int count = GENERATE(0, 1, 30000);
  sc::random_sequence random{9, 0, 0};
  const auto given = scattered(mesh, count, random);
  auto particles = sc::make_particles<charged<sc::vec2f>>(backend, count);
  auto sorted = sc::make_particles<charged<sc::vec2f>>(backend, count);
  particles.upload(given);
  sc::cell_sorter sort{backend, mesh, 40000, {side}};
  run(backend, [&] { sort(particles, sorted); });

  const auto cells = static_cast<int>(sort.cells().cells());
  std::vector<std::pair<int, int>> expected;
  for (const auto& each : given) {
    expected.emplace_back(cells, expected.size());
    for_each_share(
        sc::mesh<2, sc::nearest_shape>{mesh.nodes, mesh.boundary}, each.position,
        [&](sc::vector3<int> node, double) { expected.back().first = node.y / side * sort.cells().x + node.x / side; });
  }
  std::ranges::sort(expected);
  const auto charge = [&](std::pair<int, int> entry) { return given[static_cast<std::size_t>(entry.second)].charge; };
  CHECK(std::ranges::equal(sort.order().to_host(0, count), expected, {}, {}, &std::pair<int, int>::second));
  CHECK(std::ranges::equal(sorted.to_host(), expected, {}, charge_of{}, charge));
  std::vector<int> starts;
  for (int cell = 0; cell <= cells; ++cell) {
    starts.push_back(static_cast<int>(std::ranges::lower_bound(expected, std::pair{cell, 0}) - expected.begin()));
  }
  CHECK(sort.starts().to_host() == starts);
}

TEST_CASE("Grids and sets that do not match are refused", "[particles]") {
  const test_backend backend;
  const sc::mesh<2> mesh{{8, 8}};
  auto particles = sc::make_particles<charged<sc::vec2f>>(backend, 10);
  auto narrow = sc::make_image<float>(backend, {7, 8});
  CHECK_THROWS_WITH(sc::make_grid<float>(backend, sc::mesh<2>{{8, 8, 2}}), mentions("along z is 2"));
  CHECK_THROWS_WITH(sc::make_particles<float>(backend, -1), mentions("particles is -1"));
  CHECK_THROWS_WITH(sc::depositor(backend, mesh, {.scale = 0}), mentions("scale is 0"));
  CHECK_THROWS_WITH(sc::depositor(backend, mesh)(particles, charge_of{}, narrow), mentions("7x8"));
  CHECK_THROWS_WITH(sc::cell_sorter(backend, mesh, 10)(particles, particles), mentions("source's memory"));
  CHECK_THROWS_WITH(sc::cell_sorter(backend, mesh, 9)(particles, particles), mentions("particles is 10"));
}
