"""Chat Completions on servers other than OpenAI's: Groq, Ollama, llama.cpp and others."""

from .envelopes import Envelope
from .openai_chat import ChatResponse

# There is no `strict` key, since these servers differ on what it means. The count is Groq's.
ENVELOPE = Envelope(
    type="function", inner_key="function", schema_keys=("parameters",), max_tools=128
)
RESPONSE = ChatResponse
