"""The files of a draft."""

from groundspan_exporters.drafts.config import config_yaml, tools_yaml
from groundspan_exporters.drafts.review import review_markdown

__all__ = ["config_yaml", "review_markdown", "tools_yaml"]
