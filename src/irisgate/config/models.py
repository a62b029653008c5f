"""Where a model comes from, and the models that need no configuration."""

import re
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from irisgate.frozen import Frozen, omitted

Provider = Literal["embedded", "ollama", "openai", "anthropic", "gemini", "scripted"]

# Each provider's own address, and the variable that holds the key for that address.
ENDPOINTS: dict[str, tuple[str, str | None]] = {
    "ollama": ("http://127.0.0.1:11434", None),
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": ("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "gemini": ("https://generativelanguage.googleapis.com/v1beta", "GEMINI_API_KEY"),
}
CONCURRENCY = 4
OLLAMA_CONTEXT = 8192
_EMBEDDED_ONLY = {"revision": None, "device": "auto", "quantise": True}
_REMOTE_ONLY = ("url", "api_key_env", "context", "seconds", "concurrency", "per_minute", "thinking_tokens", "options")
_CREDENTIAL = re.compile(r"(.*(api|access|auth|secret|bearer)[_-]?)?(key|token)|.*secret|password|authorization", re.I)
_NAME_IT = "put the key in an environment variable, and give that variable's name as api_key_env"


class ModelSpec(Frozen):
    """A Hugging Face name or a folder, a model on a server, or the script of the scripted provider.

    One that was `tuned` to word replies may do nothing else.
    """

    provider: Provider = "embedded"
    model: str = Field(min_length=1)
    revision: str | None = None
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    quantise: bool = True
    multilingual: bool = False
    chat: bool = False
    tuned: bool = omitted(False)
    url: str | None = omitted()
    api_key_env: str | None = omitted()
    context: int | None = omitted(ge=512)
    seconds: float | None = omitted(gt=0, allow_inf_nan=False)
    concurrency: int | None = omitted(ge=1, le=256)
    per_minute: float | None = omitted(gt=0, allow_inf_nan=False)
    thinking_tokens: int | None = omitted(ge=0)
    options: dict[str, JsonValue] | None = omitted()

    @property
    def is_remote(self) -> bool:
        return self.provider in ENDPOINTS

    @property
    def address(self) -> str:
        return (self.url or ENDPOINTS[self.provider][0]).rstrip("/")

    @property
    def key_variable(self) -> str | None:
        """A vendor's usual key goes to that vendor alone. Any other address gets only a key that is named for it."""
        if not self.is_remote:
            return None
        own, variable = ENDPOINTS[self.provider]
        return self.api_key_env or (variable if self.address == own else None)

    @model_validator(mode="before")
    @classmethod
    def _refuse_keys(cls, given: Any) -> Any:
        if _names_a_credential(given):
            raise ValueError(f"a key may not stand in the configuration; {_NAME_IT}")
        return given

    @field_validator("api_key_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"(?![A-Z0-9]{20})[A-Z_][A-Z0-9_]*", name):
            raise ValueError(f"it is not a name in capitals, such as MY_KEY; {_NAME_IT}")
        return name

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if re.search("[@?#]", url):
            raise ValueError(f"it may hold no user, password or query; {_NAME_IT}")
        parts = re.fullmatch(r"https?://(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::([0-9]{1,5}))?(?:/\S*)?", url)
        if not parts or int(parts[1] or 0) >= 2**16:
            raise ValueError("it is not an address such as http://127.0.0.1:8080/v1")
        return url

    @model_validator(mode="after")
    def _fits_the_provider(self) -> Self:
        if self.is_remote:
            stray = [name for name, default in _EMBEDDED_ONLY.items() if getattr(self, name) != default]
            stray += ["context"] * (self.context is not None and self.provider != "ollama")
        else:
            stray = [name for name in _REMOTE_ONLY if getattr(self, name) is not None]
        if stray:
            raise ValueError(f"the {self.provider} provider has no setting '{stray[0]}'")
        return self

    def __hash__(self) -> int:
        return hash((self.provider, self.model))


def _names_a_credential(given: Any) -> bool:
    if isinstance(given, dict):
        return any(_CREDENTIAL.fullmatch(str(name)) or _names_a_credential(value) for name, value in given.items())
    return isinstance(given, list) and any(map(_names_a_credential, given))


DEFAULT_MODELS = {
    "judge": ModelSpec(
        model="MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", revision="6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
    ),
    "generator": ModelSpec(
        model="HuggingFaceTB/SmolLM2-1.7B-Instruct", revision="31b70e2e869a7173562077fd711b654946d38674"
    ),
    "large_judge": ModelSpec(
        model="MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
        revision="b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    ),
    "multilingual_judge": ModelSpec(
        model="MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7",
        revision="b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
        multilingual=True,
    ),
    "embedder": ModelSpec(
        model="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ),
    "reader": ModelSpec(model="deepset/roberta-base-squad2", revision="adc3b06f79f797d1c575d5479d6f5efe54a9e3b4"),
    "ranker": ModelSpec(
        model="cross-encoder/ms-marco-MiniLM-L6-v2", revision="233902d25c440f23af6f7d6e94d2946bac0bee0a"
    ),
}
