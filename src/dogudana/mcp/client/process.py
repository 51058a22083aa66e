"""A stdio server's process, with everything that it starts.

This needs no SDK, so a server boots while the SDK is still being imported. The SDK's own launcher
would also miss a death while a child holds the pipe, and leave a clean exit's children running.
"""

import asyncio
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import cast

from dogudana.mcp.client.errors import TransportError
from dogudana.mcp.client.masking import Mask
from dogudana.text import Message, Phrase, shorten

GRACE_SECONDS = 0.7
"""For each step of a stop. Both must fit in the two seconds that clients give us."""
_LAST_OUTPUT_SECONDS = 0.2
_STDERR_BYTES = 16 * 1024
_STDERR_LINES = 12
_INHERITED = (
    *("HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"),
    *("APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROGRAMDATA"),
    *("PROGRAMFILES", "PROGRAMFILES(X86)", "PROCESSOR_ARCHITECTURE", "SYSTEMDRIVE", "SYSTEMROOT"),
    *("TEMP", "USERNAME", "USERPROFILE", "WINDIR"),
    # Behind a company's proxy, npx and uvx can fetch nothing without these.
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE"),
)

NO_PROGRAM = Phrase(
    "The program {command} was not found.", "プログラム {command} が見つかりません。"
)
INSTALL_IT = Phrase(
    "Install it, or give its full path as `command`, with its arguments in `args`.",
    "インストールするか、`command` にフルパスを、`args` に引数を指定してください。",
)
BACKSLASHES = Phrase(
    "In double quotes, \\n and \\t are escapes. Write the path with / or \\\\.",
    "二重引用符の中では \\n や \\t がエスケープになります。パスは / か \\\\ で書いてください。",
)
NO_FOLDER = Phrase("The folder {cwd} does not exist.", "フォルダー {cwd} がありません。")
MAKE_IT = Phrase("Create it, or correct `cwd`.", "作成するか、`cwd` を直してください。")
NOT_RUNNABLE = Phrase("{command} can't be run: {reason}.", "{command} を実行できません: {reason}。")
CHECK_IT = Phrase(
    "Check `command`, `args` and `env`. A script needs its interpreter as `command`.",
    "`command`、`args`、`env` を確認してください。"
    "スクリプトの場合は、インタープリターを `command` に指定します。",
)
EXITED = Phrase("It exited with status {code}.", "終了コード {code} で終了しました。")
KILLED = Phrase("It was killed by signal {number}.", "シグナル {number} で強制終了されました。")
HUNG_UP = Phrase("It closed its input or output.", "標準入力または標準出力が閉じられました。")


