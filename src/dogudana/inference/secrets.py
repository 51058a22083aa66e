"""Which parameters and values are secret: by name, by definition, and by their place in a text.

Every pattern here is bounded or possessive, since the text may be hostile.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from dogudana.core import Definition, Json
from dogudana.schema.walk import alternatives, properties_of, walk
from dogudana.text.words import split_name, vocabulary

# Names

_LONGEST_NAME = 100
_SECRET_WORD = re.compile(
    r"(?:pass(?:w(?:or)?d|phrase|code)|pwd|secret|credential|authori[sz]ation|cookie|token|pasuwa+do"
    r"|(?:api|access|private|priv|secret|signing|licen[sc]e|encryption|master|auth|account|app|ssh"
    r"|subscription|service|admin|client|consumer|hmac|session|functions)key"
    r"|(?:seed|recovery)phrase|(?:security|recovery|backup|mfa)code|securityanswer)s?"
    r"(?:confirm(?:ation)?|hash|value|again|repeat|pem)?$"
    r"|^(?:(?:db|user|admin|root|smtp|ssh|old|new)?(?:pass|pw)|creds?|auth|bearer|jwt|t?otp|psk"
    r"|cv[vc]|pat|pincode|mnemonic)$"
)
_OFTEN_MISSPELT = ("password", "passphrase", "credential", "credentials", "authorization", "apikey")
_SECRET_IN_JAPANESE = re.compile(
    r"(?:パスワ[ーァ\-]?ド|ぱすわーど|パスフレーズ|パスコード|暗証番号|暗唱番号|合言葉|秘密鍵"
    r"|(?:認証|資格)情報|シークレット|クレデンシャル|クッキー|セキュリティー?コード"
    r"|(?:api|アクセス|秘密|認証|暗号化?|署名|ライセンス|プライベート)(?:キー|鍵)"
    r"|(?<!ページ)(?<!最大)(?<!継続)(?<!同期)(?<!次)(?<!次の)トークン)"
    r"(?!の?(?:名|id|数|長|種|有効|期限|ポリシー|ファイル|パス$|ヒント|強度|上限|量|一覧|エラー))"
)
_ABOUT_A_SECRET = vocabulary("""
    name names id ids identifier arn ref reference type kind label title description path paths file
    filename dir directory folder url uri endpoint host server domain port region project namespace
    version versions length len size count limit budget usage used policy strength hint format mode
    method methods scheme provider scope scopes status state enabled required expiry expires expired
    expiration ttl timeout lifetime age at date time days owner user username email account prefix
    field env var variable stdin prompt manager store location source address symbol decimals amount
    balance price rate index error errors failed algorithm rotation protected consent banner
""")
"""After a secret's word, or inside its object, these describe it: `secret_name`, `token_type`."""
_ASKS_ABOUT = vocabulary("""
    no ask use has is require requires show include hide skip allow enable disable generate max min
    num total count
""")
_OTHER_TOKENS = vocabulary("""
    page next prev previous sync continuation continue pagination paging cursor resume delta start
    starting after before idempotency request change cancellation progress max stop eos bos pad
    from to base quote buy sell input output source target src dst payment design unexpected
""")
_OTHER_KEYS = vocabulary("""
    public publishable primary foreign unique sort partition range hash row index cache object
    idempotency routing project issue space storage
""")
_OTHER_PASSES = vocabulary("first second single multi two render boarding low high band must")
_THE_VALUE = vocabulary("value val string str text data raw key header b base hex plain new old")
_SETTING_WORD = re.compile(r"keys?$|(?<!by)(?<!com)pass$|^(?:session|signature|sig|dsn|pin|p)$")
_TICKER = re.compile(r"[A-Z]{2,6}|[a-z]{1,2}[A-Z]{3,4}|0x[0-9a-fA-F]{40}|(?i:btc|eth|sol|usd[ct])")


def is_secret_name(name: str) -> bool:
    """Whether a parameter, header, flag or variable of this name holds a secret."""
    return _is_secret_name(name[-_LONGEST_NAME:])


