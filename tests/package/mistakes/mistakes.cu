// Compiles as it stands. Each macro brings in mistakes, every one of which must be a compile error.
#include <saccade/circles/ransac.hpp>
#include <saccade/edges.hpp>
#include <saccade/particles/transform.hpp>
#include <saccade/tbd/markov_tbd.hpp>

namespace sc = saccade;

#ifdef HOST_FUNCTORS
#define MARK
#else
#define MARK SACCADE_HOST_DEVICE
#endif

struct my_stage {
  static constexpr int radius = 1;
  MARK float operator()(auto window) const { return window(1, 0); }
};

struct my_callable {
  MARK float operator()(float value) const { return 2 * value; }
};

struct my_model {
  using datum = float;
  using hypothesis = float;
  static constexpr int sample_size = 1;
  SACCADE_HOST_DEVICE static bool propose(const sc::array<float, 1>& sample, float& guess) {
    guess = sample[0];
    return true;
  }
  MARK static bool is_inlier(float guess, float value) { return guess == value; }
};

struct lone_stage {
  static constexpr int radius = 0;
  MARK float operator()(auto window) const { return window(0, 0); }
};

__global__ void my_kernel(sc::image_view<float, sc::device_space> image) {
  image(0, 0) = sc::evaluate(lone_stage{}, image, 1, 1);
}

struct my_mask {
  MARK static std::uint64_t word(int column, int y, int image) { return column + y + image == 0 ? 1 : 0; }
};

void trace(const sc::cuda_backend& gpu, sc::image_view<std::uint8_t, sc::device_space> image) {
  sc::edge_tracer{gpu, image.shape()}(sc::double_threshold{1, 2}, image, image, my_mask{});
}

struct my_fusion : sc::sum_fusion {
  MARK static float single(float snr, int index) { return index > 0 ? snr : 0; }
};

struct my_motion {
  MARK void operator()(sc::motion_query query, auto emit) const { emit(sc::transition{query.to, {}}); }
};

void filter(const sc::cuda_backend& gpu, sc::image_view<float, sc::device_space> image) {
  sc::markov_tbd{gpu, image.extent(), {{0, 0}}, my_motion{}}.update(image, 0, my_fusion{}, image);
}

struct my_push {
  MARK float operator()(float position, int index) const { return index > 0 ? position : 0; }
};

void push(const sc::cuda_backend& gpu) { sc::transform(gpu, sc::make_particles<float>(gpu, 8), my_push{}); }

void use(const sc::cuda_backend& gpu) {
#ifdef HOST_MEMORY
  const auto source = sc::make_image<float>(sc::cpu_backend{}, {8, 8});
#else
  const auto source = sc::make_image<float>(gpu, {8, 8});
#endif
  auto target = sc::make_image<float>(gpu, {8, 8});
  sc::apply(gpu, sc::fuse(sc::gaussian<1>{1.0}, my_stage{}, sc::pointwise(my_callable{})), source, target);

  auto result = sc::make_result<sc::ransac_result<float>>(gpu);
  sc::ransac{gpu, my_model{}}(sc::make_list<float>(gpu, 8), result);
}
