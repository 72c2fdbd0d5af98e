"""A clamp: one press holds a part still, and the next frees it."""

from vrworkbench.api import Tool, Use, Workspace


class Clamp(Tool):
    def use(self, use: Use, workspace: Workspace) -> None:
        if use.phase == "pressed" and use.part:
            clamping = not workspace.is_frozen(use.part)
            workspace.freeze(use.part, clamping)
            workspace.say(f"{use.part} is {'clamped' if clamping else 'free'}.")
