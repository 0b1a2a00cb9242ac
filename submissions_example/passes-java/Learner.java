import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Deep Q-learning, written by following the steps in the kit's README. */
final class Learner {
    private static final int[] HIDDEN_LAYERS = {32};
    private static final int BATCH = 128, MEMORY = 20_000, CARTS = 32, STEPS = 2000;
    private static final double GAMMA = 0.99, EPSILON = 0.2, FIRST_RATE = 0.02, LAST_RATE = 0.001;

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
        double[][] inputs = new double[BATCH][], targets = new double[BATCH][];
        for (int n = 0; n < BATCH; n++) {
            Transition t = recall();
            double future = Double.NEGATIVE_INFINITY;
            for (double value : network.predict(t.nextState)) future = Math.max(future, value);
            inputs[n] = t.state;
            targets[n] = network.predict(t.state);
            targets[n][t.action] = t.end ? t.reward : t.reward + gamma * future;
        }
        network.train(inputs, targets, rate);
    }

    void remember(Transition transition) {
        if (memory.size() < capacity) memory.add(transition);
        else memory.set(seen % capacity, transition);
        seen++;
    }

    Transition recall() {
        return memory.get(rng.nextInt(memory.size()));
    }

    int choose(double[] state, double epsilon) {
        return rng.nextDouble() < epsilon ? rng.nextInt(actions) : network.bestAction(state);
    }

    static Network trainNetwork(Random rng) {
        Learner learner = new Learner(Game.INPUTS, Game.ACTIONS, GAMMA, MEMORY, rng);
        double[][] carts = new double[CARTS][];
        Arrays.setAll(carts, i -> Game.startAnywhere(rng));
        for (int step = 0; step < STEPS; step++) {
            for (int i = 0; i < CARTS; i++) {
                double[] state = Game.sense(carts[i]);
                int action = learner.choose(state, EPSILON);
                carts[i] = Game.step(carts[i], action);
                double[] next = Game.sense(carts[i]);
                boolean end = Game.ended(carts[i]);
                double reward = end ? -1 : 0;
                learner.remember(new Transition(state, action, reward, next, end));
                int opposite = Game.ACTIONS - 1 - action;
                learner.remember(new Transition(negated(state), opposite, reward, negated(next), end));
                if (end) carts[i] = Game.startAnywhere(rng);
            }
            learner.practise(FIRST_RATE + (LAST_RATE - FIRST_RATE) * step / STEPS);
        }
        return learner.network;
    }

    private static double[] negated(double[] state) {
        double[] mirror = new double[state.length];
        Arrays.setAll(mirror, i -> -state[i]);
        return mirror;
    }
}
