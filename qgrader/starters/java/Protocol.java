import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.Random;
import java.util.StringJoiner;
import java.util.StringTokenizer;

/** Answers the grader: one request a line on stdin, one reply for each on stdout. */
final class Protocol {
    // How the learner is worked on the grader's chains. The rate falls, or the values would jitter forever.
    private static final int TRANSITIONS_PER_PRACTICE = 8, MOST_PRACTICES_A_LINE = 128;
    private static final double CHAIN_RATE = 0.01, PRACTICES_TO_HALVE = 100;

    private final Network network;
    private final Random rng = new Random(0);
    private Learner learner;
    private double[][] oneHot;
    private int practices;

    Protocol(Network network) {
        this.network = network;
    }

    void serve() throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            System.out.println("@qgrade ".concat(answer(new StringTokenizer(line))));
            System.out.flush();
        }
    }

    private String answer(StringTokenizer words) {
        String request = words.hasMoreTokens() ? words.nextToken() : "";
        if (request.equals("hello") && words.countTokens() == 2) {
            return words.nextToken().equals("1") && words.nextToken().equals(Game.NAME) ? "ready" : "unknown";
        }
        if (request.equals("act")) return act(ModelFile.numbers(words));
        if (request.equals("new")) return startLearner(ModelFile.numbers(words));
        if (request.equals("learn") && learner != null) return learn(ModelFile.numbers(words));
        if (request.equals("values") && learner != null) return values();
        return "unknown";
    }

    private String act(double[] numbers) {
        StringJoiner reply = new StringJoiner(" ");
        for (int i = 0; i < numbers.length; i += 4) {
            int action = network.bestAction(Game.sense(Arrays.copyOfRange(numbers, i, i + 4)));
            reply.add(Double.toString(Game.MOVES[action]));
        }
        return reply.toString();
    }

    private String startLearner(double[] numbers) {
        int states = (int) numbers[0];
        learner = new Learner(states, (int) numbers[1], numbers[2], rng);
        practices = 0;
        oneHot = new double[states][states];
        for (int state = 0; state < states; state++) oneHot[state][state] = 1;
        return "ready";
    }

    private String learn(double[] n) {
        for (int i = 0; i < n.length; i += 5) {
            double[] state = oneHot[(int) n[i]], nextState = oneHot[(int) n[i + 3]];
            learner.remember(new Transition(state, (int) n[i + 1], n[i + 2], nextState, n[i + 4] == 1));
        }
        for (int i = 0; i <= n.length / 5 / TRANSITIONS_PER_PRACTICE && i < MOST_PRACTICES_A_LINE; i++) {
            learner.practise(CHAIN_RATE / (1 + practices++ / PRACTICES_TO_HALVE));
        }
        return "ready";
    }

    private String values() {
        StringJoiner reply = new StringJoiner(" ");
        for (double[] state : oneHot) {
            for (double value : learner.network.predict(state)) reply.add(Double.toString(value));
        }
        return reply.toString();
    }
}