@lru_cache(maxsize=4096)
def _is_secret_name(name: str) -> bool:
    pieces = split_name(name)
    if not name.isascii() and _SECRET_IN_JAPANESE.search("".join(pieces)):
        return True
    words = [word for word in pieces if not word.isdigit()]
    if not words or words[0] in _ASKS_ABOUT or (not name.isascii() and words[-1] in "名数"):
        return False
    # `STRIPE_KEY` and `X-Shop-Key` are named for who issued them.
    if len(words) > 1 and words[-1] == "key" and (name.isupper() or words[0] == "x"):
        return words[-2] not in _OTHER_KEYS
    for at, word in enumerate(words):
        before = words[at - 1] if at else ""
        is_compound = word in ("key", "keys", "code", "codes", "phrase", "word", "answer")
        is_split = before in ("api", "pass") and len(word) > 2 and _is_misspelt(before + word)
        if not (is_split or _is_secret_word(before + word if is_compound else word)):
            continue
        after = words[at + 1 :]
        is_for = after[:1] in (["for"], ["of"])
        if not is_for and _ABOUT_A_SECRET.intersection(after[-1:] + after[:1]) - {"user", "env"}:
            continue
        if word.endswith(("token", "tokens")):
            kind = word.rpartition("token")[0] or before
            if kind in _OTHER_TOKENS or kind.endswith("page"):
                continue
            # Tokens in the plural are mostly a model's, and `token_in` is a currency.
            if word.endswith("s") and kind not in ("access", "api", "auth", "refresh", "bearer"):
                continue
        is_ambiguous = word in ("pass", "pat", "auth") or (word == "token" and not before)
        if is_ambiguous and (before in _OTHER_PASSES or not (is_for or set(after) <= _THE_VALUE)):
            continue
        if is_for or after[-1:] not in (["user"], ["env"]):
            return True
    return False


def _is_secret_word(word: str) -> bool:
    return bool(_SECRET_WORD.search(word)) or (4 <= len(word) <= 14 and _is_misspelt(word))


def _one_shorter(word: str) -> set[str]:
    return {word[:at] + word[at + 1 :] for at in range(len(word))}


_NEAR_MISSES = {near for word in _OFTEN_MISSPELT for near in (word, *_one_shorter(word))}
_SLIPS = vocabulary("""
    secert secrect secrt scret seceret sercet secreet screte sekret toekn tokne tokn tocken tkoen
    tokken passwort paswd pswd pssword paswrd
""")
"""Listed, because one edit from these short words gives real ones, such as `taken`."""


def _is_misspelt(word: str) -> bool:
    """Within one edit, by the symmetric delete method."""
    return word in _SLIPS or not _NEAR_MISSES.isdisjoint((word, *_one_shorter(word)))


def is_secret_setting(name: str) -> bool:
    """Wider than `is_secret_name`: among a server's variables and flags, any `key` is one."""
    words = split_name(name[-_LONGEST_NAME:])
    if words[-1:] == ["id"]:
        words.pop()
    if not words or words[-1] in _ABOUT_A_SECRET:
        return is_secret_name(name)
    return is_secret_name(name) or any(map(_SETTING_WORD.search, words))


def holds_secret(name: str, value: Json) -> bool:
    if value is None or isinstance(value, bool):
        return False
    if not is_secret_name(name):
        # A `pin` is also a leg of a chip, or a mark on a map.
        is_pin = name[-3:].lower() == "pin" and split_name(name[-_LONGEST_NAME:])[-1] == "pin"
        return is_pin and isinstance(value, str | int) and _is_pin(value)
    # In a wallet's tool, `token` is a currency, which whoever approves must see.
    is_token = name.lower().endswith(("token", "トークン"))
    return not (is_token and isinstance(value, str) and _TICKER.fullmatch(value))


def _is_pin(value: str | int) -> bool:
    return value.isdigit() and len(value) > 3 if isinstance(value, str) else value > 999


def describes_secret(name: str) -> bool:
    """Whether this member of a secret object, such as its `username`, only says what it is."""
    words = split_name(name[-_LONGEST_NAME:])
    return len(words) in (1, 2) and words[-1] in _ABOUT_A_SECRET - {"id", "url", "uri"}


# Definitions

