"""Files that are not plain text. Each reader gives text with the marks of Markdown, and the place of each part."""
