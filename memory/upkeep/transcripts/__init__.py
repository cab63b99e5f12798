"""Reading the conversations that Claude Code, Codex and OpenClaw keep."""
