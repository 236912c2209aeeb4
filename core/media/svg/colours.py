"""CSS's colours, in any notation, as the sRGB hex that every reader of SVG knows."""

import re
from functools import lru_cache
from typing import Any

import tinycss2

_HEX = re.compile(r"#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")
_LONGEST = 400


@lru_cache(4096)
def srgb_hex(text: str) -> str | None:
    """`#rrggbb`, or `#rrggbbaa` if it is translucent. What sRGB cannot hold is clipped, as browsers clip it."""
    text = text.strip().lower()
    if _HEX.fullmatch(text):
        digits = text[1:] if len(text) > 5 else "".join(2 * digit for digit in text[1:])
        return f"#{digits[:6] if digits[6:] == 'ff' else digits}"
    colour = _parse(text) if len(text) < _LONGEST else None
    return None if colour is None else colour.convert("srgb").to_string(hex=True, fit="clip")


def arguments_of(function: Any) -> list[str]:
    """A function token's arguments, as text."""
    arguments = [""]
    for token in function.arguments:
        if token == ",":
            arguments.append("")
        else:
            arguments[-1] += token.serialize()
    return [argument.strip() for argument in arguments]


def _parse(text: str) -> Any:
    from coloraide import Color

    token = tinycss2.parse_one_component_value(text, skip_comments=True)
    try:
        if token.type == "function" and token.lower_name == "light-dark":
            return _parse(arguments_of(token)[0])
        if token.type == "function" and token.lower_name == "color-mix":
            return _mixed(*arguments_of(token))
        return Color(text)
    except (ValueError, TypeError, AttributeError):
        return None


def _mixed(method: str, *parts: str) -> Any:
    _, space, *hue = method.split()
    shares = [re.search(r"^([\d.]+)%\s|\s([\d.]+)%$", part) for part in parts]
    first, second = (
        _parse(part.replace(s[0], "").strip() if s else part) for part, s in zip(parts, shares, strict=True)
    )
    one, other = (float(share[1] or share[2]) / 100 if share else None for share in shares)
    one = one if one is not None else 0.5 if other is None else 1 - other
    other = 1 - one if other is None else other
    space = "xyz-d65" if space == "xyz" else space
    mixed = first.mix(second, other / (one + other or 1), space=space, hue=hue[0] if hue else "shorter")
    return mixed.set("alpha", mixed.alpha() * min(1, one + other))
