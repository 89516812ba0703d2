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

namespace detail {

struct rough_motion {
  vec3f position, velocity, spin;
  float drag;
};

}  // namespace detail

/// A `motion`, or the same in floats, as the library's kernels use it.
template <class Real>
using basic_motion = std::conditional_t<std::is_same_v<Real, double>, motion, detail::rough_motion>;

/// Where a body's centre turns when it bounces. There is none while `restitution` is 0.
template <class Real>
struct basic_bounce_surface {
  basic_plane<Real> level{{0, 0, 1}, 0};  ///< Its normal has length 1, and points to the side that the body comes from.
  Real restitution = 0;                   ///< The share of the speed along the normal that a bounce gives back.
  Real friction = 0;  ///< The share of the contact point's slip that it takes from the velocity, up to 0.4.
  Real spin_arm = 0;  ///< The speed of the body's surface per unit of `motion::spin`, in metres; 0 ignores it.
  vector3<Real> least = Real(-infinity) * vector3<Real>{1, 1, 1};  ///< It ends at the box from here
  vector3<Real> most = Real(infinity) * vector3<Real>{1, 1, 1};    ///< to here.

  SACCADE_HOST_DEVICE bool holds(vector3<Real> point) const {
    bool inside = true;
    for (int axis = 0; axis < 3; ++axis) inside &= point[axis] >= least[axis] && point[axis] <= most[axis];
    return inside;
  }

  /// It is linear in the velocity and the spin, and takes the body for a hollow sphere.
  SACCADE_HOST_DEVICE basic_motion<Real> reflected(basic_motion<Real> body) const {
    const vector3<Real> inward = dot(level.normal, body.velocity) * level.normal;
    const vector3<Real> slip = body.velocity - inward - spin_arm * cross(body.spin, level.normal);
    body.velocity = body.velocity - (1 + restitution) * inward - friction * slip;
    // A hollow sphere's moment of inertia is ⅔ m r², so the impulse changes its surface's speed 1.5 times as much as
    // its centre's. A friction of 0.4 therefore ends the slip.
    if (spin_arm > 0) body.spin = body.spin + 1.5F * friction / spin_arm * cross(level.normal, slip);
    return body;
  }
};

/// What is known of a kind of flight before any of it is seen. Each spread is a standard deviation between flights.
template <class Real>
struct basic_motion_model {
  vector3<Real> gravity{0, 0, Real(-9.81)};  ///< In m/s².
  Real drag = 0;
  Real drag_spread = Real(0.05);
  vector3<Real> spin{};
  Real spin_spread = Real(0.3);  ///< A ball with strong topspin or backspin has 0.2 to 0.5.
  Real turbulence = Real(0.1);   ///< How far the velocity strays from the model in one second, in m/s.
  Real noise = Real(0.003);      ///< The standard error of an observation that states none, in metres.
  Real gate = 5;                 ///< An observation so many sigmas from where it is expected is an outlier.
  basic_bounce_surface<Real> bounce{};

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

  SACCADE_HOST_DEVICE vector3<Real> acceleration(const basic_motion<Real>& body, vector3<Real> velocity) const {
    return gravity - body.drag * norm(velocity) * velocity + cross(body.spin, velocity);
  }
};

using bounce_surface = basic_bounce_surface<double>;
using motion_model = basic_motion_model<double>;

namespace detail {

/// A model in `Real`, for positions that count from any origin.
template <class Real>
class movable_model {
 public:
  SACCADE_HOST_DEVICE explicit movable_model(const motion_model& model) : surface_(model.bounce) {
    const auto real = [](double value) { return static_cast<Real>(value); };
    plain_.gravity = model.gravity.as<Real>();
    plain_.spin = model.spin.as<Real>();
    plain_.drag = real(model.drag);
    plain_.drag_spread = real(model.drag_spread);
    plain_.spin_spread = real(model.spin_spread);
    plain_.turbulence = real(model.turbulence);
    plain_.noise = real(model.noise);
    plain_.gate = real(model.gate);
    plain_.bounce.restitution = real(surface_.restitution);
    plain_.bounce.friction = real(surface_.friction);
    plain_.bounce.spin_arm = real(surface_.spin_arm);
  }

  /// For all but the place of the bounce.
  SACCADE_HOST_DEVICE const basic_motion_model<Real>& plain() const { return plain_; }

  SACCADE_HOST_DEVICE basic_motion_model<Real> about(vec3 origin) const {
    basic_motion_model<Real> model = plain_;
    if (model.bounce.restitution == 0) return model;
    model.bounce.level = plane_about<Real>(surface_.level, origin);
    model.bounce.least = (surface_.least - origin).template as<Real>();
    model.bounce.most = (surface_.most - origin).template as<Real>();
    return model;
  }

