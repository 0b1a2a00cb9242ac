"""One Gymnasium episode, to be shown move by move."""

from qgrader.games.gymnasium import engine
from qgrader.games.gymnasium.game import GymnasiumGame
from qgrader.games.gymnasium.pictures import as_text
from qgrader.games.matches import Match, Player


class GymnasiumMatch(Match):
    def __init__(self, game: GymnasiumGame, seed: int) -> None:
        self.game, self.total, self._outcome = game, 0.0, "unfinished"
        with engine.running(game.name):
            drawing = game.make().metadata
            modes = [mode for mode in ("ansi", "rgb_array") if mode in drawing.get("render_modes", ())]
            self._env = game.make(*modes[:1])
            self._observation = self._env.reset(seed=seed)[0]
        self.move_seconds = 1 / drawing.get("render_fps", 10)

    def play(self, player: Player) -> None:
        action = int(player(self.game.flatten([self._observation]))[0]) + self.game.first_action
        with engine.running(self.game.name):
            self._observation, reward, ended, timed_out, _ = self._env.step(action)
        self.total += float(reward)
        self.moves += 1
        if ended or timed_out:
            self._outcome = self.game.endings[self.game.ending(ended, float(reward))]

    @property
    def outcome(self) -> str:
        return self._outcome

    def picture(self) -> list[str]:
        with engine.running(self.game.name):
            lines = as_text(self._env)
        how = f" Ending: {self.outcome}." if self.over else ""
        return [*lines, f"Return {self.total:.4g} after {self.moves} move{'s' * (self.moves != 1)}.{how}"]

    def record(self) -> dict[str, object]:
        return {"game": self.game.name, "outcome": self.outcome, "moves": self.moves, "return": self.total}
