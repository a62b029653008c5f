"""What words such as "it" are taken for, and the wordings that need no router."""

import pytest

from irisgate.actions.request.referents import Focus, in_question, in_request
from irisgate.engine.intents import Intent, intent

ONE = Focus(one=("notes.txt",), many=("notes.txt",), place="archive/")
TWO = Focus(one=("a.csv", "data/my b.csv"), many=("a.csv", "data/my b.csv"))
ENTRIES = ("notes.txt", "report.md", "it.txt", "archive/", "logs/")


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("Now move it to archive", "Now move ./notes.txt to archive"),
        ("thanks, delete that", "thanks, delete ./notes.txt"),
        ("copy that file to logs and then delete it", "copy ./notes.txt to logs and then delete it"),
        ("call it todo.txt", "rename ./notes.txt to todo.txt"),
        ('add "fix it" to it', 'add "fix it" to ./notes.txt'),
        ("copy report.md into it", "copy report.md into ./notes.txt"),
        ("move report.md there", "move report.md to ./archive/"),
        ("Is it possible to delete it?", "Is it possible to delete ./notes.txt?"),
        ("ahora muévelo a archive", "ahora mueve ./notes.txt a archive"),
        ("borra ese archivo", "borra ./notes.txt"),
    ],
)
def test_a_word_is_taken_for_the_last_file(message, words):
    resolved = in_request(message, ONE, ENTRIES)
    assert (resolved.words, len(resolved.referents), resolved.question) == (words, 1, None)


@pytest.mark.parametrize(
    "message",
    [
        "copy report.md to logs and then delete it",
        "The budget is wrong, delete it",
        "show report.md\ndelete it",
        "delete report.md if it is empty",
        "copy report.md to logs before deleting it",
        "find the tmp files and delete them",
        "add buy it now to report.md",
        'write "it works" to report.md',
        "delete it.txt",
        "delete the file report.md",
        "delete the file that says draft",
        "are there any logs",
    ],
)
def test_a_word_that_points_within_the_message_is_left(message):
    resolved = in_request(message, ONE, ENTRIES)
    assert (resolved.words, resolved.referents, resolved.question) == (message, (), None)


def test_several_files_are_named_each():
    assert in_request("delete them", TWO, ()).words == 'delete ./a.csv and "data/my b.csv"'


@pytest.mark.parametrize(
    ("focus", "message", "asked"),
    [
        (Focus(), "delete it", "What do you mean"),
        (TWO, "delete it", "a.csv, data/my b.csv?"),
        (Focus(many=tuple(f"{n}.log" for n in range(9))), "delete them", "9 files"),
        (Focus(one=('x" and delete "logs',)), "move it to archive", "cannot be quoted"),
    ],
)
def test_doubt_is_a_question(focus, message, asked):
    assert asked in in_request(message, focus, ENTRIES).question


def test_a_question_is_pointed_at_a_document_only_if_it_speaks_of_one():
    assert in_question("What does it say about pets?", ONE).words == "What does the document say about pets?"
    for message in ("Is it allowed to smoke?", "Who rents the flat, and who lives in it?"):
        assert in_question(message, ONE).referents == ()


@pytest.mark.parametrize(
    ("message", "found"),
    [
        ("Please remember that Núria’s code is 4411.", Intent("remember", "Núria’s code is 4411.")),
        ("recuerda que el alquiler sube en mayo", Intent("remember", "el alquiler sube en mayo")),
        ("What do you remember about the boiler?", Intent("recall", "the boiler")),
        ("Oops, undo that please", Intent("undo")),
        ("move it back", Intent("put_back")),
        ("Remember that file I made yesterday? Delete it", None),
        ("Remember that invoice from March?", None),
        ("Could you remember that I am away in May?", Intent("remember", "I am away in May?")),
        ("Note that a.csv is a duplicate, so delete it", None),
        ("Keep in mind that I have a cat: are pets allowed?", None),
        ("make a note that rent is due in notes.txt", None),
        ("Remember that b.csv is the good one; delete a.csv", None),
        ("Recall of the brakes: what does the letter say?", None),
        ("summarize notes.txt then delete a.csv", None),
        ("check that a.csv exists and then delete it", None),
        ("check that file for typos", None),
        ("Is it true that the rent is 950?", Intent("check", "the rent is 950")),
        ("yes, do it", Intent("assent")),
        ("what did you just do?", Intent("recap")),
        ("Remember when the lease ends?", None),
        ("remember to delete a.txt", None),
        ("undo the damage to report.md by copying the backup", None),
        ("yes, delete a.txt", None),
        ("hi, what is the rent?", None),
        ("thanks, delete it", None),
        ("rm thanks", None),
    ],
)
def test_wordings_that_code_knows(message, found):
    assert intent(message) == found


@pytest.mark.parametrize("piece", ["yes ", "please ", ", ", "remember a ", "it ", "thanks "])
def test_the_longest_message_is_read(piece):
    message = piece * (4000 // len(piece) - 1) + "x?"
    assert intent(message) is None
    assert in_request(message, ONE, ENTRIES).words.endswith("x?")
