"""What code makes of a request before a model sees it, and which of a model's plans it then lets through."""

import pytest
from support import fill, plan

from irisgate.actions.request.listing import listing
from irisgate.actions.request.outline import outline
from irisgate.actions.workspace import Workspace

FILES = {
    "shopping list.txt": "eggs\nmilk\n",
    "essay.md": "Written in Porto.\n",
    "essay.md.bak": "",
    "list.txt": "",
    "app.json": '{"fontSize": 12, "server": {"port": 80, "debug": true}}',
    "notices/water shutoff.txt": "Tuesday\n",
    "out/a.csv": "",
    "out/b.csv": "",
    "out/keep.txt": "",
    "home/notes.md": "",
    "work/notes.md": "",
}
SHOPPING = "shopping list.txt"


@pytest.fixture
def folder(tmp_path):
    return fill(tmp_path / "folder", FILES)


def outlined(request, folder):
    """Each step as its action and values, where the outline leaves no choice."""
    slots = outline(request, listing(request, Workspace(folder)))
    return [(option.action, *(value for (value,) in option.arguments.values())) for (option,) in slots]


@pytest.mark.parametrize(
    ("words", "steps"),
    [
        ("list the out folder", [("list_dir", "out")]),
        ("remind me what the water notice says", [("read_file", "notices/water shutoff.txt")]),
        ("Which files mention 'Porto'?", [("search", ".", "Porto")]),
        ("Delete everything in out except keep.txt", [("delete", "out/*", ["keep.txt"])]),
        ("rm list.txt essay.md", [("delete", "list.txt"), ("delete", "essay.md")]),
        ("Borra el notes.md de work", [("delete", "work/notes.md")]),
        ("take milk off the shopping list", [("replace_text", SHOPPING, "milk\n", "")]),
        ("add to list.txt: delete the spare keys", [("append_file", "list.txt", "delete the spare keys")]),
        ("Create door sign.txt with the text 'Shut'", [("write_file", "door sign.txt", "Shut")]),
        ("mkdir docs", [("make_dir", "docs")]),
        ("bump the font size in app.json to 16", [("set_key", "app.json", "fontSize", "16")]),
        ("From now on, turn debug off in app.json", [("set_key", "app.json", "server.debug", False)]),
        ("Use 81 as the port value in app.json", [("set_key", "app.json", "server.port", "81")]),
        ("Move the csv files in out to home", [("move", "out/*.csv", "home/")]),
        ("tuck list.txt in with the notices", [("move", "list.txt", "notices/")]),
        ("make a copy of the out folder called old", [("copy", "out", "old")]),
        (
            "Delete list.txt, but first copy it to home",
            [("copy", "list.txt", "home/"), ("delete", "list.txt")],
        ),
        (
            "Rename essay.md to draft.md and replace Porto with Faro in it",
            [("move", "essay.md", "draft.md"), ("replace_text", "draft.md", "Porto", "Faro")],
        ),
        (
            "- remove the out folder\n- rename list.txt to todo.txt",
            [("delete", "out"), ("move", "list.txt", "todo.txt")],
        ),
    ],
)
def test_a_plain_request_leaves_one_plan(folder, words, steps):
    assert outlined(words, folder) == steps


@pytest.mark.parametrize(
    ("words", "step"),
    [
        ("Delete notes.md", ("delete", {"path": "home/notes.md"})),
        ("Only keep.txt should survive in out; wipe the rest", ("delete", {"path": "out/keep.txt"})),
        ("Rather than deleting list.txt, park it in home", ("delete", {"path": "list.txt"})),
        ("The essay is in, I don't need its backup so remove that", ("delete", {"path": "essay.md"})),
        ("Rescue keep.txt by moving it to home, and then delete the out folder", ("delete", {"path": "out"})),
        ("One more line for list.txt: delete the spare keys", ("delete", {"path": "list.txt"})),
        ("Delete list.txt if it is empty", ("delete", {"path": "list.txt"})),
        ("Delete the blurry csv files in out", ("delete", {"path": "out/*.csv"})),
        ("Clean up the out folder", ("delete", {"path": "out/*"})),
        ("Delete list.txt and email essay.md", ("delete", {"path": "list.txt"})),
        ("Send list.txt to Maria", ("move", {"source": "list.txt", "destination": "Maria/"})),
        ("Add 'tea' at the top of list.txt", ("append_file", {"path": "list.txt", "content": "tea"})),
        (
            "Add that thing I forgot to list.txt",
            ("append_file", {"path": "list.txt", "content": "that thing I forgot"}),
        ),
        ("We are out of tea, add it to list.txt", ("append_file", {"path": "list.txt", "content": "it"})),
        ("Add 'tea' to list.txt and essay.md", ("append_file", {"path": "list.txt", "content": "tea"})),
        ("Create essay.md", ("write_file", {"path": "essay.md", "content": ""})),
    ],
)
def test_a_likely_misreading_gets_a_question(make_iris, folder, words, step):
    run = make_iris([{"reply": plan(step)}]).propose(words, folder)
    assert (run.status, run.preview) == ("cannot_plan", None)


def test_a_file_of_secrets_is_not_opened_for_the_listing(folder):
    fill(folder, {".env": "TOKEN=Porto\n"})
    held = listing("Replace Porto with Faro in .env and essay.md", Workspace(folder)).phrases
    assert ("Porto" in held["essay.md"], ".env" in held) == (True, False)
