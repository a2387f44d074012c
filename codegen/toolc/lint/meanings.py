"""The checks that guess what a field means from its name and description.

Each returns what is wrong, or None. A plain name is enough by itself; a name with several
senses also needs its description to agree.
"""

from __future__ import annotations

import re

from .shapes import NUMBERS
from .sites import Parameter, Value
from .words import Names, phrase


def _prose(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(alternatives)})\b", re.IGNORECASE)


_KEY = "(?:id|uuid|guid|identifier)"
_CALLER = "(?:current|acting|calling|requesting|authenticated|logged in|auth|my)"
_IDENTITY = Names(
    rf"(?:x )?(?:user ?{_KEY}|tenant(?: ?{_KEY}| name| slug| key| code)?|uid)",
    rf"(?:x )?(?:org|organi[sz]ation|workspace|account|session|actor|caller|requester|principal) ?{_KEY}",
    rf"{_CALLER} (?:user|tenant|account|org|role|customer)(?: {_KEY}| name| email)?",
    r"(?:(?:run|act) )?as user|on behalf of|is (?:admin|superuser)|caller|caller role|user role",
)
_CREDENTIAL = Names(
    r"(?:\w+ )?(?:api ?(?:key|token|secret)|(?:access|auth|bearer|session|refresh|oauth) token)",
    r"client secret|secret (?:access )?key|jwt|authorization|credentials",
)
_ENVIRONMENT = Names(
    rf"(?:(?:target|deploy|deployment|app|runtime) )?(?:env|environment)(?: {_KEY}| name)?",
    r"(?:db|database) (?:url|uri|host|dsn)|connection string|dsn|api base url",
)
_MANAGED_USER = _prose(
    r"user (?:to|to be|being) (?:add|remov|delet|assign|unassign|invit|updat|deactivat|suspend|ban|block|follow|mention|notif)\w*"
)
_MANAGES_USERS = Names(r"(?:\w+ )*(?:add|remove|assign|invite) user (?:to|from) .*")
_KEY_WORD = re.compile(rf"^x | ?{_KEY}$| name$| ")
_OTHER_ENVIRONMENT = _prose("variables?|vars|habitat|natural|urban|indoor")

_PATH = Names(
    r"(?:\w+ )*(?:(?:file|dir|folder)? ?paths?|pathname|file ?names?|dir|dirname|dirs|directory|directories)",
    r"cwd|workdir|(?:\w+ )+cwd|directory name|path to .*",
)
_FILE = Names(
    r"(?:(?:input|output|source|src|dest|destination|target|config|log|local) )?(?:file|folder)s?"
)
_PLAIN_PATH = Names(
    r"(?:\w+ )*(?:file|dir|folder|directory|private key|ssh key) ?paths?"
)
_MAYBE_PATH = Names(
    r"(?:\w+ )*(?:files?|folders?|root)|source|src|destination|dest|dst|target|location|input|output"
)
_OTHER_PATH = Names(
    r"(?:\w+ )*(?:json|x|url|uri|api|node|menu|object|page|key|field|endpoint|request|route|cookie|svg|import|class|career|flight|learning|category) ?paths?",
    r"(?:sort|order|text|wind|scroll) dir|(?:active|user) directory",
)
_SAYS_PATH = _prose(
    r"(?:file|directory|folder|absolute|relative|local) ?paths?",
    r"paths? (?:to|of) (?:\S+ ){0,4}(?:file|directory|folder)s?",
)
_SAYS_FILE = _prose("files?|director(?:y|ies)|folders?|disk|filesystem")
_SAYS_OTHER_FILE = _prose(
    "contents?|base64|binary|data|ids?|urls?|e?-?mail\\w*|inbox|imap"
)
_SAYS_OTHER_PATH = _prose(
    "urls?|uri|api|endpoint|route|json ?path|xpath|http|direction"
)

