// What the tasks of a registration hand to each other.
#pragma once

#include "saccade/warp/detail/registration/proposals.hpp"
#include "saccade/warp/detail/registration/verdict.hpp"

namespace saccade::detail::registering {

/// All that the search for one frame's motion keeps in the backend's memory.
struct search_state {
  feature_set features;
  pairing pairs;
  array<std::uint64_t, proposal::groups> best_proposals;
  camera_motion guess;
  match_sets sets;
  array<judged_motion, 3> rough;
  array<judged_motion, 2> refined;

  SACCADE_HOST_DEVICE const judged_motion& best_rough() const {
    const judged_motion& better = rough[1].beats(rough[0]) ? rough[1] : rough[0];
    return rough[2].beats(better) ? rough[2] : better;
  }
};

}  // namespace saccade::detail::registering
