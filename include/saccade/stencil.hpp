// Stages that fuse into one pass over an image.
#pragma once

#include "saccade/core.hpp"
#include "saccade/stencil/adaptors.hpp"
#include "saccade/stencil/apply.hpp"
#include "saccade/stencil/chain_traits.hpp"
#include "saccade/stencil/evaluate.hpp"
#include "saccade/stencil/gaussian.hpp"
#include "saccade/stencil/gaussian_blur.hpp"
#include "saccade/stencil/grey_scale_meter.hpp"
#include "saccade/stencil/laplacian.hpp"
#include "saccade/stencil/pointwise.hpp"
#include "saccade/stencil/second_image.hpp"
#include "saccade/stencil/separable.hpp"
#include "saccade/stencil/separable_filter.hpp"
#include "saccade/stencil/sobel.hpp"
#include "saccade/stencil/stage.hpp"
