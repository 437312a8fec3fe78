import pytest

from alertbed_core.redaction import REDACTED, redact, redact_text

VALUE = "Zq81xTr0ub4dor"


@pytest.mark.parametrize(
    "template",
    [
        "dial postgres://app:{}@db:5432/shop failed",
        "redis://:{}@cache",
        "app:{}@tcp(db:3306)/shop",
        "DB_PASSWORD={} PORT=80",
        "password: {}",
        '{{"client_secret": "{}", "user": "app"}}',
        '{{\\"api_key\\":\\"{}\\"}}',
        "Authorization: Bearer {}",
        "GET /v1/items?access_token={}&page=2",
        "started with --db-password {} --verbose",
        "Server=db;Pwd={}",
        "SECRET_KEY_BASE={0} STRIPE_KEY={0} DB_PASSWORD_PROD: {0}",
        "Cookie: {}",
        "env:\n  - name: DB_PASSWORD\n    value: {}\n  - name: PORT\n    value: '80'",
        '[{{"name": "DB_PASSWORD", "value": "{}"}}]',
        "data:\n  user: {0}\n  url: {0}\nkind: Secret\nmetadata:\n  name: db",
        '{{"data": {{"user": "{}"}}, "kind": "Secret"}}',
    ],
)
def test_the_value_goes_and_the_rest_stays(template):
    assert redact_text(template.format(VALUE)) == template.format(REDACTED)


@pytest.mark.parametrize(
    "secret",
    [
        "AKIA" + "A1" * 8,
        "ghp_" + "a1" * 18,
        "eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.c2ln",
        "-----BEGIN EC PRIVATE KEY-----\nabc\n-----END EC PRIVATE KEY-----",
    ],
)
def test_well_known_shapes_need_no_name(secret):
    assert redact_text(f"found {secret} here") == f"found {REDACTED} here"


@pytest.mark.parametrize(
    "evidence",
    [
        'secret "db-password" not found',
        'password authentication failed for user "app"',
        "cannot fetch token: connection refused",
        "DB_PASSWORD: parameter not set",
        "automountServiceAccountToken: false",
        "secretName: cart-tls",
        "It refers to a missing Secret: payments-db.",
        "TOKEN_FILE=/run/token MAX_TOKENS=5 cache_key=basket",
        "max_tokens=4096 image=registry.example:5000/cart@sha256:ab12",
    ],
)
def test_evidence_that_only_speaks_of_secrets_is_kept(evidence):
    assert redact_text(evidence) == evidence


def test_a_secret_deep_in_a_large_log_is_found():
    noise = "an ordinary line\n" * 5000
    assert redact_text(f"{noise}token={VALUE}\n{noise}") == f"{noise}token={REDACTED}\n{noise}"


def test_objects_keep_their_names():
    secret = {"kind": "Secret", "data": {"user": "YQ==", "blank": ""}}
    env = [{"name": "STRIPE_KEY", "value": VALUE}, {"name": "TOKEN_FILE", "value": "/run/t"}]
    annotations = {"kubectl.kubernetes.io/last-applied-configuration": VALUE, "rbac.authorization.k8s.io/x": "y"}

    assert redact(secret)["data"] == {"user": REDACTED, "blank": ""}
    assert redact(env) == [{"name": "STRIPE_KEY", "value": REDACTED}, env[1]]
    assert list(redact(annotations).values()) == [REDACTED, "y"]
    assert redact(["--password", VALUE, "--port", "80"]) == ["--password", REDACTED, "--port", "80"]


@pytest.mark.parametrize("name", ["secret", "clientSecret", "JWT_SECRET"])
def test_a_value_that_looks_like_an_objects_name_still_goes(name):
    assert redact_text(f"{name}: open-sesame") == f"{name}: {REDACTED}"


def test_an_ampersand_does_not_end_a_password():
    assert redact_text("password=p&ssw0rd") == f"password={REDACTED}"
