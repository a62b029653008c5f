import io
import shutil
import zlib
from pathlib import Path

import pikepdf
import pypdfium2
import pytest
from servers import missing

from irisgate import Source, UsageError
from irisgate.cache import Cache
from irisgate.documents.document import Document
from irisgate.documents.material import Material
from irisgate.documents.read import read_sources

FILES = Path(__file__).parent / "files"  # LibreOffice wrote both files from one text.
LEFT = ["The landlord pays for all struc-", "tural repairs to the roof and for", "any claim that is made by a third-"]
RIGHT = ["party insurer of the building. The", "tenant pays for water and for the", "power that is used in the flat."]


def drawn(*texts):
    """Each text has its left edge and its distance from the top of the page."""
    return b" ".join(b"BT /F 11 Tf %d %d Td (%s) Tj ET" % (x, 792 - y, text.encode("cp1252")) for x, y, text in texts)


def document(*pages, change=lambda pdf: None, **options):
    pdf, out = pikepdf.new(), io.BytesIO()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica", "/Encoding": "/WinAnsiEncoding"}
    for content in pages:
        page = pdf.add_blank_page()
        page.Resources = pikepdf.Dictionary({"/Font": {"/F": {key: pikepdf.Name(name) for key, name in font.items()}}})
        page.Contents = pdf.make_stream(content)
    change(pdf)
    pdf.save(out, compress_streams=False, **options)
    return out.getvalue()


def picture(content, kind):
    out = io.BytesIO()
    image = (
        pypdfium2.PdfDocument(document(content))[0].render(scale=2.5, grayscale=True, crop=(0, 560, 200, 0)).to_pil()
    )
    image.save(out, kind, resolution=180)
    return out.getvalue()


@pytest.fixture
def tesseract():
    if not shutil.which("tesseract"):
        missing("Tesseract")


def test_columns_hyphens_tables_and_running_headers_read_as_in_the_word_file(readings):
    printed, saved = (readings(name, (FILES / name).read_bytes()) for name in ("lease.pdf", "lease.docx"))
    # The PDF shows the deleted word of a tracked change.
    assert sorted(r.removesuffix("[1]") for r in printed if "The term" not in r) == sorted(
        r for r in saved if "The term" not in r
    )


@pytest.mark.parametrize("across", [False, True])
def test_two_columns_are_read_in_order_however_they_are_drawn(readings, across):
    texts = [(x, 200 + 13 * n, line) for x, column in ((60, LEFT), (320, RIGHT)) for n, line in enumerate(column)]
    assert readings("a.pdf", document(drawn(*sorted(texts, key=lambda text: text[1] * across)))) == [
        "The landlord pays for all structural repairs to the roof "
        "and for any claim that is made by a third-party insurer of the building.",
        "The tenant pays for water and for the power that is used in the flat.",
    ]


def test_margins_leave_the_sentence_and_a_heading_that_counts_stays(read):
    bodies = ["The rent of the flat is due on the", "first day of each month."]
    pages = [
        drawn((60, 40, f"Elm Street lease - {n}"), (60, 300, text), (300, 760, str(n)))
        for n, text in enumerate(bodies, 1)
    ]
    assert [(p.reading, p.locator, p.title) for p in read("a.pdf", document(*pages))[0]] == [
        ("The rent of the flat is due on the first day of each month.", "pages 1-2", "Elm Street lease - 1"),
        ("Elm Street lease - 1", "page 1, header", "Elm Street lease - 1"),
    ]
    invoices = [drawn((60, 40, f"Invoice {n}"), (60, 300, f"It totals {n}0 euros.")) for n in (1, 2)]
    assert [p.heading for p in read("a.pdf", document(*invoices))[0][1::2]] == ["Invoice 1", "Invoice 2"]


@pytest.mark.parametrize("turned", [False, True])
def test_a_table_keeps_its_header_on_the_next_page(read, turned):
    def rows(*lines):
        cells = [
            (60 + 120 * c, 200 + 16 * r, cell) for r, line in enumerate(lines) for c, cell in enumerate(line) if cell
        ]
        return b"0 1 -1 0 792 0 cm " * turned + drawn(*cells)

    def turn(pdf):
        for page in pdf.pages:
            page.MediaBox, page.Rotate = [0, 0, 792, 792], 90 * turned

    pages = rows(["Unit", "Rent", "Floor"], ["Shop", "", "1"]), rows(["Loft", "950", "4"], ["Flat", "800", "2"])
    assert [(p.reading, p.locator, p.table) for p in read("a.pdf", document(*pages, change=turn))[0][1:]] == [
        ("Unit is Shop; Floor is 1", "page 1", 1),
        ("Unit is Loft; Rent is 950; Floor is 4", "page 2", 1),
        ("Unit is Flat; Rent is 800; Floor is 2", "page 2", 1),
    ]


