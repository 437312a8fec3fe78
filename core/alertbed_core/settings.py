"""Settings: flags win over `ALERTBED_*` variables, which win over `alertbed.toml`."""

import ipaddress
import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    ByteSize,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsError

from alertbed_core.contract import Contract, default_contract
from alertbed_core.errors import InputError
from alertbed_core.files import KeyPath, dotted, in_file, read_toml, validate
from alertbed_core.matchers import Matchers
from alertbed_core.reports import Term
from alertbed_core.schema import Authored, Duration, ListSetting, OneOrMore
from alertbed_core.toolsets import Toolsets
from alertbed_core.vocabulary import ACTIONS, CAUSES, Vocabulary

SETTINGS_FILE = Path("alertbed.toml")
ENV_PREFIX = "ALERTBED_"
# HolmesGPT's names for the same things.
_KNOWN_VARIABLES = {"FAST_MODEL": "fast_model", "CLASSIFIER_MODEL": "judge"}
# Where a flag is not named after its setting.
_FLAGS = {"capture_max_size": "max_size", "health_listen": "listen", "toolset_files": "toolsets"}
IN_CLUSTER = Path("in-cluster")  # As the kubeconfig: use the service account of the pod.


def split_address(address: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[(.+)]|([^:/\s]*)):(\d{1,5})", address)
    if not found or int(found[3]) > 65535:
        raise ValueError(f"{address!r} is not HOST:PORT. Write it like 127.0.0.1:9595")
    return found[1] or found[2] or "0.0.0.0", int(found[3])


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _checked_address(address: str) -> str:
    split_address(address)
    return address


Address = Annotated[str, AfterValidator(_checked_address)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]
Secret = Annotated[str | None, Field(repr=False)]


class Price(Authored):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class Settings(Authored):
    """Each of these is described in docs/settings.md."""

    model_config = ConfigDict(frozen=True)

    nats: Secret = None
    nats_server: UserPath | None = None
    data: UserPath = Path(".alertbed")
    retention: Duration = timedelta(days=7)
    max_backlog: PositiveInt = 250_000
    ack_wait: Duration = Field(default=timedelta(seconds=15), ge=timedelta(seconds=1))
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"

    listen: Address = "127.0.0.1:9595"
    health_listen: Address = "127.0.0.1:0"
    webhook_token: Secret = None
    webhook_user: str | None = None
    webhook_password: Secret = None
    allow_unauthenticated: bool = False

    grouping: Literal["workload", "alertmanager", "labels"] = "workload"
    group_labels: Annotated[ListSetting[str], NoDecode] = []
    group_wait: Duration = timedelta(seconds=5)
    flap_window: Duration = timedelta(minutes=5)
    max_incident_age: Duration = timedelta(hours=24)
    ignore: OneOrMore[Matchers] = []

    investigator: str | None = None
    kubeconfig: UserPath | None = None
    context: str | None = None
    cluster: str | None = None
    concurrency: PositiveInt = 16
    max_attempts: PositiveInt = 5
    retry_delay: Duration = timedelta(seconds=2)
    timeout: Duration = Field(default=timedelta(minutes=10), gt=timedelta(0))
    sections: Contract = Field(default_factory=default_contract)
    causes: dict[Term, str] = {}
    actions: dict[Term, str] = {}

    model: str | None = None
    api_base: str | None = None
    api_key: Secret = None
    fast_model: str | None = None
    prompts: UserPath | None = None
    structured_output: Literal["auto", "always", "never"] = "auto"
    model_timeout: Duration = Field(default=timedelta(minutes=2), gt=timedelta(0))
    max_outage: Duration | None = None
    prices: dict[str, Price] = {}

    toolsets: Toolsets = {}
    toolset_files: Annotated[ListSetting[UserPath], NoDecode] = []
    prometheus: Secret = None
    runbook_hosts: Annotated[ListSetting[str], NoDecode] = []

    max_steps: PositiveInt = 12
    max_tool_calls: PositiveInt = 40
    max_tokens: PositiveInt = 300_000
    max_reply_tokens: PositiveInt = 4096
    max_tool_output: int = Field(default=7500, ge=500)
    max_cost: PositiveFloat | None = None
    max_cost_per_run: PositiveFloat | None = None
    max_cost_per_hour: PositiveFloat | None = None

    capture_max_size: ByteSize = Field(default=ByteSize(64 << 20), ge=100_000)
    capture_window: Duration = Field(default=timedelta(hours=1), gt=timedelta(0), le=timedelta(days=7))
    max_captures: PositiveInt = 500

    cases: Annotated[ListSetting[UserPath], NoDecode] = []
    judge: str = "none"
    judge_api_base: str | None = None
    judge_api_key: Secret = None
    hook_timeout: Duration = Field(default=timedelta(minutes=1), gt=timedelta(0))
    high_confidence: float = Field(default=0.8, ge=0, le=1)
    replay_gap_share: float = Field(default=0.25, ge=0, le=1)

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if bool(self.webhook_user) != bool(self.webhook_password):
            raise ValueError("basic auth needs both webhook_user and webhook_password")
        if (self.grouping == "labels") != bool(self.group_labels):
            raise ValueError('group_labels and grouping = "labels" go together: set both or neither')
        return self

    def for_another_folder(self) -> Self:
        """With the paths that an investigator opens made absolute."""
        paths = {
            "kubeconfig": self.kubeconfig
            and (IN_CLUSTER if self.kubeconfig == IN_CLUSTER else self.kubeconfig.absolute()),
            "prompts": self.prompts and self.prompts.absolute(),
        }
        return self.model_copy(update=paths)

    @property
    def investigator_name(self) -> str:
        return self.investigator or ("llm" if self.model else "rules")

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(causes=CAUSES | self.causes, actions=ACTIONS | self.actions)


class _Variables(BaseSettings, Settings):  # type: ignore[misc]
    """Only lends its fields to the reader of environment variables."""


def _from_environment() -> dict[str, Any]:
    source = EnvSettingsSource(_Variables, env_prefix=ENV_PREFIX, env_ignore_empty=True)
    try:
        return source()
    except SettingsError as error:
        name = next((field for field in Settings.model_fields if f'"{field}"' in str(error)), "*")
        raise InputError(f"{ENV_PREFIX}{name.upper()}: not valid JSON: {error.__cause__}") from None


def load_settings(**flags: Any) -> Settings:
    """A flag that is None or an empty list was not given."""
    given = {name: value for name, value in flags.items() if value is not None and value != []}
    variables = _from_environment()
    borrowed = {name: os.environ[known] for known, name in _KNOWN_VARIABLES.items() if os.environ.get(known)}

    def place(keys: KeyPath) -> str:
        if not keys:
            return "settings"
        name, inside = str(keys[0]), dotted(keys[1:])
        if name in given:
            return f"--{_FLAGS.get(name, name).replace('_', '-')} {inside}".strip()
        if name in variables:
            return f"{ENV_PREFIX}{name.upper()} {inside}".strip()
        return in_file(SETTINGS_FILE)(keys)

    saved = read_toml(SETTINGS_FILE) if SETTINGS_FILE.exists() else {}
    return validate(Settings, saved | borrowed | variables | given, place)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "alertbed"