_KEPT_THING = r"(?:secret|credential|token|cookie|password|api[ _]?key)s?"
_KEPT_THING_IN_JAPANESE = r"(?:シークレット|認証情報|トークン|クッキー|パスワード|キー)"
_NAMING = r"(?:name|id|identifier|arn|path|label|alias|slug|symbol|ticker)s?"
_SAYS_NAME = re.compile(
    rf"^(?:[\w'-]+,? ){{0,4}}{_NAMING} (?:of|for|to) (?:[\w'-]+ ){{0,3}}{_KEPT_THING}\b"
    rf"|^(?:[\w'-]+ ){{0,2}}{_KEPT_THING}(?:'s)? {_NAMING}\b|^(?:the |its )?{_NAMING}\.?$"
    rf"|^which {_KEPT_THING}|{_KEPT_THING_IN_JAPANESE}の?(?:名|ID|識別子|パス(?![ワフコ]))",
    re.IGNORECASE,
)
_SAYS_VALUE = re.compile(
    r"^(?:(?:the|your|a|an|new|current|user's|account) ){0,3}"
    r"(?:password|passphrase|api key|access token|private key|secret value|value of the secret)"
    r"(?:$|[.,]| (?:to|for|of|used)\b)"
    r"|^(?:新しい|現在の)?(?:パスワード|暗証番号|シークレットの値)。?$",
    re.IGNORECASE,
)
_STORED = vocabulary("secret secrets credential credentials")
_ACTS_BY_NAME = vocabulary("delete remove destroy purge get read describe rotate restore access")
_CONTENTS = vocabulary("value data plaintext payload content")


def passwords_at_any_depth(definition: Definition) -> set[str]:
    """The parameters that their own schema marks as secret, as it does a `SecretStr`."""
    return {
        name
        for _, holder in walk(definition.input_schema)
        for name, schema in properties_of(holder).items()
        if any(form.get("format") == "password" for form in alternatives(schema, None))
    }


def verdicts_of(definition: Definition) -> dict[str, bool]:
    """Whether a parameter holds a secret, for those whose definition says more than their name.

    `delete_secret(secret)` names a secret, and `set_secret(name, value)` holds one in `value`.
    """
    tool = split_name(definition.name)
    is_vault = not _STORED.isdisjoint(tool[-2:]) and tool[-1] not in _ABOUT_A_SECRET - {"version"}
    has_other_name = any(name.lower().endswith(("name", "id")) for name in definition.parameters)
    takes_name = is_vault and not has_other_name and not _ACTS_BY_NAME.isdisjoint(tool)
    verdicts: dict[str, bool] = {}
    for _, holder in walk(definition.input_schema):
        for name, schema in properties_of(holder).items():
            keywords = schema if isinstance(schema, dict) else {}
            said = str(keywords.get("description", ""))[:200].strip()
            if _SAYS_VALUE.search(said) and not _SAYS_NAME.search(said) and "enum" not in keywords:
                if not (describes_secret(name) or name.lower().endswith("id")):
                    verdicts[name] = True
            elif is_vault and name.lower() in _CONTENTS:
                verdicts[name] = True
            elif is_secret_name(name):
                is_target = takes_name and name.lower() in _STORED.intersection(tool)
                is_name = is_target or "enum" in keywords or _SAYS_NAME.search(said)
                if is_name and not re.search(r"\bvalues?\b|\band\b|値", said):
                    verdicts.setdefault(name, False)
    return verdicts


# Values

_ISSUED = re.compile(
    r"(?<![\w-])(?:(?:[sr]k[-_](?:live|test|proj|ant)|gh[opsur]|github_pat|glpat|xox[a-z]|whsec"
    r"|pplx|tvly)[-_][\w-]{12,}+|(?:sk-|hf_|ntn_|sbp_|npm_)[A-Za-z0-9]{20}[\w-]*+|AIza[\w-]{35}"
    r"|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+)",
    re.ASCII,
)
_RANDOM = re.compile(
    r"\b(?:sk|pk|rk|gh[opsur]|github_pat|glpat|xox[a-z]|hf|ntn|sbp|pplx|tvly)[-_][\w-]{8}"
    r"|(?<![A-Za-z0-9])(?=[A-Za-z]*+[0-9])(?=[0-9]*+[A-Za-z])[A-Za-z0-9]{20}"
    r"|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
)
_WORD = re.compile(r"[A-Z]?[a-z]{1,14}|[A-Z]{1,14}")
_NO_VALUE = vocabulary("""
    true false none null nil undefined required missing invalid expired unknown optional string str
    secretstr int bytes bearer basic
""")
_PLACEHOLDER = re.compile(r"\$[A-Z_]+|\$\{\w+\}|\$\(.*|\{\{.*|\{\w+\}|<[\w -]+>|%\w+%|\W*")


