"""Settings of soaks."""

from datetime import timedelta

from alertbed_core.schema import Authored, Duration


class SoakSettings(Authored):
    rules_delay: Duration = timedelta(0)
