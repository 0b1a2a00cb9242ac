import java.util.Random;

/** The course's cart. A cart is {x, v, theta, omega}, and upright is theta = pi or -pi. */
final class Game {
    static final String NAME = "course";
    static final double STEP_SECONDS = 0.05;
    static final double TRACK = 1; // from the middle to either wall
    static final int INPUTS = 4;
    static final double[] MOVES = {-1, 1}; // the force of each action; any from -1 to 1 are allowed
    static final int ACTIONS = MOVES.length;

    private static final double GRAVITY = 1, CART_MASS = 10, POLE_MASS = 0.1, POLE = 10;
    private static final double CART_FRICTION = 0.1, POLE_FRICTION = 0.3;

    /** Where the grader's episodes start. */
    static double[] start(Random rng) {
        return turnedUpright(Network.within(rng, 0, 0, 0.005, 0));
    }

    /** A harder start, for training: a network only learns about the states that it meets. */
    static double[] startAnywhere(Random rng) {
        return turnedUpright(Network.within(rng, 1.0, 0.1, 0.06, 0.02));
    }

    /** The cart one step later. A wall stops the cart, and the game goes on. */
    static double[] step(double[] cart, int action) {
        double x = cart[0], v = cart[1], theta = cart[2], omega = cart[3];
        double sin = Math.sin(theta), cos = Math.cos(theta), force = MOVES[action];
        double inertia = CART_MASS + POLE_MASS * sin * sin;
        double whirl = POLE_MASS * POLE * omega * omega * sin, drag = POLE_FRICTION / POLE * omega;
        omega += ((force + CART_FRICTION * v - whirl) * cos - (CART_MASS + POLE_MASS) * GRAVITY * sin
                - (1 + CART_MASS / POLE_MASS) * drag) / (POLE * inertia);
        v += (whirl + POLE_MASS * GRAVITY * sin * cos + force - CART_FRICTION * v + drag * cos) / inertia;
        x += v;
        if (Math.abs(x) > TRACK) {
            x = Math.copySign(TRACK, x);
            v = 0;
        }
        return new double[] {x, v, wrap(theta + omega), omega};
    }

    /** Radians from upright. Unlike theta, it does not jump there. */
    static double tilt(double[] cart) {
        return wrap(cart[2] - Math.PI);
    }

    static boolean ended(double[] cart) {
        return Math.abs(tilt(cart)) > Math.PI / 2;
    }

    /** The network's inputs, each from about -1 to 1 while the pole can still be saved. */
    static double[] sense(double[] cart) {
        return new double[] {cart[0], 2 * cart[1], 10 * tilt(cart), 20 * cart[3]};
    }

    private static double[] turnedUpright(double[] cart) {
        cart[2] = wrap(cart[2] + Math.PI);
        return cart;
    }

    private static double wrap(double angle) {
        return Math.IEEEremainder(angle, 2 * Math.PI);
    }
}
