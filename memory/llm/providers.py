"""What each provider needs. Anything else that speaks chat completions works through its base URL."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Wire(StrEnum):
    CHAT = "chat"
    RESPONSES = "responses"
    ANTHROPIC = "anthropic"
    OLLAMA = "ollama"


@dataclass(frozen=True)
class Provider:
    name: str
    base_url: str
    key_variables: str  # separated by spaces, the first that is set wins
    main: str
    worker: str  # cheaper; empty for the main model itself
    wire: Wire = Wire.CHAT
    limit_field: str = "max_tokens"
    json_mode: str = "schema"  # or "object", or "prompt" for none
    extras: Mapping[str, object] = field(default_factory=dict)  # dropped if the provider refuses them
    url_variable: str = ""  # its own SDK's, for a key that belongs to a gateway
    aliases: str = ""


_COMPLETION = "max_completion_tokens"
_NO_THINKING = {"thinking": {"type": "disabled"}}

# `auto` tries their keys in this order.
# fmt: off
PROVIDERS = (
    Provider("anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN",
             "claude-sonnet-5-5", "claude-haiku-5-5", Wire.ANTHROPIC, url_variable="ANTHROPIC_BASE_URL"),
    Provider("openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-6.2-sol", "gpt-6-luna",
             limit_field=_COMPLETION, extras={"reasoning_effort": "low"}, url_variable="OPENAI_BASE_URL"),
    Provider("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GOOGLE_API_KEY GEMINI_API_KEY",
             "gemini-3.8-flash", "gemini-3.5-flash-lite", extras={"reasoning_effort": "low"}, aliases="google"),
    Provider("copilot", "https://api.githubcopilot.com",
             "GITHUB_COPILOT_API_KEY GITHUB_COPILOT_API_TOKEN COPILOT_GITHUB_TOKEN",
             "claude-sonnet-5.5", "claude-haiku-5.5", limit_field=_COMPLETION, aliases="github-copilot"),
    Provider("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY",
             "anthropic/claude-sonnet-5.5", "anthropic/claude-haiku-5.5"),
    Provider("deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek-v4-pro", "deepseek-flash",
             json_mode="object", extras=_NO_THINKING),
    Provider("mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral-large-latest", "mistral-small-latest"),
    Provider("together", "https://api.together.ai/v1", "TOGETHER_API_KEY", "zai-org/GLM-5.3", "zai-org/GLM-5.3-Flash",
             aliases="togetherai"),
    Provider("groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", "openai/gpt-oss-120b", "openai/gpt-oss-20b",
             limit_field=_COMPLETION),
    Provider("fireworks", "https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY",
             "accounts/fireworks/models/glm-5p3", "accounts/fireworks/models/glm-5p3-flash"),
    Provider("cohere", "https://api.cohere.ai/compatibility/v1", "CO_API_KEY COHERE_API_KEY",
             "command-a-03-2025", "command-r7b-12-2024"),
    Provider("perplexity", "https://api.perplexity.ai/v1", "PERPLEXITY_API_KEY",
             "anthropic/claude-sonnet-5-5", "openai/gpt-6-luna", Wire.RESPONSES, json_mode="prompt"),
    Provider("sambanova", "https://api.sambanova.ai/v1", "SAMBANOVA_API_KEY", "MiniMax-M2.7", "gpt-oss-120b"),
    Provider("cerebras", "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY", "qwen-3.8-27b", "gpt-oss-120b"),
    Provider("xai", "https://api.x.ai/v1", "XAI_API_KEY", "grok-4.7", "grok-4.20-non-reasoning"),
    Provider("minimax", "https://api.minimax.io/v1", "MINIMAX_API_KEY", "MiniMax-M3", "MiniMax-M3.1-Flash",
             json_mode="prompt", extras={"reasoning_split": True}),
    Provider("zhipu", "https://api.z.ai/api/paas/v4", "ZAI_API_KEY ZHIPU_API_KEY", "glm-5.3", "glm-5.3-flash",
             json_mode="object", aliases="zai z.ai"),
    Provider("moonshot", "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", "kimi-k3.1-pro", "kimi-k2.6",
             json_mode="object", aliases="moonshotai"),
    Provider("qwen", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY",
             "qwen4-max", "qwen3.8-flash", extras={"enable_thinking": False}, aliases="dashscope"),
    Provider("ollama", "http://localhost:11434", "", "", "", Wire.OLLAMA, extras={"think": False},
             url_variable="OLLAMA_HOST"),
)
# fmt: on


def provider_named(name: str) -> Provider | None:
    wanted = name.lower()
    return next((provider for provider in PROVIDERS if wanted in (provider.name, *provider.aliases.split())), None)


def compatible(name: str) -> Provider:
    """A provider that is known only by its base URL."""
    return Provider(name, "", "", "", "")