def test_what_was_typed_into_a_form_is_read_with_its_label(readings):
    def fill(pdf):
        field = pikepdf.Dictionary(Subtype=pikepdf.Name.Widget, V="Ana Ruiz", Rect=[110, 588, 250, 604])
        pdf.pages[0].Annots = [pdf.make_indirect(field)]
        pdf.Root.AcroForm = pikepdf.Dictionary(Fields=list(pdf.pages[0].Annots))

    content = drawn((60, 200, "Tenant: ________"), (60, 230, "Rent: 950"))
    assert readings("a.pdf", document(content, change=fill)) == ["Tenant: Ana Ruiz", "Rent: 950"]


PACKED = zlib.compress(drawn(*((60, 200 + 13 * n, f"Clause {n**5} holds.") for n in range(30))))


@pytest.mark.parametrize(
    ("content", "packed"),
    [(b"x\x9c not packed at all", True), (PACKED[:200], True), (PACKED[:-1] + b"?", True), (b"\x8f\x01 ju)nk", False)],
    ids=["junk", "cut short", "checksum", "no instructions"],
)
def test_a_damaged_page_is_unread_and_a_blank_one_is_not(read, content, packed):
    def damage(pdf):
        pdf.pages[1].Contents.write(content, filter=pikepdf.Name.FlateDecode if packed else None)

    _, unread = read(
        "a.pdf",
        document(
            drawn((60, 200, "It is whole.")),
            b"",
            b"",
            b"q Q",
            change=damage,
            stream_decode_level=pikepdf.StreamDecodeLevel.none,
        ),
    )
    assert [(item.place, item.reason[:10]) for item in unread] == [("a.pdf, page 2", "is damaged")]


@pytest.mark.parametrize(("kind", "packing"), [("Form", "FlateDecode"), ("Image", "DCTDecode")])
def test_a_page_that_draws_something_damaged_is_unread(read, kind, packing):
    def damage(pdf):
        names = {"Subtype": kind, "Filter": packing, "ColorSpace": "DeviceGray"}
        sizes = {"BBox": [0, 0, 9, 9], "Width": 9, "Height": 9, "BitsPerComponent": 8}
        broken = pdf.make_stream(b"junk", **sizes, **{key: pikepdf.Name(f"/{name}") for key, name in names.items()})
        pdf.pages[1].Resources.XObject = pikepdf.Dictionary(X=broken)

    pages = drawn((60, 200, "It is whole.")), b"600 0 0 700 0 0 cm /X Do"
    _, unread = read("a.pdf", document(*pages, change=damage, stream_decode_level=pikepdf.StreamDecodeLevel.none))
    assert [(item.place, item.reason[:10]) for item in unread] == [("a.pdf, page 2", "is damaged")]


def test_only_a_password_to_open_stops_the_reading(readings):
    content = drawn((60, 200, "It is open."))
    assert readings("a.pdf", document(content, encryption=pikepdf.Encryption(owner="a"))) == ["It is open."]
    with pytest.raises(UsageError, match="needs a password"):
        readings("a.pdf", document(content, encryption=pikepdf.Encryption(owner="a", user="b")))


def test_a_scan_is_unread_until_tesseract_is_there_and_then_its_quotes_are_marked(tesseract, tmp_path, monkeypatch):
    lines = drawn((40, 80, "El depósito del año es de 950 euros."), (40, 96, "The tenant pays for water."))
    scans = [pikepdf.open(io.BytesIO(picture(content, "PDF"))) for content in (lines, b"")]
    path, cache = tmp_path / "a.pdf", Cache(tmp_path / "cache")
    path.write_bytes(
        document(drawn((60, 200, "It is typed.")), change=lambda pdf: pdf.pages.extend(s.pages[0] for s in scans))
    )
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        [without], _ = read_sources([Source(path=str(path))], cache)
    assert ["apt install tesseract-ocr" in item.reason for item in without.unread] == [True]
    [found], _ = read_sources([Source(path=str(path))], cache)
    stored = Document.model_validate_json(found.model_dump_json())
    assert [(p.quote, p.locator, p.ocr) for p in Material([stored]).passages] == [
        ("It is typed.", "page 1", False),
        ("El depósito del año es de 950 euros.", "page 2", True),
        ("The tenant pays for water.", "page 2", True),
    ]
    assert found.unread == ()


def test_a_picture_goes_through_ocr(tesseract, read):
    passages, _ = read("a.png", picture(drawn((40, 80, "The tenant pays for water.")), "PNG"))
    assert [(p.quote, p.ocr) for p in passages] == [("The tenant pays for water.", True)]


def test_a_document_that_an_earlier_version_stored_still_has_its_passages():
    stored = Document.model_validate(
        {"name": "a", "sha256": "", "format": "pdf", "text": "It is.\nIt was.", "pages": [0, 7]}
    )
    assert [(p.quote, p.locator) for p in Material([stored]).passages] == [("It is.", "page 1"), ("It was.", "page 2")]
