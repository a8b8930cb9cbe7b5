"""An episode's identity and limits, and the ids of snapshots."""

import json
import sys

from vlk.model import MAX_NESTING, Episode, VlkError
from vlk.text.digest import digest

try:  # `hashlib` loads OpenSSL, which the hook cannot afford
    sha256 = __import__("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
except ImportError:
    from hashlib import sha256

OUTCOMES = ("success", "failure", "negative", "uncertain", "conflict", "pending")
POLARITIES = ("support", "refute")
MAX_TEXT = 65_536
MAX_QUERY = 4096
MAX_ID = 128
MAX_CUES = 128
MAX_METADATA = 16_384

_PREFIX = "memory:"


canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode


def episode_id(episode: Episode) -> str:
    """The id that VRS2 gives the same observation."""
    fields = episode._asdict() | {"metadata": episode.metadata or {}}
    return f"{_PREFIX}{sha256(canonical(fields).encode()).hexdigest()}"


def is_episode_id(text: str) -> bool:
    return len(text) == len(_PREFIX) + 64 and text.startswith(_PREFIX) and _is_hex(text[len(_PREFIX) :])


def episode_ids_in(text: str) -> list[str]:
    tails = text.lower().split(_PREFIX)[1:]
    return [name for name in dict.fromkeys(_PREFIX + tail[:64] for tail in tails) if is_episode_id(name)]


def episode_uid(project: str, name: str) -> str:
    """The timeline uid of the episode with this id, the same in every store."""
    return digest("episode", project, name, size=16)


def check_text(name: str, value: object, most: int) -> None:
    if not isinstance(value, str) or not value.strip():
        raise VlkError(f"{name} is blank, or is not text. Give it 1 to {most:,} characters.")
    if len(value) > most:
        raise VlkError(f"{name} has {len(value):,} characters. Shorten or split it: the limit is {most:,}.")
    _encoded(name, value)


def check_episode(episode: Episode) -> None:
    """Raises VlkError unless the episode is within VRS2's limits."""
    check_text("text", episode.text, MAX_TEXT)
    check_text("source", episode.source, 1024)
    check_text("revision", episode.revision, MAX_ID)
    if episode.outcome not in OUTCOMES:
        raise VlkError(f"outcome is not one that Vlk knows. Use one of: {', '.join(OUTCOMES)}.")
    if not isinstance(episode.cues, tuple | list) or len(episode.cues) > MAX_CUES:
        raise VlkError(f"cues is too long, or is not a list. Give a list of at most {MAX_CUES} strings.")
    for cue in episode.cues:
        check_text("A cue", cue, MAX_ID)
    if (episode.proposition is None) != (episode.polarity is None):
        raise VlkError("proposition and polarity go together. Give both, or neither.")
    if episode.proposition is not None:
        check_text("proposition", episode.proposition, 512)
        if episode.polarity not in POLARITIES:
            raise VlkError("polarity is not one that Vlk knows. Use support or refute.")
    if episode.supersedes is not None and not is_episode_id(str(episode.supersedes)):
        raise VlkError("supersedes is not an episode id. Give `memory:` and 64 hex digits, as storing returned it.")
    if episode.metadata is not None:
        _check_metadata(episode.metadata)


def _check_metadata(metadata: object) -> None:
    if not isinstance(metadata, dict):
        raise VlkError('metadata is not an object. Give one such as {"ticket": 12}.')
    level: list[object] = [metadata]
    for _ in range(MAX_NESTING):
        if len(level) > MAX_METADATA or any(isinstance(item, dict) and not _has_text_keys(item) for item in level):
            raise VlkError(f"metadata is too large, or has a key that is not text. Keep to {MAX_METADATA:,} bytes.")
        level = [child for item in level for child in _children(item) if isinstance(child, dict | list | tuple)]
    if level:
        raise VlkError(f"metadata is nested more than {MAX_NESTING} deep. Flatten it.")
    try:
        size = len(_encoded("metadata", canonical(metadata)))
    except (TypeError, ValueError):
        raise VlkError("metadata holds a value that JSON cannot, such as NaN. Give that value as text.") from None
    if size > MAX_METADATA:
        raise VlkError(f"metadata has {size:,} bytes. Move the bulk into text: the limit is {MAX_METADATA:,}.")


def _has_text_keys(item: dict[object, object]) -> bool:
    return all(isinstance(key, str) for key in item)


def _children(item: object) -> list[object]:
    if isinstance(item, dict):
        return list(item.values())
    return list(item) if isinstance(item, list | tuple) else []


def _encoded(name: str, text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise VlkError(f"{name} is not valid Unicode: it has a lone surrogate. Remove that character.") from None


def _is_hex(text: str) -> bool:
    return not text.strip("0123456789abcdef")


def snapshot_id(identity: str, project: str, generation: int) -> str:
    """The generation and a hash that vouches for it, so that any older id is known without a list of them."""
    return f"{generation:012x}{digest(identity, project, str(generation), size=26)}"


def is_snapshot(name: str, identity: str, project: str, generation: int) -> bool:
    """Whether the project has had this snapshot, now or earlier."""
    if len(name) != 64 or not _is_hex(name):
        return False
    return (then := int(name[:12], 16)) <= generation and name == snapshot_id(identity, project, then)
