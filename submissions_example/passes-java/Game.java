import java.util.Random;

/** Gymnasium's CartPole-v1. A cart is {x, v, theta, omega}. */
final class Game {
    static final String NAME = "cartpole";
    static final double STEP_SECONDS = 0.02;
    static final double TRACK = 2.4; // from the middle to either end
    static final int INPUTS = 4;
    static final double[] MOVES = {0, 1}; // what the grader is told for each action: push left, push right
    static final int ACTIONS = MOVES.length;

    private static final double GRAVITY = 9.8, CART_MASS = 1, POLE_MASS = 0.1, HALF_POLE = 0.5, PUSH = 10;

    /** Where the grader's episodes start. */
    static double[] start(Random rng) {
        return Network.within(rng, 0.05, 0.05, 0.05, 0.05);
    }

    /** A harder start, for training: a network only learns about the states that it meets. */
    static double[] startAnywhere(Random rng) {
        return Network.within(rng, 2.2, 1.0, 0.12, 0.5);
    }

    /** The cart one step later. */
    static double[] step(double[] cart, int action) {
        double x = cart[0], v = cart[1], theta = cart[2], omega = cart[3];
        double sin = Math.sin(theta), cos = Math.cos(theta), mass = CART_MASS + POLE_MASS;
        double drive = ((action == 1 ? PUSH : -PUSH) + POLE_MASS * HALF_POLE * omega * omega * sin) / mass;
        double swing = (GRAVITY * sin - cos * drive) / (HALF_POLE * (4.0 / 3 - POLE_MASS * cos * cos / mass));
        double speedup = drive - POLE_MASS * HALF_POLE * swing * cos / mass;
        double dt = STEP_SECONDS;
        return new double[] {x + dt * v, v + dt * speedup, theta + dt * omega, omega + dt * swing};
    }

    /** Radians from upright. */
    static double tilt(double[] cart) {
        return cart[2];
    }

    static boolean ended(double[] cart) {
        return Math.abs(cart[0]) > TRACK || Math.abs(tilt(cart)) > Math.toRadians(12);
    }

    /** The network's inputs. They are left unscaled, so the grader can also play model.json by itself. */
    static double[] sense(double[] cart) {
        return cart.clone();
    }
}
