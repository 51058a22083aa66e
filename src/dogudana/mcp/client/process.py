"""Starting and stopping a stdio server's process, with everything that it starts.

The SDK's launcher would miss a death while a child holds the pipe, and leave a clean exit's
children running.
"""

import asyncio
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from dogudana.mcp.client.errors import TransportError
from dogudana.mcp.client.waiting import first_of
from dogudana.text import Message, Phrase

STEP_SECONDS = 0.7
"""For each step of a stop. Both must fit in the two seconds that clients give us."""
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


async def launch(
    protocol: asyncio.SubprocessProtocol,
    command: str,
    args: Sequence[str],
    env: Mapping[str, str],
    cwd: Path | None,
) -> None:
    if cwd and not cwd.is_dir():
        raise TransportError(NO_FOLDER(cwd=cwd), sent=False, cure=_cure(str(cwd), MAKE_IT))
    environment = inherited_variables() | dict(env)
    program = os.path.expanduser(command)  # noqa: PTH111 - a Path would drop a leading "./"
    loop = asyncio.get_running_loop()
    start: Callable[..., Awaitable[tuple[asyncio.SubprocessTransport, object]]] = (
        loop.subprocess_exec
    )
    words = [program, *args]
    if sys.platform == "win32":
        # Windows finds npx.cmd only by its full name, and looks in our folder, not the server's.
        program = str(cwd / program) if cwd and Path(program).name != program else program
        words[0] = shutil.which(program, path=environment.get("PATH")) or program
        if words[0].lower().endswith((".cmd", ".bat")):
            start, words = loop.subprocess_shell, [batch_line(words)]
    try:
        process, _ = await start(
            lambda: protocol,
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
    _make_group(process)


async def stop(process: asyncio.SubprocessTransport, exited: asyncio.Future[None]) -> None:
    """Wait for a process whose input is closed, then ask its whole group to end, then insist."""
    try:
        await first_of(exited, seconds=STEP_SECONDS)
        with suppress(TimeoutError):
            await asyncio.wait_for(_terminate_group(process), STEP_SECONDS)
    finally:
        _kill_group(process)
        try:
            await first_of(exited, seconds=STEP_SECONDS)
        finally:
            process.close()


if sys.platform == "win32":
    from mcp.os.win32 import utilities as jobs

    def _make_group(process: asyncio.SubprocessTransport) -> None:
        """A job object. The SDK's public way to one can't quote a batch file's arguments."""
        popen = process.get_extra_info("subprocess")
        jobs._maybe_assign_process_to_job(popen, jobs._create_job_object())

    async def _terminate_group(process: asyncio.SubprocessTransport) -> None:
        """Windows has no SIGTERM."""

    def _kill_group(process: asyncio.SubprocessTransport) -> None:
        jobs.close_process_job(process.get_extra_info("subprocess"))

else:

    def _make_group(process: asyncio.SubprocessTransport) -> None:
        """A new session is a process group already."""

    async def _terminate_group(process: asyncio.SubprocessTransport) -> None:
        _signal_group(process, signal.SIGTERM)
        while _signal_group(process, 0):
            await asyncio.sleep(0.02)

    def _kill_group(process: asyncio.SubprocessTransport) -> None:
        _signal_group(process, signal.SIGKILL)

    def _signal_group(process: asyncio.SubprocessTransport, number: int) -> bool:
        """Whether any member was left to get the signal."""
        try:
            os.killpg(process.get_pid(), number)
        except (ProcessLookupError, PermissionError):
            return False
        return True


def batch_line(words: Sequence[str]) -> str:
    """cmd.exe runs a batch file, and would take an unquoted & or | in an argument as its own."""
    doubled = (re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word) for word in words)
    return " ".join(f'"{word}"' for word in doubled)


def inherited_variables() -> dict[str, str]:
    return {name: os.environ[name] for name in _INHERITED if name in os.environ}


def _cure(path: str, usual: Phrase) -> Message:
    return BACKSLASHES() if re.search(r"[\b\f\n\r\t]", path) else usual()
