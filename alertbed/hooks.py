"""The public API for hooks. docs/grading.md has an example."""

from alertbed_grader.hooks.objects import Hook, Test, TestResult, Trace

__all__ = ["Hook", "Test", "TestResult", "Trace"]
