"""What a message can be about, and the toolsets that each kind of message needs."""

from __future__ import annotations

NONE = "none"
CORE = ("terminal", "file", "web", "skills", "memory", "todo", "clarify")
"""Never dropped."""

# Hermes has no tool for messaging or for its own settings: both go through the terminal.
TOOLSETS: dict[str, tuple[str, ...]] = {
    "terminal": ("terminal", "code_execution"),
    "file": ("file",),
    "web": ("web",),
    "x_search": ("x_search",),
    "browser": ("browser",),
    "memory": ("memory", "session_search"),
    "skills": ("skills",),
    "delegation": ("delegation",),
    "media_generation": ("image_gen", "video_gen", "tts"),
    "media_analysis": ("vision", "video"),
    "messaging": ("terminal",),
    "hermes_cli": ("terminal",),
    "cron": ("cronjob",),
    "todo": ("todo",),
    "smart_home": ("homeassistant",),
    "kanban": ("kanban",),
    "social_platforms": ("discord", "discord_admin", "yuanbao", "skills", "terminal"),
    "productivity": ("feishu_doc", "feishu_drive", "spotify", "skills", "terminal"),
    "computer_use": ("computer_use",),
    NONE: (),
}
CATEGORIES = tuple(TOOLSETS)
"""In the order of the model's outputs."""
OPTIONAL = tuple(dict.fromkeys(name for names in TOOLSETS.values() for name in names if name not in CORE))
"""The only toolsets that are ever dropped."""
