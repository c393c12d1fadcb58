"""Prints each public name and macro of the headers, and says which of the names have no comment.

Usage: interface.py <include folder> <clang++> [flags]...
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Node = dict[str, Any]

# The class's own comment covers these.
SPECIAL_MEMBERS = {"CXXConstructorDecl", "CXXDestructorDecl", "CXXDeductionGuideDecl"}
RECORDS = {"CXXRecordDecl", "ClassTemplateDecl"}


def children(node: Node) -> list[Node]:
    return [child for child in node.get("inner", []) if not child.get("isImplicit")]


def pattern(node: Node) -> Node:
    """What a template or a friend declaration declares, or else the node itself."""
    if not node["kind"].endswith(("TemplateDecl", "FriendDecl")):
        return node
    declared = (c for c in children(node) if c["kind"].endswith("Decl") and "Parm" not in c["kind"])
    inner = next(declared, None)
    return pattern(inner) if inner else node


def has_comment(node: Node) -> bool:
    return any(child["kind"] == "FullComment" for child in children(node) + children(pattern(node)))


class Interface:
    def __init__(self, top_level: list[Node]) -> None:
        self.hidden_classes: dict[str, Node] = {}
        self.commented: dict[str, bool] = {}
        for node in top_level:
            self.remember_classes(node)
        for node in top_level:
            if node["kind"] == "NamespaceDecl":
                self.add_members(node, node["name"])
            elif node.get("name", "").startswith("axle_"):
                self.add_from_c(node)

    def add_from_c(self, node: Node) -> None:
        """The comment of a struct or an enum covers its members."""
        name = node["name"]
        self.commented[name] = self.commented.get(name, False) or has_comment(node)
        for member in children(node):
            if member["kind"] in {"EnumConstantDecl", "FieldDecl"}:
                self.commented[f"{name}::{member['name']}"] = True

    def remember_classes(self, node: Node) -> None:
        if node["kind"] == "NamespaceDecl":
            for child in children(node):
                self.remember_classes(child)
        elif node["kind"] in RECORDS and pattern(node).get("completeDefinition"):
            self.hidden_classes[node["name"]] = pattern(node)

    def reached_classes(self, node: Node) -> Iterator[Node]:
        """The bases of a class, or the class that an alias names, whose members it offers too."""
        types = [base["type"] for base in node.get("bases", []) if base["access"] == "public"]
        if node["kind"] == "TypeAliasDecl":
            types.append(node["type"])
        for spelled in types:
            name = spelled["qualType"].partition("<")[0].rpartition("::")[2]
            if name in self.hidden_classes:
                yield self.hidden_classes[name]

    def add_members(self, scope: Node, prefix: str) -> None:
        visible = scope.get("tagUsed") != "class"
        for child in children(scope):
            if child["kind"] == "AccessSpecDecl":
                visible = child["access"] == "public"
            elif visible and child["kind"].endswith("Decl"):
                self.add(child, prefix)
        for other in self.reached_classes(scope):
            self.add_members(other, prefix)

    def add(self, node: Node, prefix: str) -> None:
        declared = pattern(node)
        name = declared.get("name")
        if not name or name == "detail" or declared["kind"] in SPECIAL_MEMBERS:
            return
        if "parentDeclContextId" in declared and declared["kind"] == "CXXMethodDecl":
            return  # a member that is defined outside its class
        if declared["kind"] == "UnresolvedUsingValueDecl" and name.endswith(">"):
            return  # inherited constructors
        if declared["kind"] == "CXXConversionDecl":
            name = re.sub(r"axle::|<.*", "", name).replace("type-parameter-0-0", "T")
        name = f"{prefix}::{name}"
        self.commented[name] = self.commented.get(name, False) or has_comment(node)
        if declared["kind"] in {"NamespaceDecl", "CXXRecordDecl", "EnumDecl", "TypeAliasDecl"}:
            self.add_members(declared, name)


def json_values(text: str) -> Iterator[Node]:
    """Clang prints one value for each declaration that matches its filter."""
    decoder, position = json.JSONDecoder(), 0
    while (position := text.find("{", position)) >= 0:
        value, position = decoder.raw_decode(text, position)
        yield value


def macros(preprocessed: str, folder: Path) -> set[str]:
    defined: set[str] = set()
    ours = False
    for line in preprocessed.splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            ours = folder in Path(marker[1]).parents
        elif ours and (definition := re.match(r"#define (\w+)", line)):
            defined.add(definition[1])
        elif line.startswith("#undef "):
            defined.discard(line.split()[1])
    return defined


def main(include: Path, compiler: list[str]) -> None:
    folder = include / "axle"
    source = "".join(f"#include <axle/{header.name}>\n" for header in sorted(folder.glob("*.h")))

    def output(*flags: str) -> str:
        command = [*compiler, "-std=c++20", f"-I{include}", *flags, "-xc++", "-"]
        return subprocess.check_output(command, input=source, encoding="utf-8")

    dump = output("-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=axle")
    for name, commented in sorted(Interface(list(json_values(dump))).commented.items()):
        print(name if commented else f"{name} has no comment")
    for name in sorted(macros(output("-E", "-dD"), folder)):
        print("#define", name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
