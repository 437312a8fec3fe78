"""Users' hooks, in the form that agent-evaluation gives them."""
