// The Q-learner that diagnosis.py grades, in every style and with every planted bug. It is in C++ because
// the benchmark takes hundreds of millions of training steps. diagnosis_learners.py describes each setting.
#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <random>
#include <vector>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace {

using Vector = std::vector<float>;

// One-hot states recur in a batch. They are numbered, so that each goes through the network once a step.
constexpr int MOST_HOT = 8, MOST_ACTIONS = 3;
struct State {
    Vector x;
    int hot = -1;

    State(const double *first, int count) : x(first, first + count) {
        if (std::count(x.begin(), x.end(), 0.0f) == count - 1 && count <= MOST_HOT)
            hot = int(std::find(x.begin(), x.end(), 1.0f) - x.begin() + 1) % (count + 1) - 1;
    }
};

enum Activation { TANH, RELU, LINEAR };
enum Optimiser { SGD, MOMENTUM, ADAM };
enum Start { PYTORCH, GLOROT, SMALL };
enum Bug {
    NONE, MEAN, RANDOM_ACTION, MIN, CURRENT_STATE, WRONG_REWARD, IGNORES_END, CLIPPED, ALL_OUTPUTS,
    GREEDY_ACTION, NO_AXIS, ARGMAX, DISCOUNTED_REWARD, NEXT_STATE, OTHERS_TO_ZERO,
    NEWEST_BATCH, OLDEST_BATCH, UNBOUNDED, REFUSES, EVICTS_NEWEST
};

struct Settings {
    double rate, gamma;
    int bins, units, depth, activation, tanh_output, start, optimiser, batch, stores_targets, action_input,
        refresh, double_q, prioritised, huber, bug, inputs, actions, memory, seed;
} the;

std::minstd_rand dice;
float uniform(float limit) { return std::uniform_real_distribution<float>(-limit, limit)(dice); }

// Lambert's continued fraction: within 0.02 of tanh, and it vectorises.
float squash(float x) {
    x = std::min(std::max(x, -3.0f), 3.0f);
    return x * (27 + x * x) / (27 + 9 * x * x);
}

struct Layer {
    int inputs, units;
    Vector weights, gradient, mean, square, output, blame;  // a row of weights for each input, then the biases

    Layer(int inputs, int units)
        : inputs(inputs), units(units), weights((inputs + 1) * units), gradient(weights), mean(weights),
          square(weights), output(units), blame(units) {
        float limits[] = {1 / std::sqrt(float(inputs)), std::sqrt(6.0f / (inputs + units)), 0.1f};
        for (int i = 0; i < (inputs + (the.start == PYTORCH)) * units; i++) weights[i] = uniform(limits[the.start]);
    }

    void descend(int step) {
        float rate = the.rate, warm = rate;
        if (the.optimiser == ADAM && step < 10000) warm *= std::sqrt(1 - std::pow(0.999, step)) / (1 - std::pow(0.9, step));
        int count = weights.size();
        float *__restrict w = weights.data(), *__restrict g = gradient.data();
        float *__restrict m = mean.data(), *__restrict v = square.data();
        if (the.optimiser == SGD) for (int i = 0; i < count; i++) w[i] += rate * g[i];
        if (the.optimiser == MOMENTUM) for (int i = 0; i < count; i++) w[i] += rate * (m[i] = 0.9f * m[i] + g[i]);
        if (the.optimiser == ADAM) for (int i = 0; i < count; i++) {
            m[i] += 0.1f * (g[i] - m[i]), v[i] += 0.001f * (g[i] * g[i] - v[i]);
            w[i] += warm * m[i] / (std::sqrt(v[i]) + 1e-8f);
        }
        std::fill_n(g, count, 0);
    }
};

// A network, or with `bins` a table over a grid.
struct QFunction {
    std::vector<Layer> layers;
    std::map<long, std::vector<double>> table;
    Vector input;
    struct Hot { const State *state; double q[MOST_ACTIONS]; float blame[MOST_ACTIONS]; bool is_known; } hot[MOST_HOT];

    std::vector<double> &cell(const Vector &x) {
        unsigned long key = 0;
        for (float value : x) key = key * 1000003 + long(std::min((value + 1) / 2, 0.999f) * the.bins - 0.001f);
        return table.try_emplace(key, the.actions).first->second;
    }

