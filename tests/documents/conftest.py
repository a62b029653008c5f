import pytest

from irisgate import Source
from irisgate.documents.material import Material
from irisgate.documents.read import read_sources


@pytest.fixture
def read(tmp_path):
    """The passages of a file with this name and content, and the places that stay unread."""

    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        documents, unread = read_sources([Source(id=name, path=str(tmp_path / name))])
        passages = Material(documents).passages
        for passage in passages:
            assert documents[passage.source].text.startswith(passage.quote, passage.start)
        return passages, [*(item for document in documents for item in document.unread), *unread]

    return read


@pytest.fixture
def located(read):
    """Each reading with its locator, of a file that is read in full."""

    def located(name, content):
        passages, unread = read(name, content)
        assert unread == []
        return [(passage.reading, passage.locator) for passage in passages]

    return located


@pytest.fixture
def readings(located):
    return lambda name, content: [reading for reading, _ in located(name, content)]
