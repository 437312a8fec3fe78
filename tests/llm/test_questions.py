"""A question in place of an alert, with earlier turns and background."""

from alertbed_core.problem import Request
from alertbed_core.settings import Settings
from alertbed_investigator.choice import load_investigator
from alertbed_investigator.tools.toolbox import Toolbox
from tests.support.alerts import problem
from tests.support.model import SECTIONS, answer, calls

PODS = calls(("k8s_list", {"kind": "pods", "namespace": "shop"}))


def question(text="How many pods run in shop?", **request):
    return problem().model_copy(update={"request": Request(question=text, **request), "contract": {}})


async def test_a_question_gets_a_plain_answer_whatever_it_looks_like(play):
    said = '## Count\n\nTen, like {"name": "cart"}.'
    report, model = await play(PODS, said, asked=question(), structured_output="always")

    assert (report.sections, report.stop_reason) == ({"Answer": said}, "concluded")
    assert [call.tool for call in report.transcript] == ["k8s_list"]
    assert "How many pods run in shop?" in model.said(0)
    assert not any(word in model.said(0) for word in ("KubePodCrashLooping", "Root Cause", "out_of_memory"))
    assert not any("response_format" in request for request in model.requests)


async def test_history_becomes_turns_that_any_server_accepts(play):
    history = [
        {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "old_tool"}}], "extra": 1},
        {"role": "tool", "tool_call_id": "gone", "content": "password=hunter22 in staging"},
        {"role": "user", "content": [{"type": "text", "text": "Thanks."}]},
    ]
    _, model = await play("Ten.", asked=question(history=history, background="We call it the store."))

    messages = model.requests[0]["messages"]
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "user"]
    assert all(message.keys() == {"role", "content"} for message in messages)
    assert all(word in model.said() for word in ("old_tool", "in staging", "Thanks.", "We call it the store."))
    assert "hunter22" not in model.said()


async def test_a_question_that_is_cut_short_is_still_answered(play):
    report, model = await play(PODS, "Ten.", asked=question(), max_steps=2)

    assert (report.sections, report.stop_reason) == ({"Answer": "Ten."}, "cut_short")
    assert "How many pods run in shop?" in model.said()


async def test_a_contract_holds_for_a_question_and_background_for_an_alert(play):
    for request in (Request(question="Why does cart restart?"), Request(background="Cart was moved today.")):
        report, model = await play(answer(), asked=problem().model_copy(update={"request": request}))

        assert report.sections == SECTIONS
        assert (request.question or request.background) in model.said()


async def test_rules_says_that_it_answers_no_questions():
    report = await load_investigator(Settings())(question(), Toolbox())

    assert report.stop_reason == "error"
    assert "cannot answer a question" in report.stop_detail
