"""`toolc lint`: each rule, where findings stand, `allow`, and the commands that use it."""

import json

import pytest

from support import REPOSITORY, Project
from toolc.lint.linter import lint
from toolc.lint.rules import RULES, reference
from toolc.providers.definitions import Definitions
from toolc.spec.project import load_files


def findings(text, strict=()):
    project = load_files({"tools.yaml": text.encode()})
    return lint(project, Definitions(project, strict))


def spec(parameters="", more="", name="t", description="Do it.", types=""):
    return (
        f"types: {{{types}}}\ntools:\n  {name}: {{description: {description}, "
        f"effect: write, parameters: {{{parameters}}}, {more}}}\n"
    )


def fired(*parts, **named):
    return {finding.rule for finding in findings(spec(*parts, **named))}


def each(names, body="string"):
    return [f"{name}: {body}" for name in names.split()]


def said(name, description, kind="string"):
    return f"{name}: {{type: {kind}, description: {json.dumps(description)}}}"


# For each rule: parameters that it must report, and parameters that it must leave alone.
CASES = {
    "identity-parameter": (
        [
            *each("tenant_id tenantId TenantID tenant X-Tenant-Id user_id userId userid"),
            *each("org_id organizationId account_id workspace_id session_id current_user"),
            *each("api_key apiKey access_token auth_token env environment database_url"),
            "user_id: integer",
            "environment: {enum: [staging, production]}",
            "filter: {type: array, items: {fields: {userId: string}}}",
        ],
        [
            *each("order_id user_agent page_token max_tokens environmental_impact"),
            "env: {type: map, items: string}",
            said("user_id", "The user to add to the group."),
        ],
    ),
    "untyped-path": (
        [
            *each("path file_path filePath filepath filename output_dir directory cwd"),
            *each("file folder input_file dest_path"),
            "path: text",
            "paths: {type: array, items: string}",
            "path: {type: string, nullable: true, pattern: '^[a-z/]+$'}",
            said("source", "The path to the source file."),
        ],
        [
            *each("json_path xpath url_path sort_dir file_id file_type profile source"),
            "path: {type: path, root: w}",
            "paths: {type: array, items: {type: path, root: w}}",
            "path: {enum: [a.txt, b.txt]}",
            said("path", "The URL's path."),
            said("file", "Its content, in base64."),
        ],
    ),
    "raw-sql": (
        [
            *each("sql sql_query rawSql SQLStatement where_clause", "text"),
            said("query", "The SQL to run."),
            said("statement", "A SELECT statement."),
        ],
        [*each("query statement sql_dialect"), "sql: boolean", said("query", "A question to turn into SQL.")],
    ),
    "raw-command": (
        [
            *each("command cmd shell_command commandLine bash_script"),
            "argv: {type: array, items: string}",
            said("script", "The bash script."),
        ],
        [*each("command_id script"), "command: {enum: [start, stop]}", said("command", "The voice command.")],
    ),
    "unbounded-number": (
        ["a: integer", "a: {type: number, minimum: 0}", "a: {type: array, items: {type: integer, maximum: 1}}"],
        ["a: {type: number, exclusiveMinimum: 0, maximum: 1}", "a: {enum: [1, 2]}"],
    ),
    "unbounded-length": (
        [
            *(f"a: {kind}" for kind in ("string", "text", "email", "url")),
            "a: {type: array, items: date}",
            "a: {type: map, items: text}",
            "a: {anyOf: [date, string]}",
            *(f"a: {{type: string, pattern: '{p}'}}" for p in ("^a+$", "a", "^a|b$", "^a{2,}$")),
        ],
        [
            *(f"a: {kind}" for kind in ("date", "uuid", "duration", "{enum: [x]}")),
            r"a: {type: string, pattern: '^(a|b)[+*]\d{1,4}$'}",
            "a: {schema: {allOf: [{type: string}, {maxLength: 3}]}}",
        ],
    ),
    "unportable-pattern": (
        [f"a: {{type: string, pattern: '{p}'}}" for p in ("(?i)^a$", "^[[:alpha:]]$")],
        [r"a: {type: string, pattern: '^(?P<a>x)\-$'}", "a: string", "a: url"],
    ),
    "open-object": (
        ["a: map", "a: any", "a: {fields: {}, additionalProperties: true}", "a: {schema: {type: object}}"],
        ["a: {fields: {b: date}, nullable: true}", "a: {type: map, items: date, maxProperties: 5}"],
    ),
    "missing-unit": (
        [*each("timeout retryDelay duration ttl price amount max_price interval", "integer")],
        [
            *each("timeout_ms timeoutSeconds price_cents amount_usd count age", "integer"),
            "timeout: duration",
            "duration: integer, duration_unit: {enum: [s, ms]}",
            said("amount", "How many pixels to scroll.", "integer"),
        ],
    ),
    "float-money": (
        each("price amount amount_usd totalCost amount_cents", "number"),
        ["price_cents: integer", "latitude: number", said("fee", "In percent.", "number")],
    ),
    "prose-enum": (
        [
            said("a", "One of red, green, blue."),
            said("a", "Must be one of: 'low', 'high'"),
            said("a", "Either asc or desc."),
            said("a", "Sort by 'name' or 'date'."),
            said("a", "Valid values: x, y, z."),
            said("unit", "celsius or fahrenheit"),
            said("status", "The status (open, closed, merged)"),
        ],
        [
            said("a", "A city, such as 'Oslo' or 'Rome'."),
            said("owner", "The owner (user or organization)"),
            "a: {enum: [x, y], description: Either x or y.}",
        ],
    ),
    "unchecked-id": (
        [*each("id order_id orderID"), "orderIds: {type: array, items: integer}"],
        [
            *each("paid grid valid"),
            "id: uuid",
            "id: {type: string, pattern: '^a$'}",
            "ids: {type: array, items: string, hint: Search first.}",
        ],
    ),
    "missing-description": (
        ["a: date", "a: {description: A., fields: {b: date}}"],
        ["a: {const: x}", said("a", "A.")],
    ),
    "not-strict": (["a: map", "a: {type: date, optional: true, nullable: true}"], ["a: date"]),
}  # fmt: skip


