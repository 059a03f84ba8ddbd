import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundspan_core.secret_rules import may_hold_secret
from groundspan_core.secrets import Masker, find_secrets, mask, mask_value

RANDOM = "a1B2c3D4" * 4
PEM = f"-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n{RANDOM}\n"
SECRETS = [
    ("use {} here", f"sk-proj-{RANDOM}"),
    ("keys:\n{}", f"sk-ant-api03-{RANDOM}"),
    ("export GITHUB={}", f"ghp_{RANDOM}"),
    ("{}\nand more", PEM + "-----END RSA PRIVATE KEY-----"),
    ("Authorization: Bearer {}", RANDOM),
    ("Authorization: Token {}", RANDOM),
    ("Authorization: Basic {}", "dXNlcjpwYXNz1w=="),
    ("https://api.example.com/?api_key={}&page=2", RANDOM),
    ("postgres://app:{}@db.example:5432/shop", "p@ss-w0rd"),
    ("{{'password': '{}'}}", "CorrectHorse"),
    ("{{'password': '{}'}}", "correct horse battery staple"),
    ('Response: {{"api_key": "{}"}}', "OnlyLetters"),
    ('{{"api_key": ["{}"]}}', "li81hq72kd93"),
    ('[{{"name": "DB_PASSWORD", "value": "{}"}}]', "nv81hq72"),
    ("- name: DB_PASSWORD\n  value: {}\n", "nv81hq72"),
    ("password:   {}", "Tr0ub4dor"),
    ("password={}", "Ab1,rest9"),
    ("user=ana,password={},port=5432", "Tr0ub4dor"),
    ("DB_PASSWORD={}\nPORT=1", "sesamestreet"),
    ("SLACK_TOKEN={}", "zz81hq72kd93"),
    ("AccountName=a;AccountKey={};Suffix=x", "Eby8vdM02xNOcqFlqUwJ=="),
    ("My password is {}.", "Tr0ub4dor"),
    ("psql --password {} shop", "Tr0ub4dor"),
    ("migrate --db-pwd {} shop", "Tr0ub4dor"),
    ("deploy --credentials {}", RANDOM),
    ("curl -u ana:{} https://example.com", "Tr0ub4dor"),
    ("<password>{}</password>", "Tr0ub4dor"),
    ("**API key:** `{}`", RANDOM),
]


@pytest.mark.parametrize(("form", "secret"), SECRETS)
def test_a_secret_gets_one_placeholder_however_it_is_escaped(form, secret):
    text = form.format(secret)
    (found,) = find_secrets(text)
    assert text[found.start : found.end] == secret
    assert may_hold_secret(json.dumps(text).encode()) and may_hold_secret(
        json.dumps(json.dumps(text)).encode()
    )
    masked = form.format(found.placeholder)
    assert mask(text) == mask(masked) == masked
    assert [each.placeholder for each in find_secrets(masked)] == [found.placeholder]
    assert json.loads(mask(json.dumps({"out": text}))) == {"out": masked}
    assert json.loads(json.loads(mask(json.dumps(json.dumps(text))))) == masked


@pytest.mark.parametrize(
    "text",
    [
        "the bearer certificate",
        "risk-assessment-framework-2026 and sk-learn-compatible-models",
        "password: required",
        "idempotency_key=ab12cd34",
        '{"next_page_token": "CiAKGjBpNDd2Nmp2Zml2", "token": "USDC", "max_tokens": 409600}',
        '{"password": "Must be at least 8 characters", "authorization": "AUTH-2291"}',
        "client = Client(api_key=os.environ['KEY'], password=settings.db_password2)",
        "def login(password: SecretStr, api_key=api_key): ...",
        "API_KEY=your_api_key_here PASSWORD=${DB_PASSWORD} PWD=/home/ana/app2",
        'input("Password: ").strip(), print("done")',
        "Reset your password 24hours before the boarding_pass: BP12345 expires.",
        "https://example.com:8080/users/ana@example.com",
    ],
)
def test_ordinary_text_stays(text):
    assert find_secrets(text) == []


def test_a_repeat_with_nothing_beside_it_is_masked_alike():
    run = {"result": {"db_password": "Tr0ub4dor&3"}, "answer": "Log in with Tr0ub4dor&3, then wait."}
    masked = mask_value(run)
    assert masked["answer"] == f"Log in with {masked['result']['db_password']}, then wait."
    assert "Tr0ub4dor" not in str(masked)
    assert Masker(run).find_in_value(run) == Masker(masked).find_in_value(masked)


def test_a_password_that_is_a_word_stays_where_it_is_one():
    assert mask("postgres://postgres:postgres@db/x").startswith("postgres://postgres:masked-secret-")


def test_secrets_differ_and_the_salt_changes_them(monkeypatch):
    one, other = mask(f"ghp_{RANDOM}"), mask(f"gho_{RANDOM}")
    monkeypatch.setenv("GROUNDSPAN_MASK_SALT", "pepper")
    assert len({one, other, mask(f"ghp_{RANDOM}")}) == 3


PIECES = ["password", "token", ": ", "=", '"', "'", "\\", "\n", "[", ",", " ", "Tr0ub4dor", "://", "@", ":"]


@given(st.dictionaries(*[st.lists(st.sampled_from(PIECES), max_size=12).map("".join)] * 2, max_size=3))
def test_masked_json_is_still_json(value):
    assert isinstance(json.loads(mask(json.dumps(value))), dict)
