import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.StringTokenizer;

/** Saves and loads a network in the course's format: a JSON list of linear and tanh layers. */
final class ModelFile {
    static void save(Network network, Path path) throws IOException {
        List<String> entries = new ArrayList<>();
        for (double[][] layer : network.layers) {
            StringJoiner weights = new StringJoiner(", ", "[", "]"), bias = new StringJoiner(", ", "[", "]");
            for (double[] unit : layer) {
                weights.add(Arrays.toString(Arrays.copyOf(unit, unit.length - 1)));
                bias.add(Double.toString(unit[unit.length - 1]));
            }
            entries.add("{\"type\": \"linear\", \"units\": " + layer.length
                    + ", \"weights\": " + weights + ", \"bias\": " + bias + "}");
            entries.add("{\"type\": \"tanh\", \"units\": " + layer.length + "}");
        }
        Files.writeString(path, "[" + String.join(",\n", entries.subList(0, entries.size() - 1)) + "]\n");
    }

    static Network load(Path path) throws IOException {
        String[] entries = Files.readString(path).split("\\{"); // no entry holds another; [0] is the "["
        boolean valid = entries.length % 2 == 0;
        for (int i = 1; i < entries.length; i++) valid &= entries[i].contains(i % 2 == 1 ? "linear" : "tanh");
        if (!valid) throw new IOException(path + " is not linear layers with tanh between. Train again.");

        double[][][] layers = new double[entries.length / 2][][];
        for (int k = 0; k < layers.length; k++) {
            double[] weights = numbersAfter("\"weights\"", entries[2 * k + 1]);
            double[] bias = numbersAfter("\"bias\"", entries[2 * k + 1]);
            int inputs = weights.length / bias.length;
            layers[k] = new double[bias.length][inputs + 1];
            for (int unit = 0; unit < bias.length; unit++) {
                System.arraycopy(weights, unit * inputs, layers[k][unit], 0, inputs);
                layers[k][unit][inputs] = bias[unit];
            }
        }
        return new Network(layers);
    }

    /** The numbers between one key and the next, without their brackets. */
    private static double[] numbersAfter(String key, String entry) {
        String value = entry.substring(entry.indexOf(key) + key.length()).split("\"")[0];
        return numbers(new StringTokenizer(value, ":[]}, \t\r\n"));
    }

    /** All the remaining words, as numbers. */
    static double[] numbers(StringTokenizer words) {
        double[] numbers = new double[words.countTokens()];
        for (int i = 0; i < numbers.length; i++) numbers[i] = Double.parseDouble(words.nextToken());
        return numbers;
    }
}
