/** One step of experience. Where end is true the episode ended, and nextState has no value. */
final class Transition {
    final double[] state, nextState;
    final int action;
    final double reward;
    final boolean end;

    Transition(double[] state, int action, double reward, double[] nextState, boolean end) {
        this.state = state;
        this.action = action;
        this.reward = reward;
        this.nextState = nextState;
        this.end = end;
    }
}