@pytest.mark.parametrize("rule", CASES)
def test_rule(rule):
    wrong, right = CASES[rule]
    assert [case for case in wrong if rule not in fired(case)] == []
    assert [case for case in right if rule in fired(case)] == []


def test_effects():
    plain = """delete_file deleteUser files.delete bulk_delete_rows remove_user drop_table
        purge_cache overwrite_config pay_invoice send_payment transfer_funds refund_order
        charge_card charge issue_refund publish_post post_tweet find_and_delete
        delete_policy delete_list"""
    other = """get_deleted_items list_payments get_refund_status undelete_file cancel_refund
        remove_from_cart remove_background unpublish_post truncate_text create_payment_link
        transfer_to_agent refund_policy create_order drop_pin"""
    assert [n for n in plain.split() if "understated-effect" not in fired(name=n)] == []
    assert [n for n in other.split() if "understated-effect" in fired(name=n)] == []
    for words in "Permanently removes a row.", "Create or overwrite a file.":
        assert fired(description=words) == {"understated-effect"}
    assert not findings(spec(name="delete_it").replace("write", "irreversible"))


@pytest.mark.parametrize(
    ("rule", "wrong", "right"),
    [
        (
            "untyped-path",
            """move_file:source move_file:destination copyFile:src copy_directory:dst cp:from
            file_rename:new_name fs.move:to create_symlink:target extract_archive:dest""",
            "translate:source move_card:destination write_file:content book_flight:to",
        ),
        (
            "raw-code",
            """run_code:code execute_python:script python:code eval:expression exec_js:source
            browser_evaluate:function code_interpreter:input run_cell:source python_repl:query
            sandbox:python_code""",
            "redeem:code get_airport:code review:code run_search:query calculate:expression",
        ),
    ],
)
def test_the_tool_can_say_what_a_parameter_is(rule, wrong, right):
    def reports(case):
        tool, parameter = case.split(":")
        return rule in fired(f"{parameter}: text", name=tool)

    assert [case for case in wrong.split() if not reports(case)] == []
    assert [case for case in right.split() if reports(case)] == []


