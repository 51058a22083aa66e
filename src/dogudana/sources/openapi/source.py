"""An API as a source: one tool for each operation of its spec."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from dogudana.core import Call, Code, Json, JsonObject, Language, Offer, Result, Source, ToolError
from dogudana.documents.document import Document, parse_document, read_document
from dogudana.inference.operations import aliases_of
from dogudana.sources.openapi.address import Address, origin_of
from dogudana.sources.openapi.operations import Operation, OperationReader
from dogudana.sources.openapi.request import ArgumentError, Request, Routes, build_request
from dogudana.sources.openapi.spec import Flaw, Spec
from dogudana.text import Phrase, decode

if TYPE_CHECKING:
    from dogudana.sources.openapi.client import ApiClient

LEFT_OUT = Phrase("{file}:{line}: {flaw}", "{file}:{line}: {flaw}")
NO_BASE_URL = Phrase(
    "The address of the API {name} is not known, or is not where its spec came from.",
    "API {name} のアドレスが不明か、仕様書の取得元と異なります。",
)
SET_BASE_URL = Phrase(
    "Nothing was sent. Tell the user to set `base_url` for this server in the shelf file.",
    "何も送信していません。シェルフファイルでこのサーバーの `base_url` を設定するよう、"
    "ユーザーに伝えてください。",
)
NOT_UNICODE = Phrase(
    "An argument holds half of a surrogate pair.", "引数にサロゲートペアの片方が含まれています。"
)
CALL_AGAIN = Phrase(
    "Nothing was sent. Call again with corrected arguments.",
    "何も送信していません。引数を直して呼び直してください。",
)


class Api(Source):
    needs_start = True

    def __init__(
        self,
        name: str,
        spec: str | Document,
        *,
        base_url: str | None = None,
        headers: Mapping[str, str] | None = None,
        language: Language = "en",
    ) -> None:
        """`spec` is a file's path, a URL, or a file that has been read already."""
        self._document = spec if isinstance(spec, Document) else None
        self._location = spec.name if isinstance(spec, Document) else spec
        self._address = Address(name, self._location, base_url or "", headers or {})
        self._language = language
        self._client: ApiClient | None = None
        self.operations: dict[str, Operation] = {}
        self.flaws: list[Flaw] = []

    async def start(self, notify: Callable[[str, JsonObject], None]) -> None:
        """Reads the spec. The API itself is not contacted until a tool is called."""
        self._address.check()
        fetched = await self._connected().fetch_spec() if self._address.spec_url else None
        await asyncio.to_thread(self._read, fetched)

    async def stop(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    def masked(self, value: Json) -> Json:
        return self._address.mask.credentials(value)

    @property
    def may_hold_credentials(self) -> bool:
        return self._address.may_hold_credentials

    def _read(self, fetched: bytes | None) -> None:
        if fetched is None:
            document = self._document or read_document(self._location)
            self.spec = Spec(document, Path(self._location).parent)
        else:
            name = origin_of(self._location) + self.masked(urlsplit(self._location).path)
            self.spec = Spec(parse_document(decode(fetched, name), name), None)
        keys = self.spec.credentials()
        self._supplied = self._address.supplied | keys
        self._data_mask = self._address.mask_for_data(keys)
        reader = OperationReader(self.spec, self._supplied, self._language)
        self.operations = {one.definition.name: one for one in reader.read()}
        self._routes = Routes(self.operations.values())
        self.offers = [
            Offer(
                one.definition,
                partial(self._run, one),
                check=partial(self._prepare, one),
                aliases=aliases_of(one.definition),
            )
            for one in self.operations.values()
        ]
        self.flaws = reader.flaws
        for origin, message, tool in self.flaws:
            if tool is None:
                said = LEFT_OUT.say(
                    self._language, file=origin.file, line=origin.line, flaw=message
                )
                logging.getLogger("dogudana").warning("%s", said)

    def _connected(self) -> ApiClient:
        from dogudana.sources.openapi.client import ApiClient  # httpx is slow to import.

        self._client = self._client or ApiClient(self._address)
        return self._client

    def _prepare(self, operation: Operation, call: Call) -> tuple[str, Request]:
        if (root := self._address.root(operation.server)) is None:
            message = NO_BASE_URL.say(call.language, name=self._address.name)
            raise ToolError("NOT_CALLABLE", message, hint=SET_BASE_URL.say(call.language))
        try:
            return root, build_request(operation, call.arguments, self._routes, self._supplied)
        except (ArgumentError, UnicodeEncodeError) as error:
            why = error.message if isinstance(error, ArgumentError) else NOT_UNICODE()
            raise ToolError(
                Code.INVALID_ARGUMENTS,
                why.say(call.language),
                hint=CALL_AGAIN.say(call.language),
                category="validation",
            ) from None

    async def _run(self, operation: Operation, call: Call) -> Result:
        root, request = self._prepare(operation, call)
        return await self._connected().call(root, request, operation, call, self._data_mask)
