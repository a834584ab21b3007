"""The measurements of the second paper, on any bookmarks."""
