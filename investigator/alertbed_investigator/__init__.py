"""The worker, the investigators and their tools. Nothing here can import a case or its answer."""
