"""league.toml, followed while the league is served."""

import logging
from dataclasses import replace
from urllib.parse import urlsplit

import trio

from arena.errors import ArenaError, InputError, describe
from arena.league.config import CONFIG, LeagueConfig, load_config
from arena.league.folder import League
from arena.runtime.sandbox.build_access import BuildAccess
from arena.server.address import Address
from arena.server.stored_state import generated_join_code

_LOOK_SECONDS = 1.0
_log = logging.getLogger("arena.server")


def require_safe(config: LeagueConfig, address: Address) -> None:
    if not config.settings.sandbox and not address.this_machine_only:
        raise InputError(
            f"With sandbox = false in {CONFIG}, anyone who can submit could run anything as you. "
            "Set it to true, or serve this machine alone: on 127.0.0.1, with no --url."
        )


class LeagueSettings:
    def __init__(self, league: League, address: Address) -> None:
        """Blocks."""
        public_host = urlsplit(address.public or "").hostname
        self.league = replace(league, build_access=BuildAccess(refused=(public_host,) if public_host else ()))
        self.trouble = ""  # For the organiser.
        self._address = address
        self._generated_code = generated_join_code(league.store.database)

    @property
    def join_code(self) -> str:
        return self.league.config.join_code or self._generated_code

    async def follow(self) -> None:
        """After a bad edit, the last good settings hold."""
        while True:
            await trio.sleep(_LOOK_SECONDS)
            try:
                self.league, self.trouble = await trio.to_thread.run_sync(self._read), ""
            except (ArenaError, OSError) as error:
                if self.trouble != (trouble := f"{describe(error)} The earlier settings still hold."):
                    _log.error(trouble)
                self.trouble = trouble

    def _read(self) -> League:
        config = load_config(self.league.folder, {})
        if config == self.league.config:
            return self.league
        require_safe(config, self._address)
        league = self.league.reloaded()
        require_safe(league.config, self._address)
        return league
