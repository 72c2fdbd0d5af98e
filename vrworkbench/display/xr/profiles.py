"""Which input of each kind of controller feeds which action. A pair is for the left hand and the right."""

SIDES = ("left", "right")

_COMMON = {"aim": "input/aim/pose", "handle": "input/grip/pose", "vibrate": "output/haptic"}
_STICK = {"stick": "input/thumbstick", "press": "input/thumbstick/click"}

PROFILES: dict[str, dict[str, str | tuple[str, str]]] = {
    "khr/simple_controller": {**_COMMON, "trigger": "input/select/click", "menu": "input/menu/click"},
    "oculus/touch_controller": {
        **_COMMON,
        **_STICK,
        "trigger": "input/trigger/value",
        "squeeze": "input/squeeze/value",
        "ray": ("input/x/click", "input/a/click"),
        "menu": ("input/y/click", "input/b/click"),
    },
    "valve/index_controller": {
        **_COMMON,
        **_STICK,
        "trigger": "input/trigger/value",
        # Its squeeze/value is already full when fingers merely rest on the handle.
        "squeeze": "input/squeeze/force",
        "ray": "input/a/click",
        "menu": "input/b/click",
    },
    "htc/vive_controller": {
        **_COMMON,
        "trigger": "input/trigger/value",
        "squeeze": "input/squeeze/click",
        "menu": "input/menu/click",
        "pad": "input/trackpad",
        "press": "input/trackpad/click",
    },
    "microsoft/motion_controller": {
        **_COMMON,
        **_STICK,
        "trigger": "input/trigger/value",
        "squeeze": "input/squeeze/click",
        "ray": "input/trackpad/click",
        "menu": "input/menu/click",
    },
}


def bindings(profile: str) -> list[tuple[str, str]]:
    """Pairs of an action's name and an input's whole path."""
    return [
        (action, f"/user/hand/{side}/{path if isinstance(path, str) else path[number]}")
        for action, path in PROFILES[profile].items()
        for number, side in enumerate(SIDES)
    ]
