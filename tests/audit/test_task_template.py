import json

from dogudana import Shelf
from tests.support import cli
from tests.support.changing_server import Changing, tool


def test_the_function_that_the_audit_prints_works_whatever_the_tools_are_called(tmp_path):
    names = ["get_profile", "get-notes", "get.o'rders"]
    parts = [tool(name, required=["class-id"], **{"class-id": "integer"}) for name in names]
    server = Changing(tmp_path, "s", *parts)
    (tmp_path / "shelf.toml").write_text(server.table)
    report = cli("audit", "--select", "endpoint-wrappers", "--format", "json", cwd=tmp_path)
    (finding,) = json.loads(report.stdout)["findings"]
    (tmp_path / "tasks.py").write_text(finding["python"])
    (tmp_path / "shelf.toml").write_text(f'{server.table}[servers.tasks]\npython = "tasks.py"')
    result = Shelf.load(tmp_path).call_sync("get_profile_and_get_o_rders", {"class_id": 7})
    assert result.data == {name: {"class-id": 7} for name in names}
