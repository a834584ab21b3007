"""Tag topics: Li, Guo and Zhao, "Tag-based Social Interest Discovery" (WWW 2008)."""
