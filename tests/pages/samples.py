"""Reports and classes made by hand, with every kind of content that a page has to draw."""

import io
import math
import random
from base64 import b64encode

from PIL import Image

from qgrader.classroom.passages import Excerpt, Passage
from qgrader.classroom.rows import Row
from qgrader.classroom.similarity import Group, Pair
from qgrader.results import CheckResult, Finding, Report

HOSTILE = (
    "\"'></title></pre></svg></script><script>window.hacked=1</script>"
    '<img src="missing.png" onerror="window.hacked=1">{{ 7 * 7 }}&amp;'
)
EXACT = [0.4, 1.5, 0.4, 2.5, 1.5, 2.5]
GATES = [
    CheckResult("archive", "passed", 0, 0, "Unpacked 7 files"),
    CheckResult("hygiene", "passed", 0, 0, "No forbidden files"),
]


def report(checks, status="graded", score=0.0, **fields):
    defaults = {"submission": "one.zip", "sha256": "ab" * 32, "needs_review": False, "isolation": "full"}
    return Report(status=status, score=score, max_score=100, checks=checks, **defaults | fields)


def episode(seconds):
    """It pushes right for 5 steps, and then left."""
    steps = range(round(seconds / 0.02) + 1)
    share = [step / len(steps) for step in steps]
    return {
        "seconds": seconds,
        "ending": "fell",
        "force": [10 if step < 5 else -10 for step in steps[:-1]],
        "x": [2.4 * s**2 for s in share],
        "tilt": [0.2 * s * math.cos(19 * s) for s in share],
    }


def balance(**changes):
    draw = random.Random(0)
    metrics = {
        "player": "program",
        "game": "cartpole",
        "episodes": 100,
        "mean_seconds": 5.1,
        "capped_mean_seconds": 4.2,
        "capped_interval_seconds": [3.9, 4.5],
        "target_seconds": 5.0,
        "pass_seconds": 4.75,
        "episode_seconds": 10.0,
        "seconds": [min(draw.lognormvariate(1.5, 0.5), 10) for _ in range(100)],
        "endings": {"lasted": 8, "fell": 20, "off-track": 72, "cut-short": 0},
        "track_half_width": 2.4,
        "fallen_radians": 0.2094,
        "action_counts": [700, 300],
        "replays": {"worst": episode(1.2), "typical": episode(4.6)},
    }
    return CheckResult("balance", "failed", 34.13, 40, "Balanced for 4.2 s of 5 s", metrics | changes)


def play(**changes):
    """Its replay has three frames of one pixel: red, green and blue."""
    strip = Image.frombytes("RGB", (1, 3), bytes([255, 0, 0, 0, 255, 0, 0, 0, 255]))
    strip.resize((30, 60), Image.Resampling.NEAREST).save(file := io.BytesIO(), "WEBP", lossless=True)
    picture = {"image": f"data:image/webp;base64,{b64encode(file.getvalue()).decode()}"}
    picture |= {"width": 30, "height": 20, "frame_steps": [0, 40, 81]}
    metrics = {
        "player": "model",
        "game": "LunarLander-v3",
        "episodes": 5,
        "mean_return": 50,
        "interval_return": [-25, 125],
        "returns": [-200, -150, 100, 200, 300],
        "target": 200,
        "floor": -115,
        "endings": {"timeout": 0, "goal": 3, "crashed": 2},
        "replays": {
            "worst": {"return": -200, "ending": "crashed", "steps": 81} | picture,
            "typical": {"return": 100, "ending": "goal", "steps": 300},
        },
    }
    return CheckResult("play", "failed", 15.71, 30, "Mean return 50", metrics | changes)


def learner():
    network = {"steps": 512, "ratio": 0.8, "pass_ratio": 0.5, "ratios": [[0, 1.6], [64, 1], [512, 0.8]]}
    network["points"] = [[-0.5, -0.5], [0, 0.4], [0.5, 0.1]]
    kept = {"memory": 1024, "overfull": True, "kept": [1, 0.6, 1.4, 0.5, 0, -1, -2, 2], "tolerance": 0.4}
    rates = [{"asked": asked, "seen": seen} for asked, seen in [(0, 0), (0.25, 0.5), (0.5, 0.5), (1, 1.5)]]
    metrics = {"network": network, "replay": kept, "explore": {"choices": 192, "rates": rates}}
    return [CheckResult(id, "failed", 0, 5, "", own) for id, own in metrics.items()]


def chain(learned=EXACT, name="published", counts=(0, 100, 200, 400, 800, 1600)):
    history = [{"transitions": n, "values": [q * (1 - 0.995**n) for q in learned]} for n in counts]
    errors = [
        [entry["transitions"], max(abs(q - exact) for q, exact in zip(entry["values"], EXACT, strict=True))]
        for entry in history
    ]
    error = errors[-1][1]
    chains = [
        {"name": name, "error": error, "converged": error < 0.1, "credit": 0.5, "errors": errors},
        {"name": "hidden 1", "error": None, "converged": False, "credit": 0, "errors": []},
    ]
    chains = [run | {"weight": weight} for run, weight in zip(chains, [0.3333, 0.6667], strict=True)]
    metrics = {"exact": EXACT, "tolerance": 0.1, "history": history, "chains": chains}
    return CheckResult("chain", "failed", 5, 30, "Converged on 1 of 2 chains", metrics)


def full_report(text="NameError: name 'gamma' is not defined"):
    findings = [
        Finding("absolute-path", "warning", text, text, text, 3),
        Finding("crashed", "error", text, text, text, 12, text),
    ]
    build = CheckResult("build", "passed", 10, 10, text, {"command": text}, findings)
    checks = [*GATES, build, balance(), chain([0.4, 1.5, 0.4, 1, 1, 1], name=text), *learner()]
    return report(checks, score=49.13, submission=text, needs_review=True)


def class_rows(size):
    draw = random.Random(0)
    rows = []
    for number in range(size):
        points = {"balance": draw.choice([0, 9.5, 40, 40]), "chain": draw.choice([0, 12.25, 30, 30])}
        rows.append(
            Row(
                id=f"s{number}",
                name=f"Student {number}",
                status="graded",
                score=30 + sum(points.values()),
                max_score=100,
                late=number % 9 == 4,
                needs_review=number % 10 == 1,
                reasons=["The interval straddles the pass mark."] * (number % 10 == 1),
                points=points,
                codes=["borderline"] * (number % 10 == 1) + ["no-bootstrap"] * (number % 2),
                page=f"students/s{number}/report.html",
            )
        )
    return [*rows, Row(id="absent", status="missing", max_score=100)]


def pair(a, b, text="def learn(step):\n    return step"):
    """A group of these two."""
    passage = Passage(Excerpt(text, 10, 11, text), Excerpt("agent.py", 40, 41, text))
    return Group([a, b], [Pair(a, b, 0.87, True, [passage])])
