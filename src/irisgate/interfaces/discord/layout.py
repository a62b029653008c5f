"""The gates' results as posts. The text is the terminal's; only the bold lines and the buttons are the bot's own."""

from irisgate.actions.result import ActionRun
from irisgate.deliberation.report import Report
from irisgate.engine.conversing import Turn
from irisgate.interfaces.discord.buttons import Button
from irisgate.interfaces.discord.posts import Post, block, escaped, joined, words
from irisgate.render.action import as_text, effects_by_step, summary
from irisgate.render.conversation import render_result
from irisgate.render.report import render_report
from irisgate.render.text import name, plain, visible

OPEN = ("awaiting_approval", "conflict")
_EFFECT = 300


def public(run: ActionRun) -> ActionRun:
    """Without the outputs that needed approval. Those are for the one who gave it, and not for a channel."""
    decision = run.decision
    is_open = decision and (decision.verdict == "proceed" or (run.status in OPEN and "secrets" not in decision.rules))
    return run if is_open else run.model_copy(update={"outputs": ()})


def of_turn(turn: Turn) -> list[Post]:
    if turn.action:
        return of_action(turn.action)
    text = plain(render_result(turn, None, with_preview=True))
    return joined(block(text, "report.txt" if turn.report else "notes.txt")) if text.strip() else []


def of_reply(turn: Turn) -> list[Post]:
    """No model's words stand beside a question to a person, nor repeat the gate's."""
    if not turn.reply or (turn.action and (turn.action.status in OPEN or turn.reply.text == turn.action.message)):
        return []
    return words(turn.reply.text)


def of_report(report: Report) -> list[Post]:
    return joined(block(plain(render_report(report)), "report.txt"))


def of_action(run: ActionRun, *, with_preview: bool = True) -> list[Post]:
    """The buttons come last, so none is sent unless the whole preview was."""
    bare = run.model_copy(update={"outputs": ()})
    brief = as_text(_without_diffs(bare), with_preview=with_preview)
    posts = [*of_outputs(public(run)), *block(as_text(bare, with_preview=with_preview), f"{run.run_id}.txt", brief)]
    if run.status in OPEN:
        posts.append(question(run))
    elif run.undoable:
        posts.append(Post(f"To take it back: `/undo run:{run.run_id}`"))
    return joined(posts)


def of_outputs(run: ActionRun) -> list[Post]:
    """Each line is marked, so that a file cannot pass for a preview."""
    lines = []
    for output in run.outputs:
        text = visible(output.text.replace("\r\n", "\n")).removesuffix("\n")
        lines.append(f"{output.action} {name(output.path)}")
        lines += [f"│ {line}" for line in text.split("\n")] if text else ["(nothing)"]
        lines += [name(output.note)] if output.note else []
    return joined(block("\n".join(lines), "output.txt")) if lines else []


def steps(run: ActionRun) -> int:
    """How many times a person is asked."""
    return max(1, len(effects_by_step(run)))


def question(run: ActionRun, step: int = 1) -> Post:
    """As at a terminal, each step that changes something is agreed to in turn."""
    others = [("Modify", Button.of(run, "modify"))] if not _is_undo(run) else []
    kill = ("Kill", Button.of(run, "kill"))
    if run.preview is None:
        picks = [(f"Preview reading {n}", Button.of(run, "pick", n)) for n in ((1, 2) if run.second_plan else (1,))]
        return Post(f"**Run {run.run_id}: the readings differ.**", buttons=(*picks, *others, kill))
    effects, label = effects_by_step(run), "Approve"
    if len(effects) > 1:
        asked = f"{step} of {len(effects)}: {escaped(effects[step - 1][:_EFFECT])}. Agree?"
        label = f"{'Approve' if step == len(effects) else 'Agree to'} {step} of {len(effects)}"
    elif effects and not run.preview.changes:
        asked = "not simulated. Run this for real, with no undo?"
    else:
        asked = f"{escaped(summary(run.preview))}. Apply exactly this?"
    buttons = ((label, Button.of(run, "approve", step)), *others, ("Reject", Button.of(run, "reject")), kill)
    return Post(f"**Run {run.run_id}, {asked}**", buttons=buttons)


def _is_undo(run: ActionRun) -> bool:
    return run.plan is not None and any(step.action == "undo" for step in run.plan.steps)


def _without_diffs(run: ActionRun) -> ActionRun:
    if run.preview is None:
        return run
    changes = tuple(change.model_copy(update={"diff": None}) for change in run.preview.changes)
    return run.model_copy(update={"preview": run.preview.model_copy(update={"changes": changes})})