    const Vector &forward(const Vector &x, int action) {
        input = x;
        for (int a = 0; a < the.actions * the.action_input; a++) input.push_back(a == action);
        const Vector *below = &input;
        for (Layer &layer : layers) {
            int units = layer.units;
            float *__restrict out = layer.output.data();
            const float *__restrict w = layer.weights.data();
            std::copy_n(w + layer.inputs * units, units, out);
            for (int i = 0; i < layer.inputs; i++, w += units) {
                float x = (*below)[i];
                for (int u = 0; u < units; u++) out[u] += x * w[u];
            }
            if (activation(layer) == TANH) for (int u = 0; u < units; u++) out[u] = squash(out[u]);
            if (activation(layer) == RELU) for (int u = 0; u < units; u++) out[u] = std::max(out[u], 0.0f);
            below = &layer.output;
        }
        return *below;
    }

    int activation(const Layer &layer) {
        return &layer != &layers.back() ? the.activation : the.tanh_output ? TANH : LINEAR;
    }

    void values(const State &s, double *q) {
        if (the.bins) return (void)std::copy_n(cell(s.x).begin(), the.actions, q);
        if (s.hot >= 0 && hot[s.hot].is_known) return (void)std::copy_n(hot[s.hot].q, the.actions, q);
        if (the.action_input) for (int a = 0; a < the.actions; a++) q[a] = forward(s.x, a)[0];
        else std::copy_n(forward(s.x, 0).begin(), the.actions, q);
        if (s.hot >= 0) std::copy_n(q, the.actions, hot[s.hot].q), hot[s.hot].is_known = true;
    }

    // Adds to this step's gradient, and returns the error.
    float pull(const State &s, int action, double target) {
        double q[MOST_ACTIONS];
        bool is_pooled = s.hot >= 0 && the.batch > 1;
        if (the.bins || is_pooled) values(s, q);
        else q[action] = forward(s.x, action)[the.action_input ? 0 : action];
        float error = target - q[action], blame = (the.huber ? std::clamp(error, -1.0f, 1.0f) : error) / the.batch;
        if (the.bins) cell(s.x)[action] += the.rate * error;
        else if (is_pooled) hot[s.hot].state = &s, hot[s.hot].blame[action] += blame;
        else backward(action, blame);
        return error;
    }

    void descend(int step) {
        for (Hot &one : hot) {
            for (int a = 0; one.state && a < the.actions; a++)
                if (one.blame[a]) forward(one.state->x, a), backward(a, one.blame[a]);
            one = {};
        }
        for (Layer &layer : layers) layer.descend(step);
    }

    void backward(int action, float error) {
        std::fill(layers.back().blame.begin(), layers.back().blame.end(), 0);
        layers.back().blame[the.action_input ? 0 : action] = error;
        for (int at = layers.size() - 1; at >= 0; at--) {
            Layer &layer = layers[at];
            int units = layer.units;
            float *__restrict blame = layer.blame.data(), *__restrict g = layer.gradient.data();
            const float *__restrict out = layer.output.data(), *__restrict w = layer.weights.data();
            if (activation(layer) == TANH) for (int u = 0; u < units; u++) blame[u] *= 1.001f - out[u] * out[u];
            if (activation(layer) == RELU) for (int u = 0; u < units; u++) blame[u] *= out[u] > 0;
            const Vector &below = at ? layers[at - 1].output : input;
            for (int i = 0; i < layer.inputs; i++, g += units, w += units) {
                float x = below[i], back = 0;
                for (int u = 0; u < units; u++) g[u] += x * blame[u], back += w[u] * blame[u];
                if (at) layers[at - 1].blame[i] = back;
            }
            for (int u = 0; u < units; u++) g[u] += blame[u];
        }
    }
};

struct Memory { State x; int a; double r; State x2; bool end; double target; float priority; };

QFunction online, frozen;
std::deque<Memory> buffer;
std::map<Vector, double> landing_reward;
int steps;

int best(const double *q) { return std::max_element(q, q + the.actions) - q; }

