"""Every text written for a model, as Markdown files."""
