"""Settings of the live page and the outgoing webhook."""

from alertbed_core.schema import Authored


class PublishingSettings(Authored):
    pass
