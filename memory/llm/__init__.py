"""Which LLM to use, and talking to it."""
