"""What Vlk would not have learned itself, it does not take from a file or a teammate."""

from vlk.knowhow.rules.arrivals import vetted
from vlk.model import Change, Fact, VlkError
from vlk.secrets.stored import cleared
from vlk.transfer.rules import KnowhowRecord

_FIELDS = [name for name in Fact._fields if name in KnowhowRecord.model_fields and name != "supersedes"]
_REBUILT = ("diagnostic", "kind", "subject", "statement", "rule", "changes")


def vet(record: KnowhowRecord) -> KnowhowRecord:
    """The record with the key and the words that follow from its rule. Raises VlkError if it is unsafe."""
    if record.is_forgotten:
        return record
    given = {name: getattr(record, name) for name in _FIELDS}
    fact = Fact(**given, supersedes=None, evidence_count=0)._replace(changes=tuple(map(Change._make, record.changes)))
    if cleared(fact) != fact:
        raise VlkError("it may hold a secret")
    fact = vetted(fact)
    return record.model_copy(update={name: getattr(fact, name) for name in _REBUILT})
