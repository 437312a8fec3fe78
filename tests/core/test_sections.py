import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alertbed_core.reports import Report, report_fields
from alertbed_core.sections import find_section, parse_markdown, title_key, to_markdown

TWO = {"Summary": "It broke.", "Root Cause Analysis": "No memory."}


@pytest.mark.parametrize(
    "text",
    [
        "# Summary\nIt broke.\n# Root Cause Analysis\nNo memory.",
        "### Summary ###\n\nIt broke.\n\n### Root Cause Analysis:\n\nNo memory.\n",
        "# Incident 7\nBy the on-call.\n## Summary\nIt broke.\n## Root Cause Analysis\nNo memory.",
        "**Summary**\nIt broke.\n**Root Cause Analysis:**\nNo memory.",
        "**Summary:** It broke.\n**Root Cause Analysis**: No memory.",
        "# Report\n\n1. **Summary**\nIt broke.\n2. **Root Cause Analysis**\nNo memory.",
        "Summary\n=======\nIt broke.\n\nRoot Cause Analysis\n=====\nNo memory.",
        "Summary\n-------\nIt broke.\nRoot Cause Analysis\n-----\nNo memory.",
        "\ufeff## Summary\r\nIt broke.\r\n## Root Cause Analysis\r\nNo memory.\r\n",
        "Here you are:\n```markdown\n## Summary\nIt broke.\n## Root Cause Analysis\nNo memory.\n```",
        "\x1b[1m## Summary\x1b[0m\nIt broke.\n##\xa0Root\xa0Cause Analysis\nNo memory.",
        "# Root Cause Analysis\n## Summary\nIt broke.\n## Root Cause Analysis\nNo memory.",
        f'**Analysis**\nPods with {{app=cart}} log\n```\n{{"a": 1}}\n```\n**Answer**\n{json.dumps(TWO)}',
        '## Summary\nIt broke.\n## Root Cause Analysis\nNo memory.\n```json\n{"diagnosis": {"cause": "x"}}\n```',
        json.dumps(TWO),
        json.dumps(json.dumps(TWO)),
        f"Sure!\n```json\n{json.dumps({'sections': TWO})}\n```\nAnything else?",
        f"My report is {json.dumps(TWO)}, as asked.",
    ],
)
def test_one_report_in_many_spellings(text):
    assert Report(**report_fields(text)).sections == TWO


@pytest.mark.parametrize(
    "title", ["root cause analysis", "2. Root  Cause Analysis:", "**Root _Cause_ Analysis**", "🔍 ROOT CAUSE ANALYSIS"]
)
def test_titles_match_whatever_their_dress(title):
    assert find_section({title: "x"}, "Root Cause Analysis") == "x"


def test_a_number_that_is_part_of_a_title_is_not_numbering():
    assert title_key("5xx Errors") != title_key("4xx Errors")


@pytest.mark.parametrize("body", [None, "", "  \n", "N/A", "_n/a_", "None.", "- None", [], ["N/A"]])
def test_a_section_without_content_is_absent(body):
    assert find_section(Report(sections={"Links": body}).sections, "Links") is None


def test_fenced_hashes_and_subheadings_stay_in_their_section():
    body = "```sh\n# Recommended Actions\n```\n### External Links\nsee the wiki"
    assert parse_markdown(f"## Evidence\n{body}\n## Summary\nx") == {"Evidence": body, "Summary": "x"}


def test_a_rule_under_a_sentence_starts_no_section():
    assert list(parse_markdown("## Summary\nIt broke.\n---\n## Evidence\nx")) == ["Summary", "Evidence"]


def test_json_quoted_in_a_markdown_report_is_not_the_report():
    text = '## Summary\nIt broke.\n## Evidence\n```json\n{"level": "error"}\n```'
    assert list(report_fields(text)["sections"]) == ["Summary", "Evidence"]


def test_a_repeated_title_loses_nothing():
    assert parse_markdown("# Evidence\na\n# Evidence\nb") == {"Evidence": "a\n\nb"}


_WORDS = st.lists(st.sampled_from(["pod", "café", "limit", "Ω", "disk"]), min_size=1, max_size=4).map(" ".join)
_BODIES = st.lists(_WORDS | st.just("```\n# code\n```") | st.just("### Detail\ntext"), min_size=1, max_size=3)


@given(st.dictionaries(_WORDS, _BODIES.map("\n\n".join), min_size=1, max_size=5))
def test_written_sections_read_back(sections):
    assert parse_markdown(to_markdown(sections), sections) == sections


@given(
    st.lists(
        st.sampled_from(["#", "## ", "**", "`" * 3, "\n", "\r", "---", "{", '"', "Summary", "> ", "\x00", " "])
    ).map("".join)
)
def test_any_text_gives_sections_rather_than_an_exception(text):
    assert isinstance(Report(**report_fields(text)).sections, dict)


def test_an_appendix_does_not_hide_the_sections_before_it():
    assert list(parse_markdown("# Report\n## Summary\na\n## Evidence\nb\n# Appendix\nc")) == [
        "Summary",
        "Evidence",
        "Appendix",
    ]


def test_a_bold_subheading_stays_in_its_bold_section():
    assert parse_markdown("**Summary**\na\n**Detail**\nb\n**Evidence**\nc") == {
        "Summary": "a\n**Detail**\nb",
        "Evidence": "c",
    }
