"""An agent that knows one fault. Try: alertbed run -k memory --investigator python:examples.my_agent.investigate"""

import re

from alertbed.agents import Answer, Diagnosis, Task, call_tool


def investigate(task: Task) -> Answer:
    if not (task.incident and (workload := task.incident.subject.workload)):
        return Answer(error="I only look into alerts about a workload.")
    pods = call_tool("k8s_list", kind="pods", namespace=workload.namespace)
    for pod in re.findall(rf"\b{re.escape(workload.name)}-[\w-]+", pods):
        described = call_tool("k8s_describe", kind="pod", namespace=workload.namespace, name=pod)
        if "OOMKilled" in described and (limit := re.search(r"limits.*?memory\W+(\w+)", described, re.I | re.S)):
            sections = {
                "Summary": f"{workload.name} keeps restarting.",
                "Root Cause Analysis": f"It needs more memory than its limit of {limit[1]}, and is OOMKilled.",
                "Evidence": f"The last state of {pod}.",
                "Recommended Actions": "Raise the limit.",
            }
            return Answer(sections=sections, diagnosis=Diagnosis(cause="out_of_memory", culprit=str(workload)))
    return Answer(sections=dict.fromkeys(task.contract, "I cannot tell."), diagnosis=Diagnosis(cause="unknown"))