 private:
  basic_motion_model<Real> plain_;
  bounce_surface surface_;
};

/// One classical Runge-Kutta step through the air.
template <class Real>
SACCADE_HOST_DEVICE basic_motion<Real> runge_kutta_step(const basic_motion_model<Real>& model,
                                                        const basic_motion<Real>& body, Real seconds) {
  const vector3<Real> a = model.acceleration(body, body.velocity);
  const vector3<Real> b = model.acceleration(body, body.velocity + seconds / 2 * a);
  const vector3<Real> c = model.acceleration(body, body.velocity + seconds / 2 * b);
  const vector3<Real> d = model.acceleration(body, body.velocity + seconds * c);
  const Real sixth = seconds * (Real{1} / 6);
  return {body.position + seconds * (body.velocity + sixth * (a + b + c)),
          body.velocity + sixth * (a + 2 * (b + c) + d), body.spin, body.drag};
}

/// An estimate may put a falling body this far beyond the surface, in metres, and it still bounces.
inline constexpr float bounce_depth = 0.03F;

/// The seconds until the body next bounces, if that is soon; otherwise a later time or NaN.
template <class Real>
SACCADE_HOST_DEVICE Real time_to_bounce(const basic_motion_model<Real>& model, const basic_motion<Real>& body) {
  constexpr auto never = static_cast<Real>(missing);
  const basic_plane<Real>& level = model.bounce.level;
  const Real height = level.height_of(body.position);
  if (height < -bounce_depth || (height <= 0 && dot(level.normal, body.velocity) >= 0)) return never;
  const basic_parabola<Real> path{0, body.position, body.velocity, model.acceleration(body, body.velocity)};
  const Real time = height > 0 ? path.crossing_time(level) : 0;
  return model.bounce.holds(path.at(time).position) ? time : never;
}

/// A body that sinks through the surface just after a bounce lies on it.
template <class Real>
SACCADE_HOST_DEVICE basic_motion<Real> kept_on_surface(const basic_plane<Real>& level, const basic_motion<Real>& body) {
  const Real height = level.height_of(body.position);
  const Real climb = dot(level.normal, body.velocity);
  if (height > 0 || climb > 0) return body;
  // In metres, so that rounding leaves it above the surface.
  const Real clearance = 1e-6F + rounding<Real> * norm(body.position);
  return {body.position + (clearance - height) * level.normal, body.velocity - climb * level.normal, body.spin,
          body.drag};
}

/// Moves a body by so many seconds. Calls on_change(before, after, seconds) for each step, with 0 seconds for a bounce.
/// It bounces only forward in time.
template <class Real>
SACCADE_HOST_DEVICE basic_motion<Real> fly(const basic_motion_model<Real>& model, basic_motion<Real> body, Real seconds,
                                           const auto& on_change) {
  constexpr Real longest_step = 0.05F;  // In seconds. It trades accuracy against work, and holds one bounce at most.
  constexpr Real most_steps = 256;      // Bounds the work: a longer time takes longer steps.
  constexpr Real most_braking = 0.15F;  // The share of its speed that a body may lose in a step.
  const Real rate = max(1 / longest_step, body.drag * norm(body.velocity) * (1 / most_braking));
  const int steps = static_cast<int>(std::fmin(std::ceil(std::fabs(seconds) * rate), most_steps));
  const Real step = seconds / static_cast<Real>(max(steps, 1));
  for (int part = 0; part < steps; ++part) {
    const Real impact = model.bounce.restitution > 0 ? time_to_bounce(model, body) : step;
    const bool bounces = impact < step;
    // Down to the surface, off it, and on. The loop spares further copies of `on_change`.
    const Real rest = bounces ? step - impact : step;
    SACCADE_DETAIL_ROLLED
    for (int phase = bounces ? int{impact == 0} : 2; phase < 3; ++phase) {
      const Real before_rest = phase == 0 ? impact : 0;
      const Real lapse = phase == 2 ? rest : before_rest;
      const basic_motion<Real> next = phase == 1 ? model.bounce.reflected(body) : runge_kutta_step(model, body, lapse);
      on_change(body, next, lapse);
      body = next;
    }
    if (bounces) body = kept_on_surface<Real>(model.bounce.level, body);
  }
  return body;
}

}  // namespace detail

/// The body so many seconds later, or earlier.
template <class Real = double>
SACCADE_HOST_DEVICE basic_motion<Real> flown(const basic_motion_model<Real>& model, const basic_motion<Real>& body,
                                             std::type_identity_t<Real> seconds) {
  return detail::fly(model, body, seconds, [](const auto& /*before*/, const auto& /*after*/, Real /*lapse*/) {});
}

}  // namespace saccade
