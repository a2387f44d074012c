"""Chat Completions on servers other than OpenAI's: Groq, Ollama, llama.cpp and others."""

from .envelopes import Envelope
from .openai_chat import ChatResponse

# There is no `strict` key, which some of these servers refuse. Groq and DeepSeek take
# 128 tools.
ENVELOPE = Envelope(
    type="function", inner_key="function", schema_keys=("parameters",), max_tools=128
)
RESPONSE = ChatResponse
