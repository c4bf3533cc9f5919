"""Every act of entrants and the organiser, in any order, with a deadline, broken bots, a full disk and restarts.

The server, its routes and its databases are real, and only the workers are simulated. For a long run, set
ARENA_CONTESTS to the number of contests to try.
"""

import contextlib
import errno
import os
import shutil
import tempfile
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path
from queue import Queue
from types import SimpleNamespace

import pytest
import trio
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from arena.league import judging
from arena.league.entrants import read_entrants
from arena.programs import copying
from arena.progress import ignore
from arena.results.verify import verify
from arena.web.server import auto_play, check_queue, context, pages, serve
from tests.support import wait_until
from tests.web.server.serving import Visitor, edit_config, make_league
from tests.web.server.simulated_workers import BAD, Machine

PENDING, UNDER_WAY = ("queued", "checking"), ("waiting", "playing")
anyone = recent = st.integers(0, 5)


class Contest(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = contextlib.ExitStack()
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()), "contest")
        self.machine, self.is_full, self.is_paused = Machine(), False, False
        self.people, self.uploads, self.finished, self.serial = [], {}, {}, 0
        self._simulate(self.stack.enter_context(pytest.MonkeyPatch.context()))
        self.key = make_league(
            self.folder, 'sandbox = false\njoin = "open"\nsubmissions_per_day = 1000', rules=["target=1"]
        )
        self._serve()

    def _simulate(self, patch):
        usage, move = shutil.disk_usage, judging._move_into_place

        def move_unless_full(*arguments):
            if self.is_full:
                raise OSError(errno.ENOSPC, "No space left on device")
            move(*arguments)

        patch.setattr(shutil, "disk_usage", lambda path: usage(path)._replace(free=0) if self.is_full else usage(path))
        patch.setattr(judging, "_move_into_place", move_unless_full)
        patch.setattr(serve, "open_pool", self.machine.open_pool)
        patch.setattr(serve, "installed_toolchains", dict)
        patch.setattr(copying, "_copy_in_own_process", lambda copier, scratch: copier.copy(scratch))
        patch.setattr("arena.league.everyday._ROUND_SECONDS", 0.1)
        patch.setattr("arena.league.everyday._RECHECK_SECONDS", 0.05)
        patch.setattr("arena.league.everyday._LOOK_SECONDS", 0.05)
        patch.setattr(pages, "_REFRESH_SECONDS", 0.1)
        for module in (auto_play, check_queue, context):
            patch.setattr(module, "_LOOK_SECONDS", 0.05)
        for module in (auto_play, check_queue):
            patch.setattr(module, "_LONGEST_RETRY_SECONDS", 0.5)

    def _serve(self):
        ready = Queue()

        async def main():
            with trio.CancelScope() as self.scope:
                self.token = trio.lowlevel.current_trio_token()
                await serve.serve(self.folder, serve.ServeOptions(port=0), ignore, ready.put)

        self.thread = threading.Thread(target=trio.run, args=[main], daemon=True)
        self.thread.start()
        self.server = ready.get(timeout=60)
        self.client = self.stack.enter_context(Visitor(self.server.address.url, verify=False))

    def _stop(self):
        self.token.run_sync_soon(self.scope.cancel)
        self.thread.join()

    def ask(self, key, method, address, *statuses, **options):
        answer = self.client.request(
            method, address, headers={"Authorization": f"Bearer {key}"} if key else {}, **options
        )
        assert answer.status_code in (statuses or [200]), f"{method} {address}: {answer.text}"
        return answer

    def organise(self, action, *statuses, **form):
        return self.ask(self.key, "POST", f"organiser/{action}", 303, *statuses, data=form).status_code == 303

    def person(self, which):
        return self.people[which % len(self.people)]

    def entrant(self, person):
        return read_entrants(self.server.contest.store)[person.id]

    def competitions(self):
        return self.ask(None, "GET", "api/competitions").json()["competitions"]

    def submission(self, number):
        return self.ask(self.key, "GET", f"api/submissions/{number}").json()

    def numbered(self, back):
        return max(1, len(self.competitions()) - back % 2)

    @initialize()
    def three_entrants(self):
        for which in range(3):
            self.join()
            self.upload(which, "good")

    @rule()
    def join(self):
        self.serial += 1
        answer = self.ask(None, "POST", "api/entrants", 201, 507, json={"name": f"entrant {self.serial}"})
        if answer.status_code == 201:
            person = SimpleNamespace(
                id=len(self.people) + 1, key=answer.json()["key"], name=answer.json()["name"], acts=[]
            )
            self.people.append(person)

    @rule(who=anyone, what=st.sampled_from(["good", "good", "bad", "check"]))
    def upload(self, who, what):
        self.serial += 1
        person, source = self.person(who), f"# {self.serial}\n{BAD if what == 'bad' else ''}"
        options = {"files": {"file": ("bot.py", source)}, "params": {"check": int(what == "check")}}
        answer = self.ask(person.key, "POST", "api/submissions", 202, 403, 429, 507, **options)
        if answer.status_code == 202:
            self.uploads[answer.json()["id"]] = upload = SimpleNamespace(
                id=answer.json()["id"], by=person, what=what, cancelled=False
            )
            person.acts.append(upload)

    @rule(back=recent, by_organiser=st.booleans())
    def cancel_an_upload(self, back, by_organiser):
        upload = list(self.uploads.values())[-1 - back % len(self.uploads)]
        answer = self.ask(
            self.key if by_organiser else upload.by.key, "DELETE", f"api/submissions/{upload.id}", 200, 409
        )
        upload.cancelled |= answer.status_code == 200

    @rule(who=anyone, version=st.integers(1, 2))
    def go_back(self, who, version):
        person = self.person(who)
        if self.ask(person.key, "POST", "me/restore", 303, 400, 403, 429, data={"version": version}).status_code == 303:
            person.acts.append(version)

    @rule(who=anyone)
    def withdraw_or_restore(self, who):
        person = self.person(who)
        if self.entrant(person).withdrawn:
            self.organise(f"entrants/{person.id}/restore")
        else:
            self.organise(f"entrants/{person.id}/withdraw")
            for upload in self.uploads.values():
                upload.cancelled |= upload.by is person and self.submission(upload.id)["state"] == "cancelled"

    @rule(who=anyone)
    def rename(self, who):
        self.serial += 1
        person = self.person(who)
        person.name = f"renamed {self.serial}"
        self.organise(f"entrants/{person.id}/rename", name=person.name)

    @rule(action=st.sampled_from(["close", "open", "open", "pause", "resume", "resume"]))
    def control(self, action):
        self.organise(action, **{"none": 1} if action == "open" else {})
        self.is_paused = {"pause": True, "resume": False}.get(action, self.is_paused)

    @rule()
    def the_deadline_passes(self):
        deadline = datetime.now(UTC) + timedelta(seconds=0.1)
        edit_config(self.folder, f"deadline = {deadline.isoformat()}")
        wait_until(lambda: self.server.contest.league.settings.deadline == deadline < datetime.now(UTC))

    @rule(
        kind=st.sampled_from(["final", "final", "knockout"]),
        admit=st.sampled_from(["all", "all", None, []]),
        stall=st.booleans(),
    )
    def start(self, kind, admit, stall):
        before = len(self.competitions())
        answer = self.ask(
            self.key, "POST", "api/competitions", 201, 409, json={"kind": kind, "admit": admit, "deals": 5}
        )
        assert len(self.competitions()) == before + (answer.status_code == 201)
        self.is_paused &= answer.status_code != 201
        if stall and answer.status_code == 201 and self.can_play():
            wait_until(lambda: self.competitions()[-1]["state"] != "waiting")
            self.machine.stalled = True

    @rule(back=recent, action=st.sampled_from(["reveal", "reveal", "cancel"]))
    def reveal_or_cancel(self, back, action):
        self.ask(self.key, "POST", f"api/competitions/{self.numbered(back)}/{action}", 200, 404, 409)

    @rule(back=recent, who=anyone)
    def disqualify(self, back, who):
        number, person = self.numbered(back), self.person(who)
        if self.organise(f"competitions/{number}/disqualify", 404, 409, entrant=person.id):
            self.finished.pop(number, None)
            assert (
                person.name
                in self.ask(self.key, "GET", f"api/competitions/{number}/leaderboard").json()["disqualified"]
            )

    @rule(who=anyone)
    def a_bot_breaks_or_is_mended(self, who):
        if current := self.entrant(self.person(who)).current:
            self.machine.broken ^= {current.sha256}

    @rule(trouble=st.sampled_from(["full disk", "stall", None, None]))
    def the_machine_has_trouble_or_recovers(self, trouble):
        self.is_full, self.machine.stalled = trouble == "full disk", trouble == "stall"

    @rule()
    def restart(self):
        self._stop()
        self._serve()

    def can_play(self):
        return not (self.is_full or self.is_paused or self.machine.stalled)

    def result_of(self, number):
        """Return all that a competition says, with ids in place of names."""
        text = self.ask(self.key, "GET", f"api/competitions/{number}/leaderboard").text
        text += self.ask(self.key, "GET", f"competitions/{number}/api/matches?limit=1000").text
        for person in self.people:
            text = text.replace(f'"{person.name}"', str(person.id))
        return text

    @invariant()
    def play_goes_on_if_two_bots_can_play(self):
        def is_at_rest():
            if any(self.submission(number)["state"] in PENDING for number in self.uploads):
                return False
            if any(one["state"] in UNDER_WAY and not one["reason"] for one in self.competitions()):
                return False
            entrants = [one for one in map(self.entrant, self.people) if one.current and not one.withdrawn]
            working = [one for one in entrants if one.current.sha256 not in self.machine.broken]
            marks = {mark["name"]: mark for mark in self.ask(self.key, "GET", "api/marks?competition=ladder").json()}
            return len(working) < 2 or all(marks[one.name]["rated_version"] == one.current.version for one in working)

        if self.people and self.can_play():
            wait_until(is_at_rest)

    @invariant()
    def finished_results_are_unchanged_and_whole(self):
        for competition in self.competitions():
            number = competition["id"]
            assert competition["state"] == "finished" or number not in self.finished
            if competition["state"] != "finished":
                continue
            assert self.finished.setdefault(number, result := self.result_of(number)) == result
            board = self.ask(self.key, "GET", f"api/competitions/{number}/leaderboard").json()
            assert board["complete"]
            if competition["kind"] == "final":
                assert {row["matches"] for row in board["standings"]} <= {10 * (len(board["standings"]) - 1)}
            assert all(tie["winner"] and (tie["walkover"] or sum(tie["wins"]) <= 10) for tie in board["bracket"])

    @invariant()
    def nothing_unrevealed_is_public(self):
        competitions = self.competitions()
        revealed = {one["id"]: one["kind"] for one in competitions if one["revealed"]}
        for number in {one["id"] for one in competitions[-3:]} - revealed.keys():
            for key in (None, self.people[0].key):
                self.ask(key, "GET", f"api/competitions/{number}/leaderboard", 401, 403)
                for address in ("", "leaderboard.json", "bracket.html", "matches.jsonl.gz", "api/matches/0"):
                    self.ask(key, "GET", f"competitions/{number}/{address}", 404)
        board, front = self.ask(None, "GET", "leaderboard.json").json(), self.ask(None, "GET", "").text
        assert board["competition"] in (None, *revealed)
        assert "knockout" in revealed.values() or (not board["bracket"] and "won the knockout" not in front)
        assert "final" in revealed.values() or "Final standings" not in front

    @invariant()
    def no_upload_is_lost_and_the_last_act_decides(self):
        states = {number: self.submission(number) for number in self.uploads}
        for number, upload in self.uploads.items():
            merited = {"good": "accepted", "bad": "refused", "check": "passed"}[upload.what]
            assert states[number]["state"] in (["cancelled"] if upload.cancelled else [*PENDING, merited])
        for person in self.people:
            uploads = [act for act in person.acts if not isinstance(act, int)]
            if not any(states[upload.id]["state"] in PENDING for upload in uploads):
                chosen = [act if isinstance(act, int) else states[act.id]["version"] for act in person.acts]
                current = self.entrant(person).current
                assert [version for version in chosen if version][-1:] == ([current.version] if current else [])

    @invariant()
    def the_marks_say_where_they_come_from(self):
        def source():
            finals = [one["id"] for one in self.competitions() if (one["kind"], one["state"]) == ("final", "finished")]
            return f"final {finals[-1]}" if finals else "ladder"

        before, marks, after = source(), self.ask(self.key, "GET", "api/marks").json(), source()
        assert len(marks) == len(self.people)
        assert {mark["source"] for mark in marks} <= {before, after}
        if before == after != "ladder":
            board = self.ask(self.key, "GET", f"api/competitions/{before.split()[1]}/leaderboard").json()
            ranks = {row["bot"]: row["rank"] for row in board["standings"] if row["rated"]}
            assert {mark["name"]: mark["rank"] for mark in marks if mark["rank"]} == ranks

    def teardown(self):
        with self.stack:
            try:
                self.is_full = self.machine.stalled = self.is_paused = False
                self.organise("resume")
                self.play_goes_on_if_two_bots_can_play()
                self.no_upload_is_lost_and_the_last_act_decides()
                verify(self.server.address.url)
            finally:
                self._stop()
            verify(self.folder)


TestContest = Contest.TestCase
TestContest.settings = settings(
    max_examples=int(os.environ.get("ARENA_CONTESTS", "4")),
    stateful_step_count=40,
    phases=[Phase.generate],  # The server has threads and clocks, so a failure can't be shrunk reliably.
    suppress_health_check=list(HealthCheck),
)
