import java.util.Arrays;
import java.util.Random;

/** A small neural network: linear layers with tanh between them, trained by Adam. */
final class Network {
    /** For each layer, for each of its units: the weights, then the bias. */
    final double[][][] layers;

    private final double[][][] mean, meanSquare;
    private int updates;

    Network(double[][][] layers) {
        this.layers = layers;
        mean = zeros();
        meanSquare = zeros();
    }

    /** An untrained network. 4, {32}, 2 mean 4 inputs, one hidden layer of 32 tanh units, and 2 outputs. */
    static Network random(Random rng, int inputs, int[] hidden, int outputs) {
        int[] sizes = new int[hidden.length + 2];
        sizes[0] = inputs;
        System.arraycopy(hidden, 0, sizes, 1, hidden.length);
        sizes[hidden.length + 1] = outputs;
        double[][][] layers = new double[sizes.length - 1][][];
        for (int k = 0; k < layers.length; k++) {
            double[] limits = new double[sizes[k] + 1];
            Arrays.fill(limits, 0, sizes[k], 1 / Math.sqrt(sizes[k]));
            layers[k] = new double[sizes[k + 1]][];
            for (int unit = 0; unit < layers[k].length; unit++) layers[k][unit] = within(rng, limits);
        }
        return new Network(layers);
    }

    /** For each limit, a random number from -limit to limit. */
    static double[] within(Random rng, double... limits) {
        double[] numbers = limits.clone();
        for (int i = 0; i < numbers.length; i++) numbers[i] *= 2 * rng.nextDouble() - 1;
        return numbers;
    }

    /** Biases start at zero. */
    boolean isTrained() {
        return Arrays.stream(layers[0]).anyMatch(unit -> unit[unit.length - 1] != 0);
    }

    double[] predict(double[] input) {
        return signals(input)[layers.length];
    }

    /** The index of the highest output. */
    int bestAction(double[] input) {
        double[] output = predict(input);
        int best = 0;
        for (int i = 1; i < output.length; i++) if (output[i] > output[best]) best = i;
        return best;
    }

    /** Moves the prediction for each input one small step toward its target. */
    void train(double[][] inputs, double[][] targets, double rate) {
        double[][][] gradient = zeros();
        for (int n = 0; n < inputs.length; n++) {
            double[][] signals = signals(inputs[n]);
            double[] blame = signals[layers.length];
            for (int i = 0; i < blame.length; i++) blame[i] = (blame[i] - targets[n][i]) / inputs.length;
            for (int k = layers.length - 1; k >= 0; k--) {
                double[] below = signals[k], blameBelow = new double[below.length];
                for (int unit = 0; unit < blame.length; unit++) {
                    for (int i = 0; i < below.length; i++) {
                        gradient[k][unit][i] += blame[unit] * below[i];
                        blameBelow[i] += blame[unit] * layers[k][unit][i] * (1 - below[i] * below[i]);
                    }
                    gradient[k][unit][below.length] += blame[unit];
                }
                blame = blameBelow;
            }
        }
        descend(gradient, rate);
    }

    /** What goes into each layer, and then what comes out of the last. */
    private double[][] signals(double[] input) {
        double[][] signals = new double[layers.length + 1][];
        signals[0] = input;
        for (int k = 0; k < layers.length; k++) {
            double[] below = signals[k], above = signals[k + 1] = new double[layers[k].length];
            for (int unit = 0; unit < above.length; unit++) {
                double total = layers[k][unit][below.length];
                for (int i = 0; i < below.length; i++) total += layers[k][unit][i] * below[i];
                above[unit] = k == layers.length - 1 ? total : tanh(total);
            }
        }
        return signals;
    }

    /** Several times as fast as Math.tanh, which would be most of the training time. */
    private static double tanh(double x) {
        return 1 - 2 / (Math.exp(2 * x) + 1);
    }

    /** One step of Adam, which gives each weight a step size of its own. */
    private void descend(double[][][] gradient, double rate) {
        updates++;
        double size = rate * Math.sqrt(1 - Math.pow(0.999, updates)) / (1 - Math.pow(0.7, updates));
        for (int k = 0; k < layers.length; k++) {
            for (int unit = 0; unit < layers[k].length; unit++) {
                double[] g = gradient[k][unit], m = mean[k][unit], square = meanSquare[k][unit];
                for (int i = 0; i < g.length; i++) {
                    m[i] += 0.3 * (g[i] - m[i]); // less momentum than usual, as our targets move
                    square[i] += 0.001 * (g[i] * g[i] - square[i]);
                    layers[k][unit][i] -= size * m[i] / (Math.sqrt(square[i]) + 1e-8);
                }
            }
        }
    }

    private double[][][] zeros() {
        double[][][] zeros = new double[layers.length][][];
        for (int k = 0; k < layers.length; k++) zeros[k] = new double[layers[k].length][layers[k][0].length];
        return zeros;
    }
}