def looks_random(text: str) -> bool:
    """Whether it holds what may be a key. So may a commit's hash, so this alone masks nothing."""
    return bool(_RANDOM.search(text) or _ISSUED.search(text))


def is_word(text: str) -> bool:
    return _WORD.fullmatch(text) is not None


def is_placeholder(text: str) -> bool:
    """Whether it only stands where a secret would, as `${TOKEN}` and `null` do."""
    return len(text) < 80 and (text.lower() in _NO_VALUE or bool(_PLACEHOLDER.fullmatch(text)))


# Places in a text


class Span(NamedTuple):
    start: int
    end: int
    name: str


_ASSIGNMENT = re.compile(
    r"(?<![\w-])(?:(?P<name>(?:(?i:api|access|secret|private|page|next|unexpected)[ .])?[\w-]++)"
    r"""(?:\\?["']|\]|%5[Dd])?(?P<sign>[ \t]{0,20}+(?:=>|:=|={1,3}|[:：＝])[ \t]{0,20}+)"""
    r"|(?P<flag>--?[A-Za-z][\w-]*+)[ \t]{1,20}+(?!-))"
)
_CLUE = re.compile(
    r"pas|pw|sw|se[ck]|to[kec]|key|auth|cred|cook|sig|code|pin|phrase|jwt|otp|bearer|cv|pat$|psk"
    r"|mnem|[^ -~]",
    re.IGNORECASE,
)
"""Spares most names in a long text the full test."""
_QUOTED = re.compile(
    r"""\[?(?:"((?:[^"\\\n]|\\.|"")*+)|'((?:[^'\\\n]|\\.|'')*+)|\\"((?:[^\\\n]|\\[^"])*+))"""
)
_IN_QUERY = re.compile(r"""([^&#\s"<>]*+)""")
_IN_CONNECTION_STRING = re.compile(
    r"\{((?:[^}\n]|\}\}){1,200}+)\}|([^;\n=]{1,100}+|[^;\s]{1,200}+)(?=;[\w ]{1,30}=|;?$)"
)
_UNQUOTED = re.compile(r"((?:(?![&;,][\w-]{1,30}=)[^\s、。])*+)")
_ASCII_RUN = re.compile(r"([!-~]*+)")
_HEADER_VALUE = re.compile(
    r"""(?i:bearer|basic|token|bot|apikey|negotiate) +([^\s"']++)"""
    r"""|((?:Digest |OAuth |AWS4)[^\n']*+|[\w.-]{1,80}=[^\n"']*+)"""
)
_CODE = re.compile(r"[A-Za-z_][\w.]{0,80}[(\[].*|(?:self|this|os|process|args|config)\.[\w.]+")
_SIGNS_A_URL = vocabulary("key sig signature code x-amz-signature x-goog-signature")
_BY_CONTEXT = [
    (clue, re.compile(pattern))
    for clue, pattern in (
        ("earer ", r"\b[Bb]earer +(?![a-z]+\b)([\w.~+/=-]{8,}+)"),
        (" is ", r"(?i:password|passphrase|api key) is (?=[!-~]{0,40}\d)([!-~]{4,}+)"),
        ("は", r"(?:パスワード|暗証番号|APIキー)は[ 「]?([!-~]{4,}+)"),
        ("-u", r"""(?<!\S)(?:-u|--user|--proxy-user)[ =]?["']?[\w.@-]{0,80}:(?!\d+\s|//)(\S++)"""),
        (" -p", r"\b(?:mysql|mariadb)[^\n;|&]{0,200}? -p(\S++)"),
        (" -p", r"\b(?:sshpass|login|mongo[a-z]{0,7})(?: [^\n;|&]{0,200}?)? -p ?(\S++)"),
        (" -a", r"\bredis-cli[^\n;|&]{0,200}? -a (\S++)"),
        (
            " '",
            r"(?i:(?:with|user \S{1,80}|login) (?:encrypted )?password|identified by)"
            r" '([^'\n]++)",
        ),
        (
            "</",
            r"<(?:\w{1,20}:)?(?i:password|secret|api_?key|token)(?: [^<>]{0,200})?>"
            r"([^<\n]++)</",
        ),
        ("@tcp(", r"(?<![\w-])[\w-]{1,80}:(\S{1,200})@tcp\("),
        ("hooks.slack", r"hooks\.slack\.com/services/\w{1,20}/\w{1,20}/(\w++)"),
        ("/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d{1,30}/([\w-]++)"),
    )
]
_PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----((?:[\w+/=\s\\:,]|-(?!-))*+)")
_KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/=]{4,}+")
_AFTER_SCHEME = re.compile(
    r"""://(?=((?:[\w.%+-]{0,80}+:(?!//)[^\s"'@]{1,200}+@)?+(?:(?!://|["'][,:}\]])\S)*+))"""
)
"""Up to the next URL. A password may hold `://`, so matches overlap."""
_SPACED_LOGIN = re.compile(r"(?!http)[\w+]{1,30}://[\w.-]{1,80}:(\S{1,80}(?: \S{1,40}){1,5})@\S+")
_HOST_AND_PORT = re.compile(
    r"\[|git@|(?:[^:]*\.[^:]*|localhost):\d{0,5}(?:[/?#,)\\]|$)|[^:]+:(?:80|443|\d{4,5})[/?]"
    r"|[^:]+:\d+/(?:[^@]*/)?@"
)
_SERVICE = re.compile(r"postgres|sql|maria|mongo|redis|amqp|smtp|imap|ldap|oracle|clickhouse|neo4j")
_WEB_HOST = re.compile(r"@(?:[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}|localhost)(?::\d{1,5})?[/?#]")
_QUERY = re.compile(r"[?&;][\w.-]{1,40}=")


