"""What was dropped or repaired while building a dataset, and why."""

from collections import defaultdict
from dataclasses import dataclass, field

UNREADABLE_REASON = "unreadable file"


@dataclass(frozen=True)
class BuildLogEntry:
    action: str
    reason: str
    what: str  # the affected file, take or row; the field name is stored in the dataset index
    seconds: float


@dataclass
class BuildLog:
    entries: list[BuildLogEntry] = field(default_factory=list)

    def log_drop(self, reason: str, detail: str, seconds: float = 0.0) -> None:
        """Record that `seconds` of the item described by `detail` were dropped."""
        self.entries.append(BuildLogEntry("dropped", reason, detail, seconds))

    def log_repair(self, reason: str, detail: str, seconds: float = 0.0) -> None:
        """Record that `seconds` of the item described by `detail` were repaired."""
        self.entries.append(BuildLogEntry("repaired", reason, detail, seconds))

    def group_entries(self) -> dict[str, list[str]]:
        """Return the entries' details, under a heading for each action and reason."""
        entries_by_reason: dict[tuple[str, str], list[BuildLogEntry]] = defaultdict(list)
        for entry in self.entries:
            entries_by_reason[entry.action, entry.reason].append(entry)
        groups = {}
        for (action, reason), entries in sorted(entries_by_reason.items()):
            seconds = sum(entry.seconds for entry in entries)
            duration = f" ({seconds:.0f} s)" if seconds else ""
            groups[f"{action} {len(entries)}{duration}: {reason}"] = [
                entry.what for entry in entries
            ]
        return groups
