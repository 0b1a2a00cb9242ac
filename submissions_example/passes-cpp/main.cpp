// Shows the pole balancing. With "train [SEED]", trains and saves. Under QGRADE, answers the grader.
#include <algorithm>
#include <chrono>
#include <ctime>
#include <thread>

#include "model_file.hpp"
#include "protocol.hpp"

constexpr char MODEL[] = "model.json", DRAFT[] = "model.tmp";
constexpr int ATTEMPTS = 10, TRIAL_EPISODES = 100, TRIAL_SECONDS = 30, SHOW_SECONDS = 10;
constexpr int POLE_ROWS = 6, COLUMNS = 61;

static Network saved_network() {
    if (std::ifstream(MODEL)) return load_network(MODEL);
    std::cerr << "There is no model.json yet, so a blank network plays. See README.md.\n";
    Network blank;
    blank.layers.emplace_back(game::ACTIONS, Unit(game::INPUTS + 1, {0}));
    return blank;
}

static Numbers play_step(const Network& network, const Numbers& cart) {
    return game::step(cart, network.best_action(game::sense(cart)));
}

static double mean_seconds(const Network& network, const std::vector<Numbers>& starts) {
    long limit = std::lround(TRIAL_SECONDS / game::STEP_SECONDS), steps = 0;
    for (Numbers cart : starts) {
        for (int step = 0; step < limit && !game::ended(cart); step++, steps++) {
            cart = play_step(network, cart);
        }
    }
    return double(TRIAL_SECONDS) * steps / (limit * TRIAL_EPISODES);
}

static void tell(const std::string& who, double seconds, const char* end = "") {
    std::printf("%s: up for %.2f s of %d on average%s\n", who.c_str(), seconds, TRIAL_SECONDS, end);
}

static double seconds_to_beat(const std::vector<Numbers>& starts) try {
    if (!std::ifstream(MODEL)) return 0;
    double seconds = mean_seconds(load_network(MODEL), starts);
    tell("The saved model.json", seconds);
    return seconds;
} catch (const std::exception& error) {
    throw std::runtime_error(std::string("model.json cannot play this game: ") + error.what() +
                             "\nMove it away or delete it, and train again.");
}

// Writes beside the model and then swaps, so that Ctrl-C cannot leave half a file.
static void save(const Network& network) {
    save_network(network, DRAFT);
    // Windows does not rename onto a file that is there.
    if (std::rename(DRAFT, MODEL) != 0 && (std::remove(MODEL) != 0 || std::rename(DRAFT, MODEL) != 0)) {
        throw std::runtime_error("Cannot replace model.json. The new model is in model.tmp.");
    }
    std::puts("Saved model.json.");
}

// Q-learning with a network has unlucky runs, so try a few times and keep the best.
static void train() {
    std::vector<Numbers> starts(TRIAL_EPISODES);  // the same for every network, so that scores can be compared
    for (Numbers& cart : starts) cart = game::start();
    double best = seconds_to_beat(starts), seconds = 0;
    for (int attempt = 1; attempt <= ATTEMPTS && seconds < TRIAL_SECONDS; attempt++) {
        Network network = train_network();
        if (!network.is_trained()) {
            throw std::runtime_error("The network was never trained, so nothing is saved. See README.md.");
        }
        seconds = mean_seconds(network, starts);
        tell("Attempt " + std::to_string(attempt), seconds);
        if (seconds >= best) {
            best = seconds;
            save(network);
        }
    }
    if (seconds < best) tell("model.json keeps the best so far", best, ".");
    if (seconds < TRIAL_SECONDS) throw std::runtime_error("No attempt reached the goal. See README.md.");
}

static void draw(const Numbers& cart) {
    for (int row = POLE_ROWS; row >= 0; row--) {
        double place = COLUMNS / 2.0 + 22 * cart[0] / game::TRACK + 4 * row * std::sin(game::tilt(cart));
        int column = std::clamp(int(place), 1, COLUMNS - 2);
        if (row > 0) std::printf("%*so\033[K\n", column, "");
        else std::puts(std::string(COLUMNS, '_').replace(column - 1, 3, "[#]").c_str());
    }
}

static void show(const Network& network) {
    Numbers cart = game::start();
    for (int step = 1; step <= std::lround(SHOW_SECONDS / game::STEP_SECONDS); step++) {
        cart = play_step(network, cart);
        if (step > 1) std::printf("\033[%dA", POLE_ROWS + 2);  // back up, to draw over the last picture
        draw(cart);
        std::printf("Up for %.2f s\n", step * game::STEP_SECONDS);
        std::fflush(stdout);
        if (game::ended(cart)) {
            std::puts("The pole fell, or the cart left the track.");
            return;
        }
        std::this_thread::sleep_for(std::chrono::duration<double>(game::STEP_SECONDS));
    }
}

int main(int argc, char** argv) try {
    std::srand(argc > 2 ? std::atoi(argv[2]) : std::getenv("QGRADE") ? 1 : std::time(nullptr));
    if (argc > 1 && std::string(argv[1]) == "train") train();
    else if (argc > 1) throw std::runtime_error("Usage: ./bin/balance.out [train [SEED]]");
    else if (std::getenv("QGRADE")) Protocol(saved_network()).serve();
    else show(saved_network());
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