double ahead(const Memory &m) {
    double q[MOST_ACTIONS], chooser[MOST_ACTIONS];
    (the.refresh ? frozen : online).values(the.bug == CURRENT_STATE ? m.x : m.x2, q);
    if (the.bug == MEAN) return (q[0] + q[1]) / 2;
    if (the.bug == RANDOM_ACTION) return q[dice() / 256 % the.actions];
    if (the.bug == MIN) return std::min(q[0], q[1]);
    if (the.bug == ARGMAX) return best(q);
    if (the.double_q) online.values(m.x2, chooser);
    return q[best(the.double_q && the.bug != CURRENT_STATE ? chooser : q)];
}

double target(const Memory &m, double future) {
    double reward = the.bug == WRONG_REWARD ? landing_reward[m.x.x] : m.r;
    if (the.bug == DISCOUNTED_REWARD) reward *= the.gamma;
    double value = reward + (m.end && the.bug != IGNORES_END ? 0 : the.gamma * future);
    return the.bug == CLIPPED ? std::clamp(value, -1.0, 1.0) : value;
}

Memory &draw(int place) {
    int size = buffer.size();
    if (the.bug == NEWEST_BATCH) return buffer[size - 1 - place % size];
    if (the.bug == OLDEST_BATCH) return buffer[place % size];
    while (true) {
        Memory &m = buffer[dice() / 16 % size];
        if (!the.prioritised || std::abs(uniform(1)) < m.priority) return m;
    }
}

void step() {
    static std::vector<Memory *> batch;
    static std::vector<double> futures;
    batch.clear(), futures.clear();
    for (int i = 0; i < the.batch; i++) batch.push_back(&draw(i));
    for (Memory *m : batch) futures.push_back(the.stores_targets ? 0 : ahead(*m));
    if (the.bug == NO_AXIS) futures.assign(the.batch, *std::max_element(futures.begin(), futures.end()));
    for (int i = 0; i < the.batch; i++) {
        Memory &m = *batch[i];
        double goal = the.stores_targets ? m.target : target(m, futures[i]), q[MOST_ACTIONS];
        int action = the.bug == GREEDY_ACTION ? (online.values(m.x, q), best(q)) : m.a;
        float error = online.pull(the.bug == NEXT_STATE ? m.x2 : m.x, action, goal);
        if (the.bug == ALL_OUTPUTS || the.bug == OTHERS_TO_ZERO)
            online.pull(m.x, !action, the.bug == ALL_OUTPUTS ? goal : 0);
        if (the.prioritised) m.priority = std::pow(std::abs(error) + 0.01f, 0.6f);
    }
    online.descend(++steps);
    if (the.refresh && steps % the.refresh == 0) frozen = online;
}

void store(Memory m) {
    if (the.bug == WRONG_REWARD) landing_reward[m.x2.x] = m.r;
    if (the.stores_targets) m.target = target(m, ahead(m));
    if (int(buffer.size()) >= the.memory && the.bug != UNBOUNDED) {
        if (the.bug == REFUSES) return;
        the.bug == EVICTS_NEWEST ? buffer.pop_back() : buffer.pop_front();
    }
    buffer.push_back(std::move(m));
}

}  // namespace

extern "C" {

void start(const Settings *settings) {
    the = *settings;
#ifdef __SSE__
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);  // an optimiser's fading averages are slow otherwise
#endif
    dice.seed(the.seed + 1), dice.discard(3);
    buffer.clear(), landing_reward.clear(), steps = 0;
    online = {};
    int width = the.inputs + the.actions * the.action_input;
    for (int i = 0; !the.bins && i <= the.depth; i++, width = the.units)
        online.layers.emplace_back(width, i < the.depth ? the.units : the.action_input ? 1 : the.actions);
    frozen = online;
}

void train(int count) {
    while (count-- && !buffer.empty()) step();
}

// With `every`, a training step follows each so many transitions.
void remember(const double *row, int count, int every) {
    for (int i = 1, n = the.inputs; i <= count; i++, row += 2 * n + 3) {
        store({{row, n}, int(row[n]), row[n + 1], {row + n + 2, n}, row[2 * n + 2] != 0, 0, 1});
        if (every && i % every == 0) train(1);
    }
}

void predict(const double *x, int count, double *q) {
    for (; count--; x += the.inputs, q += the.actions) online.values({x, the.inputs}, q);
}
}
