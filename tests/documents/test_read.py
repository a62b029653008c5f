import os

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import fill, pdf

from irisgate import Source, UsageError
from irisgate.documents import read
from irisgate.documents.material import Material
from irisgate.documents.read import read_file, read_sources
from irisgate.documents.text import decode

CLEAN = "Café Müller charges €12 for lunch.\nIt’s closed on Sundays.\n"


def passages(tmp_path, name, content):
    return Material([read_file(str(fill(tmp_path, {name: content}) / name))]).passages


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, encoding, newline):
    (tmp_path / "a.txt").write_bytes(CLEAN.replace("\n", newline).encode(encoding))
    assert read_file(str(tmp_path / "a.txt")).text == CLEAN


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "is empty"),
        ("a.txt", b"\xef\xbb\xbf \r\n", "is empty"),
        ("a.pdf", b"", "is empty"),
        ("a.gif", b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff!\xf9\4\1\0\0\0\0,\0\0", "is not text"),
        ("a.docx", b"PK\3\4", "Export it"),
        ("a.pdf", b"%PDF-1.4 and no more", "is damaged"),
        ("a.pdf", pdf(None), "holds no readable text: page 1"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "Export it as DOCX or PDF"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "needs a password"),
    ],
    ids=range(9),
)
def test_an_unreadable_file_names_its_cause(tmp_path, name, content, cause):
    with pytest.raises(UsageError, match=cause):
        read_file(str(fill(tmp_path, {name: content}) / name))


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufeff")))
@example("A.")
@example("é")
def test_utf_8_is_never_taken_for_another_encoding(content):
    assert decode(content.encode())[0] == content


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(read.MAX_BYTES + 1)
    with pytest.raises(UsageError, match="limit of 200 MB"):
        read_file(str(tmp_path / "big.txt"))


def test_a_folder_lists_what_it_could_not_read(tmp_path):
    folder = fill(tmp_path / "d", {"a.md": "A.", "sub/b.txt": "B.", ".git/c": "C.", "blank.txt": "", "c.docx": b"PK"})
    os.mkfifo(folder / "pipe")
    documents, unread = read_sources([Source(path=str(folder))])
    assert [document.text for document in documents] == ["A.", "B."]
    assert [item.place for item in unread] == [str(folder / "c.docx"), str(folder / "pipe")]
    assert [document.text for document in read_sources([Source(path=f"{folder}/**/*.txt")])[0]] == ["B."]


def test_markdown_is_read_with_its_structure(tmp_path):
    content = "# Rent\n\nThe **rent** is\ndue. See [terms](http://x.test/a).\n\n"
    content += "It covers:\n\n1. water\n\n| A | B |\n|-|-|\n| x | 2 |"
    assert [(p.reading, p.locator, p.heading) for p in passages(tmp_path, "a.md", content)[1:]] == [
        ("The rent is due.", "lines 3-4", "Rent"),
        ("See terms.", "line 4", "Rent"),
        ("It covers:", "line 6", "Rent"),
        ("It covers: water", "line 8", "Rent"),
        ("A, B", "line 10", "Rent"),
        ("A is x; B is 2", "line 12", "Rent"),
    ]


def test_a_pdf_sentence_runs_over_lines_and_pages(tmp_path):
    content = pdf(["The landlord pays for struc-", "tural repairs. The tenant pays for"], ["water. That is all."])
    assert [(p.reading, p.locator) for p in passages(tmp_path, "a.pdf", content)] == [
        ("The landlord pays for structural repairs.", "page 1"),
        ("The tenant pays for water.", "pages 1-2"),
        ("That is all.", "page 2"),
    ]


def test_a_text_without_breaks_is_split_and_nothing_is_cut(tmp_path):
    content = " ".join(f"item{number}," for number in range(9000))
    found = passages(tmp_path, "a.txt", content)
    assert max(len(passage.quote) for passage in found) <= 600
    assert all(passage.quote in content for passage in found)
    assert "".join(passage.quote for passage in found).replace(" ", "") == content.replace(" ", "")
