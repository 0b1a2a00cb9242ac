// The learners that diagnosis.py grades: a table or a tanh network, trained one transition at a time as a
// student's is. They are in C++ because the benchmark feeds them more than a billion transitions.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

namespace {

constexpr int STATES = 6, ACTIONS = 2, UNITS = 16;

// Lambert's continued fraction: within 0.02 of tanh, and it vectorises.
float squash(float x) {
    x = std::clamp(x, -3.0f, 3.0f);
    return x * (27 + x * x) / (27 + 9 * x * x);
}

// With one-hot states, the first layer is a row of weights for each state.
struct QFunction {
    bool is_network, tanh_output;
    double table[STATES][ACTIONS];
    float first[STATES][UNITS], first_bias[UNITS], second[ACTIONS][UNITS], second_bias[ACTIONS], hidden[UNITS];

    void forward(int s, double *q) {
        if (!is_network) return (void)std::copy_n(table[s], ACTIONS, q);
        for (int u = 0; u < UNITS; u++) hidden[u] = squash(first[s][u] + first_bias[u]);
        for (int a = 0; a < ACTIONS; a++) {
            float sum = second_bias[a];
            for (int u = 0; u < UNITS; u++) sum += second[a][u] * hidden[u];
            q[a] = tanh_output ? squash(sum) : sum;
        }
    }

    void train(int s, int a, double target, double rate) {
        double q[ACTIONS];
        forward(s, q);
        if (!is_network) return (void)(table[s][a] += rate * (target - q[a]));
        float step = rate * (target - q[a]) * (tanh_output ? 1 - q[a] * q[a] : 1);
        for (int u = 0; u < UNITS; u++) {
            float back = step * second[a][u] * (1 - hidden[u] * hidden[u]);
            second[a][u] += step * hidden[u];
            first[s][u] += back;
            first_bias[u] += back;
        }
        second_bias[a] += step;
    }
};

struct Memory { int s, a; double r; int s2; bool end; double stored_target; };

enum Bug { NONE, MEAN, RANDOM_ACTION, MIN, CURRENT_STATE, WRONG_REWARD, IGNORES_END, CLIPPED };

QFunction online, frozen;
std::vector<Memory> queue;
std::minstd_rand dice;
double rate, discount, landing_reward[STATES];
int queue_length, refresh, bug, seen;
bool stores_targets;

double target(const Memory &m) {
    double q[ACTIONS];
    (refresh ? frozen : online).forward(bug == CURRENT_STATE ? m.s : m.s2, q);
    double ahead = bug == MEAN            ? (q[0] + q[1]) / 2
                   : bug == RANDOM_ACTION ? q[dice() / 256 % ACTIONS]
                   : bug == MIN           ? std::min(q[0], q[1])
                                          : std::max(q[0], q[1]);
    double value = bug == WRONG_REWARD ? landing_reward[m.s] : m.r;
    if (!m.end || bug == IGNORES_END) value += discount * ahead;
    return bug == CLIPPED && !online.is_network ? std::clamp(value, -1.0, 1.0) : value;
}

}  // namespace

extern "C" {

void start(int seed, int is_network, int length, int stores, int refresh_every, int which, double alpha, double gamma) {
    rate = alpha, discount = gamma, queue_length = length, stores_targets = stores, refresh = refresh_every;
    bug = which, seen = 0;
    dice.seed(seed + 1);
    queue.clear();
    std::memset(landing_reward, 0, sizeof landing_reward);
    online = QFunction{is_network != 0, bug == CLIPPED};
    std::normal_distribution<float> weight(0, 0.3f);
    for (auto &row : online.first) for (float &w : row) w = weight(dice);
    for (auto &row : online.second) for (float &w : row) w = weight(dice);
    frozen = online;
}

void learn(const double *row, int count) {
    for (; count--; row += 5) {
        Memory m{int(row[0]), int(row[1]), row[2], int(row[3]), row[4] != 0, 0};
        landing_reward[m.s2] = m.r;
        if (stores_targets) m.stored_target = target(m);
        if (int(queue.size()) < queue_length) queue.push_back(m);
        else queue[seen % queue_length] = m;
        const Memory &drawn = queue[unsigned(dice()) % unsigned(queue.size())];
        online.train(drawn.s, drawn.a, stores_targets ? drawn.stored_target : target(drawn), rate);
        if (++seen, refresh && seen % refresh == 0) frozen = online;
    }
}

void values(double *q, int states) {
    for (int s = 0; s < states; s++) online.forward(s, q + s * ACTIONS);
}
}
