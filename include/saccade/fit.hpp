// Models fitted to data: consensus, least squares and robust losses.
#pragma once

#include "saccade/core.hpp"
#include "saccade/fit/consensus.hpp"
#include "saccade/fit/fit_status.hpp"
#include "saccade/fit/losses.hpp"
#include "saccade/fit/normal_equations.hpp"
#include "saccade/fit/robust_fit.hpp"
#include "saccade/fit/team_solve.hpp"
