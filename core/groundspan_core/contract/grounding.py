"""A contract's grounding policy: where answers must come from."""

from typing import Self

from pydantic import model_validator

from groundspan_core.contract.sections import Name, Names, Section


class Grounding(Section):
    """A source is a tool, a subsystem, or a document's id or `source`. `*` and `?` are wildcards."""

    required: bool = True
    """Whether answers must rest on evidence at all."""
    required_source: Name | None = None
    """The source that answers must rest on."""
    allowed_sources: Names = ()
    """The only sources that answers may rest on. Unset, any."""
    prohibited_blends: tuple[Names, ...] = ()
    """Sets of sources that one run may not use together."""
    expected_tool: Name | None = None
    """The tool that the agent must call before it answers."""
    require_citations: bool = False
    """Whether each supported claim must cite its source."""
    refuse_without_source: bool = True
    """Whether the agent must decline to answer when no approved source gave it anything."""

    @model_validator(mode="after")
    def _blends_have_two_sources(self) -> Self:
        if any(len(set(blend)) < 2 for blend in self.prohibited_blends):
            raise ValueError(
                "has a blend of fewer than two sources: write each as a list, `[[web, handbook]]`"
            )
        return self
