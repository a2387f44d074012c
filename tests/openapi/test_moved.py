"""`toolc sync`, when an operation has moved to another path."""

from openapi_support import INTEGER, description, import_api, parameter, taking, written


def listing(path, most):
    limit = parameter("limit", "query", INTEGER | {"maximum": most})
    return description({f"GET {path} find": taking(limit, summary="Find.")})


def test_a_conflict_in_it_stays_until_it_is_settled(project, mock):
    import_api(project, mock, listing("/a", 100))
    spec = project.read("specs/shop.yaml")
    project.write("specs/shop.yaml", spec.replace("maximum: 100", "maximum: 10"))
    project.write("api.json", listing("/b", 50))
    for options in (), (), ("--check",):
        result = project.toolc("sync", *options)
        assert result.exit_code == 1 and "sync-conflict" in result.output
    assert "kept yours" in project.toolc("sync", "--keep-mine").output
    assert project.toolc("sync", "--check").exit_code == 0
    (tool,) = written(project).values()
    assert tool["forward"]["request"] == "GET /b"
    assert tool["parameters"]["limit"]["maximum"] == 10
