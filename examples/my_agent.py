"""An agent that knows one fault. Try: alertbed run -k memory --investigator python:examples.my_agent.investigate"""

import re

from alertbed.agents import Answer, Diagnosis, Task, call_tool


def investigate(task: Task) -> Answer:
    if not (task.incident and (app := task.incident.subject.workload)):
        return Answer(error="I only look into alerts about a workload.")
    pods = call_tool("k8s_list", kind="pods", namespace=app.namespace)
    for pod in re.findall(rf"\b{re.escape(app.name)}-[\w-]+", pods):
        state = call_tool("k8s_describe", kind="pod", namespace=app.namespace, name=pod)
        if "OOMKilled" in state and (limit := re.search(r"limits:.*?memory: (\w+)", state, re.S)):
            why = f"It needs more memory than its limit of {limit[1]}, and is OOMKilled."
            sections = {"Summary": f"{app.name} keeps restarting.", "Root Cause Analysis": why}
            sections |= {"Evidence": f"The last state of {pod}.", "Recommended Actions": "Raise the limit."}
            diagnosis = Diagnosis(cause="out_of_memory", culprit=str(app), actions=["raise_limit"])
            return Answer(sections=sections, diagnosis=diagnosis)
    return Answer(sections=dict.fromkeys(task.contract, "I cannot tell."), diagnosis=Diagnosis(cause="unknown"))
