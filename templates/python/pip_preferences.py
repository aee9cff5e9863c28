"""Changes the order in which pip tries the versions of a package. pip itself only knows "newest first"."""

import importlib
import re
from datetime import datetime, timezone
from typing import Any, Optional


def internal(name: str) -> Any:
    return importlib.import_module(f"pip.{name}")


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def milliseconds(time: str) -> float:
    return datetime.fromisoformat(time[:19]).replace(tzinfo=timezone.utc).timestamp() * 1000


class Preferences:
    """A wished version comes first; then the newest that had come out by the package's day; then the next ones.

    Nothing is ruled out, so pip still finds a set that fits together where the preferred one does not.
    """

    def __init__(self, wishes: "dict[str, str]", dates: "Optional[dict[str, float]]") -> None:
        self.wishes = wishes
        self.dates = dates
        self.uploaded: dict[str, str] = {}
        self.days: dict[str, float] = {}
        # For each package and version, how it came to be ranked.
        self.datings: dict[str, dict[str, str]] = {}
        self.note_upload_times()
        self.pass_days_on()
        self.reorder()

    def note_upload_times(self) -> None:
        """Only the JSON form of an index has them (PEP 700), and pip drops them."""
        link = internal("_internal.models.link").Link
        from_json = getattr(link, "from_json", None)

        def noting(_: Any, data: "dict[str, Any]", *args: Any, **keywords: Any) -> Any:
            if data.get("upload-time"):
                self.uploaded[data.get("filename", "")] = data["upload-time"]
            return from_json and from_json(data, *args, **keywords)

        if from_json and self.dates:
            link.from_json = classmethod(noting)

    def pass_days_on(self) -> None:
        provider = internal("_internal.resolution.resolvelib.provider").PipProvider
        get_dependencies = provider.get_dependencies

        def dating(own: Any, candidate: Any) -> "list[Any]":
            needed = list(get_dependencies(own, candidate))
            day = self.day_after(candidate)
            for requirement in needed:
                if day is not None and requirement.project_name != candidate.project_name:
                    self.days.setdefault(requirement.project_name, day)
            return needed

        provider.get_dependencies = dating

    def day_of(self, name: str) -> Optional[float]:
        return self.days.get(name, (self.dates or {}).get("ticket"))

    def day_after(self, candidate: Any) -> Optional[float]:
        """The day for what a release needs: not before it came out, nor before the runtime did."""
        day = self.day_of(candidate.project_name)
        uploaded = candidate.source_link and self.uploaded.get(candidate.source_link.filename)
        if not self.dates or not (day or uploaded):
            return None
        released = milliseconds(uploaded) if uploaded else 0
        if day is None or released > day:
            day = released + self.dates["after_release"]
        return max(day, self.dates["runtime"])

    def reorder(self) -> None:
        evaluator = internal("_internal.index.package_finder").CandidateEvaluator
        get_applicable = evaluator.get_applicable_candidates

        def best_last(own: Any, candidates: "list[Any]") -> "list[Any]":
            applicable = get_applicable(own, candidates)
            return self.ranked(canonical(applicable[0].name), applicable) if applicable else []

        evaluator.get_applicable_candidates = best_last

    def ranked(self, name: str, candidates: "list[Any]") -> "list[Any]":
        day = self.day_of(name)
        released: dict[Any, float] = {}
        for each in candidates:
            uploaded = day and self.uploaded.get(each.link.filename)
            if uploaded:
                released[each.version] = min(milliseconds(uploaded), released.get(each.version, float("inf")))
        late = {version: time for version, time in released.items() if day and time > day}
        in_time = "date" if day == (self.dates or {}).get("ticket") else "dependent"
        self.datings.setdefault(name, {}).update({str(each): "later" if each in late else in_time for each in released})
        wish = name in self.wishes and internal("_vendor.packaging.specifiers").SpecifierSet(self.wishes[name])

        def rank(candidate: Any) -> "tuple[bool, float]":
            is_wished = bool(wish and wish.contains(candidate.version, prereleases=True))
            return is_wished, -late.get(candidate.version, 0)

        return sorted(candidates, key=rank)