_SQL = Names(
    r"(?:\w+ )*sql(?: (?:query|queries|statements?|string|text|script|command|code|expression|filter))?",
    r"(?:where|having|order by) clause|ddl|dml",
)
_MAYBE_SQL = Names(
    r"(?:\w+ )*(?:query|queries|statements?|stmt)(?: string| text)?|q|where|command|script|code"
)
_SQL_WORD = r"(?:my|postgre|ms|t-)?sql(?:ite)?"
_SAYS_SQL = re.compile(
    rf"(?i:\b{_SQL_WORD}\b)|\bSELECT\b|\bWHERE clause|\b(?:INSERT|CREATE TABLE)\b"
)
_SAYS_WORDS = _prose("natural language|plain english|question|keywords?|search")
_COMMAND = Names(
    r"(?:(?:shell|bash|sh|powershell|terminal|cli|system|os|exec|ssh|run|raw|remote|build|test|start|install) )?(?:commands?|cmds?)(?: line| string| to run)?",
    r"cmdline|commandline|argv|bash|(?:shell|bash|sh|powershell) (?:script|code)",
)
_MAYBE_COMMAND = Names(
    r"(?:\w+ )*(?:command|cmd|script)|code|shell|exec|run|input|line"
)
_SAYS_SHELL = _prose(
    r"(?:shell|bash|powershell|terminal|cli|system) (?:command|script)s?",
    "command line",
)
_SAYS_OTHER_COMMAND = _prose(
    "voice|slash|spoken|appliance|vim|redis|name of the command|identifier"
)

_QUALIFIER = r"(?: (?:min|max|limit|value|threshold|per \w+))?"
_TIME = Names(
    rf"(?:\w+ )*(?:timeout|duration|delay|ttl|latency|cooldown|backoff|timestamp|expiry|expiration|retention|time){_QUALIFIER}",
    r"(?:\w+ )*(?:expires in|retry after)|wait|sleep|deadline",
    r"(?:(?:poll|polling|refresh|retry|check|time|sync|update) )?interval|(?:grace|retention) period",
)
_MAYBE_TIME = Names(r"(?:\w+ )*(?:period|interval|window|age|length|offset|lifetime)")
_SAYS_TIME = _prose("(?:milli)?seconds|ms|minutes|hours|days|cached?")
_MONEY_WORDS = "price|cost|fee|salary|budget|balance|revenue|income|payment|subtotal|wage|deposit|refund|rent|investment|fare"
_CURRENCIES = "cents?|dollars?|euros?|pence|pennies|usd|eur|gbp|jpy|cny|inr|cad|aud|chf|yen|yuan|rupees"
_MONEY = Names(
    rf"(?:\w+ )*(?:{_MONEY_WORDS})s?(?: amount| total)?{_QUALIFIER}(?: in)?(?: (?:{_CURRENCIES}))?",
    rf"(?:\w+ )*(?:{_CURRENCIES})(?: amount)?",
    r"(?:loan|tax|tip|order|invoice|transaction|transfer|charge|purchase) (?:amount|total)",
)
_AMOUNT = Names(rf"(?:\w+ )*amount{_QUALIFIER}")
_MAYBE_MONEY = Names(r"total|principal|(?:\w+ )*(?:value|premium|profit|spend)")
_SAYS_MONEY = _prose(
    _CURRENCIES, "money", "monetary", "currency", "loan", "invested", "investment"
)
_SAYS_RATIO = _prose("percent(?:age)?|(?:conversion|exchange) rate|ratio")
_SAYS_OTHER_AMOUNT = _prose(
    r"(?:number|quantity) of|how many|scroll\w*|pixels?|substance|moles?|grams?|liters?|ingredients?",
    "tokens?|food|portion|percent(?:age)?|colou?r|volume",
)
_UNIT = Names(
    r".*\b(?:ns|us|ms|s|secs?|(?:nano|micro|milli)?seconds?|millis|micros|nanos|mins|minutes?|hrs?|hours?"
    rf"|days?|weeks?|months?|years?|epoch|unix|minor|sats|satoshis|wei|gwei|lamports|{_CURRENCIES})\b.*",
)
_UNIT_FIELD = Names(r"(?:\w+ )*units?")

