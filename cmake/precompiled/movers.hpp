#pragma once

#include "backends.hpp"
#include "saccade/pipelines/mover_stream.hpp"
#include "saccade/pipelines/sequence_search.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a keyword and a type.
#define SACCADE_MOVERS_PARTS(how, Backend)                                                                       \
  how template void saccade::preparation<Backend>::finish(saccade::evidence_view<space>);                        \
  how template void saccade::stream_preparation<Backend>::finish(saccade::evidence_view<space>,                  \
                                                                 saccade::span<const saccade::exposure, space>); \
  how template class saccade::frame_aligner<Backend>;                                                            \
  how template class saccade::track_refiner<Backend>;                                                            \
  how template class saccade::sequence_search<Backend>;                                                          \
  how template std::unique_ptr<saccade::mover_method<Backend>> saccade::make_method(                             \
      const Backend&, const saccade::search_plan&, saccade::search_method);                                      \
  how template std::unique_ptr<saccade::mover_method<Backend>> saccade::make_method(                             \
      const Backend&, const saccade::search_plan&, saccade::by_stack);
// NOLINTEND(bugprone-macro-parentheses)

SACCADE_DECLARE_PRECOMPILED(SACCADE_MOVERS_PARTS)
