"""The ways in which a request to a server fails, before a language is chosen to tell them in."""

from dogudana.core import MAX_DEPTH, MAX_RESULT_BYTES, ProtocolError
from dogudana.text import Message, Phrase

TOO_LARGE = Phrase(
    f"The server's answer is larger than the limit of {MAX_RESULT_BYTES // 2**20} MiB.",
    f"サーバーの応答が上限の {MAX_RESULT_BYTES // 2**20} MiB を超えています。",
)
TOO_DEEP = Phrase(
    f"The server's answer nests deeper than the limit of {MAX_DEPTH} levels.",
    f"サーバーの応答の入れ子が上限の {MAX_DEPTH} 段を超えています。",
)
MALFORMED = Phrase(
    "The server's answer is not valid MCP.", "サーバーの応答が MCP の形式に合っていません。"
)


class TransportError(Exception):
    """No answer came. `sent` is false only if the server certainly did not act on the request."""

    def __init__(self, reason: Message, *, sent: bool, cure: Message | str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.sent = sent
        self.cure = cure
        """For the operator alone."""


class RefusedError(TransportError):
    """The server is up, and turned the request away. A new connection would fare no better."""


class BadAnswerError(Exception):
    """An answer came, but can't be used. Asking again would bring the same."""

    def __init__(self, reason: Message) -> None:
        super().__init__(reason)
        self.reason = reason


REQUEST_ERRORS = (TransportError, BadAnswerError, ProtocolError)
"""All that a request to a server may raise."""
