"""What a confined program sees: its files and its environment, as bubblewrap's arguments."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgpack

import arena
from arena.programs.bot import Bot
from arena.runtime.environment import bot_environment
from arena.runtime.sandbox.toolchains import find_toolchains

BOT_FOLDER = Path("/bot")
_LIBRARIES = Path("/opt/arena-python")
_PACKAGES = Path("/opt/arena-packages")
_CACHE = Path("/cache")
_CACHE_VARIABLES = {
    "XDG_CACHE_HOME": str(_CACHE),  # For pip, and Go's compiled packages.
    "CARGO_HOME": f"{_CACHE}/cargo",
    "GOMODCACHE": f"{_CACHE}/go-modules",
    "GOFLAGS": "-modcacherw",  # Or nobody could delete them.
    "GRADLE_USER_HOME": f"{_CACHE}/gradle",
    "MAVEN_OPTS": f"-Dmaven.repo.local={_CACHE}/maven",
    "npm_config_cache": f"{_CACHE}/npm",
}
_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "nix/store")
_MOST_LINKS = 40
_SETTINGS: tuple[str, ...] = (
    "ld.so.*",
    "alternatives",
    "localtime",
    "java*",
    "maven/m2.conf",
    "maven/logging",
    "perl",
    "python3*",
)
_SETTINGS += ("ssl/certs", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust", "ca-certificates", "crypto-policies")
_NETWORK_SETTINGS = ("resolv.conf", "hosts", "nsswitch.conf", "services", "protocols")
_PRIVATE = ("/usr/etc", "/usr/local/etc", "/usr/src", "/usr/local/src")
_NETWORK_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "CARGO_HTTP_CAINFO"),
    *("GOPROXY", "PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "NPM_CONFIG_REGISTRY"),
)


def file_arguments(bot: Bot, hidden: Sequence[str], writable: bool, network: bool) -> list[str]:
    """An allow-list. `hidden` paths are covered over wherever they lie inside something that is shown."""
    arguments: list[str] = []
    covers: list[str] = []
    secrets = [Path(path) for path in (*hidden, *_PRIVATE)]
    mirrored = [Path("/", name) for name in _SYSTEM]  # Shown at their own paths, with their links.

    def show(source: Path, place: Path, option: str = "--ro-bind") -> None:
        if source == place:
            mirrored.append(place := _past_links(place, mirrored))
        arguments.extend([option, str(source), str(place)])
        for inside in _outermost(source.resolve(), secrets):
            if (source / inside).is_dir():
                arguments.extend(["--tmpfs", str(place / inside)])
                covers.extend(["--remount-ro", str(place / inside)])
            elif place != BOT_FOLDER:  # A file in its folder is its own, even if another bot runs it too.
                arguments.extend(["--ro-bind", os.devnull, str(place / inside)])

    for folder in (Path("/", name) for name in _SYSTEM):
        if folder.is_symlink():
            arguments += ["--symlink", os.readlink(folder), str(folder)]
        elif folder.exists():
            show(folder, folder)
    patterns = _SETTINGS + _NETWORK_SETTINGS * network
    settings = [path for pattern in patterns for path in Path("/etc").glob(pattern) if path.exists()]
    for path in (*settings, *find_toolchains().shown):
        show(path, path)
    for package in (arena, msgpack):
        show(Path(package.__path__[0]), _LIBRARIES / package.__name__)
    if bot.packages and not writable:
        show(Path(bot.packages), _PACKAGES)
    if bot.cache and writable:
        (fetched := Path(bot.cache, "fetched")).mkdir(parents=True, exist_ok=True)
        show(fetched, _CACHE, "--bind")
    if bot.files is None:
        show(Path(bot.folder), BOT_FOLDER, "--bind" if writable else "--ro-bind")
    else:
        arguments += ["--dir", str(BOT_FOLDER)]
        for name in bot.files:
            if _is_private_file(Path(bot.folder, name)):
                show(Path(bot.folder, name), Path(os.path.normpath(BOT_FOLDER / name)))
    return [*arguments, *covers, "--chdir", str(BOT_FOLDER)]


def environment_arguments(bot: Bot, building: bool, network: bool) -> list[str]:
    env = {"PATH": ":".join(find_toolchains().path), "HOME": "/tmp", "LANG": "C.UTF-8"}
    if building and bot.cache:
        env |= _CACHE_VARIABLES
    if network:
        # An address with an @ in it holds a password.
        env |= {key: value for key in _NETWORK_VARIABLES if (value := os.getenv(key)) and "@" not in value}
    env = bot_environment(bot, env, "/tmp", str(_PACKAGES), building)
    env["PYTHONPATH"] = ":".join(filter(None, [env.get("PYTHONPATH"), str(_LIBRARIES)]))
    return ["--clearenv", *(word for pair in env.items() for word in ("--setenv", *pair))]


def _past_links(path: Path, mirrored: Sequence[Path]) -> Path:
    """Where the path leads inside the sandbox. Before 0.12, bubblewrap can't mount through an absolute link."""
    for _ in range(_MOST_LINKS):
        links = (step for step in (*path.parents[::-1], path) if step.is_symlink())
        link = next((link for link in links if any(folder in link.parents for folder in mirrored)), None)
        if link is None:
            break
        path = Path(os.path.normpath(link.parent / link.readlink() / path.relative_to(link)))
    return path


def _outermost(root: Path, secrets: Iterable[Path]) -> list[Path]:
    """Those strictly inside `root` and not inside one another, relative to it."""
    prefix = f"{root}/"
    inside = {secret for secret in secrets if str(secret).startswith(prefix) and secret.exists()}
    return sorted(secret.relative_to(root) for secret in inside if inside.isdisjoint(secret.parents))


def _is_private_file(path: Path) -> bool:
    """A command may name an interpreter that is on show already."""
    shown = [*(Path("/", name) for name in _SYSTEM[1:]), Path("/usr/bin"), *find_toolchains().shown]
    return path.is_file() and not any(path.is_relative_to(folder) for folder in shown)