def secrets_in(text: str) -> Iterator[Span]:
    """Where a text holds secrets, in no order. Spans may overlap."""
    if "@" in text and "://" in text:
        yield from _url_passwords(text)
    ends = set()
    for clue, pattern in _BY_CONTEXT:
        for match in pattern.finditer(text) if clue in text else ():
            start, end = _trimmed(text, *match.span(1))
            if not is_placeholder(text[start:end]):
                ends.add(end)
                yield Span(start, end, "password")
    if "=" in text or ":" in text or "-" in text or not text.isascii():
        yield from _assigned(text, ends)
    if len(text) > 15:
        yield from (Span(*match.span(), "token") for match in _ISSUED.finditer(text))
        for block in _PRIVATE_KEY.finditer(text):
            yield from (Span(*m.span(), "key") for m in _KEY_LINE.finditer(text, *block.span(1)))


def _url_passwords(text: str) -> Iterator[Span]:
    """People leave `@`, `/` and `#` unescaped in a password, so no URL parser finds its end."""
    spaced = len(text) < 1000 and _SPACED_LOGIN.fullmatch(text)
    if spaced and "@" not in spaced[1] and "/" not in spaced[1]:
        yield Span(*spaced.span(1), "password")
    for match in _AFTER_SCHEME.finditer(text):
        rest, start = match[1][:10_000], match.start(1)
        colon = rest.find(":")
        first = rest.find("@", colon + 1)
        if first < 0 or colon < 0 or "/" in rest[:colon] or "?" in rest[:colon]:
            user, at, _ = rest.partition("/")[0].rpartition("@")
            if at and "?" not in user and looks_random(user):
                yield Span(start, start + len(user), "token")
            continue
        # These have no `@` in a path, so what looks like a port can begin a password.
        is_service = _SERVICE.search(text[max(match.start() - 30, 0) : match.start()])
        if _HOST_AND_PORT.match(rest[:300]) and (not is_service or _QUERY.search(rest, 0, first)):
            continue
        query = _QUERY.search(rest, first)
        end = rest.rfind("@", 0, query.start() if query else len(rest))
        # A web address may have an `@` in its path.
        if text.endswith(("http", "https"), 0, match.start()):
            end = min(end, host.start()) if (host := _WEB_HOST.search(rest, first)) else end
        if end > colon + 1 and not re.fullmatch(r"\$\{\w+\}|<\w+>|\*+", rest[colon + 1 : end]):
            yield Span(start + colon + 1, start + end, "password")


