from groundspan_exporters.page.comparison import comparison_page
from groundspan_exporters.page.document import content_policy, live_page
from groundspan_exporters.page.report import PageReport

__all__ = ["PageReport", "comparison_page", "content_policy", "live_page"]
