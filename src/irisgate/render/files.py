"""Reports as files. Every value that a template prints is escaped, so a user's text stays text."""

import base64
import hashlib
import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from irisgate.deliberation.report import Report
from irisgate.render.page import Page
from irisgate.render.text import count, prose, visible
from irisgate.version import VERSION

# What means something anywhere in a line, what would become a link, and what would start a list or a rule.
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~#$@{}]|:(?=\S)(?!\d)|(?<=www)\.|^[-+=]", re.I)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def report_html(report: Report, draft: str, texts: Mapping[str, str]) -> str:
    return html("report.html", page=Page(report, draft, texts))


def report_markdown(report: Report, draft: str, texts: Mapping[str, str]) -> str:
    return _environment(html=False).get_template("report.md").render(page=Page(report, draft, texts))


def html(template: str, **values: object) -> str:
    """A page that loads nothing and runs nothing. Its policy admits its own style sheet, by hash, and no other."""
    style = files("irisgate.render").joinpath("templates/page.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return _environment(html=True).get_template(template).render(values, style=Markup(style), style_hash=digest)


@cache
def _environment(*, html: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader("irisgate.render"),
        autoescape=html,
        finalize=html_text if html else _markdown_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(count=count, version=VERSION)
    return environment


def html_text(value: object) -> object:
    return value if isinstance(value, Markup) else visible(str(value).replace("\r\n", "\n").replace("\f", "\n"))


def _markdown_text(value: object) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", prose(str(value))))