def test_the_description_can_too():
    assert "untyped-path" in fired("source: text", description="Move or rename files.")
    assert "untyped-path" not in fired(said("source", "Its URL."), name="download_file")
    assert "raw-code" in fired(said("code", "The JavaScript to run."))
    assert "raw-code" not in fired(said("script", "The name of it."), name="run_job")


def test_the_advice_on_paths_allows_the_root():
    assert "`allow_root: true`" in RULES["untyped-path"].fix
    assert "untyped-path" not in fired(
        "repo_path: {type: path, root: r, allow_root: true}"
    )


def test_a_text_source_does_not_make_a_value_safe():
    def rules(name, source):
        search = "  s: {description: S., effect: read, returns: {v: text}}\n"
        read = "  r: {description: R., effect: read}\n"
        field = f"{name}: {{type: string, description: A., from: {source}}}"
        return {f.rule for f in findings(spec(field) + search + read)}

    for name, rule in ("path", "untyped-path"), ("user_id", "identity-parameter"):
        assert [rules(name, s) for s in ("user", "r", "s.v")] == [{rule}, {rule}, set()]
    assert rules("order_id", "user") == set()


def test_a_decimal_is_exact_money():
    price = "price: {type: decimal, description: A., minimum: 0, maximum: 9}"
    assert fired(price) == set()
    assert fired(said("price", "A.", "decimal")) == {"unbounded-number"}


def test_forwarded_tools():
    def rules(more):
        upstreams = "upstreams: {api: {base_url: 'http://localhost'}}\n"
        context = "context: {db: {python: 'sqlite3:Connection'}}\n"
        return {f.rule for f in findings(upstreams + context + spec(more=more))}

    post = "forward: {to: api, request: POST /a}"
    assert rules(post.replace("POST", "DELETE")) == {"understated-effect"}
    assert rules(f"{post}, fixed: {{api_key: abc}}") == {"written-credential"}
    assert rules(f"{post}, fixed: {{api_key: {{env: KEY}}, tenant: acme}}") == set()


def test_a_tenant_is_never_the_subject_of_a_call():
    assert "identity-parameter" not in fired("session_id: uuid", name="end_session")
    assert "identity-parameter" in fired("tenant_id: uuid", name="get_tenant")
    assert "identity-parameter" in fired("userId: uuid", name="get_user")


def test_tangled_fields_are_those_that_rules_connect():
    fields = ", ".join(each("a b c d e f", "{type: date, optional: true}"))
    apart = "rules: [{ordered: [a, b, c]}, {at_most_one: [d, e, f]}%s]"
    assert "tangled-fields" not in fired(fields, apart % "")
    assert "tangled-fields" in fired(fields, apart % ", {requires: {a: d}}")
    assert "tangled-fields" in fired(fields, "rules: [{exactly_one: [a, b, c, d, e]}]")


def test_not_strict_names_the_providers_and_the_reason():
    [found] = (
        f for f in findings(spec("a: map"), ["anthropic"]) if f.rule == "not-strict"
    )
    assert "openai-chat, openai-responses and anthropic: it has a map" in found.message


NAMED = """\
types:
  Name: {type: string, description: A name.}
  Tree:
    description: A tree.
    fields:
      size: {type: integer, description: Its size.}
      kids: {type: array, items: Tree, maxItems: 5}
  OnlyReturned: {fields: {user_id: string}}
tools:
  one:
    description: One.
    effect: read
    parameters: {a: Name, b: {type: Tree, nullable: true}}
    returns: {r: OnlyReturned}
  two:
    description: Two.
    effect: read
    parameters: {c: Name, d: Tree}
  three:
    description: Three.
    effect: read
    schema:
      additionalProperties: false
      properties: {job: {$ref: '#/$defs/Job'}}
      $defs:
        Job:
          type: object
          description: A job.
          additionalProperties: false
          properties: {cmd: {type: string, maxLength: 9, description: What to run.}}
"""


def test_named_types_are_reported_once_and_plain_schemas_are_read():
    assert [(f.at.line, f.rule, f.message.split("`")[1]) for f in findings(NAMED)] == [
        (2, "unbounded-length", "Name"),
        (6, "unbounded-number", "Tree.size"),
        (23, "raw-command", "Job.cmd"),
    ]


