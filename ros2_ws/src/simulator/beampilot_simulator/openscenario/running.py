"""The storyboard's state machine: each part stands by, runs and completes."""

import contextlib
from collections.abc import Sequence

from beampilot_simulator.openscenario.actions import Deed
from beampilot_simulator.openscenario.actors import AbsentError
from beampilot_simulator.openscenario.entity_conditions import Test
from beampilot_simulator.openscenario.stage import Progress, Stage, Task
from beampilot_simulator.openscenario.storyboard import Part

STANDBY, RUNNING, COMPLETE = "standbyState", "runningState", "completeState"


def run_init(deeds: Sequence[Deed], stage: Stage) -> list[Task]:
    """Start Init's actions in order, but each only once the entities that it needs are placed."""
    tasks = []
    while deeds:
        waiting: list[tuple[Deed, AbsentError]] = []
        for deed in deeds:
            try:
                tasks.append(Task(deed.action, stage, stage.actors[deed.entity or ""]))
            except AbsentError as error:
                waiting.append((deed, error))
        if len(waiting) == len(deeds):
            raise waiting[0][0].element.error(waiting[0][1])
        deeds = [deed for deed, _ in waiting]
    return tasks


class Run(Progress):
    """One part of the storyboard in one drive."""

    def __init__(self, part: Part, stage: Stage, parent: "Run | None", active: list["Run"]) -> None:
        """`active` gathers the actions that are under way."""
        super().__init__()
        self.part, self._stage, self._parent, self._active = part, stage, parent, active
        self.children = [Run(child, stage, self, active) for child in part.children]
        self._start: Test | None = None
        self._stop: Test | None = None
        self._runs = 0
        self._tasks: list[Task] = []
        self._triggering: set[str] = set()
        stage.progress.update(dict.fromkeys(part.watchers, self))

    @property
    def spent(self) -> bool:
        return all(child.state == COMPLETE for child in self.children)

    def stand_by(self) -> None:
        self.state = STANDBY
        self._start = self.part.start.armed(self._stage) if self.part.start else None
        self._stage.replan = True

    def watched(self) -> list["Run"]:
        """Return the parts at and below this one that wait for a trigger, parents first."""
        if self.state != RUNNING:
            return [self] if self.state == STANDBY else []
        below = [each for child in self.children for each in child.watched()]
        return [self, *below] if self._stop else below

    def poll(self) -> None:
        """Test its trigger for this tick."""
        if self.state == RUNNING:
            if self._stop and self._stop():
                self.finish("stopTransition")
        elif self.state == STANDBY:
            self._stage.triggering.clear()
            if not self._start or self._start():
                if self.part.kind == "act":
                    self._triggering = set(self._stage.triggering)
                self._begin()
                for below in self.watched() if self.state == RUNNING else []:
                    if below is not self:  # what it has just woken is tested in the same tick
                        below.poll()

    def step(self) -> None:
        """Carry an action on by one tick."""
        for task in self._tasks:
            if task.running:
                task.step()
        if not any(task.running for task in self._tasks):
            if any(task.displaced for task in self._tasks):
                self.note("stopTransition")
            self.finish("endTransition")

    def finish(self, transition: str) -> None:
        """End it, or stop it for good. What has runs left stands by again after an end."""
        parent = self._parent
        self._close(transition)
        # The storyboard itself ends only by its stop trigger.
        if parent and parent._parent and parent.state == RUNNING and parent.spent:
            parent.finish("endTransition")

    def _close(self, transition: str) -> None:
        if self.state not in (STANDBY, RUNNING):
            return
        self.state = COMPLETE
        self.note(transition)
        self._stage.replan = True
        for child in self.children:
            child._close(transition if child.part.kind == "action" else "stopTransition")
        for task in self._tasks:
            task.stop()
        if self._tasks:
            self._tasks = []
            self._active.remove(self)
        if transition == "endTransition" and self._runs < self.part.runs:
            self.stand_by()

    def _begin(self) -> None:
        part, stage = self.part, self._stage
        rivals = [e for e in self._parent.children if e.state == RUNNING] if self._parent else []
        if rivals and part.priority == "skip":
            self.note("skipTransition")
            return
        self.state, self._runs = RUNNING, self._runs + 1
        self.note("startTransition")
        self._stop = part.stop.armed(stage) if part.stop else None
        stage.replan = True
        for rival in rivals if part.priority == "override" else []:
            # The standard calls this a stop, and files made for esmini wait for an end.
            for each in rival, *(child for child in rival.children if child.state == RUNNING):
                each.note("stopTransition")
            rival.finish("endTransition")
        if part.deed:
            self._perform(part.deed)
        for child in self.children:
            child._runs, child._triggering = 0, self._triggering
            child.stand_by()
        for child in self.children:
            if self.state == RUNNING and not child.part.start:
                child._begin()
        if self._parent and not self.children and not self._tasks:
            self.finish("endTransition")

    def _perform(self, deed: Deed) -> None:
        further = self.part.if_triggering
        # After a delay, those that set the trigger off may no longer meet it.
        further = tuple(name for name in further if name in self._triggering) or further
        for name in self.part.actors + further:
            with contextlib.suppress(AbsentError):  # an entity that has been deleted does nothing
                self._tasks.append(Task(deed.action, self._stage, self._stage.actors[name]))
        if self._tasks:
            self._active.append(self)
