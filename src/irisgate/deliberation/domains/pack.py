"""A domain pack: one TOML file, and no code."""

import os
import tomllib
from collections import Counter
from importlib.resources import files
from itertools import cycle
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, ValidationError, model_validator

from irisgate.config import Config, Producer
from irisgate.documents.terms import words
from irisgate.errors import UsageError
from irisgate.frozen import Frozen, first_problem, printable

_MAX_BYTES = 1_000_000
_MAX_FIELDS = 200
_MAX_POSITIONS = 8

ONE_OR_MANY = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
FieldType = Literal["text", "number", "money", "date", "duration", "boolean", "choice", "answer"]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Lines = Annotated[tuple[Line, ...], ONE_OR_MANY]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]


class FieldSpec(Frozen):
    """One thing to find. The type `answer` is the gate's conclusion as it stands, and takes no value from the quote."""

    name: Line
    type: FieldType = "text"
    description: str = Field(default="", max_length=500)
    question: Line | None = None
    choices: Lines = ()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.type == "boolean" and not self.question:
            raise ValueError("a boolean needs a question that can be answered with yes or no")
        if self.choices and self.type != "choice":
            raise ValueError('choices need type = "choice"')
        spelled = {tuple(words(choice)) for choice in self.choices} - {()}
        if self.type == "choice" and len(spelled) < max(2, len(self.choices)):
            raise ValueError("a choice needs two or more choices that differ in their words")
        return self

    @property
    def asked(self) -> str:
        """The question that goes through the gate."""
        described = " ".join(self.description.split()).rstrip(".")
        about = described[4:] if described.lower().startswith("the ") else self.name.replace("_", " ")
        return self.question or f"What is the {about}?"


class Pack(Frozen):
    """`reliability` and `supersedes` are keyed by globs. `questions` are those that the material must answer."""

    name: Line
    description: str = ""
    positions: Lines = Field(default=(), max_length=_MAX_POSITIONS)
    threshold: Annotated[Share, Field(gt=0)] | None = None
    reliability: dict[Line, Share] = Field(default_factory=dict)
    supersedes: dict[Line, Lines] = Field(default_factory=dict)
    glossary: dict[Line, Lines] = Field(default_factory=dict)
    date_order: Literal["day-month", "month-day"] | None = None
    decimal_mark: Literal[".", ","] | None = None
    questions: Lines = Field(default=(), max_length=_MAX_FIELDS)
    fields: tuple[FieldSpec, ...] = Field(default=(), max_length=_MAX_FIELDS)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(self.positions) == 1:
            raise ValueError("positions: give two or more, one for each producer")
        for name, times in Counter(field.name.casefold() for field in self.wanted).items():
            if times > 1:
                raise ValueError(f"'{name}' is the name of {times} fields or questions")
        return self

    @property
    def wanted(self) -> tuple[FieldSpec, ...]:
        """What `extract` looks for: the fields, then the required questions."""
        return (*self.fields, *map(plain_question, self.questions))

    def over(self, config: Config) -> Config:
        """The settings for a run in this domain. The configured producers lend their models in turn."""
        models = cycle(producer.model for producer in config.roles.producers)
        producers = tuple(Producer(position=position, model=next(models)) for position in self.positions)
        policy = config.deliberation
        changed = {"threshold": self.threshold or policy.threshold, "glossary": policy.glossary | self.glossary}
        roles = config.roles.model_copy(update={"producers": producers or config.roles.producers})
        return config.model_copy(update={"roles": roles, "deliberation": policy.model_copy(update=changed)})


def plain_question(question: str) -> FieldSpec:
    return FieldSpec.model_construct(name=question, type="answer", question=question)


def shipped() -> list[str]:
    return sorted(pack.name.removesuffix(".toml") for pack in files(__package__).joinpath("packs").iterdir())


def load_pack(given: str) -> Pack:
    """A shipped pack by its name, or else a file. A file or folder of the same name cannot stand in for the first."""
    shown = printable(given)
    try:
        table = tomllib.loads(_read(given).decode("utf-8-sig"))
    except (FileNotFoundError, IsADirectoryError) as error:
        names = ", ".join(shipped())
        raise UsageError(f"There is no domain pack '{shown}'. Name a TOML file, or one of: {names}.") from error
    except OSError as error:
        raise UsageError(f"Cannot read the pack {shown}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"The pack {shown} is not UTF-8. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"The pack {shown} is not valid TOML: {error}. Correct that line.") from error
    try:
        return Pack.model_validate({"name": printable(Path(given).stem)} | table)
    except ValidationError as error:
        raise UsageError(f"Bad pack {shown}: {_problem(error, table)}.") from error


def _read(given: str) -> bytes:
    if given in shipped():
        return files(__package__).joinpath("packs", f"{given}.toml").read_bytes()
    if "\0" in given:
        raise FileNotFoundError
    with open(os.path.expanduser(given), "rb") as file:
        data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise UsageError(f"The pack {printable(given)} is larger than {_MAX_BYTES // 10**6} MB. Check the path.")
    return data


def _problem(error: ValidationError, table: dict[str, Any]) -> str:
    """Name a field as its author knows it, and say what may stand in place of an unknown name."""
    problem, text = error.errors()[0], first_problem(error)
    place = problem["loc"]
    if place == ("fields",) and problem["type"] == "tuple_type":
        return "fields is not a list. Start each field with a line [[fields]]"
    if len(place) > 1 and place[0] == "fields":
        field = table["fields"][place[1]]
        name = field.get("name") if isinstance(field, dict) else None
        label = f"field '{name}'" if name else f"field {int(place[1]) + 1}"
        text = label + text.removeprefix(f"fields.{place[1]}").replace(".", ", ", len(place) > 2)
    if len(place) > 1 and place[-1] in Pack.model_fields.keys() - FieldSpec.model_fields.keys():
        return f"{text}. Move {place[-1]} above the first line in square brackets"
    if problem["type"] == "extra_forbidden":
        return f"{text}. Use one of: {', '.join((FieldSpec if len(place) > 1 else Pack).model_fields)}"
    if place[:1] in {("reliability",), ("supersedes",)} and isinstance(problem["input"], dict):
        return f'{text}. Put a name that has a dot in quotes, as in "notes.txt"'
    return f"{text}. Correct it"