def test_a_use_can_bound_a_named_type():
    types = "N: string, L: {type: array, items: date}"
    uses = "a: {type: N, maxLength: 5}, b: {type: L, maxItems: 5}"
    assert "unbounded-length" not in fired(uses, types=types)


def test_allow_covers_its_own_place_only():
    allowed = "{type: string, allow: {raw-sql: Read-only replica.}}"
    found = findings(spec(f"sql: {allowed}, raw_sql: string"))
    assert [f.message for f in found if f.rule == "raw-sql"] == [
        "`t.raw_sql` takes raw SQL"
    ]
    assert "unbounded-length" in fired(f"sql: {allowed}")
    on_tool = "allow: {raw-sql: Trusted., understated-effect: It goes to the bin.}"
    left = fired(said("sql", "SQL."), on_tool, name="delete_rows")
    assert left == {"unbounded-length"}
    on_type = "N: {type: text, description: N., allow: {unbounded-length: Any size.}}"
    assert fired("a: N", types=on_type) == set()
    query = "Q: {type: text, maxLength: 9, description: Q., allow: {raw-sql: Checked.}}"
    assert fired("sql: Q", types=query) == set()


def test_allow_needs_a_rule_a_reason_and_a_finding():
    [typo] = findings(spec(more="allow: {raw-sq: Why.}"))
    assert (typo.rule, typo.fix) == ("bad-allow", "Did you mean `raw-sql`?")
    assert fired(more="allow: {raw-sql: ' '}") == {"bad-allow"}
    assert fired(more="allow: {raw-sql: Why.}") == {"unused-allow"}


def test_errors_fail_lint_and_check_but_not_generate(project):
    project.write("specs/t.yaml", spec(said("userId", "Who.")))
    generated = project.toolc("generate")
    assert generated.exit_code == 0
    assert generated.output.splitlines()[-1].startswith("Lint: 1 error, 1 warning.")
    for command in "lint", "check":
        result = project.toolc(command)
        assert result.exit_code == 1
        assert "specs/t.yaml:3:56: identity-parameter `t.userId`" in result.output


def test_warnings_fail_only_on_request(project):
    project.generate(spec(said("a", "A.")))
    assert [
        project.toolc(*command).exit_code
        for command in (["lint"], ["check"], ["lint", "--strict"])
    ] == [0, 0, 1]


def test_json_and_github_keep_names_as_text(project):
    project.write("specs/a,b.yaml", spec('"5%\\n::x\\e": {type: date}'))
    [record] = json.loads(project.toolc("lint", "--format", "json").output)
    assert record == {
        "file": "specs/a,b.yaml",
        "line": 3,
        "column": 56,
        "severity": "warning",
        "rule": "missing-description",
        "message": "`t.5%\n::x\x1b` has no description",
        "fix": RULES["missing-description"].fix,
    }
    annotation, _ = project.toolc("lint", "--format", "github").output.splitlines()
    assert annotation.startswith(
        "::warning file=specs/a%2Cb.yaml,line=3,col=56,title=missing-description::"
        "`t.5%25\\n::x\\u001b` has no description%0A"
    )


def test_a_broken_spec_is_reported_in_the_chosen_format(project):
    project.write("specs/t.yaml", spec("a: strin"))
    result = project.toolc("lint", "--format", "json")
    [record] = json.loads(result.output)
    assert (result.exit_code, record["rule"], record["severity"]) == (
        1,
        "unknown-type",
        "error",
    )


def test_the_examples_are_clean(project):
    assert Project(REPOSITORY).toolc("lint", "--strict").exit_code == 0
    project.toolc("init")
    assert project.toolc("lint", "--strict").exit_code == 0


def test_the_worked_shop_has_no_errors(project):
    project.write(
        "specs/shop.yaml", (REPOSITORY / "tests/cases/shop.yaml").read_bytes()
    )
    assert "Lint: 0 errors" in project.toolc("lint").output


def test_the_reference_is_current():
    page = (REPOSITORY / "docs/lint.md").read_text("utf-8")
    assert reference() in page, "Paste toolc.lint.rules.reference() into docs/lint.md."
