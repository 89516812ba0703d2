// Flight under gravity, drag and spin, with bounces.
#pragma once

#include "saccade/core/errors.hpp"
#include "saccade/flight/parabola.hpp"

namespace saccade {

/// What decides a body's further flight. Its acceleration is gravity − drag |velocity| velocity + spin × velocity.
struct motion {
  vec3 position;
  vec3 velocity;
  vec3 spin;    ///< The angular velocity times the body's lift coefficient, in 1/s.
  double drag;  ///< In 1/m: about 0.02 for a tennis ball, and 0.12 for a table tennis ball.
};

/// Where a body's centre turns when it bounces. There is none while `restitution` is 0.
struct bounce_surface {
  plane level{{0, 0, 1}, 0};  ///< Its normal has length 1, and points to the side that the body comes from.
  double restitution = 0;     ///< The share of the speed along the normal that a bounce gives back.
  double friction = 0;        ///< The share of the contact point's slip that it takes from the velocity, up to 0.4.
  double spin_arm = 0;        ///< The speed of the body's surface per unit of `motion::spin`, in metres; 0 ignores it.
  vec3 least{-infinity, -infinity, -infinity};  ///< It ends at the box from here
  vec3 most{infinity, infinity, infinity};      ///< to here.

  SACCADE_HOST_DEVICE bool holds(vec3 point) const {
    bool inside = true;
    for (int axis = 0; axis < 3; ++axis) inside &= point[axis] >= least[axis] && point[axis] <= most[axis];
    return inside;
  }

  /// It is linear in the velocity and the spin, and takes the body for a hollow sphere.
  SACCADE_HOST_DEVICE motion reflected(motion body) const {
    const vec3 inward = dot(level.normal, body.velocity) * level.normal;
    const vec3 slip = body.velocity - inward - spin_arm * cross(body.spin, level.normal);
    body.velocity = body.velocity - (1 + restitution) * inward - friction * slip;
    // A hollow sphere's moment of inertia is ⅔ m r², so the impulse changes its surface's speed 1.5 times as much as
    // its centre's. A friction of 0.4 therefore ends the slip.
    if (spin_arm > 0) body.spin = body.spin + 1.5 * friction / spin_arm * cross(level.normal, slip);
    return body;
  }
};

/// What is known of a kind of flight before any of it is seen. Each spread is a standard deviation between flights.
struct motion_model {
  vec3 gravity{0, 0, -9.81};  ///< In m/s².
  double drag = 0;
  double drag_spread = 0.05;
  vec3 spin{};
  double spin_spread = 0.3;  ///< A ball with strong topspin or backspin has 0.2 to 0.5.
  double turbulence = 0.1;   ///< How far the velocity strays from the model in one second, in m/s.
  double noise = 0.003;      ///< The standard error of an observation that states none, in metres.
  double gate = 5;           ///< An observation so many sigmas from where it is expected is an outlier.
  bounce_surface bounce{};

  void validate() const {
    require_finite("the length of gravity", norm(gravity));
    require_between("drag", drag, 0, 1e3);
    require_between("drag_spread", drag_spread, 0, 1e3);
    require_finite("the length of spin", norm(spin));
    require_between("spin_spread", spin_spread, 0, 1e3);
    require_between("turbulence", turbulence, 0, 1e6);
    require_positive("noise", noise);
    require_at_least("gate", gate, 1);
    require_between("the length of the bounce's normal", norm(bounce.level.normal), 0.999999, 1.000001);
    require_finite("the bounce's offset", bounce.level.offset);
    require_between("restitution", bounce.restitution, 0, 1);
    require_between("friction", bounce.friction, 0, 0.4);
    require_between("spin_arm", bounce.spin_arm, 0, 1e6);
  }

  SACCADE_HOST_DEVICE vec3 acceleration(const motion& body, vec3 velocity) const {
    return gravity - body.drag * norm(velocity) * velocity + cross(body.spin, velocity);
  }
};

namespace detail {

/// One classical Runge-Kutta step through the air.
SACCADE_HOST_DEVICE inline motion runge_kutta_step(const motion_model& model, const motion& body, double seconds) {
  const vec3 a = model.acceleration(body, body.velocity);
  const vec3 b = model.acceleration(body, body.velocity + seconds / 2 * a);
  const vec3 c = model.acceleration(body, body.velocity + seconds / 2 * b);
  const vec3 d = model.acceleration(body, body.velocity + seconds * c);
  const double sixth = seconds * (1.0 / 6);
  return {body.position + seconds * (body.velocity + sixth * (a + b + c)),
          body.velocity + sixth * (a + 2 * (b + c) + d), body.spin, body.drag};
}

/// An estimate may put a falling body this far beyond the surface, in metres, and it still bounces.
inline constexpr double bounce_depth = 0.03;

/// The seconds until the body next bounces, if that is soon; otherwise a later time or NaN.
SACCADE_HOST_DEVICE inline double time_to_bounce(const motion_model& model, const motion& body) {
  const plane& level = model.bounce.level;
  const double height = level.height_of(body.position);
  if (height < -bounce_depth || (height <= 0 && dot(level.normal, body.velocity) >= 0)) return missing;
  const parabola path{0, body.position, body.velocity, model.acceleration(body, body.velocity)};
  const double time = height > 0 ? path.crossing_time(level) : 0;
  return model.bounce.holds(path.at(time).position) ? time : missing;
}

/// A body that sinks through the surface just after a bounce lies on it.
SACCADE_HOST_DEVICE inline motion kept_on_surface(const plane& level, const motion& body) {
  const double height = level.height_of(body.position);
  const double climb = dot(level.normal, body.velocity);
  if (height > 0 || climb > 0) return body;
  constexpr double clearance = 1e-6;  // In metres, so that rounding leaves it above the surface.
  return {body.position + (clearance - height) * level.normal, body.velocity - climb * level.normal, body.spin,
          body.drag};
}

/// Moves a body by so many seconds. Calls on_change(before, after, seconds) for each step, with 0 seconds for a bounce.
/// It bounces only forward in time.
SACCADE_HOST_DEVICE motion fly(const motion_model& model, motion body, double seconds, const auto& on_change) {
  constexpr double longest_step = 0.05;  // In seconds. It trades accuracy against work, and holds one bounce at most.
  constexpr double most_steps = 256.0;   // Bounds the work: a longer time takes longer steps.
  const int steps = static_cast<int>(min(std::ceil(std::fabs(seconds) / longest_step), most_steps));
  const double step = seconds / max(steps, 1);
  const auto become = [&](const motion& next, double lapse) {
    on_change(body, next, lapse);
    body = next;
  };
  for (int part = 0; part < steps; ++part) {
    const double impact = model.bounce.restitution > 0 ? time_to_bounce(model, body) : missing;
    const bool bounces = impact < step;
    if (bounces) {
      if (impact > 0) become(runge_kutta_step(model, body, impact), impact);
      become(model.bounce.reflected(body), 0);
    }
    const double rest = bounces ? step - impact : step;
    become(runge_kutta_step(model, body, rest), rest);
    if (bounces) body = kept_on_surface(model.bounce.level, body);
  }
  return body;
}

}  // namespace detail

/// The body so many seconds later, or earlier.
SACCADE_HOST_DEVICE inline motion flown(const motion_model& model, const motion& body, double seconds) {
  return detail::fly(model, body, seconds, [](const motion&, const motion&, double) {});
}

}  // namespace saccade
