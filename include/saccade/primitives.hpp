// What algorithms on lists are made of: compaction, sorting, ranking, quantiles, statistics, peaks and neighbours.
#pragma once

#include "saccade/core.hpp"
#include "saccade/primitives/best_k.hpp"
#include "saccade/primitives/bin_sorter.hpp"
#include "saccade/primitives/compact.hpp"
#include "saccade/primitives/list_sorter.hpp"
#include "saccade/primitives/mask_selector.hpp"
#include "saccade/primitives/neighbour_grid.hpp"
#include "saccade/primitives/peaks.hpp"
#include "saccade/primitives/quantile_finder.hpp"
#include "saccade/primitives/quantiles.hpp"
#include "saccade/primitives/scanner.hpp"
#include "saccade/primitives/search.hpp"
#include "saccade/primitives/sort_key.hpp"
#include "saccade/primitives/statistics.hpp"
#include "saccade/primitives/team_sort.hpp"
#include "saccade/primitives/union_find.hpp"
