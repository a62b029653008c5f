import io
import zipfile
from pathlib import Path

import pytest

from irisgate import UsageError
from irisgate.deliberation.draft import read_draft
from irisgate.documents.formats.numbering import spelled
from irisgate.documents.read import read_bytes

LEASE = (Path(__file__).parent / "files/lease.docx").read_bytes()  # Written by LibreOffice.
NAMES = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:x="urn:other"'


def docx(body, prologue="", **parts):
    def links(kinds):
        return (
            "<Relationships>"
            + "".join(f'<Relationship Id="{k}" Type="t/{k}" Target="/word/{k}.xml"/>' for k in kinds)
            + "</Relationships>"
        )

    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", links(["officeDocument"]))
        archive.writestr("word/_rels/officeDocument.xml.rels", links(parts))
        for kind, content in {"officeDocument": f"<w:body>{body}</w:body>", **parts}.items():
            archive.writestr(f"word/{kind}.xml", f"{prologue}<w:root {NAMES}>{content}</w:root>")
    return out.getvalue()


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def test_a_document_from_a_word_processor_is_read_with_its_places(located):
    found = located("lease.docx", LEASE)
    assert {
        ("Deposit: 1,900 euros", "table 1, row 3"),
        ("The term is five years.", "paragraph 2"),
        ("The Tenant may not: sublet the flat.", "paragraph 5 (b)"),
        ("Item is Insurance; Paid by Landlord; Annual cost is 380; Remarks is Fire only", "table 2, row 4"),
        ("Keys are at the desk.", "text box 1"),
        ("The rent excludes water.", "footnote 1"),
        ("Ruiz Estates - Confidential", "page header"),
    } <= set(found)
    assert [reading[:15] for reading, place in found if place == "paragraph 6 (2)"] == ["The Landlord is"]


def test_a_document_can_be_a_draft():
    claims, _ = read_draft(read_bytes(LEASE, "draft").text)
    assert "The Tenant may not: keep pets;" in [claim.reading for claim in claims]


def test_only_what_a_reader_sees_with_changes_accepted_is_read(readings):
    box = f"<w:txbxContent>{paragraph('It is boxed.')}</w:txbxContent>"
    body = [
        paragraph(run("The rent is ") + f"<w:del>{run('900')}</w:del>", "<w:rPr><w:del/></w:rPr>"),
        paragraph(
            f"<w:ins>{run('950')}</w:ins>" + run(" or 1", "<w:vanish/>") + run(" euros.", '<w:vanish w:val="0"/>')
        ),
        paragraph(f"<w:moveFrom>{run('It moved.')}</w:moveFrom>" + run("It is struck.", "<w:strike/>")),
        f"<w:sdt><w:sdtContent>{paragraph('<w:moveTo>' + run('It moved.') + '</w:moveTo>')}</w:sdtContent></w:sdt>",
        paragraph(
            "<w:r><w:instrText>REF a</w:instrText></w:r>"
            + run("It costs 50")
            + run("2", '<w:vertAlign w:val="superscript"/>')
            + run(".")
        ),
        paragraph(
            f"<w:r><x:AlternateContent><x:Choice>{box}</x:Choice><x:Fallback>{box}</x:Fallback></x:AlternateContent></w:r>"
        ),
    ]
    assert readings("a.docx", docx("".join(body))) == [
        "The rent is 950 euros.",
        "It moved.",
        "It costs 50^2.",
        "It is boxed.",
    ]


def test_automatic_numbers_count_restart_and_come_from_styles():
    def level(depth, form, text):
        return (
            f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/></w:lvl>'
        )

    def listed(name, depth):
        return f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{name}"/></w:numPr>'

    numbering = f"""<w:abstractNum w:abstractNumId="7">{level(0, "decimal", "Article %1")}
        {level(1, "lowerRoman", "%1.%2")}</w:abstractNum>
        <w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>
        <w:num w:numId="2"><w:abstractNumId w:val="7"/>
        <w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num>"""
    styles = f'<w:style w:styleId="A"><w:pPr>{listed(1, 0)}</w:pPr></w:style>'
    kinds = [
        listed(1, 0),
        listed(1, 1),
        listed(1, 1),
        '<w:pStyle w:val="A"/>',
        listed(1, 1),
        listed(2, 0),
        listed(2, 0),
    ]
    data = docx("".join(paragraph("x", kind) for kind in kinds), numbering=numbering, styles=styles)
    text = read_bytes(data + b"word/document", "input").text
    assert text.split(" x\n\n") == ["Article 1", "1.i", "1.ii", "Article 2", "2.i", "Article 9", "Article 10 x"]
    assert [spelled(28, "lowerLetter"), spelled(1949, "upperRoman")] == ["bb", "MCMXLIX"]


def test_merged_cells_fill_their_rows_and_a_deleted_row_is_gone(readings):
    def row(*cells, properties="", merge=""):
        texts = [f"<w:tc><w:tcPr>{merge * (not i)}</w:tcPr>{paragraph(cell)}</w:tc>" for i, cell in enumerate(cells)]
        return f"<w:tr><w:trPr>{properties}</w:trPr>{''.join(texts)}</w:tr>"

    rows = row("Party", "Duty", properties="<w:tblHeader/>") + row(
        "Tenant", "water | gas", merge='<w:vMerge w:val="restart"/>'
    )
    rows += row("", "power", merge="<w:vMerge/>") + row("Agent", "all", properties="<w:del/>")
    assert readings("a.docx", docx(f"<w:tbl>{rows}</w:tbl>"))[1:] == [
        "Party is Tenant; Duty is water | gas",
        "Party is Tenant; Duty is power",
    ]


def test_a_picture_that_fills_a_page_is_unread(read):
    picture = paragraph('<w:r><w:drawing><x:extent cx="6000000" cy="8500000"/></w:drawing></w:r>')
    assert [item.place for item in read("a.docx", docx(paragraph("It follows.") + picture))[1]] == [
        "a.docx, the picture after paragraph 1"
    ]


def test_an_entity_does_not_open_another_file(readings, tmp_path):
    (tmp_path / "secret").write_text("secret")
    prologue = f'<!DOCTYPE r [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    assert readings("a.docx", docx(paragraph("It is open.&e;"), prologue)) == ["It is open."]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: docx(" " * 25_000_000), "200 times its size"),
        (lambda: docx("<w:sdt>" * 300 + "</w:sdt>" * 300), "200 levels"),
        (lambda: docx("<w:sdt>" * 5000 + "</w:sdt>" * 5000), "200 levels"),
        (lambda: docx("<w:p>"), "is damaged"),
        (lambda: LEASE[:3000], "is damaged"),
    ],
)
def test_a_hostile_or_broken_file_is_refused(read, content, cause):
    with pytest.raises(UsageError, match=cause):
        read("a.docx", content())
