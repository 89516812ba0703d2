// Searches one stack of frames across MPI ranks. Each takes a shard of the velocities, on its own GPU or CPU.
#include <mpi.h>

#include "saccade/pipelines/sequence_search.hpp"
#include "support/generated_sky.hpp"
#include "support/sky_files.hpp"

namespace sc = saccade;

namespace {

sc::shard place_in(MPI_Comm ranks) {
  sc::shard place;
  MPI_Comm_rank(ranks, &place.index);
  MPI_Comm_size(ranks, &place.count);
  return place;
}

/// The ranks of one machine take its GPUs in turn.
void choose_device() {
#ifdef __CUDACC__
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int devices = 0;
  if (cudaGetDeviceCount(&devices) == cudaSuccess) cudaSetDevice(place_in(machine).index % devices);
  MPI_Comm_free(&machine);
#endif
}

/// Gives every rank each cell's best velocity among all ranks. MPI's maximum with its location is `maximum_fusion`.
void merge_ranks(const auto& backend, const auto& best) {
  auto cells = sc::make_pinned_image<sc::best_velocity>(backend, best.extent());
  sc::copy(backend, best, cells);
  backend.synchronize();
  const auto count = static_cast<int>(best.extent().area());
  MPI_Allreduce(MPI_IN_PLACE, cells.data(), count, MPI_FLOAT_INT, MPI_MAXLOC, MPI_COMM_WORLD);
  sc::copy(backend, cells, best);
  backend.synchronize();
}

class mpi_movers_program {
 public:
  static constexpr const char* description =
      "find_movers' shift-and-stack across the ranks that mpirun starts. Each reads all frames, and the first prints "
      "the same list. Without frames it searches a generated star field.";

  void add_flags(CLI::App& flags) { files_.add_flags(flags, options_); }

  void run(const auto& backend) {
    examples::raw_frames sky = files_.empty() ? examples::raw_frames::holding(examples::generated_sky{}.render())
                                              : files_.read("stack", /*holds=*/true);
    if (files_.empty()) options_.search.max_speed = examples::generated_sky::max_speed;
    options_.search.shard = place_in(MPI_COMM_WORLD);

    const sc::sequence_search search{backend, sky, options_};
    const sc::sequence_findings result = search({}, [&](auto best) { merge_ranks(backend, best); });
    if (options_.search.shard.index > 0) return;
    sky.chart.settle_on(search.survey().exposures);
    examples::describe_survey(search.survey(), sky, options_);
    examples::print_movers(result.found, sky.chart);
  }

 private:
  examples::sky_files files_;
  sc::sequence_search_options options_;
};

}  // namespace

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  choose_device();
  const int status = examples::run_program<mpi_movers_program>("mpi_movers", argc, argv);
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, status);  // The other ranks would wait for this one.
  MPI_Finalize();
  return status;
}