_ID = Names(r"(?:\w+ )*(?:ids?|uuids?|guids?)")
_ITEM = r"""(?:'[^'\n]{1,40}'|"[^"\n]{1,40}"|`[^`\n]{1,40}`|[\w+./-]{1,30})(?: \([^()\n]{0,80}\))?"""
_QUOTED = r"""['"`][\w -]{1,30}['"`]"""
_MORE = rf"(?:(?:, (?:or |and )?|,| or | and | ?\| ?){_ITEM})+"
_CHOICES = re.compile(
    r"\b(?:one of(?: the following)?(?: values)?|either|choose (?:from|between)"
    r"|(?:(?:valid|possible|allowed|supported|accepted|available|permitted) (?:values|options|types)|options|choices)(?: are|(?=:))"
    rf"):? [\[(]?{_ITEM}{_MORE}(?=[.;)\]\n]|$|, default)"
    rf"|(?<!if )(?<!returned by )(?<!when ){_QUOTED}(?:, {_QUOTED}){{0,30}},? or {_QUOTED}(?! (?:is|are)\b)"
    rf"|(?:: |\(){_QUOTED}(?:, {_QUOTED}){{2,30}}(?=[.)]|$)",
    re.IGNORECASE,
)
# Bare words can also be kinds of value, as in "owner (user or organization)".
_BARE_CHOICES = re.compile(
    r"(?:^|: |\(|[Cc]an be |[Mm]ust be |, )[\w-]+(?:(?:, [\w-]+){0,30},? or [\w-]+|(?: ?\| ?[\w-]+){1,30})(?=[.)]|$)"
    r"|(?:: |\()[\w-]+(?:, [\w-]+){2,30}(?=[.)]|$)"
)
_CHOICE = Names(
    r"(?:\w+ )*(?:mode|type|kind|format|units?|status|state|level|priority|severity|order|sort|direction"
    r"|action|method|operation|size|colou?r|style|category|visibility|side|frequency|plan|tier|role|speed)"
)
_OPEN_ENDED = re.compile(
    r"\be\.?g\b|such as|example|for instance|\betc\b|\.\.\.|\blike\b|separated|\bformat of|in the format",
    re.IGNORECASE,
)
_MAX_PROSE = 2_000


def _free_strings(parameter: Parameter) -> list[Value]:
    return [
        value
        for value in parameter.values
        if ("string" in value.types or not value.types) and not value.listed
    ]


def _numbers(parameter: Parameter) -> list[Value]:
    return [value for value in parameter.values if value.types & NUMBERS]


def identity(parameter: Parameter) -> str | None:
    name, values = parameter.name, parameter.values
    if name in _CREDENTIAL:
        words = "lets the model supply a credential"
    elif name in _IDENTITY:
        words = "lets the model choose whose data the call acts on"
    elif name in _ENVIRONMENT:
        if _OTHER_ENVIRONMENT.search(parameter.description) or any(
            value.types & {"object", "array"} for value in values
        ):
            return None
        words = "lets the model choose the environment"
    else:
        return None
    fixed = all("const" in value.schema for value in values)
    return None if fixed or _is_subject(parameter) else words


def _is_subject(parameter: Parameter) -> bool:
    """Whether it names what the call is about, and not who makes it or where."""
    noun = _KEY_WORD.sub("", phrase(parameter.name))
    tool = parameter.tool.name
    if "tenant" in noun:
        return False
    if any("x-from" in value.schema for value in parameter.values):
        return True
    if noun == "user":
        return tool in _MANAGES_USERS or bool(
            _MANAGED_USER.search(parameter.description)
        )
    about = phrase(tool).replace(" ", "").removesuffix("details")
    return about.endswith((noun, f"{noun}anization"))


