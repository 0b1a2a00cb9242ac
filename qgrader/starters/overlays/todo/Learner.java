import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Deep Q-learning: the part that you write. The steps are in README.md.
 * It learns any game: the cart in trainNetwork, and the grader's chains in Protocol.java.
 */
final class Learner {
    private static final int HIDDEN_UNITS = 32;
    private static final double GAMMA = 0.99;

    final Network network;
    private final int actions;
    private final double gamma;
    private final Random rng;
    private final List<Transition> memory = new ArrayList<>();

    Learner(int inputs, int actions, double gamma, Random rng) {
        this.network = Network.random(rng, inputs, HIDDEN_UNITS, actions);
        this.actions = actions;
        this.gamma = gamma;
        this.rng = rng;
    }

    void remember(Transition transition) {
        // TODO, step 1: add this transition to the memory, and drop the oldest when it is full.
    }

    void practise(double rate) {
        // TODO, step 2: train the network once, on a random batch from the memory.
    }

    int choose(double[] state, double epsilon) {
        // TODO, step 3: a random action with chance epsilon, and otherwise the best.
        return network.bestAction(state);
    }

    static Network trainNetwork(Random rng) {
        Learner learner = new Learner(Game.INPUTS, Game.ACTIONS, GAMMA, rng);
        // TODO, step 4: play the game and learn from it.
        return learner.network;
    }
}
