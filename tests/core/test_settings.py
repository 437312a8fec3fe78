from datetime import timedelta
from pathlib import Path

import pytest

from alertbed_core.errors import InputError
from alertbed_core.settings import Settings, load_settings
from tests.support.paths import ROOT


def test_flags_win_over_variables_which_win_over_the_file(monkeypatch):
    Path("alertbed.toml").write_text('group_wait = "1m30s"\nmodel = "file"\nconcurrency = 2', encoding="utf-8-sig")
    monkeypatch.setenv("ALERTBED_MODEL", "variable")
    monkeypatch.setenv("ALERTBED_CONCURRENCY", "3")
    monkeypatch.setenv("ALERTBED_CASES", "some/where")
    monkeypatch.setenv("ALERTBED_IGNORE", '[{"alertname": "Watchdog"}]')

    settings = load_settings(concurrency=4, nats=None)

    assert (settings.group_wait, settings.model, settings.concurrency) == (timedelta(seconds=90), "variable", 4)
    assert (settings.cases, settings.ignore) == ([Path("some/where")], [{"alertname": "Watchdog"}])


@pytest.mark.parametrize(
    ("toml", "variables", "flags", "message"),
    [
        ("group_wiat = 1", {}, {}, "alertbed.toml: group_wiat: unknown key. Did you mean 'group_wait'?"),
        ("model = ", {}, {}, "alertbed.toml: not valid TOML"),
        ('ignore = [{pod = "~("}]', {}, {}, "alertbed.toml: ignore[0].pod: '~(' is not a valid regular expression"),
        ("", {"ALERTBED_RETENTION": "soon"}, {}, "ALERTBED_RETENTION: 'soon' is not a duration"),
        ("", {"ALERTBED_SECTIONS": "{"}, {}, "ALERTBED_SECTIONS: not valid JSON"),
        ("", {}, {"listen": "9595"}, "--listen: '9595' is not HOST:PORT"),
        ('webhook_user = "me"', {}, {}, "needs both webhook_user and webhook_password"),
    ],
)
def test_a_mistake_is_named_with_its_source(toml, variables, flags, message, monkeypatch):
    Path("alertbed.toml").write_text(toml)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError) as raised:
        load_settings(**flags)
    assert message in str(raised.value)


def test_settings_survive_the_trip_to_a_child_process():
    settings = Settings(sections={"Impact": "Who is hurt", "Links": False}, retention="2w", webhook_token="t")
    assert Settings.model_validate_json(settings.model_dump_json()).model_dump() == settings.model_dump()


def test_every_setting_is_in_the_manual():
    manual = (ROOT / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in manual] == []
