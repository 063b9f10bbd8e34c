"""Every command with its keys. Buttons, tooltips and shortcuts all come from this table."""

from collections.abc import Callable
from typing import NamedTuple

from ..workflow.editor import Editor
from ..workflow.families import flip_family
from . import actions, opening, scale
from . import landmark_actions as landmarks
from .actions import entering, in_panel, nudging, on_point, selecting
from .bench import Bench
from .panels import BLIND, EXCHANGE, IMAGES, PANELS, REVIEW


class Command(NamedTuple):
    keys: str  # separated by spaces
    tip: str
    run: Callable[[Bench], object]
    repeats: bool = False  # while its key is held
    opens: bool = False  # a project, and so needs none


def _editor(edit: Callable[[Editor], object]) -> Callable[[Bench], object]:
    return lambda bench: edit(bench.editor)


_ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}

# fmt: off
COMMANDS = {
    "Accept": Command("Enter Return Space", "Accept the points as shown, and move on",
                      _editor(Editor.accept)),
    "Previous": Command("A PgUp", "Go to the previous image", lambda b: b.session.step(-1), True),
    "Next": Command("D PgDown", "Go to the next image without accepting this one",
                    lambda b: b.session.step(1), True),
    "Skip": Command("S", "Set aside an image with no object, or take it back",
                    _editor(Editor.toggle_skipped)),
    "Undo": Command("Ctrl+Z", "Take back the last edit", lambda b: b.session.undo(), True),
    "Redo": Command("Ctrl+Shift+Z", "Make an undone edit again", lambda b: b.session.redo(), True),
    "Missing": Command("M Del Backspace", "Mark the point as missing",
                       on_point(Editor.mark_missing)),
    "Occluded": Command("O", "Mark the point as placed but not visible, or as visible again",
                        on_point(Editor.toggle_occluded)),
    "Unpin": Command("U", "Hand the point back to the model", on_point(Editor.unpin)),
    "Least certain": Command("W", "Select the least certain point, then the next",
                             selecting(Editor.select_least_certain)),
    "Previous point": Command("Q", "Select the previous landmark",
                              selecting(lambda editor: editor.select_next(-1)), True),
    "Next point": Command("E", "Select the next landmark",
                          selecting(lambda editor: editor.select_next(1)), True),
    **{
        f"Nudge {shift}{key}": Command(f"{shift}{key}", "Nudge the selected point",
                                       nudging(x * step, y * step), True)
        for key, (x, y) in _ARROWS.items()
        for shift, step in (("", 1), ("Shift+", 10))
    },
    "Propose again": Command("P", "Let the newest model refit the points that are not pinned",
                             _editor(Editor.propose_again)),
    "Other proposal": Command("Z", "Flip between the ASM's proposal and BAM's, keeping the pins",
                              lambda b: b.say(f"Proposed by {flip_family(b.editor).upper()}.")),
    "Three clicks": Command("T", "Start this instance afresh by clicking three landmarks",
                            actions.place_by_clicks),
    "Flip": Command("X", "Mirror the whole shape", _editor(Editor.flip)),
    "Respace": Command("R", "Space the outline points between two landmarks evenly",
                       actions.respace),
    "Add instance": Command("I", "Click another object to have it proposed", actions.add_instance),
    "Next instance": Command("Shift+I", "Work on the next instance in this image",
                             selecting(Editor.select_next_instance)),
    "Remove instance": Command("Shift+Del Shift+Backspace", "Remove the active instance",
                               _editor(Editor.remove_instance)),
    "Frame": Command("F", "View the object, or the whole image", lambda b: b.canvas.toggle_frame()),
    "Hide points": Command("H", "Hide or show the points and edges", actions.toggle_overlay),
    "Live refit": Command("L", "Switch whether proposed points follow your drags",
                          actions.toggle_follow),
    "Set scale": Command("C", "Click two ends of a known length to set the scale",
                         scale.ask),
    "Add landmark": Command("N", "Click to add a landmark to the project", landmarks.add),
    "Rename landmark": Command("F2", "Rename the selected landmark", landmarks.rename),
    "Remove landmark": Command("Shift+N", "Remove the selected landmark from every image",
                               landmarks.remove),
    "Restore landmark": Command("Shift+R", "Bring back a removed landmark", landmarks.restore),
    "Landmark up": Command("Shift+Q", "Move the selected landmark up the list",
                           lambda bench: landmarks.shift(bench, -1)),
    "Landmark down": Command("Shift+E", "Move the selected landmark down the list",
                             lambda bench: landmarks.shift(bench, 1)),
    "Use template": Command("Shift+T", "Take these landmarks, and put them on the face",
                            actions.use_template),
    "Edge": Command("J", "Click two landmarks to add or remove their edge", landmarks.toggle_edge),
    "Mirror pair": Command("K", "Click two landmarks to pair them as left and right, or part them",
                           landmarks.toggle_mirror),
    "Suggest pairs": Command("Shift+K", "Take the mirror pairs from the mean shape",
                             landmarks.suggest_mirror),
    "Order": Command("Y", "Go through the images in another order",
                     in_panel(IMAGES, lambda panel: panel.order.cycle())),
    "Find": Command("Ctrl+F", "List only the images whose name contains some text",
                    in_panel(IMAGES, lambda panel: panel.search.setFocus())),
    "Contact sheet": Command("G", "See many proposals at once, and accept the good ones",
                             in_panel(REVIEW, lambda panel: panel.open_sheet())),
    "Next suspect": Command("V", "Check the finished labels, then go to each suspect in turn",
                            in_panel(REVIEW, lambda panel: panel.next_suspect())),
    "Start a blind check": Command("B", "Label a random few images again, with no proposal",
                           in_panel(BLIND, lambda panel: panel.start())),
    "Import files…": Command("Ctrl+Shift+I", "Read labels in any supported format",
                             in_panel(EXCHANGE, lambda panel: panel.choose_files())),
    "Export…": Command("Ctrl+Shift+X", "Write the labels",
                       in_panel(EXCHANGE, lambda panel: panel.choose_out())),
    "Rescan": Command("F5", "Look for added, renamed and changed images",
                      lambda b: b.session.catalogue.rescan()),
    "Open folder…": Command("Shift+O", "Label the images in a folder", opening.choose_folder,
                            opens=True),
    "Label the selected layer": Command("Ctrl+Shift+L", "Label an image or stack that is open",
                                        opening.open_layer, opens=True),
    "Try the sample": Command("Ctrl+Shift+D", "Label a temporary copy of 30 synthetic faces",
                              opening.open_sample, opens=True),
    "Try the London faces": Command("Ctrl+Shift+F", "Download 102 portraits, 37 MB, to label",
                                    opening.open_london, opens=True),
    **{
        title: Command(str(digit), "Show or hide this panel", entering(title))
        for digit, title in enumerate(PANELS, 1)
    },
    "Cancel": Command("Esc", "Stop a drag or a request for clicks, deselect, and leave a panel",
                      actions.cancel),
}
# fmt: on


def perform(bench: Bench, name: str) -> None:
    bench.say("")
    bench.attempt(lambda: COMMANDS[name].run(bench))
