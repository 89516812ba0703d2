#pragma once

#include "backends.hpp"
#include "saccade/pipelines/mover_search.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a keyword and a type.
#define SACCADE_MOVERS_PARTS(how, Backend)                                                \
  how template void saccade::preparation<Backend>::finish(saccade::evidence_view<space>); \
  how template std::unique_ptr<saccade::mover_method<Backend>> saccade::make_method(      \
      const Backend&, const saccade::search_plan&, saccade::search_method);               \
  how template std::unique_ptr<saccade::mover_method<Backend>> saccade::make_method(      \
      const Backend&, const saccade::search_plan&, saccade::by_stack);
// NOLINTEND(bugprone-macro-parentheses)

SACCADE_DECLARE_PRECOMPILED(SACCADE_MOVERS_PARTS)
