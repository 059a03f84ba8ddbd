"""The bundled sales-outreach tasks, and a scripted model that does them."""
