"""The journal's SQLite file: JSON entries by kind and name. docs/long-searches.md gives the format."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

Entries = dict[tuple[str, str], Any]
APPLICATION_ID = int.from_bytes(b"kopt")
VERSION = 2
PLAN = ("random_state", "space", "optimizer", "max_evals", "widen")  # these choose candidates, and change no score
_SCHEMA = f"""
    CREATE TABLE entries (kind TEXT, name TEXT, json TEXT NOT NULL, crc INTEGER NOT NULL, PRIMARY KEY (kind, name));
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {VERSION};
"""


class JournalFile:
    """Open, and locked against every other reader and writer until `close`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.fspath(path)
        self._unsaved: Entries = {}
        with self._explained():
            self._database = sqlite3.connect(self._path, timeout=0, isolation_level=None)
        try:
            with self._explained():
                self.entries = self._open()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def _open(self) -> Entries:
        run = self._database.execute
        run("PRAGMA locking_mode = EXCLUSIVE")
        run("BEGIN EXCLUSIVE")
        run("COMMIT")
        if not run("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            self._database.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
        if run("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise ValueError(f"{self._path} is a database of another program, not a journal. Name another file.")
        if (version := run("PRAGMA user_version").fetchone()[0]) > VERSION:
            raise ValueError(f"The journal {self._path} has format {version}, from a newer kernelopt. Upgrade to it.")
        rows = run("SELECT kind, name, CAST(json AS BLOB), crc FROM entries").fetchall()
        is_sound = run("PRAGMA integrity_check").fetchone()[0] == "ok"
        if not is_sound or any(zlib.crc32(text or b"") != crc for _, _, text, crc in rows):
            raise sqlite3.DatabaseError("a checksum is wrong")
        entries, self._version = {(kind, name): json.loads(text) for kind, name, text, _ in rows}, version
        if version == 1:
            entries = _from_format_1(entries)
            self._unsaved = dict(entries)
        return entries

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorname", "")
            if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
                raise ValueError(
                    f"Another search is using the journal {self._path}. Let it end, or name another file."
                ) from None
            if code.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
                raise OSError(
                    f"Cannot write the journal {self._path} ({error}). Check that its folder exists and is writable "
                    "and that the disk is not full, then run again: the trials written so far are kept."
                ) from None
            raise ValueError(
                f"The journal {self._path} is damaged, or is no journal ({error}). It was left as it is. "
                "Restore a copy, or name another file to start afresh."
            ) from None

    def add(self, kind: str, name: str, value: Any) -> None:
        """Entries wait for `save`, so that a run which finishes no trial leaves the file free for any search."""
        self.entries[kind, name] = self._unsaved[kind, name] = value

    def save(self) -> None:
        texts = {key: json.dumps(value) for key, value in self._unsaved.items()}
        rows = [(*key, text, zlib.crc32(text.encode())) for key, text in texts.items()]
        with self._explained(), self._database:
            self._database.execute("BEGIN")
            if self._version < VERSION:
                self._database.execute("DELETE FROM entries")  # they are all among the rows, upgraded
                self._database.execute(f"PRAGMA user_version = {VERSION}")
            self._database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
        self._unsaved, self._version = {}, VERSION


def _from_format_1(entries: Entries) -> Entries:
    """It held one search, with one score a fold."""
    settings = {name: value for (kind, name), value in entries.items() if kind == "setting"}
    plan = plan_name([settings.pop(name, "") for name in PLAN])
    variables = entries.get(("value", "variables"))
    upgraded: Entries = {("context", "0"): {"release": "0.1.0", "settings": settings, "variables": variables}}
    for (kind, name), value in entries.items():
        if kind == "trial":
            upgraded[kind, name] = value | {"context": "0", "scope": "", "scores": [value["scores"]]}
        elif kind == "value" and name != "variables":
            upgraded[kind, name if name == "seed" else f"0 {plan} {name}"] = value
    return upgraded if entries else {}


def plan_name(fingerprints: list[str]) -> str:
    """Short for the settings in `PLAN`, on which values fitted by gradient depend."""
    return f"{zlib.crc32(' '.join(fingerprints).encode()):08x}"


def holds_trials(path: str | os.PathLike[str]) -> bool:
    """Whether deleting the file might lose finished work."""
    try:
        with closing(JournalFile(path)) as file:
            return any(kind in ("trial", "run", "member") for kind, _ in file.entries)
    except (ValueError, OSError):
        return True
