import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Random;

/** Shows the pole balancing. With "train [SEED]", trains and saves. Under QGRADE, answers the grader. */
public final class Main {
    private static final Path MODEL = Path.of("model.json");
    private static final int ATTEMPTS = 10, TRIAL_EPISODES = 100, TRIAL_SECONDS = 30, SHOW_SECONDS = 10;
    private static final int POLE_ROWS = 6, COLUMNS = 61;

    public static void main(String[] args) throws IOException, InterruptedException {
        if (args.length > 0 && args[0].equals("train")) {
            train(args.length > 1 ? new Random(Long.parseLong(args[1])) : new Random());
        } else if (args.length > 0) {
            fail("Usage: java -cp bin Main [train [SEED]]");
        } else if (System.getenv("QGRADE") != null) {
            new Protocol(savedNetwork()).serve();
        } else {
            show(savedNetwork());
        }
    }

    private static void fail(String message) {
        System.err.println(message);
        System.exit(1);
    }

    private static Network savedNetwork() throws IOException {
        if (Files.exists(MODEL)) return ModelFile.load(MODEL);
        System.err.println("There is no model.json yet, so a blank network plays. See README.md.");
        return new Network(new double[1][Game.ACTIONS][Game.INPUTS + 1]);
    }

    private static double[] playStep(Network network, double[] cart) {
        return Game.step(cart, network.bestAction(Game.sense(cart)));
    }

    /** Every network gets the same starts, so that scores can be compared. */
    private static double meanSeconds(Network network) {
        Random rng = new Random(0);
        long limit = Math.round(TRIAL_SECONDS / Game.STEP_SECONDS), steps = 0;
        for (int episode = 0; episode < TRIAL_EPISODES; episode++) {
            double[] cart = Game.start(rng);
            for (int step = 0; step < limit && !Game.ended(cart); step++, steps++) {
                cart = playStep(network, cart);
            }
        }
        return (double) TRIAL_SECONDS * steps / (limit * TRIAL_EPISODES);
    }

    private static String describe(double seconds) {
        return String.format("up for %.2f s of %d on average", seconds, TRIAL_SECONDS);
    }

    private static double secondsToBeat() {
        if (!Files.exists(MODEL)) return 0;
        double seconds = 0;
        try {
            seconds = meanSeconds(ModelFile.load(MODEL));
        } catch (IOException | RuntimeException error) {
            fail("model.json cannot play this game: " + error.getMessage()
                    + "\nMove it away or delete it, and train again.");
        }
        System.out.println("The saved model.json: " + describe(seconds));
        return seconds;
    }

    /** Writes beside the model and then swaps, so that Ctrl-C cannot leave half a file. */
    private static void save(Network network) throws IOException {
        Path draft = Path.of("model.tmp");
        ModelFile.save(network, draft);
        Files.move(draft, MODEL, StandardCopyOption.ATOMIC_MOVE);
        System.out.println("Saved model.json.");
    }

    /** Q-learning with a network has unlucky runs, so try a few times and keep the best. */
    private static void train(Random rng) throws IOException {
        double best = secondsToBeat(), seconds = 0;
        for (int attempt = 1; attempt <= ATTEMPTS && seconds < TRIAL_SECONDS; attempt++) {
            Network network = Learner.trainNetwork(rng);
            if (!network.isTrained()) {
                fail("The network was never trained, so nothing is saved. See README.md.");
            }
            seconds = meanSeconds(network);
            System.out.println("Attempt " + attempt + ": " + describe(seconds));
            if (seconds >= best) {
                best = seconds;
                save(network);
            }
        }
        if (seconds < best) System.out.println("model.json keeps the best so far: " + describe(best) + ".");
        if (seconds < TRIAL_SECONDS) fail("No attempt reached the goal. See README.md.");
    }

    private static void draw(double[] cart) {
        for (int row = POLE_ROWS; row >= 0; row--) {
            double place = COLUMNS / 2.0 + 22 * cart[0] / Game.TRACK + 4 * row * Math.sin(Game.tilt(cart));
            int column = (int) Math.max(1, Math.min(COLUMNS - 2, place));
            if (row > 0) System.out.println(" ".repeat(column) + "o\033[K");
            else System.out.println("_".repeat(column - 1) + "[#]" + "_".repeat(COLUMNS - 2 - column));
        }
    }

    private static void show(Network network) throws InterruptedException {
        double[] cart = Game.start(new Random());
        for (int step = 1; step <= Math.round(SHOW_SECONDS / Game.STEP_SECONDS); step++) {
            cart = playStep(network, cart);
            if (step > 1) System.out.printf("\033[%dA", POLE_ROWS + 2); // up, to draw over the last picture
            draw(cart);
            System.out.printf("Up for %.2f s%n", step * Game.STEP_SECONDS);
            if (Game.ended(cart)) {
                System.out.println("The pole fell, or the cart left the track.");
                return;
            }
            Thread.sleep(Math.round(1000 * Game.STEP_SECONDS));
        }
    }
}
