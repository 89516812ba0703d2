// Backends, memory, views and small mathematics.
#pragma once

#include "saccade/core/backends.hpp"
#include "saccade/core/bit_mask.hpp"
#include "saccade/core/buffer.hpp"
#include "saccade/core/colour.hpp"
#include "saccade/core/copy.hpp"
#include "saccade/core/image.hpp"
#include "saccade/core/list.hpp"
#include "saccade/core/losses.hpp"
#include "saccade/core/parameter.hpp"
#include "saccade/core/random.hpp"
#include "saccade/core/shard.hpp"
#include "saccade/core/vector.hpp"
#include "saccade/core/vectorn.hpp"
#include "saccade/core/views.hpp"