def _assigned(text: str, password_ends: set[int]) -> Iterator[Span]:
    """Values after a secret's name: in queries, headers, connection strings, flags and code."""
    position = 0
    while match := _ASSIGNMENT.search(text, position):
        position, name = match.end(), (match["name"] or match["flag"])[-_LONGEST_NAME:]
        # In `mysql -pMyToken shop`, what looks like a flag is the password. `-password` is a flag.
        is_password = match.end("flag") in password_ends and re.match("-p[A-Z0-9]", name)
        if is_password or not _CLUE.search(name):
            continue
        before = text[max(match.start() - 2, 0) : match.start()].rstrip(" ")[-1:]
        signs = before in ("?", "&") and name.lower() in _SIGNS_A_URL
        if not (signs or holds_secret(name, "0000")):
            continue
        start, end, is_value = _value_at(text, match, before)
        position, value = max(position, end), text[start:end]
        if signs:
            is_value = name.lower() not in ("key", "code") or looks_random(value)
        elif not holds_secret(name, value):
            continue
        if is_value and not is_placeholder(value):
            yield Span(start, end, name.lstrip("-"))


def _value_at(text: str, name: re.Match[str], before: str) -> tuple[int, int, bool]:
    """The extent of what follows a name, and whether it is a value rather than prose or code."""
    at, sign = name.end(), name["sign"] or " "

    def extent(pattern: re.Pattern[str]) -> tuple[int, int] | None:
        match = pattern.match(text, at)
        return match.span(match.lastindex or 0) if match else None

    # The quote in `print("Password: ")` closes a string.
    is_prompt = sign == ": " and text[at + 1 : at + 2] in (")", ",")
    if not is_prompt and (span := extent(_QUOTED)):
        return *span, True
    if "==" in sign:
        return at, at, False
    if sign.strip() in (":", "："):
        if before in (":", "/") or text.startswith((":", "//", "{", "["), at):
            # An ARN, a path or a URL; or an object, whose members are judged by their own names.
            return at, at, False
        if span := extent(_HEADER_VALUE):
            return *span, True
        start, end = _trimmed(text, *extent(_ASCII_RUN) or (at, at))
        is_last = text[end : end + 1] in ("", "\r", "\n", '"', "'")
        value = text[start:end]
        is_prose = is_word(value) and not is_last
        is_too_short = len(value) < 4 and "-" not in name["name"]
        return start, end, not (is_too_short or is_prose or _CODE.fullmatch(value))
    if sign == "=" and before in ("?", "&"):
        return *_trimmed(text, *extent(_IN_QUERY) or (at, at)), True
    if "=" in sign and (span := extent(_IN_CONNECTION_STRING)):
        is_field = before == ";" or re.match(r";[\w ]+=", text[span[1] : span[1] + 40])
        if is_field and not _CODE.fullmatch(text[slice(*span)]):
            return *span, True
    start, end = _trimmed(text, *extent(_UNQUOTED) or (at, at))
    return start, end, not _CODE.fullmatch(text[start:end])


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """Without the quotes and punctuation of the sentence around it."""
    value = text[start:end].rstrip("\"'`,;.)\\")
    if "{" not in value:
        value = value.rstrip("\"'}]")
    return start + len(value) - len(value.lstrip("\"'")), start + len(value)


def secret_items(name: str, items: list[Json] | tuple[Json, ...]) -> dict[int, str]:
    """The places in a list that follow a secret's name, as in a command's words or in headers."""
    is_pairs = "header" in name.lower() or (len(items) == 2 and not name)
    places: dict[int, str] = {}
    for at in range(1, len(items)):
        before, item = items[at - 1], items[at]
        if not (isinstance(before, str) and isinstance(item, str)) or len(before) > _LONGEST_NAME:
            continue
        if before[:1] == "-" and item[:1] != "-" and "=" not in before:
            is_login = before in ("-u", "--user") and re.match(r"[\w.@-]*:(?!\d+$)", item)
            if is_login or holds_secret(before, item):
                places[at] = before.lstrip("-")
        elif is_pairs and at % 2 and re.fullmatch(r"[\w-]+", before) and holds_secret(before, item):
            places[at] = before
    return places


def label_of(members: dict[Json, Json]) -> str | None:
    """The name in a pair such as `{"name": "Authorization", "value": …}`."""
    if "value" not in members and "Value" not in members:
        return None
    labels = (members.get(key) for key in ("name", "key", "header", "field", "Name", "Key"))
    names = [label for label in labels if isinstance(label, str)]
    return next(filter(is_secret_name, names), None)
