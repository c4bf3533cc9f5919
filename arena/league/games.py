"""A league keeps each visitor's game in a folder of its own, until nobody has played in it for a week."""

import re
import time
from pathlib import Path

import msgspec
from msgspec import Struct

from arena.dominoes import Rules
from arena.errors import InputError
from arena.files import remove_folder, write_atomically
from arena.league.folder import League
from arena.league.keys import new_secret
from arena.league.states import Conflict
from arena.results.store import Entry
from arena.tools.paused_match import Answer

KEPT_SECONDS = 7 * 86_400
MOST_KEPT = 20_000
_GAMES = "games"
_FILE = "game.json"


class NoSuchGame(InputError):
    def __init__(self) -> None:
        super().__init__("There is no such game. A game is forgotten once it is left, or after a week without a move.")


class Game(Struct):
    rules: Rules
    seed: str
    bots: list[int]  # These are the ids of the versions that sat down in seats 1 and on.
    answers: list[Answer] = []
    step: int = 0  # The visitor has acted this many times.


def game_folder(league: League, token: str) -> Path:
    if not re.fullmatch("[0-9a-f]{40}", token):
        raise NoSuchGame
    return league.folder / _GAMES / token


def add_game(league: League, game: Game) -> str:
    """Store a new game and return its token, which is all that it takes to play it."""
    (league.folder / _GAMES).mkdir(0o700, exist_ok=True)
    folders = list((league.folder / _GAMES).iterdir())
    for folder in (forgotten := list(filter(_is_forgotten, folders))):
        remove_folder(folder)
    if len(folders) - len(forgotten) >= MOST_KEPT:
        raise Conflict(f"The server is keeping {MOST_KEPT:,} games, which is its most, so try another day.")
    game_folder(league, token := new_secret()).mkdir()
    save_game(league, token, game)
    return token


def save_game(league: League, token: str, game: Game) -> None:
    write_atomically(game_folder(league, token) / _FILE, msgspec.json.encode(game))


def read_game(league: League, token: str) -> Game:
    folder = game_folder(league, token)
    try:
        if _is_forgotten(folder):
            raise NoSuchGame
        return msgspec.json.decode((folder / _FILE).read_bytes(), type=Game)
    except FileNotFoundError:
        raise NoSuchGame from None


def willing_bots(league: League) -> dict[str, tuple[int, Entry]]:
    """Return the id and the entry of each current version that visitors may play, by name."""
    return {entry.name: (bot, entry) for bot, entry in league.current().items() if entry.browser_play}


def _is_forgotten(folder: Path) -> bool:
    return folder.stat().st_mtime < time.time() - KEPT_SECONDS  # Saving a game changes its folder.
