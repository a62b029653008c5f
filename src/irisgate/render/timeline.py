"""One run at a terminal: what happened when, a line for each entry."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from irisgate.engine.auditing import LoggedEntry, RunLog, asked
from irisgate.frozen import first_few
from irisgate.render.text import count, name, prose

_WIDTH = 160
_STYLES = {"request": "cyan", "outcome": "bold", "fault": "red", "failure": "red", "erasure": "yellow"}
# Entries that only a replay needs.
_SILENT = {"value.clock", "value.tools", "value.local_policy", "value.outputs", "value.sources", "value.entries"}


def render_timeline(run: RunLog) -> Iterator[RenderableType]:
    """Each request starts the clock anew, since an approval may come hours later."""
    yield Text(name(f"Run {run.run_id}: {run.command}, {run.status}{', erased' * run.erased}"), "bold")
    start = datetime.fromisoformat(run.started_at)
    for entry in run.log:
        time, family = datetime.fromisoformat(entry.time), entry.kind.partition(".")[0]
        if family in {"request", "erasure"}:
            start = time
            yield Text(f"{time:%Y-%m-%d %H:%M:%S}Z  {name(entry.actor)}", "cyan")
        if entry.kind not in _SILENT:
            said = prose(_words(entry))
            line = Text(f"  {entry.sequence:3}  {(time - start) / timedelta(seconds=1):+7.2f} s  ", "dim")
            yield Text.assemble(line, (said[:_WIDTH] + "…" * (len(said) > _WIDTH), _STYLES.get(family, "")))
    yield Text()


def _words(entry: LoggedEntry) -> str:
    content: Any = entry.content
    family, _, rest = entry.kind.partition(".")
    if not isinstance(content, dict):
        return entry.kind
    if describe := _KINDS.get(entry.kind):
        return describe(content)
    if family == "request":
        return f"{rest}: {words}" if (words := asked(content)) else rest
    if family in {"outcome", "fault"}:
        return " ".join([rest.replace("_", " ").upper(), content.get("message", "")])
    if family == "call":
        stage, _, attempt = rest.split(".")
        return f"{stage}: asked {', '.join(content['workers'])}" + f", attempt {attempt}" * (attempt != "1")
    if family == "failure":
        return f"{content['kind'].replace('_', ' ')}: {content['message']}"
    return _reply(content) if "replies" in content else entry.kind


def _reply(content: Any) -> str:
    model, replies = content["model"], content["replies"]
    read, written = (sum(reply.get(f"{side}_tokens", 0) for reply in replies) for side in ("prompt", "output"))
    verb = "answered" if any("text" in reply for reply in replies) else "gave nothing"
    tokens = f", {read:,} tokens in and {written:,} out" * bool(read + written)
    return f"  {model['model']} ({model['provider']}) {verb} in {content.get('seconds', 0):.2f} s{tokens}"


def _tally(names: Iterable[str]) -> str:
    return ", ".join(f"{number:,} {one.replace('_', ' ')}" for one, number in Counter(names).items())


def _dry_run(content: Any) -> str:
    changes = _tally(f"to {change['kind']}" for change in content["changes"]) or "no change"
    return f"dry run: {changes if content['changeset'] else content['problem'] or 'stopped'}"


def _targets(content: Any) -> str:
    paths = [target["path"] for step in content["steps"] for target in step["targets"]]
    return f"targets: {first_few(paths, 5) or 'none'}"


def _commit(content: Any) -> str:
    return "applied" if content["applied"] else f"rolled back {content.get('problem', '')}"


_KINDS: dict[str, Callable[[Any], str]] = {
    "value.settings": lambda c: f"settings of IRIS {c['version']}",
    "value.source": lambda c: f"read {c['name']} ({count(len(c['text']), 'character')}, SHA-256 {c['sha256'][:12]})",
    "value.listing": lambda c: f"listed the workspace: {count(len(c['entries']), 'name')}",
    "value.targets.slot_1": _targets,
    "value.targets.slot_2": lambda c: f"second reading's {_targets(c)}",
    "value.dry_run": _dry_run,
    "value.prior_state": lambda c: f"changed since the preview: {first_few(c['changed'], 5) or 'nothing'}",
    "value.premises": lambda c: f"premises: {c['problem'] or _tally(one['status'] for one in c['checked'])}",
    "value.commit": _commit,
    "value.recovery": lambda c: f"after a crash: {_commit(c)}",
    "value.perform": lambda c: c["problem"] or ("left to the proposer" if c.get("unseen") else "it ran"),
    "guard": lambda c: f"guard: {', '.join(f['code'] for f in c['findings']) or 'nothing found'}",
    "plan": lambda c: f"plan: {', '.join(step['action'] for step in c['steps'])}",
    "facts": lambda c: f"facts: {', '.join(fact for fact, holds in c.items() if holds is True).replace('_', ' ')}",
    "interpretation": lambda c: f"destructive terms: {', '.join(c['matched_terms']) or 'none'}",
    "decision": lambda c: f"decision: {c['verdict']} ({', '.join(c['rules'])})",
    "analysis": lambda c: f"claims: {_tally(claim['verdict'] for claim in c['claims']) or 'none'}",
    "field": lambda c: f"field {c['name']}: {c['status']}",
    "commit": lambda c: f"about to apply the change with digest {c['digest'][:12]}",
    "perform": lambda c: f"about to run {c['action']} for real",
    "passed": lambda c: f"{c['tool']}: {c['detail']}",
    "outcome.passed": lambda c: (
        f"PASSED {count(c['reads'], 'read')}" + f", {c['unreadable']:,} more unreadable" * bool(c["unreadable"])
    ),
    "value.experience": lambda c: f"experience: {', '.join(e['signature'] for e in c['experience']) or 'none'}",
    "value.route": lambda c: f"the router suggests {c['route']}, with confidence {c['confidence']:.2f}",
    "outcome.routed": lambda c: f"ROUTED {c['route']}" + f", as {c.get('intent')}" * ("intent" in c),
    "request.respond": lambda c: "respond" + f", to run {c.get('parent')}" * ("parent" in c),
    "outcome.replied": lambda c: f"REPLIED by the {c['by']}: {c['text']}",
    "outcome.remembered": lambda c: f"REMEMBERED from a {c['origin']}, for {c['user']} in {c['workspace']}",
    "outcome.queued": lambda _: "QUEUED for the cluster",
    "outcome.adopted": lambda c: f"ADOPTED for {c['workspace']} until {c['expires_at']}",
    "request.approve": lambda c: "approve" + f", by the standing rule {', '.join(c.get('rules', ()))}" * ("rules" in c),
    "erasure": lambda c: f"ERASED by {c['reason']}",
    "spool": lambda c: (
        f"the spool held {c['count']:,} entries, from {c['first']} to {c['last']}, hash {c['hash'][:12]}"
    ),
    "displaced": lambda c: f"displaced: entry {c['sequence']} of run {c['parent']}, {c['kind']}",
    "outcome.imported": lambda c: f"IMPORTED {', '.join(f'{n:,} {fate}' for fate, n in c.items() if n)}",
}
