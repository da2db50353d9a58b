"""One look in light and dark, and icons that follow it."""

from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QIcon, QPainter, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication, QWidget

from dev3d_desktop.bundled import RESOURCES
from dev3d_desktop.ui.kit.stylesheet import STYLESHEET

ICONS = RESOURCES / "icons"
FONT_PIXELS = 13


@dataclass(frozen=True)
class Colours:
    """The palette of one theme."""

    dark: bool
    background: str
    panel: str
    raised: str
    text: str
    faint: str
    line: str
    link: str
    tint: str
    good: str
    good_tint: str
    warn: str
    warn_tint: str
    bad: str
    bad_tint: str
    accent: str = "#4f7cac"
    button: str = "#44709f"
    """The accent, dark enough to carry white text."""


LIGHT = Colours(
    dark=False, background="#f4f1ec", panel="#fbfaf7", raised="#ffffff", text="#2b2825", faint="#6a635a",
    line="#e0dacf", link="#3a6695", tint="#e3eaf2", good="#2f7040", good_tint="#e2f0e0",
    warn="#85590a", warn_tint="#faedcf", bad="#ac3a32", bad_tint="#f9e3df",
)  # fmt: skip
DARK = Colours(
    dark=True, background="#1c1b1f", panel="#252429", raised="#302f36", text="#e9e6e1", faint="#a6a1aa",
    line="#3c3b43", link="#8fb8e6", tint="#2e3a4b", good="#8fcf9a", good_tint="#233528",
    warn="#edc273", warn_tint="#3d3321", bad="#f29a92", bad_tint="#412829",
)  # fmt: skip

_current = LIGHT


def colours() -> Colours:
    return _current


def apply_theme(choice: str) -> None:
    global _current
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    wanted = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
    if not application.styleSheet():
        application.setStyle("Fusion")
        font = application.font()
        font.setPixelSize(FONT_PIXELS)
        application.setFont(font)
        application.setWindowIcon(QIcon(str(ICONS / "dev3d.svg")))
    elif wanted is _current:
        return
    _current = wanted
    application.setPalette(_palette(wanted))
    application.setStyleSheet(Template(STYLESHEET).substitute(asdict(wanted), icons=ICONS.as_posix()))
    for widget in application.allWidgets():
        if isinstance(widget, QAbstractButton) and (name := widget.property("icon_name")):
            set_icon(widget, name)


def set_look(widget: QWidget, look: str) -> None:
    if widget.property("look") != look:
        widget.setProperty("look", look)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)
            QApplication.sendEvent(widget, QEvent(QEvent.Type.StyleChange))  # or the old padding stays


def set_icon(button: QAbstractButton, name: str) -> None:
    button.setProperty("icon_name", name)
    button.setIcon(_tinted(name, "#ffffff" if button.property("look") == "primary" else _current.text))


@cache
def monospace() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPixelSize(FONT_PIXELS - 1)
    return font


@cache
def _tinted(name: str, colour: str) -> QIcon:
    picture = QIcon(str(ICONS / f"{name}.svg")).pixmap(48, 48)
    with QPainter(picture) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(picture.rect(), QColor(colour))
    return QIcon(picture)


def _palette(theme: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.raised), QColor(theme.background))
    roles = {
        theme.text: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText),
        theme.panel: (role.Base, role.AlternateBase, role.ToolTipBase),
        theme.tint: (role.Highlight,),
        theme.faint: (role.PlaceholderText,),
        theme.link: (role.Link, role.LinkVisited),
    }
    for colour, uses in roles.items():
        for use in uses:
            palette.setColor(use, QColor(colour))
    for use in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, use, QColor(theme.faint))
    return palette
