"""The privacy gate for paths: which files are never read."""

import os
import re
import sys

_CREDENTIALS = re.compile(
    r"(?:^|/)(?:(?:credentials?|secrets?)/"
    r"|(?:[^/]*\.(?:pem|key|p8|p12|pfx|jks|keystore|kdbx|ppk|gpg|ovpn|env|tfstate|tfvars|tfstate\.backup)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)[^/]*|[_.]?netrc|htpasswd|kubeconfig|credentials?|secrets?"
    r"|(?:[^/]*[._-])?(?:credentials?|secrets?|passwords?|tokens?|cookies|api[_-]?keys?)(?:[._-][^/]*)?"
    r"\.(?:json|ya?ml|toml|ini|txt|csv|xml|conf|cfg|properties)"
    r"|(?:credentials?|secrets?|passwords?)\.md"
    r"|(?:auth|auth-profiles|oauth|openclaw|clawdbot|service[_-]?account[^/]*)\.json5?)$)",
    re.I,
)
_DEPENDENCY_FOLDERS = frozenset(
    [
        "node_modules",
        "bower_components",
        "vendor",
        "venv",
        "site-packages",
        "__pycache__",
        "Pods",
        "dist",
        "target",
    ]
)
_GENERATED_OR_BINARY = re.compile(
    r"(?:[.-]lock(?:\.json|\.yaml)?|\.min\.(?:js|css)|\.(?:map|png|jpe?g|gif|webp|ico|pdf|zip|gz|tgz|xz|zst|7z|tar"
    r"|mp[34]|mov|wav|ogg|woff2?|ttf|otf|so|dylib|dll|exe|o|a|pyc|class|jar|wasm|sqlite3?|db|bin|onnx|safetensors"
    r"|docx?|xlsx?|pptx?))$",
    re.I,
)
# Such a name could forge a line of a reply, or cannot be sent as JSON.
_UNQUOTABLE = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]| · ")

# Under the C locale Python takes file names for ASCII, though they are UTF-8 like everywhere else.
_NAMES_ARE_ESCAPED = sys.getfilesystemencoding() == "ascii"


def from_disk(name: str) -> str:
    return os.fsencode(name).decode(errors="surrogateescape") if _NAMES_ARE_ESCAPED else name


def to_disk(path: str) -> str:
    return os.fsdecode(path.encode(errors="surrogateescape")) if _NAMES_ARE_ESCAPED else path


def is_hidden(path: str) -> bool:
    return path.startswith(".") or "/." in path


def is_credentials(path: str) -> bool:
    return _CREDENTIALS.search(path) is not None


def is_dependency(path: str) -> bool:
    *folders, name = path.split("/")
    return not _DEPENDENCY_FOLDERS.isdisjoint(folders) or _GENERATED_OR_BINARY.search(name) is not None


def is_quotable(path: str) -> bool:
    return _UNQUOTABLE.search(path) is None


def printable(path: str) -> str:
    return _UNQUOTABLE.sub("?", path)
