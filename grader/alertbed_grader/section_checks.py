"""Required, prohibited and containing sections."""

import difflib
import re
import unicodedata
from collections.abc import Iterator, Mapping

from alertbed_core.contract import Contract
from alertbed_core.sections import find_section, has_content, title_key
from alertbed_core.verdicts import Check

SectionExpectations = Mapping[str, bool | list[str]]


def expectations_of(contract: Contract) -> SectionExpectations:
    return {title: rule.presence == "required" for title, rule in contract.items() if rule.presence != "optional"}


def excerpt(text: str, length: int = 160) -> str:
    flat = " ".join(text.split())
    return repr(flat if len(flat) <= length else f"{flat[:length]}…")


def _squeezed(text: str) -> str:
    """Without case, spacing, or the marks of Markdown emphasis and escapes."""
    return re.sub(r"[\s*`\\]+", "", unicodedata.normalize("NFKC", text).casefold())


def _why_absent(sections: Mapping[str, str], title: str) -> str:
    if any(title_key(name) == title_key(title) for name in sections):
        return "it has no content"
    found = [name for name, body in sections.items() if has_content(body)]
    nearest = difflib.get_close_matches(title, found, n=1)
    return f"found {', '.join(map(repr, found)) or 'no sections'}" + (f"; nearest is {nearest[0]!r}" if nearest else "")


def check_not_empty(sections: Mapping[str, str], contract: Contract) -> Iterator[Check]:
    """Where every section is optional, a report still has to have one of them."""
    titles = [title for title, rule in contract.items() if rule.presence != "prohibited"]
    if titles and not any(rule.presence == "required" for rule in contract.values()):
        found = [title for title in titles if find_section(sections, title) is not None]
        reason = f"expected any of {', '.join(map(repr, titles))}; found {', '.join(map(repr, found)) or 'none'}"
        yield Check(name="sections", passed=bool(found), reason=reason)


def check_sections(sections: Mapping[str, str], expected: SectionExpectations) -> Iterator[Check]:
    for title, expectation in expected.items():
        name, body = f"section: {title}", find_section(sections, title)
        if expectation is False:
            found = "absent" if body is None else f"found {excerpt(body)}"
            yield Check(name=name, passed=body is None, reason=f"prohibited; {found}")
        elif body is None:
            yield Check(name=name, passed=False, reason=f"required, but absent: {_why_absent(sections, title)}")
        elif expectation is True:
            yield Check(name=name, passed=True, reason="required; present")
        elif missing := [item for item in expectation if _squeezed(item) not in _squeezed(body)]:
            reason = f"expected it to hold {', '.join(map(repr, missing))}; found {excerpt(body)}"
            yield Check(name=name, passed=False, reason=reason)
        else:
            yield Check(name=name, passed=True, reason=f"holds {', '.join(map(repr, expectation))}")
