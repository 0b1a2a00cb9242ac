"""Each kit's game against the grader's, through a small program that prints what the kit computes."""

import numpy as np
import pytest

from qgrader.games import CART_GAMES
from qgrader.starters import kit_files
from tests.starters.kits import each_language, shell
from tests.support import write_tree

# Each reads lines of a state and an action, and prints the move, the next state, its tilt and its ending.
PROBES = {
    "python": (
        "probe.py",
        "python3 probe.py",
        """
import sys, numpy as np, game
rows = np.loadtxt(sys.stdin)
actions = rows[:, 4].astype(int)
after = game.step(rows[:, :4], actions)
np.savetxt(sys.stdout, np.column_stack([game.MOVES[actions], after, game.tilt(after), game.ended(after)]))
""",
    ),
    "java": (
        "Probe.java",
        "javac --release 11 Probe.java && java Probe",
        """
public class Probe {
    public static void main(String[] args) {
        for (java.util.Scanner lines = new java.util.Scanner(System.in); lines.hasNextLine(); ) {
            double[] row = ModelFile.numbers(new java.util.StringTokenizer(lines.nextLine()));
            double[] after = Game.step(row, (int) row[4]);
            String state = java.util.Arrays.toString(after).replaceAll("[\\\\[\\\\],]", "");
            int ended = Game.ended(after) ? 1 : 0;
            System.out.println(Game.MOVES[(int) row[4]] + " " + state + " " + Game.tilt(after) + " " + ended);
        }
    }
}
""",
    ),
    "cpp": (
        "probe.cpp",
        "g++ -std=c++17 -o probe probe.cpp && ./probe",
        """
#include "game.hpp"
int main() {
    for (char line[500]; std::fgets(line, sizeof line, stdin);) {
        Numbers row = read_numbers(line), after = game::step(row, int(row[4]));
        std::printf("%g %s %.17g %d\\n", game::MOVES[int(row[4])], join(after, " ").c_str(),
                    game::tilt(after), game::ended(after));
    }
}
""",
    ),
}
# Wide enough to meet the track's ends, the walls, falling, and the jump in the course's angle.
SPREADS = {"cartpole": [2.6, 2, 0.3, 2], "course": [1, 0.4, np.pi, 0.5]}


@each_language
@pytest.mark.parametrize("name", CART_GAMES)
def test_a_kit_steps_as_the_grader_does(language, name, tmp_path):
    random, game = np.random.default_rng(0), CART_GAMES[name]
    states = random.uniform(-1, 1, (400, 4)) * SPREADS[name]
    rows = np.column_stack([states, random.integers(2, size=len(states))])
    probe, command, source = PROBES[language]
    write_tree(tmp_path, {**kit_files(language, name), probe: source})

    run = shell(command, tmp_path, "".join(" ".join(map(str, row)) + "\n" for row in rows.tolist()))

    assert run.returncode == 0, run.stderr
    printed = np.loadtxt(run.stdout.splitlines())
    moves = printed[:, 0]
    after = game.step(states, moves)
    assert np.isin(moves, range(game.actions)).all() if game.actions else np.isfinite(moves).all()
    assert set(np.sign(game.force(moves))) == {-1, 1}
    assert 0 < game.ended(after).mean() < 1
    expected = np.column_stack([after, game.tilt(after), game.ended(after)])
    np.testing.assert_allclose(printed[:, 1:], expected, rtol=0, atol=1e-12)
