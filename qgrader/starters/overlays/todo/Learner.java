import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Deep Q-learning: the part that you write. The steps are in README.md.
 * It learns any game: the cart in trainNetwork, and the grader's small games in Protocol.java.
 */
final class Learner {
    private static final int[] HIDDEN_LAYERS = {}; // TODO, step 2: the number of units in each hidden layer
    private static final int BATCH = 128, MEMORY = 20_000;
    private static final double GAMMA = 0.99;

    final Network network;
    private final int actions, capacity;
    private final double gamma;
    private final Random rng;
    private final List<Transition> memory = new ArrayList<>();
    private int seen;

    Learner(int inputs, int actions, double gamma, int capacity, Random rng) {
        this.network = Network.random(rng, inputs, HIDDEN_LAYERS, actions);
        this.actions = actions;
        this.gamma = gamma;
        this.capacity = capacity;
        this.rng = rng;
    }

    void practise(double rate) {
        // TODO, step 1: recall BATCH transitions, and train the network once on them by the update equation.
    }

    void remember(Transition transition) {
        // TODO, step 3: this stand-in keeps everything. Keep only the newest `capacity` transitions.
        memory.add(transition);
    }

    Transition recall() {
        // TODO, step 3: this stand-in goes through the memory in order. Draw one at random.
        return memory.get(seen++ % memory.size());
    }

    int choose(double[] state, double epsilon) {
        // TODO, step 4: a random action with chance epsilon, and otherwise the best.
        return 0;
    }

    static Network trainNetwork(Random rng) {
        Learner learner = new Learner(Game.INPUTS, Game.ACTIONS, GAMMA, MEMORY, rng);
        // TODO, step 5: play the game and learn from it.
        return learner.network;
    }
}
