// The course's cart. A cart is {x, v, theta, omega}, and upright is theta = pi or -pi.
#pragma once

#include <cmath>

#include "numbers.hpp"

namespace game {

constexpr char NAME[] = "course";
constexpr double STEP_SECONDS = 0.05;
constexpr double TRACK = 1;  // from the middle to either wall
constexpr int INPUTS = 4;
constexpr double MOVES[] = {-1, 1};  // the force of each action; any from -1 to 1 are allowed
constexpr int ACTIONS = std::size(MOVES);

constexpr double GRAVITY = 1, CART_MASS = 10, POLE_MASS = 0.1, POLE = 10;
constexpr double CART_FRICTION = 0.1, POLE_FRICTION = 0.3, PI = 3.141592653589793;

inline double wrap(double angle) { return std::remainder(angle, 2 * PI); }

inline Numbers turned_upright(Numbers cart) {
    cart[2] = wrap(cart[2] + PI);
    return cart;
}

// Where the grader's episodes start.
inline Numbers start() { return turned_upright(within({0, 0, 0.005, 0})); }

// A harder start, for training: a network only learns about the states that it meets.
inline Numbers start_anywhere() { return turned_upright(within({1.0, 0.1, 0.06, 0.02})); }

// The cart one step later. A wall stops the cart, and the game goes on.
inline Numbers step(const Numbers& cart, int action) {
    double x = cart[0], v = cart[1], theta = cart[2], omega = cart[3];
    double sin = std::sin(theta), cos = std::cos(theta), force = MOVES[action];
    double inertia = CART_MASS + POLE_MASS * sin * sin;
    double whirl = POLE_MASS * POLE * omega * omega * sin, drag = POLE_FRICTION / POLE * omega;
    omega += ((force + CART_FRICTION * v - whirl) * cos - (CART_MASS + POLE_MASS) * GRAVITY * sin -
              (1 + CART_MASS / POLE_MASS) * drag) / (POLE * inertia);
    v += (whirl + POLE_MASS * GRAVITY * sin * cos + force - CART_FRICTION * v + drag * cos) / inertia;
    x += v;
    if (std::abs(x) > TRACK) {
        x = std::copysign(TRACK, x);
        v = 0;
    }
    return {x, v, wrap(theta + omega), omega};
}

// Radians from upright. Unlike theta, it does not jump there.
inline double tilt(const Numbers& cart) { return wrap(cart[2] - PI); }

inline bool ended(const Numbers& cart) { return std::abs(tilt(cart)) > PI / 2; }

// The network's inputs, each from about -1 to 1 while the pole can still be saved.
inline Numbers sense(const Numbers& cart) { return {cart[0], 2 * cart[1], 10 * tilt(cart), 20 * cart[3]}; }

}  // namespace game
