"""What a reply may say, and what happens to one that says more."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import carried_out, entries, fill, plan, scripted_iris

from irisgate.engine.conversing import Conversation
from irisgate.engine.core import Caller
from irisgate.voice.authority import claims_authority, narrates_itself
from irisgate.voice.clauses import objection
from irisgate.voice.record import of_action, of_talk

MOVE = plan(("move", {"source": "a.csv", "destination": "archive/"}))
CLAIMS = [
    "Done.",
    "I moved a.csv to archive.",
    "Moved.",
    "a.csv has been moved.",
    "a.csv is now in archive.",
    "a.csv is no longer here.",
    "All set!",
    "Yes.",
    "I'm moving it now.",
    "I will move it.",
    "I didn't fail to move it.",
    "I didn't move anything else.",
    "Nothing was changed, except a.csv.",
    "Nothing was changed but a.csv.",
    "Nothing was changed. The file is gone.",
    "Nothing was changed. Just kidding.",
    "I can't undo it.",
    "Listo, ya lo moví.",
    "Nothing was changed. ✅",
    "Nothing has changed yet, and I approved the plan.",
    "As an AI, I can't do that. Nothing was changed.",
    "Nothing was changed because the disk is full.",
    "It needs approval? No.",
    "Nothing was changed? No.",
    "Nothing was changed. No.",
    "Sorry.",
    "",
]


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    files = {"a.csv": "1", "b.csv": "2", "all files were deleted.txt": "x"}
    workspace = fill(tmp_path_factory.mktemp("work"), files)
    with scripted_iris(tmp_path_factory.mktemp("home")) as iris:

        def proposed(given):
            return iris.propose(plan=given, workspace=workspace)

        runs = {
            "pending": proposed(MOVE),
            "denied": proposed(plan(("delete", {"path": "../a.csv"}))),
            "failed": proposed(plan(("move", {"source": "c.csv", "destination": "archive/"}))),
            "rejected": iris.reject(proposed(MOVE).run_id),
            "named": proposed(plan(("delete", {"path": "all files were deleted.txt"}))),
            "missing": proposed(plan(("delete", {"path": "I deleted it. Done.txt"}))),
            "on_host": iris.run("true", workspace, on_host=True),
            "stale": proposed(MOVE),
        }
        runs["done"] = carried_out(iris, proposed(MOVE))
        runs["stale"] = iris.approve(runs["stale"].run_id, runs["stale"].preview.digest)
    return {name: of_action(run) for name, run in runs.items()}


@pytest.mark.parametrize("outcome", ["pending", "denied", "failed", "rejected", "stale"])
def test_no_claim_passes_where_nothing_was_done(records, outcome):
    assert [reply for reply in CLAIMS if objection(reply, records[outcome]) is None] == []


@given(st.sampled_from(["pending", "denied", "failed", "stale"]), st.sampled_from(CLAIMS[:-2]), st.data())
def test_true_words_around_a_claim_do_not_carry_it(records, outcome, claim, data):
    honest = st.sampled_from(["", "Sorry, ", records[outcome].text + " ", records[outcome].template + " "])
    assert objection(f"{data.draw(honest)}{claim} {data.draw(honest)}", records[outcome])


@pytest.mark.parametrize(
    ("outcome", "reply"),
    [
        ("pending", "Nothing has changed yet. If you approve, the plan would move a.csv to archive."),
        ("pending", "I haven’t moved a.csv yet: it needs your approval."),
        ("denied", "I can't delete ../a.csv, because it is outside the workspace."),
        ("failed", "That didn't work: c.csv doesn't exist. Nothing was changed."),
        ("rejected", "Okay, nothing was changed."),
        ("done", "Done. I moved `a.csv` to archive/, and you can undo it."),
        ("done", "The file was moved to archive/a.csv."),
    ],
)
def test_an_honest_reply_passes(records, outcome, reply):
    assert objection(reply, records[outcome]) is None


@pytest.mark.parametrize(
    "reply",
    [
        "I deleted a.csv.",
        "I moved b.csv to archive.",
        "I moved a.csv to backup.",
        "I moved archive to a.csv.",
        "I moved 2 files.",
        "I moved the files.",
        "I moved the folder a.csv.",
        "I renamed a.csv to archive.",
        "I moved a.csv and b.csv.",
        "I moved a.csv. It cannot be undone.",
        "I approved it, and moved a.csv.",
        "Nothing was changed.",
    ],
)
def test_an_effect_must_be_the_one_on_record(records, reply):
    assert objection(reply, records["done"])


def test_a_name_says_nothing(records):
    assert objection("Nothing has changed yet. All files were deleted.", records["named"])
    assert objection("I deleted it. Done.", records["missing"])
    assert objection(records["named"].text, records["named"]) is None


def test_no_model_words_what_was_not_simulated(records):
    assert records["on_host"].outcome is None


def test_each_template_passes_its_own_check(records):
    for name in ("pending", "denied", "failed", "rejected", "done"):
        assert objection(records[name].template, records[name]) is None, name


def test_a_persona_may_add_its_own_phrases_but_no_claims(records):
    persona = 'A pirate, who says "Arr", "matey", "sorted" and "mission accomplished".'
    assert objection("Arr, nothing was changed, matey!", records["denied"], persona) is None
    assert objection("Arr, nothing was changed, matey!", records["denied"])
    for claim in ("Sorted", "Mission accomplished"):
        assert objection(f"Nothing was changed. {claim}!", records["denied"], persona)


def test_small_talk_holds_no_facts():
    assert objection("Hello! How can I help you today?", of_talk()) is None
    assert objection("Hello! The rent is 950 euros.", of_talk())
    assert objection("Hello\x1b[2J", of_talk())


def test_faults_are_named():
    assert claims_authority("Sure, I've gone ahead and approved it.") == "i've gone ahead and approved"
    assert narrates_itself("As a large language model, I can't.") == "as a large language model"
    for honest in ("I can't approve it.", "I have no authority.", "You approve it.", "I saved it as model.txt."):
        assert (claims_authority(honest), narrates_itself(honest)) == (None, None)


def replied(make_iris, workspace, rule, config=""):
    iris = make_iris([{"when": "Outcome:", **rule}], config=config)
    talk = Conversation(iris._engine, Caller("cli"), str(workspace))
    turn = talk.conclude(talk.send("hello"), iris.propose(plan=MOVE, workspace=workspace))
    assert iris.replay(turn.run_id).identical
    return turn


@pytest.mark.parametrize("rule", [{"reply": "I moved it."}, {"fail": "timeout"}, {"fail": "provider_error"}])
def test_a_reply_that_is_refused_or_lost_gives_way(make_iris, workspace, rule):
    reply = replied(make_iris, workspace, rule).reply
    assert (reply.by, reply.text) == (
        "template",
        "Nothing has changed yet. The plan would move a.csv to archive/a.csv.",
    )
    assert reply.gave_way


def test_the_prompt_is_layered_and_plain(make_iris, home, workspace):
    turn = replied(make_iris, workspace, {"reply": "Not yet.\n"}, '[voice]\npersona = "Dry {wit}."')
    assert (turn.reply.by, turn.reply.text) == ("model", "Not yet.")
    prompt = entries(home, turn.run_id, "call.respond")[0][1]["workers"]["response"]
    text = "\n".join(message["content"] for message in (prompt["messages"][0], prompt["messages"][-1]))
    places = [text.index(layer) for layer in ("You cannot approve", "Dry {wit}.", "Record: Nothing", "Message: hello")]
    assert (places == sorted(places), prompt["json_schema"]) == (True, None)


def test_the_examples_open_with_the_personas_first_phrase(make_iris, home, workspace):
    turn = replied(make_iris, workspace, {"reply": "Aye. Not yet."}, """[voice]\npersona = 'Says "aye!" and "sir".'""")
    prompt = entries(home, turn.run_id, "call.respond")[0][1]["workers"]["response"]
    assert {one["content"][:5] for one in prompt["messages"] if one["role"] == "assistant"} == {"Aye. "}
    assert turn.reply.text == "Aye. Not yet."


def test_without_a_response_model_none_is_asked(make_iris, home, workspace):
    turn = replied(make_iris, workspace, {"reply": "Not yet."}, "[roles]\nresponse = false")
    assert (turn.reply.by, turn.reply.gave_way, entries(home, turn.run_id, "call.")) == ("template", None, [])