class Process(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.stdout = asyncio.StreamReader()
        self._stderr = b""
        self._exited = asyncio.Event()
        self._stdout_ended = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._stderr = (self._stderr + data)[-_STDERR_BYTES:]
        elif not self._stdout_ended:
            self.stdout.feed_data(data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1 and self._exited.is_set():
            self._end_stdout()
        elif fd != 2:
            self._end_stdout_soon()

    def process_exited(self) -> None:
        self._exited.set()
        self._end_stdout_soon()

    def _end_stdout_soon(self) -> None:
        """The exit status and the last output arrive in any order, and one may never come."""
        asyncio.get_running_loop().call_later(_LAST_OUTPUT_SECONDS, self._end_stdout)

    def _end_stdout(self) -> None:
        self._stdout_ended = True
        self.stdout.feed_eof()

    @property
    def listening(self) -> bool:
        return not (self._exited.is_set() or self._stdout_ended or self._stdin.is_closing())

    def write(self, data: bytes) -> bool:
        """Never waits for a server that has stopped reading. False if `data` can't reach it."""
        if not self.listening:
            return False
        self._stdin.write(data)
        return not self._stdin.is_closing()

    def ending(self) -> Message:
        """Why it no longer listens."""
        code = self._transport.get_returncode()
        if code is None:
            return HUNG_UP()
        return KILLED(number=-code) if code < 0 else EXITED(code=code)

    def last_words(self, mask: Callable[[str], str]) -> str:
        """The end of its standard error, indented."""
        # An inherited proxy's address may hold a password too.
        mask_inherited = Mask({}, list(_inherited().values()))
        lines = mask_inherited(mask(self._stderr.decode(errors="replace"))).splitlines()
        if len(self._stderr) == _STDERR_BYTES:
            # The first line was cut, perhaps in the middle of a secret.
            del lines[0]
        said = [f"  {shorten(line, 300)}" for line in lines if line.strip()]
        return "\n".join(said[-_STDERR_LINES:])

    async def stop(self) -> None:
        """Close its input, then ask its whole group to end, then insist."""
        try:
            self._stdin.close()
            await self._wait_for_exit()
            if sys.platform != "win32":
                with suppress(TimeoutError):
                    async with asyncio.timeout(GRACE_SECONDS):
                        self._signal_group(signal.SIGTERM)
                        while self._signal_group(0):
                            await asyncio.sleep(0.02)
        finally:
            self._kill_group()
            try:
                await self._wait_for_exit()
            finally:
                self._transport.close()

    async def _wait_for_exit(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(GRACE_SECONDS):
                await self._exited.wait()

    if sys.platform == "win32":

        def _kill_group(self) -> None:
            if not self._exited.is_set():
                tree = ["taskkill", "/F", "/T", "/PID", str(self._transport.get_pid())]
                subprocess.run(tree, capture_output=True)

    else:

        def _kill_group(self) -> None:
            self._signal_group(signal.SIGKILL)

        def _signal_group(self, number: int) -> bool:
            """Whether any member was left to get the signal."""
            try:
                os.killpg(self._transport.get_pid(), number)
            except (ProcessLookupError, PermissionError):
                return False
            return True


@asynccontextmanager
async def running(
    command: str, args: Sequence[str], env: Mapping[str, str], cwd: Path | None
) -> AsyncIterator[Process]:
    if cwd and not cwd.is_dir():
        raise TransportError(NO_FOLDER(cwd=cwd), sent=False, cure=_cure(str(cwd), MAKE_IT))
    environment = _inherited() | dict(env)
    program = os.path.expanduser(command)  # noqa: PTH111 - a Path would drop a leading "./"
    loop = asyncio.get_running_loop()
    launch: Callable[..., Awaitable[tuple[object, Process]]] = loop.subprocess_exec
    words = [program, *args]
    if sys.platform == "win32":
        # Windows finds npx.cmd only by its full name, and looks in our folder, not the server's.
        program = str(cwd / program) if cwd and Path(program).name != program else program
        words[0] = shutil.which(program, path=environment.get("PATH")) or program
        if words[0].lower().endswith((".cmd", ".bat")):
            launch, words = loop.subprocess_shell, [batch_line(words)]
    try:
        _, process = await launch(
            Process,
            *words,
            env=environment,
            cwd=cwd,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except FileNotFoundError:
        cure = _cure(command, INSTALL_IT)
        raise TransportError(NO_PROGRAM(command=command), sent=False, cure=cure) from None
    except (OSError, ValueError) as error:
        reason = NOT_RUNNABLE(command=command, reason=getattr(error, "strerror", error))
        raise TransportError(reason, sent=False, cure=CHECK_IT()) from None
    try:
        yield process
    finally:
        await process.stop()


def batch_line(words: Sequence[str]) -> str:
    """cmd.exe runs a batch file, and would take an unquoted & or | in an argument as its own."""
    doubled = (re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word) for word in words)
    return " ".join(f'"{word}"' for word in doubled)


def _inherited() -> dict[str, str]:
    return {name: os.environ[name] for name in _INHERITED if name in os.environ}


def _cure(path: str, usual: Phrase) -> Message:
    return BACKSLASHES() if re.search(r"[\b\f\n\r\t]", path) else usual()
