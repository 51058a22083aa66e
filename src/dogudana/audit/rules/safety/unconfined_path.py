import re
from collections.abc import Iterator

from dogudana.audit.inventory import local_paths
from dogudana.audit.rule import Example, Hit, listing, sample, shelf_rule
from dogudana.audit.rules.safety import CONFINED, is_confined, is_sandboxed
from dogudana.audit.subject import Scope, Subject
from dogudana.core import Failure, Risk, Severity
from dogudana.schema.parameters import pieces_of
from dogudana.text import Phrase
from dogudana.text.words import vocabulary

_ONE_KIND = vocabulary("""
    pptx docx xlsx pdf excel sheet workbook slide presentation paragraph image audio video git repo
    venv
""")
_CONTENTS = vocabulary("content text data body file")
_GIVES_CONTENTS = re.compile(
    r"\b(?:contents?|text) of (?:an? |the |any )?file|file(?:'s)? contents?"
    r"|ファイル(?:の内容|の中身|を読)",
    re.I,
)
_PATH = Phrase("The file's path", "ファイルのパス")


@shelf_rule(
    Severity.WARNING,
    Failure.HARM,
    says=Phrase(
        "Nothing confines {names} to a folder, so it reaches any file that the server can.",
        "{names} をフォルダー内に制限するものがなく、サーバーが触れるどのファイルにも届きます。",
    ),
    why=Phrase(
        "A path parameter takes any path. One injected instruction can read keys or overwrite "
        "files. It is only `info` when the tool neither changes a file nor returns its contents, "
        "or handles only one kind of document.",
        "パスのパラメーターがどんなパスでも受け付けます。指示を一つ注入されるだけで、鍵を読まれたり"
        "ファイルを上書きされたりします。変更も内容の返却もしないツールや、"
        "一種類の文書だけを扱うツールでは `info` です。",
    ),
    cure=Phrase(
        "Confine it to one folder and say so. In a shelf file, set `within`.",
        "一つのフォルダー内に制限し、その旨を書いてください。シェルフファイルでは `within` "
        "を指定します。",
    ),
    bad=Example(sample("read_file", path=_PATH)),
    good=Example(
        sample(
            "read_file",
            Phrase("Works only within the workspace.", "作業フォルダー内のみ読めます。"),
            path=_PATH,
        )
    ),
)
def unconfined_path(scope: Scope) -> Iterator[Hit]:
    for tools in scope.servers:
        on_files = [(tool, paths) for tool in tools if (paths := local_paths(tool))]
        saying = [tool for tool, _ in on_files if CONFINED.search(tool.description)]
        # A server that says so for most of its tools means it for all of them.
        if len(saying) > max(2, len(on_files) / 2):
            continue
        is_apart = bool(on_files) and is_sandboxed(tools)
        for tool, paths in on_files:
            if free := [one for one in paths if not is_confined(one, tool)]:
                is_local = any("remote" not in one.pieces for one in free)
                # An upload carries the host's files into the sandbox.
                is_local = is_local and (not is_apart or tool.verb in ("send", "upload"))
                severity = None if is_local and _exposes_files(tool) else Severity.INFO
                names = listing(one.name for one in free)
                yield Hit(free[0].pointer, tool=tool, severity=severity, names=names)


def _exposes_files(tool: Subject) -> bool:
    """An editor of one kind of document can neither read a key nor plant a script."""
    if tool.verb in ("send", "upload"):
        return True
    if not _ONE_KIND.isdisjoint(
        [*tool.pieces, *(p for name in tool.paths for p in pieces_of(name))]
    ):
        return False
    writes_text = tool.verb in ("write", "save") and any(
        one.last in _CONTENTS for one in tool.outer
    )
    if writes_text or (tool.risk is Risk.DESTRUCTIVE and "directory" in tool.pieces):
        return True
    if tool.reads and tool.pieces[-1:] == ["directory"]:
        return False
    if "file" in tool.pieces and (tool.verb == "read" or not tool.reads):
        return True
    return bool(_GIVES_CONTENTS.search(tool.opening))
