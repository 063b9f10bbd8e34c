"""Keep the list of images true to the folder and the project, in the background."""

from collections.abc import Callable

from psygnal import Signal

from ..images import may_have_frames
from ..project import ImageKey, Project, ScanReport, Stage, Summary
from .wording import some
from .worker import Worker
from .worklist import View, Worklist

_DRAFTS = (Stage.EMPTY, Stage.PROPOSED, Stage.STARTED)


class Catalogue:
    changed = Signal()  # `worklist` is a new one
    updated = Signal(ImageKey)  # one image's summary
    files_moved = Signal(dict)  # files were replaced, or renamed as given: old name to new

    def __init__(self, project: Project, store: Worker, say: Callable[[object], object]) -> None:
        self.view = View()
        self.worklist = Worklist([], {}, self.view)
        self.listed = False
        self.position: ImageKey | None = None  # where the last sitting ended
        self.recent_drags: float | None = None
        self._project, self._store, self._say = project, store, say
        self._scanner = Worker("scan", say)
        self._scanned = False
        self._known = ScanReport()  # what the last scan found
        self._keys: list[ImageKey] | None = None

    @property
    def busy(self) -> bool:
        return self._scanner.busy

    def poll(self) -> None:
        self._scanner.poll()

    def close(self) -> None:
        self._scanner.abandon()

    def arrange(self, view: View) -> None:
        """Filter and order the list. Enter, next and previous then keep to it."""
        self.view = view
        self.refresh()

    def refresh(self) -> None:
        """Read every image's state again."""

        def build() -> tuple[Worklist, ImageKey | None]:
            if self._keys is None:
                self._keys = self._project.images(quick=True)
            self._read_drags()
            return Worklist(self._keys, self._project.overview(), self.view), self._project.position

        def built(result: tuple[Worklist, ImageKey | None]) -> None:
            self.listed = True
            self.worklist, self.position = result
            self.changed.emit()

        self._store.submit(build, built)

    def scan_once(self) -> None:
        """Finish opening. This is left until an image is shown, so as not to delay it."""
        if not self._scanned:
            self.rescan(relist=False)

    def look_again(self) -> None:
        """Rescan unasked, which mentions only what is new."""
        if self._scanned and not self.busy:
            self.rescan(unasked=True)

    def rescan(self, *, relist: bool = True, unasked: bool = False) -> None:
        """Look for new, renamed, replaced and missing files, and count frames."""
        self._scanned = True

        def scan() -> tuple[list[ImageKey] | None, ScanReport]:
            uncounted = relist or any(may_have_frames(key.image) for key in self._keys or ())
            return self._project.images() if uncounted else self._keys, self._project.scan()

        def scanned(result: tuple[list[ImageKey] | None, ScanReport]) -> None:
            keys, report = result
            is_new, self._keys = keys != self._keys, keys
            known, self._known = self._known if unasked else ScanReport(), report
            replaced = _without(report.replaced, known.replaced)
            if report.renamed or replaced:
                self.files_moved.emit(report.renamed)
            elif is_new:
                self.refresh()
            notes = [
                f"{what}: {some(names, 3)}."
                for what, names in (
                    ("Missing, with their labels kept", _without(report.missing, known.missing)),
                    ("Changed since they were labelled", replaced),
                )
                if names
            ]
            if notes:
                self._say(" ".join(notes))

        self._scanner.submit(scan, scanned)

    def update(self, key: ImageKey, summary: Summary) -> bool:
        """Note a saved edit, and say whether it may have changed what there is to learn."""
        before = self.worklist.summary(key)
        self.worklist.update(key, summary)
        self.updated.emit(key)
        if (before.stage is Stage.DONE) != (summary.stage is Stage.DONE):
            self._store.submit(self._read_drags, lambda _: self.updated.emit(key))
        return any(s.stage not in _DRAFTS or s.instances > 1 for s in (before, summary))

    def _read_drags(self) -> None:
        self.recent_drags = self._project.recent_drags()


def _without(names: list[str], known: list[str]) -> list[str]:
    old = set(known)
    return [name for name in names if name not in old]
