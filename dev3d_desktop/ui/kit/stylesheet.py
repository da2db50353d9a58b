"""Qt's stylesheet. `$name` is a field of `Colours`, and a widget picks a variant with its `look` property."""

STYLESHEET = """
QMainWindow::separator { background: $line; width: 1px; height: 1px; }
QSplitter::handle { background: transparent; }
QMenuBar, QStatusBar { background: $panel; }
QMenuBar { border-bottom: 1px solid $line; }
QMenuBar::item { padding: 4px 9px; }
QStatusBar { border-top: 1px solid $line; }
QStatusBar::item { border: none; }
QMenu { background: $raised; border: 1px solid $line; padding: 4px; }
QMenu::item { padding: 5px 18px 5px 12px; border-radius: 4px; }
QMenu::item:selected, QMenuBar::item:selected { background: $tint; }
QMenu::item:disabled { color: $faint; }
QMenu::separator { height: 1px; background: $line; margin: 4px 6px; }
QToolTip { background: $raised; color: $text; border: 1px solid $line; padding: 4px; }

[look="panel"] { background: $panel; }
[look="card"] { background: $panel; border: 1px solid $line; border-radius: 8px; }
[look="info"], [look="good"], [look="warn"], [look="bad"] { border-radius: 6px; }
[look="info"] { background: $tint; color: $link; }
[look="good"] { background: $good_tint; color: $good; }
[look="warn"] { background: $warn_tint; color: $warn; }
[look="bad"] { background: $bad_tint; color: $bad; }
QLabel[look="info"], QLabel[look="good"], QLabel[look="warn"], QLabel[look="bad"] { padding: 4px 6px; font-size: 12px; }
QLabel[look="title"] { font-size: 16px; font-weight: 600; }
QLabel[look="strong"] { font-weight: 600; }
QLabel[look="heading"] { color: $faint; font-size: 11px; font-weight: 600; }
QLabel[look="faint"] { color: $faint; font-size: 12px; }

QPushButton { background: $raised; border: 1px solid $line; border-radius: 6px; padding: 5px 11px; outline: none; }
QPushButton[look="quiet"] { background: transparent; border-color: transparent; padding: 5px 6px; }
QPushButton:hover, QPushButton:checked { background: $tint; }
QPushButton[look="primary"] { background: $button; border-color: $button; color: white; font-weight: 600; }
QPushButton[look="primary"]:hover { background: $accent; }
QPushButton:focus { border-color: $link; }
QPushButton[look="primary"]:focus { border-color: $text; }
QPushButton:disabled { color: $faint; background: transparent; }
QPushButton[look="primary"]:disabled { color: $faint; background: $line; border-color: $line; }
QPushButton::menu-indicator { width: 0; }

QLineEdit, QPlainTextEdit, QComboBox {
    background: $raised; border: 1px solid $line; border-radius: 6px; padding: 4px 6px;
    selection-background-color: $button; selection-color: white;
}
QPlainTextEdit { padding: 1px 2px; }
QLineEdit:focus, QPlainTextEdit:focus, QComboBox:focus { border-color: $accent; }
QLineEdit:disabled, QComboBox:disabled { background: transparent; }
QComboBox { combobox-popup: 0; }
QComboBox::drop-down { border: none; width: 22px; }
QComboBox::down-arrow { image: url("$icons/down.svg"); width: 14px; height: 14px; }
QComboBox QAbstractItemView { background: $raised; selection-background-color: $tint; selection-color: $text; }
QCheckBox::indicator, QListView::indicator {
    width: 14px; height: 14px; border: 1px solid $faint; border-radius: 4px; background: $raised;
}
QCheckBox::indicator:checked, QListView::indicator:checked {
    background: $button; border-color: $button; image: url("$icons/tick.svg");
}
QSlider::groove { height: 4px; background: $line; border-radius: 2px; }
QSlider::sub-page { background: $accent; border-radius: 2px; }
QSlider::handle { background: $accent; width: 14px; margin: -5px 0; border-radius: 7px; }

QTabWidget::pane { border: none; border-top: 1px solid $line; }
QTabBar { qproperty-drawBase: 0; outline: none; }
QTabBar::tab { color: $faint; padding: 7px 10px; border-bottom: 2px solid transparent; }
QTabBar::tab:hover { color: $text; }
QTabBar::tab:selected { color: $text; border-bottom-color: $accent; }
QTabBar::tab:focus { color: $link; }

QTextBrowser { background: transparent; border: none; selection-background-color: $button; selection-color: white; }
QTreeView { background: transparent; border: none; outline: none; }
QTreeView { selection-background-color: transparent; }
QTreeView::branch { background: $panel; }
QTableView, QListView { background: $panel; border: 1px solid $line; border-radius: 6px; outline: none; }
QTableView:focus { border-color: $accent; }
QTableView::item { padding: 0 4px; border: none; }
QTableView::item:selected { background: $tint; color: $text; }
QHeaderView { background: transparent; }
QHeaderView::section {
    background: transparent; color: $faint; font-size: 11px; font-weight: 600;
    border: none; border-bottom: 1px solid $line; padding: 5px 7px;
}
QScrollArea, QScrollArea > QWidget > QWidget, QAbstractScrollArea::corner { background: transparent; border: none; }
QScrollBar { background: transparent; border: none; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: $line; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 24px; }
QScrollBar::handle:horizontal { min-width: 24px; }
QScrollBar::handle:hover { background: $faint; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }
"""
