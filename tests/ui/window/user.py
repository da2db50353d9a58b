"""Someone at the window, with a mouse and a keyboard."""

import asyncio
from contextlib import asynccontextmanager

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QLabel, QLineEdit, QTabBar, QWidget

from dev3d_desktop.ui.kit.markup import ACTION_SCHEME
from dev3d_desktop.ui.main import open_window
from tests.office.pointing import person_position

PATIENCE_S = 90
LEFT = Qt.MouseButton.LeftButton


@asynccontextmanager
async def at_the_window(project=None, demo=False, size=(1280, 720), still=True):
    """`still` stops the office drawing after its first frame, which spares a software renderer most of a test."""
    async with open_window(project, demo) as interior:
        user, window = User(interior), interior.window
        if size:
            window.resize(*size)
            window.arrange_docks()
        await user.sees(
            lambda: interior.bench.catalog and interior.office.view and interior.office.view.canvas.renderer
        )
        if still:
            interior.office.view.pacer.stop()
        await user.returns_to(window)
        yield user
        assert not user.crashes


class User:
    def __init__(self, interior):
        self.interior, self.window, self.bench = interior, interior.window, interior.bench
        self.crashes = []
        self.bench.tasks.crashed.connect(self.on_crash)

    def on_crash(self, error):
        self.crashes.append(error)

    async def sees(self, condition):
        for _ in range(PATIENCE_S * 50):
            if self.crashes:
                raise self.crashes[0]
            if found := condition():
                return found
            await asyncio.sleep(0.02)
        run = self.bench.run
        said = [self.interior.notices.message.text.text(), *map(self.text_of, self.dialogs), run and run.result]
        raise AssertionError(f"Never seen. The window says: {said}")

    async def reads(self, view, text):
        read = getattr(view, "toPlainText", None) or view.text
        await self.sees(lambda: view.isVisible() and text in read())

    async def sees_the_run(self, status):
        await self.reads(self.interior.run.status, status)

    async def returns_to(self, window):
        """Xvfb has no window manager to hand the focus over."""
        await self.sees(lambda: window.activateWindow() or window.isActiveWindow())

    async def dialog(self, title):
        found = await self.sees(lambda: [d for d in self.dialogs if title in d.windowTitle()])
        await self.returns_to(found[-1])
        return found[-1]

    @property
    def dialogs(self):
        return [each for each in self.window.findChildren(QDialog) if each.isVisible()]

    async def finishes(self, verb):
        """Clicks the front dialog's button, and waits for it to close."""
        dialog = self.dialogs[-1]
        await self.clicks(verb, dialog)
        await self.sees(lambda: dialog not in self.dialogs)
        await self.returns_to((self.dialogs or [self.window])[-1])

    async def finds(self, name, within=None, kind=QWidget):
        def named(widget):
            return name == (widget.accessibleName() or (widget.text() if isinstance(widget, QAbstractButton) else ""))

        def usable():
            return [
                w for w in (within or self.window).findChildren(kind) if named(w) and w.isVisible() and w.isEnabled()
            ]

        return (await self.sees(usable))[0]

    async def clicks(self, name, within=None):
        button = await self.finds(name, within, QAbstractButton)
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))

    async def opens_tab(self, title, within=None):
        for bar in (within or self.window).findChildren(QTabBar):
            for at in range(bar.count()):
                if bar.tabText(at) == title and bar.isVisible():
                    QTest.mouseClick(bar, LEFT, pos=bar.tabRect(at).center())
                    return await asyncio.sleep(0)
        raise AssertionError(f"There is no tab {title}")

    async def types(self, name, text, within=None, *, enter=False):
        """Over whatever was there."""
        box = await self.finds(name, within)
        box.setFocus()
        QTest.keySequence(box, QKeySequence.StandardKey.SelectAll)
        QTest.keyClick(box, Qt.Key.Key_Backspace)
        QTest.keyClicks(box, text)
        if enter:
            QTest.keyClick(box, Qt.Key.Key_Return)

    async def chooses(self, name, value, within=None):
        choice = await self.finds(name, within)
        wanted = await self.sees(lambda: choice.findData(value) + 1) - 1
        for _ in range(abs(wanted - choice.currentIndex())):
            QTest.keyClick(choice, Qt.Key.Key_Down if wanted > choice.currentIndex() else Qt.Key.Key_Up)

    async def presses(self, keys):
        action = next(each for each in self.interior.commands.values() if each.shortcut() == QKeySequence(keys))
        await self.sees(action.isEnabled)
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))
        await asyncio.sleep(0)

    async def jumps_to(self, words):
        await self.presses("Ctrl+K")
        jump = await self.dialog("Jump to")
        await self.types("Jump to", words, jump)
        await self.sees(lambda: jump.results.current)
        QTest.keyClick(jump.search, Qt.Key.Key_Return)

    async def clicks_row(self, table, wanted):
        number = (await self.sees(lambda: [at for at, row in enumerate(table.rows) if wanted(row)]))[0]
        index = table.model().index(number, 0)
        table.scrollTo(index)
        QTest.mouseClick(table.viewport(), LEFT, pos=QPoint(20, table.visualRect(index).center().y()))

    async def clicks_link(self, view, text):
        def place():
            cursor = QTextCursor(view.document())
            while not (cursor := view.document().find(text, cursor)).isNull():
                if cursor.charFormat().anchorHref().startswith(ACTION_SCHEME):
                    return cursor.selectionStart() + 1
            return None

        cursor = QTextCursor(view.document())
        cursor.setPosition(await self.sees(lambda: view.isVisible() and place()))
        view.setTextCursor(cursor)
        view.ensureCursorVisible()
        QTest.mouseClick(view.viewport(), LEFT, pos=view.cursorRect(cursor).center() + QPoint(2, 0))

    async def clicks_avatar(self, role_id):
        view = self.interior.office.view
        view.advance(5)
        QTest.mouseClick(view.surface, LEFT, pos=person_position(view, role_id))
        await self.sees(lambda: self.bench.selected == role_id)

    async def clicks_in_org_chart(self, role_id):
        org = self.interior.org
        item = await self.sees(lambda: org.items.get(role_id))
        org.tree.scrollToItem(item)
        QTest.mouseClick(org.tree.viewport(), LEFT, pos=org.tree.visualItemRect(item).center())

    async def accepts_completion(self):
        QTest.keyClick(QApplication.activePopupWidget(), Qt.Key.Key_Return)

    async def picks_path(self, title, path):
        dialog = await self.dialog(title)
        name = dialog.findChild(QLineEdit, "fileNameEdit")
        name.selectAll()
        QTest.keyClicks(name, str(path))
        if completions := QApplication.activePopupWidget():
            completions.hide()
        QTest.keyClick(name, Qt.Key.Key_Return)
        await self.sees(lambda: dialog not in self.dialogs)
        await self.returns_to(self.window)

    @staticmethod
    def text_of(dialog):
        return "\n".join(each.text() for each in dialog.findChildren(QLabel))

    async def starts(self, brief, pipeline="solo"):
        await self.chooses("Pipeline", pipeline)
        await self.types("Brief", brief, enter=True)
