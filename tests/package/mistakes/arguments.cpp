// Compiles as it stands. Each macro brings in an argument of the wrong type.
#include <saccade/circles.hpp>
#include <saccade/edges/canny.hpp>
#include <saccade/tbd/recursive_tbd.hpp>

namespace sc = saccade;
using cpu = sc::cpu_backend;

#ifdef DEEP_IMAGE
using pixel = std::uint16_t;
#else
using pixel = std::uint8_t;
#endif
#ifdef DEEP_EVIDENCE
using sample = std::uint16_t;
#else
using sample = float;
#endif
#ifdef DATUM
using datum = sc::vec2f;
#else
using datum = sc::edge_point;
#endif
#ifdef ENTRY
using entry = sc::edge_point;
#else
using entry = sc::circle;
#endif

void find_edges(sc::canny<std::uint8_t, cpu>& canny, const sc::image<pixel>& frame, sc::bit_mask<>& edges) {
  canny(frame, edges);
}

void filter(sc::recursive_tbd<cpu>& recursive, const sc::image<sample>& frame) { recursive.update(frame, 0.0); }

void fit(const sc::ransac<sc::circle_model, cpu>& ransac, const sc::list<datum, cpu>& points,
         sc::result<sc::ransac_result<sc::circle>, cpu>& best) {
  ransac(points, best);
}

void detect(sc::circle_detector<cpu>& detector, const sc::image<std::uint8_t>& frame, sc::list<entry, cpu>& circles) {
  detector(frame, circles);
}
