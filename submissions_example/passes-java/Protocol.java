import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.Random;
import java.util.StringJoiner;
import java.util.StringTokenizer;

/** Answers the grader: one request a line on stdin, one reply for each on stdout. */
final class Protocol {
    // The rate on the grader's small games. It falls, or the values would jitter forever.
    private static final double FIRST_RATE = 0.03, PRACTICES_TO_HALVE = 200;
    // On a chain, how much to remember and to practise is left to the program.
    private static final int CHAIN_MEMORY = 20_000, PRACTICES_A_LINE = 16, TRANSITIONS_PER_EXTRA = 16;

    private final Network network;
    private Learner learner; // the same class that trains your model, on one of the grader's small games
    private int inputs, practices;
    private boolean hasExperience;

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
        if (request.equals("hello")) return greet(words);
        double[] numbers;
        try {
            numbers = ModelFile.numbers(words);
        } catch (NumberFormatException error) {
            return "unknown";
        }
        switch (request) {
            case "act": return act(numbers);
            case "act-values": return actValues(numbers);
            case "new":
            case "agent": return startLearner(numbers);
            default: return learner == null ? "unknown" : askLearner(request, numbers);
        }
    }

    private String askLearner(String request, double[] numbers) {
        switch (request) {
            case "learn": return learn(numbers);
            case "values": return values();
            case "remember": return remember(numbers);
            case "train": return practise((int) numbers[0]);
            case "predict": return predict(numbers);
            case "choose": return choose(numbers);
            default: return "unknown";
        }
    }

    private static String greet(StringTokenizer words) {
        if (words.countTokens() != 2) return "unknown";
        return words.nextToken().equals("1") && words.nextToken().equals(Game.NAME) ? "ready" : "unknown";
    }

    private String act(double[] numbers) {
        StringJoiner reply = new StringJoiner(" ");
        for (double[] cart : rows(numbers, 0, 4)) add(reply, Game.MOVES[network.bestAction(Game.sense(cart))]);
        return reply.toString();
    }

    private String actValues(double[] numbers) {
        StringJoiner reply = new StringJoiner(" ");
        for (double[] cart : rows(numbers, 0, 4)) add(reply, network.predict(Game.sense(cart)));
        return reply.toString();
    }

    private String startLearner(double[] numbers) {
        inputs = (int) numbers[0];
        int capacity = numbers.length > 3 ? (int) numbers[3] : CHAIN_MEMORY;
        learner = new Learner(inputs, (int) numbers[1], numbers[2], capacity, new Random(0));
        practices = 0;
        hasExperience = false;
        return "ready";
    }

    private String learn(double[] numbers) {
        for (double[] row : rows(numbers, 0, 5)) {
            learner.remember(new Transition(oneHot(row[0]), (int) row[1], row[2], oneHot(row[3]), row[4] == 1));
            hasExperience = true;
        }
        return practise(PRACTICES_A_LINE + numbers.length / 5 / TRANSITIONS_PER_EXTRA);
    }

    private String values() {
        StringJoiner reply = new StringJoiner(" ");
        for (int state = 0; state < inputs; state++) add(reply, learner.network.predict(oneHot(state)));
        return reply.toString();
    }

    private String remember(double[] numbers) {
        for (double[] row : rows(numbers, 0, 2 * inputs + 3)) {
            double[] state = Arrays.copyOf(row, inputs);
            double[] nextState = Arrays.copyOfRange(row, inputs + 2, row.length - 1);
            boolean end = row[row.length - 1] == 1;
            learner.remember(new Transition(state, (int) row[inputs], row[inputs + 1], nextState, end));
            hasExperience = true;
        }
        return "ready";
    }

    private String practise(int times) {
        for (int i = 0; i < times && hasExperience; i++) {
            learner.practise(FIRST_RATE / (1 + practices++ / PRACTICES_TO_HALVE));
        }
        return "ready";
    }

    private String predict(double[] numbers) {
        StringJoiner reply = new StringJoiner(" ");
        for (double[] state : rows(numbers, 0, inputs)) add(reply, learner.network.predict(state));
        return reply.toString();
    }

    private String choose(double[] numbers) {
        StringJoiner reply = new StringJoiner(" ");
        for (double[] state : rows(numbers, 1, inputs)) add(reply, learner.choose(state, numbers[0]));
        return reply.toString();
    }

    /** State 1 of 3 becomes the inputs 0, 1, 0. */
    private double[] oneHot(double state) {
        double[] input = new double[inputs];
        input[(int) state] = 1;
        return input;
    }

    /** The numbers from the place `first` on, cut into rows. */
    private static double[][] rows(double[] numbers, int first, int width) {
        double[][] rows = new double[(numbers.length - first) / width][width];
        for (int n = 0; n < rows.length; n++) System.arraycopy(numbers, first + n * width, rows[n], 0, width);
        return rows;
    }

    private static void add(StringJoiner reply, double... numbers) {
        for (double number : numbers) reply.add(Double.toString(number));
    }
}
