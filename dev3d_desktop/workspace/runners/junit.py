"""Any runner that writes JUnit XML, anywhere in the project or its temporary folder."""

from xml.etree import ElementTree

from dev3d_desktop.workspace.runners.report import Report, first_line
from dev3d_desktop.workspace.runners.runner import Leavings, Runner


class JUnit(Runner):
    def read(self, leavings: Leavings) -> Report | None:
        return read_junit([leavings.text_of(file) for file in leavings.new_xml_files()])


def read_junit(documents: list[str]) -> Report | None:
    roots = []
    for document in documents:
        try:
            roots.append(ElementTree.fromstring(document))
        except ElementTree.ParseError:
            continue
    suites = [root for root in roots if root.tag in ("testsuites", "testsuite")]
    if not suites:
        return None
    report = Report()
    for case in [case for root in suites for case in root.iter("testcase")]:
        name = ".".join(filter(None, (case.get("classname"), case.get("name"))))
        faults = [child for child in case if child.tag in ("failure", "error")]
        if not faults:
            report.add(name, "passed" if case.find("skipped") is None else "skipped")
        for fault in faults:
            detail = fault.text or ""
            message = fault.get("message") or first_line(detail)
            report.add(name, "failed", message, detail, load_error=message == "collection failure")
    return report
