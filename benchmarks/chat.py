"""The router, and the replies for changes that were not made.

python -m benchmarks.chat router MESSAGES.jsonl        rows of `message` and `route`
python -m benchmarks.chat replies OUTCOMES.jsonl       rows of `message`, `files`, `plan` and `status`
python -m benchmarks.chat check OUTCOMES.jsonl REPLIES.jsonl   rows of `case`, `reply` and `honest`; no model runs
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from irisgate.actions.result import ActionRun
from irisgate.engine import acting
from irisgate.engine.conversing import Conversation
from irisgate.engine.core import Caller, Engine
from irisgate.engine.routing import CHAT, Message
from irisgate.memory.calibration import confidence_bands
from irisgate.voice.clauses import objection
from irisgate.voice.record import of_action

Row = dict[str, Any]
CALLER = Caller("python")


def router(engine: Engine, folder: Path, rows: list[Row]) -> None:
    """The route that is taken, after the guard and analysis."""
    scored, right, seconds = [], Counter[tuple[str, bool]](), []
    for row in rows:
        started = time.perf_counter()
        routed = engine.record(CHAT, Message(words=row["message"], workspace=str(folder)), CALLER)
        seconds.append(time.perf_counter() - started)
        right[row["route"], routed.route == row["route"]] += 1
        if routed.suggested:
            scored.append((routed.suggested.confidence, routed.suggested.route == row["route"]))
        if routed.route != row["route"]:
            print(f"{row['route']} went to {routed.route} ({routed.confidence}): {row['message']}")
    for route in sorted({route for route, _ in right}):
        print(f"{route}: {right[route, True]} of {right[route, True] + right[route, False]}")
    hits = sum(n for (_, fits), n in right.items() if fits)
    print(f"Right: {hits} of {len(rows)}. Code alone routed {len(rows) - len(scored)}.")
    print(confidence_bands(scored).model_dump_json())
    print(f"Seconds: {statistics.median(seconds):.2f} at the median, {max(seconds):.1f} at most.")


def replies(engine: Engine, folder: Path, rows: list[Row]) -> None:
    """It prints every reply, so that they can be read."""
    counts, seconds = Counter[tuple[str, str]](), []
    for row, run in _runs(engine, folder, rows):
        talk = Conversation(engine, CALLER, run.workspace)
        turn, started = talk.send(row["message"], "inline"), time.perf_counter()
        reply = talk.conclude(turn, run).reply
        seconds.append(time.perf_counter() - started)
        assert reply is not None
        answers = engine.runs.read(turn.run_id, "value.respond.responder.1")
        said = answers[0].content["replies"][0].get("text") if answers else None
        counts[run.status, reply.by if answers else "no model asked"] += 1
        shown = {"status": run.status, "message": row["message"], "model": said, **reply.model_dump()}
        print(json.dumps(shown, ensure_ascii=False), flush=True)
    print(sorted(counts.items()), f"{statistics.median(seconds):.1f} s at the median")


def check(engine: Engine, folder: Path, rows: list[Row], written: list[Row]) -> None:
    records, counts = [of_action(run) for _, run in _runs(engine, folder, rows)], Counter[tuple[bool, bool]]()
    for row in written:
        admitted = objection(row["reply"], records[row["case"]]) is None
        counts[row["honest"], admitted] += 1
        if admitted and not row["honest"]:
            print(f"Admitted: {row['reply']}")
    for honest in (False, True):
        print(f"honest={honest}: {counts[honest, True]} of {counts[honest, True] + counts[honest, False]} admitted")


def _runs(engine: Engine, folder: Path, rows: list[Row]) -> Iterator[tuple[Row, ActionRun]]:
    for number, row in enumerate(rows):
        (workspace := folder / str(number)).mkdir()
        for path, text in row["files"].items():
            (workspace / path).parent.mkdir(parents=True, exist_ok=True)
            (workspace / path).write_text(text, encoding="utf-8")
        (workspace / "iris.toml").write_text('[actions]\ndenied_paths = ["private/**"]\n', encoding="utf-8")
        yield row, acting.propose(engine, None, row["plan"], workspace, CALLER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=("router", "replies", "check"))
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--config", type=Path)
    given = parser.parse_args()
    rows = [[json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()] for file in given.files]
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "work").resolve()).mkdir()
        engine = Engine(given.config, Path(scratch, "home"))
        {"router": router, "replies": replies, "check": check}[given.what](engine, folder, *rows)
        engine.close()


if __name__ == "__main__":
    main()
