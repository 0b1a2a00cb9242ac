// Gymnasium's CartPole-v1. A cart is {x, v, theta, omega}.
#pragma once

#include <cmath>

#include "numbers.hpp"

namespace game {

constexpr char NAME[] = "cartpole";
constexpr double STEP_SECONDS = 0.02;
constexpr double TRACK = 2.4;  // from the middle to either end
constexpr int INPUTS = 4;
constexpr double MOVES[] = {0, 1};  // what the grader is told for each action: push left, push right
constexpr int ACTIONS = std::size(MOVES);

constexpr double GRAVITY = 9.8, CART_MASS = 1, POLE_MASS = 0.1, HALF_POLE = 0.5, PUSH = 10;
constexpr double FALLEN = 12 * 3.141592653589793 / 180;

// Where the grader's episodes start.
inline Numbers start() { return within({0.05, 0.05, 0.05, 0.05}); }

// A harder start, for training: a network only learns about the states that it meets.
inline Numbers start_anywhere() { return within({2.2, 1.0, 0.12, 0.5}); }

// The cart one step later.
inline Numbers step(const Numbers& cart, int action) {
    double x = cart[0], v = cart[1], theta = cart[2], omega = cart[3];
    double sin = std::sin(theta), cos = std::cos(theta), mass = CART_MASS + POLE_MASS;
    double drive = ((action == 1 ? PUSH : -PUSH) + POLE_MASS * HALF_POLE * omega * omega * sin) / mass;
    double swing = (GRAVITY * sin - cos * drive) / (HALF_POLE * (4.0 / 3 - POLE_MASS * cos * cos / mass));
    double speedup = drive - POLE_MASS * HALF_POLE * swing * cos / mass;
    double dt = STEP_SECONDS;
    return {x + dt * v, v + dt * speedup, theta + dt * omega, omega + dt * swing};
}

// Radians from upright.
inline double tilt(const Numbers& cart) { return cart[2]; }

inline bool ended(const Numbers& cart) { return std::abs(cart[0]) > TRACK || std::abs(tilt(cart)) > FALLEN; }

// The network's inputs. They are left unscaled, so the grader can also play model.json by itself.
inline Numbers sense(const Numbers& cart) { return cart; }

}  // namespace game
