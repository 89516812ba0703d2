// A chain's result as an image of its own.
#pragma once

#include "saccade/stencil/apply.hpp"
#include "support/backend.hpp"

template <class Chain, class Pixel>
auto applied(const test_backend& backend, const Chain& chain, const sc::image<Pixel, test_backend>& source) {
  auto target = sc::make_image<sc::stage_output<Chain, Pixel>>(backend, source.extent(), source.batch());
  run(backend, [&] { sc::apply(backend, chain, source, target); });
  backend.synchronize();
  return target;
}