def untyped_path(parameter: Parameter) -> str | None:
    name, text = parameter.name, parameter.description
    if name in _PLAIN_PATH:
        is_path = True
    elif name in _PATH:
        doubtful = name in _OTHER_PATH or _SAYS_OTHER_PATH.search(text)
        is_path = not doubtful or bool(_SAYS_FILE.search(text))
    elif name in _FILE:
        is_path = bool(_SAYS_PATH.search(text)) or not _SAYS_OTHER_FILE.search(text)
    else:
        is_path = name in _MAYBE_PATH and bool(_SAYS_PATH.search(text))
    if is_path and any(
        value.schema.get("x-type", "string") == "string"
        and "format" not in value.schema
        for value in _free_strings(parameter)
    ):
        return "is a file path, but not `type: path`"
    return None


def _is_sql(parameter: Parameter) -> bool:
    name, text, tool = parameter.name, parameter.description, parameter.tool
    if name in _SQL:
        return True
    if name not in _MAYBE_SQL or _SAYS_WORDS.search(text):
        return False
    about_tool = f"{phrase(tool.name)} {tool.description[:100]}"
    return bool(
        _SAYS_SQL.search(text)
        or (_SAYS_SQL.search(about_tool) and not _SAYS_WORDS.search(about_tool))
    )


def raw_sql(parameter: Parameter) -> str | None:
    return "takes raw SQL" if _is_sql(parameter) and _free_strings(parameter) else None


def raw_command(parameter: Parameter) -> str | None:
    name = parameter.name
    about = parameter.description or parameter.tool.description[:100]
    if name in _COMMAND:
        is_command = not _SAYS_OTHER_COMMAND.search(about)
    else:
        # Beside a `command`, a `shell` or an `input` is one of its settings.
        is_command = (
            name in _MAYBE_COMMAND
            and bool(_SAYS_SHELL.search(about))
            and not any(sibling in _COMMAND for sibling in parameter.siblings)
        )
    if is_command and _free_strings(parameter) and not _is_sql(parameter):
        return "takes a shell command"
    return None


def _is_money(parameter: Parameter) -> bool:
    name, text = parameter.name, parameter.description
    if name in _MONEY:
        return not _SAYS_RATIO.search(text)
    if name in _AMOUNT:
        return bool(_SAYS_MONEY.search(text)) or not _SAYS_OTHER_AMOUNT.search(text)
    return name in _MAYBE_MONEY and bool(_SAYS_MONEY.search(text))


def missing_unit(parameter: Parameter) -> str | None:
    name = parameter.name
    is_time = name in _TIME or (
        name in _MAYBE_TIME and _SAYS_TIME.search(parameter.description)
    )
    measure = "time" if is_time else "money" if _is_money(parameter) else None
    if not measure or name in _UNIT or not _numbers(parameter):
        return None
    if any(sibling in _UNIT_FIELD for sibling in parameter.siblings):
        return None
    return f"is {measure} with no unit in its name"


def float_money(parameter: Parameter) -> str | None:
    if _is_money(parameter) and any(
        "number" in value.types and value.schema.get("multipleOf", 0.5) % 1
        for value in parameter.values
    ):
        return "holds money as a float"
    return None


def prose_enum(parameter: Parameter) -> str | None:
    text = parameter.description[:_MAX_PROSE]
    if "," not in text and " or " not in text and "|" not in text:
        return None
    if any(value.listed or "pattern" in value.schema for value in parameter.values):
        return None
    if not _free_strings(parameter) or _OPEN_ENDED.search(text):
        return None
    if _CHOICES.search(text) or (
        parameter.name in _CHOICE and _BARE_CHOICES.search(text)
    ):
        return "lists its choices in prose, with no `enum`"
    return None


def unchecked_id(parameter: Parameter) -> str | None:
    if parameter.name not in _ID or parameter.hinted or identity(parameter):
        return None
    if any(
        value.types & {"string", *NUMBERS}
        and not value.listed
        and value.schema.keys().isdisjoint(("pattern", "format"))
        for value in parameter.values
    ):
        return "is an ID with no `pattern`, `from` or `hint`"
    return None
