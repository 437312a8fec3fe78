"""Builds a service by name, importing only what that one needs."""

from typing import Literal

from alertbed_core.service import Service
from alertbed_core.settings import Settings

ServiceName = Literal["receiver", "investigator", "grader"]


def build_service(name: ServiceName, settings: Settings, *, skip_broken_cases: bool = False) -> Service:
    match name:
        case "receiver":
            from alertbed_receiver.service import ReceiverService

            return ReceiverService(settings)
        case "investigator":
            from alertbed_investigator.service import InvestigatorService

            return InvestigatorService(settings)
        case "grader":
            from alertbed.cases import load_cases
            from alertbed_grader.service import GraderService

            corpus = load_cases(settings)
            cases = corpus.cases if skip_broken_cases else corpus.whole()
            return GraderService(settings, [case.answer_key for case in cases])
